"""The papers' search: best-first on a small grid with unit costs, with their tie-breaking rules.

The planner's own searches run on regions and corridors and cannot count expansions as the papers
do, so the protocol has this kernel.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import STEPS, octile
from gridplan_ros.jit import kernel

Cell = tuple[int, int]  # row, column


class Rule(NamedTuple):
    """Priority = g_weight * g + h_weight * h + the cell's penalty."""

    g_weight: float = 1.0
    h_weight: float = 1.0
    larger_g_first: bool = True  # on equal priority; otherwise first in, first out
    diagonal: bool = False  # 8-connected with no corner cutting, rather than 4-connected


class Found(NamedTuple):
    """The outcome of a search."""

    path: NDArray[np.bool_]  # the cells on it; none if the goal was not reached
    expanded: NDArray[np.int32]  # how often each cell was expanded, the goal included
    g: NDArray[np.float64]


def search(
    free: NDArray[np.bool_],
    start: Cell,
    goal: Cell,
    rule: Rule,
    penalty: NDArray[np.floating] | None = None,
) -> Found:
    """Search from start to goal. A goal off the grid gives every reachable cell's distance."""
    extra = np.zeros(free.shape) if penalty is None else np.ascontiguousarray(penalty, float)
    ends = (int(start[0]), int(start[1])), (int(goal[0]), int(goal[1]))
    return Found(*_search(np.ascontiguousarray(free), *ends, rule, extra))


@kernel
def _search(
    free: NDArray[np.bool_], start: Cell, goal: Cell, rule: Rule, penalty: NDArray[np.float64]
) -> tuple[NDArray[np.bool_], NDArray[np.int32], NDArray[np.float64]]:
    # Cells reopen when g counts, which bounds the cost by the optimum plus the largest penalty.
    height, width = free.shape
    g, came_by = np.full(free.shape, np.inf), np.zeros(free.shape, np.int64)
    path, expanded = np.zeros(free.shape, np.bool_), np.zeros(free.shape, np.int32)
    g[start], pushed = 0.0, 0
    heap = [(0.0, 0.0, 0, 0.0, start[0], start[1])]
    while heap:
        _, _, _, cost, y, x = heapq.heappop(heap)
        if cost > g[y, x]:
            continue
        expanded[y, x] += 1
        if (y, x) == goal:
            while (y, x) != start:
                path[y, x] = True
                dx, dy = STEPS[came_by[y, x]]
                y, x = y - dy, x - dx
            path[start] = True
            break
        for k in range(8 if rule.diagonal else 4):
            dx, dy = STEPS[k]
            v, u, further = y + dy, x + dx, cost + octile(dx, dy)
            if not (
                0 <= v < height and 0 <= u < width and free[v, u] and free[y, u] and free[v, x]
            ):
                continue
            if further < g[v, u] - 1e-9 and (rule.g_weight > 0 or g[v, u] == np.inf):
                g[v, u], came_by[v, u], pushed = further, k, pushed + 1
                rows, columns = abs(goal[0] - v), abs(goal[1] - u)
                h = octile(rows, columns) if rule.diagonal else rows + columns
                priority = round(rule.g_weight * further + rule.h_weight * h + penalty[v, u], 9)
                tie = -further if rule.larger_g_first else 0.0
                heapq.heappush(heap, (priority, tie, pushed, further, v, u))
    return path, expanded, g
