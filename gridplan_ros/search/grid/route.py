"""A* over the region graph. A *route* is the blocks that its result passes through."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, TIE_BREAK, doubled, is_crowded, octile, pop, push
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired_at
from gridplan_ros.costmap.regions import (
    Regions,
    block_at,
    centre_of,
    region_at,
    regions_in,
    stepped,
)
from gridplan_ros.guide.heuristic import PLAIN, Heuristic, estimate
from gridplan_ros.search.grid.workspace import Visits

WORST_FACTOR = 2.0  # whatever the guide says, its route is priced at most this times the best one
LEAST_GAIN = 1e-3  # cells; a way that is cheaper by less does not reopen a region


class Stop(NamedTuple):
    """When a search ends, if it has not run out of regions."""

    limit: Limit
    at_goal: bool = True
    ceiling: float = math.inf  # of g plus the straight distance to the goal
    expansions: int = 2**62


class Route(NamedTuple):
    """A search's result."""

    blocks: NDArray[np.int64]  # empty if the goal was not reached
    price: float  # its cost in cells as the region graph sees it; infinite if not reached
    expansions: int


def find_route(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], heuristic: Heuristic, stop: Stop
) -> Route:
    """Search from the first end to the second. `visits` then tells of the regions expanded."""
    return Route(*_search(regions, visits, ends, heuristic, stop))


def bounded_route(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], heuristic: Heuristic, limit: Limit
) -> Route:
    """A route between two connected points, which no guide can make very bad.

    A guided route stands unless plain A* finds one at under 1 / WORST_FACTOR of its price. For most
    routes the straight distance rules that out. For the rest, it runs from the end with less room.
    """
    route = find_route(regions, visits, ends, heuristic, Stop(limit))
    ceiling = route.price / WORST_FACTOR
    if not heuristic.weight or not math.dist(*ends) < ceiling < math.inf:
        return route
    order = -1 if _goal_is_more_enclosed(regions, visits, ends, ceiling) else 1
    start, goal = ends[::order]
    best = find_route(regions, visits, (start, goal), PLAIN, Stop(limit, ceiling=ceiling))
    expansions = route.expansions + best.expansions
    if best.price < math.inf:
        return Route(best.blocks[::order].copy(), best.price, expansions)
    return Route(route.blocks, route.price, expansions)


@kernel
def _goal_is_more_enclosed(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], ceiling: float
) -> bool:
    """Whether g + h along the route just found reaches the ceiling sooner from the goal's end."""
    start, goal = ends
    region = region_at(regions, *goal)
    price = visits.g[region]
    forwards = backwards = 0  # the route's regions that each search would expand
    while region >= 0:
        place = centre_of(regions, region)
        forwards += visits.g[region] + _distance(place, goal) < ceiling
        backwards += price - visits.g[region] + _distance(place, start) < ceiling
        region = int(visits.parent[region])
    return forwards > backwards


@kernel
def _search(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], heuristic: Heuristic, stop: Stop
) -> tuple[NDArray[np.int64], float, int]:
    # No region is expanded twice. The two end regions stand at the ends, not at their centres.
    start, goal = ends
    source = region_at(regions, *start)
    target = region_at(regions, *goal)
    visits.last_stamp[0] += 2
    is_open = visits.last_stamp[0]
    closed = is_open + 1
    _open(visits, source, -1, 0.0)
    heap = np.empty(4096, np.int64)
    size = push(heap, 0, 0.0, source)
    expansions = 0
    while size and expansions < stop.expansions and not expired_at(stop.limit, expansions):
        region, size = pop(heap, size)
        if visits.stamp[region] == closed:
            continue
        here = (
            start if region == source else goal if region == target else centre_of(regions, region)
        )
        if region != target and visits.g[region] + _distance(here, goal) >= stop.ceiling:
            break
        visits.stamp[region] = closed
        visits.expanded[expansions] = region
        expansions += 1
        if region == target and stop.at_goal:
            break
        if is_crowded(heap, size):
            heap = doubled(heap)
        block = block_at(regions.stride, *here)
        for dx, dy in STEPS:
            reached = cells_reached(regions, block, regions.mask[region], dx, dy)
            beside = block + dy * regions.stride + dx
            for other in regions_in(regions, beside):
                if not regions.mask[other] & reached or visits.stamp[other] == closed:
                    continue
                there = goal if np.int64(other) == target else centre_of(regions, other)
                weight = 0.5 * (regions.weight[region] + regions.weight[other])
                g = visits.g[region] + _distance(here, there) * weight
                if visits.stamp[other] < is_open or g < visits.g[other] - LEAST_GAIN:
                    _open(visits, other, region, g)
                    rank = np.int64(other) - regions.first[np.uint64(beside)]
                    ahead = estimate(heuristic, other, rank, there, _distance(there, goal))
                    size = push(heap, size, g + TIE_BREAK * ahead, np.int64(other))
    if visits.stamp[target] != closed:
        return np.empty(0, np.int64), np.inf, expansions
    return blocks_to(regions, visits, target), visits.g[target], expansions


@inlined
def _distance(a: Point, b: Point) -> float:
    return octile(b[0] - a[0], b[1] - a[1])


@inlined
def _open(visits: Visits, region: int, parent: int, g: float) -> None:
    visits.g[region] = g
    visits.parent[region] = parent
    visits.stamp[region] = visits.last_stamp[0]


@inlined
def cells_reached(regions: Regions, block: int, cells: np.uint64, dx: int, dy: int) -> np.uint64:
    """The cells of the block at (dx, dy) that one step from `cells` can reach."""
    reached = stepped(cells, dx, dy)
    if dx and dy:  # no corner cutting: both cells beside the corner must be free
        sideways = regions.free[block + dx] & stepped(cells, dx, 0)
        upright = regions.free[block + dy * regions.stride] & stepped(cells, 0, dy)
        reached &= stepped(sideways, 0, dy) & stepped(upright, dx, 0)
    return reached


@kernel
def blocks_to(regions: Regions, visits: Visits, end: int) -> NDArray[np.int64]:
    """The route of the last search to a region that it expanded."""
    count = 0
    region = end
    while region >= 0:
        count += 1
        region = int(visits.parent[region])
    blocks = np.empty(count, np.int64)
    region = end
    for k in range(count - 1, -1, -1):
        blocks[k] = block_at(regions.stride, *centre_of(regions, region))
        region = int(visits.parent[region])
    return blocks
