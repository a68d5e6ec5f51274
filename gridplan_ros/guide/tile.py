"""The tile: its channels, and the part of the map that it shows for a query."""

import math
from typing import NamedTuple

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
