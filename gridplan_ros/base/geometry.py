"""Points and poses in the plane."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]  # x and y; on a grid these are the column and the row, in cells
Pose = tuple[float, float, float]  # x, y and yaw
Coordinate = TypeVar("Coordinate", float, NDArray[np.float64])


def turned(x: Coordinate, y: Coordinate, yaw: float) -> tuple[Coordinate, Coordinate]:
    """A point, or arrays of coordinates, turned about the origin."""
    if yaw == 0:
        return x, y
    # Not a matrix product: BLAS rounds by array size, and a pose must keep its cell in any array.
    cos, sin = math.cos(yaw), math.sin(yaw)
    return x * cos - y * sin, x * sin + y * cos


def as_points(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """Arrays of coordinates as points [n, 2]."""
    points = np.empty((len(x), 2))
    points[:, 0] = x
    points[:, 1] = y
    return points


def rotated(points: NDArray[np.float64], yaw: float) -> NDArray[np.float64]:
    """Points [n, 2] turned about the origin."""
    return as_points(*turned(points[:, 0], points[:, 1], yaw))


def moved(poses: NDArray[np.float64], by: Pose) -> NDArray[np.float64]:
    """Poses [n, 3] in a frame whose own pose is `by`, as seen from outside it."""
    with np.errstate(all="ignore"):
        return np.asarray(np.column_stack([rotated(poses[:, :2], by[2]), poses[:, 2]]) + by)
