"""Which patches' costs-to-go made one route search expand too much, or miss the best route.

Neither fault has a gradient, but each is a pair of regions in the wrong order. One of the pair is
the *bottleneck*: the region of highest priority value on the part of the route still to come. A
region off the route was expanded because it ranked before the bottleneck, and a better route was
missed because one of its regions ranked after it. Each such pair is pushed towards the right order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import octile
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import BLOCK, Regions, block_at, centre_of
from gridplan_ros.costmap.segments import distance
from gridplan_ros.guide.features import TileFeatures, patch_of_region
from gridplan_ros.guide.heuristic import Heuristic, estimate
from gridplan_ros.search.grid.workspace import Visits

from .any_angle import BestRoutes

PRICE_OF_REGRET = 1200.0  # a route that costs 0.1% more is as bad as 3.3 times the expansions
FREE_REGRET = 2.0  # cells at each step, which the search over cells wins back
SHORTEST_TRIP = 4 * BLOCK  # cells, added to a trip's cost where regret is divided by it


class Guided(NamedTuple):
    """What the searches towards one goal ran on."""

    regions: Regions
    features: TileFeatures
    best: BestRoutes


@kernel
def blame(
    guided: Guided,
    heuristic: Heuristic,
    visits: Visits,
    expansions: int,
    by_patch: NDArray[np.float64],
) -> None:
    """Add the gradient of the search that `visits` tells of, by each patch's cost-to-go."""
    to_go = guided.best.to_go
    trip = to_go[visits.expanded[0]] + SHORTEST_TRIP
    on_route = bottleneck = after = int(visits.expanded[expansions - 1])
    highest = -np.inf
    for turn in range(expansions - 1, -1, -1):
        region = int(visits.expanded[turn])
        priority = visits.g[region] + _estimate(guided, heuristic, region)
        if region != on_route:
            push = _nearness(guided, highest - priority) / expansions
            _reorder(guided, bottleneck, region, push, by_patch)
            continue
        paid = (visits.g[after] - visits.g[region]) * _straightened(guided.regions, region, after)
        regret = paid + to_go[after] - to_go[region] - FREE_REGRET
        better = int(guided.best.onward[region])
        while regret > 0 and better >= 0:
            g = visits.g[region] + to_go[region] - to_go[better]
            gap = g + _estimate(guided, heuristic, better) - highest
            if gap > 0:
                push = _nearness(guided, gap) * PRICE_OF_REGRET * regret / trip
                _reorder(guided, better, bottleneck, push, by_patch)
                break
            better = int(guided.best.onward[better])
        if priority > highest:
            highest = priority
            bottleneck = region
        after = region
        on_route = int(visits.parent[region])


@inlined
def _straightened(regions: Regions, region: int, other: int) -> float:
    """The straight distance between two regions, as a share of the one that the search charges."""
    a, b = centre_of(regions, region), centre_of(regions, other)
    return distance(a, b) / (octile(a[0] - b[0], a[1] - b[1]) + 1e-6)


@inlined
def _estimate(guided: Guided, heuristic: Heuristic, region: int) -> float:
    regions = guided.regions
    x, y = centre_of(regions, region)
    rank = region - regions.first[block_at(regions.stride, x, y)]
    goal = guided.best.goal
    return estimate(heuristic, region, rank, (x, y), octile(x - goal[0], y - goal[1]))


@inlined
def _nearness(guided: Guided, gap: float) -> float:
    """A pair counts less the more tile cells it is from changing places."""
    return 1 / (1 + max(gap, 0.0) / (guided.features.window.scale * BLOCK))


@inlined
def _reorder(
    guided: Guided, sooner: int, later: int, push: float, by_patch: NDArray[np.float64]
) -> None:
    by_patch[patch_of_region(guided.features, guided.regions, sooner)] += push
    by_patch[patch_of_region(guided.features, guided.regions, later)] -= push
