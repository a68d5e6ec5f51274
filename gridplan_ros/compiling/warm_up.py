"""Compiling every kernel ahead of the first real query."""

import functools
import hashlib
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from gridplan_ros.base import kernel_cache
from gridplan_ros.base.jit import announcing, files_used, machine_digest
from gridplan_ros.costmap.costs import INSCRIBED, OBSTACLE
from gridplan_ros.errors import GoalOccupied, NoPath
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.paths.progress import ahead
from gridplan_ros.planner import Planner
from gridplan_ros.trip import Trip

_PACKAGE = Path(__file__).parents[1]


def warm_up(tell: Callable[[str], object] = print, vehicles: bool = False) -> None:
    """Load the kernels from their cache, or `tell` the user and compile them.

    Those for a footprint or a turning radius are left out, unless `vehicles` is true.
    """
    with announcing(lambda: tell(_notice("the planner's kernels", "about half a minute"))):
        _warm_up_round_robots()
    if vehicles:
        from gridplan_ros.compiling.vehicles import warm_up_vehicles

        kernels = "the kernels for a footprint or a turning radius"
        with announcing(lambda: tell(_notice(kernels, "about half a minute"))):
            warm_up_vehicles()
        if not _is_all_cached():
            kernel_cache.store(_list_name(), "\n".join([*files_used(), _list_name()]).encode())


def compile_vehicles(tell: Callable[[str], object]) -> None:
    """Have every kernel in the cache, the vehicles' too, without the memory of loading them."""
    if kernel_cache.WRITTEN_FOLDER is not None and not _is_all_cached():
        tell(_notice("the planner's kernels", "a minute or two"))
        program = "from gridplan_ros import warm_up; warm_up(str, vehicles=True)"
        subprocess.run([sys.executable, "-c", program], cwd=_PACKAGE.parent, check=True)
    if not _is_all_cached():  # no folder takes them, so this process has to hold them
        warm_up(tell, vehicles=True)


def _notice(kernels: str, duration: str) -> str:
    how_often = "once per install"
    if kernel_cache.WRITTEN_FOLDER is None:
        how_often = "at every start until NUMBA_CACHE_DIR names a folder that is writable"
    return f"Compiling {kernels}. This takes {duration}, {how_often}."


def _is_all_cached() -> bool:
    """Whether a warm-up with vehicles has listed its files, and the cache still has them all."""
    for contents in kernel_cache.copies(_list_name()):
        names = contents.decode(errors="replace").split()
        is_whole = names[-1:] == [_list_name()]
        if is_whole and all(map(kernel_cache.holds, names)):
            return True
    return False


@functools.cache
def _list_name() -> str:
    sources = [file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py"))]
    return f"compiled-{machine_digest(hashlib.sha256(b''.join(sources)).digest())}"


def _warm_up_round_robots() -> None:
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
    _warm_up_costmaps()
    ahead(plan.poses, beside_wall)
    planner.cost_of(plan.poses)
    trip = Trip()
    trip.set_goal(behind_wall)
    trip.follow(planner, (1.0, 1.0))
    trip.follow(planner, (1.1, 1.0))
    planner.plan((20.0, 5.0), (21.0, 6.0))


def _warm_up_long_detours() -> None:
    occupancy = np.zeros((600, 240), np.int8)
    occupancy[:580, 120] = OCCUPIED
    Planner(GridMap(occupancy, 0.1), guide="formula").plan((1.0, 1.0), (23.0, 1.0))


def _warm_up_costmaps() -> None:
    costs = np.zeros((40, 40), np.uint8)
    costs[:, 16:24] = INSCRIBED
    costs[:, 18:22] = OBSTACLE
    planner = Planner(CostGrid(costs, 0.1), guide="none", inflate=False)
    planner.plan((0.5, 0.5), (1.0, 3.0))
    with suppress(GoalOccupied):
        planner.plan((0.5, 0.5), (2.0, 2.0), tolerance=0)


def _warm_up_explanations() -> None:
    occupancy = np.zeros((20, 40), np.int8)
    occupancy[:, 20] = OCCUPIED
    try:
        Planner(GridMap(occupancy, 0.1), guide="none").plan((1.0, 1.0), (3.0, 1.0))
    except NoPath as error:
        str(error)
