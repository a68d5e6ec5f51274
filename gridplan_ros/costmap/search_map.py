"""One version of a map, with all that searches need. It never changes, so threads may share it."""

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.costmap.chunks import chunk_flags
from gridplan_ros.costmap.costs import Costmap, allowing_overhang
from gridplan_ros.costmap.keepout import PlacedMask, in_zone
from gridplan_ros.costmap.region_update import updated_regions
from gridplan_ros.costmap.regions import Index, Regions, component_at, component_extent, no_regions
from gridplan_ros.maps.grid import GridMap

_versions = itertools.count(1)


def next_version() -> int:
    """A number above that of every map so far, of any planner."""
    return next(_versions)


@dataclass(frozen=True, eq=False)
class SearchMap:
    """A costmap with its region graph."""

    grid: GridMap  # for its resolution and origin; its cells may already be a later version's
    costmap: Costmap
    regions: Regions
    version: int
    changed_in: NDArray[np.int64]  # by chunk: the version in which it last changed
    keepout: PlacedMask
    is_inflated_elsewhere: bool  # the given costmap alone says where the centre may be
    has_overhang: bool  # whether cells may be OVERHANG
    _extents: dict[int, tuple[Index, Index, int]] = field(default_factory=dict, init=False)

    @cached_property
    def allowing_overhang(self) -> "SearchMap":
        """The same map, on which the robot's centre may enter OVERHANG cells."""
        costmap = allowing_overhang(self.costmap)
        shape = costmap.cost.shape
        regions = updated_regions(no_regions(shape), costmap, chunk_flags(shape, True))
        return replace(self, costmap=costmap, regions=regions, has_overhang=False)

    def cells_of(self, poses: ArrayLike) -> NDArray[np.float64]:
        """Where poses [n, 2 or 3] lie on the grid."""
        return self.grid.to_cells(np.asarray(poses, float))

    def cost_at(self, point: Point) -> int:
        """The cost of the cell that holds a point."""
        return int(self.costmap.cost[int(point[1]), int(point[0])])

    def is_in_zone(self, point: Point) -> bool:
        """Whether a point's cell is in a zone of the keep-out mask."""
        return in_zone(self.keepout, int(point[0]), int(point[1]))

    def component_at(self, point: Point) -> int:
        """The connected component of a point, or -1 if its cell is blocked."""
        return component_at(self.regions, *point)

    def extent_at(self, point: Point) -> tuple[Index, Index, int]:
        """The lowest and the highest block of a free point's component, and its regions' count."""
        component = self.component_at(point)
        if component not in self._extents:
            self._extents[component] = component_extent(self.regions, component)
        return self._extents[component]
