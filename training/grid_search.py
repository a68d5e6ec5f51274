"""The papers' search: best-first on a small grid with unit costs, with their tie-breaking rules.

The planner's own searches run on regions and corridors and cannot count expansions as the papers
do, so the protocol has this kernel.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, octile
from gridplan_ros.base.jit import kernel

Cell = tuple[int, int]  # row, column
STRAIGHT_STEPS = 4  # which come first in STEPS
DECIMALS = 9  # costs that agree this far are equal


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
    g = np.full(free.shape, np.inf)
    came_by = np.zeros(free.shape, np.int64)
    path = np.zeros(free.shape, np.bool_)
    expanded = np.zeros(free.shape, np.int32)
    g[start] = 0.0
    pushed = 0
    heap = [(0.0, 0.0, pushed, 0.0, start[0], start[1])]  # priority, two tie-breakers, g, the cell
    while heap:
        _, _, _, cost, y, x = heapq.heappop(heap)
        if cost > g[y, x]:
            continue
        expanded[y, x] += 1
        if (y, x) == goal:
            while (y, x) != start:
                path[y, x] = True
                dx, dy = STEPS[came_by[y, x]]
                y -= dy
                x -= dx
            path[start] = True
            break
        for k in range(len(STEPS) if rule.diagonal else STRAIGHT_STEPS):
            dx, dy = STEPS[k]
            row = y + dy
            column = x + dx
            if not (0 <= row < free.shape[0] and 0 <= column < free.shape[1]):
                continue
            if not (free[row, column] and free[y, column] and free[row, x]):
                continue
            new_g = cost + octile(dx, dy)
            may_open = rule.g_weight > 0 or g[row, column] == np.inf
            if may_open and new_g < g[row, column] - 10.0**-DECIMALS:
                g[row, column] = new_g
                came_by[row, column] = k
                pushed += 1
                rows_away = abs(goal[0] - row)
                columns_away = abs(goal[1] - column)
                h = octile(rows_away, columns_away) if rule.diagonal else rows_away + columns_away
                priority = rule.g_weight * new_g + rule.h_weight * h + penalty[row, column]
                tie = -new_g if rule.larger_g_first else 0.0
                heapq.heappush(heap, (round(priority, DECIMALS), tie, pushed, new_g, row, column))
    return path, expanded, g
