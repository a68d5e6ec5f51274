"""The free cell that comes nearest to a place that cannot be reached. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import pop, push
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired_at
from gridplan_ros.costmap.costs import OBSTACLE, UNKNOWN_COST, Costmap
from gridplan_ros.costmap.regions import BLOCK, ONE, Regions, block_at, block_corner, centre_of
from gridplan_ros.costmap.segments import cells_around, distance, distance_to_cell
from gridplan_ros.search.endpoints import NOWHERE

BLOCK_DIAGONAL = BLOCK * math.sqrt(2)
ANYWHERE = 0.0


@kernel
def nearest_cell(
    costmap: Costmap,
    regions: Regions,
    component: int,
    place: Point,
    frontier_reach: float,
    limit: Limit,
) -> Point:
    """The centre of a component's cell that is nearest to a place, or NOWHERE.

    Unless `frontier_reach` is ANYWHERE, only *frontier* cells count: those on the map's edge, and
    those whose nearest solid cell is unknown and within that reach.
    """
    heap = np.empty(len(regions.mask) + 2, np.int64)
    size = 0
    for region in range(len(regions.mask)):
        if expired_at(limit, region):
            return NOWHERE
        if regions.component[region] == component:
            size = push(heap, size, distance(centre_of(regions, region), place), region)
    best = NOWHERE
    least = np.inf
    while size and not expired_at(limit, size):
        region, size = pop(heap, size)
        centre = centre_of(regions, region)
        if distance(centre, place) - BLOCK_DIAGONAL > least:
            break
        left, bottom = block_corner(regions.stride, block_at(regions.stride, *centre))
        for bit in range(BLOCK * BLOCK):
            point = left + bit % BLOCK + 0.5, bottom + bit // BLOCK + 0.5
            if regions.mask[region] >> np.uint64(bit) & ONE and distance(point, place) < least:
                if frontier_reach == ANYWHERE or _is_frontier(costmap, point, frontier_reach):
                    best = point
                    least = distance(point, place)
    return best


@inlined
def _is_frontier(costmap: Costmap, point: Point, reach: float) -> bool:
    cost = costmap.cost
    x, y = int(point[0]), int(point[1])
    if not (0 < x < cost.shape[1] - 1 and 0 < y < cost.shape[0] - 1):
        return True
    if max(cost[y - 1, x], cost[y + 1, x], cost[y, x - 1], cost[y, x + 1]) < costmap.blocked:
        return False
    to_obstacle = _distance_to(cost, OBSTACLE, point, reach)
    return _distance_to(cost, UNKNOWN_COST, point, reach) < to_obstacle


@inlined
def _distance_to(cost: NDArray[np.uint8], code: int, point: Point, reach: float) -> float:
    rows, columns = cells_around(cost, point, point, reach)
    for y in rows:
        for x in columns:
            if cost[y, x] == code:
                reach = min(reach, distance_to_cell(point, x, y))
    return reach
