"""From the guide's ease of each step to each tile cell's cost-to-go.

The network judges only what it can see nearby, such as whether a door lets a path through.
Adding that up over long distances is done exactly, here.
"""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import STEPS, pop, push, step_length
from gridplan_ros.guide.tile import Index
from gridplan_ros.jit import kernel

LEAST_EASE = 0.01  # a step costs its length / (ease + LEAST_EASE), so none is ever impossible


@kernel
def spread(
    ease: NDArray[np.float32], is_open: NDArray[np.bool_], goal: Index
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
    """Dijkstra from the goal over open cells, where ease[k, y, x] is for STEPS[k] out of (x, y).

    It gives each cell's cost in tile cells and the step that reached it, and the cells in the
    order in which they were settled. A cell that was not reached has an infinite cost.
    """
    size = len(is_open)
    cost, came_by = np.full((size, size), np.inf), np.zeros((size, size), np.int64)
    waiting, order = is_open.copy(), np.empty(size * size, np.int64)
    heap = np.empty(len(STEPS) * size * size, np.int64)
    cost[goal[1], goal[0]], waiting[goal[1], goal[0]] = 0.0, True
    queued, settled = push(heap, 0, 0.0, goal[1] << 8 | goal[0]), 0
    while queued:
        cell, queued = pop(heap, queued)
        y, x = cell >> 8, cell & 255
        if not waiting[y, x]:
            continue
        waiting[y, x], order[settled], settled = False, y * size + x, settled + 1
        for k in range(len(STEPS)):
            u, v = np.uint64(x + STEPS[k][0]), np.uint64(y + STEPS[k][1])
            if u < np.uint64(size) and v < np.uint64(size) and waiting[v, u]:
                further = cost[y, x] + step_length(k) / (ease[k, y, x] + LEAST_EASE)
                if further < cost[v, u]:
                    cost[v, u], came_by[v, u] = further, k
                    queued = push(heap, queued, further, np.int64(v) << 8 | np.int64(u))
    return cost, came_by, order[:settled]
