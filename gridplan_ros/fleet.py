"""A matrix of costs between many places, as a fleet's dispatcher needs it."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import running_cost
from gridplan_ros.errors import GoalOccupied, NoPath, StartOccupied
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import Plan
from gridplan_ros.paths.query import End, Query, place_goal, place_start
from gridplan_ros.robots.round_robot import Disc
from gridplan_ros.search.free_ends import FreeEnds, free_ends
from gridplan_ros.search.grid.one_to_many import costs_from
from gridplan_ros.search.grid.workspace import WorkspacePool

Place = Sequence[float]  # (x, y) or (x, y, yaw)
PairCosts = dict[tuple[Point | None, Point | None], float]

NO_WAY = (NoPath, StartOccupied, GoalOccupied)
PROGRESS_AFTER = 2.0  # seconds
REGIONS_PER_TARGET = 2500  # with fewer targets than this makes, plans are quicker than one flood


@dataclass(frozen=True, eq=False)
class CostMatrix:
    """Arrays by [start, goal]."""

    costs: NDArray[np.float64]  # infinite where there is no path
    moved: NDArray[np.float64]  # metres from a blocked goal to where the path ends, or else 0


def cost_matrix(
    search_map: SearchMap,
    parameters: Parameters,
    starts: Sequence[Place],
    goals: Sequence[Place],
    plan: Callable[[Place, Place], Plan],
) -> CostMatrix:
    """`plan` plans one pair on this map, and raises if there is no way."""
    start_places = [place_start(search_map.grid, start) for start in starts]
    goal_places = [place_goal(search_map.grid, goal) for goal in goals]

    def planned(start: Place, goal: Place) -> tuple[float, float]:
        try:
            path = plan(start, goal)
        except NO_WAY:
            return math.inf, 0.0
        return path.cost, math.dist(path.poses[-1, :2], goal[:2]) * path.goal_moved

    costs = np.full((len(starts), len(goals)), np.nan)
    moved = np.zeros_like(costs)
    if costs.size and not parameters.is_vehicle:
        stations = _Stations(search_map, parameters, lambda *ends: planned(*ends)[0])
        sources = [stations.free_ends(Query(end, end)) for end in start_places]
        targets = [stations.free_ends(Query(end, end)) for end in goal_places]
        costs = stations.costs(sources, targets)
        for column, (goal, ends) in enumerate(zip(goal_places, targets, strict=True)):
            if ends is not None:
                metres = math.dist(goal.point, ends.target) * search_map.grid.resolution
                moved[np.isfinite(costs[:, column]), column] = metres

    def fill(row: int) -> None:
        for column in np.flatnonzero(np.isnan(costs[row])).tolist():
            costs[row, column], moved[row, column] = planned(starts[row], goals[column])

    _on_all_cores(fill, np.flatnonzero(np.isnan(costs).any(1)).tolist())
    costs[_are_one_station(start_places, goal_places) & np.isfinite(costs)] = 0.0
    return CostMatrix(costs, moved)


def _are_one_station(starts: list[End], goals: list[End]) -> NDArray[np.bool_]:
    """A robot that is at a station has no way to drive to it, even if the station was moved."""
    numbers: dict[tuple[Point, float | None], int] = {}
    rows, columns = (
        [numbers.setdefault((end.position, end.yaw), len(numbers)) for end in ends]
        for ends in (starts, goals)
    )
    return np.asarray(np.equal.outer(rows, columns))


class _Stations:
    """A round robot's way costs the same in both directions, so each pair is searched once."""

    def __init__(
        self,
        search_map: SearchMap,
        parameters: Parameters,
        planned: Callable[[Place, Place], float],
    ) -> None:
        self._map = search_map
        self._disc = Disc(parameters).in_cells(search_map)
        self._tolerance = parameters.tolerance
        self._planned = planned
        self._workspaces = WorkspacePool()

    def free_ends(self, query: Query) -> FreeEnds | None:
        """How a station is left and reached, or None if only a plan for each pair can tell."""
        try:
            ends = free_ends(self._map, self._disc, query, self._tolerance, Stopwatch(0, None))
        except NO_WAY:
            return None
        return ends if ends.search_map is self._map else None

    def costs(
        self, starts: list[FreeEnds | None], goals: list[FreeEnds | None]
    ) -> NDArray[np.float64]:
        """NaN for the pairs that are left to plan."""
        sources = [ends.source if ends else None for ends in starts]
        targets = [ends.target if ends else None for ends in goals]
        between = self._between(*sorted((_distinct(sources), _distinct(targets)), key=len))
        costs = np.array([[between.get((a, b), np.nan) for b in targets] for a in sources])
        for row, ends in enumerate(starts):
            if ends is not None and ends.way_out is not None:
                way_out = running_cost(self._map.costmap, ends.way_out)[-1]
                costs[row] += way_out * self._map.grid.resolution

        # A station where the robot does not fit may have a way to another side.
        tight_starts = [ends is None or ends.way_out is not None for ends in starts]
        tight_goals = [ends is None or ends.way_out is not None for ends in goals]
        costs[np.isinf(costs) & np.logical_or.outer(tight_starts, tight_goals)] = np.nan
        return costs

    def _between(self, few: list[Point], many: list[Point]) -> PairCosts:
        """Searches from each of the few. Each pair of the result stands in both orders."""
        rank = {point: k for k, point in enumerate(few)}
        in_both = rank.keys() & set(many)
        between: PairCosts = {}

        def search(k: int) -> None:
            source = few[k]
            done_from_there = in_both if source in in_both else ()
            targets = [p for p in many if p not in done_from_there or rank[p] >= k]
            for target, cost in zip(targets, self._from(source, targets), strict=True):
                between[source, target] = between[target, source] = cost

        _on_all_cores(search, range(len(few)))
        return between

    def _from(self, source: Point, targets: list[Point]) -> list[float]:
        search_map = self._map
        grid = search_map.grid
        points = np.array(targets).reshape(-1, 2)
        component = search_map.component_at(source)
        joined = np.array([search_map.component_at(point) == component for point in targets], bool)
        costs = np.where(joined | search_map.has_overhang, np.nan, np.inf)
        if joined.sum() * REGIONS_PER_TARGET > search_map.extent_at(source)[2]:
            with self._workspaces.borrow(search_map.regions) as workspace:
                cells = costs_from(search_map, self._disc, workspace, source, points[joined])
            costs[joined] = cells * grid.resolution
        start, *goals = grid.to_metres(np.array([source, *targets])).tolist()
        for k in np.flatnonzero(np.isnan(costs) & joined):
            costs[k] = self._planned(start, goals[k])
        return list(costs.tolist())


def _distinct(points: list[Point | None]) -> list[Point]:
    return [point for point in dict.fromkeys(points) if point is not None]


def _on_all_cores(work: Callable[[int], None], items: Sequence[int]) -> None:
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        done = pool.map(work, items)
        for _ in tqdm(done, "costs", len(items), leave=False, disable=None, delay=PROGRESS_AFTER):
            pass
    finally:
        pool.shutdown(cancel_futures=True)
