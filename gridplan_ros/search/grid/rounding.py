"""Rounding a path's corners where there is room, so that controllers can follow it. In cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.segments import (
    MARGIN,
    NEVER,
    between,
    distance,
    point_at,
    put_point,
    walk,
)
from gridplan_ros.search.grid.smoothing import POLL_EVERY, cautious

# Radii in metres, in the order in which they are tried. A wide curve must cost no more than the
# corner does. A tight one cuts off so little that it needs only to be clear.
WIDE_RADII = (1.6, 0.8)
TIGHT_RADII = (0.4, 0.2, 0.1)
SHORTEST_LEG = 0.6  # of the spacing; a curve with shorter legs would have no pose on it

Curve = tuple[Point, Point, Point]  # a quadratic Bézier curve: its start, the corner and its end


@kernel
def round_corners(
    costmap: Costmap, corners: NDArray[np.float64], spacing: float, resolution: float, limit: Limit
) -> NDArray[np.float64]:
    """The path with each corner replaced by the widest curve that suits, in steps of `spacing`."""
    costmap = cautious(costmap)
    legs = np.zeros(len(corners))
    count = len(corners)
    for k in range(1, len(corners) - 1):
        if k % POLL_EVERY == 0 and expired(limit):
            break
        legs[k] = _best_leg(costmap, _bend_at(corners, k), spacing, resolution)
        count += _steps(legs[k], spacing)

    points = np.empty((count, 2))
    count = 0
    for k in range(len(corners)):
        if legs[k]:
            curve = _curve(_bend_at(corners, k), legs[k])
            steps = _steps(legs[k], spacing)
            for step in range(steps + 1):
                put_point(points, count + step, _on_curve(curve, step / steps))
            count += steps + 1
        else:
            put_point(points, count, point_at(corners, k))
            count += 1
    return points


@inlined
def _bend_at(corners: NDArray[np.float64], k: int) -> Curve:
    return point_at(corners, k - 1), point_at(corners, k), point_at(corners, k + 1)


@inlined
def _best_leg(costmap: Costmap, bend: Curve, spacing: float, resolution: float) -> float:
    """How far before and after a corner its curve reaches, or 0 if it stays a corner."""
    before, corner, after = bend
    longest = min(distance(before, corner), distance(corner, after)) / 2  # the rest is the next's
    heading_in = math.atan2(corner[1] - before[1], corner[0] - before[0])
    heading_out = math.atan2(after[1] - corner[1], after[0] - corner[0])
    leg_per_metre = abs(math.tan((heading_out - heading_in) / 2)) / resolution
    for k, radius in enumerate(WIDE_RADII + TIGHT_RADII):
        leg = radius * leg_per_metre
        if leg > longest - spacing / 8:  # rather than leave a sliver between two curves
            leg = longest
        if leg < SHORTEST_LEG * spacing:
            break
        curve = _curve(bend, leg)
        cost = _curve_cost(costmap, curve, _steps(leg, spacing))
        if cost < np.inf and (k >= len(WIDE_RADII) or cost <= _corner_cost(costmap, curve)):
            return leg
    return 0.0


@inlined
def _curve(bend: Curve, leg: float) -> Curve:
    before, corner, after = bend
    start = between(corner, before, leg / distance(corner, before))
    end = between(corner, after, leg / distance(corner, after))
    return start, corner, end


@inlined
def _on_curve(curve: Curve, share: float) -> Point:
    start, corner, end = curve
    return between(between(start, corner, share), between(corner, end, share), share)


@inlined
def _steps(leg: float, spacing: float) -> int:
    return math.ceil(2 * leg / spacing)


@inlined
def _curve_cost(costmap: Costmap, curve: Curve, steps: int) -> float:
    total = 0.0
    for step in range(steps):
        a, b = _on_curve(curve, step / steps), _on_curve(curve, (step + 1) / steps)
        total += walk(costmap, a, b, MARGIN, costmap.blocked)[0]
    return total


@inlined
def _corner_cost(costmap: Costmap, curve: Curve) -> float:
    start, corner, end = curve
    return walk(costmap, start, corner, 0.0, NEVER)[0] + walk(costmap, corner, end, 0.0, NEVER)[0]
