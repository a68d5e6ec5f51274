"""The true cost-to-go on the region graph: what guides learn, and the limit of what they can do."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import NO_LIMIT, Limit
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.guide.heuristic import Heuristic
from gridplan_ros.search.grid.route import Stop, find_route
from gridplan_ros.search.grid.workspace import WorkspacePool


class ExactCostToGo:
    """A `CostToGo` that searches the goal's whole component, and so never saves time."""

    def __init__(self) -> None:
        self._workspaces = WorkspacePool()

    def by_region(
        self, search_map: SearchMap, goal: Point, limit: Limit = NO_LIMIT
    ) -> NDArray[np.float64]:
        """Each region's price to the goal in cells, which is infinite outside its component."""
        regions = search_map.regions
        to_go = np.full(len(regions.mask), np.inf)
        with self._workspaces.borrow(regions) as (visits, _):
            dijkstra = Heuristic(distance_weight=0.0)
            flood = find_route(regions, visits, (goal, goal), dijkstra, Stop(limit, at_goal=False))
            reached = visits.expanded[: flood.expansions]
            to_go[reached] = visits.g[reached]
        return to_go

    def heuristic(
        self, search_map: SearchMap, start: Point, goal: Point, limit: Limit
    ) -> Heuristic | None:
        """See `CostToGo`."""
        return Heuristic(weight=1.0, by_region=self.by_region(search_map, goal, limit))
