"""What a body touches along a path, thing by thing, by the independent sweep."""

import numpy as np
from scipy import ndimage

from gridplan_ros import GridMap
from gridplan_ros.reports.sweep import SweepOracle

BORDER = 30  # cells laid round the map, so that its edge can be a thing like any other


class Things:
    """The connected pieces of what a body must keep off."""

    def __init__(self, grid, solid, parameters):
        self.parameters = parameters
        framed = np.pad(solid, BORDER, constant_values=parameters.is_vehicle)
        self.labels, self.count = ndimage.label(framed, np.ones((3, 3)))
        corner = grid.to_metres(np.full((1, 2), -float(BORDER)))[0]
        self.place = grid.resolution, (*corner, grid.origin[2])
        self.all = self.only(range(1, self.count + 1))

    def only(self, labels):
        cells = np.isin(self.labels, list(labels))
        return SweepOracle(GridMap(100 * cells, *self.place), self.parameters)

    def hit(self, poses, oracle=None, depth=0.001):
        """Whether the swept body goes deeper than this many metres into a cell."""
        turns = np.unwrap(poses[:, 2])
        motion = np.hypot(*np.diff(poses[:, :2], axis=0).T) + np.abs(np.diff(turns))
        along = np.append(0, np.cumsum(motion + 1e-9))
        at = np.append(np.arange(0, along[-1], 0.02), along[-1])
        samples = np.column_stack([np.interp(at, along, axis) for axis in (*poses.T[:2], turns)])
        return (oracle or self.all).collisions(samples, -depth).any()

    def hits_more_than_its_start(self, poses):
        if not self.hit(poses):
            return False
        labels = range(1, self.count + 1)
        untouched = [k for k in labels if not self.hit(poses[:1], self.only([k]), -0.001)]
        return self.hit(poses, self.only(untouched))
