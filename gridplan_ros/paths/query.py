"""A query's two ends as they were asked for, checked and placed on the grid."""

import math
import reprlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridplan_ros.base.geometry import Point
from gridplan_ros.errors import GoalOutsideMap, PlanningError, StartOutsideMap
from gridplan_ros.maps.grid import GridMap

FARTHEST = 1e9  # cells from the map, for a goal that may be outside it


class End(NamedTuple):
    """A start or a goal."""

    name: str
    position: Point  # metres, in the map's frame
    yaw: float | None
    point: Point  # cells

    def __str__(self) -> str:
        return f"the {self.name} {_text(self.position)}"


class Query(NamedTuple):
    """Two ends, which are on the map unless that was waived for the goal."""

    start: End
    goal: End


def place_query(
    grid: GridMap, start: Sequence[float], goal: Sequence[float], goal_may_be_outside: bool = False
) -> Query:
    """The query for two poses (x, y) or (x, y, yaw), or the error that says what is wrong."""
    return Query(place_start(grid, start), place_goal(grid, goal, goal_may_be_outside))


def place_start(grid: GridMap, pose: Sequence[float]) -> End:
    """See `place_query`."""
    return _end(grid, "start", pose, StartOutsideMap)


def place_goal(grid: GridMap, pose: Sequence[float], may_be_outside: bool = False) -> End:
    """See `place_query`."""
    return _end(grid, "goal", pose, GoalOutsideMap, FARTHEST * may_be_outside)


def numbers_in(pose: Sequence[float]) -> list[float]:
    """Empty for what is no sequence of numbers. Text is none, though its digits would convert."""
    try:
        return [] if isinstance(pose, (str, bytes, set, dict)) else [float(value) for value in pose]
    except (TypeError, ValueError, OverflowError):
        return []


def _end(
    grid: GridMap, name: str, pose: Sequence[float], error: type[PlanningError], margin: float = 0.0
) -> End:
    values = numbers_in(pose)
    if len(values) not in (2, 3) or not all(map(math.isfinite, values)):
        given = reprlib.repr(pose)
        raise error(f"the {name} must be finite numbers (x, y) or (x, y, yaw), not {given}")
    position = values[0], values[1]
    yaw = values[2] if len(values) == 3 else None
    column, row = grid.to_cell(*position)
    end = End(name, position, yaw, (column, row))
    height, width = grid.occupancy.shape
    if not (-margin <= column < width + margin and -margin <= row < height + margin):
        corners = grid.to_metres(
            np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
        )
        listed = ", ".join(map(_text, corners.round(9).tolist()))
        raise error(f"{end} is outside the map, whose corners are {listed}")
    return end


def _text(point: Sequence[float]) -> str:
    return f"({point[0] + 0.0:.6g}, {point[1] + 0.0:.6g})"
