"""Where the thinnest barrier between two places is, and how wide its gap. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import NODE_BITS, STEPS, STRAIGHT, doubled, is_crowded, pop, push
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired_at
from gridplan_ros.costmap.costs import OBSTACLE, Costmap
from gridplan_ros.costmap.segments import (
    between,
    cells_around,
    cost_at,
    distance_to_cell,
    gap_to_solid,
    on_map,
)
from gridplan_ros.search.endpoints import NOWHERE

LEAST_SHORTFALL = 0.3  # of a cell that is blocked for some other reason than its clearance
SOLID_FACTOR = 20.0  # a solid cell counts as this many with no clearance at all
SOURCE = STRAIGHT + 1  # in `came_by`, which is otherwise 1 + a step, or 0 for not reached


@kernel
def tightest_cell(
    costmap: Costmap, radius: float, ends: tuple[Point, Point], most_cells: int, limit: Limit
) -> tuple[Point, int]:
    """The tightest cell on the way that squeezes the least, and how many barriers that way has.

    The cell is NOWHERE if that takes over `most_cells` blocked cells, or the limit expires.

    It is Dijkstra, with free cells at no cost and blocked ones at the fourth power of the clearance
    that they lack. So a long passage that is barely too narrow beats a crack in a wall.
    """
    source, target = ends
    height, width = costmap.cost.shape
    came_by = np.zeros((height, width), np.uint8)
    came_by[int(source[1]), int(source[0])] = SOURCE
    heap = np.empty(1024, np.int64)
    size = push(heap, 0, 0.0, int(source[1]) * width + int(source[0]))
    free_cells = np.empty(1024, np.int64)  # a stack, since they all tie with the last one popped
    stacked = 0
    g = 0.0
    expansions = blocked_cells = 0
    while not came_by[int(target[1]), int(target[0])]:
        if expired_at(limit, expansions):
            return NOWHERE, 0
        expansions += 1
        if stacked:
            stacked -= 1
            cell = free_cells[stacked]
        elif size and blocked_cells < most_cells:
            g = float(np.int64(heap[1] & ~NODE_BITS).view(np.float64))
            cell, size = pop(heap, size)
            blocked_cells += 1
        else:
            return NOWHERE, 0
        if is_crowded(heap, size):
            heap = doubled(heap)
        if is_crowded(free_cells, stacked):
            free_cells = doubled(free_cells)
        for k in range(STRAIGHT):
            x, y = cell % width + STEPS[k][0], cell // width + STEPS[k][1]
            if on_map(costmap.cost, (x, y)) and not came_by[y, x]:
                came_by[y, x] = 1 + k
                squeeze = _squeeze(costmap, radius, (x + 0.5, y + 0.5))
                if squeeze:
                    size = push(heap, size, g + squeeze, y * width + x)
                else:
                    free_cells[stacked] = y * width + x
                    stacked += 1
    return _worst_on_the_way(costmap, radius, came_by, target)


@inlined
def _squeeze(costmap: Costmap, radius: float, centre: Point) -> float:
    cost = cost_at(costmap.cost, centre)
    if cost < costmap.blocked:
        return 0.0
    if cost >= OBSTACLE:
        return SOLID_FACTOR * (radius + 1) ** 4
    return max(radius - gap_to_solid(costmap.cost, centre, centre, radius), LEAST_SHORTFALL) ** 4


@inlined
def _worst_on_the_way(
    costmap: Costmap, radius: float, came_by: NDArray[np.uint8], target: Point
) -> tuple[Point, int]:
    worst = NOWHERE
    most = last = 0.0
    barriers = 0
    x, y = int(target[0]), int(target[1])
    while came_by[y, x] != SOURCE:
        squeeze = _squeeze(costmap, radius, (x + 0.5, y + 0.5))
        barriers += squeeze > 0 and last == 0
        last = squeeze
        if squeeze > most:
            worst = x + 0.5, y + 0.5
            most = squeeze
        dx, dy = STEPS[came_by[y, x] - 1]
        x, y = x - dx, y - dy
    return worst, barriers


@kernel
def opening_at(cost: NDArray[np.uint8], point: Point, reach: float) -> tuple[Point, float]:
    """The middle and the width of the gap between the solid cells on both sides of a point.

    The width is 0 where there is no such gap: in a wall, or on a line that is merely forbidden.
    """
    if cost_at(cost, point) >= OBSTACLE:
        return point, 0.0
    one_side = _nearest_solid(cost, point, (0.0, 0.0), reach)
    away = point[0] - one_side[0], point[1] - one_side[1]
    other_side = _nearest_solid(cost, point, away, reach)
    if NOWHERE in (one_side, other_side):
        return point, 0.0
    across = max(abs(one_side[0] - other_side[0]) - 1, 0.0)
    upwards = max(abs(one_side[1] - other_side[1]) - 1, 0.0)
    return between(one_side, other_side, 0.5), math.hypot(across, upwards)


@inlined
def _nearest_solid(cost: NDArray[np.uint8], point: Point, direction: Point, reach: float) -> Point:
    """Its centre, of those that lie within 60 degrees of a direction, if that is not zero."""
    nearest = NOWHERE
    rows, columns = cells_around(cost, point, point, reach)
    for y in rows:
        for x in columns:
            dx, dy = x + 0.5 - point[0], y + 0.5 - point[1]
            along = dx * direction[0] + dy * direction[1]
            if cost[y, x] >= OBSTACLE and 2 * along >= math.hypot(dx, dy) * math.hypot(*direction):
                if distance_to_cell(point, x, y) < reach:
                    nearest = x + 0.5, y + 0.5
                    reach = distance_to_cell(point, x, y)
    return nearest
