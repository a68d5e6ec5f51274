"""The interface by which a network corrects the formula's rates, one tile at a time."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import kernel
from gridplan_ros.costmap.regions import Index
from gridplan_ros.search.lattice.channels import Square
from gridplan_ros.search.lattice.rates import CLOSED, RATE_TILE

MOST_FACTOR = 1000.0
LEAST_FACTOR = 1 / MOST_FACTOR


class MoveRater(Protocol):
    """It sees no start and no goal, so its output stands until the map changes there."""

    size: int  # of the square that it is shown, whose middle 32 x 32 coarse cells are the tile

    def factors(self, levels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From a square's channels, a factor on the formula's rate by [edge, row, column].

        Any output leaves the search safe and complete. Several threads may ask at once.
        """


def square_around(tile: Index, size: int) -> Square:
    """The square of this size that has a rate tile in its middle."""
    margin = (size - RATE_TILE) // 2
    return Square((tile[0] * RATE_TILE - margin, tile[1] * RATE_TILE - margin), size)


@kernel
def correct(rates: NDArray[np.uint16], factors: NDArray[np.float32]) -> None:
    """Multiply a rate tile by the middle of a rater's output. NaN counts as 1.

    Closed edges stay closed, and open ones stay open.
    """
    margin = (factors.shape[-1] - RATE_TILE) // 2
    for edge in range(len(rates)):
        for y in range(RATE_TILE):
            target = rates[edge, y]
            row = factors[edge, y + margin, margin:]
            for x in range(len(target)):
                factor = 1.0 if np.isnan(row[x]) else min(max(row[x], LEAST_FACTOR), MOST_FACTOR)
                rate = min(max(target[x] * factor + 0.5, 1.0), CLOSED - 1.0)
                target[x] = CLOSED if target[x] == CLOSED else np.int32(rate)
