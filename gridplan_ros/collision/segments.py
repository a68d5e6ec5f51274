"""Straight segments over the costmap: what they cost and what they come near. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.inflation import MAX_COST, OBSTACLE, Costmap
from gridplan_ros.jit import inlined, kernel
from gridplan_ros.search.route import Point

# A grid path keeps half a cell from every blocked cell, and so does whatever replaces it.
MARGIN = 0.499
HAIR = 1e-3  # the least margin that outlasts rounding


@inlined
def point_at(points: NDArray[np.float64], index: int) -> Point:
    """One row of an [n, 2] array."""
    return points[index, 0], points[index, 1]


@inlined
def distance(a: Point, b: Point) -> float:
    """The straight-line distance."""
    return math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2)


@inlined
def between(a: Point, b: Point, share: float) -> Point:
    """The point that lies `share` of the way from a to b."""
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])


@inlined
def offset(point: Point, a: Point, b: Point) -> float:
    """The distance from a point to the segment from a to b."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    along = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / max(dx * dx + dy * dy, 1e-18)
    return distance(point, between(a, b, min(max(along, 0.0), 1.0)))


@inlined
def on_map(cost: NDArray[np.uint8], point: Point) -> bool:
    """Whether a point lies in a cell."""
    return bool(0 <= point[0] < cost.shape[1] and 0 <= point[1] < cost.shape[0])


@kernel
def walk(
    costmap: Costmap, a: Point, b: Point, margin: float, give_up: int | np.int64
) -> tuple[float, int]:
    """A segment's cost, and the highest cell code within `margin` of it.

    It stops, with an infinite cost, at a code of `give_up` or more, and for an end off the map.
    The cells it visits always share a side, so it cannot slip between two that touch at a corner.
    Kernels pass `give_up` as an np.int64, or numba compiles this anew for each constant.
    """
    cost = costmap.cost
    if not (on_map(cost, a) and on_map(cost, b)):
        return np.inf, OBSTACLE
    steep = abs(b[1] - a[1]) > abs(b[0] - a[0])
    # u is the long axis and v the short one, so a line of cells across u is crossed in two at most.
    (u0, v0), (u1, v1) = ((a[1], a[0]), (b[1], b[0])) if steep else (a, b)
    if u1 < u0:
        u0, v0, u1, v1 = u1, v1, u0, v0
    height, width = cost.shape
    u_count, v_count, u_step, v_step = (
        (height, width, width, 1) if steep else (width, height, 1, width)
    )
    cells = cost.ravel()
    rise = (v1 - v0) / (u1 - u0) if u1 > u0 else 0.0
    low, high, run = min(v0, v1), max(v0, v1), 1 / abs(rise)
    total, worst = 0.0, 0
    for u in range(max(int(u0 - margin), 0), min(int(u1 + margin) + 1, u_count)):
        near, far = v0 + rise * (u - margin - u0), v0 + rise * (u + 1 + margin - u0)
        near, far = max(min(near, far), low) - margin, min(max(near, far), high) + margin
        for v in range(int(max(min(near, high), 0.0)), min(int(max(far, low)) + 1, v_count)):
            worst = max(worst, cells[np.uint64(u * u_step + v * v_step)])
        if worst >= give_up:
            return np.inf, worst
        enter, leave = max(u, u0), min(u + 1, u1)
        if worst and leave > enter:
            side = min(max(v0 + rise * ((enter if rise > 0 else leave) - u0), low), high)
            inside = min((int(side) + 1 - side) * run, leave - enter)  # of the lower cell
            lower = u * u_step + int(side) * v_step
            upper = lower + v_step if int(side) + 1 < v_count else lower
            total += inside * min(cells[np.uint64(lower)], MAX_COST)
            total += (leave - enter - inside) * min(cells[np.uint64(upper)], MAX_COST)
    return distance(a, b) + costmap.slope * total * math.sqrt(1 + rise * rise), worst


@kernel
def running_cost(costmap: Costmap, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The cost of a polyline from its start to each of its points."""
    total = np.zeros(len(points))
    for k in range(1, len(points)):
        step, _ = walk(costmap, point_at(points, k - 1), point_at(points, k), 0.0, np.int64(256))
        total[k] = total[k - 1] + step
    return total


@inlined
def cells_around(cost: NDArray[np.uint8], a: Point, b: Point, reach: float) -> tuple[range, range]:
    """The rows and columns of the map within `reach` of a segment's bounding box."""
    left, right = min(a[0], b[0]) - reach, max(a[0], b[0]) + reach
    bottom, top = min(a[1], b[1]) - reach, max(a[1], b[1]) + reach
    return (
        range(int(max(bottom, 0.0)), int(min(top + 1, cost.shape[0]))),
        range(int(max(left, 0.0)), int(min(right + 1, cost.shape[1]))),
    )


@kernel
def clearance(cost: NDArray[np.uint8], a: Point, b: Point, reach: float) -> float:
    """The distance from a segment to the nearest obstacle's centre, or `reach` if that is less."""
    rows, columns = cells_around(cost, a, b, reach)
    for y in rows:
        for x in columns:
            if cost[y, x] == OBSTACLE:
                reach = min(reach, offset((x + 0.5, y + 0.5), a, b))
    return reach
