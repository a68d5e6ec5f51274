"""What a query returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import kernel
from gridplan_ros.costmap.segments import point_at
from gridplan_ros.paths.progress import length_of

NO_POSES = np.empty((0, 3))
TOO_SHORT_TO_FACE = 0.05  # metres; the direction of so short a trip is noise
OVERHANGS = "The robot's body overhangs a keep-out zone on this path."


@dataclass
class Stats:
    """The work behind one plan. A step that was not needed has zeros."""

    route_expansions: int = 0  # regions expanded by the guided search
    route_regions: int = 0  # regions on its route, the fewest it could have expanded
    rival_expansions: int = 0  # regions expanded to widen the corridor beyond the route
    refine_expansions: int = 0  # cells expanded in the corridor
    lattice_expansions: int = 0  # a vehicle's poses expanded, in all attempts together
    wavefront_expansions: int = 0  # nodes expanded for its heading-aware cost-to-go
    guided: bool = False  # whether the guide was consulted
    kept_previous: bool = False
    unsmoothed_cost: float = 0.0  # of the new search's 8-connected path, between cell centres
    guide_ms: float = 0.0  # tile and inference, unless cached, and the wavefront
    route_ms: float = 0.0
    refine_ms: float = 0.0
    lattice_ms: float = 0.0
    smooth_ms: float = 0.0
    check_ms: float = 0.0
    total_ms: float = 0.0


@dataclass(frozen=True, eq=False)
class Plan:
    """A checked path in the map frame."""

    poses: NDArray[np.float64] = field(repr=False)  # [n, 3]: x, y, yaw
    length: float  # metres
    cost: float  # metres, each weighted by its cell's cost
    goal_moved: bool  # the goal was blocked, so the path ends near it
    stats: Stats
    partial: bool = field(default=False, kw_only=True)  # it only leads towards the goal
    overhangs: bool = field(default=False, kw_only=True)  # the body passes over a keep-out zone
    is_vehicle: bool = field(default=False, kw_only=True)  # its yaws are the body's headings


def poses_along(
    points: NDArray[np.float64], first_yaw: float | None, last_yaw: float | None
) -> NDArray[np.float64]:
    """Poses that face along the points, but for the ends that were given a yaw."""
    poses = _facing_along(points)
    if first_yaw is not None and length_of(points) < TOO_SHORT_TO_FACE:
        poses[:, 2] = first_yaw
    if first_yaw is not None:
        poses[0, 2] = first_yaw
    if last_yaw is not None:
        poses[-1, 2] = last_yaw
    return poses


@kernel
def _facing_along(points: NDArray[np.float64]) -> NDArray[np.float64]:
    poses = np.empty((len(points), 3))
    yaw = 0.0
    last_dx = last_dy = 0.0
    for k in range(len(points)):
        x, y = point_at(points, k)
        if k + 1 < len(points):
            dx, dy = points[k + 1, 0] - x, points[k + 1, 1] - y
            if abs(dx - last_dx) + abs(dy - last_dy) > 1e-10 * (
                abs(dx) + abs(dy)
            ):  # not straight on
                yaw = math.atan2(dy, dx)
                last_dx, last_dy = dx, dy
        poses[k, 0], poses[k, 1], poses[k, 2] = x, y, yaw
    return poses


def joined(legs: Sequence[Plan]) -> NDArray[np.float64]:
    """The poses of consecutive legs as one path, which passes the poses between without turning."""
    if legs[0].is_vehicle:
        return np.concatenate([legs[0].poses[:1], *(leg.poses[1:] for leg in legs)])
    points = np.concatenate([legs[0].poses[:1, :2], *(leg.poses[1:, :2] for leg in legs)])
    return poses_along(points, legs[0].poses[0, 2], legs[-1].poses[-1, 2])
