"""The pipeline: one map, many queries."""

import math
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.collision.segments import MARGIN, running_cost, walk
from gridplan_ros.costmap.inflation import INSCRIBED, cost_rules
from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import PlanningError, PlanningTimeout
from gridplan_ros.frontier import octile
from gridplan_ros.guide.heuristic import NEAR, GuideHeuristic
from gridplan_ros.guide.model import Guide
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.plan import Plan, Stats, poses_along
from gridplan_ros.search.corridor import corridor_around, refine
from gridplan_ros.search.query import Query, resolve
from gridplan_ros.search.rejoin import rejoin
from gridplan_ros.search.route import NO_HEURISTIC, Point, bounded_route
from gridplan_ros.search.smoothing import resample, smooth


def validate(parameters: Parameters, grid: GridMap | None) -> None:
    """Raise what a Planner with these parameters would, without the work of building one."""
    _load_guide(parameters)
    if grid is not None:
        cost_rules(parameters, grid.resolution)


def _load_guide(parameters: Parameters) -> Guide | None:
    return None if parameters.guide.lower() == "none" else Guide(parameters.guide)


class _Stopwatch:
    """Times the steps of one plan, and ends it between steps once its time is up."""

    def __init__(self, limit: float) -> None:
        self._limit = limit or math.inf
        self._began = self._last = time.perf_counter()

    def lap_ms(self) -> float:
        last, self._last = self._last, time.perf_counter()
        if self._last - self._began > self._limit:
            raise PlanningTimeout(f"planning took over max_planning_time ({self._limit:g} s)")
        return (self._last - last) * 1e3

    def total_ms(self) -> float:
        return (time.perf_counter() - self._began) * 1e3


