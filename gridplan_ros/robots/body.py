"""The one interface by which paths are judged, whatever the robot's shape."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.search_map import SearchMap


class Body(Protocol):
    """A robot's shape."""

    def safe_cost(self, search_map: SearchMap, poses: NDArray[np.float64]) -> float:
        """The cost in metres of a path of at least one pose, or infinity if it is not safe.

        The poses are in the map's frame.
        """

    def overhangs(self, search_map: SearchMap, poses: NDArray[np.float64]) -> bool:
        """Whether the body passes over a keep-out zone along a safe path."""
