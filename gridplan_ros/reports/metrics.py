"""What is measured of a path, whoever planned it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import kernel
from gridplan_ros.costmap.segments import clearance, point_at
from gridplan_ros.planner import Planner

if TYPE_CHECKING:
    from gridplan_ros.reports.sweep import SweepOracle

SHORTEST_STEP = 1e-9  # metres; a shorter step has no direction
MOST_CLEARANCE = 2.0  # metres; no obstacle is looked for beyond this


@dataclass(frozen=True)
class PathMeasures:
    """The figures of one path. All are None if nobody tried to find it."""

    success: bool | None = None
    safe: bool | None = None
    length: float | None = None  # metres
    cost: float | None = None  # metres, each weighted by its cell's cost
    clearance: float | None = None  # the least, in metres
    turning: float | None = None  # summed changes of direction, in radians


NOT_FOUND = PathMeasures(success=False)


def measure(planner: Planner, poses: NDArray[np.float64]) -> PathMeasures:
    """Any path, on the planner's map and with its costs. An empty one was not found."""
    if not len(poses):
        return NOT_FOUND
    steps = np.diff(poses[:, :2], axis=0)
    lengths = np.hypot(*steps.T)
    headings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])[lengths > SHORTEST_STEP])
    return PathMeasures(
        success=True,
        safe=planner.is_safe(poses),
        length=float(lengths.sum()),
        cost=planner.cost_of(poses),
        clearance=_clearance(planner, poses),
        turning=float(np.abs(np.diff(headings)).sum()),
    )


def is_drivable(planner: Planner, poses: NDArray[np.float64]) -> bool | None:
    """Whether a vehicle keeps clear and to its steering limits. None for a round robot."""
    if not planner.parameters.is_vehicle:
        return None
    return _sweep_oracle(planner, planner.search_map.version).verdict(poses).is_drivable


@lru_cache(maxsize=4)
def _sweep_oracle(planner: Planner, map_version: int) -> "SweepOracle":
    from gridplan_ros.reports.sweep import SweepOracle  # SciPy is slow to import

    return SweepOracle(planner.grid, planner.parameters)


def _clearance(planner: Planner, poses: NDArray[np.float64]) -> float:
    search_map = planner.search_map
    resolution = planner.grid.resolution
    reach = MOST_CLEARANCE / resolution
    cells = _least_clearance(search_map.costmap.cost, search_map.cells_of(poses), reach)
    return cells * resolution


@kernel
def _least_clearance(cost: NDArray[np.uint8], points: NDArray[np.float64], reach: float) -> float:
    for k in range(len(points)):
        reach = clearance(cost, point_at(points, max(k - 1, 0)), point_at(points, k), reach)
    return reach
