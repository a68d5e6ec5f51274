"""The robot's body along a path, for pictures."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.footprint import corners_of
from gridplan_ros.parameters import Parameters

DISC_CORNERS = 32
MOST_OUTLINES = 40
LEAST_SPACING = 1.5  # times the body's reach


def outline(parameters: Parameters) -> NDArray[np.float64]:
    """The body's corners in the robot's frame."""
    if parameters.footprint:
        return np.array(corners_of(parameters.footprint))
    angles = np.linspace(0, 2 * math.pi, DISC_CORNERS, endpoint=False)
    return np.asarray(parameters.robot_radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def outline_poses(poses: NDArray[np.float64], corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where to draw the body: at both ends, and evenly as it drives or turns on the spot."""
    if len(poses) < 2:
        return poses
    reach = float(np.hypot(*corners.T).max())
    yaws = np.unwrap(poses[:, 2])
    motion = np.hypot(*np.diff(poses[:, :2], axis=0).T) + reach * np.abs(np.diff(yaws))
    along = np.append(0, np.cumsum(motion))
    count = min(MOST_OUTLINES, 2 + int(along[-1] / (LEAST_SPACING * reach))) if reach else 2
    at = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(at, along, axis) for axis in (*poses[:, :2].T, yaws)])
