"""The quick case: a vehicle can often just follow the path of the disc inside its body."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point, Pose
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.costmap.segments import between, distance, point_at
from gridplan_ros.robots.polygon import Space
from gridplan_ros.robots.shape import pose_at
from gridplan_ros.search.lattice.steering import NOTHING, Steering, steer
from gridplan_ros.search.lattice.tracks import (
    COLUMNS,
    NO_GEARS,
    Track,
    gears_around,
    link,
    no_track,
    put_pose,
    put_rows,
)

OPEN_GROUND = 1.005  # times the least that a curve can cost
APART = 1.5  # turning radii between waypoints
MOST_HOPS = 3  # waypoints that one curve may lead on by


@kernel
def in_the_open(space: Space, steering: Steering, ends: tuple[Pose, Pose]) -> Track:
    """The one curve between two poses, if it is clear and the map adds next to nothing to it."""
    least = steer(steering, steering.radius, *ends).cost
    return link(space, steering, ends, NO_GEARS, least * OPEN_GROUND + NOTHING)[0]


@kernel
def followed(
    space: Space,
    steering: Steering,
    ends: tuple[Pose, Pose],
    disc_path: tuple[NDArray[np.float64], NDArray[np.float64]],
    slack: float,
    limit: Limit,
) -> Track:
    """A track of curves along a polyline, that is dearer than it by `slack` at most, or none.

    `disc_path` is the polyline's corners, and its running cost at each.
    """
    waypoints = _waypoints(steering, disc_path[0], disc_path[1])
    put_pose(waypoints, 0, ends[0], 0.0)
    put_pose(waypoints, len(waypoints) - 1, ends[1], disc_path[1][-1])
    parts = [no_track()][:0]
    count = 1
    gear = 0.0
    k = 0
    while k < len(waypoints) - 1:
        if expired(limit):
            return no_track()
        part = no_track()
        for hop in range(k + 1, min(k + MOST_HOPS + 1, len(waypoints))):
            allowed = waypoints[hop, 3] - waypoints[k, 3] + slack
            pair = pose_at(waypoints, k), pose_at(waypoints, hop)
            part, cost = link(space, steering, pair, (gear, 0.0), allowed)
            if len(part):
                slack = allowed - cost
                k = hop
                break
        if not len(part):
            return part
        gear = gears_around(part, len(part) - 1, len(part))[0]
        parts.append(part)
        count += len(part) - 1
    track = np.empty((count, COLUMNS))
    count = put_rows(track, 0, parts[0][:1])
    for part in parts:
        count = put_rows(track, count, part[1:])
    return track


@kernel
def _waypoints(
    steering: Steering, corners: NDArray[np.float64], costs: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Rows of x, y, yaw and running cost. The first and the last are left for the ends."""
    along = np.zeros(len(corners))
    for k in range(1, len(corners)):
        along[k] = along[k - 1] + distance(point_at(corners, k - 1), point_at(corners, k))
    apart = max(APART * steering.radius, steering.size / 2)
    count = max(int(along[-1] / apart), 1) + 1
    waypoints = np.empty((count, 4))
    for k in range(1, count - 1):
        length = along[-1] * k / (count - 1)
        behind, _ = _place(corners, costs, along, length - apart / 3)
        ahead, _ = _place(corners, costs, along, length + apart / 3)
        point, cost = _place(corners, costs, along, length)
        yaw = math.atan2(ahead[1] - behind[1], ahead[0] - behind[0])
        put_pose(waypoints, k, (point[0], point[1], yaw), cost)
    return waypoints


@inlined
def _place(
    corners: NDArray[np.float64],
    costs: NDArray[np.float64],
    along: NDArray[np.float64],
    length: float,
) -> tuple[Point, float]:
    """The point and the running cost at a length strictly inside the polyline."""
    low, high = 0, len(along) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if along[middle] <= length else (low, middle)
    share = (length - along[low]) / (along[high] - along[low])
    point = between(point_at(corners, low), point_at(corners, high), share)
    return point, costs[low] + share * (costs[high] - costs[low])
