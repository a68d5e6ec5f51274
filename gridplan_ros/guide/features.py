"""A window of the region graph, shrunk to the network's input and to patches.

Pooling cells would close doors or open walls, so both are made from blocks and the links between
them. A tile cell depends only on the blocks in and beside it, and a change redoes only those cells.
Training and planning both make their tiles here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.chunks import CHUNK
from gridplan_ros.costmap.regions import (
    BLOCK,
    NO_CELLS,
    Regions,
    Span,
    block_in,
    label_pieces,
    region_at,
    regions_in,
    stepped,
)
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.frontier import STEPS
from gridplan_ros.geometry import Point
from gridplan_ros.guide.tile import CHANNELS, EASE, GAP, LANES, OPEN, SCALE, SPLIT, Window
from gridplan_ros.guide.wavefront import LAYERS, Patches
from gridplan_ros.jit import inlined, kernel

LAYER_BITS = 2  # so that one word holds the layers of the 32 regions that a block can have
BLOCKS_IN_CHUNK = CHUNK // BLOCK
EAST, NORTH = 0, 1  # in STEPS


class TileFeatures(NamedTuple):
    """What is known of a window."""

    window: Window
    tile: NDArray[np.float32]  # [channel, row, column]
    patches: Patches
    layers: NDArray[np.uint64]  # each region's layer, by [row, column] of the window's blocks
    version: int  # of the map that this shows


class _TileCell(NamedTuple):
    column: int
    row: int
    columns: Span  # its blocks
    rows: Span


class _Scratch(NamedTuple):
    piece: NDArray[np.int32]  # by region: the lowest region of its patch
    layer: NDArray[np.uint8]  # by that lowest region
    moments: NDArray[np.float64]  # by layer: the weighted sums of x and of y
    mass: NDArray[np.float64]  # by layer: the sum of those weights
    openings: NDArray[np.int64]  # by step from one tile cell's middle to the next one's


def tile_features(
    search_map: SearchMap, window: Window, earlier: TileFeatures | None = None
) -> TileFeatures:
    """A window's features. `earlier` is the same window's on an earlier version of the map."""
    if earlier is None:
        earlier = _blank(search_map.costmap.cost.shape, window)
    patches = Patches(earlier.patches.place.copy(), earlier.patches.links.copy())
    features = TileFeatures(
        window, earlier.tile.copy(), patches, earlier.layers.copy(), search_map.version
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
        layers=np.zeros((max(rows, 0), max(columns, 0)), np.uint64),
        version=0,
    )


@inlined
def patch_at(
    window: Window, layers: NDArray[np.uint64], column: int, row: int, rank: int | np.int64
) -> int:
    """The patch of the region of this rank in a block, counted from the window's corner."""
    x, y = np.uint32(column), np.uint32(row)
    scale = np.uint32(window.scale)
    layer = np.int64(layers[y, x] >> np.uint64(LAYER_BITS * rank)) & (LAYERS - 1)
    tile_cell = np.int64(y // scale) * window.size + np.int64(x // scale)
    return int(tile_cell * LAYERS + layer)


@inlined
def patch_of_region(features: TileFeatures, regions: Regions, region: int) -> int:
    """The patch that holds a region in the window."""
    window = features.window
    column = int(regions.centre[region, 0]) // BLOCK
    row = int(regions.centre[region, 1]) // BLOCK
    rank = region - regions.first[block_in(regions.stride, column, row)]
    return patch_at(window, features.layers, column - window.x, row - window.y, rank)


@kernel
def patch_of(features: TileFeatures, regions: Regions, point: Point) -> int:
    """The patch that holds a free point in the window."""
    return patch_of_region(features, regions, region_at(regions, *point))


@inlined
def mass_of(ease: float) -> float:
    """How much a region counts towards its patch's place, which should be where paths cross it."""
    return (ease * ease) ** 2


@kernel
def _refresh(features: TileFeatures, regions: Regions, dirty: NDArray[np.bool_]) -> None:
    """Redo the tile cells that hold a dirty chunk, and their links."""
    window = features.window
    height, width = features.layers.shape
    scratch = _Scratch(
        np.empty(len(regions.mask), np.int32),
        np.empty(len(regions.mask), np.uint8),
        np.empty((LAYERS, 2)),
        np.empty(LAYERS),
        np.empty(window.scale, np.int64),
    )
    stale = np.zeros((window.size + 1, window.size + 1), np.bool_)
    # Backwards, so that the cells to the east and north are done when the links are made.
    for j in range((height - 1) // window.scale, -1, -1):
        rows = _blocks_of(j, window.y, window.scale, height)
        for i in range((width - 1) // window.scale, -1, -1):
            cell = _TileCell(i, j, _blocks_of(i, window.x, window.scale, width), rows)
            stale[j, i] = _is_dirty(cell, dirty)
            if stale[j, i]:
                label_pieces(regions, cell.columns, cell.rows, scratch.piece)
                _describe(features, regions, cell, scratch)
            for k in range(NORTH + 1):
                if stale[j, i] or stale[j + STEPS[k][1], i + STEPS[k][0]]:
                    _describe_lanes(features, regions, cell, k, scratch.openings)
                    _link(features, regions, cell, k)


@inlined
def _blocks_of(index: int, origin: int, scale: int, count: int) -> Span:
    return origin + index * scale, origin + min((index + 1) * scale, count)


@inlined
def _is_dirty(cell: _TileCell, dirty: NDArray[np.bool_]) -> bool:
    for j in range(cell.rows[0] // BLOCKS_IN_CHUNK, (cell.rows[1] - 1) // BLOCKS_IN_CHUNK + 1):
        last = (cell.columns[1] - 1) // BLOCKS_IN_CHUNK
        for i in range(cell.columns[0] // BLOCKS_IN_CHUNK, last + 1):
            if dirty[j, i]:
                return True
    return False


@inlined
def _share(count: int, most: int) -> float:
    # One door is much nearer to an open side than to a wall.
    return 0.5 + 0.5 * count / most if count else 0.0


@inlined
def _describe(features: TileFeatures, regions: Regions, cell: _TileCell, scratch: _Scratch) -> None:
    """One tile cell's patches, and the channels that tell of its inside."""
    window = features.window
    for layer in range(LAYERS):
        scratch.moments[layer, 0] = scratch.moments[layer, 1] = scratch.mass[layer] = 0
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
                ease = 1 / regions.weight[region]
                best_ease = max(best_ease, ease)
                mass = mass_of(ease)
                scratch.moments[layer, 0] += mass * regions.centre[region, 0]
                scratch.moments[layer, 1] += mass * regions.centre[region, 1]
                scratch.mass[layer] += mass
            features.layers[np.uint64(y - window.y), np.uint64(x - window.x)] = layers
            open_blocks += rank > 0
            split_blocks += rank > 1
            total_ease += best_ease

    channels = features.tile[:, cell.row, cell.column]
    channels[OPEN] = _share(open_blocks, window.scale**2)
    channels[EASE] = total_ease / max(open_blocks, 1)
    channels[SCALE] = (open_blocks > 0) / window.scale
    channels[SPLIT] = _share(split_blocks, window.scale**2)
    place = features.patches.place[cell.row, cell.column]
    for layer in range(LAYERS):
        for axis, origin in enumerate((window.x, window.y)):
            blocks = scratch.moments[layer, axis] / scratch.mass[layer] / BLOCK - origin
            place[layer, axis] = blocks / window.scale if layer < pieces else 0


@inlined
def _describe_lanes(
    features: TileFeatures, regions: Regions, cell: _TileCell, k: int, openings: NDArray[np.int64]
) -> None:
    """The channels that tell of the way from a tile cell's middle to the next one's by STEPS[k]."""
    scale = features.window.scale
    dx, dy = STEPS[k]
    channels = features.tile[:, cell.row, cell.column]
    channels[LANES[k]] = channels[GAP[k]] = 0
    middle = (scale - 1) // 2
    if not channels[OPEN] or middle + scale >= _blocks_onward(features, cell, k):
        return
    for step in range(scale):
        openings[step] = 0
    lanes = 0
    for line in range(_lines_across(cell, k)):
        x = cell.columns[0] + dx * middle + dy * line
        y = cell.rows[0] + dy * middle + dx * line
        block = block_in(regions.stride, x, y)
        unbroken = True
        for step in range(scale):
            reached = stepped(regions.free[np.uint64(block)], dx, dy)
            block += dy * regions.stride + dx
            linked = reached & regions.free[np.uint64(block)] != NO_CELLS
            openings[step] += linked
            unbroken &= linked
        lanes += unbroken
    narrowest = scale
    for step in range(scale):
        narrowest = min(narrowest, openings[step])
    channels[LANES[k]] = _share(lanes, scale)
    channels[GAP[k]] = _share(narrowest, scale)


@inlined
def _link(features: TileFeatures, regions: Regions, cell: _TileCell, k: int) -> None:
    """Which patches of the next tile cell by STEPS[k] each of this cell's patches touches."""
    window = features.window
    dx, dy = STEPS[k]
    links = features.patches.links[cell.row, cell.column]
    for layer in range(LAYERS):
        links[layer, k] = 0
    if window.scale >= _blocks_onward(features, cell, k):
        return
    for line in range(_lines_across(cell, k)):
        x = cell.column * window.scale + dx * (window.scale - 1) + dy * line
        y = cell.row * window.scale + dy * (window.scale - 1) + dx * line
        block = block_in(regions.stride, window.x + x, window.y + y)
        for rank, region in enumerate(regions_in(regions, block)):
            reached = stepped(regions.mask[region], dx, dy)
            beyond = regions_in(regions, block + dy * regions.stride + dx)
            for other_rank, other in enumerate(beyond):
                if regions.mask[other] & reached:
                    here = patch_at(window, features.layers, x, y, rank)
                    there = patch_at(window, features.layers, x + dx, y + dy, other_rank)
                    links[here % LAYERS, k] |= 1 << there % LAYERS


@inlined
def _blocks_onward(features: TileFeatures, cell: _TileCell, k: int) -> int:
    """The blocks from a tile cell's first one to the window's end, by STEPS[k]."""
    height, width = features.layers.shape
    scale = features.window.scale
    return int(width - cell.column * scale if k == EAST else height - cell.row * scale)


@inlined
def _lines_across(cell: _TileCell, k: int) -> int:
    """The lines of blocks that run through a tile cell along STEPS[k]."""
    span = cell.rows if k == EAST else cell.columns
    return span[1] - span[0]
