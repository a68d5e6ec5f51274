"""The cells that a vehicle's body may cover, as one bit each, in the blocks of the region graph.

They are those that are neither solid nor in a keep-out zone.
A frame of solid blocks lies round the map, so a vehicle's whole body stays on it.
"""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.chunks import CHUNK
from gridplan_ros.costmap.costs import OBSTACLE
from gridplan_ros.costmap.keepout import PlacedMask, in_zone
from gridplan_ros.costmap.regions import (
    ALL_CELLS,
    BLOCK,
    EAST_EDGE,
    NO_CELLS,
    ONE,
    WEST_EDGE,
    stepped,
)
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.robots.bits import bit_count

Blocks = NDArray[np.uint64]  # [row + 1, column + 1], with bit 8 * row + column for each cell

ROW = np.uint64(BLOCK)  # bits from a cell to the one above it


class ClearCells:
    """Makes each version's bits from the newest before it. Threads may share it."""

    def __init__(self) -> None:
        self._newest: tuple[int, Blocks] = 0, np.zeros((0, 0), np.uint64)

    def of(self, search_map: SearchMap) -> Blocks:
        """The bits of one version."""
        version, clear = self._newest
        if version == search_map.version:
            return clear
        free = free_cells(search_map)
        is_later = version < search_map.version
        if is_later and clear.shape == free.shape:
            clear, dirty = clear.copy(), search_map.changed_in > version
        else:
            clear, dirty = np.zeros_like(free), search_map.changed_in > 0
        _mark(clear, search_map.costmap.cost, search_map.keepout, free, dirty)
        if is_later:
            self._newest = search_map.version, clear
        return clear


def free_cells(search_map: SearchMap) -> Blocks:
    """The cells that are not blocked, in the same form."""
    return search_map.regions.free.reshape(-1, search_map.regions.stride)


@kernel
def _mark(
    clear: Blocks,
    cost: NDArray[np.uint8],
    keepout: PlacedMask,
    free: Blocks,
    dirty: NDArray[np.bool_],
) -> None:
    blocks = CHUNK // BLOCK
    for j in range(dirty.shape[0]):
        for i in range(dirty.shape[1]):
            if not dirty[j, i]:
                continue
            for y in range(j * blocks, min((j + 1) * blocks, clear.shape[0] - 2)):
                for x in range(i * blocks, min((i + 1) * blocks, clear.shape[1] - 2)):
                    is_open = free[y + 1, x + 1] == ALL_CELLS
                    clear[y + 1, x + 1] = ALL_CELLS if is_open else _clear_in(cost, x, y)
                    if keepout.values.size and not is_open:
                        clear[y + 1, x + 1] &= ~_zone_in(keepout, x, y)


@kernel
def clear_blocks(cost: NDArray[np.uint8]) -> Blocks:
    """The bits of any costs, with no keep-out mask."""
    rows, columns = -(-cost.shape[0] // BLOCK), -(-cost.shape[1] // BLOCK)
    clear = np.zeros((rows + 2, columns + 2), np.uint64)
    for y in range(rows):
        for x in range(columns):
            clear[y + 1, x + 1] = _clear_in(cost, x, y)
    return clear


@inlined
def _zone_in(keepout: PlacedMask, x: int, y: int) -> np.uint64:
    mask = NO_CELLS
    for bit in range(BLOCK * BLOCK):
        is_zone = in_zone(keepout, x * BLOCK + bit % BLOCK, y * BLOCK + bit // BLOCK)
        mask |= np.uint64(is_zone) << np.uint64(bit)
    return mask


@inlined
def _clear_in(cost: NDArray[np.uint8], x: int, y: int) -> np.uint64:
    mask = NO_CELLS
    for row in range(min(BLOCK, cost.shape[0] - y * BLOCK)):
        for column in range(min(BLOCK, cost.shape[1] - x * BLOCK)):
            value = cost[np.uint64(y * BLOCK + row), np.uint64(x * BLOCK + column)]
            mask |= np.uint64(value < OBSTACLE) << np.uint64(row * BLOCK + column)
    return mask


@inlined
def blocks_between(blocks: Blocks, axis: int, least: float, most: float) -> range:
    """The rows (axis 0) or columns of blocks that hold a span of cells, with the frame as -1."""
    first = int(min(max(least / BLOCK + 1, 0.0), blocks.shape[axis]))
    last = int(min(max(most / BLOCK + 2, 0.0), blocks.shape[axis]))
    return range(first - 1, last - 1)


@inlined
def _block(blocks: Blocks, x: int, y: int) -> np.uint64:
    if -1 <= x < blocks.shape[1] - 1 and -1 <= y < blocks.shape[0] - 1:
        return np.uint64(blocks[np.uint64(y + 1), np.uint64(x + 1)])
    return NO_CELLS


@inlined
def is_set(blocks: Blocks, column: int, row: int) -> bool:
    """One cell's bit. It is never set off the map."""
    bit = np.uint64(row % BLOCK * BLOCK + column % BLOCK)
    return bool(_block(blocks, column // BLOCK, row // BLOCK) >> bit & ONE)


@inlined
def rim(blocks: Blocks, x: int, y: int) -> np.uint64:
    """A block's unset cells that share a side with a set one. A moving body meets these first."""
    own = np.uint64(blocks[np.uint64(y + 1), np.uint64(x + 1)])
    if own == ALL_CELLS:
        return NO_CELLS
    beside = (own & ~EAST_EDGE) << ONE | (own & ~WEST_EDGE) >> ONE | own << ROW | own >> ROW
    beside |= stepped(_block(blocks, x - 1, y), 1, 0) | stepped(_block(blocks, x + 1, y), -1, 0)
    beside |= stepped(_block(blocks, x, y - 1), 0, 1) | stepped(_block(blocks, x, y + 1), 0, -1)
    return beside & ~own


@inlined
def take_cell(mask: np.uint64, x: int, y: int) -> tuple[int, int, np.uint64]:
    """The column and row of the first cell in a block's mask, and the mask without it."""
    rest = mask & (mask - ONE)
    bit = bit_count((mask ^ rest) - ONE)
    return x * BLOCK + bit % BLOCK, y * BLOCK + bit // BLOCK, rest
