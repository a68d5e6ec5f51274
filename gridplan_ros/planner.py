"""The pipeline: one map, many queries."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.arguments import Keywords, check_grid, check_keywords, check_type, listed, path_of
from gridplan_ros.base.limits import CancelFlag, Stopwatch
from gridplan_ros.costmap.keepout import placed_mask
from gridplan_ros.costmap.live_map import LiveMap
from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.costmap.rules import cost_rules
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import running_cost
from gridplan_ros.errors import GoalOccupied, GoalOutsideMap, NoPath, ParameterError, PlanningError
from gridplan_ros.guide.choice import WITHOUT_NETWORK, guide_used
from gridplan_ros.guide.cost_to_go import CostToGo, TileCostToGo
from gridplan_ros.guide.formula import Formula
from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import Plan, Stats
from gridplan_ros.paths.progress import length_of
from gridplan_ros.paths.query import place_query
from gridplan_ros.robots.body import Body
from gridplan_ros.robots.round_robot import Disc
from gridplan_ros.search.free_ends import free_ends
from gridplan_ros.search.grid.disc_search import DiscSearch
from gridplan_ros.search.grid.exact_cost_to_go import ExactCostToGo
from gridplan_ros.search.partial import stepping_stone
from gridplan_ros.search.path_search import FoundPath, PathSearch, Request

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from gridplan_ros.fleet import CostMatrix
    from gridplan_ros.search.lattice.rater import MoveRater


class Planner:
    """Plans on one map. The keyword arguments are the fields of `Parameters`.

    `keepout` may also be a GridMap. Threads may share it, and plan at once.
    Each call sees the map before an update or after it.
    """

    def __init__(self, grid: GridMap, **parameters: "Unpack[Keywords]") -> None:
        check_grid(grid)
        self.parameters = _changed(Parameters(), parameters)
        self._cost_to_go = _cost_to_go(self.parameters)
        self._map = LiveMap(grid, self.parameters, _keepout(parameters.get("keepout")))
        self._body, self._search = _robot(self.parameters, self._cost_to_go, self.search_map)

    def with_parameters(self, **changes: "Unpack[Keywords]") -> "Planner":
        """A planner to use in place of this one. It redoes only the work that the changes touch."""
        new = copy.copy(self)
        new.parameters = parameters = _changed(self.parameters, changes)
        if _guide_of_routes(parameters) != _guide_of_routes(self.parameters):
            new._cost_to_go = _cost_to_go(parameters)
        keepout = _keepout(changes["keepout"]) if "keepout" in changes else self._map.keepout
        new._map = self._map.under(parameters, keepout)
        new._body, new._search = _robot(parameters, new._cost_to_go, new.search_map, self._search)
        return new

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
        check_grid(grid)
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
        goals = listed("goals", goals)
        previous = listed("previous", previous)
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
        """The `costs` of `cost_matrix`."""
        return self.cost_matrix(starts, goals).costs

    def cost_matrix(
        self, starts: Sequence[Sequence[float]], goals: Sequence[Sequence[float]]
    ) -> "CostMatrix":
        """Each plan's cost, and how far its goal was moved. The work runs on all cores."""
        from gridplan_ros.fleet import cost_matrix

        search_map = self.search_map
        starts = listed("starts", starts)
        goals = listed("goals", goals)

        def plan(start: Sequence[float], goal: Sequence[float]) -> Plan:
            watch = Stopwatch(self.parameters.max_planning_time, None)
            return self._plan_whole(search_map, start, goal, None, watch, self.parameters.tolerance)

        return cost_matrix(search_map, self.parameters, starts, goals, plan)

    def is_safe(self, poses: ArrayLike) -> bool:
        """Whether the body is clear at these poses [n, 2 or 3] and on the segments between them."""
        path = path_of(poses)
        return path.size > 0 and self._body.safe_cost(self.search_map, path) < math.inf

    def cost_of(self, poses: ArrayLike) -> float:
        """The cost of any path on this map, with blocked cells at the highest cost.

        It is infinite for a path that leaves the map, or has no poses.
        """
        search_map = self.search_map
        path = path_of(poses)
        if not path.size:
            return math.inf
        cells = running_cost(search_map.costmap, search_map.cells_of(path))[-1]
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
        disc = Disc(self.parameters).in_cells(search_map)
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
        check_type("previous", previous, Plan, optional=True)
        check_type("cancel", cancel, CancelFlag, optional=True)
        watch = Stopwatch(self.parameters.max_planning_time, cancel)
        try:
            return self._plan_whole(search_map, start, goal, previous, watch, tolerance)
        except (GoalOutsideMap, GoalOccupied, NoPath):
            if not self.parameters.allow_partial:
                raise
        query = place_query(search_map.grid, start, goal, goal_may_be_outside=True)
        disc = Disc(self.parameters).in_cells(search_map)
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
        overhangs = self._body.overhangs(search_map, path.poses)
        stats = request.stats
        stats.check_ms = watch.lap_ms()
        stats.total_ms = watch.total_ms()
        return Plan(
            path.poses,
            length_of(path.poses),
            cost,
            path.goal_moved,
            stats,
            overhangs=overhangs,
            is_vehicle=self.parameters.is_vehicle,
        )


def _robot(
    parameters: Parameters,
    cost_to_go: CostToGo | None,
    search_map: SearchMap,
    earlier: PathSearch | None = None,
) -> tuple[Body, PathSearch]:
    if not parameters.is_vehicle:
        return Disc(parameters), DiscSearch(parameters, cost_to_go)
    from gridplan_ros.search.lattice.search import LatticeSearch  # round robots do not pay for this

    search = LatticeSearch(parameters, cost_to_go, _rater(parameters))
    if isinstance(earlier, LatticeSearch):
        search.take_over(earlier)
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
    keepout = _keepout(parameters.keepout)
    if grid is not None:
        cost_rules(parameters, grid)
        placed_mask(keepout, grid)


def _changed(parameters: Parameters, changes: Keywords) -> Parameters:
    check_keywords(changes)
    values: dict[str, Any] = dict(changes)
    if isinstance(values.get("keepout", ""), GridMap | None):
        values["keepout"] = ""  # the parameter holds only a file's name
    return replace(parameters, **values)


def _keepout(mask: Any) -> GridMap | None:
    """The planner's own copy of a mask that was given as a map or as a file."""
    if isinstance(mask, CostGrid):
        raise ParameterError("keepout must hold occupancy values from 0 to 100, not costs")
    if isinstance(mask, GridMap):
        return type(mask)(mask.occupancy.copy(), mask.resolution, mask.origin)
    return GridMap.load(mask) if mask else None


def _guide_of_routes(parameters: Parameters) -> str:
    """What orders the search over regions. For a vehicle, that only finds its disc's path."""
    is_guided_vehicle = parameters.is_vehicle and parameters.guide.lower() != "none"
    return "formula" if is_guided_vehicle else parameters.guide


def _cost_to_go(parameters: Parameters) -> CostToGo | None:
    guide = _guide_of_routes(parameters)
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
    if not parameters.is_vehicle or guide_used(parameters) in WITHOUT_NETWORK:
        return None
    from gridplan_ros.search.lattice.learned import rater_named

    return rater_named(parameters.guide)
