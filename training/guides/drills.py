"""What a guide practises on: a map's tiles, and trips whose best routes are known."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import trange

from gridplan_benchmarks.workloads import free_sites
from gridplan_ros.base.geometry import Point
from gridplan_ros.costmap.regions import Regions
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.guide.features import TileFeatures
from gridplan_ros.guide.patches import PatchGraph, patch_graph
from gridplan_ros.guide.steps import step_facts
from gridplan_ros.search.grid.cell_path import LOCAL_REGIONS

from .any_angle import BestRoutes, best_routes
from .labels import GOALS, patch_costs, random_search_map, random_shift, shifted_features

PLACES = 80  # drawn for each drill; a goal's starts are the farther half of them
WORLDS_SEED = 7


class DrillTile(NamedTuple):
    """A map as a guide sees it."""

    features: TileFeatures
    graph: PatchGraph
    facts: NDArray[np.float16]
    to_go: NDArray[np.float16]  # by [goal, patch], in tile cells


class Drill(NamedTuple):
    """One map."""

    regions: Regions
    tiles: list[DrillTile]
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
    goals = [best_routes(search_map, goal) for goal in places[:GOALS]]
    starts = []
    for best in goals:
        by_distance = np.argsort(np.linalg.norm(np.subtract(places, best.goal), axis=1))
        starts.append([places[k] for k in by_distance[len(places) // 2 :]])
    pictures = [shifted_features(search_map, places[0], size, shift) for shift in shifts]
    return Drill(regions, [_tile(features, regions, goals) for features in pictures], goals, starts)


def world_drills(count: int, size: int) -> list[Drill]:
    """Generated worlds that are large enough for the planner to ask a guide."""
    drills = []
    for index in trange(count, desc="practice worlds", unit="map"):
        rng = np.random.default_rng([WORLDS_SEED, index])
        search_map = random_search_map(rng)
        while not needs_a_guide(search_map):
            search_map = random_search_map(rng)
        shifts = [random_shift(rng, coarser) for coarser in (0, int(rng.integers(3)))]
        drills.append(drill_on(search_map, rng, size, shifts))
    return drills


def _tile(features: TileFeatures, regions: Regions, goals: list[BestRoutes]) -> DrillTile:
    graph = patch_graph(features.patches)
    facts = step_facts(features, graph, regions).astype(np.float16)
    to_go = [patch_costs(features, regions, best.to_go, best.goal) for best in goals]
    lean = features._replace(ground=features.ground[:0].copy(), gates=features.gates[:0].copy())
    return DrillTile(lean, graph, facts, np.array(to_go, np.float16))
