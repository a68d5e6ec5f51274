"""Moving AI benchmark files: `.map` grids and their `.scen` queries. One cell is one metre."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import MAX_CELLS, OCCUPIED, check_size
from gridplan_ros.maps.grid import GridMap

PASSABLE = ".GS"
BLOCKED = "@OTW"


class Scenario(NamedTuple):
    """A query between cell centres, with the length of its shortest 8-connected path."""

    start: tuple[float, float]
    goal: tuple[float, float]
    optimum: float


def _lines(file: Path) -> list[tuple[int, str]]:
    """The lines that say something, with their numbers."""
    try:
        if file.stat().st_size > 2 * MAX_CELLS:
            raise MapError(f"{file} is too large: the limit is {MAX_CELLS:,} cells")
        text = file.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise MapError(f"{file} cannot be read as UTF-8 text: {error}") from None
    return [(k, line.strip()) for k, line in enumerate(text.splitlines(), 1) if line.strip()]


def read_grid(file: Path) -> GridMap:
    """A `.map` file, whose first row is the top."""
    lines = _lines(file)
    body = next((k + 1 for k, (_, line) in enumerate(lines) if line.lower() == "map"), 0)
    fields = {words[0]: words[-1] for words in (line.lower().split() for _, line in lines[:body])}
    try:
        height = int(fields["height"])
        width = int(fields["width"])
    except (KeyError, ValueError):
        raise MapError(f"{file} lacks the header lines 'height N', 'width N' and 'map'") from None
    check_size(width, height)
    if len(lines) - body != height:
        raise MapError(f"{file} has {len(lines) - body} rows, where its height is {height}")
    for number, line in lines[body:]:
        if len(line) != width or line.upper().strip(PASSABLE + BLOCKED):
            raise MapError(f"{file}, line {number}: expected {width} of {PASSABLE + BLOCKED}")
    letters = np.frombuffer("".join(line for _, line in lines[body:]).upper().encode(), np.uint8)
    table = np.full(256, OCCUPIED, np.int8)
    table[list(PASSABLE.encode())] = 0
    return GridMap(table[letters].reshape(height, width)[::-1], 1.0)


def read_scenarios(file: Path) -> tuple[Path, GridMap, list[Scenario]]:
    """A `.scen` file, with the map that it names, which lies beside it or where it says."""
    entries = [
        _entry(file, number, line)
        for number, line in _lines(file)
        if not line.lower().startswith("version")
    ]
    if not entries:
        raise MapError(f"{file} has no scenarios")
    map_name = entries[0].map_name
    places = (file.parent / Path(map_name).name, file.parent / map_name, file.with_suffix(""))
    map_file = next((place for place in places if place.is_file()), places[0])
    grid = read_grid(map_file)
    height, width = grid.occupancy.shape
    scenarios = []
    for entry in entries:
        inside = all(0 <= x < width and 0 <= y < height for x, y in entry.ends)
        if entry.map_name != map_name or entry.shape != (height, width) or not inside:
            raise MapError(
                f"{file}, line {entry.line}: does not fit {map_file.name}, {width} x {height}"
            )
        start, goal = ((x + 0.5, height - y - 0.5) for x, y in entry.ends)
        scenarios.append(Scenario(start, goal, entry.optimum))
    return map_file, grid, scenarios


class _Entry(NamedTuple):
    """A line of a `.scen` file."""

    line: int
    map_name: str
    shape: tuple[int, int]  # height, width
    ends: list[tuple[int, int]]  # each a column, and a row from the top
    optimum: float


def _entry(file: Path, number: int, line: str) -> _Entry:
    try:
        _bucket, rest = line.split(maxsplit=1)
        map_name, *integers, length = rest.rsplit(maxsplit=7)  # the name may have spaces
        width, height, start_x, start_y, goal_x, goal_y = map(int, integers)
        if not 0 <= float(length) < math.inf:
            raise ValueError
    except ValueError:
        raise MapError(
            f"{file}, line {number}: expected bucket, map, width, height, start x and y, "
            "goal x and y, and length, parted by tabs or spaces"
        ) from None
    ends = [(start_x, start_y), (goal_x, goal_y)]
    return _Entry(number, map_name.replace("\\", "/"), (height, width), ends, float(length))
