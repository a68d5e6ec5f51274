"""From a query's ends to two free points that a path is known to join, or the reason why not."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.costs import OBSTACLE, OVERHANG, UNKNOWN_COST
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import GoalOccupied, NoPath, StartOccupied
from gridplan_ros.paths.query import End, Query
from gridplan_ros.robots.disc import DiscInCells, is_tight
from gridplan_ros.search.endpoints import NOWHERE, exits, stand_in, way_out_to
from gridplan_ros.search.explain import FEW_CELLS, MOST_CELLS, explain, no_path


class FreeEnds(NamedTuple):
    """Points are in cells."""

    search_map: SearchMap  # on which they are joined
    way_out: NDArray[np.float64] | None  # from a tight start to `source`
    source: Point  # where the search begins
    target: Point  # where it ends: the goal, or its stand-in


def free_ends(
    search_map: SearchMap, disc: DiscInCells, query: Query, tolerance: float, watch: Stopwatch
) -> FreeEnds:
    """The body may overhang a keep-out zone if it has to."""
    if search_map.has_overhang:
        if all(search_map.cost_at(end.point) != OVERHANG for end in query):
            try:
                return _joined(search_map, disc, query, tolerance, watch)
            except (StartOccupied, GoalOccupied, NoPath):
                pass
        search_map = search_map.allowing_overhang
    return _joined(search_map, disc, query, tolerance, watch)


def _joined(
    search_map: SearchMap, disc: DiscInCells, query: Query, tolerance: float, watch: Stopwatch
) -> FreeEnds:
    start, goal = query
    costmap = search_map.costmap
    goal_is_tight = is_tight(costmap, disc, goal.point)
    reach = tolerance / search_map.grid.resolution
    sources = _sources(search_map, disc, start, watch)
    for component, source in sources.items():
        if goal_is_tight:
            target = stand_in(
                costmap, search_map.regions, component, goal.point, reach, watch.limit
            )
            watch.lap_ms()
        else:
            target = goal.point if search_map.component_at(goal.point) == component else NOWHERE
        if target != NOWHERE:
            way_out = None if source == start.point else way_out_to(costmap, start.point, source)
            return FreeEnds(search_map, way_out, source, target)
    if goal_is_tight:
        raise GoalOccupied(
            f"{goal} is {_where(search_map, goal)}, with no reachable pose within {tolerance:g} m"
        )
    source = next(iter(sources.values()))
    why = partial(explain, search_map, disc.full_radius, source, goal.point)
    message = f"no free way leads from {start} to {goal}"
    raise no_path(message, watch, partial(why, MOST_CELLS), partial(why, FEW_CELLS))


def _sources(
    search_map: SearchMap, disc: DiscInCells, start: End, watch: Stopwatch
) -> dict[int, Point]:
    """By component, the nearest free point that the start can reach. The nearest comes first."""
    if not is_tight(search_map.costmap, disc, start.point):
        return {search_map.component_at(start.point): start.point}
    sources: dict[int, Point] = {}
    near = exits(search_map.costmap, search_map.keepout, disc, start.point, watch.limit)
    for _, x, y in sorted(near.tolist()):
        sources.setdefault(search_map.component_at((x, y)), (x, y))
    watch.lap_ms()
    if not sources:
        raise StartOccupied(f"{start} is {_where(search_map, start)}, with no short way out")
    return sources


def _where(search_map: SearchMap, end: End) -> str:
    too_near = "within the robot's radius of an obstacle or of unknown space"
    return what_it_is_in(search_map, end) or too_near


def what_it_is_in(search_map: SearchMap, end: End) -> str:
    """For a message. It is empty for an end that is merely too near something."""
    places = {
        OBSTACLE: "on an obstacle",
        UNKNOWN_COST: "in unknown space (allow_unknown is false)",
    }
    otherwise = "in a keep-out zone" if search_map.is_in_zone(end.point) else ""
    return places.get(search_map.cost_at(end.point), otherwise)
