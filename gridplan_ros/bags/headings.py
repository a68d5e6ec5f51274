"""Yaws for recorded paths that have none. An orientation that was never set reads as a yaw of 0."""

import numpy as np
from numpy.typing import NDArray

CHORD = 0.3  # metres of path that give a direction, since a grid planner's own steps zigzag


def has_yaws(plan: NDArray[np.float64]) -> bool:
    """Whether a plan in its own frame has yaws. Its ends do not tell: planners copy those in."""
    return bool(plan[1:-1, 2].any() if len(plan) > 2 else plan[0, 2])


def facing_along(poses: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same points, each facing the way that the path runs. A lone place keeps its yaws."""
    points = poses[:, 0] + 1j * poses[:, 1]
    along = np.append(0, np.cumsum(np.abs(np.diff(points))))
    if not along[-1]:
        return poses
    behind = np.clip(along - CHORD / 2, 0, max(along[-1] - CHORD, 0))
    chords = np.interp(behind + CHORD, along, points) - np.interp(behind, along, points)
    return np.column_stack([poses[:, :2], np.angle(chords)])
