"""Points and poses in the plane."""

import math

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]  # x and y; on a grid these are the column and the row, in cells
Pose = tuple[float, float, float]  # x, y and yaw


def rotated(points: NDArray[np.float64], yaw: float) -> NDArray[np.float64]:
    """Points [n, 2] turned about the origin."""
    if yaw == 0:
        return points
    # Not a matrix product: BLAS rounds by array size, and a pose must keep its cell in any array.
    cos, sin = math.cos(yaw), math.sin(yaw)
    return points[:, :1] * (cos, sin) + points[:, 1:] * (-sin, cos)


def moved(poses: NDArray[np.float64], by: Pose) -> NDArray[np.float64]:
    """Poses [n, 3] in a frame whose own pose is `by`, as seen from outside it."""
    with np.errstate(all="ignore"):
        return np.asarray(np.column_stack([rotated(poses[:, :2], by[2]), poses[:, 2]]) + by)
