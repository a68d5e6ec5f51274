"""Keeping a vehicle on an earlier path, so that replanning does not flip between routes."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import kernel
from gridplan_ros.costmap.segments import distance, point_at
from gridplan_ros.robots.polygon import CAUTION, STEP, Flag, Rules, Space, is_clear, search_rules
from gridplan_ros.robots.shape import pose_at, wrapped
from gridplan_ros.search.grid.rejoin import KEEP_WITHIN
from gridplan_ros.search.lattice.steering import ANY_YAW, NOTHING, RADIUS_MARGIN, Steering
from gridplan_ros.search.lattice.tracks import (
    COLUMNS,
    NO_GEARS,
    Track,
    extended,
    gears_around,
    link,
    no_track,
    price,
    put_pose,
)

MERGE = 3.0  # in `Steering.size`: how far from a moved end it may merge with the earlier path
TRIES_IN_SIZE = 6
SOONER = 0.01  # extra on the price of a merging curve, so that the path is kept where that is a tie
SLIP = 1e-4  # cells sideways between two poses that rounding explains


@kernel
def rejoined(
    space: Space,
    steering: Steering,
    earlier: NDArray[np.float64],
    fresh: Track,
    free_yaws: tuple[bool, bool],
) -> Track:
    """The earlier poses between the fresh track's ends, if that is clear and about as cheap."""
    start, goal = pose_at(fresh, 0), pose_at(fresh, len(fresh) - 1)
    kept = _drivable(steering, earlier)
    if len(kept):
        yaw = ANY_YAW if free_yaws[0] else start[2]
        kept = _merged(space, steering, kept, (start[0], start[1], yaw), np.True_)
    if len(kept):
        yaw = ANY_YAW if free_yaws[1] else goal[2]
        kept = _merged(space, steering, kept, (goal[0], goal[1], yaw), np.False_)
    if not len(kept):
        return kept
    most = KEEP_WITHIN * price(space.costmap, steering, fresh, NO_GEARS)
    strict = search_rules(space)
    # Measured at other places, the same path may show a gap that is less by a STEP.
    rules = Rules(CAUTION - STEP, strict.axle_below, 0.0, strict.outlined, strict.spared)
    is_good = price(space.costmap, steering, kept, NO_GEARS) <= most and is_clear(
        space, rules, kept
    )
    return kept if is_good else no_track()


@kernel
def _drivable(steering: Steering, poses: NDArray[np.float64]) -> Track:
    """The poses as a track, or none if they are not one of this vehicle's."""
    track = np.empty((len(poses), COLUMNS))
    put_pose(track, 0, pose_at(poses, 0), 0.0)
    for k in range(1, len(poses)):
        a, b = pose_at(poses, k - 1), pose_at(poses, k)
        turn = wrapped(b[2] - a[2])
        cos, sin = math.cos(a[2] + turn / 2), math.sin(a[2] + turn / 2)
        travel = cos * (b[0] - a[0]) + sin * (b[1] - a[1])
        slip = cos * (b[1] - a[1]) - sin * (b[0] - a[0])
        too_sharp = abs(turn) * steering.radius / RADIUS_MARGIN > abs(travel) + SLIP
        if abs(slip) > SLIP or too_sharp or abs(travel) > steering.spacing * (1 + NOTHING):
            return no_track()
        put_pose(track, k, b, travel if abs(travel) > NOTHING else 0.0)
    return track


@kernel
def _merged(space: Space, steering: Steering, track: Track, end: Pose, is_start: Flag) -> Track:
    """The cheapest way to drive from a start onto the track, or off it to a goal."""
    running = np.zeros(len(track))
    nearest = 0
    for k in range(1, len(track)):
        gears = gears_around(track, k - 1, k)[0], 0.0
        running[k] = running[k - 1] + price(space.costmap, steering, track[k - 1 : k + 1], gears)
        if distance(point_at(track, k), end[:2]) <= distance(point_at(track, nearest), end[:2]):
            nearest = k
    best, best_row = no_track(), 0
    least = np.inf
    stride = max(int(steering.size / TRIES_IN_SIZE / steering.spacing), 1)
    for k in range(nearest % stride - stride, len(track) + stride, stride):
        row = min(max(k, 0), len(track) - 1)
        pose = pose_at(track, row)
        away = distance(pose[:2], end[:2])
        if away > MERGE * steering.size:
            continue
        if away < NOTHING and math.isnan(end[2]):
            return track[row:] if is_start else track[: row + 1]
        before, after = gears_around(track, row, row)
        rest = running[-1] - running[row] if is_start else running[row]
        pair, gears = ((end, pose), (0.0, after)) if is_start else ((pose, end), (before, 0.0))
        curve, cost = link(space, steering, pair, gears, (least - rest) / (1 + SOONER))
        if len(curve):
            best, best_row = curve, row
            least = cost * (1 + SOONER) + rest
    if not len(best):
        return best
    return extended(best, track[best_row:]) if is_start else extended(track[: best_row + 1], best)
