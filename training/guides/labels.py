"""Training samples for a guide: the planner's own tiles, with exact costs-to-go."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gridplan_ros.costmap.regions import BLOCK, Regions, region_at
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.evaluation.workloads import free_sites
from gridplan_ros.frontier import octile
from gridplan_ros.guide.features import (
    TileFeatures,
    blank_survey,
    patch_of_region,
    pull_of,
    refresh,
)
from gridplan_ros.guide.heuristic import bounds, patch_of
from gridplan_ros.guide.tile import window_over
from gridplan_ros.guide.wavefront import LAYERS, apart
from gridplan_ros.jit import kernel
from gridplan_ros.parameters import Parameters
from gridplan_ros.search.route import NO_HEURISTIC, NOWHERE, Point, find_route

from ..datasets import Samples, stacked
from .worlds import random_world

GOALS = 6  # in each sample
FEWEST_REGIONS = 100


def random_places(terrain: SearchMap, rng: Generator) -> list[Point]:
    """GOALS free points in the largest component, or none if that is too small to need a guide."""
    if np.bincount(terrain.regions.component, minlength=1).max() < FEWEST_REGIONS:
        return []
    return free_sites(terrain.regions, rng, 10 * GOALS)[:GOALS]


@kernel
def _picture(
    survey: TileFeatures, regions: Regions, to_go: NDArray[np.float64], goal: Point, goal_patch: int
) -> NDArray[np.float32]:
    """The cost-to-go of each tile cell's first patch in tile cells, or 0 if it has none.

    That is the patch's own straight way, plus what its regions have to go beyond theirs.
    """
    window, site, place = survey.window, regions.site, survey.patches.place.reshape(-1, 2)
    sums, component = np.zeros((len(place), 2)), regions.component[region_at(regions, *goal)]
    for region in np.flatnonzero(regions.component == component):
        x, y, pull = site[region, 0], site[region, 1], pull_of(1 / site[region, 2])
        patch = patch_of_region(window, survey.layers, regions, int(region))
        sums[patch, 0] += pull * (to_go[region] - octile(x - goal[0], y - goal[1]))
        sums[patch, 1] += pull
    picture = np.zeros(window.size**2, np.float32)
    for cell in np.flatnonzero(sums[::LAYERS, 1]):
        excess = sums[cell * LAYERS, 0] / sums[cell * LAYERS, 1] / (window.pitch * BLOCK)
        picture[cell] = min(apart(place, int(cell) * LAYERS, goal_patch) + max(excess, 0), 1e4)
    return picture.reshape(window.size, window.size)


def labelled_tiles(
    terrain: SearchMap, goals: list[Point], size: int, shifts: list[tuple[int, ...]]
) -> Samples:
    """The whole component's survey, once for each shift of its x, y and pitch in blocks."""
    regions, to_go, samples = terrain.regions, [], list[Samples]()
    for goal in goals:
        find_route(regions, terrain.visits, (goal, NOWHERE), 0.0, NO_HEURISTIC, np.inf)
        to_go.append(terrain.visits.g.copy())
    low, high = bounds(regions, terrain.component_at(goals[0]))
    whole = window_over(low, high, size)
    for dx, dy, more in shifts:
        pitch = whole.pitch + more
        room = pitch * size - 1 - np.subtract(high, low)
        x, y = (np.array(low) - np.minimum((dx, dy), np.minimum(room, low))).tolist()
        survey = blank_survey(terrain.grid.occupancy.shape, whole._replace(x=x, y=y, pitch=pitch))
        refresh(survey, regions, terrain.changed_in, terrain.version)
        ends = [patch_of(survey, regions, goal) for goal in goals]
        pictures = [_picture(survey, regions, *one) for one in zip(to_go, goals, ends, strict=True)]
        samples.append(
            {
                "tile": np.rint(255 * survey.tile[None]).astype(np.uint8),
                "place": survey.patches.place[None].astype(np.float16),
                "links": survey.patches.links[None],
                "to_go": np.array([pictures], np.float16),
                "goals": np.array([ends]),
            }
        )
    return stacked(samples)


def world_samples(rng: Generator, size: int) -> Samples:
    """The samples of one generated world, for a robot of random size."""
    while True:
        robot = Parameters(
            robot_radius=rng.uniform(0.05, 0.3),
            inflation_radius=rng.uniform(0.3, 1.0),
            cost_travel_multiplier=rng.choice([0, 1, 2, 2, 2, 3]),
            allow_unknown=rng.random() < 0.05,
        )
        terrain = SearchMap(random_world(rng), robot)
        goals = random_places(terrain, rng)
        if len(goals) == GOALS:
            coarser = (0, 0, int(rng.integers(1, 4)), int(4 * 6 ** rng.random()))  # as on big sites
            shifts = [(*rng.integers(12, size=2).tolist(), more) for more in coarser]
            return labelled_tiles(terrain, goals, size, shifts)
