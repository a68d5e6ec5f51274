"""Where to head for when the goal itself cannot be reached."""

import math

import numpy as np

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.costs import UNKNOWN_COST
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import on_map
from gridplan_ros.paths.query import Query
from gridplan_ros.robots.disc import DiscInCells
from gridplan_ros.search.endpoints import NOWHERE
from gridplan_ros.search.free_ends import free_ends
from gridplan_ros.search.nearest import ANYWHERE, nearest_cell

FRONTIER_CELLS = 2.0  # beyond the robot's radius


def stepping_stone(
    search_map: SearchMap, disc: DiscInCells, query: Query, watch: Stopwatch
) -> Point:
    """The reachable place, in metres, that is the best one to head for.

    A goal that has not been mapped yet draws the robot to the nearest place from which it will see
    more. A goal that is known to be cut off draws it as near as it can come.
    """
    start, goal = query
    search_map, _, source, _ = free_ends(search_map, disc, Query(start, start), math.inf, watch)
    costmap, grid = search_map.costmap, search_map.grid
    place = goal.point
    is_unmapped = not on_map(costmap.cost, place) or search_map.cost_at(place) == UNKNOWN_COST
    frontier_reach = disc.full_radius + FRONTIER_CELLS
    component = search_map.component_at(source)
    for reach in (frontier_reach, ANYWHERE) if is_unmapped else (ANYWHERE,):
        stone = nearest_cell(costmap, search_map.regions, component, place, reach, watch.limit)
        watch.lap_ms()
        if stone != NOWHERE:
            break
    x, y = grid.to_metres(np.array([stone]))[0].tolist()
    return x, y
