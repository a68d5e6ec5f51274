"""Step 3: the part of the map that matters to a query, shrunk to the network's input.

Pooling cells would close doors or open walls, so the tile is made from blocks and the links
between them. Training and planning both build their tiles here.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.jit import inlined, kernel

MAP_CHANNELS = ("open", "ease", "east_lanes", "east_gap", "north_lanes", "north_gap")
QUERY_CHANNELS = ("start", "goal", "directness", "progress")
CHANNELS = MAP_CHANNELS + QUERY_CHANNELS
ZOOM_OUT = 2.5  # the tile spans this many times the distance from start to goal

Index = tuple[int, int]  # column and row


class Window(NamedTuple):
    """A square of `size` tile cells a side, each `pitch` blocks wide, from block (x, y)."""

    x: int
    y: int
    pitch: int
    size: int

    def cell_of(self, block: Index) -> Index:
        """The tile cell that holds a block."""
        return (block[0] - self.x) // self.pitch, (block[1] - self.y) // self.pitch


class Survey(NamedTuple):
    """A window's blocks, [row, column], as far as they belong to the query's component."""

    ease: NDArray[np.float32]  # 1 / cost per length; 0 where the block is closed
    east: NDArray[np.bool_]  # whether a path can step into the next block that way
    north: NDArray[np.bool_]


def window_around(start: Index, goal: Index, low: Index, high: Index, size: int) -> Window:
    """The window for a query whose component spans the blocks from `low` to `high`."""
    wanted = ZOOM_OUT * max(abs(goal[0] - start[0]), abs(goal[1] - start[1])) + 1
    pitch = math.ceil(min(wanted, max(high[0] - low[0], high[1] - low[1]) + 1) / size)
    corner = []
    for a, b, first, last in zip(start, goal, low, high, strict=True):
        centred = ((a + b) // 2 - first) // pitch - size // 2
        farthest = (last - first) // pitch + 1 - size
        corner.append(first + pitch * max(min(centred, farthest), 0))
    return Window(corner[0], corner[1], pitch, size)


@kernel
def map_tile(survey: Survey, pitch: int) -> NDArray[np.float32]:
    """A tile with its map channels filled in."""
    size = len(survey.ease) // pitch
    tile = np.zeros((len(CHANNELS), size, size), np.float32)
    for j in range(size):
        for i in range(size):
            count, ease = 0, 0.0
            for y in range(j * pitch, (j + 1) * pitch):
                for x in range(i * pitch, (i + 1) * pitch):
                    count, ease = count + (survey.ease[y, x] > 0), ease + survey.ease[y, x]
            if count:
                tile[0, j, i], tile[1, j, i] = _present(count, pitch * pitch), ease / count
                tile[2, j, i], tile[3, j, i] = _passage(survey.east, j, i, pitch)
                tile[4, j, i], tile[5, j, i] = _passage(survey.north.T, i, j, pitch)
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
            unbroken &= links[y, x]
        lanes += unbroken
    if lanes < pitch:
        for x in columns:
            count = 0
            for y in rows:
                count += links[y, x]
            gap = min(gap, count)
    return _present(lanes, pitch), _present(gap, pitch)


@kernel
def mark_query(tile: NDArray[np.float32], start: Index, goal: Index) -> None:
    """Fill in a tile's query channels."""
    straight = math.sqrt((goal[0] - start[0]) ** 2 + (goal[1] - start[1]) ** 2)
    for y in range(tile.shape[1]):
        for x in range(tile.shape[2]):
            behind = math.sqrt((x - start[0]) ** 2 + (y - start[1]) ** 2)
            ahead = math.sqrt((x - goal[0]) ** 2 + (y - goal[1]) ** 2)
            tile[6, y, x], tile[7, y, x] = max(1 - behind / 3, 0), max(1 - ahead / 3, 0)
            tile[8, y, x] = (straight + 1) / (behind + ahead + 1)
            tile[9, y, x] = behind / (behind + ahead + 1)
