"""Everything that is worked out once per map: steps 1 and 2, and the searches' scratch space."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.collision.disc import safe_cost
from gridplan_ros.costmap import inflation as costmap
from gridplan_ros.costmap import regions
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.search.route import Point, new_visits


class InflatedMap:
    """A private copy of a map with its costmap, which is all that checking a path takes."""

    def __init__(self, grid: GridMap, parameters: Parameters) -> None:
        self._rules = costmap.cost_rules(parameters, grid.resolution)
        self.grid = GridMap(grid.occupancy.copy(), grid.resolution, grid.origin)
        slope = parameters.cost_travel_multiplier / costmap.MAX_COST
        self.costmap = costmap.Costmap(np.empty(grid.occupancy.shape, np.uint8), slope)
        # In cells: twice the radius leaves any corner of 60 degrees or more.
        self.way_out = max(2 * parameters.robot_radius, 0.5) / grid.resolution + 3
        self._redo(costmap.chunks(grid.occupancy.shape, True))

    def fits(self, grid: GridMap) -> bool:
        """Whether `absorb` can take this grid."""
        same_shape = grid.occupancy.shape == self.grid.occupancy.shape
        return same_shape and grid.resolution == self.grid.resolution

    def absorb(self, grid: GridMap) -> None:
        """Redo what differs in a grid that fits."""
        new = grid.occupancy.view(np.uint8)
        new.flags.writeable = False  # one array type, so one compiled kernel
        dirty = costmap.chunks(new.shape, False)
        costmap.copy_changes(self.grid.occupancy.view(np.uint8), new, self._rules.reach, dirty)
        self.grid = GridMap(self.grid.occupancy, grid.resolution, grid.origin)
        if dirty.any():
            self._redo(dirty)

    def cells_of(self, poses: ArrayLike) -> NDArray[np.float64]:
        """Where poses [n, 2 or 3] lie on the grid."""
        return np.ascontiguousarray(self.grid.to_cells(np.asarray(poses, float)[:, :2]))

    def is_safe(self, poses: ArrayLike) -> bool:
        """Whether there are poses, and the segments between them are clear."""
        return np.size(poses) > 0 and self.safe_cost(poses) < np.inf

    def safe_cost(self, poses: ArrayLike) -> float:
        """The cost in metres of a path of at least one pose, or infinity if it is not safe."""
        return safe_cost(self.costmap, self.cells_of(poses), self.way_out) * self.grid.resolution

    def code_at(self, point: Point) -> int:
        """The cost or blocking code of the cell that holds a point."""
        return int(self.costmap.cost[int(point[1]), int(point[0])])

    def _redo(self, dirty: NDArray[np.bool_]) -> None:
        costmap.paint(self.costmap.cost, self.grid.occupancy.view(np.uint8), self._rules, dirty)


class SearchMap(InflatedMap):
    """InflatedMap with its region graph, ready to search."""

    def __init__(self, grid: GridMap, parameters: Parameters) -> None:
        self.regions = regions.no_regions(grid.occupancy.shape)
        self.slot_of = np.zeros(len(self.regions.free), np.int32)
        self.visits = new_visits(0)
        self.version = 0  # rises with each change of the map
        self.changed_in = costmap.chunks(grid.occupancy.shape, False).astype(np.int64)  # a version
        super().__init__(grid, parameters)

    def component_at(self, point: Point) -> int:
        """The connected component of a point in a free cell."""
        return int(self.regions.component[regions.region_at(self.regions, *point)])

    def _redo(self, dirty: NDArray[np.bool_]) -> None:
        super()._redo(dirty)
        self.regions = regions.rebuild(self.regions, self.costmap, dirty)
        self.version += 1
        self.changed_in[dirty] = self.version
        count = len(self.regions.mask)
        if count > len(self.visits.g):
            self.visits = new_visits(count + count // 8)
