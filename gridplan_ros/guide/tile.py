"""The tile: its channels, and the part of the map that it shows."""

import math
from typing import NamedTuple

CHANNELS = ("open", "ease", "scale", "split", "east_lanes", "east_gap", "north_lanes", "north_gap")

Index = tuple[int, int]  # column and row


class Window(NamedTuple):
    """A square of `size` tile cells a side, each `pitch` blocks wide, from block (x, y)."""

    x: int
    y: int
    pitch: int
    size: int


def window_over(low: Index, high: Index, size: int) -> Window:
    """The finest window that shows the blocks from `low` to `high`."""
    across = max(high[0] - low[0], high[1] - low[1]) + 1
    return Window(*low, math.ceil(across / size), size)
