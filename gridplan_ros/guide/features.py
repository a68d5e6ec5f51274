"""What is known of a window of the region graph: the network's picture, and the patches.

Pooling cells would close doors or open walls, so both are made from blocks and the links between
them. `survey.py` does that, for training and for planning.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import (
    BLOCK,
    Regions,
    Span,
    block_in,
    region_at,
)
from gridplan_ros.guide.patches import LAYERS, Patches
from gridplan_ros.guide.tile import Window

LAYER_BITS = 2  # so that one word holds the layers of the 32 regions that a block can have

# What is known of a patch's ground. An *extra* is a cost per length, less 1.
GROUND = (
    "area",  # its regions, as a share of the cell's blocks
    "room",  # the same, with each counted by its `mass_of`
    "extra",  # their mean by that mass, which is about what paths pay
    "mean_extra",  # their plain mean
)
AREA, ROOM, EXTRA, MEAN_EXTRA = range(len(GROUND))

# A *gate* is where one side of a patch touches the next cell. These are sums over its *crossings*,
# the pairs of regions that touch there, divided by the blocks along a side.
CROSSINGS = 0  # each counts 1
WIDTH = 1  # each counts by its mass
GATE_EXTRA = 2  # its mass times its extra
GATE_AT = 3  # its mass times its x, and then times its y, in tile cells
GATE_SUMS = 5


class TileFeatures(NamedTuple):
    """What is known of a window."""

    window: Window
    tile: NDArray[np.float32]  # [channel, row, column]
    patches: Patches
    ground: NDArray[np.float32]  # [patch, one of GROUND]
    gates: NDArray[np.float32]  # [patch, straight direction, sum]
    layers: NDArray[np.uint64]  # each region's layer, by [row, column] of the window's blocks
    version: int  # of the map that this shows


class TileCell(NamedTuple):
    """A cell of the tile."""

    column: int
    row: int
    columns: Span  # its blocks
    rows: Span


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


@inlined
def as_channel(count: int, most: int) -> float:
    """A count as a channel. One door is much nearer to an open side than to a wall."""
    return 0.5 + 0.5 * count / most if count else 0.0


@inlined
def first_patch(window: Window, cell: TileCell) -> int:
    """The patch of a tile cell's first layer."""
    return (cell.row * window.size + cell.column) * LAYERS
