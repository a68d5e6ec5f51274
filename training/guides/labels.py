"""Training samples for a guide: the planner's own tiles, labelled by exact search."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from gridplan_ros.planning.advice import Tiler
from gridplan_ros.planning.parameters import Parameters
from gridplan_ros.planning.regions import BLOCK, region_at
from gridplan_ros.planning.route import NOWHERE, Point, find_route, unguided
from gridplan_ros.planning.terrain import Terrain

from ..datasets import Samples
from .worlds import random_world

PLACES = 8  # per world; every pair of them is a query
DETOUR_SCALE = 0.02  # a cell whose best path is this share too long gets P = 1 / e
FEWEST_REGIONS = 200


def random_places(terrain: Terrain, rng: Generator, count: int) -> list[Point]:
    """Free points in the largest component, or none if that is too small to need a guide."""
    regions = terrain.regions
    sizes = np.bincount(regions.component, minlength=1)
    if sizes.max() < FEWEST_REGIONS:
        return []
    members = rng.permutation(np.flatnonzero(regions.component == sizes.argmax()))
    sites = ((region, tuple(regions.site[region, :2].tolist())) for region in members[: 4 * count])
    return [site for region, site in sites if region_at(regions, *site) == region][:count]


def labelled_tiles(terrain: Terrain, places: list[Point], rng: Generator, size: int) -> Samples:
    """For each pair of places, the tile and each tile cell's P, which falls with its detour."""
    regions, tiler = terrain.regions, Tiler(terrain.regions, size)
    inside = regions.component == terrain.component_at(places[0])
    blocks = regions.site[inside, :2].astype(np.int32).T // BLOCK
    distances = []
    for place in places:
        find_route(regions, terrain.visits, unguided(0.0), place, NOWHERE)
        distances.append(terrain.visits.g[: len(inside)][inside].astype(np.float32))
    tiles, labels = [], []
    for pair in combinations(range(len(places)), 2):
        a, b = rng.permutation(pair)
        query = tiler.locate(places[a], places[b])
        window, through = query[1], distances[a] + distances[b]
        detour = (through - through.min()) / (DETOUR_SCALE * through.min() + 1)
        near = detour < 6
        column, row = (blocks[:, near] - [[window.x], [window.y]]) // window.pitch
        shown = (column >= 0) & (column < size) & (row >= 0) & (row < size)
        label = np.zeros((1, size, size), np.float32)
        np.maximum.at(label[0], (row[shown], column[shown]), np.exp(-detour[near][shown]))
        tiles.append(tiler.tile(query))
        labels.append(label)
    stacks = {"tile": np.array(tiles), "label": np.array(labels)}
    return {key: np.rint(255 * stack).astype(np.uint8) for key, stack in stacks.items()}


def world_samples(rng: Generator, size: int) -> Samples:
    """The samples of one generated world, for a robot of random size."""
    while True:
        robot = Parameters(
            robot_radius=rng.uniform(0.1, 0.3),
            inflation_radius=rng.uniform(0.4, 1.0),
            allow_unknown=rng.random() < 0.05,
        )
        terrain = Terrain(random_world(rng), robot)
        places = random_places(terrain, rng, PLACES)
        if len(places) == PLACES:
            return labelled_tiles(terrain, places, rng, size)
