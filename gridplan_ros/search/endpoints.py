"""Blocked ends: the way out for a start in the band, and a stand-in for a goal. All in cells."""

import heapq

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.disc import least_clearance
from gridplan_ros.collision.segments import HAIR, between, cells_around, clearance, distance, walk
from gridplan_ros.costmap.inflation import INSCRIBED, OBSTACLE, Costmap
from gridplan_ros.costmap.regions import Regions, region_at
from gridplan_ros.jit import inlined, kernel
from gridplan_ros.search.route import NOWHERE, Point

EXIT_SLACK = 2.0  # an exit may be this much farther than the nearest, to reach the goal's side


@inlined
def _free_cells_by_distance(
    cost: NDArray[np.uint8], point: Point, reach: float
) -> list[tuple[float, float, float]]:
    rows, columns = cells_around(cost, point, point, reach)
    found = []
    for y in rows:
        for x in columns:
            away = distance(point, (x + 0.5, y + 0.5))
            if cost[y, x] < INSCRIBED and away <= reach:
                found.append((away, x + 0.5, y + 0.5))
    heapq.heapify(found)
    return found


@kernel
def exits(costmap: Costmap, start: Point, way_out: float) -> NDArray[np.float64]:
    """The nearest free cell centres that a start in the band reaches in a safe straight line.

    The line leaves from `inside_cell(start)`. The nearest exit comes first.
    """
    least, origin = least_clearance(costmap.cost, start, way_out), inside_cell(start)
    candidates = _free_cells_by_distance(costmap.cost, start, way_out - 1.0)
    found, count, farthest = np.empty((len(candidates), 2)), 0, np.inf
    while candidates:
        away, x, y = heapq.heappop(candidates)
        if away > farthest:
            break
        _, worst = walk(costmap, origin, (x, y), HAIR, np.int64(OBSTACLE))
        if worst <= INSCRIBED and clearance(costmap.cost, origin, (x, y), least) >= least:
            found[count, 0], found[count, 1] = x, y
            count, farthest = count + 1, min(farthest, away + EXIT_SLACK)
    return found[:count]


@kernel
def inside_cell(point: Point) -> Point:
    """The point itself, or its cell's centre if it lies on the cell's edge."""
    x, y = point
    on_edge = max(abs(x % 1 - 0.5), abs(y % 1 - 0.5)) > 0.5 - 2 * HAIR
    return (int(x) + 0.5, int(y) + 0.5) if on_edge else point


@kernel
def stand_in(
    costmap: Costmap, regions: Regions, component: int, goal: Point, tolerance: float
) -> Point:
    """The component's nearest cell centre that no wall parts from a blocked goal, or NOWHERE.

    The line from the goal may leave the obstacle that the goal is in, but enters no other.
    """
    cost = costmap.cost
    candidates = _free_cells_by_distance(cost, goal, tolerance)
    while candidates:
        away, x, y = heapq.heappop(candidates)
        if regions.component[region_at(regions, x, y)] != component:
            continue
        out, travelled = goal, 0.0
        while cost[int(out[1]), int(out[0])] == OBSTACLE:
            travelled = min(travelled + 0.25, away)
            out = between(goal, (x, y), travelled / away)
        if walk(costmap, out, (x, y), 0.0, np.int64(OBSTACLE))[1] <= INSCRIBED:
            return x, y
    return NOWHERE
