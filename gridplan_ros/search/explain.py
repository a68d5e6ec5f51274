"""Why there is no path. This runs only when someone looks at a NoPath error."""

from collections.abc import Callable

import numpy as np

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import Explanation, NoPath
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.search.barrier import opening_at, tightest_cell
from gridplan_ros.search.endpoints import NOWHERE
from gridplan_ros.search.nearest import ANYWHERE, nearest_cell

WIDEST_GAP = 3.0  # times the robot's radius, on either side of the tightest cell
# Blocked cells that are looked at, which bound the time to two seconds and to a fifth of one.
MOST_CELLS = 3_000_000
FEW_CELLS = 300_000

Explainer = Callable[[Stopwatch], Explanation]


def no_path(message: str, watch: Stopwatch, fully: Explainer, quickly: Explainer) -> NoPath:
    """The error, whose explanations heed the query's cancel flag and the time that it has left."""
    watch.lap_ms()
    return NoPath(message, lambda: fully(watch.resumed()), lambda: quickly(watch.resumed()))


def explain(
    search_map: SearchMap,
    radius: float,
    source: Point,
    goal: Point,
    most_cells: int,
    watch: Stopwatch,
) -> Explanation:
    """For a round robot at a free source that is not joined to the goal. Arguments are in cells.

    It has what was found before the watch expired.
    """
    costmap, grid = search_map.costmap, search_map.grid
    component = search_map.component_at(source)
    nearest = nearest_cell(costmap, search_map.regions, component, goal, ANYWHERE, watch.limit)
    if watch.has_expired:
        return Explanation()

    # From the smaller side, which is often a mere pocket.
    ends = [nearest, goal]
    if search_map.component_at(goal) >= 0:
        ends.sort(key=lambda end: search_map.extent_at(end)[2])
    robot_width = round(2 * radius * grid.resolution, 6)
    tightest, barriers = tightest_cell(costmap, radius, (ends[0], ends[1]), most_cells, watch.limit)
    if tightest == NOWHERE:
        return Explanation(in_metres(grid, nearest), robot_width=robot_width)
    middle, width = opening_at(costmap.cost, tightest, WIDEST_GAP * radius + 2)
    return Explanation(
        nearest=in_metres(grid, nearest),
        blockage=in_metres(grid, middle),
        gap=round(width * grid.resolution, 6),
        robot_width=robot_width,
        barriers=barriers,
    )


def in_metres(grid: GridMap, point: Point) -> Point:
    """A point of the grid, in the map's frame."""
    x, y = grid.to_metres(np.array([point]))[0].tolist()
    return x, y
