"""Nav2's keep-out masks: a second map, of any resolution and origin, laid over the first."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined
from gridplan_ros.costmap.costs import OBSTACLE
from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap

SLIVER = 1e-3  # of a map cell; a mask cell that overlaps it by less does not count
SAME_ORIGIN = 1e-6  # metres or radians


class PlacedMask(NamedTuple):
    """A mask as it lies over one map. Positions are in the mask's cells."""

    values: NDArray[np.int8]  # empty if there is no mask
    corner: Point  # where the map's first cell has its centre
    per_column: Point
    per_row: Point
    half_width: float  # of the box around one of the map's cells


NO_MASK = PlacedMask(np.zeros((0, 0), np.int8), (0.0, 0.0), (0.0, 0.0), (0.0, 0.0), 0.0)


class TransformedMask(GridMap):
    """A mask that was brought into the map's frame from another. Its yaw is that frame's."""


def check_mask(mask: GridMap, grid: GridMap | None) -> None:
    """Refuse a mask whose zones Nav2 would put elsewhere, since its filter ignores the yaw.

    Its static layer ignores a map's yaw too, so a mask with the map's own origin agrees with it.
    """
    yaw = math.remainder(mask.origin[2], math.tau)
    if abs(yaw) < SAME_ORIGIN or isinstance(mask, TransformedMask):
        return
    if grid is not None and math.dist(mask.origin[:2], grid.origin[:2]) < SAME_ORIGIN:
        if abs(math.remainder(yaw - grid.origin[2], math.tau)) < SAME_ORIGIN:
            return
    raise MapError(
        f"the keep-out mask's origin has a yaw of {yaw:g}, which Nav2's filter ignores, so its "
        "zones would lie elsewhere there; draw the mask with a yaw of 0, or with the map's origin"
    )


def placed_mask(mask: GridMap | None, grid: GridMap) -> PlacedMask:
    """Both must be in one frame."""
    if mask is None:
        return NO_MASK
    check_mask(mask, grid)
    x, y = mask.to_cells(grid.to_metres(np.array([[0.5, 0.5]])))[0].tolist()
    yaw = grid.origin[2] - mask.origin[2]
    scale = grid.resolution / mask.resolution
    cos, sin = scale * math.cos(yaw), scale * math.sin(yaw)
    half_width = (abs(cos) + abs(sin)) * (0.5 - SLIVER)
    return PlacedMask(mask.occupancy, (x, y), (cos, sin), (-sin, cos), half_width)


def mask_costs() -> NDArray[np.int64]:
    """By a mask's value, its cost as Nav2's keep-out filter scales it."""
    return np.floor(np.arange(OCCUPIED + 1) * OBSTACLE / OCCUPIED + 0.5).astype(int)


@inlined
def mask_value(mask: PlacedMask, column: int, row: int) -> int:
    """The highest value, from 0 to 100, that overlaps a map cell. So no thin line is missed."""
    x = mask.corner[0] + column * mask.per_column[0] + row * mask.per_row[0]
    y = mask.corner[1] + column * mask.per_column[1] + row * mask.per_row[1]
    height, width = mask.values.shape
    highest = 0
    for j in _overlapped(y, mask.half_width, height):
        for i in _overlapped(x, mask.half_width, width):
            highest = max(highest, mask.values[np.uint64(j), np.uint64(i)])
    return min(highest, OCCUPIED)


@inlined
def in_zone(mask: PlacedMask, column: int, row: int) -> bool:
    """Whether a map cell is in a keep-out zone."""
    return mask_value(mask, column, row) == OCCUPIED


@inlined
def _overlapped(middle: float, half_width: float, count: int) -> range:
    first = min(max(middle - half_width, 0.0), count)
    end = min(max(middle + half_width + 1, 0.0), count)
    return range(int(first), int(end))
