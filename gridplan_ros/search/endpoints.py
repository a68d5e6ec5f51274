"""Ends where the robot does not fit: exits for a start, and a stand-in for a goal. In cells.

Both look at cells in growing square rings, so they stop as soon as no nearer one can come.
"""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.costmap.costs import INSCRIBED, OBSTACLE, Costmap
from gridplan_ros.costmap.keepout import PlacedMask
from gridplan_ros.costmap.regions import Regions, component_at
from gridplan_ros.costmap.segments import (
    AT_SOLID,
    HAIR,
    between,
    cell_centre,
    cost_at,
    distance,
    on_map,
    put_point,
    share_inside,
    walk,
)
from gridplan_ros.robots.contact import Window
from gridplan_ros.robots.disc import DiscInCells
from gridplan_ros.robots.disc_way_out import (
    JUST_PAST,
    is_in_a_filters_zone,
    is_way_out,
    others_around,
)

NOWHERE = (-1.0, -1.0)
EXIT_SLACK = 2.0  # an exit may be this much farther than the nearest, to reach the goal's side


@kernel
def way_out_to(costmap: Costmap, start: Point, exit_point: Point) -> NDArray[np.float64]:
    """A straight way out. From the very edge of a solid cell it first steps to its own centre."""
    _, worst = walk(costmap, start, start, 2 * HAIR, AT_SOLID)
    beside_solid = cost_at(costmap.cost, start) < OBSTACLE <= worst
    points = np.empty((3, 2))
    put_point(points, 0, start)
    put_point(points, 1, cell_centre(start) if beside_solid else start)
    put_point(points, 2, exit_point)
    return points


@kernel
def exits(
    costmap: Costmap, keepout: PlacedMask, disc: DiscInCells, start: Point, limit: Limit
) -> NDArray[np.float64]:
    """The nearest free cell centres that a way out can reach, each as distance, x and y."""
    in_solid = cost_at(costmap.cost, start) >= OBSTACLE
    slack = 0.0 if in_solid else EXIT_SLACK  # the goal's side may be the far side of a wall
    farthest = disc.way_out - 1.0
    others = others_around(costmap.cost, keepout, disc, start)
    found = []
    ring = 0
    while ring - 0.5 <= farthest:
        for k in range(ring_length(ring)):
            point = ring_cell(start, ring, k)
            away = distance(start, point)
            if away > farthest or not _is_free(costmap, point):
                continue
            if expired(limit):
                return np.empty((0, 3))
            if _is_exit(costmap, disc, others, start, point):
                found.append((away, point[0], point[1]))
                farthest = min(farthest, away + slack)
        ring += 1
    near = np.empty((len(found), 3))
    count = 0
    for away, x, y in found:
        if away <= farthest:
            near[count, 0], near[count, 1], near[count, 2] = away, x, y
            count += 1
    return near[:count]


@kernel
def _is_exit(
    costmap: Costmap, disc: DiscInCells, others: Window, start: Point, point: Point
) -> bool:
    points = way_out_to(costmap, start, point)
    beside_solid = (points[1, 0], points[1, 1]) != start
    if not beside_solid:
        return is_way_out(costmap, disc, others, points, HAIR)
    # No caution is possible on the first step, and none is needed inside one cell.
    return is_way_out(costmap, disc, others, points, 0.0) and is_way_out(
        costmap, disc, others, points[1:], HAIR
    )


@kernel
def stand_in(
    costmap: Costmap, regions: Regions, component: int, goal: Point, tolerance: float, limit: Limit
) -> Point:
    """The component's nearest cell centre that no wall parts from a blocked goal, or NOWHERE."""
    best = NOWHERE
    in_zone = is_in_a_filters_zone(costmap.cost, goal)
    farthest = min(tolerance, float(sum(costmap.cost.shape)))
    ring = 0
    while ring - 0.5 <= farthest and not expired(limit):
        for k in range(ring_length(ring)):
            point = ring_cell(goal, ring, k)
            if not _is_free(costmap, point) or component_at(regions, *point) != component:
                continue
            away = distance(goal, point)
            if away <= farthest and no_wall_between(costmap, goal, point, in_zone):
                best = point
                farthest = away - 1e-9
            elif k % 64 == 0 and expired(limit):
                break
        ring += 1
    return best


@inlined
def no_wall_between(costmap: Costmap, goal: Point, point: Point, in_zone: bool) -> bool:
    """The line may leave the solid cells that the goal is in, but enters no others.

    From a filter's zone it may not come out in an inscribed band, which lies beyond a wall.
    """
    code = cost_at(costmap.cost, goal)
    if code >= OBSTACLE:
        share = share_inside(costmap.cost, goal, point, code)
        goal = between(goal, point, min(share + JUST_PAST / distance(goal, point), 1.0))
        if in_zone and cost_at(costmap.cost, goal) == INSCRIBED:
            return False
    return bool(walk(costmap, goal, point, 0.0, AT_SOLID)[0] < np.inf)


@inlined
def _is_free(costmap: Costmap, point: Point) -> bool:
    return on_map(costmap.cost, point) and cost_at(costmap.cost, point) < costmap.blocked


@inlined
def ring_length(ring: int) -> int:
    """How many cells `ring_cell` has for a ring."""
    return max(8 * ring, 1)


@inlined
def ring_cell(around: Point, ring: int, k: int) -> Point:
    """The centre of cell k of those that are `ring` cells from a point's, along either axis."""
    side, along = divmod(k, max(2 * ring, 1))
    dx, dy = along - ring, -ring
    for _ in range(side):
        dx, dy = -dy, dx
    x, y = cell_centre(around)
    return x + dx, y + dy
