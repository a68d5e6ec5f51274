"""Step 8: whether a path is safe on the costmap. All in cells."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.segments import between, clearance, distance, on_map, point_at, walk
from gridplan_ros.costmap.inflation import INSCRIBED, OBSTACLE, Costmap
from gridplan_ros.jit import inlined, kernel
from gridplan_ros.search.route import Point


@inlined
def least_clearance(cost: NDArray[np.uint8], start: Point, way_out: float) -> float:
    """How near an obstacle the way out of the band may come: a cell nearer than its start is."""
    return clearance(cost, start, start, way_out) - 1.0


@kernel
def safe_cost(costmap: Costmap, points: NDArray[np.float64], way_out: float) -> float:
    """The cost of a path of at least one point, which is infinite unless the path is safe.

    No segment may touch a blocked cell. The exception is a path that starts in the band: for a
    length of `way_out` it may stay there, if it does not close in on an obstacle.
    """
    cost, a = costmap.cost, point_at(points, 0)
    if not on_map(cost, a):
        return np.inf
    left = way_out if cost[int(a[1]), int(a[0])] == INSCRIBED else 0.0
    least, total = least_clearance(cost, a, left), 0.0
    for k in range(len(points)):
        b = point_at(points, k)
        if not on_map(cost, b):
            return np.inf
        if left > 0:
            length = distance(a, b)
            end = b if length <= left else between(a, b, left / length)
            step, worst = walk(costmap, a, end, 0.0, np.int64(OBSTACLE))
            if worst > INSCRIBED or (
                worst == INSCRIBED and clearance(cost, a, end, least) < least - 1e-6
            ):
                return np.inf
            a, left, total = end, left - length, total + step
        if left <= 0:
            total += walk(costmap, a, b, 0.0, np.int64(INSCRIBED))[0]
        a = b
    return total if cost[int(a[1]), int(a[0])] < INSCRIBED else np.inf
