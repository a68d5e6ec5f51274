"""Compiling every kernel ahead of the first real query."""

import hashlib
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import llvmlite.binding as llvm
import numba
import numpy as np

from gridplan_ros.errors import NoPath
from gridplan_ros.jit import CACHE_FOLDER, is_cached, kernel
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
    """Have every kernel in the cache, the vehicles' too, without the memory of loading them."""
    if CACHE_FOLDER is None:
        warm_up(tell, vehicles=True)
        return
    done = CACHE_FOLDER / f"compiled-{_install_digest()}"
    if not done.exists():
        tell("Compiling the planner's kernels. This takes a minute or two, once per install.")
        program = "from gridplan_ros.compiling import warm_up; warm_up(str, vehicles=True)"
        subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[1], check=True)
        done.touch()


def _install_digest() -> str:
    """A hash of all that numba ties its cache to. Installs of equal sources share no kernels."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    sources = [(str(file), file.stat().st_mtime_ns) for file in files]
    cpu = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return hashlib.sha256(repr((sources, cpu, sys.version, numba.__version__)).encode()).hexdigest()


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
