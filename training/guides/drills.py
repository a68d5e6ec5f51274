"""What a guide practises on: a map's tiles, and trips whose best routes are known."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import trange

from gridplan_ros.costmap.regions import Regions
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.evaluation.workloads import free_sites
from gridplan_ros.geometry import Point
from gridplan_ros.guide.features import TileFeatures
from gridplan_ros.guide.heuristic import Heuristic
from gridplan_ros.limits import NO_LIMIT
from gridplan_ros.search.cell_path import LOCAL_REGIONS
from gridplan_ros.search.route import Stop, find_route
from gridplan_ros.search.workspace import workspace_for

from .labels import GOALS, random_search_map, random_shift, shifted_features

PLACES = 80  # drawn for each drill; a goal's starts are the farther half of them
WORLDS_SEED = 7


class BestRoutes(NamedTuple):
    """From everywhere to one goal. The arrays are by region."""

    goal: Point
    to_go: NDArray[np.float32]
    onward: NDArray[np.int32]  # the next region, or -1 at the goal


class Drill(NamedTuple):
    """One map."""

    regions: Regions
    tiles: list[TileFeatures]
    goals: list[BestRoutes]
    starts: list[list[Point]]  # for each goal


def needs_a_guide(search_map: SearchMap) -> bool:
    """Whether the largest component is so large that the planner asks a guide there."""
    return bool(np.bincount(search_map.regions.component, minlength=1).max() > LOCAL_REGIONS)


def drill_on(
    search_map: SearchMap, rng: Generator, size: int, shifts: list[tuple[int, ...]]
) -> Drill:
    """Random trips in the largest component, with its tile once for each shift."""
    regions = search_map.regions
    places = free_sites(regions, rng, PLACES)
    goals = places[:GOALS]
    starts = []
    for goal in goals:
        by_distance = np.argsort(np.linalg.norm(np.subtract(places, goal), axis=1))
        starts.append([places[k] for k in by_distance[len(places) // 2 :]])
    tiles = [shifted_features(search_map, goals[0], size, shift) for shift in shifts]
    return Drill(regions, tiles, [_best_routes(regions, goal) for goal in goals], starts)


def world_drills(count: int, size: int) -> list[Drill]:
    """Generated worlds that are large enough for the planner to ask a guide."""
    drills = []
    for index in trange(count, desc="practice worlds", unit="map"):
        rng = np.random.default_rng([WORLDS_SEED, index])
        search_map = random_search_map(rng)
        while not needs_a_guide(search_map):
            search_map = random_search_map(rng)
        shifts = [random_shift(rng, coarser) for coarser in (0, 0, int(rng.integers(3)))]
        drills.append(drill_on(search_map, rng, size, shifts))
    return drills


def _best_routes(regions: Regions, goal: Point) -> BestRoutes:
    visits = workspace_for(regions).visits
    visits.g[:] = np.inf
    dijkstra = Heuristic(distance_weight=0.0)
    find_route(regions, visits, (goal, goal), dijkstra, Stop(NO_LIMIT, at_goal=False))
    return BestRoutes(goal, visits.g.astype(np.float32), visits.parent)
