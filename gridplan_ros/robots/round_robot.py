"""A round robot's `Body`: the final check of its paths. The kernels work in cells."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import kernel, leaf
from gridplan_ros.costmap.costs import INSCRIBED, OVERHANG, Costmap
from gridplan_ros.costmap.keepout import PlacedMask
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import (
    HALF_DIAGONAL,
    NEVER,
    between,
    cell_centre,
    cost_at,
    distance,
    gap_to_solid,
    on_map,
    point_at,
    walk,
)
from gridplan_ros.parameters import Parameters
from gridplan_ros.robots.contact import (
    CLOSING_IN,
    LEAST_WAY_OUT,
)
from gridplan_ros.robots.disc import DiscInCells, clear_cost, is_tight
from gridplan_ros.robots.disc_way_out import is_way_out, others_around

WAY_OUT_CELLS = 3  # beyond the robot's own need, for the grid's coarseness


class Disc:
    """A round `Body`."""

    def __init__(self, parameters: Parameters) -> None:
        self._radius = parameters.inscribed_radius
        self._in_cells: dict[tuple[float, bool], DiscInCells] = {}
        # Twice the radius leaves any corner of 60 degrees or more.
        self._way_out = max(2 * parameters.inscribed_radius, LEAST_WAY_OUT)

    def in_cells(self, search_map: SearchMap) -> DiscInCells:
        """Its sizes on a map."""
        resolution = search_map.grid.resolution
        key = resolution, search_map.is_inflated_elsewhere
        if known := self._in_cells.get(key):
            return known
        disc = DiscInCells(
            radius=0.0 if search_map.is_inflated_elsewhere else self._radius / resolution,
            way_out=self._way_out / resolution + WAY_OUT_CELLS,
            closing_in=min(CLOSING_IN / resolution, 1.0),
            full_radius=self._radius / resolution,
        )
        self._in_cells = {key: disc}
        return disc

    def safe_cost(self, search_map: SearchMap, poses: NDArray[np.float64]) -> float:
        """See `Body`."""
        costmap = Costmap(search_map.costmap.cost, search_map.costmap.penalty, INSCRIBED)
        points = search_map.cells_of(poses)
        cells = safe_cost(costmap, search_map.keepout, self.in_cells(search_map), points)
        return cells * search_map.grid.resolution

    def overhangs(self, search_map: SearchMap, poses: NDArray[np.float64]) -> bool:
        """See `Body`."""
        if not search_map.has_overhang:
            return False
        radius = self.in_cells(search_map).full_radius
        return _overhangs(search_map.costmap.cost, radius, search_map.cells_of(poses))


@leaf
def _overhangs(cost: NDArray[np.uint8], radius: float, points: NDArray[np.float64]) -> bool:
    """Nav2 measures to a lethal cell's centre. What only its edge is nearer to does not count."""
    for k in range(1, len(points)):
        a, b = point_at(points, k - 1), point_at(points, k)
        steps = int(distance(a, b)) + 1
        for step in range(steps):
            centre = cell_centre(between(a, b, (step + 1) / steps))
            if cost_at(cost, centre) != OVERHANG:
                continue
            gap = gap_to_solid(cost, centre, centre, radius)
            is_only_an_edge = radius - HALF_DIAGONAL <= gap < radius
            if not is_only_an_edge:
                return True
    return False


@kernel
def safe_cost(
    costmap: Costmap, keepout: PlacedMask, disc: DiscInCells, points: NDArray[np.float64]
) -> float:
    """The cost of a path of at least one point, which is infinite unless the path is safe."""
    for k in range(len(points)):
        if not on_map(costmap.cost, point_at(points, k)):
            return np.inf
    start, end = point_at(points, 0), point_at(points, len(points) - 1)
    if clear_cost(costmap, disc, end, end, 0.0) == np.inf:
        return np.inf
    left = disc.way_out if is_tight(costmap, disc, start) else 0.0
    if left:
        others = others_around(costmap.cost, keepout, disc, start)
        if not is_way_out(costmap, disc, others, points, 0.0):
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
