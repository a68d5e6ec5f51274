"""The cells that a shape touches along a track, as runs of cells within columns."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import inlined, kernel, leaf
from gridplan_ros.costmap.segments import HALF_DIAGONAL
from gridplan_ros.robots.polygon import CAUTION, STEP
from gridplan_ros.robots.shape import (
    OUTLINE_REACH,
    Shape,
    cell_gap,
    frame_of,
    least_distance,
    motion,
    on_outline,
    pose_at,
    pose_between,
)
from gridplan_ros.search.lattice.tracks import Track

NEAR = 0.75  # cells; a wider gap need not be exact


@kernel
def swept_runs(shape: Shape, track: Track, outlined: bool) -> NDArray[np.int64]:
    """Rows of a column, its run's first row, and its last. They hold all that a search avoids."""
    reach = shape.reach + shape.radius + 2
    left, right = math.floor(track[:, 0].min() - reach), math.ceil(track[:, 0].max() + reach)
    bottom, top = math.floor(track[:, 1].min() - reach), math.ceil(track[:, 1].max() + reach)
    runs = [(0, 0, 0)][:0]
    for column in range(left, right):
        row = bottom
        while row < top:
            gap = _least_gap(shape, track, column, row)
            alike = max(int(abs(gap) / 2 - 1), 1)  # cells from this one up that have its verdict
            may_be_outlined = outlined and gap < 2 * OUTLINE_REACH
            if gap < CAUTION or (may_be_outlined and _outlined(shape, track, column, row)):
                first = row
                if runs and runs[-1][0] == column and runs[-1][2] == row - 1:
                    first = runs.pop()[1]
                runs.append((column, first, row + alike - 1))
            row += alike
    table = np.empty((len(runs), 3), np.int64)
    for k in range(len(runs)):
        table[k, 0], table[k, 1], table[k, 2] = runs[k]
    return table


@leaf
def _least_gap(shape: Shape, track: Track, column: int, row: int) -> float:
    """The least gap to a cell that was measured. If it is clear, no gap is below half of that."""
    for k in (0, len(track) - 1, len(track) // 2):  # most cells that it touches, it touches here
        least = _gap(shape, pose_at(track, k), column, row)
        if least < 0:
            return least
    ahead = 0.0  # the motion until the next measurement
    for k in range(len(track)):
        a, b = pose_at(track, k), pose_at(track, min(k + 1, len(track) - 1))
        whole = motion(shape, a, b)
        is_last = k == len(track) - 1
        while ahead < whole or is_last:
            gap = _gap(shape, pose_between(a, b, 0.0 if is_last else ahead / whole), column, row)
            least = min(least, gap)
            if least < CAUTION:
                return least
            ahead += max(gap / 2, STEP)
            if is_last:
                break
        ahead -= whole
    return least


@leaf
def _gap(shape: Shape, pose: Pose, column: int, row: int) -> float:
    frame = frame_of(pose)
    bound = least_distance(shape, frame, (column + 0.5, row + 0.5)) - HALF_DIAGONAL
    return bound if bound >= NEAR else cell_gap(shape, frame, column, row)


@inlined
def _outlined(shape: Shape, track: Track, column: int, row: int) -> bool:
    for k in range(len(track)):
        frame = frame_of(pose_at(track, k))
        bound = least_distance(shape, frame, (column + 0.5, row + 0.5)) - HALF_DIAGONAL
        if bound < OUTLINE_REACH and on_outline(shape, frame, column, row):
            return True
    return False
