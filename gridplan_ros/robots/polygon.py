"""Whether a vehicle's swept body fits along a path. The kernels work in cells.

The body keeps off solid cells and on the map, and the axle keeps out of blocked cells.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import inlined, leaf
from gridplan_ros.costmap.costs import OVERHANG, Costmap
from gridplan_ros.costmap.regions import BLOCK, Index
from gridplan_ros.costmap.segments import (
    HAIR,
    HALF_DIAGONAL,
    walk,
)
from gridplan_ros.robots.clear_cells import (
    Blocks,
    blocks_between,
    is_set,
    rim,
    take_cell,
)
from gridplan_ros.robots.shape import (
    OUTLINE_REACH,
    Frame,
    Shape,
    cell_gap,
    corner_at,
    frame_of,
    least_distance,
    motion,
    on_outline,
    placed,
    pose_at,
    pose_between,
)

# A sweep measures the gap, and moves on by that much and a STEP. So between two measurements the
# gap may fall a STEP below what was asked. A search asks for CAUTION, and the final check for 0.
STEP = 0.02
CAUTION = 0.03
HORIZON = 10.0  # no wider gap is measured
EXACT_WITHIN = 0.75  # a wider one is only bounded from below
ROUGH_BEYOND = 4.0  # and one wider than this by whole blocks

NO_CELL = (-BLOCK - 1, -BLOCK - 1)
NO_OUTLINE = np.False_  # typed, or numba would compile its callees once more for the constant

Flag = bool | np.bool_


class Space(NamedTuple):
    """A vehicle on one version of a map."""

    costmap: Costmap
    clear: Blocks
    shape: Shape
    outlined: bool  # whether Nav2 will judge the poses by the cells under the footprint's outline
    way_out: float  # the longest
    closing_in: float  # how much deeper than its start a way out may go, if it has to


class Rules(NamedTuple):
    """What a stretch of path has to keep to."""

    least_gap: float
    axle_below: np.int64  # the least cost of a cell that the axle keeps out of
    axle_margin: float
    outlined: Flag
    spared: Index  # a solid cell that does not count


@inlined
def search_rules(space: Space) -> Rules:
    """With enough to spare that a path passes the final check, however its poses round."""
    return Rules(CAUTION, np.int64(OVERHANG), HAIR, space.outlined, NO_CELL)


@leaf
def fits(space: Space, pose: Pose) -> bool:
    """Whether a search may use a pose."""
    rules = search_rules(space)
    point = pose[0], pose[1]
    if walk(space.costmap, point, point, rules.axle_margin, rules.axle_below)[0] == np.inf:
        return False
    return _room(space, rules, pose, rules.outlined) >= 0


@leaf
def gap_at(space: Space, pose: Pose) -> float:
    """A lower bound on the gap to solid cells, which is exact when it is small."""
    return least_gap(space, frame_of(pose), -np.inf, NO_OUTLINE, NO_CELL)[0]


@leaf
def is_clear(space: Space, rules: Rules, poses: NDArray[np.float64]) -> bool:
    """Whether the body keeps to the rules at these poses, and all the way between them."""
    a = pose_at(poses, 0)
    room = _room(space, rules, a, NO_OUTLINE)  # how far any point of the body can move from here
    if room < 0:
        return False
    for k in range(min(len(poses) - 1, 1), len(poses)):
        b = pose_at(poses, k)
        if not _axle_is_clear(space.costmap, rules, a, b):
            return False
        whole = left = motion(space.shape, a, b)
        while room + STEP < left:
            left -= room + STEP
            room = _room(space, rules, pose_between(a, b, 1 - left / whole), NO_OUTLINE)
            if room < 0:
                return False
        room -= left
        if rules.outlined and room < OUTLINE_REACH:
            room = _room(space, rules, b, rules.outlined)
            if room < 0:
                return False
        a = b
    return True


@inlined
def _axle_is_clear(costmap: Costmap, rules: Rules, a: Pose, b: Pose) -> bool:
    return bool(walk(costmap, a[:2], b[:2], rules.axle_margin, rules.axle_below)[0] < np.inf)


@inlined
def _room(space: Space, rules: Rules, pose: Pose, outlined: Flag) -> float:
    gap, _ = least_gap(space, frame_of(pose), rules.least_gap, outlined, rules.spared)
    return gap - rules.least_gap


@leaf
def least_gap(
    space: Space, frame: Frame, give_up: float, outlined: Flag, spared: Index
) -> tuple[float, Index]:
    """A lower bound on the gap to solid cells that is exact when small, and the cell that it is to.

    It returns as soon as the gap is known to be below `give_up`.
    """
    shape = space.shape
    middle_x, middle_y = placed(frame, shape.middle)
    cos, sin = abs(frame[2]), abs(frame[3])
    across = cos * shape.half_size[0] + sin * shape.half_size[1] + shape.radius + HORIZON
    upwards = sin * shape.half_size[0] + cos * shape.half_size[1] + shape.radius + HORIZON
    gap = HORIZON
    nearest = NO_CELL
    for y in blocks_between(space.clear, 0, middle_y - upwards, middle_y + upwards):
        for x in blocks_between(space.clear, 1, middle_x - across, middle_x + across):
            cells = rim(space.clear, x, y)
            if not cells:
                continue
            centre = (x + 0.5) * BLOCK, (y + 0.5) * BLOCK
            bound = least_distance(shape, frame, centre) - BLOCK * HALF_DIAGONAL
            if bound > max(min(gap, ROUGH_BEYOND), EXACT_WITHIN):
                gap = min(gap, bound)
                continue
            while cells:
                column, row, cells = take_cell(cells, x, y)
                bound = least_distance(shape, frame, (column + 0.5, row + 0.5)) - HALF_DIAGONAL
                if bound > EXACT_WITHIN:
                    gap = min(gap, bound)
                elif (column, row) != spared:
                    exact = cell_gap(shape, frame, column, row)
                    if outlined and exact < OUTLINE_REACH and on_outline(shape, frame, column, row):
                        exact = min(exact, 0.0)
                    if exact < gap:
                        gap, nearest = exact, (column, row)
                    if gap < give_up:
                        return gap, nearest
    corner_x, corner_y = corner_at(shape, frame, 0)
    cell = math.floor(corner_x), math.floor(corner_y)
    is_buried = gap > 0 and cell != spared and not is_set(space.clear, *cell)
    return -np.inf if is_buried else gap, nearest
