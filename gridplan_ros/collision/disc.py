"""Whether a round robot fits along a path. The kernels work in cells.

A robot may be found where it does not fit: too near a wall, or just inside a keep-out zone. Such a
start is *tight*, and the first stretch of its path is a *way out*, which has rules of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.segments import (
    AT_SOLID,
    HAIR,
    MARGIN,
    NEVER,
    between,
    cell_centre,
    cells_around,
    cost_at,
    distance,
    distance_to_cell,
    gap_to_solid,
    on_map,
    point_at,
    share_inside,
    walk,
)
from gridplan_ros.costmap.costs import INSCRIBED, OBSTACLE, Costmap
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.geometry import Point
from gridplan_ros.jit import inlined, leaf
from gridplan_ros.parameters import Parameters

LEAST_WAY_OUT = 0.5  # metres
WAY_OUT_CELLS = 3  # more, for the grid's coarseness
CLOSING_IN = 0.05  # metres, and one cell at most, by which a way out may near a solid cell
DEPTH_FACTOR = 1.5  # a way out of an obstacle may be this many times as long as the shortest
OVERLAP = 3 * HAIR  # that MARGIN, being just under half a cell, may leave
PIECE = 4.0  # cells of a segment that are measured exactly at a time
JUST_PAST = 0.01


class DiscInCells(NamedTuple):
    """What the kernels know of the robot."""

    radius: float  # 0 on a costmap that was inflated elsewhere, which alone says what is safe
    way_out: float  # the longest
    closing_in: float
    full_radius: float  # on any costmap


class Disc:
    """A round `Body`."""

    def __init__(self, parameters: Parameters) -> None:
        self._radius = parameters.inscribed_radius if parameters.inflate else 0.0
        self._full_radius = parameters.inscribed_radius
        self._in_cells: dict[float, DiscInCells] = {}
        # Twice the radius leaves any corner of 60 degrees or more.
        self._way_out = max(2 * parameters.inscribed_radius, LEAST_WAY_OUT)

    def in_cells(self, resolution: float) -> DiscInCells:
        """Its sizes on a map."""
        if known := self._in_cells.get(resolution):
            return known
        disc = DiscInCells(
            radius=self._radius / resolution,
            way_out=self._way_out / resolution + WAY_OUT_CELLS,
            closing_in=min(CLOSING_IN / resolution, 1.0),
            full_radius=self._full_radius / resolution,
        )
        self._in_cells = {resolution: disc}
        return disc

    def safe_cost(self, search_map: SearchMap, poses: NDArray[np.float64]) -> float:
        """See `Body`."""
        resolution = search_map.grid.resolution
        costmap = Costmap(search_map.costmap.cost, search_map.costmap.penalty, INSCRIBED)
        points = search_map.cells_of(poses)
        return safe_cost(costmap, self.in_cells(resolution), points) * resolution


@leaf
def clear_cost(costmap: Costmap, disc: DiscInCells, a: Point, b: Point, caution: float) -> float:
    """A segment's cost, or infinity if it enters a blocked cell or the body touches a solid one.

    A search asks with a `caution` of HAIR, so that its result passes the final check, which asks
    with none, however the points round.
    """
    cost, _ = walk(costmap, a, b, MARGIN, costmap.blocked)
    if cost < np.inf:
        return cost
    cost, _ = walk(costmap, a, b, caution, costmap.blocked)
    fits = cost < np.inf and _keeps_gap(costmap, a, b, disc.radius - OVERLAP + caution)
    return cost if fits else np.inf


@leaf
def _keeps_gap(costmap: Costmap, a: Point, b: Point, gap: float) -> bool:
    pieces = int(distance(a, b) / PIECE) + 1
    for k in range(pieces if gap > 0 else 0):
        begin, end = between(a, b, k / pieces), between(a, b, (k + 1) / pieces)
        if gap_to_solid(costmap.cost, begin, end, gap) < gap:
            return False
    return True


@leaf
def safe_cost(costmap: Costmap, disc: DiscInCells, points: NDArray[np.float64]) -> float:
    """The cost of a path of at least one point, which is infinite unless the path is safe."""
    for k in range(len(points)):
        if not on_map(costmap.cost, point_at(points, k)):
            return np.inf
    start, end = point_at(points, 0), point_at(points, len(points) - 1)
    if clear_cost(costmap, disc, end, end, 0.0) == np.inf:
        return np.inf
    left = disc.way_out if is_tight(costmap, disc, start) else 0.0
    if left and not is_way_out(costmap, disc, points, 0.0):
        return np.inf
    total = 0.0
    for k in range(1, len(points)):
        a, b = point_at(points, k - 1), point_at(points, k)
        if left > 0:
            length = distance(a, b)
            judged = b if length <= left else between(a, b, left / length)
            total += walk(costmap, a, judged, 0.0, NEVER)[0]
            a = judged
            left -= length
        if left <= 0:
            total += clear_cost(costmap, disc, a, b, 0.0)
    return total


@leaf
def is_tight(costmap: Costmap, disc: DiscInCells, point: Point) -> bool:
    """Whether the body does not fit at a point, or on the way from there to its cell's centre."""
    if cost_at(costmap.cost, point) >= costmap.blocked:
        return True
    centre = cell_centre(point)
    if walk(costmap, point, centre, MARGIN, costmap.blocked)[0] < np.inf:
        return False
    return not _keeps_gap(costmap, point, centre, disc.radius - OVERLAP + HAIR)