class Planner:
    """Plans on one map. The keyword arguments are the fields of `Parameters`.

    It is safe to share between threads: plans and updates take turns, and checks wait for neither.
    """

    def __init__(self, grid: GridMap, **parameters: Any) -> None:
        self.parameters = Parameters(**parameters)
        self._guide = _load_guide(self.parameters)
        self._turn = threading.Lock()
        self.terrain = SearchMap(grid, self.parameters)
        self.adviser = self._new_adviser()

    @property
    def grid(self) -> GridMap:
        """The planner's own copy of the map. Change it only through `update`."""
        return self.terrain.grid

    def update(self, grid: GridMap) -> None:
        """Move to a new map, of any size and origin, redoing only what changed."""
        with self._turn:
            if self.terrain.fits(grid):
                self.terrain.absorb(grid)
            else:
                self.terrain = SearchMap(grid, self.parameters)
                self.adviser = self._new_adviser()

    def plan(
        self, start: Sequence[float], goal: Sequence[float], previous: Plan | None = None
    ) -> Plan:
        """A safe path between two poses (x, y) or (x, y, yaw), or a PlanningError.

        The route of `previous` is kept while it is safe and within 2% of the new path's cost.
        """
        with self._turn:
            stats, watch = Stats(), _Stopwatch(self.parameters.max_planning_time)
            query = resolve(self.terrain, start, goal, self.parameters.tolerance)
            corners = self._search(query.source, query.target, stats, watch)
            if previous is not None:
                earlier = self.terrain.cells_of(previous.poses)
                kept = rejoin(self.terrain.costmap, earlier, corners)
                if kept is not None:
                    corners, stats.kept_previous = kept, True
            poses = self._poses(query, corners)
            stats.smooth_ms = watch.lap_ms()
            cost = self.terrain.safe_cost(poses)
            if cost == math.inf:
                raise PlanningError(f"the path to {query.goal} failed its final check; a bug")
            length = float(np.hypot(*(poses[1:, :2] - poses[:-1, :2]).T).sum())
            stats.check_ms, stats.total_ms = watch.lap_ms(), watch.total_ms()
            return Plan(poses, length, cost, query.target != query.goal.point, stats)

    def plan_through(
        self,
        start: Sequence[float],
        goals: Sequence[Sequence[float]],
        previous: Sequence[Plan] = (),
    ) -> list[Plan]:
        """One leg to each goal in turn. `previous` is an earlier result, matched from its end."""
        earlier = [*[None] * len(goals), *previous][len(previous) :]
        legs = []
        for goal, before in zip(goals, earlier, strict=True):
            legs.append(self.plan(start, goal, before))
            start = legs[-1].poses[-1].tolist()
        return legs

    def is_safe(self, poses: ArrayLike) -> bool:
        """Whether the segments between these poses [n, 2 or 3] are clear on the current map."""
        return self.terrain.is_safe(poses)

    def cost_of(self, poses: ArrayLike) -> float:
        """The cost of any path on this map, with blocked cells at the highest cost.

        It is infinite for a path that leaves the map.
        """
        terrain = self.terrain
        cells = terrain.cells_of(poses)
        return float(running_cost(terrain.costmap, cells)[-1]) * terrain.grid.resolution

    def heat_map(self, start: Sequence[float], goal: Sequence[float]) -> GridMap | None:
        """Where the guide expects a query's route, from 0 to 100. None with `guide="none"`."""
        with self._turn:
            if self.adviser is None:
                return None
            query = resolve(self.terrain, start, goal, self.parameters.tolerance)
            window, chance = self.adviser.chance(query.source, query.target)
            x, y = self.grid.to_metres(np.array([[window.x, window.y]]) * float(BLOCK))[0]
            resolution = self.grid.resolution * BLOCK * window.pitch
            values = np.rint(100 * chance).astype(np.int8)
            return GridMap(values, resolution, (x, y, self.grid.origin[2]))

    def _new_adviser(self) -> GuideHeuristic | None:
        return None if self._guide is None else GuideHeuristic(self.terrain, self._guide)

    def _search(
        self, source: Point, target: Point, stats: Stats, watch: _Stopwatch
    ) -> NDArray[np.float64]:
        """Steps 3 to 7: the corners of a smooth path between two connected points."""
        terrain, parameters = self.terrain, self.parameters
        apart = int(target[0]) - int(source[0]), int(target[1]) - int(source[1])
        sight, worst = walk(terrain.costmap, source, target, MARGIN, INSCRIBED)
        if worst == 0 or apart == (0, 0):  # nothing beats a straight line over free ground
            stats.unsmoothed_cost = octile(*apart) * terrain.grid.resolution
            return np.array([source, target])

        advice, regions = NO_HEURISTIC, terrain.regions
        hidden = sight == math.inf and math.hypot(*apart) >= NEAR * BLOCK  # at the finest tile
        if self.adviser is not None and parameters.guide_weight > 0 and hidden:
            advice = self.adviser.advise(source, target, parameters.guide_weight)
            stats.guided, stats.guide_ms = advice is not NO_HEURISTIC, watch.lap_ms()

        route, stats.route_expansions = bounded_route(
            regions, terrain.visits, (source, target), parameters.heuristic_weight, advice
        )
        stats.route_regions, stats.route_ms = len(route), watch.lap_ms()

        corridor = corridor_around(regions, terrain.slot_of, route)
        centres, cost, stats.refine_expansions = refine(
            terrain.costmap, regions.stride, corridor, source, target
        )
        stats.unsmoothed_cost, stats.refine_ms = cost * terrain.grid.resolution, watch.lap_ms()
        return smooth(terrain.costmap, np.concatenate([[source], centres, [target]]))

    def _poses(self, query: Query, corners: NDArray[np.float64]) -> NDArray[np.float64]:
        grid = self.grid
        if query.lead:
            corners = np.concatenate([query.lead, corners])
        spacing = self.parameters.pose_spacing or max(grid.resolution, 0.1)
        points = grid.to_metres(resample(corners, spacing / grid.resolution))
        points[0] = query.start.position
        if query.target == query.goal.point:
            points[-1] = query.goal.position
        return poses_along(points, query.start.yaw, query.goal.yaw)
