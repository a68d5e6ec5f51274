"""An occupancy grid placed in the world."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.base.geometry import Coordinate, as_points, turned
from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import OCCUPIED, UNKNOWN_OCCUPANCY, check_size


class GridMap:
    """Cells as in nav_msgs/OccupancyGrid: int8 [row, column], with row 0 at the origin.

    `origin` is the pose (x, y, yaw) of the outer corner of cell [0, 0]. An int8 array is shared,
    not copied; a Planner keeps a copy of its own.
    """

    def __init__(
        self, occupancy: ArrayLike, resolution: float, origin: Sequence[float] = (0.0, 0.0, 0.0)
    ) -> None:
        self.occupancy = self._as_cells(_as_array(occupancy))
        try:
            self.resolution = float(resolution)
            x, y, yaw = (float(value) for value in origin)
        except (TypeError, ValueError):
            raise MapError(
                "a map needs a number as its resolution and (x, y, yaw) as its origin, "
                f"not {resolution!r} and {origin!r}"
            ) from None
        if not 0 < self.resolution < math.inf:
            raise MapError(f"the map's resolution must be above zero and finite, not {resolution}")
        if not math.isfinite(x + y + yaw):
            raise MapError(f"the map's origin must be finite, not {(x, y, yaw)}")
        self.origin = (x, y, yaw)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> GridMap:
        """Read a map_server YAML file and its image."""
        from gridplan_ros.maps.map_server import read_map  # only files need Pillow and PyYAML

        if not isinstance(path, (str, os.PathLike)):
            raise MapError(f"a map is loaded by its file's path, not by a {type(path).__name__}")
        return read_map(path, cls)

    def to_cell(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        """Map-frame metres as a (column, row) position. Cell [0, 0] spans 0 to 1."""
        along, across = turned(x - self.origin[0], y - self.origin[1], -self.origin[2])
        return along / self.resolution, across / self.resolution

    def to_cells(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """The same, for points [n, 2] or poses."""
        return as_points(*self.to_cell(points[:, 0], points[:, 1]))

    def to_metres(self, cells: NDArray[np.float64]) -> NDArray[np.float64]:
        """The inverse of `to_cells`."""
        metres = cells * self.resolution
        x, y = turned(metres[:, 0], metres[:, 1], self.origin[2])
        return as_points(x + self.origin[0], y + self.origin[1])

    def as_bytes(self) -> NDArray[np.uint8]:
        """The cells as a read-only view: one array type for every map, so one compiled kernel."""
        values = self.occupancy.view(np.uint8)
        values.flags.writeable = False
        return values

    def __repr__(self) -> str:
        height, width = self.occupancy.shape
        size = f"{width} x {height} cells of {self.resolution:g} m"
        return f"{type(self).__name__}({size}, origin={self.origin})"

    @staticmethod
    def _as_cells(cells: NDArray[Any]) -> NDArray[Any]:
        if cells.dtype.kind not in "iu":
            raise MapError(f"occupancy must hold integers from -1 to 100, not {cells.dtype}")
        if cells.dtype != np.int8 and (cells.min() < UNKNOWN_OCCUPANCY or cells.max() > OCCUPIED):
            raise MapError(f"occupancy must run from -1 to 100, not {cells.min()} to {cells.max()}")
        return np.ascontiguousarray(cells, dtype=np.int8)


class CostGrid(GridMap):
    """A live Nav2 costmap: uint8 costs at all 256 levels. Plan on it with `inflate=False`."""

    @staticmethod
    def _as_cells(cells: NDArray[Any]) -> NDArray[Any]:
        if cells.dtype != np.uint8:
            raise MapError(f"costs must be of type uint8, not {cells.dtype}")
        return np.ascontiguousarray(cells)


def _as_array(occupancy: ArrayLike) -> NDArray[Any]:
    try:
        cells = np.asarray(occupancy)
    except ValueError as error:
        raise MapError(f"occupancy is not a rectangular array: {error}") from None
    if cells.ndim != 2:
        raise MapError(f"occupancy must be a [row, column] array, not one of shape {cells.shape}")
    check_size(cells.shape[1], cells.shape[0])
    return cells
