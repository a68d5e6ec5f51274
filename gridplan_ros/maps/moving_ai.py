"""Moving AI benchmark files: `.map` grids and their `.scen` queries. One cell is one metre."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import MAX_CELLS, OCCUPIED, check_size
from gridplan_ros.maps.grid import GridMap

PASSABLE, BLOCKED = ".GS", "@OTW"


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
        height, width = int(fields["height"]), int(fields["width"])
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
    rows = [(k, line) for k, line in _lines(file) if not line.lower().startswith("version")]
    parsed = []
    for number, line in rows:
        try:
            named, *cells, optimum = line.split(maxsplit=1)[1].rsplit(maxsplit=7)
            width, height, *ends = map(int, cells)
            if len(ends) != 4 or not 0 <= float(optimum) < math.inf:
                raise ValueError
        except (ValueError, IndexError):
            raise MapError(
                f"{file}, line {number}: expected bucket, map, width, height, start x and y, "
                "goal x and y, and length, parted by tabs or spaces"
            ) from None
        parsed.append((number, (named.replace("\\", "/"), height, width), ends, float(optimum)))
    if not parsed:
        raise MapError(f"{file} has no scenarios")
    first = parsed[0][1]
    places = (file.parent / Path(first[0]).name, file.parent / first[0], file.with_suffix(""))
    map_file = next((place for place in places if place.is_file()), places[0])
    grid, scenarios = read_grid(map_file), []
    for number, about, (x0, y0, x1, y1), length in parsed:
        height, width = grid.occupancy.shape
        inside = min(x0, y0, x1, y1) >= 0 and max(x0, x1) < width and max(y0, y1) < height
        if about != (first[0], height, width) or not inside:
            raise MapError(
                f"{file}, line {number}: does not fit {map_file.name}, {width} x {height}"
            )
        start, goal = (x0 + 0.5, height - y0 - 0.5), (x1 + 0.5, height - y1 - 0.5)
        scenarios.append(Scenario(start, goal, length))
    return map_file, grid, scenarios
