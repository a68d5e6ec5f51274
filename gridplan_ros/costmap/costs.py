"""What a cell of the costmap can hold, and the one table of what it costs to cross."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_COST = 252  # the top of Nav2's scale for free cells

# A cell holds its cost on that scale, or one of these. The last three have Nav2's values.
COSTLIEST = 251  # stands for MAX_COST too, which frees that value for the next line
OVERHANG = 252  # the given costmap allows the robot's centre here, but its body would overhang
INSCRIBED = 253  # the robot's centre may not be here, though the cell itself is not solid
OBSTACLE = 254  # this and the next are *solid*: the body keeps off them
UNKNOWN_COST = 255

OVERHANG_PENALTY = 50.0  # extra, for a search that cannot avoid such cells altogether


class Costmap(NamedTuple):
    """What the kernels know of the map. Lengths are in cells."""

    cost: NDArray[np.uint8]  # [row, column]
    penalty: NDArray[np.float64]  # by cost: a unit of length in such a cell costs 1 + this
    blocked: int  # a search keeps the robot's centre out of cells of this cost or more


def penalty_table(multiplier: float) -> NDArray[np.float64]:
    """`Costmap.penalty`. Blocked cells count as the costliest free ones."""
    cost = np.arange(256)
    cost[COSTLIEST:] = MAX_COST
    return np.asarray(multiplier / MAX_COST * cost, np.float64)


def allowing_overhang(costmap: Costmap) -> Costmap:
    """The same costmap, where OVERHANG cells are very dear instead of blocked."""
    penalty = costmap.penalty.copy()
    penalty[OVERHANG] += OVERHANG_PENALTY
    return Costmap(costmap.cost, penalty, INSCRIBED)


def published_values() -> NDArray[np.int8]:
    """By cost, the value in the OccupancyGrid that Nav2 publishes for a costmap."""
    values = (1 + 97 * (np.arange(256) - 1) // 251).astype(np.int8)
    values[[0, COSTLIEST, INSCRIBED, OBSTACLE, UNKNOWN_COST]] = 0, 98, 99, 100, -1
    return values
