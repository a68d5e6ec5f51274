"""Smoothing that a vehicle can drive: stretches of a track give way to cheaper clear curves."""

import numpy as np

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.robots.polygon import Space
from gridplan_ros.robots.shape import pose_at, wrapped
from gridplan_ros.search.lattice.steering import ANY_YAW, NOTHING, Steering
from gridplan_ros.search.lattice.tracks import (
    COLUMNS,
    SPIN_STEP,
    TRAVEL,
    YAW,
    Track,
    gears_around,
    link,
    price,
    put_pose,
    put_rows,
)

# One pass for each: the length of its stretches, in `Steering.size`. No two cut at the same places.
SPANS = (1.9, 3.1, 5.3, 8.9, 21.0, 4.3, 2.6, 1.3)
LEAST_GAIN = 0.01  # cells


@kernel
def smoothed(
    space: Space, steering: Steering, track: Track, free_yaws: tuple[bool, bool], limit: Limit
) -> Track:
    """A track between the same ends. An end with a free yaw may get another."""
    for span in SPANS:
        track = _shortcut(space, steering, track, free_yaws, span * steering.size, limit)
    return with_spins_merged(track)


@kernel
def _shortcut(
    space: Space,
    steering: Steering,
    track: Track,
    free_yaws: tuple[bool, bool],
    span: float,
    limit: Limit,
) -> Track:
    result = np.empty((2 * len(track), COLUMNS))
    count = put_rows(result, 0, track[:1])
    first = 0
    while first < len(track) - 1:
        if expired(limit):
            return track
        last = _row_after(track, first, span)
        if _row_after(track, last, span / 3) == len(track) - 1:
            last = len(track) - 1
        a, b = pose_at(track, first), pose_at(track, last)
        if first == 0 and free_yaws[0]:
            a = a[0], a[1], ANY_YAW
        if last == len(track) - 1 and free_yaws[1]:
            b = b[0], b[1], ANY_YAW
        gears = gears_around(result[:count], count - 1, count)[0], gears_around(track, 0, last)[1]
        stretch = track[first : last + 1]
        below = price(space.costmap, steering, stretch, gears) - LEAST_GAIN
        shorter, _ = link(space, steering, (a, b), gears, below)
        if len(shorter) and count + len(shorter) + len(track) - last <= len(result):
            stretch = shorter
            result[count - 1, YAW] = shorter[0, YAW]
        count = put_rows(result, count, stretch[1:])
        first = last
    return result[:count]


@inlined
def _row_after(track: Track, row: int, length: float) -> int:
    while length > 0 and row < len(track) - 1:
        row += 1
        length -= abs(track[row, TRAVEL])
    return row


@kernel
def with_spins_merged(track: Track) -> Track:
    """The same motion, or a part of it, with as few poses on one spot as will do."""
    result = np.empty_like(track)
    count = put_rows(result, 0, track[:1])
    for k in range(1, len(track)):
        if track[k, TRAVEL] == 0:
            turn = wrapped(track[k, YAW] - result[count - 1, YAW])
            if count > 1 and result[count - 1, TRAVEL] == 0:
                both = turn + wrapped(result[count - 1, YAW] - result[count - 2, YAW])
                if abs(both) <= SPIN_STEP:
                    count -= 1
                    turn = both
            if abs(turn) < NOTHING:
                continue
        put_pose(result, count, pose_at(track, k), track[k, TRAVEL])
        count += 1
    return result[:count]
