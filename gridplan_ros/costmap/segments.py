"""Straight segments over the costmap: what they cost and what they come near. All in cells."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel, leaf
from gridplan_ros.costmap.costs import OBSTACLE, Costmap

# A path over cell centres keeps half a cell from every blocked cell, and so does a shortcut. It
# then runs between centres at which the body fits, so the body fits all along it.
MARGIN = 0.499
HAIR = 1e-3  # the least margin that outlasts rounding
HALF_DIAGONAL = math.sqrt(0.5)

# For `walk`. Typed, or numba would compile it anew for each constant.
AT_SOLID = np.int64(OBSTACLE)
NEVER = np.int64(256)


@inlined
def point_at(points: NDArray[np.float64], index: int) -> Point:
    """One row of an [n, 2] array."""
    return points[index, 0], points[index, 1]


@inlined
def put_point(points: NDArray[np.float64], index: int, point: Point) -> None:
    """Set one row of an [n, 2] array."""
    points[index, 0], points[index, 1] = point


@inlined
def cell_centre(point: Point) -> Point:
    """The centre of the cell that holds a point."""
    return int(point[0]) + 0.5, int(point[1]) + 0.5


@inlined
def distance(a: Point, b: Point) -> float:
    """The straight-line distance."""
    return math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2)


@inlined
def between(a: Point, b: Point, share: float) -> Point:
    """The point that lies `share` of the way from a to b."""
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])


@inlined
def nearest_share(point: Point, a: Point, b: Point) -> float:
    """How far from a to b, from 0 to 1, the segment comes nearest to a point."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    along = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / max(dx * dx + dy * dy, 1e-18)
    return min(max(along, 0.0), 1.0)


@inlined
def offset(point: Point, a: Point, b: Point) -> float:
    """The distance from a point to the segment from a to b."""
    return distance(point, between(a, b, nearest_share(point, a, b)))


@inlined
def on_map(cost: NDArray[np.uint8], point: Point) -> bool:
    """Whether a point lies in a cell."""
    return bool(0 <= point[0] < cost.shape[1] and 0 <= point[1] < cost.shape[0])


@inlined
def cost_at(cost: NDArray[np.uint8], point: Point) -> int:
    """The cost of the cell that holds a point on the map."""
    return int(cost[int(point[1]), int(point[0])])


@inlined
def walk(
    costmap: Costmap, a: Point, b: Point, margin: float, give_up: int | np.int64
) -> tuple[float, int]:
    """A segment's cost, and the highest cell cost within `margin` of it along both axes.

    The margin is under half a cell. It stops, with an infinite cost, at a cell of `give_up` or
    more, and for an end off the map. The cells it visits always share a side, so it cannot slip
    between two that touch at a corner.
    """
    return walk_within(costmap, (a, b), margin, give_up, np.inf)


