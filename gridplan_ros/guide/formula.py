"""The guide with no network. The learned guides correct it, and are measured against it."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.guide.steps import FACTS
from gridplan_ros.guide.wavefront import bounded

# A step's rate is BASE_RATE plus its facts times these. `training/guides/fit_formula.py` fits them.
BASE_RATE = 0.981
_TERMS = {
    "length": 0.058,
    "shortcut": -1.269,
    "diagonal": 0.117,
    "scale": 0.038,
    "from_area": 0.039,
    "from_room": -0.025,
    "from_extra": 0.128,
    "from_mean_extra": -0.006,
    "to_area": 0.039,
    "to_room": -0.025,
    "to_extra": 0.128,
    "to_mean_extra": -0.006,
    "detour": 0.445,
    "near_gate_extra": 0.278,
    "far_gate_extra": 0.278,
    "gate_width": 0.050,
    "gate_crossings": -0.084,
    "between_extra": -0.080,
    "between_room": -0.094,
    "other_detour": -0.238,
    "other_gate_extra": -0.042,
    "other_gate_width": -0.108,
    "line_0_extra": 0.069,
    "line_1_extra": 0.086,
    "line_2_extra": 0.006,
    "line_3_extra": 0.086,
    "line_4_extra": 0.069,
    "line_walls": 0.049,
}
COEFFICIENTS = np.array([_TERMS[fact] for fact in FACTS], np.float32)


class Formula:
    """Rates arcs as a `Guide` does."""

    size = 40

    def rates(
        self, tile: NDArray[np.float32], facts: NDArray[np.float32], slots: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """See `StepRater`."""
        return np.repeat(bounded(facts @ COEFFICIENTS + np.float32(BASE_RATE)), 2)
