"""From a query's ends to two free points that a path is known to join, or the reason why not."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.disc import DiscInCells, is_tight
from gridplan_ros.costmap.costs import OBSTACLE, OVERHANG, UNKNOWN_COST
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import GoalOccupied, NoPath, StartOccupied
from gridplan_ros.geometry import Point
from gridplan_ros.limits import Stopwatch
from gridplan_ros.query import End, Query
from gridplan_ros.search.endpoints import NOWHERE, exits, stand_in, way_out_to
from gridplan_ros.search.explain import explain


class FreeEnds(NamedTuple):
    """Points are in cells."""

    search_map: SearchMap  # on which they are joined
    way_out: NDArray[np.float64] | None  # from a tight start to `source`
    source: Point  # where the search begins
    target: Point  # where it ends: the goal, or its stand-in


def free_ends(
    search_map: SearchMap, disc: DiscInCells, query: Query, tolerance: float, watch: Stopwatch
) -> FreeEnds:
    """On a costmap that was inflated elsewhere, the body may overhang if it has to."""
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
    why = partial(explain, search_map, disc.full_radius, next(iter(sources.values())), goal.point)
    raise NoPath(f"no free way leads from {start} to {goal}", why)


def _sources(
    search_map: SearchMap, disc: DiscInCells, start: End, watch: Stopwatch
) -> dict[int, Point]:
    """By component, the nearest free point that the start can reach. The nearest comes first."""
    if not is_tight(search_map.costmap, disc, start.point):
        return {search_map.component_at(start.point): start.point}
    sources: dict[int, Point] = {}
    for _, x, y in sorted(exits(search_map.costmap, disc, start.point, watch.limit).tolist()):
        sources.setdefault(search_map.component_at((x, y)), (x, y))
    watch.lap_ms()
    if not sources:
        raise StartOccupied(f"{start} is {_where(search_map, start)}, with no short way out")
    return sources


def _where(search_map: SearchMap, end: End) -> str:
    places = {
        OBSTACLE: "on an obstacle",
        UNKNOWN_COST: "in unknown space (allow_unknown is false)",
    }
    too_near = "within the robot's radius of an obstacle or of unknown space"
    return places.get(search_map.cost_at(end.point), too_near)
