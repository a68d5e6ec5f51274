"""Compiling every kernel ahead of the first real query."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gridplan_ros.errors import NoPath
from gridplan_ros.jit import CACHE_FOLDER, is_cached, kernel, source_digest
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planner import Planner
from gridplan_ros.progress import ahead
from gridplan_ros.trip import Trip


def warm_up(tell: Callable[[str], object], vehicles: bool = False) -> None:
    """Load the kernels from their cache, or `tell` the user and compile them.

    Those for a footprint or a turning radius are left out, unless `vehicles` is true.
    """
    compiling = "Compiling the planner's kernels. This takes about half a minute,"
    if CACHE_FOLDER is None:
        tell(f"{compiling} at every start until NUMBA_CACHE_DIR names a folder that is writable.")
    elif not is_cached(_is_compiled):
        tell(f"{compiling} once per install.")
    occupancy = np.zeros((240, 320), np.int8)
    planner = Planner(GridMap(occupancy, 0.1), guide="formula")
    occupancy[:120, 40] = OCCUPIED
    planner.update(GridMap(occupancy, 0.1))
    beside_wall, behind_wall, on_wall = (3.9, 0.5), (27.5, 1.0), (4.05, 5.0)
    plan = planner.plan(beside_wall, behind_wall)
    planner.plan(beside_wall, (27.6, 1.0), previous=plan)
    planner.heat_map(beside_wall, behind_wall)
    planner.plan((7.5, 1.0), on_wall)
    _warm_up_long_detours()
    _warm_up_explanations()
    ahead(plan.poses, beside_wall)
    planner.cost_of(plan.poses)
    trip = Trip()
    trip.set_goal(behind_wall)
    trip.follow(planner, (1.0, 1.0))
    trip.follow(planner, (1.1, 1.0))
    planner.plan((20.0, 5.0), (21.0, 6.0))
    _is_compiled()
    if vehicles:
        from gridplan_ros.lattice.warm_up import warm_up_vehicles

        warm_up_vehicles(tell)


def compile_vehicles(tell: Callable[[str], object]) -> None:
    """Have the vehicles' kernels in the cache, without the memory that they take once loaded."""
    if CACHE_FOLDER is None:
        warm_up(tell, vehicles=True)
        return
    last_compiled = CACHE_FOLDER / source_digest(Path(__file__).parent / "lattice" / "warm_up.py")
    if not any(last_compiled.rglob("*.nbc")):
        tell("Compiling the kernels for a footprint or a turning radius, once per install.")
        program = "from gridplan_ros.warm_up import warm_up; warm_up(str, vehicles=True)"
        subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[1], check=True)


def _warm_up_long_detours() -> None:
    occupancy = np.zeros((600, 240), np.int8)
    occupancy[:580, 120] = OCCUPIED
    Planner(GridMap(occupancy, 0.1), guide="formula").plan((1.0, 1.0), (23.0, 1.0))


def _warm_up_explanations() -> None:
    occupancy = np.zeros((20, 40), np.int8)
    occupancy[:, 20] = OCCUPIED
    try:
        Planner(GridMap(occupancy, 0.1), guide="none").plan((1.0, 1.0), (3.0, 1.0))
    except NoPath as error:
        str(error)


@kernel
def _is_compiled() -> bool:
    """It is compiled last, and its cache depends on all that this file imports."""
    return True
