"""The tile, which is the network's picture of the map: its channels, and the part that it shows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each is from 0 to 1. Guide files state these names, so they are part of the format.
CHANNELS = ("open", "ease", "scale", "split", "east_lanes", "east_gap", "north_lanes", "north_gap")
OPEN = 0  # the share of the tile cell's blocks that have a region
EASE = 1  # the mean of 1 / weight over those blocks
SCALE = 2  # 1 / the tile cell's width in blocks
SPLIT = 3  # the share of its blocks that have several regions
LANES = (4, 6)  # east and north: the share of lines of blocks that run unbroken to the next cell
GAP = (5, 7)  # east and north: the narrowest opening on the way there

LEAST_EASE = 0.01  # added to each ease
WORST_DETOUR = 2.0  # no ease counts as less than its cell's own, divided by this


class Window(NamedTuple):
    """The square of the map that a tile shows."""

    x: int  # the column and row of its first block
    y: int
    scale: int  # blocks along the side of a tile cell
    size: int  # tile cells along its side


def window_over(lowest: tuple[int, int], highest: tuple[int, int], size: int) -> Window:
    """The finest window that shows the blocks from `lowest` to `highest`."""
    across = max(highest[0] - lowest[0], highest[1] - lowest[1]) + 1
    return Window(*lowest, math.ceil(across / size), size)


def rates_of(ease: NDArray[np.float32], tile: NDArray[np.float32]) -> NDArray[np.float32]:
    """The costs per length, from a network's ease of each step by [direction, row, column]."""
    least = tile[EASE] / WORST_DETOUR
    return np.asarray(1 / (np.fmax(ease, least).clip(max=1) + LEAST_EASE), np.float32)
