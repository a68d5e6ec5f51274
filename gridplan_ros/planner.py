"""The pipeline: one map, many queries."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.collision.body import Body
from gridplan_ros.collision.disc import Disc
from gridplan_ros.collision.segments import running_cost
from gridplan_ros.costmap.live_map import LiveMap
from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.costmap.rules import cost_rules
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import GoalOccupied, GoalOutsideMap, NoPath, ParameterError, PlanningError
from gridplan_ros.guide.cost_to_go import CostToGo, TileCostToGo
from gridplan_ros.guide.formula import Formula
from gridplan_ros.limits import CancelFlag, Stopwatch
from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.plan import Plan, Stats
from gridplan_ros.progress import length_of
from gridplan_ros.query import place_query
from gridplan_ros.search.disc_search import DiscSearch
from gridplan_ros.search.exact_cost_to_go import ExactCostToGo
from gridplan_ros.search.free_ends import free_ends
from gridplan_ros.search.partial import stepping_stone
from gridplan_ros.search.path_search import FoundPath, PathSearch, Request

if TYPE_CHECKING:
    from gridplan_ros.lattice.rater import MoveRater

# The two networks of these names are for round robots, so a vehicle need not load them.
NO_NETWORK_FOR_VEHICLES = ("none", "formula", "exact", "attention_unet", "pix2pix")


class Planner:
    """Plans on one map. The keyword arguments are the fields of `Parameters`.

    `keepout` may also be a GridMap. Threads may share it, and plan at once.
    Each call sees the map before an update or after it.
    """

    def __init__(self, grid: GridMap, **parameters: Any) -> None:
        mask = parameters.pop("keepout") if _is_mask(parameters.get("keepout", "")) else None
        self.parameters = Parameters(**parameters)
        self._cost_to_go = _cost_to_go(self.parameters)
        self._map = LiveMap(grid, self.parameters, _keepout(self.parameters, mask))
        self._body, self._search = _robot(self.parameters, self._cost_to_go, self.search_map)

    @property
    def grid(self) -> GridMap:
        """The planner's own copy of the map. Change it only through `update`."""
        return self._map.current.grid

    @property
    def search_map(self) -> SearchMap:
        """The current version of the costmap and its region graph."""
        return self._map.current

    def update(self, grid: GridMap) -> None:
        """Move to a new map of any size and origin, whole or not at all, redoing what changed."""
        self._map.update(grid)

    def plan(
        self,
        start: Sequence[float],
        goal: Sequence[float],
        previous: Plan | None = None,
        cancel: CancelFlag | None = None,
        tolerance: float | None = None,
    ) -> Plan:
        """A safe path between two poses (x, y) or (x, y, yaw), or a PlanningError.

        The route of `previous` is kept while it is safe and within 2% of the new path's cost.
        `tolerance` overrides that parameter for this query.
        """
        parameters = self.parameters
        if tolerance is not None:
            parameters = replace(parameters, tolerance=tolerance)
        return self._plan(self.search_map, start, goal, previous, cancel, parameters.tolerance)

    def plan_through(
        self,
        start: Sequence[float],
        goals: Sequence[Sequence[float]],
        previous: Sequence[Plan | None] = (),
        cancel: CancelFlag | None = None,
    ) -> list[Plan]:
        """One leg to each goal in turn. `previous` is an earlier result, matched from its end.

        A partial leg is the last, since the goals after it must not be reached before its own.
        """
        search_map = self.search_map
        earlier = [*[None] * len(goals), *previous][len(previous) :]
        legs = []
        for goal, before in zip(goals, earlier, strict=True):
            legs.append(
                self._plan(search_map, start, goal, before, cancel, self.parameters.tolerance)
            )
            if legs[-1].partial:
                break
            start = legs[-1].poses[-1].tolist()
        return legs

    def costs(
        self, starts: Sequence[Sequence[float]], goals: Sequence[Sequence[float]]
    ) -> NDArray[np.float64]:
        """Each plan's cost by [start, goal], on all cores. It is infinite if there is no path."""
        from gridplan_ros.fleet import cost_matrix

        search_map = self.search_map

        def plan_cost(start: Sequence[float], goal: Sequence[float]) -> float:
            watch = Stopwatch(self.parameters.max_planning_time, None)
            return self._plan_whole(
                search_map, start, goal, None, watch, self.parameters.tolerance
            ).cost

        return cost_matrix(search_map, self.parameters, starts, goals, plan_cost)

    def is_safe(self, poses: ArrayLike) -> bool:
        """Whether the body is clear at these poses [n, 2 or 3] and on the segments between them."""
        path = np.asarray(poses, float)
        return path.size > 0 and self._body.safe_cost(self.search_map, path) < math.inf

    def cost_of(self, poses: ArrayLike) -> float:
        """The cost of any path on this map, with blocked cells at the highest cost.

        It is infinite for a path that leaves the map.
        """
        search_map = self.search_map
        cells = running_cost(search_map.costmap, search_map.cells_of(poses))[-1]
        return float(cells) * search_map.grid.resolution

    def costmap(self) -> GridMap:
        """The inflated map, with the values that Nav2 publishes a costmap in."""
        return self._map.published()

    def heat_map(self, start: Sequence[float], goal: Sequence[float]) -> GridMap | None:
        """Where the guide expects a query's route, from 0 to 100. None if there is no guide."""
        if not isinstance(self._cost_to_go, TileCostToGo):
            return None
        search_map = self.search_map
        grid = search_map.grid
        disc = Disc(self.parameters).in_cells(grid.resolution)
        query = place_query(grid, start, goal)
        watch = Stopwatch(self.parameters.max_planning_time, None)
        ends = free_ends(search_map, disc, query, self.parameters.tolerance, watch)
        if ends.search_map is not search_map:
            return None
        window, heat = self._cost_to_go.heat(search_map, ends.source, ends.target)
        x, y = grid.to_metres(np.array([[window.x, window.y]]) * float(BLOCK))[0]
        resolution = grid.resolution * BLOCK * window.scale
        return GridMap(np.rint(100 * heat).astype(np.int8), resolution, (x, y, grid.origin[2]))

    def _plan(
        self,
        search_map: SearchMap,
        start: Sequence[float],
        goal: Sequence[float],
        previous: Plan | None,
        cancel: CancelFlag | None,
        tolerance: float,
    ) -> Plan:
        watch = Stopwatch(self.parameters.max_planning_time, cancel)
        try:
            return self._plan_whole(search_map, start, goal, previous, watch, tolerance)
        except (GoalOutsideMap, GoalOccupied, NoPath):
            if not self.parameters.allow_partial:
                raise
        query = place_query(search_map.grid, start, goal, goal_may_be_outside=True)
        disc = Disc(self.parameters).in_cells(search_map.grid.resolution)
        stone = stepping_stone(search_map, disc, query, watch)
        plan = self._plan_whole(search_map, start, stone, previous, watch, math.inf)
        return replace(plan, goal_moved=True, partial=True)

    def _plan_whole(
        self,
        search_map: SearchMap,
        start: Sequence[float],
        goal: Sequence[float],
        previous: Plan | None,
        watch: Stopwatch,
        tolerance: float,
    ) -> Plan:
        query = place_query(search_map.grid, start, goal)
        request = Request(search_map, query, tolerance, previous, Stats(), watch)
        path = self._search.find(request)
        cost = self._body.safe_cost(search_map, path.poses)
        if cost == math.inf or not _joins_the_ends(path, request):
            raise PlanningError(f"the path to {query.goal} failed its final check; a bug")
        stats = request.stats
        stats.check_ms = watch.lap_ms()
        stats.total_ms = watch.total_ms()
        length = length_of(path.poses)
        is_vehicle = self.parameters.is_vehicle
        return Plan(path.poses, length, cost, path.goal_moved, stats, is_vehicle=is_vehicle)


