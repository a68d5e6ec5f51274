"""Whether a given costmap has been inflated for this robot.

Nav2's inflation puts an *inscribed band*, as wide as the robot's radius, round each obstacle. Its
keep-out filter draws lethal cells afterwards, with no band. So a bare lethal cell is a zone's, but
only on a costmap that has such bands at all.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.costs import INSCRIBED
from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.parameters import Parameters

PUBLISHED_BAND = 99  # its value in an OccupancyGrid
ROUNDING = 1e-6  # cells


def is_inflated_for(parameters: Parameters, grid: GridMap) -> bool:
    """Whether the band is anywhere as wide as the robot's radius, to within a cell."""
    if parameters.inflate:
        return False
    band = INSCRIBED if isinstance(grid, CostGrid) else PUBLISHED_BAND
    width = math.ceil(parameters.inscribed_radius / grid.resolution - ROUNDING) - 1
    return _has_band(grid.as_bytes(), band, max(width, 0))


@kernel
def _has_band(values: NDArray[np.uint8], band: int, width: int) -> bool:
    """Values above the band's are lethal or unknown. Only the band's outer edge is looked at."""
    for y in range(values.shape[0]):
        if not _holds(values[y], np.uint8(band)):
            continue
        for x in range(values.shape[1]):
            if values[y, x] == band and _is_outer(values, x, y):
                if not _has_higher_within(values, x, y, width):
                    return True
    return False


@inlined
def _holds(row: NDArray[np.uint8], value: np.uint8) -> bool:
    found = np.uint8(0)
    for x in range(len(row)):  # with no early exit, so that it vectorises
        found = np.uint8(found | (row[x] == value))
    return bool(found)


@inlined
def _is_outer(values: NDArray[np.uint8], x: int, y: int) -> bool:
    for row in range(max(y - 1, 0), min(y + 2, values.shape[0])):
        for column in range(max(x - 1, 0), min(x + 2, values.shape[1])):
            if values[row, column] < values[y, x]:
                return True
    return False


@inlined
def _has_higher_within(values: NDArray[np.uint8], x: int, y: int, width: int) -> bool:
    """Off the map there may be one, whose band a rolling window has kept."""
    if not (width <= x < values.shape[1] - width and width <= y < values.shape[0] - width):
        return True
    for dy in range(-width, width + 1):
        for dx in range(-width, width + 1):
            if values[y + dy, x + dx] > values[y, x] and dx * dx + dy * dy < width * width:
                return True
    return False
