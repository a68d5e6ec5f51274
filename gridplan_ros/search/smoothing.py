"""Step 7: any-angle shortcuts that never raise the cost, and evenly spaced poses. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.segments import (
    HAIR,
    MARGIN,
    between,
    distance,
    point_at,
    running_cost,
    walk,
)
from gridplan_ros.costmap.inflation import INSCRIBED, OBSTACLE, Costmap
from gridplan_ros.jit import inlined, kernel

MISSES = 2  # failed jumps, each three times as long as the last, before a shortcut settles
END_HOP = 2.5


def smooth(costmap: Costmap, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The corners of a straighter path with the same ends."""
    # One pass overshoots each bend, so a second one comes from the other end.
    corners = _shortcut(costmap, resample(points, 2.0))
    corners = _shortcut(costmap, resample(corners[::-1].copy(), 4.0))
    return _shortcut(costmap, corners[::-1].copy())


@kernel
def _shortcut(costmap: Costmap, points: NDArray[np.float64]) -> NDArray[np.float64]:
    # From each corner, gallop and then bisect to the farthest point that a shortcut reaches.
    total, last = running_cost(costmap, points), len(points) - 1
    corners, count, anchor = points.copy(), 1, 0
    while anchor < last:
        good, bad, jump, misses = anchor + 1, last + 1, 2, 0
        while good < last and misses < MISSES:
            far = min(anchor + jump, last)
            if _pays(costmap, points, total, anchor, far):
                good, bad, misses = far, last + 1, 0
            else:
                bad, misses = min(bad, far), MISSES if far == last else misses + 1
            jump *= 3
        while bad - good > 1 + (good - anchor) // 16:
            middle = (good + bad) // 2
            if _pays(costmap, points, total, anchor, middle):
                good = middle
            else:
                bad = middle
        corners[count, 0], corners[count, 1] = point_at(points, good)
        count, anchor = count + 1, good
    return corners[:count].copy()


@inlined
def _pays(
    costmap: Costmap, points: NDArray[np.float64], total: NDArray[np.float64], i: int, j: int
) -> bool:
    a, b = point_at(points, i), point_at(points, j)
    if (i == 0 or j == len(points) - 1) and distance(a, b) < END_HOP:
        # An end may lie right beside the band, and should not have to back away from it first.
        cost, _ = walk(costmap, a, b, MARGIN, np.int64(OBSTACLE))
        cost = max(cost, walk(costmap, a, b, HAIR, np.int64(INSCRIBED))[0])
    else:
        cost, _ = walk(costmap, a, b, MARGIN, np.int64(INSCRIBED))
    return bool(cost <= (total[j] - total[i]) * (1 + 1e-9))


@kernel
def resample(corners: NDArray[np.float64], spacing: float) -> NDArray[np.float64]:
    """Cut each segment into equal parts of at most `spacing`. Repeated points are dropped."""
    parts = np.zeros(len(corners), np.int64)
    for k in range(1, len(corners)):
        length = distance(point_at(corners, k - 1), point_at(corners, k))
        parts[k] = math.ceil(length / spacing - 1e-9)
    points, count = np.empty((parts.sum() + 1, 2)), 0
    for k in range(1, len(corners)):
        for part in range(parts[k]):
            place = between(point_at(corners, k - 1), point_at(corners, k), part / parts[k])
            points[count, 0], points[count, 1] = place
            count += 1
    points[count, 0], points[count, 1] = point_at(corners, len(corners) - 1)
    return points
