"""The one interface by which a planner asks for a path, whatever kind of search finds it."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.paths.plan import Plan, Stats
from gridplan_ros.paths.query import Query


class Request(NamedTuple):
    """One query, with all that goes with it."""

    search_map: SearchMap
    query: Query
    tolerance: float  # metres that a blocked goal may be moved
    previous: Plan | None  # whose route to keep, if it is still about as good
    stats: Stats  # for the search to fill in
    watch: Stopwatch


class FoundPath(NamedTuple):
    """A path that has yet to pass the final check."""

    poses: NDArray[np.float64]  # [n, 3] in the map's frame
    goal_moved: bool


class PathSearch(Protocol):
    """Several threads may use one at once."""

    def find(self, request: Request) -> FoundPath:
        """The path, or the PlanningError that says why there is none."""