def _robot(
    parameters: Parameters, cost_to_go: CostToGo | None, search_map: SearchMap
) -> tuple[Body, PathSearch]:
    if not parameters.is_vehicle:
        return Disc(parameters), DiscSearch(parameters, cost_to_go)
    from gridplan_ros.lattice.search import LatticeSearch  # round robots do not pay for this

    search = LatticeSearch(parameters, cost_to_go, _rater(parameters))
    search.prepare(search_map)
    return search.body, search


def _joins_the_ends(path: FoundPath, request: Request) -> bool:
    start, goal = request.query
    rounding = 1e-6 * request.search_map.grid.resolution
    tolerance = request.tolerance if path.goal_moved else 0.0
    starts_right = math.dist(path.poses[0, :2].tolist(), start.position) <= rounding
    ends_right = math.dist(path.poses[-1, :2].tolist(), goal.position) <= tolerance + rounding
    return starts_right and ends_right


def validate(parameters: Parameters, grid: GridMap | None) -> None:
    """Raise what a Planner with these parameters would, without the work of building one."""
    _cost_to_go(parameters)
    _rater(parameters)
    _keepout(parameters, None)
    if grid is not None:
        cost_rules(parameters, grid)


def _is_mask(keepout: object) -> bool:
    return keepout is None or isinstance(keepout, GridMap)


def _keepout(parameters: Parameters, mask: GridMap | None) -> GridMap | None:
    """The planner's own copy of the mask that was given, or else of the parameter's file."""
    if isinstance(mask, CostGrid):
        raise ParameterError("keepout must hold occupancy values from 0 to 100, not costs")
    if mask is not None:
        return GridMap(mask.occupancy.copy(), mask.resolution, mask.origin)
    return GridMap.load(parameters.keepout) if parameters.keepout else None


def _cost_to_go(parameters: Parameters) -> CostToGo | None:
    guide = parameters.guide
    if parameters.is_vehicle and guide.lower() != "none":
        guide = "formula"
    match guide.lower():
        case "none":
            return None
        case "formula":
            return TileCostToGo(Formula())
        case "exact":
            return ExactCostToGo()
    from gridplan_ros.guide.model import Guide  # ONNX Runtime is loaded only where it is used

    return TileCostToGo(Guide(guide))


def _rater(parameters: Parameters) -> "MoveRater | None":
    if not parameters.is_vehicle or parameters.guide.lower() in NO_NETWORK_FOR_VEHICLES:
        return None
    from gridplan_ros.lattice.learned import rater_named

    return rater_named(parameters.guide)