@leaf
def is_way_out(
    costmap: Costmap, disc: DiscInCells, points: NDArray[np.float64], caution: float
) -> bool:
    """Whether a path's first `disc.way_out` cells, which are on the map, leave a tight start.

    It may leave the solid cells that it starts in, by a short way, and enters no others. It does
    not close in on them either.
    """
    start = point_at(points, 0)
    begin = 0.0  # how far along the path it is out of solid cells
    if cost_at(costmap.cost, start) >= OBSTACLE:
        begin = _length_inside(costmap.cost, points, disc.way_out)
        if begin + caution > _most_inside(costmap.cost, start, disc.way_out):
            return False
        begin += JUST_PAST - caution
    least_gap = gap_to_solid(costmap.cost, start, start, disc.way_out) - disc.closing_in + caution
    travelled = 0.0
    for k in range(1, len(points)):
        a, b = point_at(points, k - 1), point_at(points, k)
        length = max(distance(a, b), 1e-12)
        first = max(begin - travelled, 0.0) / length
        last = min(disc.way_out - travelled, length) / length
        if first <= last:
            a, b = between(a, b, first), b if last == 1 else between(a, b, last)
            if clear_cost(costmap, disc, a, b, caution) == np.inf:
                if walk(costmap, a, b, caution, AT_SOLID)[0] == np.inf:
                    return False
                if not _keeps_gap(costmap, a, b, least_gap):
                    return False
        travelled += length
    return True


@inlined
def _length_inside(cost: NDArray[np.uint8], points: NDArray[np.float64], most: float) -> float:
    """How far a path stays in cells like its first one."""
    code = cost_at(cost, point_at(points, 0))
    length = 0.0
    for k in range(1, len(points)):
        a, b = point_at(points, k - 1), point_at(points, k)
        share = share_inside(cost, a, b, code)
        length += share * distance(a, b)
        if share < 1 or length > most:
            return length
    return np.inf


@inlined
def _most_inside(cost: NDArray[np.uint8], start: Point, way_out: float) -> float:
    """How long a way out may stay in solid cells. A longer one would pass through a wall."""
    if cost_at(cost, start) != OBSTACLE or _is_lone(cost, start):
        return way_out
    depth = way_out
    rows, columns = cells_around(cost, start, start, way_out)
    for y in rows:
        for x in columns:
            if cost[y, x] < OBSTACLE:
                depth = min(depth, distance_to_cell(start, x, y))
    return min(DEPTH_FACTOR * depth + MARGIN, way_out)


@inlined
def _is_lone(cost: NDArray[np.uint8], point: Point) -> bool:
    obstacles = 0
    rows, columns = cells_around(cost, point, point, 1.0)
    for y in rows:
        for x in columns:
            obstacles += cost[y, x] == OBSTACLE
    return obstacles == 1
