"""The features of the way from one tile cell to the next: its lanes, links and gates."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS
from gridplan_ros.base.jit import inlined
from gridplan_ros.costmap.regions import (
    BLOCK,
    NO_CELLS,
    Regions,
    block_in,
    regions_in,
    stepped,
)
from gridplan_ros.guide.features import (
    CROSSINGS,
    GATE_AT,
    GATE_EXTRA,
    WIDTH,
    TileCell,
    TileFeatures,
    as_channel,
    first_patch,
    mass_of,
    patch_at,
)
from gridplan_ros.guide.patches import LAYERS, beside, opposite
from gridplan_ros.guide.tile import GAP, LANES, OPEN

EAST, NORTH = 0, 1  # in STEPS


@inlined
def describe_lanes(
    features: TileFeatures, regions: Regions, cell: TileCell, k: int, openings: NDArray[np.int64]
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
    channels[LANES[k]] = as_channel(lanes, scale)
    channels[GAP[k]] = as_channel(narrowest, scale)


@inlined
def link(features: TileFeatures, regions: Regions, cell: TileCell, k: int) -> None:
    """Which patches of the next tile cell by STEPS[k] each of this cell's touches, and where."""
    window = features.window
    dx, dy = STEPS[k]
    links = features.patches.links[cell.row, cell.column]
    for layer in range(LAYERS):
        links[layer, k] = 0
    if window.scale >= _blocks_onward(features, cell, k):
        return
    first = first_patch(window, cell)
    for layer in range(LAYERS):
        features.gates[first + layer, k] = 0
        features.gates[beside(window.size, first, k) + layer, opposite(k)] = 0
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
                    _add_crossing(features, regions, (region, other), (here, there), k)


@inlined
def _add_crossing(
    features: TileFeatures,
    regions: Regions,
    pair: tuple[int, int],
    patches: tuple[int, int],
    k: int,
) -> None:
    """To the gates on both sides of it."""
    window = features.window
    a, b = pair
    per_block = 1 / window.scale
    weight = (regions.weight[a] + regions.weight[b]) / 2
    mass = mass_of(1 / weight) * per_block
    x = ((regions.centre[a, 0] + regions.centre[b, 0]) / (2 * BLOCK) - window.x) * per_block
    y = ((regions.centre[a, 1] + regions.centre[b, 1]) / (2 * BLOCK) - window.y) * per_block
    for gate in (features.gates[patches[0], k], features.gates[patches[1], opposite(k)]):
        gate[CROSSINGS] += per_block
        gate[WIDTH] += mass
        gate[GATE_EXTRA] += mass * (weight - 1)
        gate[GATE_AT] += mass * x
        gate[GATE_AT + 1] += mass * y


@inlined
def _blocks_onward(features: TileFeatures, cell: TileCell, k: int) -> int:
    """The blocks from a tile cell's first one to the window's end, by STEPS[k]."""
    height, width = features.layers.shape
    scale = features.window.scale
    return int(width - cell.column * scale if k == EAST else height - cell.row * scale)


@inlined
def _lines_across(cell: TileCell, k: int) -> int:
    """The lines of blocks that run through a tile cell along STEPS[k]."""
    span = cell.rows if k == EAST else cell.columns
    return span[1] - span[0]
