"""Any-angle shortcuts that never raise the cost, and evenly spaced points. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.segments import (
    HAIR,
    MARGIN,
    between,
    distance,
    point_at,
    put_point,
    running_cost,
    walk_within,
)
from gridplan_ros.robots.disc import DiscInCells, clear_cost

# Straightening a path over cells saves up to 8% of its length. Were all of that spent on cutting
# into inflated cells, it would shave corners, so smoothing counts their penalty this many times.
CAUTION = 4.0
MISSES = 2  # failed jumps, each three times as long as the last, before a shortcut settles
END_HOP = 2.5  # the longest shortcut at an end that is measured exactly, not by MARGIN
POLL_EVERY = 16  # corners


@kernel
def cautious(costmap: Costmap) -> Costmap:
    """The costmap as smoothing sees it. For kernels only."""
    return Costmap(costmap.cost, CAUTION * costmap.penalty, costmap.blocked)


@kernel
def smooth(
    costmap: Costmap, disc: DiscInCells, points: NDArray[np.float64], limit: Limit
) -> NDArray[np.float64]:
    """The corners of a straighter path with the same ends."""
    # One pass overshoots each bend, so a second one comes from the other end.
    costmap = cautious(costmap)
    corners = _shortcut(costmap, disc, resample(points, 2.0), limit)
    corners = _shortcut(costmap, disc, resample(corners[::-1].copy(), 4.0), limit)
    return _shortcut(costmap, disc, corners[::-1].copy(), limit)


@kernel
def _shortcut(
    costmap: Costmap, disc: DiscInCells, points: NDArray[np.float64], limit: Limit
) -> NDArray[np.float64]:
    total = running_cost(costmap, points)
    corners = points.copy()
    count = 1
    anchor = 0
    while anchor < len(points) - 1:
        anchor = _farthest_shortcut(costmap, disc, points, total, anchor)
        put_point(corners, count, point_at(points, anchor))
        count += 1
        if count % POLL_EVERY == 0 and expired(limit):
            return corners[:1].copy()
    return corners[:count].copy()


@inlined
def _farthest_shortcut(
    costmap: Costmap,
    disc: DiscInCells,
    points: NDArray[np.float64],
    total: NDArray[np.float64],
    anchor: int,
) -> int:
    """Gallop, and then bisect between the last point that pays and the first that does not."""
    last = len(points) - 1
    good, bad = anchor + 1, last + 1
    jump = 2
    misses = 0
    while good < last and misses < MISSES:
        far = min(anchor + jump, last)
        if _pays(costmap, disc, points, total, (anchor, far)):
            good, bad = far, last + 1
            misses = 0
        else:
            bad = min(bad, far)
            misses = MISSES if far == last else misses + 1
        jump *= 3
    while bad - good > 1 + (good - anchor) // 16:
        middle = (good + bad) // 2
        if _pays(costmap, disc, points, total, (anchor, middle)):
            good = middle
        else:
            bad = middle
    return good


@inlined
def _pays(
    costmap: Costmap,
    disc: DiscInCells,
    points: NDArray[np.float64],
    total: NDArray[np.float64],
    ends: tuple[int, int],
) -> bool:
    i, j = ends
    a, b = point_at(points, i), point_at(points, j)
    most = (total[j] - total[i]) * (1 + 1e-9)
    if (i == 0 or j == len(points) - 1) and distance(a, b) < END_HOP:
        # An end may lie right beside a blocked cell, and should not have to back away first.
        cost = clear_cost(costmap, disc, a, b, HAIR)
    else:
        cost, _ = walk_within(costmap, (a, b), MARGIN, costmap.blocked, most)
    return bool(cost <= most)


@kernel
def resample(corners: NDArray[np.float64], spacing: float) -> NDArray[np.float64]:
    """Cut each segment into equal parts of at most `spacing`. Repeated points are dropped."""
    parts = np.zeros(len(corners), np.int64)
    for k in range(1, len(corners)):
        length = distance(point_at(corners, k - 1), point_at(corners, k))
        parts[k] = math.ceil(length / spacing - 1e-9)
    points = np.empty((parts.sum() + 1, 2))
    count = 0
    for k in range(1, len(corners)):
        a, b = point_at(corners, k - 1), point_at(corners, k)
        for part in range(parts[k]):
            put_point(points, count, between(a, b, part / parts[k]))
            count += 1
    put_point(points, count, point_at(corners, len(corners) - 1))
    return points
