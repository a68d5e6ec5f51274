"""The corridor: the blocks around a route, within which the path over cells is searched."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import ALL_CELLS, NO_CELLS, Regions

SHORT_ROUTE = 32  # blocks
END_BLOCKS = 2


class Corridor(NamedTuple):
    """A block's place in it is its *slot*. Slot 0 is blocked, and stands for all other blocks."""

    stride: int  # as in Regions
    blocks: NDArray[np.int64]  # by slot
    around: NDArray[np.int32]  # by slot: the 3 x 3 slots around it, row by row


def corridor_of(
    regions: Regions, slot_of: NDArray[np.int32], blocks: NDArray[np.int64]
) -> Corridor:
    """The corridor of these blocks, which may repeat."""
    return Corridor(regions.stride, *_slots(regions, slot_of, blocks))


@kernel
def blocks_along(regions: Regions, route: NDArray[np.int64]) -> NDArray[np.int64]:
    """A route's blocks, and those on both sides of its diagonal steps.

    It takes in all blocks around where regions misjudge costs the most: on a short route, at the
    ends, and by obstacles.
    """
    stride = regions.stride
    last = len(route) - 1
    blocks = np.empty(9 * len(route), np.int64)
    count = 0
    for k, block in enumerate(route):
        step = route[min(k + 1, last)] - block
        at_end = min(k, last - k) < END_BLOCKS
        wide = len(route) < SHORT_ROUTE or at_end or regions.free[block] != ALL_CELLS
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                beside = block + dy * stride + dx
                if wide or beside == block or _flanks(stride, step, dx, dy):
                    blocks[count] = beside
                    count += 1
    return blocks[:count]


@inlined
def _flanks(stride: int, step: int, dx: int, dy: int) -> bool:
    """Whether `step` between block numbers is diagonal, and passes the block at (dx, dy)."""
    rest = step - dy * stride - dx
    return dx * dy == 0 and abs(rest) == (stride if dx else 1)


@kernel
def _slots(
    regions: Regions, slot_of: NDArray[np.int32], wanted: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    blocks = np.empty(len(wanted) + 1, np.int64)
    blocks[0] = 0
    count = 1
    for block in wanted:
        if not slot_of[block] and regions.free[block] != NO_CELLS:
            blocks[count] = block
            slot_of[block] = count
            count += 1
    around = np.zeros((count, 9), np.int32)
    for slot in range(1, count):
        for row in range(3):
            for column in range(3):
                beside = blocks[slot] + (row - 1) * regions.stride + column - 1
                around[slot, 3 * row + column] = slot_of[beside]
    for slot in range(1, count):
        slot_of[blocks[slot]] = 0
    return blocks[:count], around
