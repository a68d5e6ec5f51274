"""From a guide's rate of each arc to a cost-to-go. A *rate* is a cost per length.

Which patches touch is known, and the guide says only how dear the steps between them are: what
clutter, doors and inflation add to the distance. Adding that up over long distances is done
exactly, here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import pop, push
from gridplan_ros.base.jit import kernel
from gridplan_ros.guide.patches import PatchGraph, arcs_from, end_of

LEAST_RATE = np.float32(0.5)
MOST_RATE = np.float32(1000)


class Wavefront(NamedTuple):
    """Dijkstra's result from one goal. All but `order` are by patch."""

    cost: NDArray[np.float64]  # in tile cells; infinite where the wave did not come
    came_from: NDArray[np.int32]
    came_by: NDArray[np.int32]  # the arc
    order: NDArray[np.int32]  # the patches that it reached, from the goal outwards


def bounded(rates: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rates that a wavefront can run on. NaN becomes the least."""
    return np.fmin(np.fmax(rates, LEAST_RATE), MOST_RATE)


def wavefront(graph: PatchGraph, rates: NDArray[np.float32], goal: int) -> Wavefront:
    """Dijkstra from the goal's patch. The rates are by arc, taken away from the goal."""
    count = len(graph.place)
    wave = Wavefront(
        cost=np.full(count, np.inf),
        came_from=np.empty(count, np.int32),
        came_by=np.empty(count, np.int32),
        order=np.empty(count, np.int32),
    )
    reached = _spread(graph, rates, goal, wave)
    return wave._replace(order=wave.order[:reached])


@kernel
def _spread(graph: PatchGraph, rates: NDArray[np.float32], goal: int, wave: Wavefront) -> int:
    waiting = np.ones(len(wave.cost), np.bool_)
    wave.cost[goal] = 0.0
    wave.came_from[goal] = goal
    heap = np.empty(len(graph.length) + 2, np.int64)  # a step is queued from one end at most
    queued = push(heap, 0, 0.0, goal)
    reached = 0
    while queued:
        patch, queued = pop(heap, queued)
        here = np.uint64(patch)
        if not waiting[here]:
            continue
        waiting[here] = False
        wave.order[reached] = patch
        reached += 1
        for k in arcs_from(graph, here):
            arc = graph.arcs[k]
            other = end_of(graph, arc)
            cost = wave.cost[here] + rates[np.uint64(arc)] * graph.length[np.uint64(arc >> 1)]
            if cost < wave.cost[other] and waiting[other]:
                wave.cost[other] = cost
                wave.came_from[other] = patch
                wave.came_by[other] = arc
                queued = push(heap, queued, cost, np.int64(other))
    return reached
