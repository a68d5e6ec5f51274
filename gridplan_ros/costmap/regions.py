"""The region graph, which is connected exactly where the grid is.

The grid is cut into blocks of 8 x 8 cells, and a region is one connected piece of a block's free
cells. Its cells are the bits of a 64-bit mask (bit 8 * row + column), so edges are not stored: two
regions are joined if their masks touch. Regions are numbered in block order, which makes an
updated graph identical to a fresh one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel

BLOCK = 8
NO_CELLS = np.uint64(0)
ALL_CELLS = ~NO_CELLS
ONE = np.uint64(1)
WEST_EDGE = np.uint64(0x0101010101010101)
EAST_EDGE = np.uint64(0x8080808080808080)
WEST_TO_EAST = np.uint64(BLOCK - 1)  # bits from one edge of a mask to the other
SOUTH_TO_NORTH = np.uint64(BLOCK * (BLOCK - 1))

Span = tuple[int, int]  # of blocks: the first, and one past the last
Index = tuple[int, int]  # a column and a row


class Regions(NamedTuple):
    """The graph. Blocks are numbered row by row, inside a frame of empty blocks."""

    stride: int  # blocks in a row, with the frame
    free: NDArray[np.uint64]  # by block: all its free cells
    first: NDArray[np.int32]  # by block: its regions are first[block] up to first[block + 1]
    mask: NDArray[np.uint64]  # by region: its cells
    centre: NDArray[np.float32]  # by region: x and y of the middle of its cheapest cells
    weight: NDArray[np.float32]  # by region: the cost of a unit of length in those cells
    component: NDArray[np.int32]  # by region: equal for regions that a path can join


def no_regions(shape: tuple[int, ...]) -> Regions:
    """The graph of a fully blocked map."""
    rows = -(-shape[0] // BLOCK) + 2
    stride = -(-shape[1] // BLOCK) + 2
    return Regions(
        stride,
        free=np.zeros(rows * stride, np.uint64),
        first=np.zeros(rows * stride + 1, np.int32),
        mask=np.empty(0, np.uint64),
        centre=np.empty((0, 2), np.float32),
        weight=np.empty(0, np.float32),
        component=np.empty(0, np.int32),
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
def block_corner(stride: int, block: int) -> Index:
    """The column and row of a block's first cell."""
    return (block % stride - 1) * BLOCK, (block // stride - 1) * BLOCK


@inlined
def regions_in(regions: Regions, block: int) -> range:
    """A block's regions."""
    first = regions.first
    return range(np.uint64(first[np.uint64(block)]), np.uint64(first[np.uint64(block + 1)]))


@inlined
def centre_of(regions: Regions, region: int) -> Point:
    """Where paths tend to cross a region."""
    return float(regions.centre[region, 0]), float(regions.centre[region, 1])


@inlined
def stepped(mask: np.uint64, dx: int, dy: int) -> np.uint64:
    """The cells of the block at (dx, dy) that are one step that way from a cell in `mask`."""
    if dx > 0:
        mask = (mask & EAST_EDGE) >> WEST_TO_EAST
    elif dx < 0:
        mask = (mask & WEST_EDGE) << WEST_TO_EAST
    if dy > 0:
        mask = mask >> SOUTH_TO_NORTH
    elif dy < 0:
        mask = mask << SOUTH_TO_NORTH
    return mask


@inlined
def region_at(regions: Regions, x: float, y: float) -> int:
    """The region that holds a position on the grid, or -1 if its cell is blocked."""
    block = block_at(regions.stride, x, y)
    bit = ONE << np.uint64(int(y) % BLOCK * BLOCK + int(x) % BLOCK)
    for region in range(regions.first[block], regions.first[block + 1]):
        if regions.mask[region] & bit:
            return region
    return -1


@inlined
def component_at(regions: Regions, x: float, y: float) -> int:
    """The component that holds a position on the grid, or -1 if its cell is blocked."""
    region = region_at(regions, x, y)
    return int(regions.component[region]) if region >= 0 else -1


@kernel
def component_extent(regions: Regions, component: int) -> tuple[Index, Index, int]:
    """A component's lowest and highest block, and how many regions it has."""
    left = bottom = np.float32(np.inf)
    right = top = np.float32(0)
    count = 0
    for region in range(len(regions.component)):
        if regions.component[region] == component:
            x, y = regions.centre[region, 0], regions.centre[region, 1]
            left, right = min(left, x), max(right, x)
            bottom, top = min(bottom, y), max(top, y)
            count += 1
    lowest = int(left) // BLOCK, int(bottom) // BLOCK
    highest = int(right) // BLOCK, int(top) // BLOCK
    return lowest, highest, count


@kernel
def label_pieces(regions: Regions, columns: Span, rows: Span, label: NDArray[np.int32]) -> None:
    """Label each region in a box of blocks with the lowest one that a path in the box joins."""
    # Union-find in which a parent is never above its child, so one pass in order ends at the roots.
    stride = regions.stride
    for y in range(*rows):
        for x in range(*columns):
            block = block_in(stride, x, y)
            for region in regions_in(regions, block):
                root = np.int32(region)
                cells = regions.mask[region]
                if x > columns[0]:
                    root = _unite(regions, label, root, block - 1, stepped(cells, -1, 0))
                if y > rows[0]:
                    root = _unite(regions, label, root, block - stride, stepped(cells, 0, -1))
                label[region] = root
    for y in range(*rows):
        begin = regions.first[block_in(stride, columns[0], y)]
        end = regions.first[block_in(stride, columns[1], y)]
        for region in range(np.uint64(begin), np.uint64(end)):
            label[region] = label[np.uint64(label[region])]


@inlined
def _unite(
    regions: Regions, parent: NDArray[np.int32], root: np.int32, block: int, reached: np.uint64
) -> np.int32:
    """Merge a set with those of the block's regions that hold a reached cell. Returns its root."""
    for other in regions_in(regions, block):
        if regions.mask[other] & reached and parent[other] != root:
            top = parent[other]
            while parent[np.uint64(top)] != top:
                parent[top] = parent[parent[top]]
                top = parent[top]
            higher = max(root, top)
            root = min(root, top)
            parent[np.uint64(higher)] = parent[other] = root
    return root
