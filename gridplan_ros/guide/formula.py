"""The guide with no network. The learned guides correct it, and are measured against it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import STEPS
from gridplan_ros.guide.tile import EASE, LANES
from gridplan_ros.guide.wavefront import LEAST_EASE

# These were chosen for the fewest expansions at equal cost. They also leave the formula unbiased.
BROKEN_LANES = 0.2  # the extra cost of a cell from which no lane runs on
MEAN_COST_POWER = 0.75  # under 1, because paths keep to a cell's cheaper part
LEAST_CELL_EASE = 0.33


def cell_costs(tiles: Any, library: Any) -> Any:
    """The cost per length in each cell of a batch of tiles. `library` is numpy or torch."""
    lanes = library.maximum(tiles[:, LANES[0]], tiles[:, LANES[1]])
    ease = tiles[:, EASE].clip(min=LEAST_CELL_EASE)
    return (1 + BROKEN_LANES * (1 - lanes)) / ease**MEAN_COST_POWER


class Formula:
    """Rates steps as a `Guide` does. A step costs the mean of its two cells' costs."""

    size = 40

    def predict(self, tile: NDArray[np.float32]) -> NDArray[np.float32]:
        """The ease by [step, row, column]."""
        costs = cell_costs(tile[None], np)[0]
        rows, columns = costs.shape
        framed = np.zeros((rows + 2, columns + 2), np.float32)
        framed[1:-1, 1:-1] = costs
        beyond = np.stack([framed[1 + dy :, 1 + dx :][:rows, :columns] for dx, dy in STEPS])
        return np.asarray(2 / (costs + beyond) - LEAST_EASE, np.float32)
