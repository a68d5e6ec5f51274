"""Training samples for a guide: the planner's own tiles, with exact costs-to-go."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gridplan_ros.frontier import octile
from gridplan_ros.guide.tile import window_for
from gridplan_ros.jit import kernel
from gridplan_ros.planning.advice import block_of, bounds, tile_of
from gridplan_ros.planning.parameters import Parameters
from gridplan_ros.planning.regions import BLOCK, region_at
from gridplan_ros.planning.route import NO_ADVICE, NOWHERE, Point, find_route
from gridplan_ros.planning.terrain import Terrain

from ..datasets import Samples
from .worlds import random_world

GOALS = 6  # in each sample
FEWEST_REGIONS = 100


def random_places(terrain: Terrain, rng: Generator) -> list[Point]:
    """GOALS free points in the largest component, or none if that is too small to need a guide."""
    regions = terrain.regions
    sizes = np.bincount(regions.component, minlength=1)
    if sizes.max() < FEWEST_REGIONS:
        return []
    members = rng.choice(np.flatnonzero(regions.component == sizes.argmax()), 10 * GOALS)
    sites = ((region, tuple(regions.site[region, :2].tolist())) for region in members)
    return [site for region, site in sites if region_at(regions, *site) == region][:GOALS]


@kernel
def _octiles(apart: NDArray[np.number]) -> NDArray[np.float64]:
    return np.array([octile(apart[0, k], apart[1, k]) for k in range(apart.shape[1])])


def labelled_tiles(
    terrain: Terrain, goals: list[Point], size: int, shifts: list[tuple[int, ...]]
) -> Samples:
    """The whole component's tile, once for each shift of its x, y and pitch in blocks.

    For each goal, a tile cell's label is its own straight way there in tile cells, plus the least
    that any region in it has to go beyond its straight way.
    """
    regions, component = terrain.regions, terrain.component_at(goals[0])
    inside = regions.component == component
    sites, (low, high) = regions.site[inside, :2].T, bounds(regions, component)
    excesses = []
    for goal in goals:
        find_route(regions, terrain.visits, (goal, NOWHERE), 0.0, NO_ADVICE, np.inf)
        excesses.append(
            terrain.visits.g[: len(inside)][inside] - _octiles(sites - np.c_[list(goal)])
        )
    tiles, labels, ends = [], [], []
    whole = window_for(low, high, low, high, size)
    every_cell = np.indices((size, size))[::-1].reshape(2, -1)
    for dx, dy, more in shifts:
        pitch = whole.pitch + more
        room = pitch * size - 1 - np.subtract(high, low)
        x, y = (np.array(low) - np.minimum((dx, dy), np.minimum(room, low))).tolist()
        window = whole._replace(x=x, y=y, pitch=pitch)
        column, row = (sites.astype(int) // BLOCK - [[x], [y]]) // pitch
        cells = [window.cell_of(block_of(goal)) for goal in goals]
        label = np.full((len(goals), size * size), np.inf)
        for picture, excess, cell in zip(label, excesses, cells, strict=True):
            np.minimum.at(picture, row * size + column, excess / (pitch * BLOCK))
            picture += _octiles(every_cell - np.c_[list(cell)])
        tiles.append(np.rint(255 * tile_of(regions, component, window)).astype(np.uint8))
        labels.append(np.nan_to_num(label, posinf=0).clip(0, 1e4).reshape(-1, size, size))
        ends.append(cells)
    return {"tile": np.array(tiles), "to_go": np.array(labels, np.float16), "goals": np.array(ends)}


def world_samples(rng: Generator, size: int) -> Samples:
    """The samples of one generated world, for a robot of random size."""
    while True:
        robot = Parameters(
            robot_radius=rng.uniform(0.05, 0.3),
            inflation_radius=rng.uniform(0.3, 1.0),
            cost_travel_multiplier=rng.choice([0, 1, 2, 2, 2, 3]),
            allow_unknown=rng.random() < 0.05,
        )
        terrain = Terrain(random_world(rng), robot)
        goals = random_places(terrain, rng)
        if len(goals) == GOALS:
            shifts = [(*rng.integers(12, size=2).tolist(), more) for more in (0, 0, 1, 3)]
            return labelled_tiles(terrain, goals, size, shifts)
