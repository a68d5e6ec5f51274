"""Making a window's features.

A tile cell depends only on the blocks in and beside it, so a change redoes only those cells.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, STRAIGHT
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.chunks import CHUNK
from gridplan_ros.costmap.regions import (
    BLOCK,
    NO_CELLS,
    Regions,
    Span,
    block_in,
    label_pieces,
    regions_in,
)
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.guide.borders import NORTH, describe_lanes, link
from gridplan_ros.guide.features import (
    AREA,
    EXTRA,
    GATE_SUMS,
    GROUND,
    LAYER_BITS,
    MEAN_EXTRA,
    ROOM,
    TileCell,
    TileFeatures,
    as_channel,
    first_patch,
    mass_of,
)
from gridplan_ros.guide.patches import LAYERS, Patches
from gridplan_ros.guide.tile import CHANNELS, EASE, OPEN, SCALE, SPLIT, Window

BLOCKS_IN_CHUNK = CHUNK // BLOCK


class _Scratch(NamedTuple):
    piece: NDArray[np.int32]  # by region: the lowest region of its patch
    layer: NDArray[np.uint8]  # by that lowest region
    moments: NDArray[np.float64]  # by layer: the sums of x and of y, by mass
    ground: NDArray[np.float64]  # by layer: the sums that give GROUND
    openings: NDArray[np.int64]  # by step from one tile cell's middle to the next one's


def tile_features(
    search_map: SearchMap, window: Window, earlier: TileFeatures | None = None
) -> TileFeatures:
    """A window's features. `earlier` is the same window's on an earlier version of the map."""
    if earlier is None:
        earlier = _blank(search_map.costmap.cost.shape, window)
    patches = Patches(earlier.patches.place.copy(), earlier.patches.links.copy())
    features = TileFeatures(
        window,
        earlier.tile.copy(),
        patches,
        earlier.ground.copy(),
        earlier.gates.copy(),
        earlier.layers.copy(),
        search_map.version,
    )
    _refresh(features, search_map.regions, search_map.changed_in > earlier.version)
    return features


def _blank(shape: tuple[int, ...], window: Window) -> TileFeatures:
    size = window.size
    rows = min(-(-shape[0] // BLOCK) - window.y, size * window.scale)
    columns = min(-(-shape[1] // BLOCK) - window.x, size * window.scale)
    place = np.zeros((size, size, LAYERS, 2), np.float32)
    return TileFeatures(
        window,
        tile=np.zeros((len(CHANNELS), size, size), np.float32),
        patches=Patches(place, np.zeros(place.shape, np.uint8)),
        ground=np.zeros((size * size * LAYERS, len(GROUND)), np.float32),
        gates=np.zeros((size * size * LAYERS, STRAIGHT, GATE_SUMS), np.float32),
        layers=np.zeros((max(rows, 0), max(columns, 0)), np.uint64),
        version=0,
    )


@kernel
def _refresh(features: TileFeatures, regions: Regions, dirty: NDArray[np.bool_]) -> None:
    """Redo the tile cells that hold a dirty chunk, and their links."""
    window = features.window
    height, width = features.layers.shape
    scratch = _Scratch(
        np.empty(len(regions.mask), np.int32),
        np.empty(len(regions.mask), np.uint8),
        np.empty((LAYERS, 2)),
        np.empty((LAYERS, len(GROUND))),
        np.empty(window.scale, np.int64),
    )
    stale = np.zeros((window.size + 1, window.size + 1), np.bool_)
    # Backwards, so that the cells to the east and north are done when the links are made.
    for j in range((height - 1) // window.scale, -1, -1):
        rows = _blocks_of(j, window.y, window.scale, height)
        for i in range((width - 1) // window.scale, -1, -1):
            cell = TileCell(i, j, _blocks_of(i, window.x, window.scale, width), rows)
            stale[j, i] = _is_dirty(cell, dirty)
            if stale[j, i]:
                label_pieces(regions, cell.columns, cell.rows, scratch.piece)
                _describe(features, regions, cell, scratch)
            for k in range(NORTH + 1):
                if stale[j, i] or stale[j + STEPS[k][1], i + STEPS[k][0]]:
                    describe_lanes(features, regions, cell, k, scratch.openings)
                    link(features, regions, cell, k)


@inlined
def _blocks_of(index: int, origin: int, scale: int, count: int) -> Span:
    return origin + index * scale, origin + min((index + 1) * scale, count)


@inlined
def _is_dirty(cell: TileCell, dirty: NDArray[np.bool_]) -> bool:
    for j in range(cell.rows[0] // BLOCKS_IN_CHUNK, (cell.rows[1] - 1) // BLOCKS_IN_CHUNK + 1):
        last = (cell.columns[1] - 1) // BLOCKS_IN_CHUNK
        for i in range(cell.columns[0] // BLOCKS_IN_CHUNK, last + 1):
            if dirty[j, i]:
                return True
    return False


@inlined
def _describe(features: TileFeatures, regions: Regions, cell: TileCell, scratch: _Scratch) -> None:
    """One tile cell's patches, and the channels that tell of its inside."""
    window = features.window
    scratch.moments[:] = 0
    scratch.ground[:] = 0
    pieces = open_blocks = split_blocks = 0
    total_ease = 0.0
    for y in range(*cell.rows):
        for x in range(*cell.columns):
            layers = NO_CELLS
            rank = 0
            best_ease = 0.0
            for region in regions_in(regions, block_in(regions.stride, x, y)):
                lowest = np.uint64(scratch.piece[region])
                if lowest == region:
                    scratch.layer[lowest] = min(pieces, LAYERS - 1)
                    pieces += 1
                layer = scratch.layer[lowest]
                layers |= np.uint64(layer) << np.uint64(LAYER_BITS * rank)
                rank += 1
                extra = regions.weight[region] - 1
                ease = 1 / regions.weight[region]
                best_ease = max(best_ease, ease)
                mass = mass_of(ease)
                scratch.moments[layer, 0] += mass * regions.centre[region, 0]
                scratch.moments[layer, 1] += mass * regions.centre[region, 1]
                scratch.ground[layer, AREA] += 1
                scratch.ground[layer, ROOM] += mass
                scratch.ground[layer, EXTRA] += mass * extra
                scratch.ground[layer, MEAN_EXTRA] += extra
            features.layers[np.uint64(y - window.y), np.uint64(x - window.x)] = layers
            open_blocks += rank > 0
            split_blocks += rank > 1
            total_ease += best_ease

    channels = features.tile[:, cell.row, cell.column]
    channels[OPEN] = as_channel(open_blocks, window.scale**2)
    channels[EASE] = total_ease / max(open_blocks, 1)
    channels[SCALE] = (open_blocks > 0) / window.scale
    channels[SPLIT] = as_channel(split_blocks, window.scale**2)
    for layer in range(LAYERS):
        _describe_patch(features, cell, layer, scratch)


@inlined
def _describe_patch(features: TileFeatures, cell: TileCell, layer: int, scratch: _Scratch) -> None:
    window = features.window
    place = features.patches.place[cell.row, cell.column, layer]
    ground = features.ground[first_patch(window, cell) + layer]
    sums = scratch.ground[layer]
    if not sums[AREA]:
        place[:] = 0
        ground[:] = 0
        return
    for axis, origin in enumerate((window.x, window.y)):
        place[axis] = (scratch.moments[layer, axis] / sums[ROOM] / BLOCK - origin) / window.scale
    ground[AREA] = sums[AREA] / window.scale**2
    ground[ROOM] = sums[ROOM] / window.scale**2
    ground[EXTRA] = sums[EXTRA] / sums[ROOM]
    ground[MEAN_EXTRA] = sums[MEAN_EXTRA] / sums[AREA]
