"""Step 5: learned-cost A* over the region graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.jit import inlined, kernel
from gridplan_ros.planning.frontier import STEPS, TIE_BREAK, octile, pop, push
from gridplan_ros.planning.regions import Regions, block_at, region_at, stepped

Point = tuple[float, float]  # column and row on the grid, in cells
NOWHERE = (-1.0, -1.0)
MAX_NEIGHBOURS = 32  # of one region: 4 along each side and 1 at each corner, rounded up


class Ordering(NamedTuple):
    """What orders the search: priority = (g + heuristic_weight * h) * (1 + penalty)."""

    heuristic_weight: float
    penalty: NDArray[np.float32]  # guide_weight * (1 - P) by tile cell; empty with no guide
    x: float  # the tile's corner, in cells
    y: float
    per_cell: float  # tile cells per grid cell


def unguided(heuristic_weight: float) -> Ordering:
    """Plain or weighted A*."""
    return Ordering(heuristic_weight, np.empty((0, 0), np.float32), 0.0, 0.0, 0.0)


class Visits(NamedTuple):
    """Per-region search state. It is stamped with a query number, so it is never cleared."""

    g: NDArray[np.float64]
    parent: NDArray[np.int32]
    stamp: NDArray[np.int64]  # 2 * query while open, one more once expanded
    query: NDArray[np.int64]  # one element


def new_visits(count: int) -> Visits:
    """State for a graph of up to `count` regions."""
    stamp, query = np.zeros(count, np.int64), np.zeros(1, np.int64)
    return Visits(np.empty(count), np.empty(count, np.int32), stamp, query)


@kernel
def find_route(
    regions: Regions, visits: Visits, ordering: Ordering, start: Point, goal: Point
) -> tuple[NDArray[np.int64], int]:
    """The blocks on a route from start to goal, and the number of expansions.

    The goal NOWHERE makes it settle `visits.g` for the start's whole component.
    Under a guide, a region reopens when a cheaper way to it turns up. Some open region then
    always has its best g, which bounds the route's cost by (1 + the largest penalty).
    """
    stride, free, first, mask, site, _ = regions
    g, parent, stamp, query = visits
    query[0] += 1
    is_open, closed = 2 * query[0], 2 * query[0] + 1
    source, target = region_at(regions, start[0], start[1]), region_at(regions, goal[0], goal[1])
    reopen, weight = ordering.penalty.size > 0, ordering.heuristic_weight * TIE_BREAK
    g[source], parent[source], stamp[source] = 0.0, -1, is_open
    heap = np.empty(4096, np.int64)
    size, expansions, region = push(heap, 0, 0.0, source), 0, source
    while size:
        region, size = pop(heap, size)
        if stamp[region] == closed:
            continue
        stamp[region] = closed
        expansions += 1
        if region == target:
            break
        if size + MAX_NEIGHBOURS >= len(heap):
            heap = np.concatenate((heap, heap))
        x, y = start if region == source else (float(site[region, 0]), float(site[region, 1]))
        block, cells = block_at(stride, x, y), mask[region]
        for dx, dy in STEPS:
            reached, beside = stepped(cells, dx, dy), block + dy * stride + dx
            if dx and dy:  # no corner cutting: both cells beside the corner must be free
                reached &= stepped(free[block + dx] & stepped(cells, dx, 0), 0, dy)
                reached &= stepped(free[block + dy * stride] & stepped(cells, 0, dy), dx, 0)
            for other in range(first[np.uint64(beside)], first[np.uint64(beside + 1)]):
                if not mask[other] & reached or (stamp[other] == closed and not reopen):
                    continue
                u, v = goal if other == target else (float(site[other, 0]), float(site[other, 1]))
                cost = g[region] + octile(u - x, v - y) * 0.5 * (site[region, 2] + site[other, 2])
                if stamp[other] < is_open or cost < g[other] - 1e-3:
                    g[other], parent[other], stamp[other] = cost, region, is_open
                    priority = cost + weight * octile(goal[0] - u, goal[1] - v)
                    size = push(heap, size, priority * (1 + _penalty(ordering, u, v)), other)
    return _blocks_to(regions, parent, region), expansions


@inlined
def _penalty(ordering: Ordering, x: float, y: float) -> float:
    # Ground beyond the tile gets the advice of the tile's nearest cell.
    last = len(ordering.penalty) - 1
    if last < 0:
        return 0.0
    column = min(max(int((x - ordering.x) * ordering.per_cell), 0), last)
    row = min(max(int((y - ordering.y) * ordering.per_cell), 0), last)
    return float(ordering.penalty[np.uint64(row), np.uint64(column)])


@inlined
def _blocks_to(regions: Regions, parent: NDArray[np.int32], end: int) -> NDArray[np.int64]:
    count, region = 0, end
    while region >= 0:
        count, region = count + 1, int(parent[region])
    blocks, region = np.empty(count, np.int64), end
    for k in range(count - 1, -1, -1):
        blocks[k] = block_at(regions.stride, regions.site[region, 0], regions.site[region, 1])
        region = int(parent[region])
    return blocks
