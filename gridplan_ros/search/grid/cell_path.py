"""A near-optimal path over cells: a route over regions, and then an exact search around it.

A region is priced by its cheapest cells and crossed through its centre, so the cheapest route
need not hold the cheapest path. The corridor therefore also takes in the route's *rivals*: always
on a local trip, where one wrong turn is a large share, and otherwise when the path's cost belies
the route's price.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import MARGIN, walk
from gridplan_ros.guide.cost_to_go import CostToGo
from gridplan_ros.guide.heuristic import Heuristic
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import Stats
from gridplan_ros.search.grid.corridor import blocks_along, corridor_of
from gridplan_ros.search.grid.refine import refine
from gridplan_ros.search.grid.rivals import rival_blocks, small_component
from gridplan_ros.search.grid.route import Route, Stop, bounded_route, find_route
from gridplan_ros.search.grid.workspace import Workspace

# A trip is local if its ends are this near, and plain A* joins them within this many expansions.
# So is any trip within a component of no more regions than that. It gets no guide: all its searches
# together take less time than one inference.
LOCAL_DISTANCE = 20 * BLOCK  # cells
LOCAL_REGIONS = 1024
LOCAL_DETOUR = 1.3  # its rivals are priced at up to this times its route, and a block more
LOCAL_RIVALS = 256  # blocks
QUICK_TO_SCAN = 16_384  # regions
FEW_RIVALS_WITHIN = 5 * BLOCK  # cells

BELIED = 1.02  # times the route's price, and a block more
MOST_RIVALS = 30_000  # blocks, then


@dataclass
class CellSearch:
    """One query's search between two connected points, in cells."""

    search_map: SearchMap
    ends: tuple[Point, Point]
    parameters: Parameters
    cost_to_go: CostToGo | None
    workspace: Workspace
    stats: Stats
    watch: Stopwatch

    def run(self) -> tuple[NDArray[np.float64], float]:
        """The corners of the path, and the cost between the centres of its ends' cells."""
        regions = self.search_map.regions
        if len(regions.mask) <= QUICK_TO_SCAN and math.dist(*self.ends) > FEW_RIVALS_WITHIN:
            blocks = small_component(regions, self.ends[0], LOCAL_RIVALS)
            if len(blocks):  # all of it would be rivals, so no route is needed
                return self._refine(blocks)
        route = self._local_route()
        if route is None:
            route = self._distant_route()
            blocks = blocks_along(regions, route.blocks)
        else:
            ceiling = LOCAL_DETOUR * route.price + BLOCK
            blocks = self._with_rivals(route, ceiling, LOCAL_RIVALS)
        self.stats.route_regions = len(route.blocks)
        corners, cost = self._refine(blocks)
        if cost > BELIED * route.price + BLOCK:
            rivals = self._with_rivals(route, cost, MOST_RIVALS)
            corners, cost = self._refine(np.concatenate([blocks, rivals]))
        return corners, cost

    def _local_route(self) -> Route | None:
        if math.dist(*self.ends) > LOCAL_DISTANCE:
            _, _, regions_in_component = self.search_map.extent_at(self.ends[0])
            if regions_in_component > LOCAL_REGIONS:
                return None
        heuristic = Heuristic(self.parameters.heuristic_weight)
        stop = Stop(self.watch.limit, expansions=LOCAL_REGIONS)
        route = find_route(
            self.search_map.regions, self.workspace.visits, self.ends, heuristic, stop
        )
        self._count(route)
        return route if route.price < math.inf else None

    def _distant_route(self) -> Route:
        regions = self.search_map.regions
        heuristic = self._heuristic()
        route = bounded_route(
            regions, self.workspace.visits, self.ends, heuristic, self.watch.limit
        )
        self._count(route)
        return route

    def _heuristic(self) -> Heuristic:
        plain = Heuristic(self.parameters.heuristic_weight)
        if self.cost_to_go is None or not self.parameters.guide_weight or self._in_sight():
            return plain
        guided = self.cost_to_go.heuristic(self.search_map, *self.ends, self.watch.limit)
        self.stats.guide_ms = self.watch.lap_ms()
        if guided is None:
            return plain
        self.stats.guided = True
        weight = guided.weight * self.parameters.guide_weight
        return guided._replace(distance_weight=plain.distance_weight, weight=weight)

    def _in_sight(self) -> bool:
        costmap = self.search_map.costmap
        return walk(costmap, *self.ends, MARGIN, costmap.blocked)[0] < math.inf

    def _count(self, route: Route) -> None:
        self.stats.route_expansions += route.expansions
        self.stats.route_ms += self.watch.lap_ms()

    def _with_rivals(self, route: Route, ceiling: float, most: int) -> NDArray[np.int64]:
        regions = self.search_map.regions
        stop = Stop(self.watch.limit, at_goal=False, ceiling=ceiling, expansions=4 * most)
        rivals, expansions = rival_blocks(regions, self.workspace.visits, self.ends, stop, most)
        self.stats.rival_expansions += expansions
        self.stats.route_ms += self.watch.lap_ms()
        return np.concatenate([blocks_along(regions, route.blocks), rivals])

    def _refine(self, blocks: NDArray[np.int64]) -> tuple[NDArray[np.float64], float]:
        self.watch.check()
        corridor = corridor_of(self.search_map.regions, self.workspace.slot_of, blocks)
        self.watch.check()
        costmap = self.search_map.costmap
        corners, cost, expansions = refine(costmap, corridor, self.ends, self.watch.limit)
        self.stats.refine_expansions += expansions
        self.stats.refine_ms += self.watch.lap_ms()
        return corners, cost
