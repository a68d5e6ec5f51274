"""The interface by which a network corrects the formula's rates, one tile at a time."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.regions import Index
from gridplan_ros.jit import kernel
from gridplan_ros.lattice.edges import COARSE
from gridplan_ros.lattice.fit import FIT_TILE, fit_row
from gridplan_ros.lattice.moves import node_cell
from gridplan_ros.lattice.rates import CLOSED, RATE_TILE, RATE_UNIT
from gridplan_ros.lattice.tiles import Tiles

MOST_FACTOR = 1000.0  # and its inverse is the least


class RaterInput(NamedTuple):
    """A square of `MoveRater.size` coarse cells, whose middle 32 x 32 are the ones to rate."""

    fit: NDArray[np.uint8]  # [plane, row, column] by node, 0 or 1: see `fit.py`
    cost: NDArray[np.uint8]  # [row, column] by node, as in the costmap; 255 off the map
    rates: NDArray[np.float32]  # the formula's, [edge, 32, 32]; infinite for a closed edge
    turning_radius: float  # in coarse cells; 0 if it spins
    reverse_factor: float  # infinite if it cannot reverse


class MoveRater(Protocol):
    """It sees no start and no goal, so its output stands until the map changes there."""

    size: int  # 40 or 64

    def factors(self, tile: RaterInput) -> NDArray[np.float32]:
        """By [edge, row, column] of the whole square, a factor on the formula's rate.

        Any output leaves the search safe and complete. Several threads may ask at once.
        """


def window_of(
    fit: Tiles, costmap: Costmap, pitch: int, tile: Index, size: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """`RaterInput.fit` and `RaterInput.cost` for a rate tile."""
    nodes = size * COARSE
    left, bottom = ((index * RATE_TILE - (size - RATE_TILE) // 2) * COARSE for index in tile)
    words, cost = _window(fit, costmap.cost, pitch, (left, bottom), nodes)
    return np.unpackbits(words.view(np.uint8), axis=2, count=nodes, bitorder="little"), cost


@kernel
def _window(
    fit: Tiles, cells: NDArray[np.uint8], pitch: int, corner: Index, nodes: int
) -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    words = np.empty((fit.data.shape[1], nodes, -(-nodes // FIT_TILE)), np.uint64)
    cost = np.full((nodes, nodes), 255, np.uint8)
    for y in range(nodes):
        for plane in range(len(words)):
            for k in range(words.shape[2]):
                words[plane, y, k] = fit_row(fit, plane, corner[0] + k * FIT_TILE, corner[1] + y)
        row = node_cell(pitch, corner[1] + y)
        for x in range(nodes):
            column = node_cell(pitch, corner[0] + x)
            if 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]:
                cost[y, x] = cells[row, column]
    return words, cost


def decoded(rates: NDArray[np.uint16]) -> NDArray[np.float32]:
    """A stored rate tile as plain numbers."""
    return np.where(rates == CLOSED, np.float32(np.inf), rates / np.float32(RATE_UNIT))


def correct(rates: NDArray[np.uint16], factors: NDArray[np.float32]) -> None:
    """Multiply a stored rate tile by the middle of a rater's output. Closed edges stay closed."""
    margin = (factors.shape[-1] - RATE_TILE) // 2
    middle = factors[:, margin : margin + RATE_TILE, margin : margin + RATE_TILE]
    sane = np.nan_to_num(middle, nan=1.0).clip(1 / MOST_FACTOR, MOST_FACTOR)
    np.copyto(rates, (rates * sane).clip(1, CLOSED - 1), "unsafe", where=rates != CLOSED)
