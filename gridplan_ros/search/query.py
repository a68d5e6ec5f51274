"""A query's two ends: checked, placed on the grid, and moved to free cells if need be."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridplan_ros import errors
from gridplan_ros.costmap.inflation import INSCRIBED, OBSTACLE, UNKNOWN_COST
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.search.endpoints import exits, inside_cell, stand_in
from gridplan_ros.search.route import NOWHERE, Point

_WHERE = {
    INSCRIBED: "within the robot's radius of an obstacle",
    OBSTACLE: "on an obstacle",
    UNKNOWN_COST: "in unknown space (allow_unknown is false)",
}


class End(NamedTuple):
    """A start or a goal as it was asked for."""

    name: str
    position: tuple[float, float]  # metres
    yaw: float | None
    point: Point  # cells

    def __str__(self) -> str:
        return f"the {self.name} ({self.position[0]:.6g}, {self.position[1]:.6g})"


class Query(NamedTuple):
    """Two ends that a path is known to join."""

    start: End
    goal: End
    lead: list[Point]  # the way out of the band, up to but without `source`
    source: Point  # where the search begins
    target: Point  # where it ends: the goal, or its stand-in


def resolve(
    terrain: SearchMap, start_pose: Sequence[float], goal_pose: Sequence[float], tolerance: float
) -> Query:
    """The query for two poses, or the PlanningError that says why no path can exist."""
    start = _end(terrain.grid, "start", start_pose, errors.StartOutsideMap)
    goal = _end(terrain.grid, "goal", goal_pose, errors.GoalOutsideMap)
    lead, sources = _ways_out(terrain, start)
    code, reach = terrain.code_at(goal.point), tolerance / terrain.grid.resolution
    if code == UNKNOWN_COST:
        raise errors.GoalOccupied(f"{goal} is {_WHERE[code]}")
    for component, source in sources.items():
        if code in _WHERE:
            target = stand_in(terrain.costmap, terrain.regions, component, goal.point, reach)
        else:
            target = goal.point if terrain.component_at(goal.point) == component else NOWHERE
        if target != NOWHERE:
            return Query(start, goal, lead, source, target)
    if code in _WHERE:
        raise errors.GoalOccupied(
            f"{goal} is {_WHERE[code]}, with no reachable pose within {tolerance:g} m"
        )
    raise errors.NoPath(f"no free way leads from {start} to {goal}")


def _end(grid: GridMap, name: str, pose: Sequence[float], error: type[errors.PlanningError]) -> End:
    try:
        values = [float(value) for value in pose]
    except (TypeError, ValueError):
        values = []
    if len(values) not in (2, 3) or not all(map(math.isfinite, values)):
        raise error(f"the {name} must be finite numbers (x, y) or (x, y, yaw), not {pose!r}")
    with np.errstate(all="ignore"):
        column, row = grid.to_cells(np.array([values[:2]]))[0].tolist()
    end = End(name, (values[0], values[1]), values[2] if values[2:] else None, (column, row))
    height, width = grid.occupancy.shape
    if not (0 <= column < width and 0 <= row < height):
        raise error(
            f"{end} is outside the map, which is {width * grid.resolution:g} m by "
            f"{height * grid.resolution:g} m from ({grid.origin[0]:g}, {grid.origin[1]:g})"
        )
    return end


def _ways_out(terrain: SearchMap, start: End) -> tuple[list[Point], dict[int, Point]]:
    """The lead, and by component the nearest free point that the start can reach."""
    code = terrain.code_at(start.point)
    if code not in _WHERE:
        return [], {terrain.component_at(start.point): start.point}
    if code != INSCRIBED:
        raise errors.StartOccupied(f"{start} is {_WHERE[code]}")
    sources: dict[int, Point] = {}
    for x, y in exits(terrain.costmap, start.point, terrain.way_out).tolist():
        sources.setdefault(terrain.component_at((x, y)), (x, y))
    if not sources:
        raise errors.StartOccupied(f"{start} is {_WHERE[code]}, with no short way out")
    return [start.point, inside_cell(start.point)], sources
