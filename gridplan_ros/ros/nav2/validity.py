"""The answer to `is_path_valid`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.polygon import touches_obstacle
from gridplan_ros.costmap.inflation import INSCRIBED
from gridplan_ros.costmap.search_map import InflatedMap
from gridplan_ros.errors import TransformError
from gridplan_ros.parameters import Parameters
from gridplan_ros.ros.nav2.costmap import CostmapFeed


class Judge:
    """Checks paths on a costmap of its own, so that it never waits for a plan in progress."""

    def __init__(self, feed: CostmapFeed) -> None:
        self._feed = feed
        self.robot_radius = 0.0
        self._ground: InflatedMap | None = None
        self._state = (0, 0.0)

    def refresh(self) -> InflatedMap:
        """The ground under the newest costmap. As in Nav2, unknown cells do not spoil a path."""
        scene = self._feed.scene
        grid, state = scene.require_grid(), (scene.version, self.robot_radius)
        if self._ground is None or state[1] != self._state[1] or not self._ground.fits(grid):
            rules = Parameters(inflate=False, allow_unknown=True, robot_radius=self.robot_radius)
            self._ground = InflatedMap(grid, rules)
        elif state != self._state:
            self._ground.absorb(grid)
        self._state = state
        return self._ground

    def is_valid(self, request: Any, poses: NDArray[np.float64], now: float) -> bool:
        """Whether what is still ahead of the robot is clear on a fresh costmap."""
        scene, footprint = self._feed.scene, self._feed.footprint
        if not len(poses) or not np.isfinite(poses).all() or self._feed.staleness():
            return False
        try:
            ahead = scene.ahead(scene.place_all(poses, request.path.header.frame_id, now), now)
        except TransformError:
            return False
        ground = self.refresh()
        if not ground.is_safe(ahead):
            return False
        if footprint is not None and touches_obstacle(ground, ahead, footprint):
            return False
        # From Kilted on, a request may be stricter.
        columns, rows = ground.cells_of(ahead).astype(int).T
        if getattr(request, "consider_unknown_as_obstacle", False):
            if (ground.grid.occupancy[rows, columns] < 0).any():
                return False
        costs = ground.costmap.cost[rows, columns]
        return bool((costs[costs < INSCRIBED] < getattr(request, "max_cost", INSCRIBED)).all())
