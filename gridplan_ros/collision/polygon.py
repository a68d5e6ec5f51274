"""Whether a vehicle's swept body fits along a path. The kernels work in cells.

The body keeps off solid cells and on the map, and the axle keeps out of blocked cells. A start that
breaks these rules is *tight*. The first stretch of its path is a *way out*, which has milder ones.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.clear_cells import (
    Blocks,
    ClearCells,
    blocks_between,
    is_set,
    rim,
    take_cell,
)
from gridplan_ros.collision.disc import CLOSING_IN, LEAST_WAY_OUT
from gridplan_ros.collision.segments import (
    AT_SOLID,
    HAIR,
    HALF_DIAGONAL,
    NEVER,
    distance,
    on_map,
    point_at,
    running_cost,
    walk,
)
from gridplan_ros.collision.shape import (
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
    shape_of,
)
from gridplan_ros.costmap.costs import OVERHANG, Costmap
from gridplan_ros.costmap.regions import BLOCK, Index
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.geometry import Pose
from gridplan_ros.jit import inlined, kernel, leaf
from gridplan_ros.parameters import Parameters
from gridplan_ros.plan import poses_along
from gridplan_ros.recent import Recent

# A sweep measures the gap, and moves on by that much and a STEP. So between two measurements the
# gap may fall a STEP below what was asked. A search asks for CAUTION, and the final check for 0.
STEP = 0.02
CAUTION = 0.03
HORIZON = 10.0  # no wider gap is measured
EXACT_WITHIN = 0.75  # a wider one is only bounded from below
ROUGH_BEYOND = 4.0  # and one wider than this by whole blocks

DEEPEST = 0.4  # of the body's width. A start that overlaps more could leave through a wall.
DEPTH_ERROR = 0.3  # of `cell_gap`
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


class Polygon:
    """The `Body` of a vehicle: a polygon, or a disc that cannot turn on the spot."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._clear = ClearCells()
        self._shapes: Recent[Shape] = Recent(1)

    def space(self, search_map: SearchMap) -> Space:
        """What the kernels need."""
        resolution = search_map.grid.resolution
        shape = self._shapes.get(resolution)
        if shape is None:
            shape = shape_of(self._parameters, resolution)
            self._shapes.put(resolution, shape)
        return Space(
            search_map.costmap,
            self._clear.of(search_map),
            shape,
            outlined=bool(self._parameters.footprint) and not self._parameters.inflate,
            way_out=max(shape.length, LEAST_WAY_OUT / resolution),
            closing_in=min(CLOSING_IN / resolution, 1.0),
        )

    def safe_cost(self, search_map: SearchMap, poses: NDArray[np.float64]) -> float:
        """See `Body`. Points without a yaw face along the path."""
        if poses.shape[1] == 2:
            poses = poses_along(poses, None, None)
        if not np.isfinite(poses).all():
            return math.inf
        path = poses_on_grid(search_map, poses)
        return _safe_cost(self.space(search_map), path) * search_map.grid.resolution


def poses_on_grid(search_map: SearchMap, poses: NDArray[np.float64]) -> NDArray[np.float64]:
    """Poses of the map's frame, in cells and with the grid's yaw."""
    placed_poses = np.empty((len(poses), 3))
    placed_poses[:, :2] = search_map.cells_of(poses)
    placed_poses[:, 2] = poses[:, 2] - search_map.grid.origin[2]
    return placed_poses


@kernel
def _safe_cost(space: Space, poses: NDArray[np.float64]) -> float:
    strict = Rules(0.0, np.int64(OVERHANG), 0.0, NO_OUTLINE, NO_CELL)
    start = pose_at(poses, 0)
    if not on_map(space.costmap.cost, start[:2]):
        return np.inf
    last = 0  # the last pose of the way out
    if not fits(space, start):
        travelled = 0.0
        while last + 1 < len(poses) and travelled <= space.way_out:
            last += 1
            travelled += distance(point_at(poses, last - 1), point_at(poses, last))
        last -= travelled > space.way_out
        lenient = way_out_rules(space, start, space.closing_in, 0.0)
        if not is_clear(space, lenient, poses[: last + 1]):
            return np.inf
    if not is_clear(space, strict, poses[last:]):
        return np.inf
    return float(running_cost(space.costmap, poses)[-1])


@inlined
def search_rules(space: Space) -> Rules:
    """With enough to spare that a path passes the final check, however its poses round."""
    return Rules(CAUTION, np.int64(OVERHANG), HAIR, space.outlined, NO_CELL)


@leaf
def way_out_rules(space: Space, start: Pose, closing_in: float, caution: float) -> Rules:
    """The body may overlap solid cells as deeply as it does at the start, and `closing_in` more.

    One lone cell under it does not count. No path keeps to the rules of a start that is too deep.
    """
    frame = frame_of(start)
    spared = NO_CELL
    gap, nearest = _gap(space, frame, -np.inf, NO_OUTLINE, spared)
    if gap < 0 and _is_lone(space.clear, nearest):
        spared = nearest
        gap, _ = _gap(space, frame, -np.inf, NO_OUTLINE, spared)
    if gap < -DEEPEST * space.shape.width - HALF_DIAGONAL:
        least_gap = np.inf
    elif gap < 0:
        least_gap = gap - closing_in - (HAIR if caution else DEPTH_ERROR + STEP + CAUTION)
    elif gap < CAUTION + HAIR:
        least_gap = gap - HAIR if caution else -DEPTH_ERROR
    else:
        least_gap = caution
    is_on_solid = not is_set(space.clear, int(start[0]), int(start[1]))
    return Rules(least_gap, NEVER if is_on_solid else AT_SOLID, 0.0, NO_OUTLINE, spared)


@inlined
def _is_lone(clear: Blocks, cell: Index) -> bool:
    around = 0
    for row in range(cell[1] - 1, cell[1] + 2):
        for column in range(cell[0] - 1, cell[0] + 2):
            around += is_set(clear, column, row)
    return around == 8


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
    return _gap(space, frame_of(pose), -np.inf, NO_OUTLINE, NO_CELL)[0]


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
    gap, _ = _gap(space, frame_of(pose), rules.least_gap, outlined, rules.spared)
    return gap - rules.least_gap


@leaf
def _gap(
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
