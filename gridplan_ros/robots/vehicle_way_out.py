"""How a vehicle may leave a *tight* start, at which its body does not fit. In cells.

The first stretch of its path is a *way out*. On it, the body goes little deeper into what it
touches at the start, and touches nothing else.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import inlined, kernel, leaf
from gridplan_ros.costmap.costs import OBSTACLE, Costmap
from gridplan_ros.costmap.regions import Index
from gridplan_ros.costmap.segments import AT_SOLID, HAIR, HALF_DIAGONAL, NEVER, on_map
from gridplan_ros.robots.clear_cells import Blocks, clear_blocks, is_set
from gridplan_ros.robots.contact import (
    CLEAR,
    HARD,
    SOFT,
    surface_cells,
    untouchable,
    window_around,
)
from gridplan_ros.robots.polygon import (
    CAUTION,
    NO_CELL,
    NO_OUTLINE,
    STEP,
    Flag,
    Rules,
    Space,
    gap_at,
    is_clear,
    least_gap,
)
from gridplan_ros.robots.shape import Shape, cell_gap, frame_of

DEEPEST = 0.4  # of the body's width. A start that overlaps more could leave through a wall.
DEPTH_ERROR = 0.3  # of `cell_gap`


class Others(NamedTuple):
    """The solid cells that a way out may not touch, as a small map of their own."""

    cost: NDArray[np.uint8]
    clear: Blocks
    corner: Index  # the map's column and row of its first cell
    least_gap: float


class WayOut(NamedTuple):
    """What a way out has to keep to."""

    depth: Rules  # on the whole map
    others: Others


NO_WAY_OUT = WayOut(
    Rules(np.inf, NEVER, 0.0, NO_OUTLINE, NO_CELL),
    Others(np.zeros((0, 0), np.uint8), np.zeros((0, 0), np.uint64), (0, 0), np.inf),
)


def way_out_from(space: Space, start: Pose, closing_in: float) -> WayOut:
    """For a search. The body may go `closing_in` deeper than it starts."""
    others = Others(*others_around(space, start, CAUTION))
    return WayOut(depth_rules(space, start, closing_in), others)


def depth_rules(space: Space, start: Pose, closing_in: float) -> Rules:
    """The same, but only for how deep it may go."""
    return Rules(*depth_allowed(space, start, closing_in, CAUTION))


@kernel
def keeps_to(space: Space, way_out: WayOut, poses: NDArray[np.float64]) -> bool:
    """Whether a stretch of path may be part of a way out."""
    if not is_clear(space, way_out.depth, poses):
        return False
    cost, clear, corner, gap = way_out.others
    shifted = poses.copy()
    for k in range(len(poses)):
        shifted[k, 0] -= corner[0]
        shifted[k, 1] -= corner[1]
    rules = Rules(gap, NEVER, 0.0, NO_OUTLINE, NO_CELL)
    return is_clear(_among(space, cost, clear), rules, shifted)


@leaf
def depth_allowed(
    space: Space, start: Pose, closing_in: float, caution: float
) -> tuple[float, np.int64, float, Flag, Index]:
    """The fields of `Rules`. No path keeps to those of a start that is too deep.

    One lone cell under the body does not count.
    """
    frame = frame_of(start)
    spared = NO_CELL
    gap, nearest = least_gap(space, frame, -np.inf, NO_OUTLINE, spared)
    if gap < 0 and _is_lone(space.clear, nearest):
        spared = nearest
        gap, _ = least_gap(space, frame, -np.inf, NO_OUTLINE, spared)
    is_too_deep = gap < -DEEPEST * space.shape.width - HALF_DIAGONAL
    allowed = np.inf if is_too_deep else _gap_allowed(gap, closing_in, caution)
    is_on_solid = space.costmap.cost[int(start[1]), int(start[0])] >= OBSTACLE
    return allowed, NEVER if is_on_solid else AT_SOLID, 0.0, NO_OUTLINE, spared


@kernel
def others_around(
    space: Space, start: Pose, caution: float
) -> tuple[NDArray[np.uint8], Blocks, Index, float]:
    """The fields of `Others`."""
    shape = space.shape
    corner, side = window_around(start[:2], space.way_out + shape.reach + shape.radius)
    hardness = _hardness(space, corner, side)
    pose = start[0] - corner[0], start[1] - corner[1], start[2]
    surface = surface_cells(hardness)
    cost = untouchable(hardness, surface, _touched(shape, pose, surface))
    clear = clear_blocks(cost)
    gap = gap_at(_among(space, cost, clear), pose)
    return cost, clear, corner, _gap_allowed(gap, 0.0, caution)


@inlined
def _gap_allowed(gap: float, closing_in: float, caution: float) -> float:
    """Given the gap at the start. A search asks with CAUTION, and the final check with none."""
    if gap < 0:
        return gap - closing_in - (HAIR if caution else DEPTH_ERROR + STEP + CAUTION)
    if gap < CAUTION + HAIR:
        return gap - HAIR if caution else -DEPTH_ERROR
    return caution


@kernel
def _among(space: Space, cost: NDArray[np.uint8], clear: Blocks) -> Space:
    costmap = Costmap(cost, space.costmap.penalty, space.costmap.blocked)
    return Space(costmap, clear, space.shape, space.outlined, space.way_out, space.closing_in)


@kernel
def _hardness(space: Space, corner: Index, side: int) -> NDArray[np.uint8]:
    cost = space.costmap.cost
    hardness = np.empty((side, side), np.uint8)
    for y in range(side):
        for x in range(side):
            column, row = corner[0] + x, corner[1] + y
            if is_set(space.clear, column, row):
                hardness[y, x] = CLEAR
            else:
                is_obstacle = on_map(cost, (column, row)) and cost[row, column] == OBSTACLE
                hardness[y, x] = HARD if is_obstacle else SOFT
    return hardness


@kernel
def _touched(shape: Shape, pose: Pose, surface: list[Index]) -> list[Index]:
    """The cells that the body overlaps. Those that it only abuts count if there are no others."""
    met = [cell for cell in surface if cell_gap(shape, frame_of(pose), cell[0], cell[1]) < 0]
    overlapped = [cell for cell in met if _overlaps_when_nudged(shape, pose, cell)]
    return overlapped if overlapped else met


@inlined
def _overlaps_when_nudged(shape: Shape, pose: Pose, cell: Index) -> bool:
    for dx, dy in ((HAIR, HAIR), (HAIR, -HAIR), (-HAIR, HAIR), (-HAIR, -HAIR)):
        if cell_gap(shape, frame_of((pose[0] + dx, pose[1] + dy, pose[2])), cell[0], cell[1]) >= 0:
            return False
    return True


@inlined
def _is_lone(clear: Blocks, cell: Index) -> bool:
    around = 0
    for row in range(cell[1] - 1, cell[1] + 2):
        for column in range(cell[0] - 1, cell[0] + 2):
            around += is_set(clear, column, row)
    return around == 8
