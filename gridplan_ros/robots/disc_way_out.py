"""How a round robot may leave a *tight* start, at which its body does not fit. In cells.

It may be found too near a wall, or just inside a keep-out zone. The first stretch of its path is
then a *way out*, which has rules of its own.
"""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, STRAIGHT
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel, leaf
from gridplan_ros.costmap.costs import INSCRIBED, OBSTACLE, OVERHANG, Costmap
from gridplan_ros.costmap.keepout import PlacedMask, in_zone
from gridplan_ros.costmap.segments import (
    AT_SOLID,
    HAIR,
    HALF_DIAGONAL,
    MARGIN,
    between,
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
from gridplan_ros.robots.contact import (
    HARD,
    SOFT,
    Window,
    in_window,
    surface_cells,
    untouchable,
    window_around,
)
from gridplan_ros.robots.disc import OVERLAP, DiscInCells, clear_cost, keeps_gap

DEPTH_FACTOR = 1.5  # a way out of an obstacle may be this many times as long as the shortest
JUST_PAST = 0.01
AT_INSCRIBED = np.int64(INSCRIBED)  # for `walk`


@leaf
def is_way_out(
    costmap: Costmap, disc: DiscInCells, others: Window, points: NDArray[np.float64], caution: float
) -> bool:
    """Whether a path's first `disc.way_out` cells, which are on the map, leave a tight start.

    It may leave the solid cells that it starts in, by a short way, and enters no others. It does
    not close in on them either, and the body keeps off the `others_around` the start.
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
        end = b if last == 1 else between(a, b, last)
        if last >= 0 and clear_cost(costmap, disc, a, end, caution) == np.inf:
            if not _keeps_off(costmap, disc, others, (a, end), caution):
                return False
        if first <= last:
            a, b = between(a, b, first), end
            if clear_cost(costmap, disc, a, b, caution) == np.inf:
                if walk(costmap, a, b, caution, AT_SOLID)[0] == np.inf:
                    return False
                if not keeps_gap(costmap, a, b, least_gap):
                    return False
        travelled += length
    return True


@kernel
def others_around(
    cost: NDArray[np.uint8], keepout: PlacedMask, disc: DiscInCells, start: Point
) -> Window:
    """What a way out may not touch, as costs: OBSTACLE for the body, and INSCRIBED for the centre.

    The latter are keep-out zones, unless it starts in one.
    """
    corner, side = window_around(start, disc.way_out + disc.full_radius)
    hardness = np.zeros((side, side), np.uint8)
    rows, columns = cells_around(cost, start, start, side // 2)
    for y in rows:
        for x in columns:
            if cost[y, x] >= OBSTACLE:
                hardness[y - corner[1], x - corner[0]] = HARD if cost[y, x] == OBSTACLE else SOFT
    surface = surface_cells(hardness)
    centre = start[0] - corner[0], start[1] - corner[1]
    reach = _contact_radius(disc) + HAIR
    touched = [cell for cell in surface if distance_to_cell(centre, cell[0], cell[1]) < reach]
    touched.append((int(centre[0]), int(centre[1])))
    others = untouchable(hardness, surface, touched)

    starts_in_zone = in_zone(keepout, int(start[0]), int(start[1]))
    for y in rows:
        for x in columns:
            cell = y - corner[1], x - corner[0]
            if others[cell] and _is_bare(cost, x, y):
                others[cell] = 0
            elif not (others[cell] or starts_in_zone) and in_zone(keepout, x, y):
                others[cell] = INSCRIBED
    return Window(others, corner)


@leaf
def is_in_a_filters_zone(cost: NDArray[np.uint8], point: Point) -> bool:
    """Whether lethal cells lead from a point to an edge of theirs that has no inscribed band.

    On a costmap, only that tells a keep-out zone from the wall that it is drawn against.
    """
    for k in range(STRAIGHT if cost_at(cost, point) == OBSTACLE else 0):
        beyond = point
        while on_map(cost, beyond) and cost_at(cost, beyond) == OBSTACLE:
            beyond = beyond[0] + STEPS[k][0], beyond[1] + STEPS[k][1]
        if on_map(cost, beyond) and cost_at(cost, beyond) == OVERHANG:
            return True
    return False


@inlined
def _is_bare(cost: NDArray[np.uint8], x: int, y: int) -> bool:
    """Whether a solid cell of a costmap has no inscribed band beside it, as a filter's zone has."""
    for k in range(STRAIGHT):
        beside = x + STEPS[k][0], y + STEPS[k][1]
        if on_map(cost, beside) and cost_at(cost, beside) == OVERHANG:
            return True
    return False


@inlined
def _contact_radius(disc: DiscInCells) -> float:
    """A costmap that was inflated elsewhere measures to a cell's centre, and not to its edge."""
    return (disc.radius or disc.full_radius - HALF_DIAGONAL) - OVERLAP


@leaf
def _keeps_off(
    costmap: Costmap, disc: DiscInCells, others: Window, ends: tuple[Point, Point], caution: float
) -> bool:
    a, b = in_window(others, ends[0]), in_window(others, ends[1])
    among = Costmap(others.cells, costmap.penalty, costmap.blocked)
    if walk(among, a, b, 0.0, AT_INSCRIBED)[0] == np.inf:
        return False
    return keeps_gap(among, a, b, _contact_radius(disc) + caution)


@inlined
def _length_inside(cost: NDArray[np.uint8], points: NDArray[np.float64], most: float) -> float:
    """How far a path stays in cells like its first one.

    It is infinite if the path leaves a filter's zone for an inscribed band, which is beyond a wall.
    """
    code = cost_at(cost, point_at(points, 0))
    length = 0.0
    for k in range(1, len(points)):
        a, b = point_at(points, k - 1), point_at(points, k)
        share = share_inside(cost, a, b, code)
        length += share * distance(a, b)
        if share < 1:
            outside = between(a, b, min(share + JUST_PAST / distance(a, b), 1.0))
            in_band = cost_at(cost, outside) == INSCRIBED
            return np.inf if in_band and is_in_a_filters_zone(cost, point_at(points, 0)) else length
        if length > most:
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
