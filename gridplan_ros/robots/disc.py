"""Whether a round robot fits along a segment. In cells."""

from typing import NamedTuple

import numpy as np

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import leaf
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.segments import (
    HAIR,
    MARGIN,
    between,
    cell_centre,
    cost_at,
    distance,
    gap_to_solid,
    walk,
)

OVERLAP = 3 * HAIR  # that MARGIN, being just under half a cell, may leave
PIECE = 4.0  # cells of a segment that are measured exactly at a time


class DiscInCells(NamedTuple):
    """What the kernels know of the robot."""

    radius: float  # 0 on a costmap that was inflated elsewhere, which alone says what is safe
    way_out: float  # the longest
    closing_in: float
    full_radius: float  # on any costmap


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
    fits = cost < np.inf and keeps_gap(costmap, a, b, disc.radius - OVERLAP + caution)
    return cost if fits else np.inf


@leaf
def keeps_gap(costmap: Costmap, a: Point, b: Point, gap: float) -> bool:
    """Whether a segment stays this far from every solid cell."""
    pieces = int(distance(a, b) / PIECE) + 1
    for k in range(pieces if gap > 0 else 0):
        begin, end = between(a, b, k / pieces), between(a, b, (k + 1) / pieces)
        if gap_to_solid(costmap.cost, begin, end, gap) < gap:
            return False
    return True


@leaf
def is_tight(costmap: Costmap, disc: DiscInCells, point: Point) -> bool:
    """Whether the body does not fit at a point, or on the way from there to its cell's centre."""
    if cost_at(costmap.cost, point) >= costmap.blocked:
        return True
    centre = cell_centre(point)
    if walk(costmap, point, centre, MARGIN, costmap.blocked)[0] < np.inf:
        return False
    return not keeps_gap(costmap, point, centre, disc.radius - OVERLAP + HAIR)
