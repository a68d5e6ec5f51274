"""Cutting a costmap into regions, anew only in the chunks that changed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.chunks import CHUNK
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.regions import (
    ALL_CELLS,
    BLOCK,
    EAST_EDGE,
    NO_CELLS,
    ONE,
    WEST_EDGE,
    Index,
    Regions,
    block_at,
    block_corner,
    label_pieces,
)

ONE_ROW = np.uint64(BLOCK)  # bits


def updated_regions(old: Regions, costmap: Costmap, dirty: NDArray[np.bool_]) -> Regions:
    """A new graph, with the blocks of the dirty chunks cut anew. The old one is left as it is."""
    free = old.free.copy()
    blocks = _dirty_blocks(old.stride, costmap.cost, dirty)
    count = _count_regions(old, costmap, blocks, free)
    new = Regions(
        old.stride,
        free,
        first=np.zeros_like(old.first),
        mask=np.empty(count, np.uint64),
        centre=np.empty((count, 2), np.float32),
        weight=np.empty(count, np.float32),
        component=np.empty(count, np.int32),
    )
    _fill(old, new, costmap, blocks)
    return new


@kernel
def _dirty_blocks(
    stride: int, cost: NDArray[np.uint8], dirty: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """In rising order."""
    height, width = cost.shape
    blocks = np.empty(dirty.sum() * (CHUNK // BLOCK) ** 2, np.int64)
    count = 0
    for y in range(0, height, BLOCK):
        for i in range(dirty.shape[1]):
            if dirty[y // CHUNK, i]:
                for x in range(i * CHUNK, min((i + 1) * CHUNK, width), BLOCK):
                    blocks[count] = block_at(stride, x, y)
                    count += 1
    return blocks[:count]


@kernel
def _count_regions(
    old: Regions, costmap: Costmap, blocks: NDArray[np.int64], free: NDArray[np.uint64]
) -> int:
    """Write the dirty blocks' free cells, and return how many regions the new graph has."""
    count = len(old.mask)
    for block in blocks:
        count -= old.first[block + 1] - old.first[block]
        free[block] = rest = _free_cells(costmap, block_corner(old.stride, block))
        while rest:
            rest ^= _first_piece(rest)
            count += 1
    return count


@kernel
def _fill(old: Regions, new: Regions, costmap: Costmap, blocks: NDArray[np.int64]) -> None:
    done = 0  # the blocks before this one are in place
    for block in blocks:
        if done < block:
            _carry_over(old, new, done, block)
        region = new.first[block]
        rest = new.free[block]
        while rest:
            new.mask[region] = _first_piece(rest)
            rest ^= new.mask[region]
            _price(new, region, costmap, block_corner(new.stride, block))
            region += 1
        done = block + 1
        new.first[done] = region
    _carry_over(old, new, done, len(new.free))
    all_columns = 0, new.stride - 2
    all_rows = 0, len(new.free) // new.stride - 2
    label_pieces(new, all_columns, all_rows, new.component)


@kernel
def _carry_over(old: Regions, new: Regions, begin: int, end: int) -> None:
    """Copy a run of unchanged blocks, given that `new.first[begin]` is set."""
    was, now = old.first[begin], new.first[begin]
    stop = old.first[end]
    _copy(old.mask[was:stop], new.mask[now:], np.uint64(0))
    _copy(old.centre[was:stop].ravel(), new.centre[now:].ravel(), np.float32(0))
    _copy(old.weight[was:stop], new.weight[now:], np.float32(0))
    _copy(old.first[begin : end + 1], new.first[begin:], np.int32(now - was))


@inlined
def _copy(source: NDArray[Any], target: NDArray[Any], plus: Any) -> None:
    for k in range(len(source)):  # a plain loop, so that it vectorises
        target[k] = source[k] + plus


@inlined
def _free_cells(costmap: Costmap, corner: Index) -> np.uint64:
    x, y = corner
    height, width = costmap.cost.shape
    mask = NO_CELLS
    for j in range(min(BLOCK, height - y)):
        for i in range(min(BLOCK, width - x)):
            is_free = costmap.cost[np.uint64(y + j), np.uint64(x + i)] < costmap.blocked
            mask |= np.uint64(is_free) << np.uint64(j * BLOCK + i)
    return mask


@inlined
def _first_piece(free: np.uint64) -> np.uint64:
    """The cells that are connected to the lowest one."""
    # With no corner cutting, cells are connected exactly when they are 4-connected.
    if free == ALL_CELLS:
        return free
    piece = NO_CELLS
    grown = free & (~free + ONE)
    while grown != piece:
        piece = grown
        sideways = ((piece & ~EAST_EDGE) << ONE) | ((piece & ~WEST_EDGE) >> ONE)
        grown = free & (piece | sideways | (piece << ONE_ROW) | (piece >> ONE_ROW))
    return piece


@inlined
def _price(regions: Regions, region: int, costmap: Costmap, corner: Index) -> None:
    """Set a region's centre and weight. Good paths cross it where it is cheapest."""
    mask = regions.mask[region]
    least = costmap.blocked
    count = sum_x = sum_y = 0
    for bit in range(BLOCK * BLOCK):
        if mask >> np.uint64(bit) & ONE:
            x = corner[0] + bit % BLOCK
            y = corner[1] + bit // BLOCK
            cost = int(costmap.cost[np.uint64(y), np.uint64(x)])
            if cost < least:
                least = cost
                count = sum_x = sum_y = 0
            if cost == least:
                count += 1
                sum_x += x
                sum_y += y
    regions.centre[region, 0] = sum_x / count + 0.5
    regions.centre[region, 1] = sum_y / count + 0.5
    regions.weight[region] = 1 + costmap.penalty[least]
