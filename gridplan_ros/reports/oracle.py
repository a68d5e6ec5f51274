"""The truth about a map, worked out with SciPy and with none of the planner's code."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters


class Oracle:
    """Each cell's cost per length (infinite if blocked), and which cells are connected.

    On a costmap that was inflated elsewhere, `overhang` marks the free cells from which the body
    would cover a solid one.
    """

    def __init__(self, grid: GridMap, parameters: Parameters) -> None:
        self.grid = grid
        is_trusted = not parameters.inflate and _has_band(grid, parameters.inscribed_radius)
        self.radius = 0.0 if is_trusted else parameters.inscribed_radius
        values = grid.occupancy
        unknown = (values < 0) & (not parameters.allow_unknown)
        walls = values >= (parameters.occupied_threshold if parameters.inflate else 100)
        space_width = np.clip(math.ceil(0.2 / grid.resolution - 1e-6), 2, 32)
        self.solid = walls | ndimage.binary_opening(unknown, np.ones((space_width, space_width)))
        blocking_radius = parameters.blocking_radius(grid.resolution)
        touching = _touching(self.solid, blocking_radius / grid.resolution)
        if parameters.inflate:
            cost = _inflated(walls, grid.resolution, parameters)
            blocked = touching | unknown
        else:
            cost = (1 + np.ceil((values - 1.0) * 251 / 97)) * (values > 0)
            blocked = (values >= 99) | unknown | (touching & (not is_trusted))
        cost[values < 0] = np.maximum(cost[values < 0], parameters.unknown_cost)
        if parameters.allow_unknown and parameters.unknown_near_walls:
            metres = _metres_to(walls, grid.resolution)
            near_walls = 252 * (0.25 + 3 * np.exp(-metres) * (metres <= 4))
            cost[values < 0] = np.maximum(cost, near_walls)[values < 0]
        if parameters.keepout:
            mask = _resampled(GridMap.load(parameters.keepout), grid)
            cost = np.maximum(cost, np.minimum(np.floor(mask * 2.54 + 0.5), 252))
            blocked |= mask >= 100
            touching |= _touching(mask >= 100, parameters.robot_radius / grid.resolution)
        self.overhang = touching & ~blocked
        cost[(cost == 251) | self.overhang] = 252
        self.weights = 1 + parameters.cost_travel_multiplier * cost / 252
        self.weights[blocked] = np.inf
        self.labels = ndimage.label(~blocked)[0]

    @cached_property
    def _solid_edge(self) -> KDTree | None:
        edge = self.solid & ~ndimage.binary_erosion(self.solid)
        return KDTree(np.argwhere(edge)[:, ::-1] + 0.5) if edge.any() else None

    def gaps(self, poses: NDArray[np.float64]) -> NDArray[np.float64]:
        """The metres from each pose to the nearest edge of an obstacle or of unknown space."""
        if self._solid_edge is None:
            return np.full(len(poses), np.inf)
        points = self.grid.to_cells(poses[:, :2])
        _, nearest = self._solid_edge.query(points, range(1, min(self._solid_edge.n, 24) + 1))
        to_edges = np.maximum(np.abs(self._solid_edge.data[nearest] - points[:, None]) - 0.5, 0)
        columns, rows = points.astype(int).T
        cells = np.linalg.norm(to_edges, axis=2).min(1) * ~self.solid[rows, columns]
        return np.asarray(cells * self.grid.resolution)

    def cost_of(self, poses: NDArray[np.float64]) -> float:
        """A path's cost in metres, from the pieces that the grid's lines cut it into.

        It is infinite if the path enters a blocked cell, or passes between two at a corner.
        """
        points = self.grid.to_cells(poses[:, :2])
        along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
        cuts = [along]
        for axis in points.T:
            low, high = np.floor(np.sort([axis[:-1], axis[1:]], axis=0)).astype(int)
            k = np.repeat(np.arange(len(low)), high - low)
            line = high[k] - (np.arange(len(k)) - np.searchsorted(k, k))
            cuts.append(along[k] + (line - axis[k]) / (axis[k + 1] - axis[k]) * np.diff(along)[k])
        ends = np.unique(np.concatenate(cuts))
        ends = ends[np.append(True, np.diff(ends) > 1e-9)]
        middles = np.concatenate([[0], (ends[1:] + ends[:-1]) / 2, along[-1:]])
        x, y = (np.floor(np.interp(middles, along, axis)).astype(int) for axis in points.T)
        squeezed = np.isinf(self.weights[y[1:], x[:-1]]) & np.isinf(self.weights[y[:-1], x[1:]])
        if squeezed.any() or np.isinf(self.weights[y, x]).any():
            return np.inf
        return float(self.weights[y, x][1:-1] @ np.diff(ends)) * self.grid.resolution


def _has_band(costmap: GridMap, radius: float) -> bool:
    """Whether an inscribed band has its outer edge the radius, less a cell, from all else."""
    values = costmap.occupancy.view(np.uint8)
    width = max(math.ceil(radius / costmap.resolution - 1e-6) - 1, 0)
    is_outer = (values == 99) & (ndimage.minimum_filter(values, 3) < 99)
    is_inside = np.pad(np.ones(values.shape, bool), 1)
    is_inside = ndimage.distance_transform_cdt(is_inside)[1:-1, 1:-1] > width
    return bool((is_outer & is_inside & (_metres_to(values > 99, 1.0) >= width)).any())


def _metres_to(walls: NDArray[np.bool_], resolution: float) -> NDArray[np.float64]:
    if not walls.any():
        return np.full(walls.shape, 1e9)
    return np.asarray(ndimage.distance_transform_edt(~walls) * resolution)


def _resampled(mask: GridMap, grid: GridMap) -> NDArray[np.float64]:
    """The mask's value at the centre of each of the grid's cells."""
    centres = np.indices(grid.occupancy.shape, np.float64)[::-1].reshape(2, -1).T + 0.5
    columns, rows = np.floor(mask.to_cells(grid.to_metres(centres))).T
    values = ndimage.map_coordinates(mask.occupancy, [rows, columns], order=0)
    return np.asarray(values.reshape(grid.occupancy.shape).clip(0), float)


def _inflated(
    walls: NDArray[np.bool_], resolution: float, parameters: Parameters
) -> NDArray[np.float64]:
    metres = _metres_to(walls, resolution)
    beyond = np.maximum(metres - parameters.inscribed_radius, 0)
    cost = np.floor(252 * np.exp(-parameters.cost_scaling_factor * beyond))
    return np.asarray(cost * (metres <= parameters.inflation_radius * (1 + 1e-6)))


def _touching(solid: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    """The cells whose centre is nearer than `radius` cells to a solid cell's edge."""
    reach = int(radius) + 1
    to_edge = np.maximum(np.abs(np.arange(-reach, reach + 1)) - 0.5, 0)
    disc = np.hypot(to_edge, to_edge[:, None]) < radius * (1 - 1e-6)
    touching = solid.copy()
    padded = np.pad(solid, ((reach, reach), (0, 0)))
    for dy, width in enumerate(disc.sum(1)):
        if width:
            touching |= ndimage.maximum_filter1d(padded[dy : dy + len(solid)], width, axis=1)
    return touching
