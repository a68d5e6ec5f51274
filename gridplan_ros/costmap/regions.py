"""Step 2: the region graph, which is connected exactly where the grid is.

The grid is cut into 8 x 8 blocks, and a region is one connected piece of a block's free cells.
Its cells are the bits of a 64-bit mask (bit 8 * row + column), so edges are not stored: two
regions are joined if their masks touch. Regions are numbered in block order, which makes an
updated graph identical to a fresh one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.inflation import CHUNK, MAX_COST, Costmap
from gridplan_ros.jit import inlined, kernel

BLOCK = 8
NONE = np.uint64(0)
ONE = np.uint64(1)
WEST_EDGE = np.uint64(0x0101010101010101)
EAST_EDGE = np.uint64(0x8080808080808080)
ROW_SHIFT, SIDE_SHIFT, TOP_SHIFT = np.uint64(8), np.uint64(7), np.uint64(56)

Span = tuple[int, int]  # of blocks: the first, and one past the last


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
def block_in(stride: int, column: int, row: int) -> int:
    """The block in a column and a row of blocks."""
    return (row + 1) * stride + column + 1


@inlined
def block_at(stride: int, x: float, y: float) -> int:
    """The block that holds a position on the grid."""
    return block_in(stride, int(x) // BLOCK, int(y) // BLOCK)


@inlined
def block_corner(stride: int, block: int) -> tuple[int, int]:
    """The column and row of a block's first cell."""
    return (block % stride - 1) * BLOCK, (block // stride - 1) * BLOCK


@inlined
def regions_in(first: NDArray[np.int32], block: int) -> range:
    """A block's regions. Unsigned, so that numba does not test each index for being negative."""
    return range(np.uint64(first[np.uint64(block)]), np.uint64(first[np.uint64(block + 1)]))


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


def rebuild(old: Regions, costmap: Costmap, dirty: NDArray[np.bool_]) -> Regions:
    """The graph with the blocks of the dirty chunks cut anew. It takes over `old.free`."""
    return Regions(*_rebuilt(old, costmap, dirty))


@kernel
def _rebuilt(old: Regions, costmap: Costmap, dirty: NDArray[np.bool_]) -> tuple[Any, ...]:
    stride, free, blocks = old.stride, old.free, _dirty_blocks(old.stride, costmap.cost, dirty)
    counts, total = np.zeros(len(blocks), np.int32), len(old.mask)
    for k, block in enumerate(blocks):
        x, y = block_corner(stride, block)
        free[block] = rest = _free_cells(costmap.cost, x, y)
        while rest:
            rest ^= _first_piece(rest)
            counts[k] += 1
        total += counts[k] - (old.first[block + 1] - old.first[block])

    first, mask = np.zeros_like(old.first), np.empty(total, np.uint64)
    site, component = np.empty((total, 3), np.float32), np.empty(total, np.int32)
    new = Regions(stride, free, first, mask, site, component)
    done = 0  # the blocks before this one are in place
    for k, block in enumerate(blocks):
        if done < block:
            _carry_over(old, new, done, block)
        rest, done = free[block], block + 1
        first[done] = first[block] + counts[k]
        for region in range(first[block], first[done]):
            mask[region] = _first_piece(rest)
            rest ^= mask[region]
            place = _site(costmap, block_corner(stride, block), mask[region])
            site[region, 0], site[region, 1], site[region, 2] = place
    _carry_over(old, new, done, len(free))
    join(new, (0, stride - 2), (0, len(free) // stride - 2), component)
    return stride, free, first, mask, site, component


@inlined
def _dirty_blocks(
    stride: int, cost: NDArray[np.uint8], dirty: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """In rising order."""
    blocks, count = np.empty(dirty.sum() * (CHUNK // BLOCK) ** 2, np.int64), 0
    for y in range(0, cost.shape[0], BLOCK):
        for i in range(dirty.shape[1]):
            if dirty[y // CHUNK, i]:
                for x in range(i * CHUNK, min((i + 1) * CHUNK, cost.shape[1]), BLOCK):
                    blocks[count], count = block_at(stride, x, y), count + 1
    return blocks[:count]


@inlined
def _carry_over(old: Regions, new: Regions, begin: int, end: int) -> None:
    """Copy a run of unchanged blocks, given that `new.first[begin]` is set."""
    was, now, count = old.first[begin], new.first[begin], old.first[end] - old.first[begin]
    _copy(old.mask[was : was + count], new.mask[now:], np.uint64(0))
    _copy(old.site[was : was + count].ravel(), new.site[now:].ravel(), np.float32(0))
    _copy(old.first[begin : end + 1], new.first[begin:], np.int32(now - was))


@inlined
def _copy(source: NDArray[Any], target: NDArray[Any], plus: Any) -> None:
    for k in range(len(source)):  # a plain loop, so that it vectorises
        target[k] = source[k] + plus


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


@kernel
def join(regions: Regions, columns: Span, rows: Span, root_of: NDArray[np.int32]) -> None:
    """Give each region in a box of blocks the lowest one that a path inside the box joins it to."""
    # Union-find in which a parent is never above its child, so one pass in order ends at the roots.
    stride, first, mask, parent = regions.stride, regions.first, regions.mask, root_of
    for y in range(*rows):
        for x in range(*columns):
            block = block_in(stride, x, y)
            for region in regions_in(first, block):
                root = np.int32(region)
                for dx, dy in ((-1, 0), (0, -1)):
                    inside = x > columns[0] if dx else y > rows[0]
                    reached = stepped(mask[region], dx, dy) if inside else NONE
                    for other in regions_in(first, block + dy * stride + dx):
                        if mask[other] & reached and parent[other] != root:
                            top = parent[other]
                            while parent[np.uint64(top)] != top:
                                parent[top] = parent[parent[top]]
                                top = parent[top]
                            higher, root = max(root, top), min(root, top)
                            parent[np.uint64(higher)] = parent[other] = root
                parent[region] = root
    for y in range(*rows):
        begin, end = block_in(stride, columns[0], y), block_in(stride, columns[1], y)
        for region in range(np.uint64(first[begin]), np.uint64(first[end])):
            parent[region] = parent[np.uint64(parent[region])]
