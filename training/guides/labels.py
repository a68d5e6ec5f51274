"""Training samples for a guide: the planner's own tiles, with exact costs-to-go."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gridplan_benchmarks.workloads import free_sites
from gridplan_ros.base.frontier import octile
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import kernel
from gridplan_ros.costmap.live_map import LiveMap
from gridplan_ros.costmap.regions import BLOCK, Regions, centre_of
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.guide.features import (
    TileFeatures,
    mass_of,
    patch_of,
    patch_of_region,
)
from gridplan_ros.guide.patches import LAYERS, patch_distance
from gridplan_ros.guide.survey import tile_features
from gridplan_ros.guide.tile import Window, window_over
from gridplan_ros.parameters import Parameters
from gridplan_ros.search.grid.exact_cost_to_go import ExactCostToGo

from ..datasets import Samples, stacked
from .worlds import random_world

GOALS = 6  # in each sample
FEWEST_REGIONS = 100
MOST_SHIFT = 12  # blocks
MOST_TO_GO = 1e4  # tile cells, which float16 still holds


def random_places(search_map: SearchMap, rng: Generator) -> list[Point]:
    """GOALS free points in the largest component, or none if that is too small to need a guide."""
    if np.bincount(search_map.regions.component, minlength=1).max() < FEWEST_REGIONS:
        return []
    sites: list[Point] = free_sites(search_map.regions, rng, 10 * GOALS)
    return sites[:GOALS]


@kernel
def patch_costs(
    features: TileFeatures, regions: Regions, to_go: NDArray[np.floating], goal: Point
) -> NDArray[np.float32]:
    """Each patch's cost-to-go in tile cells, or 0 if it has none.

    That is the patch's own straight way, plus what its regions have to go beyond theirs.
    """
    window = features.window
    place = features.patches.place.reshape(-1, 2)
    excess = np.zeros(len(place))
    mass = np.zeros(len(place))
    for region in np.flatnonzero(to_go < np.inf):
        x, y = centre_of(regions, int(region))
        patch = patch_of_region(features, regions, int(region))
        share = mass_of(1 / regions.weight[region])
        excess[patch] += share * (to_go[region] - octile(x - goal[0], y - goal[1]))
        mass[patch] += share
    goal_patch = patch_of(features, regions, goal)
    costs = np.zeros(len(place), np.float32)
    for used in np.flatnonzero(mass):
        beyond = excess[used] / mass[used] / (window.scale * BLOCK)
        straight = patch_distance(place, int(used), goal_patch)
        costs[used] = min(straight + beyond, MOST_TO_GO)
    return costs


def shifted_features(
    search_map: SearchMap, point: Point, size: int, shift: tuple[int, ...]
) -> TileFeatures:
    """The tile of a point's component, with its x, y and scale shifted by some blocks."""
    dx, dy, coarser = shift
    lowest, highest, _ = search_map.extent_at(point)
    scale = window_over(lowest, highest, size).scale + coarser
    room = scale * size - 1 - np.subtract(highest, lowest)
    x, y = (np.array(lowest) - np.minimum((dx, dy), np.minimum(room, lowest))).tolist()
    return tile_features(search_map, Window(x, y, scale, size))


def labelled_tiles(
    search_map: SearchMap, goals: list[Point], size: int, shifts: list[tuple[int, ...]]
) -> Samples:
    """The whole component's tile, once for each shift."""
    regions = search_map.regions
    exact = ExactCostToGo()
    to_go = [exact.by_region(search_map, goal) for goal in goals]
    samples = list[Samples]()
    for shift in shifts:
        features = shifted_features(search_map, goals[0], size, shift)
        costs = [patch_costs(features, regions, *one) for one in zip(to_go, goals, strict=True)]
        pictures = np.array(costs, np.float16).reshape(1, -1, size, size, LAYERS)[..., 0]
        samples.append(
            {
                "tile": np.rint(255 * features.tile[None]).astype(np.uint8),
                "place": features.patches.place[None].astype(np.float16),
                "links": features.patches.links[None],
                "to_go": pictures,
                "goals": np.array([[patch_of(features, regions, goal) for goal in goals]]),
            }
        )
    return stacked(samples)


def random_shift(rng: Generator, coarser: int) -> tuple[int, ...]:
    """A tile moves when its site's outline does, so a guide must not rely on where it lies."""
    return (*rng.integers(MOST_SHIFT, size=2).tolist(), coarser)


def random_search_map(rng: Generator) -> SearchMap:
    """A generated world, for a robot of random size."""
    robot = Parameters(
        robot_radius=rng.uniform(0.05, 0.3),
        inflation_radius=rng.uniform(0.3, 1.0),
        cost_travel_multiplier=rng.choice([0, 1, 2, 2, 2, 3]),
        allow_unknown=rng.random() < 0.05,
    )
    return LiveMap(random_world(rng), robot).current


def world_samples(rng: Generator, size: int) -> Samples:
    """The samples of one generated world."""
    while True:
        search_map = random_search_map(rng)
        goals = random_places(search_map, rng)
        if len(goals) == GOALS:
            coarser = (0, 0, int(rng.integers(1, 4)), int(4 * 6 ** rng.random()))  # as on big sites
            shifts = [random_shift(rng, more) for more in coarser]
            return labelled_tiles(search_map, goals, size, shifts)
