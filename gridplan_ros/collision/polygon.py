"""Whether a robot's polygon, placed along a path, touches an obstacle."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.segments import between, cells_around, offset, point_at
from gridplan_ros.costmap.inflation import INSCRIBED, OBSTACLE, Costmap
from gridplan_ros.costmap.search_map import InflatedMap
from gridplan_ros.jit import kernel
from gridplan_ros.search.route import Point


def touches_obstacle(
    ground: InflatedMap, poses: NDArray[np.float64], polygon: NDArray[np.float64]
) -> bool:
    """Whether the polygon (metres, robot frame) covers an obstacle's cell at any of the poses.

    The poses are on the map. Those at the start that lie in the band are a way out,
    and are not judged.
    """
    grid = ground.grid
    points, yaws = ground.cells_of(poses), poses[:, 2] - grid.origin[2]
    return _touches(ground.costmap, points, yaws, polygon / grid.resolution)


@kernel
def _touches(
    costmap: Costmap,
    points: NDArray[np.float64],
    yaws: NDArray[np.float64],
    polygon: NDArray[np.float64],
) -> bool:
    cost, reach, leaving = costmap.cost, math.sqrt(np.square(polygon).sum(1).max()) + 1, True
    for k in range(len(points)):
        here = point_at(points, k)
        rows, columns = cells_around(cost, here, here, reach)
        leaving = leaving and cost[int(here[1]), int(here[0])] == INSCRIBED
        if leaving:
            continue
        cos, sin = math.cos(yaws[k]), math.sin(yaws[k])
        for y in rows:
            for x in columns:
                if cost[y, x] == OBSTACLE:
                    dx, dy = x + 0.5 - here[0], y + 0.5 - here[1]
                    if _covers(polygon, (cos * dx + sin * dy, cos * dy - sin * dx)):
                        return True
    return False


@kernel
def _covers(polygon: NDArray[np.float64], centre: Point) -> bool:
    """Whether a cell's centre is inside the polygon or within half a cell of its outline."""
    inside = False
    for k in range(len(polygon)):
        a, b = point_at(polygon, k - 1), point_at(polygon, k)
        if offset(centre, a, b) < 0.5:
            return True
        if (a[1] > centre[1]) != (b[1] > centre[1]):
            inside ^= between(a, b, (centre[1] - a[1]) / (b[1] - a[1]))[0] > centre[0]
    return inside
