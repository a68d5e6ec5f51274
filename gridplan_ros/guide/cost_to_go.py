"""The cost-to-go that orders the route search. It is learned, a formula's, or exact."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Limit
from gridplan_ros.base.recent import Recent
from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.guide.features import TileFeatures, patch_of
from gridplan_ros.guide.heuristic import Heuristic, Leads, leads_of
from gridplan_ros.guide.patches import PatchGraph, patch_graph
from gridplan_ros.guide.steps import step_facts
from gridplan_ros.guide.survey import tile_features
from gridplan_ros.guide.tile import Window, window_over
from gridplan_ros.guide.wavefront import wavefront

DETOUR_SCALE = 0.05  # the heat map falls to 1 / e where a path would be this share too long
KEPT = 8  # components, and goals
NEAR = 4  # tile cells; about a nearer goal the tile is too coarse to help

# The wrong side of one obstacle is a large share of a short trip, so there the guide counts less.
LEAST_TRUST = 0.72  # a share of its weight
FULL_TRUST_BLOCKS = 32  # full trust takes both of these distances
FULL_TRUST_TILE_CELLS = 24


def trust_in(window: Window, start: Point, goal: Point) -> float:
    """The share of its weight that a guide on this tile gets for this trip."""
    blocks = math.dist(start, goal) / BLOCK
    if blocks < NEAR * window.scale:
        return 0.0
    full_trust_at = max(FULL_TRUST_BLOCKS, FULL_TRUST_TILE_CELLS * window.scale)
    return 1 - (1 - LEAST_TRUST) * (1 - min(blocks / full_trust_at, 1))


class CostToGo(Protocol):
    """Points are in cells, free, and in one component. Several threads may ask at once."""

    def heuristic(
        self, search_map: SearchMap, start: Point, goal: Point, limit: Limit
    ) -> Heuristic | None:
        """The cost-to-go, with the weight that it deserves, or None if it would not help."""


class StepRater(Protocol):
    """A network or a formula."""

    size: int  # of its tile

    def rates(
        self, tile: NDArray[np.float32], facts: NDArray[np.float32], slots: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """Each arc's cost per length, finite and above 0. Facts are by step, and slots by arc."""


class _RatedTile(NamedTuple):
    features: TileFeatures
    graph: PatchGraph
    rates: NDArray[np.float32]


class TileCostToGo:
    """A wavefront over a tile's patches, whose steps a network or a formula has rated.

    The rater sees only the map, so one inference serves all goals until the map changes.
    """

    def __init__(self, rater: StepRater) -> None:
        self._rater = rater
        self._tiles: Recent[_RatedTile] = Recent(KEPT)
        self._leads: Recent[Leads] = Recent(KEPT)

    def heuristic(
        self, search_map: SearchMap, start: Point, goal: Point, limit: Limit
    ) -> Heuristic | None:
        """See `CostToGo`."""
        window = self._window(search_map, goal)
        trust = trust_in(window, start, goal)
        if not trust:
            return None
        features, graph, rates = self._rated(search_map, window)
        key = search_map.version, window, goal
        leads = self._leads.get(key)
        if leads is None:
            wave = wavefront(graph, rates, patch_of(features, search_map.regions, goal))
            leads = leads_of(graph, wave, window, goal)
            self._leads.put(key, leads)
        return Heuristic(weight=trust, window=window, layers=features.layers, leads=leads)

    def heat(
        self, search_map: SearchMap, start: Point, goal: Point
    ) -> tuple[Window, NDArray[np.float64]]:
        """Where the tile lies, and from 0 to 1 how near to the best route each cell seems."""
        window = self._window(search_map, goal)
        features, graph, rates = self._rated(search_map, window)
        ends = (patch_of(features, search_map.regions, point) for point in (start, goal))
        through_patch = np.add(*(wavefront(graph, rates, end).cost for end in ends))
        through_cell = through_patch.reshape(window.size, window.size, -1).min(2)
        best = through_cell.min()
        return window, np.exp((best - through_cell) / (DETOUR_SCALE * best + 0.5))

    def _window(self, search_map: SearchMap, point: Point) -> Window:
        lowest, highest, _ = search_map.extent_at(point)
        return window_over(lowest, highest, self._rater.size)

    def _rated(self, search_map: SearchMap, window: Window) -> _RatedTile:
        key = search_map.costmap.cost.shape, window
        known = self._tiles.get(key)
        if known is not None and known.features.version == search_map.version:
            return known
        is_earlier = known is not None and known.features.version < search_map.version
        features = tile_features(
            search_map, window, known.features if known and is_earlier else None
        )
        graph = patch_graph(features.patches)
        facts = step_facts(features, graph, search_map.regions)
        rated = _RatedTile(features, graph, self._rater.rates(features.tile, facts, graph.slot))
        self._tiles.put(key, rated)
        return rated
