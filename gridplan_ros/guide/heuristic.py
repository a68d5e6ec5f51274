"""Steps 3 and 4 for a query: what is surveyed and inferred when, and the ordering that results."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.regions import BLOCK, Regions, region_at
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.guide.features import TileFeatures, blank_survey, patch_of_region, refresh
from gridplan_ros.guide.model import Guide
from gridplan_ros.guide.tile import Index, Window, window_over
from gridplan_ros.guide.wavefront import PatchGraph, Wave, apart, rated, spread
from gridplan_ros.jit import kernel
from gridplan_ros.search.route import NO_HEURISTIC, Heuristic, Point

DETOUR_SCALE = 0.05  # the heat map falls to 1 / e where a path would be this share too long
KEPT = 8  # components, and goals
NEAR = 4  # tile cells; about a nearer goal the tile is too coarse to help

# The wrong side of one obstacle is a large share of a short trip, so there the guide counts less.
LEAST_TRUST = 0.72  # a share of its weight
FULL_TRUST_BLOCKS, FULL_TRUST_TILE_CELLS = 32, 24  # it takes both


class GuideHeuristic:
    """Asks a guide about a terrain as it changes. Points are free, and in one component.

    The network sees only the map, so one inference serves all goals until the map changes.
    """

    def __init__(self, terrain: SearchMap, guide: Guide) -> None:
        # No cache refers back to self, so an old terrain is freed as soon as it is replaced.
        # Those that take the terrain's version do so only to be missed when it has changed.
        self._terrain, self._size = terrain, guide.size
        self._bounds = lru_cache(64)(lambda component, version: bounds(terrain.regions, component))
        self._surveys = lru_cache(KEPT)(partial(blank_survey, terrain.grid.occupancy.shape))
        self._network = lru_cache(KEPT)(partial(_network, self._surveys, guide))
        self._excess = lru_cache(KEPT)(partial(_excess, self._network))

    def advise(self, start: Point, goal: Point, weight: float) -> Heuristic:
        """The guide's view of the way to a goal, or NO_HEURISTIC if that is too near."""
        window, blocks = self._window(goal), math.dist(start, goal) / BLOCK
        if blocks < NEAR * window.pitch:
            return NO_HEURISTIC
        far = min(blocks / max(FULL_TRUST_BLOCKS, FULL_TRUST_TILE_CELLS * window.pitch), 1)
        survey, terrain = self._survey(window), self._terrain
        excess = self._excess(window, terrain.version, patch_of(survey, terrain.regions, goal))
        return Heuristic(
            weight * (1 - (1 - LEAST_TRUST) * (1 - far)), window, survey.layers, excess
        )

    def chance(self, start: Point, goal: Point) -> tuple[Window, NDArray[np.float64]]:
        """Where the tile lies, and from 0 to 1 how near to the best route each cell seems."""
        survey = self._survey(self._window(goal))
        network = self._network(survey.window, self._terrain.version)
        ends = (patch_of(survey, self._terrain.regions, point) for point in (start, goal))
        through = np.add(*(spread(network, end).cost for end in ends))
        through, best = through.reshape(self._size, self._size, -1).min(2), through.min()
        return survey.window, np.exp((best - through) / (DETOUR_SCALE * best + 0.5))

    def _window(self, point: Point) -> Window:
        low, high = self._bounds(self._terrain.component_at(point), self._terrain.version)
        return window_over(low, high, self._size)

    def _survey(self, window: Window) -> TileFeatures:
        survey, terrain = self._surveys(window), self._terrain
        if survey.version[0] != terrain.version:
            refresh(survey, terrain.regions, terrain.changed_in, terrain.version)
        return survey


def patch_of(survey: TileFeatures, regions: Regions, point: Point) -> int:
    """The patch that holds a free point in the survey's window."""
    return patch_of_region(survey.window, survey.layers, regions, region_at(regions, *point))


def _network(
    surveys: Callable[[Window], TileFeatures], guide: Guide, window: Window, version: int
) -> PatchGraph:
    survey = surveys(window)
    return rated(survey.patches, survey.tile, guide.predict(survey.tile))


def _excess(
    networks: Callable[[Window, int], PatchGraph], window: Window, version: int, goal: int
) -> NDArray[np.float32]:
    network = networks(window, version)
    return _planes(network.place, spread(network, goal), window.pitch * BLOCK)


@kernel
def _planes(place: NDArray[np.float32], wave: Wave, cell: int) -> NDArray[np.float32]:
    # What is kept is the excess over the straight way, which varies little inside a patch. It
    # slopes towards the next patch on the way, or a route that bends back would flood each one.
    planes, goal = np.zeros((len(place), 3), np.float32), wave.order[0]
    for patch in wave.order[1:]:
        onward = wave.came_from[patch]
        here = wave.cost[patch] - apart(place, patch, goal)
        there = wave.cost[onward] - apart(place, onward, goal)
        x, y = place[patch, 0], place[patch, 1]
        dx, dy = place[onward, 0] - x, place[onward, 1] - y
        slope = (there - here) / (dx * dx + dy * dy + 1e-6)
        planes[patch, 0] = cell * (here - slope * (dx * x + dy * y))
        planes[patch, 1], planes[patch, 2] = slope * dx, slope * dy
    return planes


@kernel
def bounds(regions: Regions, component: int) -> tuple[Index, Index]:
    """The lowest and the highest block of a component, each as column and row."""
    left = bottom = np.inf
    right = top = 0.0
    for region in range(len(regions.component)):
        if regions.component[region] == component:
            x, y = regions.site[region, 0], regions.site[region, 1]
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return (int(left) // BLOCK, int(bottom) // BLOCK), (int(right) // BLOCK, int(top) // BLOCK)
