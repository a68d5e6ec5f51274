"""What a cell of the costmap can hold, and the one table of what it costs to cross."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_COST = 252  # the top of Nav2's scale for free cells

# A free cell holds a *level*, from 0 to COSTLIEST, that stands for a cost on that scale. Any other
# cell holds one of the codes after it, of which the last three have Nav2's values.
COSTLIEST = 251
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


def cost_levels(highest: float) -> NDArray[np.float64]:
    """By what a cell holds, its cost on Nav2's scale. Blocked cells count as MAX_COST.

    The levels are Nav2's own but for 251, unless they must reach beyond that scale. Then half of
    them do so.
    """
    if highest <= MAX_COST:
        free = np.append(np.arange(COSTLIEST), MAX_COST)
    else:
        usual = np.arange(0, MAX_COST, 2)
        free = np.append(usual, np.linspace(MAX_COST, highest, OVERHANG - len(usual)))
    return np.append(free, np.full(256 - OVERHANG, MAX_COST)).astype(np.float64)


def level_of(levels: NDArray[np.float64], costs: NDArray[Any]) -> NDArray[np.uint8]:
    """The lowest level that costs as much."""
    return np.searchsorted(levels[:COSTLIEST], costs).astype(np.uint8)


def penalty_table(levels: NDArray[np.float64], multiplier: float) -> NDArray[np.float64]:
    """`Costmap.penalty`."""
    return multiplier / MAX_COST * levels


def allowing_overhang(costmap: Costmap) -> Costmap:
    """The same costmap, where OVERHANG cells are very dear instead of blocked."""
    penalty = costmap.penalty.copy()
    penalty[OVERHANG] = penalty.max() + OVERHANG_PENALTY
    return Costmap(costmap.cost, penalty, INSCRIBED)


def published_values(levels: NDArray[np.float64]) -> NDArray[np.int8]:
    """By what a cell holds, its value in the OccupancyGrid that Nav2 publishes for a costmap."""
    values = (1 + 97 * (np.minimum(levels, MAX_COST) - 1) // 251).astype(np.int8)
    values[[0, INSCRIBED, OBSTACLE, UNKNOWN_COST]] = 0, 99, 100, -1
    return np.asarray(values)
