"""A vehicle's outline against one cell of the map. Lengths are in cells, and yaw is the grid's.

A vehicle's position is that of its *axle*: the origin of its footprint, about which it turns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.footprint import corners_of
from gridplan_ros.base.geometry import Point, Pose
from gridplan_ros.base.jit import inlined, leaf
from gridplan_ros.costmap.segments import HAIR, HALF_DIAGONAL, distance_to_cell, nearest_share
from gridplan_ros.parameters import Parameters

Frame = tuple[float, float, float, float]  # a pose: x, y, and the cosine and sine of its yaw

OUTLINE_REACH = 0.51  # the farthest from the body that Nav2's line of cells for an edge may stray


class Shape(NamedTuple):
    """All that is within `radius` of a polygon. A disc has one corner."""

    corners: NDArray[np.float64]
    radius: float
    middle: Point  # of the corners' bounding box
    half_size: Point  # of that box
    reach: float  # from the axle to the farthest corner
    width: float  # the lesser side of the body's bounding box
    length: float  # and the greater


def shape_of(parameters: Parameters, resolution: float) -> Shape:
    """The robot's shape on a map."""
    if not parameters.footprint:
        return disc_shape(parameters.robot_radius / resolution)
    corners = np.array(corners_of(parameters.footprint)) / resolution
    x, y = ((corners.max(0) + corners.min(0)) / 2).tolist()
    half_x, half_y = (np.ptp(corners, axis=0) / 2).tolist()
    reach = float(np.hypot(*corners.T).max())
    width, length = sorted((2 * half_x, 2 * half_y))
    return Shape(corners, 0.0, (x, y), (half_x, half_y), reach, width, length)


def disc_shape(radius: float) -> Shape:
    """A disc about the axle."""
    return Shape(np.zeros((1, 2)), radius, (0.0, 0.0), (0.0, 0.0), 0.0, 2 * radius, 2 * radius)


@inlined
def pose_at(poses: NDArray[np.float64], index: int) -> Pose:
    """One row of an array of poses."""
    return poses[index, 0], poses[index, 1], poses[index, 2]


@inlined
def wrapped(angle: float) -> float:
    """The same angle, from -pi to pi."""
    return float(angle - math.tau * np.rint(angle / math.tau))


@inlined
def frame_of(pose: Pose) -> Frame:
    """A pose, ready to place points by."""
    return pose[0], pose[1], math.cos(pose[2]), math.sin(pose[2])


@inlined
def pose_between(a: Pose, b: Pose, share: float) -> Pose:
    """Between two poses the axle moves in a straight line, while the body turns the shorter way."""
    x = a[0] + share * (b[0] - a[0])
    y = a[1] + share * (b[1] - a[1])
    return x, y, a[2] + share * wrapped(b[2] - a[2])


@inlined
def motion(shape: Shape, a: Pose, b: Pose) -> float:
    """The most that any point of the outline moves between two poses."""
    travel = math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2)
    return travel + shape.reach * abs(wrapped(b[2] - a[2]))


@inlined
def placed(frame: Frame, point: Point) -> Point:
    """Where a point of the body is on the grid."""
    x, y, cos, sin = frame
    return x + cos * point[0] - sin * point[1], y + sin * point[0] + cos * point[1]


@inlined
def corner_at(shape: Shape, frame: Frame, index: int) -> Point:
    """Where a corner is on the grid."""
    return placed(frame, (shape.corners[index, 0], shape.corners[index, 1]))


@inlined
def least_distance(shape: Shape, frame: Frame, point: Point) -> float:
    """A quick lower bound on the distance from the body to a point outside it."""
    x, y, cos, sin = frame
    ahead = cos * (point[0] - x) + sin * (point[1] - y) - shape.middle[0]
    aside = cos * (point[1] - y) - sin * (point[0] - x) - shape.middle[1]
    ahead = max(abs(ahead) - shape.half_size[0], 0.0)
    aside = max(abs(aside) - shape.half_size[1], 0.0)
    return math.sqrt(ahead * ahead + aside * aside) - shape.radius


@leaf
def cell_gap(shape: Shape, frame: Frame, column: int, row: int) -> float:
    """The exact distance from the body to a cell's edge. If they overlap, about minus the depth."""
    centre = column + 0.5, row + 0.5
    to_centre = to_edge = np.inf  # squared
    inside = crossed = False
    a = corner_at(shape, frame, len(shape.corners) - 1)
    for k in range(len(shape.corners)):
        b = corner_at(shape, frame, k)
        dx, dy = b[0] - a[0], b[1] - a[1]
        side = dx * (centre[1] - a[1]) - dy * (centre[0] - a[0])
        inside ^= (a[1] > centre[1]) != (b[1] > centre[1]) and side * dy > 0
        crossed |= abs(side) <= (abs(dx) + abs(dy)) / 2 and _boxes_meet(a, b, centre)
        facing = (
            centre[0] + math.copysign(0.5, side * dy),
            centre[1] - math.copysign(0.5, side * dx),
        )
        to_centre = min(to_centre, _squared_offset(centre, a, b))
        to_edge = min(to_edge, _squared_offset(facing, a, b), distance_to_cell(b, column, row) ** 2)
        a = b
    if inside or crossed:
        return (-1 if inside else 1) * math.sqrt(to_centre) - HALF_DIAGONAL - shape.radius
    return math.sqrt(to_edge) - shape.radius


@inlined
def _boxes_meet(a: Point, b: Point, centre: Point) -> bool:
    across = abs(a[0] + b[0] - 2 * centre[0]) <= abs(b[0] - a[0]) + 1
    return across and abs(a[1] + b[1] - 2 * centre[1]) <= abs(b[1] - a[1]) + 1


@inlined
def _squared_offset(point: Point, a: Point, b: Point) -> float:
    share = nearest_share(point, a, b)
    x = a[0] + share * (b[0] - a[0]) - point[0]
    y = a[1] + share * (b[1] - a[1]) - point[1]
    return x * x + y * y


@leaf
def on_outline(shape: Shape, frame: Frame, column: int, row: int) -> bool:
    """Whether Nav2 may count a cell as under the footprint, however the corners round.

    It draws a line of cells from each corner's cell to the next, and from the first to the last.
    """
    count = len(shape.corners)
    for k in range(count):
        a = corner_at(shape, frame, k if k + 1 < count else 0)
        b = corner_at(shape, frame, min(k + 1, count - 1))
        for x0 in _cells_near(a[0]):
            for y0 in _cells_near(a[1]):
                for x1 in _cells_near(b[0]):
                    for y1 in _cells_near(b[1]):
                        if _on_line((x1 - x0, y1 - y0), (column - x0, row - y0)):
                            return True
    return False


@inlined
def _cells_near(position: float) -> range:
    return range(math.floor(position - HAIR), math.floor(position + HAIR) + 1)


@inlined
def _on_line(end: tuple[int, int], cell: tuple[int, int]) -> bool:
    """Whether Bresenham's line from cell (0, 0) to `end` has this cell."""
    if abs(end[0]) < abs(end[1]):
        end, cell = (end[1], end[0]), (cell[1], cell[0])
    along = cell[0] if end[0] >= 0 else -cell[0]
    across = cell[1] if end[1] >= 0 else -cell[1]
    run, rise = abs(end[0]), abs(end[1])
    return 0 <= along <= run and 0 <= run // 2 + along * rise - across * run < max(run, 1)
