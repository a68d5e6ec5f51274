"""64 x 64 fields of rocks, with random queries and their A* paths."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ..datasets import Samples, Split
from ..grid_search import Cell, Rule, search

SIDE = 64
QUERIES_PER_MAP = 10
RULE = Rule(diagonal=True)

# A sample stores one of these for each pixel.
GROUND, ROCK, START, GOAL, PATH = range(5)
COLOURS = ((1, 1, 1), (0, 0, 0), (1, 0, 0), (0, 0, 1), (0, 1, 0))


def _rocks(rng: np.random.Generator) -> NDArray[np.bool_]:
    image = Image.new("1", (SIDE, SIDE))
    draw = ImageDraw.Draw(image)
    for _ in range(rng.integers(8, 17)):
        x, y = rng.uniform(0, SIDE, 2)
        a, b = rng.uniform(2, 7, 2)
        shape = rng.integers(4)
        turn = rng.uniform(0, 360)
        if shape == 0:
            draw.rectangle((x - a, y - b, x + a, y + b), 1)
        elif shape == 1:
            draw.regular_polygon((x, y, a + 1), 3, turn, 1)
        else:  # a circle, or half of one
            draw.pieslice((x - a, y - a, x + a, y + a), turn, turn + 180 * (shape - 1), 1)
    return np.array(image)


def _marker(cell: Cell, size: int) -> tuple[slice, slice]:
    top = cell[0] - (size - 1) // 2
    left = cell[1] - (size - 1) // 2
    return slice(top, top + size), slice(left, left + size)


def rock_field(rng: np.random.Generator, marker: int) -> Samples:
    """One map with its queries. A query is redrawn if a marker touches a rock or the other one."""
    rocks = _rocks(rng)
    pictures: list[NDArray[np.uint8]] = []
    ends = []
    while len(pictures) < QUERIES_PER_MAP:
        start, goal = rng.integers((marker - 1) // 2, SIDE - marker // 2, (2, 2))
        on_start = _marker(start, marker)
        on_goal = _marker(goal, marker)
        if rocks[on_start].any() or rocks[on_goal].any() or abs(start - goal).max() <= marker:
            continue
        path = search(~rocks, start, goal, RULE).path
        if path.any():
            picture = rocks.astype(np.uint8)
            picture[path] = PATH
            picture[on_start] = START
            picture[on_goal] = GOAL
            pictures.append(picture)
            ends.append((start, goal))
    return {"picture": np.array(pictures), "ends": np.array(ends)}


def _splits(name: str, images: int, marker: int) -> tuple[Split, Split]:
    maps = images // QUERIES_PER_MAP
    make = partial(rock_field, marker=marker)
    train = Split(f"b-{name}-train", maps * 4 // 5, make)
    return train, Split(f"b-{name}-validation", maps // 5, make)


DATASETS = {
    "01": _splits("01", 44_500, marker=1),
    "02": _splits("02", 110_500, marker=1),
    "03": _splits("03", 110_500, marker=4),
}
