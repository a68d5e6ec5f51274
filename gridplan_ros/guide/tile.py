"""Step 3: the part of the map that matters to a query, shrunk to the network's input.

Pooling cells would close doors or open walls, so the tile is made from blocks and the links
between them. Training and planning both build their tiles here.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.jit import inlined, kernel

CHANNELS = ("open", "ease", "scale", "split", "east_lanes", "east_gap", "north_lanes", "north_gap")
WHOLE_UP_TO = 320  # blocks across; of a larger component, the tile shows the part near the goal

Index = tuple[int, int]  # column and row


class Window(NamedTuple):
    """A square of `size` tile cells a side, each `pitch` blocks wide, from block (x, y)."""

    x: int
    y: int
    pitch: int
    size: int
    cropped: bool  # whether the component goes on outside

    def cell_of(self, block: Index) -> Index:
        """The tile cell that holds a block, or the nearest one."""
        column, row = (block[0] - self.x) // self.pitch, (block[1] - self.y) // self.pitch
        return min(max(column, 0), self.size - 1), min(max(row, 0), self.size - 1)


class Survey(NamedTuple):
    """A window's blocks, [row, column], as far as they belong to the query's component."""

    ease: NDArray[np.float32]  # 1 / cost per length; 0 where the block is closed
    split: NDArray[np.bool_]  # whether something parts it into several regions
    east: NDArray[np.bool_]  # whether a path can step into the next block that way
    north: NDArray[np.bool_]


def window_for(start: Index, goal: Index, low: Index, high: Index, size: int) -> Window:
    """The window for a query whose component spans the blocks from `low` to `high`.

    Few windows are possible, so that an inference is used again: a cropped one has a pitch that
    is a power of two, and moves in steps of four tile cells.
    """
    across = max(high[0] - low[0], high[1] - low[1]) + 1
    apart = max(abs(goal[0] - start[0]), abs(goal[1] - start[1]), 1)
    whole, pitch = math.ceil(across / size), 2 ** max(math.ceil(math.log2(2.5 * apart / size)), 1)
    if across <= WHOLE_UP_TO or pitch >= whole:
        return Window(*low, whole, size, False)
    x, y = (max((at // pitch - size // 2 + 2) // 4 * 4 * pitch, 0) for at in goal)
    return Window(x, y, pitch, size, True)


@kernel
def make_tile(survey: Survey, pitch: int) -> NDArray[np.float32]:
    """The CHANNELS, each from 0 to 1, as [channel, row, column]."""
    size = len(survey.ease) // pitch
    tile = np.zeros((len(CHANNELS), size, size), np.float32)
    for j in range(size):
        for i in range(size):
            count, split, ease = 0, 0, 0.0
            for y in range(j * pitch, (j + 1) * pitch):
                for x in range(i * pitch, (i + 1) * pitch):
                    here = survey.ease[np.uint64(y), np.uint64(x)]
                    count, ease = count + (here > 0), ease + here
                    split += survey.split[np.uint64(y), np.uint64(x)]
            if count:
                tile[0, j, i], tile[1, j, i] = _present(count, pitch * pitch), ease / count
                tile[2, j, i], tile[3, j, i] = 1 / pitch, _present(split, pitch * pitch)
                tile[4, j, i], tile[5, j, i] = _passage(survey.east, j, i, pitch)
                tile[6, j, i], tile[7, j, i] = _passage(survey.north.T, i, j, pitch)
    return tile


@inlined
def _present(count: int, most: int) -> float:
    # One door is much nearer to an open side than to a wall.
    return 0.5 + 0.5 * count / most if count else 0.0


@inlined
def _passage(links: NDArray[np.bool_], j: int, i: int, pitch: int) -> tuple[float, float]:
    """From a tile cell's middle to the next one's: the unbroken rows, and the narrowest gap."""
    first = i * pitch + (pitch - 1) // 2
    rows, columns = range(j * pitch, (j + 1) * pitch), range(first, min(first + pitch, len(links)))
    lanes, gap = 0, pitch
    for y in rows:
        unbroken = True
        for x in columns:
            unbroken &= links[np.uint64(y), np.uint64(x)]
        lanes += unbroken
    if lanes < pitch:
        for x in columns:
            count = 0
            for y in rows:
                count += links[np.uint64(y), np.uint64(x)]
            gap = min(gap, count)
    return _present(lanes, pitch), _present(gap, pitch)
