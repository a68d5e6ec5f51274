"""The exact baseline: A* over the whole grid, with the planner's own heap and tie-breaking."""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, octile, pop, push, step_length
from gridplan_ros.base.jit import kernel
from gridplan_ros.errors import NoPath

Cell = tuple[int, int]  # column, row
_NODE = np.dtype([("g", float), ("half_weight", float), ("stamp", np.int32), ("came_by", np.int32)])
_ROUNDING = 1e-9  # a way that is cheaper by less than this is not cheaper
_EXACT_TIE_BREAK = 1 + 1e-6


class ExactSearch:
    """Least-cost 8-connected paths with no corner cutting, over costs per length."""

    def __init__(self, weights: NDArray[np.float64]) -> None:
        self._stride = weights.shape[1] + 2  # with a blocked border
        self._query = 0
        self._nodes = np.zeros((weights.shape[0] + 2) * self._stride, _NODE)
        self._nodes["half_weight"] = np.pad(weights / 2, 1, constant_values=np.inf).ravel()
        self._heap = np.empty(len(STEPS) * len(self._nodes), np.int64)

    def search(self, start: Cell, goal: Cell) -> tuple[float, int]:
        """The least cost in cells, which is infinite if there is no path, and the expansions."""
        self._query += 2
        self._ends = tuple((y + 1) * self._stride + x + 1 for x, y in (start, goal))
        self._found = _search(self._nodes, self._heap, self._stride, self._query, *self._ends)
        return self._found

    def path(self) -> NDArray[np.float64]:
        """The cell centres of the path just found."""
        if self._found[0] == np.inf:
            raise NoPath("the exact search found no path")
        nodes = [self._ends[1]]
        while nodes[-1] != self._ends[0]:
            dx, dy = STEPS[self._nodes["came_by"][nodes[-1]]]
            nodes.append(nodes[-1] - dy * self._stride - dx)
        return np.asarray(np.column_stack(np.divmod(nodes[::-1], self._stride)[::-1]) - 0.5)


@kernel
def _search(
    nodes: NDArray[np.void],
    heap: NDArray[np.int64],
    stride: int,
    query: int,
    source: int,
    target: int,
) -> tuple[float, int]:
    # A node's stamp is `query` while it is open, and one more once it is closed.
    nodes[source]["g"] = 0.0
    nodes[source]["stamp"] = query
    size = push(heap, 0, 0.0, source)
    expansions = 0
    while size:
        node, size = pop(heap, size)
        here = nodes[np.uint64(node)]
        if node == target:
            return here["g"], expansions
        if here["stamp"] > query:
            continue
        here["stamp"] = query + 1
        expansions += 1
        x = node % stride - target % stride
        y = node // stride - target // stride
        for k in range(len(STEPS)):
            dx, dy = STEPS[k]
            there = nodes[np.uint64(node + dy * stride + dx)]
            cost = here["g"] + (here["half_weight"] + there["half_weight"]) * step_length(k)
            known = there["g"] - _ROUNDING if there["stamp"] >= query else np.inf
            if cost < known and there["stamp"] <= query:
                sides = (
                    nodes[np.uint64(node + dx)]["half_weight"]
                    + nodes[np.uint64(node + dy * stride)]["half_weight"]
                )
                if sides < np.inf:
                    there["g"] = cost
                    there["stamp"] = query
                    there["came_by"] = k
                    priority = cost + _EXACT_TIE_BREAK * octile(x + dx, y + dy)
                    size = push(heap, size, priority, node + dy * stride + dx)
    return np.inf, expansions
