"""Step 5: learned-cost A* over the region graph."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.regions import BLOCK, Regions, block_at, region_at, regions_in, stepped
from gridplan_ros.frontier import STEPS, TIE_BREAK, octile, pop, push, with_room
from gridplan_ros.guide.features import patch_at
from gridplan_ros.guide.tile import Window
from gridplan_ros.guide.wavefront import LAYERS
from gridplan_ros.jit import inlined, kernel

Point = tuple[float, float]  # column and row on the grid, in cells
NOWHERE = (-1.0, -1.0)
WORST_FACTOR = 2.0  # whatever the guide says, its route costs at most this times the best one


class Heuristic(NamedTuple):
    """The guide's part in the priority g + max(heuristic_weight * h, weight * (h + excess))."""

    weight: float
    window: Window
    layers: NDArray[np.uint64]  # as in a TileFeatures
    # By patch: the cost-to-go beyond the straight way, as a + b x + c y from the window's corner.
    excess: NDArray[np.float32]


NO_HEURISTIC = Heuristic(
    0.0, Window(0, 0, 1, 1), np.zeros((1, 1), np.uint64), np.zeros((LAYERS, 3), np.float32)
)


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


def bounded_route(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], weight: float, advice: Heuristic
) -> tuple[NDArray[np.int64], int]:
    """The blocks on a route between two connected points, and the number of expansions.

    A guided route stands unless plain A* finds one at under 1 / WORST_FACTOR of its cost. For most
    routes the straight distance rules that out. For the rest, it runs from the end with less room.
    """
    route, cost, expansions = find_route(regions, visits, ends, weight, advice, np.inf)
    ceiling, (start, goal) = cost / WORST_FACTOR, ends
    if advice is NO_HEURISTIC or ceiling <= math.dist(start, goal):
        return route, expansions
    back = _goal_is_more_enclosed(regions, visits, ends, ceiling)
    ends = (goal, start) if back else ends
    best, least, more = find_route(regions, visits, ends, 1.0, NO_HEURISTIC, ceiling)
    if least < np.inf:
        route = best[::-1].copy() if back else best
    return route, expansions + more


@kernel
def _goal_is_more_enclosed(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], ceiling: float
) -> bool:
    """Whether g + h along the route just found reaches the ceiling sooner from the goal's end."""
    start, goal = ends
    region, lead = region_at(regions, *goal), 0
    cost = visits.g[region]
    while region >= 0:
        x, y, so_far = regions.site[region, 0], regions.site[region, 1], visits.g[region]
        lead += so_far + octile(goal[0] - x, goal[1] - y) < ceiling
        lead -= cost - so_far + octile(start[0] - x, start[1] - y) < ceiling
        region = int(visits.parent[region])
    return lead > 0


@kernel
def find_route(
    regions: Regions,
    visits: Visits,
    ends: tuple[Point, Point],
    heuristic_weight: float,
    advice: Heuristic,
    ceiling: float,
) -> tuple[NDArray[np.int64], float, int]:
    """A route's blocks, its cost and the expansions. No region is expanded twice.

    The cost is infinite if the search ran out, or g + h reached the ceiling first. The goal
    NOWHERE makes it settle `visits.g` for the start's whole component.
    """
    start, goal = ends
    stride, free, first, mask, site, _ = regions
    g, parent, stamp, query = visits
    query[0] += 1
    is_open, closed = 2 * query[0], 2 * query[0] + 1
    source, target = region_at(regions, start[0], start[1]), region_at(regions, goal[0], goal[1])
    g[source], parent[source], stamp[source] = 0.0, -1, is_open
    heap = np.empty(4096, np.int64)
    size, expansions = push(heap, 0, 0.0, source), 0
    while size:
        region, size = pop(heap, size)
        if stamp[region] == closed:
            continue
        stamp[region] = closed
        x, y = start if region == source else (float(site[region, 0]), float(site[region, 1]))
        if region == target:
            return _blocks_to(regions, parent, region), g[region], expansions + 1
        if g[region] + octile(goal[0] - x, goal[1] - y) >= ceiling:
            break
        expansions += 1
        heap = with_room(heap, size)
        block, cells = block_at(stride, x, y), mask[region]
        for dx, dy in STEPS:
            reached, beside = stepped(cells, dx, dy), block + dy * stride + dx
            if dx and dy:  # no corner cutting: both cells beside the corner must be free
                reached &= stepped(free[block + dx] & stepped(cells, dx, 0), 0, dy)
                reached &= stepped(free[block + dy * stride] & stepped(cells, 0, dy), dx, 0)
            for other in regions_in(first, beside):
                if not mask[other] & reached or stamp[other] == closed:
                    continue
                u, v = (
                    goal
                    if np.int64(other) == target
                    else (float(site[other, 0]), float(site[other, 1]))
                )
                cost = g[region] + octile(u - x, v - y) * 0.5 * (site[region, 2] + site[other, 2])
                if stamp[other] < is_open or cost < g[other] - 1e-3:
                    g[other], parent[other], stamp[other] = cost, region, is_open
                    h = octile(goal[0] - u, goal[1] - v)
                    ahead = heuristic_weight * h
                    if advice.weight:
                        excess = _excess(advice, u, v, np.int64(other) - first[np.uint64(beside)])
                        ahead = max(ahead, advice.weight * (h + excess))
                    size = push(heap, size, cost + TIE_BREAK * ahead, np.int64(other))
    return np.empty(0, np.int64), np.inf, expansions


@inlined
def _excess(advice: Heuristic, x: float, y: float, rank: int | np.int64) -> float:
    window = advice.window
    x, y = x - window.x * BLOCK, y - window.y * BLOCK
    patch = np.uint64(patch_at(window, advice.layers, int(x) // BLOCK, int(y) // BLOCK, rank))
    plane = advice.excess
    return max(float(plane[patch, 0] + plane[patch, 1] * x + plane[patch, 2] * y), 0.0)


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
