"""Step 3: a window of the region graph, shrunk to the network's input and to patches.

Pooling cells would close doors or open walls, so both are made from blocks and the links between
them. A tile cell depends only on the blocks in and beside it, and a change redoes only those cells.
Training and planning both make their tiles here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.inflation import CHUNK
from gridplan_ros.costmap.regions import (
    BLOCK,
    NONE,
    Regions,
    Span,
    block_in,
    join,
    regions_in,
    stepped,
)
from gridplan_ros.guide.tile import CHANNELS, Window
from gridplan_ros.guide.wavefront import LAYERS, Patches
from gridplan_ros.jit import inlined, kernel

LAYER_BITS = 2  # so that one word holds the layers of the 32 regions that a block can have


class TileFeatures(NamedTuple):
    """What is known of a window."""

    window: Window
    tile: NDArray[np.float32]  # [channel, row, column], each from 0 to 1
    patches: Patches
    layers: NDArray[np.uint64]  # each region's layer, by [row, column] of the window's blocks
    version: NDArray[np.int64]  # one element: of the map that this shows


def blank_survey(shape: tuple[int, ...], window: Window) -> TileFeatures:
    """A survey of a blocked map of this shape, for `refresh` to start from."""
    size, beyond = window.size, -(-np.array(shape) // BLOCK) - (window.y, window.x)
    layers = np.zeros(beyond.clip(0, size * window.pitch), np.uint64)
    place = np.zeros((size, size, LAYERS, 2), np.float32)
    patches = Patches(place, np.zeros(place.shape, np.uint8))
    tile = np.zeros((len(CHANNELS), size, size), np.float32)
    return TileFeatures(window, tile, patches, layers, np.zeros(1, np.int64))


@inlined
def patch_at(
    window: Window, layers: NDArray[np.uint64], column: int, row: int, rank: int | np.int64
) -> int:
    """The patch of the region of this rank in a block, counted from the window's corner."""
    x, y, pitch = np.uint32(column), np.uint32(row), np.uint32(window.pitch)
    layer = np.int64(layers[y, x] >> np.uint64(LAYER_BITS * rank)) & (LAYERS - 1)
    return int((np.int64(y // pitch) * window.size + np.int64(x // pitch)) * LAYERS + layer)


@kernel
def patch_of_region(
    window: Window, layers: NDArray[np.uint64], regions: Regions, region: int
) -> int:
    """The patch that holds a region in the window."""
    column, row = int(regions.site[region, 0]) // BLOCK, int(regions.site[region, 1]) // BLOCK
    rank = region - regions.first[block_in(regions.stride, column, row)]
    return patch_at(window, layers, column - window.x, row - window.y, rank)


@kernel
def refresh(
    survey: TileFeatures, regions: Regions, changed_in: NDArray[np.int64], version: int
) -> None:
    """Redo the tile cells with a chunk that changed since the version that the survey shows."""
    window, per_chunk = survey.window, CHUNK // BLOCK
    right, top = window.x + survey.layers.shape[1], window.y + survey.layers.shape[0]
    root_of, layer_of = np.empty(len(regions.mask), np.int32), np.empty(len(regions.mask), np.uint8)
    stale = np.zeros((window.size + 1, window.size + 1), np.bool_)
    for y in range(top - 1 - (top - 1 - window.y) % window.pitch, window.y - 1, -window.pitch):
        # Backwards, so that the cells to the east and north are done when the links are made.
        rows, j = (y, min(y + window.pitch, top)), (y - window.y) // window.pitch
        for i in range((right - 1 - window.x) // window.pitch, -1, -1):
            x = window.x + i * window.pitch
            columns = (x, min(x + window.pitch, right))
            for v in range(y // per_chunk, (rows[1] - 1) // per_chunk + 1):
                for u in range(x // per_chunk, (columns[1] - 1) // per_chunk + 1):
                    stale[j, i] |= changed_in[v, u] > survey.version[0]
            if stale[j, i]:
                join(regions, columns, rows, root_of)
                _cut(survey, regions, (columns, rows), root_of, layer_of)
            if stale[j, i] or stale[j, i + 1]:
                _cross(survey, regions, (columns, rows), 0, right)
            if stale[j, i] or stale[j + 1, i]:
                _cross(survey, regions, (rows, columns), 1, top)
    survey.version[0] = version


@inlined
def _present(count: int, most: int) -> float:
    # One door is much nearer to an open side than to a wall.
    return 0.5 + 0.5 * count / most if count else 0.0


@inlined
def _cut(
    survey: TileFeatures,
    regions: Regions,
    box: tuple[Span, Span],
    root_of: NDArray[np.int32],
    layer_of: NDArray[np.uint8],
) -> None:
    """One tile cell's patches, and the channels that tell of its inside."""
    window, site, pitch = survey.window, regions.site, survey.window.pitch
    i, j = (box[0][0] - window.x) // pitch, (box[1][0] - window.y) // pitch
    sums = np.zeros((LAYERS, 3))
    pieces, count, split, total_ease = 0, 0, 0, 0.0
    for y in range(*box[1]):
        for x in range(*box[0]):
            word, rank, best = NONE, 0, 0.0
            for region in regions_in(regions.first, block_in(regions.stride, x, y)):
                root = np.uint64(root_of[region])
                if root == region:
                    layer_of[root], pieces = min(pieces, LAYERS - 1), pieces + 1
                layer, ease = layer_of[root], 1 / site[region, 2]
                word |= np.uint64(layer) << np.uint64(LAYER_BITS * rank)
                rank, best, pull = rank + 1, max(best, ease), pull_of(ease)
                sums[layer, 0] += pull * site[region, 0]
                sums[layer, 1] += pull * site[region, 1]
                sums[layer, 2] += pull
            survey.layers[np.uint64(y - window.y), np.uint64(x - window.x)] = word
            count, split, total_ease = count + (rank > 0), split + (rank > 1), total_ease + best
    tile, place = survey.tile, survey.patches.place
    tile[0, j, i], tile[1, j, i] = _present(count, pitch * pitch), total_ease / max(count, 1)
    tile[2, j, i], tile[3, j, i] = (count > 0) / pitch, _present(split, pitch * pitch)
    for layer in range(LAYERS):
        place[j, i, layer, 0] = place[j, i, layer, 1] = 0
        if layer < pieces:
            place[j, i, layer, 0] = (sums[layer, 0] / sums[layer, 2] / BLOCK - window.x) / pitch
            place[j, i, layer, 1] = (sums[layer, 1] / sums[layer, 2] / BLOCK - window.y) / pitch


@inlined
def pull_of(ease: float) -> float:
    """How much a region counts towards its patch's place, which should be where paths cross it."""
    return (ease * ease) ** 2


@inlined
def _cross(
    survey: TileFeatures, regions: Regions, box: tuple[Span, Span], k: int, end: int
) -> None:
    """How one tile cell leads on by STEPS[k], along the box's first span, which stops at `end`."""
    window, pitch, stride = survey.window, survey.window.pitch, regions.stride
    (begin, border), lines = box
    x, y = (lines[0], begin) if k else (begin, lines[0])
    i, j, corner = (x - window.x) // pitch, (y - window.y) // pitch, block_in(stride, x, y)
    ahead, aside = (stride, 1) if k else (1, stride)
    links, tile, width = survey.patches.links, survey.tile, lines[1] - lines[0]
    for layer in range(LAYERS):
        links[j, i, layer, k] = 0
    tile[4 + 2 * k, j, i] = tile[5 + 2 * k, j, i] = 0
    if not tile[0, j, i]:
        return

    # From the cell's middle to the next one's: the unbroken lines, and the narrowest gap.
    middle, free = (pitch - 1) // 2, regions.free
    if begin + middle + pitch < end:
        counts, lanes = np.zeros(pitch, np.int64), 0
        for line in range(width):
            unbroken, block = True, corner + line * aside + middle * ahead
            for step in range(pitch):
                here, there = free[np.uint64(block)], free[np.uint64(block + ahead)]
                linked = stepped(here, 1 - k, k) & there != NONE
                counts[step] += linked
                unbroken, block = unbroken & linked, block + ahead
            lanes += unbroken
        tile[4 + 2 * k, j, i] = _present(lanes, pitch)
        tile[5 + 2 * k, j, i] = _present(counts.min(), pitch)

    for line in range(width if border < end else 0):
        block = corner + line * aside + (pitch - 1) * ahead
        u, v = i * pitch + (line if k else pitch - 1), j * pitch + (pitch - 1 if k else line)
        for a, region in enumerate(regions_in(regions.first, block)):
            reached = stepped(regions.mask[region], 1 - k, k)
            for b, other in enumerate(regions_in(regions.first, block + ahead)):
                if regions.mask[other] & reached:
                    beyond = patch_at(window, survey.layers, u + 1 - k, v + k, b) % LAYERS
                    links[j, i, patch_at(window, survey.layers, u, v, a) % LAYERS, k] |= 1 << beyond
