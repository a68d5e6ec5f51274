"""Step 2: the region graph, which is connected exactly where the grid is.

The grid is cut into 8 x 8 blocks, and a region is one connected piece of a block's free cells.
Its cells are the bits of a 64-bit mask (bit 8 * row + column), so edges are not stored: two
regions are joined if their masks touch. Regions are numbered in block order, which makes an
updated graph identical to a fresh one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.jit import inlined, kernel
from gridplan_ros.planning.costmap import CHUNK, MAX_COST, Costmap

BLOCK = 8
NONE = np.uint64(0)
ONE = np.uint64(1)
WEST_EDGE = np.uint64(0x0101010101010101)
EAST_EDGE = np.uint64(0x8080808080808080)
ROW_SHIFT, SIDE_SHIFT, TOP_SHIFT = np.uint64(8), np.uint64(7), np.uint64(56)


class Regions(NamedTuple):
    """The graph. Blocks are numbered row by row, inside a frame of empty blocks."""

    stride: int  # blocks in a row, with the frame
    free: NDArray[np.uint64]  # by block: all its free cells
    first: NDArray[np.int32]  # by block: its regions are first[block] up to first[block + 1]
    mask: NDArray[np.uint64]  # by region
    site: NDArray[np.float32]  # by region: x, y and cost per length of the place where paths cross
    component: NDArray[np.int32]  # by region: equal for regions that a path can join


def no_regions(shape: tuple[int, ...]) -> Regions:
    """The graph of a fully blocked map, for `rebuild` to start from."""
    rows, stride = -(-shape[0] // BLOCK) + 2, -(-shape[1] // BLOCK) + 2
    return Regions(
        stride,
        np.zeros(rows * stride, np.uint64),
        np.zeros(rows * stride + 1, np.int32),
        np.empty(0, np.uint64),
        np.empty((0, 3), np.float32),
        np.empty(0, np.int32),
    )


@inlined
def block_at(stride: int, x: float, y: float) -> int:
    """The block that holds a position on the grid."""
    return (int(y) // BLOCK + 1) * stride + int(x) // BLOCK + 1


@inlined
def block_corner(stride: int, block: int) -> tuple[int, int]:
    """The column and row of a block's first cell."""
    return (block % stride - 1) * BLOCK, (block // stride - 1) * BLOCK


@inlined
def stepped(mask: np.uint64, dx: int, dy: int) -> np.uint64:
    """The cells of the block at (dx, dy) that are one step that way from a cell in `mask`."""
    if dx:
        mask = (mask & EAST_EDGE) >> SIDE_SHIFT if dx > 0 else (mask & WEST_EDGE) << SIDE_SHIFT
    if dy:
        mask = mask >> TOP_SHIFT if dy > 0 else mask << TOP_SHIFT
    return mask


@kernel
def region_at(regions: Regions, x: float, y: float) -> int:
    """The region that holds a position on the grid, or -1 if its cell is blocked."""
    block = block_at(regions.stride, x, y)
    bit = ONE << np.uint64(int(y) % BLOCK * BLOCK + int(x) % BLOCK)
    for region in range(regions.first[block], regions.first[block + 1]):
        if regions.mask[region] & bit:
            return region
    return -1


@kernel
def rebuild(old: Regions, costmap: Costmap, dirty: NDArray[np.bool_]) -> Regions:
    """The graph with the blocks of the dirty chunks cut anew. It takes over `old.free`."""
    stride, free = old.stride, old.free
    first = np.zeros_like(old.first)
    fresh = np.zeros(len(free), np.bool_)
    for row in range(len(free) // stride):
        for column in range(stride):
            block = row * stride + column
            x, y = (column - 1) * BLOCK, (row - 1) * BLOCK
            count = old.first[block + 1] - old.first[block]
            inside = 0 <= y < costmap.cost.shape[0] and 0 <= x < costmap.cost.shape[1]
            if inside and dirty[y // CHUNK, x // CHUNK]:
                fresh[block] = True
                free[block] = rest = _free_cells(costmap.cost, x, y)
                count = 0
                while rest:
                    rest ^= _first_piece(rest)
                    count += 1
            first[block + 1] = first[block] + count

    mask, site = np.empty(first[-1], np.uint64), np.empty((first[-1], 3), np.float32)
    for block in range(len(free)):
        rest = free[block]
        for k in range(first[block + 1] - first[block]):
            region, was = first[block] + k, old.first[block] + k
            if fresh[block]:
                mask[region] = _first_piece(rest)
                rest ^= mask[region]
                place = _site(costmap, block_corner(stride, block), mask[region])
            else:
                mask[region] = old.mask[was]
                place = (old.site[was, 0], old.site[was, 1], old.site[was, 2])
            site[region, 0], site[region, 1], site[region, 2] = place
    return Regions(stride, free, first, mask, site, _components(stride, first, mask))


@inlined
def _free_cells(cost: NDArray[np.uint8], x: int, y: int) -> np.uint64:
    mask = NONE
    for j in range(min(BLOCK, cost.shape[0] - y)):
        for i in range(min(BLOCK, cost.shape[1] - x)):
            is_free = cost[np.uint64(y + j), np.uint64(x + i)] <= MAX_COST
            mask |= np.uint64(is_free) << np.uint64(j * BLOCK + i)
    return mask


@inlined
def _first_piece(free: np.uint64) -> np.uint64:
    # With no corner cutting, cells are connected exactly when they are 4-connected.
    if free == ~NONE:
        return free
    piece, grown = NONE, free & (~free + ONE)
    while grown != piece:
        piece = grown
        sideways = ((piece & ~EAST_EDGE) << ONE) | ((piece & ~WEST_EDGE) >> ONE)
        grown = free & (piece | sideways | (piece << ROW_SHIFT) | (piece >> ROW_SHIFT))
    return piece


@inlined
def _site(
    costmap: Costmap, corner: tuple[int, int], mask: np.uint64
) -> tuple[np.float32, np.float32, np.float32]:
    # Good paths cross a region where it is cheap, so the site is the middle of its cheapest cells.
    cost, least = costmap.cost, MAX_COST
    count = sum_x = sum_y = 0
    for bit in range(BLOCK * BLOCK):
        if mask >> np.uint64(bit) & ONE:
            x, y = corner[0] + bit % BLOCK, corner[1] + bit // BLOCK
            here = int(cost[np.uint64(y), np.uint64(x)])
            if here < least:
                least, count, sum_x, sum_y = here, 0, 0, 0
            if here == least:
                count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
    x_mid, y_mid = sum_x / count + 0.5, sum_y / count + 0.5
    return np.float32(x_mid), np.float32(y_mid), np.float32(1 + costmap.slope * least)


@inlined
def _components(
    stride: int, first: NDArray[np.int32], mask: NDArray[np.uint64]
) -> NDArray[np.int32]:
    # Union-find in which a parent is never above its child, so one pass in order ends at the roots.
    parent = np.arange(len(mask), dtype=np.int32)
    for block in range(stride, len(first) - 1):
        for region in range(first[block], first[block + 1]):
            root = region
            for dx, dy in ((-1, 0), (0, -1)):
                beside, reached = block + dy * stride + dx, stepped(mask[region], dx, dy)
                for other in range(first[beside], first[beside + 1]):
                    if mask[other] & reached:
                        top = other
                        while parent[top] != top:
                            parent[top] = parent[parent[top]]
                            top = int(parent[top])
                        parent[max(root, top)] = min(root, top)
                        root = min(root, top)
    for region in range(len(parent)):
        parent[region] = parent[parent[region]]
    return parent