@leaf
def walk_within(
    costmap: Costmap, ends: tuple[Point, Point], margin: float, give_up: int | np.int64, most: float
) -> tuple[float, int]:
    """`walk`, which also stops as soon as the cost is sure to be over `most`."""
    a, b = ends
    if not (on_map(costmap.cost, a) and on_map(costmap.cost, b)):
        return np.inf, OBSTACLE
    # u is the long axis and v the short one, so a line of cells across u is crossed in two at most.
    steep = abs(b[1] - a[1]) > abs(b[0] - a[0])
    cells = costmap.cost.T if steep else costmap.cost  # [v, u]
    u0, v0 = (a[1], a[0]) if steep else a
    u1, v1 = (b[1], b[0]) if steep else b
    if u1 < u0:
        u0, v0, u1, v1 = u1, v1, u0, v0
    v_count, u_count = cells.shape
    lowest, highest = min(v0, v1), max(v0, v1)
    rise = (v1 - v0) / (u1 - u0) if u1 > u0 else 0.0
    run = 1 / abs(rise)
    length = distance(a, b)
    length_per_u = math.sqrt(1 + rise * rise)
    penalty = 0.0  # summed along u
    most_penalty = (most - length) / length_per_u
    worst = 0
    for u in range(max(int(u0 - margin), 0), min(int(u1 + margin) + 1, u_count)):
        v_before = v0 + rise * (u - margin - u0)
        v_after = v0 + rise * (u + 1 + margin - u0)
        bottom = min(max(min(v_before, v_after), lowest) - margin, highest)
        top = max(min(max(v_before, v_after), highest) + margin, lowest)
        first = int(max(bottom, 0.0))
        last = min(int(top), v_count - 1)
        here = 0
        for v in (first, min(first + 1, last), max(last - 1, first), last):  # there are no more
            here = max(here, cells[np.uint64(v), np.uint64(u)])
        worst = max(worst, here)
        if worst >= give_up or penalty > most_penalty:
            return np.inf, worst
        enter, leave = max(u, u0), min(u + 1, u1)
        if here and leave > enter:
            v_least = v0 + rise * ((enter if rise > 0 else leave) - u0)
            v_least = min(max(v_least, lowest), highest)
            lower = int(v_least)
            upper = min(lower + 1, v_count - 1)
            in_lower = min((lower + 1 - v_least) * run, leave - enter)
            in_upper = leave - enter - in_lower
            penalty += in_lower * costmap.penalty[cells[np.uint64(lower), np.uint64(u)]]
            penalty += in_upper * costmap.penalty[cells[np.uint64(upper), np.uint64(u)]]
    return length + penalty * length_per_u, worst


@kernel
def running_cost(costmap: Costmap, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """The cost of a polyline from its start to each of its points."""
    total = np.zeros(len(points))
    for k in range(1, len(points)):
        step, _ = walk(costmap, point_at(points, k - 1), point_at(points, k), 0.0, NEVER)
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


@leaf
def clearance(cost: NDArray[np.uint8], a: Point, b: Point, reach: float) -> float:
    """The distance from a segment to the nearest obstacle's centre, or `reach` if that is less."""
    rows, columns = cells_around(cost, a, b, reach)
    for y in rows:
        for x in columns:
            if cost[y, x] == OBSTACLE:
                reach = min(reach, offset((x + 0.5, y + 0.5), a, b))
    return reach


@leaf
def gap_to_solid(cost: NDArray[np.uint8], a: Point, b: Point, reach: float) -> float:
    """The distance from a segment to the nearest solid cell's edge, or `reach` if that is less.

    The segment must not pass through such a cell.
    """
    rows, columns = cells_around(cost, a, b, reach)
    for y in rows:
        for x in columns:
            if cost[y, x] >= OBSTACLE and offset((x + 0.5, y + 0.5), a, b) < reach + HALF_DIAGONAL:
                reach = min(reach, distance_to_cell(a, x, y), distance_to_cell(b, x, y))
                for dx, dy in ((0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)):
                    reach = min(reach, offset((x + dx, y + dy), a, b))
    return reach


@inlined
def distance_to_cell(point: Point, column: int, row: int) -> float:
    """The distance to the cell's nearest edge, or 0 from inside it."""
    dx = max(abs(point[0] - column - 0.5) - 0.5, 0.0)
    dy = max(abs(point[1] - row - 0.5) - 0.5, 0.0)
    return math.sqrt(dx * dx + dy * dy)


@inlined
def share_inside(cost: NDArray[np.uint8], a: Point, b: Point, code: int) -> float:
    """How far from a to b, from 0 to 1, the segment stays in cells that hold this code."""
    share = 0.0
    nudge = 1e-6 / max(distance(a, b), 1e-6)  # past a cell's edge, and over a mere corner
    while share + nudge < 1:
        point = between(a, b, share + nudge)
        if cost_at(cost, point) != code:
            return share
        across = _share_to_edge(point[0], b[0] - a[0])
        upwards = _share_to_edge(point[1], b[1] - a[1])
        share += nudge + min(across, upwards)
    return 1.0


@inlined
def _share_to_edge(position: float, travel: float) -> float:
    left = 1 - position % 1 if travel > 0 else position % 1
    return left / abs(travel) if travel else np.inf
