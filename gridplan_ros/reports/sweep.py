"""The truth about a vehicle's path, worked out with SciPy and with none of the planner's code."""

import json
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.parameters import Parameters

SAMPLE = 0.1  # cells that any point of the body moves between two samples, at most
TOUCH = 1e-6  # cells of overlap that are rounding
SLIDE = 1e-5  # metres
BATCH = 2000


class Verdict(NamedTuple):
    """What is wrong with a path, and how it drives."""

    collides: bool
    breaks_radius: bool
    slides: bool  # sideways, or backwards where that is not allowed
    reversed_length: float  # metres
    cusps: int

    @property
    def is_drivable(self) -> bool:
        """Whether nothing is wrong."""
        return not (self.collides or self.breaks_radius or self.slides)


class SweepOracle:
    """Lays the body on the map, at poses so close together that nothing slips between them."""

    def __init__(self, grid: GridMap, parameters: Parameters) -> None:
        self.grid = grid
        self.parameters = parameters
        values = grid.occupancy
        if isinstance(grid, CostGrid):
            walls, unknown = values == 254, values == 255
        else:
            walls = values >= (parameters.occupied_threshold if parameters.inflate else 100)
            unknown = values < 0
        width = np.clip(math.ceil(0.2 / grid.resolution - 1e-6), 2, 32)
        self.solid = walls.copy()
        if unknown.any() and not parameters.allow_unknown:
            self.solid |= ndimage.binary_opening(unknown, np.ones((width, width)))
        self._framed = np.pad(self.solid, 1, constant_values=True)
        rim = self._framed & ndimage.binary_dilation(~self._framed)
        self._rim = KDTree(np.argwhere(rim)[:, ::-1] - 0.5)
        self._corners = np.array(json.loads(parameters.footprint or "[[0, 0]]")) / grid.resolution
        self._radius = 0.0 if parameters.footprint else parameters.robot_radius / grid.resolution
        self._reach = float(np.hypot(*self._corners.T).max())

    def verdict(self, poses: NDArray[np.float64]) -> Verdict:
        """For poses [n, 3] in the map's frame."""
        steps = np.diff(poses[:, :2], axis=0) @ np.array([1, 1j])
        turns = np.angle(np.exp(1j * np.diff(poses[:, 2])))
        seen = steps * np.exp(-1j * (poses[:-1, 2] + turns / 2))  # an arc's chord points this way
        is_reverse = seen.real < -SLIDE
        slides = (abs(seen.imag) > SLIDE).any() or (
            is_reverse.any() and not self.parameters.allow_reverse
        )
        least_chords = 2 * self.parameters.minimum_turning_radius * np.sin(abs(turns) / 2)
        gears = is_reverse[abs(seen.real) > SLIDE]
        return Verdict(
            collides=bool(self.collisions(self._samples(poses, steps, turns)).any()),
            breaks_radius=bool((abs(steps) < least_chords - SLIDE).any()),
            slides=bool(slides),
            reversed_length=float(abs(steps)[is_reverse].sum()),
            cusps=int((gears[1:] != gears[:-1]).sum()),
        )

    def _samples(
        self, poses: NDArray[np.float64], steps: NDArray[np.complex128], turns: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        motion = abs(steps) / self.grid.resolution + self._reach * abs(turns)
        along = np.append(0, np.cumsum(motion + 1e-9))
        at = np.union1d(along, np.arange(0, along[-1], SAMPLE))
        yaws = poses[0, 2] + np.append(0, np.cumsum(turns))
        return np.column_stack([np.interp(at, along, axis) for axis in (*poses.T[:2], yaws)])

    def collisions(self, poses: NDArray[np.float64], margin: float = 0.0) -> NDArray[np.bool_]:
        """At which poses the body overlaps a solid cell or leaves the map.

        With a margin, each solid cell is that many metres larger on every side.
        """
        batches = np.array_split(poses, len(poses) // BATCH + 1)
        half = 0.5 + margin / self.grid.resolution - TOUCH
        return np.concatenate([self._collisions(batch, half) for batch in batches])

    def _collisions(self, poses: NDArray[np.float64], half: float) -> NDArray[np.bool_]:
        axles = self.grid.to_cells(poses[:, :2]) @ np.array([1, 1j])
        facing = np.exp(1j * (poses[:, 2] - self.grid.origin[2]))
        outline = self._corners @ np.array([1, 1j])
        corners = axles[:, None] + facing[:, None] * outline
        height, width = self.solid.shape
        rows = np.floor(corners[:, 0].imag.clip(-1, height)).astype(int) + 1
        columns = np.floor(corners[:, 0].real.clip(-1, width)).astype(int) + 1
        hit: NDArray[np.bool_] = self._framed[rows, columns]

        middles = corners.mean(1)
        around = abs(outline - outline.mean()).max() + self._radius + half * math.sqrt(2)
        near = KDTree(np.column_stack([middles.real, middles.imag])).sparse_distance_matrix(
            self._rim, around, output_type="ndarray"
        )
        cells = self._rim.data[near["j"]] @ np.array([1, 1j])
        hit[near["i"][self.overlaps(corners[near["i"]] - cells[:, None], half)]] = True
        return hit

    def overlaps(self, corners: NDArray[np.complex128], half: float) -> NDArray[np.bool_]:
        """Whether each polygon, a row of corners, overlaps the square `half` about the origin."""
        if self._radius or corners.shape[1] == 1:
            x, y = (np.maximum(abs(axis[:, 0]) - half, 0) for axis in (corners.real, corners.imag))
            return np.asarray(np.hypot(x, y) <= self._radius)
        ends = np.roll(corners, 1, axis=1)
        # Clip each edge to the square. If none is left, the square is wholly inside or outside.
        enter, leave = np.zeros(corners.shape), np.ones(corners.shape)
        with np.errstate(all="ignore"):
            for a, b in ((corners.real, ends.real), (corners.imag, ends.imag)):
                low, high = (-half - a) / (b - a), (half - a) / (b - a)
                enter = np.maximum(enter, np.minimum(low, high))
                leave = np.minimum(leave, np.maximum(low, high))
            winding = np.angle(ends / corners).sum(1)
        return np.asarray((enter <= leave).any(1) | (abs(winding) > math.pi))
