"""What a search that ran dry has learnt about why there is no path. In cells."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.search.lattice.states import EXPANDED, PAGE, PAGES, States

CRAMPED = 10_000  # states; an end that reaches more is held up by something far from it


class DeadEnd(NamedTuple):
    """One end of a query is cut off from the other."""

    is_start: bool
    is_cramped: bool
    pitch: int
    nodes: NDArray[np.signedinteger]  # those joined to that end, as rows of a column and a row

    @classmethod
    def of(cls, states: States, pitch: int, is_start: bool) -> "DeadEnd":
        """From the states of the search that ran dry."""
        pages = int(states.tally[PAGES])
        costs = states.g[: pages * PAGE * PAGE << states.heading_bits]
        is_reached = np.isfinite(costs).reshape(pages, PAGE, PAGE, -1).any(3)
        page, row, column = np.nonzero(is_reached)
        nodes = states.place[page] * PAGE + np.column_stack([column, row])
        return cls(is_start, is_cramped(states), pitch, nodes)

    def edge_along(self, places: NDArray[np.float64]) -> Point:
        """Of places that lead from the start to the goal, the farthest that this end gets to."""
        places = places if self.is_start else places[::-1]
        nodes = (places / self.pitch).astype(np.int64)
        keys = [1, 1 << 32]
        reached = np.flatnonzero(np.isin(nodes @ keys, self.nodes @ keys))
        x, y = places[reached.max(initial=0)].tolist()
        return x, y


def is_cramped(states: States) -> bool:
    """Whether a search ran dry so soon that more care near its end might get it further."""
    return bool(states.tally[EXPANDED] <= CRAMPED)
