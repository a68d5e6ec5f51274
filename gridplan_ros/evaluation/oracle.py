"""The truth about a map, worked out with SciPy and with none of the planner's code."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters


class Oracle:
    """Each cell's cost per length (infinite if blocked), and which cells are connected."""

    def __init__(self, grid: GridMap, parameters: Parameters) -> None:
        self.grid, values, p = grid, grid.occupancy, parameters
        if p.inflate:
            walls = values >= p.occupied_threshold
            metres = ndimage.distance_transform_edt(~walls) * grid.resolution
            if not walls.any():
                metres[:] = 1e9
            decay = np.exp(-p.cost_scaling_factor * np.maximum(metres - p.robot_radius, 0))
            cost = np.floor(252 * decay) * (metres <= p.inflation_radius * (1 + 1e-6))
            blocked = metres <= p.robot_radius * (1 + 1e-6)
        else:
            cost, blocked = (1 + np.ceil((values - 1.0) * 251 / 97)) * (values > 0), values >= 99
        cost[values < 0] = np.maximum(cost[values < 0], p.unknown_cost)
        self.weights = 1 + p.cost_travel_multiplier * cost / 252
        self.weights[blocked | ((values < 0) & (not p.allow_unknown))] = np.inf
        self.labels = ndimage.label(np.isfinite(self.weights))[0]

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
