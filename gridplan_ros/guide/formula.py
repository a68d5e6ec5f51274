"""The guide with no network, which the learned ones are measured against."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import STEPS
from gridplan_ros.guide.tile import EASE, LANES
from gridplan_ros.guide.wavefront import LEAST_EASE

BROKEN_LANES = 0.5  # chosen on the same maps as the learned guides' weight
LEAST_CELL_EASE = 0.33


def formula_ease(tiles: Any, library: Any) -> Any:
    """A step costs its two cells' mean cost, and more where few lanes run on from them.

    `tiles` is a batch of them, and `library` is numpy or torch.
    """
    lanes = library.maximum(tiles[:, LANES[0]], tiles[:, LANES[1]])
    cost = (1 + BROKEN_LANES * (1 - lanes)) / tiles[:, EASE].clip(min=LEAST_CELL_EASE)
    steps = [(cost + library.roll(cost, (-dy, -dx), (1, 2))) / 2 for dx, dy in STEPS]
    return 1 / library.stack(steps, 1) - LEAST_EASE


class Formula:
    """Rates steps as a `Guide` does."""

    size = 40

    def predict(self, tile: NDArray[np.float32]) -> NDArray[np.float32]:
        """The ease by [step, row, column]."""
        return np.asarray(formula_ease(tile[None], np)[0], np.float32)
