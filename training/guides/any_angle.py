"""The cost-to-go of paths that run at any angle, which is what guides learn.

The route search steps in eight directions, but its path is then straightened. Of two routes with
one price, the one that zigzags more gives the cheaper path, and a guide can know that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, doubled, is_crowded, pop, push
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.regions import Regions, block_at, centre_of, region_at, regions_in
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import distance, walk
from gridplan_ros.search.grid.route import cells_reached

SKIPPED = 3  # regions, at most, by one straight line


class BestRoutes(NamedTuple):
    """From everywhere to one goal. The arrays are by region."""

    goal: Point
    to_go: NDArray[np.float32]  # in cells; infinite outside the goal's component
    onward: NDArray[np.int32]  # the next region, or -1 at the goal


def best_routes(search_map: SearchMap, goal: Point) -> BestRoutes:
    """Dijkstra over regions, in which a region may go straight to one further along its route."""
    count = len(search_map.regions.mask)
    best = BestRoutes(goal, np.full(count, np.inf, np.float32), np.full(count, -1, np.int32))
    _flood(search_map.regions, search_map.costmap, best)
    return best


@kernel
def _flood(regions: Regions, costmap: Costmap, best: BestRoutes) -> None:
    goal, to_go, onward = best
    done = np.zeros(len(to_go), np.bool_)
    heap = np.empty(4096, np.int64)
    to_go[region_at(regions, *goal)] = 0
    queued = push(heap, 0, 0.0, region_at(regions, *goal))
    while queued:
        region, queued = pop(heap, queued)
        if done[region]:
            continue
        done[region] = True
        _straighten(regions, costmap, best, region)
        if is_crowded(heap, queued):
            heap = doubled(heap)
        here = centre_of(regions, region)
        block = block_at(regions.stride, *here)
        for dx, dy in STEPS:
            reached = cells_reached(regions, block, regions.mask[region], dx, dy)
            for other in regions_in(regions, block + dy * regions.stride + dx):
                if regions.mask[other] & reached and not done[other]:
                    weight = (regions.weight[region] + regions.weight[other]) / 2
                    cost = to_go[region] + weight * distance(here, centre_of(regions, other))
                    if cost < to_go[other]:
                        to_go[other] = cost
                        onward[other] = region
                        queued = push(heap, queued, cost, np.int64(other))


@inlined
def _straighten(regions: Regions, costmap: Costmap, best: BestRoutes, region: int) -> None:
    _, to_go, onward = best
    here = centre_of(regions, region)
    ahead = onward[region]
    for _ in range(SKIPPED):
        if ahead < 0 or onward[ahead] < 0:
            return
        ahead = onward[ahead]
        there = centre_of(regions, ahead)
        if to_go[ahead] + distance(here, there) < to_go[region]:
            straight = walk(costmap, here, there, 0.0, costmap.blocked)[0]
            to_go[region] = min(to_go[region], to_go[ahead] + straight)
