"""The costs from one place to many, sharing the work that their paths have in common. In cells."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import kernel
from gridplan_ros.base.limits import NO_LIMIT, Limit
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.regions import BLOCK, Regions, block_at, centre_of, region_at
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import point_at, running_cost
from gridplan_ros.guide.heuristic import Heuristic
from gridplan_ros.robots.disc import DiscInCells
from gridplan_ros.search.grid.cell_path import BELIED, LOCAL_REGIONS, LOCAL_RIVALS
from gridplan_ros.search.grid.corridor import Corridor, blocks_along, corridor_of
from gridplan_ros.search.grid.refine import settle, trace
from gridplan_ros.search.grid.route import Stop, blocks_to, find_route
from gridplan_ros.search.grid.smoothing import smooth
from gridplan_ros.search.grid.workspace import Visits, Workspace

DIJKSTRA = Heuristic(distance_weight=0.0)


def costs_from(
    search_map: SearchMap,
    disc: DiscInCells,
    workspace: Workspace,
    source: Point,
    targets: NDArray[np.float64],
) -> NDArray[np.float64]:
    """To free points in the source's component. NaN where a cost belies its route's price.

    One search over regions gives all the routes, and one over cells in all their corridors gives
    all the paths. Each is then straightened as a plan's is.
    """
    regions, visits = search_map.regions, workspace.visits
    flood = find_route(regions, visits, (source, source), DIJKSTRA, Stop(NO_LIMIT, at_goal=False))
    nearby = flood.expansions if flood.expansions <= LOCAL_REGIONS else LOCAL_RIVALS
    blocks, prices = _blocks_of_routes(regions, visits, targets, nearby)
    corridor = corridor_of(regions, workspace.slot_of, blocks)
    costs, raw = _path_costs(search_map.costmap, disc, corridor, source, targets, NO_LIMIT)
    if nearby < flood.expansions:
        costs[raw > BELIED * prices + 2 * BLOCK] = np.nan  # prices are to the regions' centres
    return costs


@kernel
def _blocks_of_routes(
    regions: Regions, visits: Visits, targets: NDArray[np.float64], nearby: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The blocks along each target's route and of the regions nearby, and each route's price."""
    wanted = np.zeros(len(regions.free), np.bool_)
    for region in visits.expanded[:nearby]:
        wanted[block_at(regions.stride, *centre_of(regions, region))] = True
    prices = np.empty(len(targets))
    for k in range(len(targets)):
        region = region_at(regions, *point_at(targets, k))
        prices[k] = visits.g[region]
        for block in blocks_along(regions, blocks_to(regions, visits, region)):
            wanted[block] = True
    return np.flatnonzero(wanted), prices


@kernel
def _path_costs(
    costmap: Costmap,
    disc: DiscInCells,
    corridor: Corridor,
    source: Point,
    targets: NDArray[np.float64],
    limit: Limit,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """After smoothing, and before."""
    came_by, raw, _ = settle(costmap, corridor, source, targets, limit)
    costs = np.empty(len(targets))
    for k in range(len(targets)):
        target = point_at(targets, k)
        points = trace(corridor, came_by, (source, target))
        costs[k] = running_cost(costmap, smooth(costmap, disc, points, limit))[-1]
    return costs, raw
