"""Steps 3 and 4 for a query: from the region graph to a tile, and from the guide to an ordering."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import octile
from gridplan_ros.guide.model import Guide
from gridplan_ros.guide.tile import CHANNELS, Index, Survey, Window, make_tile, window_for
from gridplan_ros.guide.wavefront import spread
from gridplan_ros.jit import kernel
from gridplan_ros.planning.regions import BLOCK, NONE, Regions, region_at, regions_in, stepped
from gridplan_ros.planning.route import Advice, Point

NEAR = 8  # tile cells; about a nearer goal the tile is too coarse to help
DETOUR_SCALE = 0.05  # the heat map falls to 1 / e where a path would be this share too long


def block_of(point: Point) -> Index:
    """The column and row of the block that holds a point."""
    return int(point[0]) // BLOCK, int(point[1]) // BLOCK


def tile_of(regions: Regions, component: int, window: Window) -> NDArray[np.float32]:
    """The network's input, [channel, row, column]."""
    return make_tile(_survey(regions, component, window), window.pitch)


class Adviser:
    """Asks a guide about one region graph. Points are free, and in one component.

    The network sees only the map, so one inference serves all goals until the map changes.
    """

    def __init__(self, regions: Regions, guide: Guide) -> None:
        # No cache refers back to self, so an old graph is freed as soon as it is replaced.
        self._regions, self._size = regions, guide.size
        self._bounds = lru_cache(64)(partial(bounds, regions))
        self._inference = lru_cache(16)(partial(_infer, regions, guide))
        self._excess = lru_cache(16)(partial(_excess, self._inference))

    def advise(self, start: Point, goal: Point, weight: float) -> Advice | None:
        """The guide's view of the way to a goal, unless the goal is too near."""
        component, window = self._locate(start, goal)
        cell = window.pitch * BLOCK
        if math.dist(start, goal) < NEAR * cell:
            return None
        excess = self._excess(component, window, window.cell_of(block_of(goal)))
        return Advice(weight, excess, float(window.x * BLOCK), float(window.y * BLOCK), 1 / cell)

    def chance(self, start: Point, goal: Point) -> tuple[Window, NDArray[np.float64]]:
        """Where the tile lies, and from 0 to 1 how near to the best route each cell seems."""
        component, window = self._locate(start, goal)
        ends = (window.cell_of(block_of(point)) for point in (start, goal))
        through = np.add(*(spread(*self._inference(component, window), end)[0] for end in ends))
        best = min(through.min(), 1e9)
        return window, np.exp((best - through) / (DETOUR_SCALE * best + 0.5))

    def forget(self) -> None:
        """Drop all that was worked out, as a change of the map does."""
        for cache in (self._bounds, self._inference, self._excess):
            cache.cache_clear()

    def _locate(self, start: Point, goal: Point) -> tuple[int, Window]:
        component = int(self._regions.component[region_at(self._regions, *goal)])
        low, high = self._bounds(component)
        return component, window_for(block_of(start), block_of(goal), low, high, self._size)


Inference = tuple[NDArray[np.float32], NDArray[np.bool_]]  # each step's ease, and the open cells


def _infer(regions: Regions, guide: Guide, component: int, window: Window) -> Inference:
    tile = tile_of(regions, component, window)
    ease, is_open = guide.predict(tile), tile[0] > 0
    if window.pitch == 1:  # here links are facts, and no guide may take a narrow one for a wall
        east, north = (tile[CHANNELS.index(name)] for name in ("east_lanes", "north_lanes"))
        links = np.array([east, north, np.roll(east, 1, 1), np.roll(north, 1, 0)])
        ease[:4] = np.maximum(ease[:4], links * tile[CHANNELS.index("ease")])
    if window.cropped:  # the best way may lie outside, so the rim stands for open ground
        for rim in (np.s_[..., [0, -1]], np.s_[..., [0, -1], :]):
            ease[rim], is_open[rim] = 1, True
    return ease, is_open


def _excess(
    inference: Callable[[int, Window], Inference], component: int, window: Window, goal: Index
) -> NDArray[np.float64]:
    return _over_straight(
        spread(*inference(component, window), goal)[0], goal, window.pitch * BLOCK
    )


@kernel
def _over_straight(to_go: NDArray[np.float64], goal: Index, cell: int) -> NDArray[np.float64]:
    # What is kept is the excess over the straight way, which varies little inside a tile cell.
    for y in range(len(to_go)):
        for x in range(len(to_go)):
            excess = to_go[y, x] - octile(x - goal[0], y - goal[1])
            to_go[y, x] = cell * excess if 0 < excess < np.inf else 0.0
    return to_go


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


@kernel
def _survey(regions: Regions, component: int, window: Window) -> Survey:
    stride, free, first, mask, site, component_of = regions
    span = window.pitch * window.size
    ease, split = np.zeros((span, span), np.float32), np.zeros((span, span), np.bool_)
    east, north = np.zeros((span, span), np.bool_), np.zeros((span, span), np.bool_)
    for y in range(min(span, len(free) // stride - 2 - window.y)):
        row = (window.y + y + 1) * stride + window.x + 1
        eases, easts, norths, beside, above = (
            ease[y],
            east[y],
            north[y],
            free[row + 1 :],
            free[row + stride :],
        )
        for x in range(min(span, stride - 2 - window.x)):
            cells, least = NONE, np.float32(np.inf)
            for region in regions_in(first, row + x):
                if component_of[region] == component:
                    if cells:
                        split[y, x] = True
                    cells, least = cells | mask[region], min(least, site[region, 2])
            eases[x] = np.float32(1) / least
            easts[x] = stepped(cells, 1, 0) & beside[x] != NONE
            norths[x] = stepped(cells, 0, 1) & above[x] != NONE
    return Survey(ease, split, east, north)
