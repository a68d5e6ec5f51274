"""The poses that may stand for a query's ends, or the reason why there are none. In cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point, Pose
from gridplan_ros.base.jit import kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.costmap.costs import COSTLIEST
from gridplan_ros.costmap.regions import Regions, component_at
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import distance
from gridplan_ros.errors import GoalOccupied, StartOccupied
from gridplan_ros.paths.query import End
from gridplan_ros.robots.disc_way_out import is_in_a_filters_zone
from gridplan_ros.robots.polygon import Space, fits
from gridplan_ros.robots.vehicle_way_out import depth_rules
from gridplan_ros.search.endpoints import (
    no_wall_between,
    ring_cell,
    ring_length,
)
from gridplan_ros.search.free_ends import what_it_is_in
from gridplan_ros.search.lattice.moves import YAWS
from gridplan_ros.search.lattice.steering import ANY_YAW

FINE_YAWS = np.arange(72) * math.tau / 72  # for a spot where few of the lattice's headings fit
FEW_YAWS = 4
MOST_STAND_INS = 24
OFFSET_FACTOR = 4.0  # a stand-in's price for each cell from the goal, in the costliest cells


class Roots(NamedTuple):
    """An end, as searches see it."""

    poses: NDArray[np.float64]  # rows of x, y, yaw and price; the cheapest comes first
    is_exact: bool  # the body fits at the end as it was asked for
    has_free_yaw: bool

    @property
    def best(self) -> Pose:
        """The one to aim at. It has ANY_YAW if any will do."""
        x, y, yaw, _ = self.poses[0].tolist()
        return x, y, ANY_YAW if self.has_free_yaw else yaw


def start_roots(search_map: SearchMap, space: Space, start: End) -> Roots:
    """A tight start has one root. Without a yaw, that has the heading which overlaps least."""
    yaws = _yaws(search_map, start)
    fitting = _fitting_yaws(space, start.point, yaws)
    if len(fitting):
        return Roots(_rows(start.point, fitting, 0.0), True, start.yaw is None)
    gaps = np.array(
        [depth_rules(space, (*start.point, yaw), 0.0).least_gap for yaw in yaws.tolist()]
    )
    if not np.isfinite(gaps).any():
        raise no_way_out(search_map, start)
    best = np.where(np.isfinite(gaps), gaps, -np.inf).argmax()
    return Roots(_rows(start.point, yaws[best : best + 1], 0.0), False, False)


def goal_roots(
    search_map: SearchMap, space: Space, goal: End, reach: tuple[int, float], limit: Limit
) -> Roots:
    """`reach` is the start's component, and the tolerance in cells. There may be no roots."""
    yaws = _yaws(search_map, goal)
    fitting = _fitting_yaws(space, goal.point, yaws)
    if len(fitting):
        return Roots(_rows(goal.point, fitting, 0.0), True, goal.yaw is None)
    return stand_in_roots(search_map, space, goal, reach, limit)


def stand_in_roots(
    search_map: SearchMap, space: Space, goal: End, reach: tuple[int, float], limit: Limit
) -> Roots:
    """The same, with poses near the goal in place of it."""
    yaws = _yaws(search_map, goal)
    factor = OFFSET_FACTOR * (1 + space.costmap.penalty[COSTLIEST])
    points = _stand_ins(space, search_map.regions, goal.point, yaws, reach, limit)
    rows = [
        _rows((x, y), _fitting_yaws(space, (x, y), yaws), factor * away)
        for away, x, y in sorted(points)
    ]
    return Roots(np.concatenate([np.empty((0, 4)), *rows]), False, goal.yaw is None)


def no_way_out(search_map: SearchMap, start: End) -> StartOccupied:
    """The error for a tight start."""
    return StartOccupied(f"{start} {_trouble(search_map, start)}, with no short way out")


def no_stand_in(search_map: SearchMap, space: Space, goal: End, tolerance: float) -> GoalOccupied:
    """The error for a goal at which the body does not fit."""
    message = f"{goal} {_trouble(search_map, goal)}, with no reachable pose within {tolerance:g} m"
    fitting = _that_fit(space, goal.point, FINE_YAWS) + search_map.grid.origin[2]
    if goal.yaw is not None and len(fitting):
        yaw = math.remainder(fitting[np.cos(fitting - goal.yaw).argmax()], math.tau)
        message += f"; the body fits there with another heading, such as a yaw of {yaw:.2f}"
    return GoalOccupied(message)


def _trouble(search_map: SearchMap, end: End) -> str:
    if place := what_it_is_in(search_map, end):
        return f"is {place}"
    return "puts the robot's body on an obstacle, a keep-out zone or unknown space, or off the map"


def _yaws(search_map: SearchMap, end: End) -> NDArray[np.float64]:
    if end.yaw is None:
        return np.asarray(YAWS, float)
    return np.array([math.remainder(end.yaw - search_map.grid.origin[2], math.tau)])


def _rows(point: Point, yaws: NDArray[np.float64], price: float) -> NDArray[np.float64]:
    rows = np.empty((len(yaws), 4))
    rows[:] = *point, 0.0, price
    rows[:, 2] = yaws
    return rows


def _fitting_yaws(space: Space, point: Point, yaws: NDArray[np.float64]) -> NDArray[np.float64]:
    fitting: NDArray[np.float64] = _that_fit(space, point, yaws)
    if len(yaws) > 1 and len(fitting) < FEW_YAWS:
        fitting = np.union1d(fitting, _that_fit(space, point, FINE_YAWS))
    return fitting


@kernel
def _that_fit(space: Space, point: Point, yaws: NDArray[np.float64]) -> NDArray[np.float64]:
    fitting = np.empty(len(yaws))
    count = 0
    for yaw in yaws:
        fitting[count] = yaw
        count += fits(space, (point[0], point[1], yaw))
    return fitting[:count]


@kernel
def _stand_ins(
    space: Space,
    regions: Regions,
    goal: Point,
    yaws: NDArray[np.float64],
    reach: tuple[int, float],
    limit: Limit,
) -> list[tuple[float, float, float]]:
    """Cell centres at which the body fits, each as distance, x and y. Far ones lie wider apart.

    The nearest touches something, and a vehicle may be unable to get there.
    """
    component, tolerance = reach
    height, width = space.costmap.cost.shape
    found = [(0.0, 0.0, 0.0)][:0]
    nearest = np.inf
    in_zone = is_in_a_filters_zone(space.costmap.cost, goal)
    for ring in range(int(min(tolerance, height + width)) + 2):
        if ring > nearest + 1 and len(found) >= MOST_STAND_INS:
            break
        for k in range(ring_length(ring)):
            x, y = ring_cell(goal, ring, k)
            away = distance(goal, (x, y))
            if away > tolerance or not (0 <= x < width and 0 <= y < height):
                continue
            if component_at(regions, x, y) != component:
                continue
            apart = np.inf
            for other in found:
                apart = min(apart, distance((x, y), other[1:]))
            if away >= nearest and apart < (away - nearest) / 4 + space.shape.reach / 16:
                continue
            if expired(limit):
                return found
            if not len(_that_fit(space, (x, y), yaws)):
                continue
            if no_wall_between(space.costmap, goal, (x, y), in_zone):
                found.append((away, x, y))
                nearest = min(nearest, away)
    return found
