"""Compiling every kernel ahead of the first real query."""

from collections.abc import Callable

import numpy as np

from gridplan_ros.collision.disc import safe_cost
from gridplan_ros.jit import CACHE_FOLDER, is_cached
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planner import Planner


def warm_up(tell: Callable[[str], object]) -> None:
    """Load the kernels from their cache, or `tell` the user and compile them."""
    compiling = "Compiling the planner's kernels. This takes about half a minute,"
    if CACHE_FOLDER is None:
        tell(f"{compiling} at every start until NUMBA_CACHE_DIR names a folder that is writable.")
    elif not is_cached(safe_cost):
        tell(f"{compiling} once per install.")
    occupancy = np.zeros((80, 160), np.int8)
    planner = Planner(GridMap(occupancy, 0.1))
    occupancy[:60, 40] = OCCUPIED
    planner.update(GridMap(occupancy, 0.1))
    band, behind_wall, on_wall = (3.9, 0.5), (7.5, 1.0), (4.05, 5.0)
    plan = planner.plan(band, behind_wall)
    planner.plan(band, behind_wall, previous=plan)
    planner.heat_map(band, behind_wall)
    planner.plan(behind_wall, on_wall)
    planner.plan((0.5, 0.5), (1.5, 1.5))
