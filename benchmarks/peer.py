"""What a user could assemble from other libraries: pyastar2d's A*, and OpenCV's inflation."""

import importlib.util
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.costs import MAX_COST
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.loop import time_queries

from .scores import Answer
from .workloads import Workload

PEER = "pyastar2d"
STEPS_PER_CELL = 16  # of the table that turns distances into weights


def is_installed(*modules: str) -> bool:
    """Whether these optional modules can be imported."""
    return all(map(importlib.util.find_spec, modules))


def peer_search(weights: NDArray[np.float32], start: Sequence[int], goal: Sequence[int]) -> bool:
    """pyastar2d's compiled search alone. Its Python wrapper would also scan and copy the map.

    This is the only use of its internals, which is why setup.py pins its version.
    """
    from pyastar2d import astar

    height, width = weights.shape
    ends = (y * width + x for x, y in (start, goal))
    return astar.astar(weights.ravel(), height, width, *ends, True, 0) is not None


def peer_answers(load: Workload) -> list[Answer]:
    """pyastar2d's times, or none if it is not installed."""
    if not is_installed(PEER):
        return []
    search = partial(peer_search, load.oracle.weights.astype(np.float32))
    runs = time_queries(search, load.end_cells(), f"{load.name}: {PEER}")
    return [Answer(run.ms, success=bool(run.value)) for run in runs]


def peer_first_path(grid: GridMap, parameters: Parameters, ends: NDArray[np.float64]) -> None:
    """Inflate a new map with OpenCV, and search it once."""
    import cv2

    clear = (grid.occupancy < parameters.occupied_threshold).view(np.uint8)
    cells_away = cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_5)
    step = grid.resolution / STEPS_PER_CELL
    metres = np.arange(int(parameters.inflation_radius / step) + 2) * step
    decay = np.exp(-parameters.cost_scaling_factor * (metres - parameters.robot_radius))
    cost = np.floor(MAX_COST * decay) * (metres <= parameters.inflation_radius)
    table = 1 + parameters.cost_travel_multiplier / MAX_COST * cost
    table[metres <= parameters.robot_radius] = np.inf
    steps_away = (cells_away * STEPS_PER_CELL).astype(np.int32)
    weights = table.astype(np.float32).take(steps_away, mode="clip")
    np.putmask(weights, grid.occupancy < 0, np.inf)
    start, goal = grid.to_cells(ends).astype(int).tolist()
    peer_search(weights, start, goal)
