"""A vehicle's `Body`: the final check of its paths."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import kernel
from gridplan_ros.base.recent import Recent
from gridplan_ros.costmap.costs import OVERHANG
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import distance, on_map, point_at, running_cost
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import poses_along
from gridplan_ros.robots.clear_cells import ClearCells
from gridplan_ros.robots.contact import CLOSING_IN, LEAST_WAY_OUT
from gridplan_ros.robots.polygon import NO_CELL, NO_OUTLINE, Rules, Space, fits, is_clear
from gridplan_ros.robots.shape import Shape, pose_at, shape_of
from gridplan_ros.robots.vehicle_way_out import (
    Others,
    WayOut,
    depth_allowed,
    keeps_to,
    others_around,
)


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

    def overhangs(self, search_map: SearchMap, poses: NDArray[np.float64]) -> bool:
        """See `Body`. A vehicle's never does."""
        return False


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
        depth = Rules(*depth_allowed(space, start, space.closing_in, 0.0))
        way_out = WayOut(depth, Others(*others_around(space, start, 0.0)))
        if not keeps_to(space, way_out, poses[: last + 1]):
            return np.inf
    if not is_clear(space, strict, poses[last:]):
        return np.inf
    return float(running_cost(space.costmap, poses)[-1])
