"""Random 40 x 40 grids, crossed from corner to corner and labelled by A*."""

from functools import partial

import numpy as np

from ..datasets import Samples, Split
from ..grid_search import Rule, search

SIDE = 40
START = (1, 1)
GOAL = (SIDE - 2, SIDE - 2)
DENSITY = 0.25


def random_grid(rng: np.random.Generator, density: float = DENSITY) -> Samples:
    """One solvable grid, with its A* path and how far each cell's Manhattan distance is short."""
    while True:
        free = np.pad(rng.random((SIDE - 2, SIDE - 2)) >= density, 1)
        free[START] = free[GOAL] = True
        path = search(free, START, GOAL, Rule(larger_g_first=False)).path
        if path.any():
            break
    rows, columns = np.indices(free.shape)
    to_go = search(free, GOAL, (-1, -1), Rule(h_weight=0.0)).g
    excess = np.minimum(to_go - abs(rows - GOAL[0]) - abs(columns - GOAL[1]), 255)
    return {"free": free[None], "path": path[None], "excess": excess.astype(np.uint8)[None]}


TRAIN = Split("a-train", 4000, random_grid)
VALIDATION = Split("a-validation", 1000, random_grid)
TEST = Split("a-test", 200, random_grid)
DENSITY_TESTS = {
    density: Split(f"a-test-{density:.2f}", 100, partial(random_grid, density=density))
    for density in (0.10, 0.25, 0.40)
}
