"""Compiling the vehicles' kernels ahead of the first real query."""

import numpy as np

from gridplan_ros.errors import NoPath
from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planner import Planner
from gridplan_ros.search.lattice.edges import EDGES
from gridplan_ros.search.lattice.rater import correct, square_around
from gridplan_ros.search.lattice.rates import RATE_TILE
from gridplan_ros.search.lattice.search import LatticeSearch


def warm_up_vehicles() -> None:
    """Call every kernel that a vehicle may need."""
    occupancy = np.zeros((120, 200), np.int8)
    occupancy[:80, 60] = OCCUPIED
    occupancy[6:, 170] = OCCUPIED
    footprint = [[0.7, 0.3], [0.7, -0.3], [-0.2, -0.3], [-0.2, 0.3]]
    planner = Planner(GridMap(occupancy, 0.1), footprint=footprint, minimum_turning_radius=0.8)
    facing_away, behind_wall = (4.0, 2.0, -2.5), (12.0, 2.0, 0.0)
    on_wall, behind_gap = (6.3, 7.0, 1.57), (18.5, 6.0, 1.57)
    plan = planner.plan(facing_away, behind_wall)
    planner.plan(facing_away, behind_wall, previous=plan)
    planner.plan(behind_wall, on_wall)
    planner.plan((6.25, 4.0, 0.0), behind_wall)  # with its back in the wall
    planner.plan((1.0, 7.5, 0.2), (12.0, 7.5, -0.2))  # along the path of its disc
    try:
        planner.plan(facing_away, behind_gap)
    except NoPath as error:
        str(error)  # which explains it
    _warm_up_rating(planner)


def _warm_up_rating(planner: Planner) -> None:
    """The kernels round a network, without loading one."""
    lattice_map = LatticeSearch(planner.parameters, None).lattice_map(planner.search_map)
    lattice_map.levels(square_around((0, 0), RATE_TILE))
    shape = EDGES, RATE_TILE, RATE_TILE
    correct(np.ones(shape, np.uint16), np.ones(shape, np.float32))
