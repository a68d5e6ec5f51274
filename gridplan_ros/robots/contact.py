"""What a way out must keep off: all but the surfaces that the body touches at its start. In cells.

A robot that overlaps a wall cannot leave without touching more of that wall. So the cells that go
straight on from those it touches are excused. A post, a pillar that stands out from the wall, and
the next wall round a corner are not.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, STRAIGHT
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.costs import OBSTACLE
from gridplan_ros.costmap.regions import Index

# A cell's *hardness*. A body that overlaps unknown space has no excuse for a wall inside it.
CLEAR = 0
SOFT = 1  # unknown space, and for a vehicle keep-out zones and all that is off the map
HARD = 2  # an obstacle

LEAST_WAY_OUT = 0.5  # metres
CLOSING_IN = 0.05  # metres, and one cell at most, by which a way out may near a solid cell
MARGIN = 3  # cells of a window beyond all that the body can reach


class Window(NamedTuple):
    """A square of cells round a start. It may reach off the map."""

    cells: NDArray[np.uint8]  # [row, column]
    corner: Index  # the map's column and row of its first cell


@inlined
def window_around(point: Point, reach: float) -> tuple[Index, int]:
    """The corner and the side of a window."""
    half = math.ceil(reach) + MARGIN
    return (int(point[0]) - half, int(point[1]) - half), 2 * half + 1


@inlined
def in_window(window: Window, point: Point) -> Point:
    """A point of the map, in the window's own cells."""
    return point[0] - window.corner[0], point[1] - window.corner[1]


@kernel
def surface_cells(hardness: NDArray[np.uint8]) -> list[Index]:
    """The column and row of each cell that shares a side with a softer one."""
    found = [(0, 0)][:0]
    for y in range(1, hardness.shape[0] - 1):
        for x in range(1, hardness.shape[1] - 1):
            softest = hardness[y, x]
            for k in range(STRAIGHT):
                softest = min(softest, hardness[y + STEPS[k][1], x + STEPS[k][0]])
            if softest < hardness[y, x]:
                found.append((x, y))
    return found


@kernel
def untouchable(
    hardness: NDArray[np.uint8], surface: list[Index], touched: list[Index]
) -> NDArray[np.uint8]:
    """Costs, with OBSTACLE in each surface cell that goes straight on from no touched one."""
    cost = np.zeros(hardness.shape, np.uint8)
    for cell in surface:
        cost[cell[1], cell[0]] = OBSTACLE
        for source in touched:
            if _runs_straight(hardness, cell, source):
                cost[cell[1], cell[0]] = 0
                break
    return cost


@inlined
def _runs_straight(hardness: NDArray[np.uint8], cell: Index, to: Index) -> bool:
    """Whether cells as hard as this one lie all along the line, less than a cell off it.

    That holds between any two cells of a straight wall, at any angle to the grid.
    """
    steps = max(abs(to[0] - cell[0]), abs(to[1] - cell[1]))
    for step in range(1, steps + 1):
        left, over_x = divmod(cell[0] * steps + (to[0] - cell[0]) * step, steps)
        bottom, over_y = divmod(cell[1] * steps + (to[1] - cell[1]) * step, steps)
        beside = max(hardness[bottom, left], hardness[bottom + (over_y > 0), left + (over_x > 0)])
        if beside < hardness[cell[1], cell[0]]:
            return False
    return True
