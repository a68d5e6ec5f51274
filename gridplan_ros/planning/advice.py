"""Steps 3 and 4 for a query: from the region graph to a tile, and from the guide to an ordering."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.guide.model import Guide
from gridplan_ros.guide.tile import Index, Survey, Window, map_tile, mark_query, window_around
from gridplan_ros.jit import kernel
from gridplan_ros.planning.regions import BLOCK, NONE, Regions, region_at, stepped
from gridplan_ros.planning.route import Ordering, Point

TileKey = tuple[
    int, Window, Index, Index
]  # component, window, and the tile cells of start and goal


class Tiler:
    """Makes the tiles of one region graph."""

    def __init__(self, regions: Regions, size: int) -> None:
        self._regions, self._size = regions, size
        self._bounds = lru_cache(64)(lambda component: _bounds(regions, component))
        self._map_tile = lru_cache(16)(
            lambda component, window: map_tile(_survey(regions, component, window), window.pitch)
        )

    def locate(self, start: Point, goal: Point) -> TileKey:
        """All that the tile depends on, for two free points of one component."""
        component = int(self._regions.component[region_at(self._regions, *start)])
        first, last = ((int(x) // BLOCK, int(y) // BLOCK) for x, y in (start, goal))
        low, high = self._bounds(component)
        window = window_around(first, last, low, high, self._size)
        return component, window, window.cell_of(first), window.cell_of(last)

    def tile(self, query: TileKey) -> NDArray[np.float32]:
        """The network's input, [channel, row, column]."""
        component, window, start, goal = query
        tile = self._map_tile(component, window).copy()
        mark_query(tile, start, goal)
        return tile


class Adviser:
    """Asks a guide about one region graph, and not twice in a row about the same tile."""

    def __init__(self, regions: Regions, guide: Guide) -> None:
        self._tiler, self._guide = Tiler(regions, guide.size), guide
        self._last: tuple[TileKey, NDArray[np.float32]] | None = None

    def advise(self, start: Point, goal: Point) -> tuple[Window, NDArray[np.float32]]:
        """Where the tile lies, and P for each of its cells."""
        query = self._tiler.locate(start, goal)
        if self._last is None or self._last[0] != query:
            self._last = query, self._guide.predict(self._tiler.tile(query))
        return query[1], self._last[1]

    def steer(self, ordering: Ordering, start: Point, goal: Point, weight: float) -> Ordering:
        """An ordering with the guide's penalties added."""
        window, chance = self.advise(start, goal)
        corner = float(window.x * BLOCK), float(window.y * BLOCK)
        penalty = np.float32(weight) * (1 - chance)
        return Ordering(ordering.heuristic_weight, penalty, *corner, 1 / (window.pitch * BLOCK))


@kernel
def _bounds(regions: Regions, component: int) -> tuple[Index, Index]:
    left = bottom = np.inf
    right = top = 0.0
    for region in range(len(regions.component)):
        if regions.component[region] == component:
            x, y = regions.site[region, 0], regions.site[region, 1]
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return (int(left) // BLOCK, int(bottom) // BLOCK), (int(right) // BLOCK, int(top) // BLOCK)


@kernel
def _survey(regions: Regions, component: int, window: Window) -> Survey:
    stride, free, first, mask, site, component_of = regions
    span = window.pitch * window.size
    ease = np.zeros((span, span), np.float32)
    east, north = np.zeros((span, span), np.bool_), np.zeros((span, span), np.bool_)
    for y in range(min(span, len(free) // stride - 2 - window.y)):
        for x in range(min(span, stride - 2 - window.x)):
            block, cells = (window.y + y + 1) * stride + window.x + x + 1, NONE
            for region in range(first[block], first[block + 1]):
                if component_of[region] == component:
                    cells |= mask[region]
                    ease[y, x] = max(ease[y, x], 1 / site[region, 2])
            east[y, x] = stepped(cells, 1, 0) & free[block + 1] != NONE
            north[y, x] = stepped(cells, 0, 1) & free[block + stride] != NONE
    return Survey(ease, east, north)
