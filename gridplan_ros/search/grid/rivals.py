"""The regions that could hold a better path than a route's, as far as their prices can tell."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import kernel
from gridplan_ros.costmap.regions import Regions, block_at, centre_of, component_at
from gridplan_ros.guide.heuristic import PLAIN
from gridplan_ros.search.grid.route import Stop, find_route
from gridplan_ros.search.grid.workspace import Visits


def rival_blocks(
    regions: Regions, visits: Visits, ends: tuple[Point, Point], stop: Stop, most: int
) -> tuple[NDArray[np.int64], int]:
    """The blocks of regions on routes priced under `stop.ceiling`, and the expansions spent.

    If there are over `most`, those on the cheapest routes are taken.
    """
    forwards = find_route(regions, visits, ends, PLAIN, stop)
    reached = visits.expanded[: forwards.expansions].copy()
    from_start = visits.g[reached]
    backwards = find_route(regions, visits, (ends[1], ends[0]), PLAIN, stop)
    blocks, prices = _under(regions, visits, reached, from_start, stop.ceiling)
    if len(blocks) > most:
        blocks = blocks[np.argpartition(prices, most)[:most]]
    return blocks, forwards.expansions + backwards.expansions


@kernel
def small_component(regions: Regions, point: Point, most: int) -> NDArray[np.int64]:
    """The blocks of a free point's component, or none if it has over `most` regions."""
    component = component_at(regions, *point)
    blocks = np.empty(most, np.int64)
    count = 0
    for region in range(component, len(regions.mask)):  # it is named after its lowest region
        if regions.component[region] == component:
            if count == most:
                return blocks[:0]
            blocks[count] = block_at(regions.stride, *centre_of(regions, region))
            count += 1
    return blocks[:count]


@kernel
def _under(
    regions: Regions,
    visits: Visits,
    reached: NDArray[np.int32],
    from_start: NDArray[np.float64],
    ceiling: float,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    blocks = np.empty(len(reached), np.int64)
    prices = np.empty(len(reached))
    count = 0
    for k, region in enumerate(reached):
        price = from_start[k] + visits.g[region]
        if visits.stamp[region] >= visits.last_stamp[0] and price < ceiling:
            blocks[count] = block_at(regions.stride, *centre_of(regions, region))
            prices[count] = price
            count += 1
    return blocks[:count], prices[:count]
