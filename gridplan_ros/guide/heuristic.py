"""A cost-to-go in the form that the route search reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import octile
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.guide.features import patch_at
from gridplan_ros.guide.patches import PatchGraph, arcs_from, end_of
from gridplan_ros.guide.tile import Window
from gridplan_ros.guide.wavefront import Wavefront


class Leads(NamedTuple):
    """A patch's *leads* are its neighbours that are nearer to the goal. All is in grid cells.

    From a place in the patch, the cost-to-go is the least, over its leads, of the distance to the
    lead and the cost beyond that.
    """

    first: NDArray[np.int32]  # by patch: its leads are rows[first[patch]:first[patch + 1]]
    rows: NDArray[np.float32]  # x, y and the cost beyond


class Heuristic(NamedTuple):
    """The search's priority is g + max(distance_weight * distance, weight * cost-to-go).

    The cost-to-go is `by_region` if that is not empty. Otherwise it comes from `leads`.
    """

    distance_weight: float = 1.0
    weight: float = 0.0
    window: Window = Window(0, 0, 1, 1)
    layers: NDArray[np.uint64] = np.zeros((1, 1), np.uint64)  # as in TileFeatures
    leads: Leads = Leads(np.zeros(1, np.int32), np.zeros((0, 3), np.float32))
    by_region: NDArray[np.float64] = np.zeros(0)


PLAIN = Heuristic()  # that of plain A*


@inlined
def estimate(
    heuristic: Heuristic, region: int, rank: int | np.int64, place: Point, distance: float
) -> float:
    """What is left to go from a place in a region, which has this rank among its block's."""
    plain = heuristic.distance_weight * distance
    if not heuristic.weight:
        return plain
    if len(heuristic.by_region):
        return max(plain, heuristic.weight * float(heuristic.by_region[region]))
    window = heuristic.window
    x, y = place
    column, row = int(x) // BLOCK - window.x, int(y) // BLOCK - window.y
    patch = patch_at(window, heuristic.layers, column, row, rank)
    first, rows = heuristic.leads
    least = np.inf
    for k in range(np.uint64(first[np.uint64(patch)]), np.uint64(first[np.uint64(patch + 1)])):
        least = min(least, rows[k, 2] + octile(x - rows[k, 0], y - rows[k, 1]))
    return max(plain, heuristic.weight * least)


def leads_of(graph: PatchGraph, wave: Wavefront, window: Window, goal: Point) -> Leads:
    """For a wavefront from the goal's patch. In that patch's place stands the goal itself."""
    return Leads(*_leads(graph, wave, window, goal))


@kernel
def _leads(
    graph: PatchGraph, wave: Wavefront, window: Window, goal: Point
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    first = np.zeros(len(graph.place) + 1, np.int32)
    rows = np.empty((len(graph.length) + 1, 3), np.float32)  # a step leads one way at most
    tile_cell = window.scale * BLOCK
    goal_patch = wave.order[0]
    count = 0
    for patch in range(len(graph.place)):
        here = np.uint64(patch)
        if patch == goal_patch:
            rows[count, 0], rows[count, 1], rows[count, 2] = goal[0], goal[1], 0
            count += 1
        for k in arcs_from(graph, here):
            arc = graph.arcs[k]
            lead = end_of(graph, arc)
            if wave.cost[lead] < wave.cost[here] or _came_from(wave, here, lead):
                x = window.x * BLOCK + graph.place[lead, 0] * tile_cell
                y = window.y * BLOCK + graph.place[lead, 1] * tile_cell
                rows[count, 0], rows[count, 1] = goal if np.int64(lead) == goal_patch else (x, y)
                # The patch's own place keeps its cost, unless that beats the straight way.
                beyond = max(wave.cost[here] - graph.length[np.uint64(arc >> 1)], wave.cost[lead])
                rows[count, 2] = beyond * tile_cell
                count += 1
        first[patch + 1] = count
    return first, rows[:count]


@inlined
def _came_from(wave: Wavefront, patch: np.uint64, lead: np.uint64) -> bool:
    """This gives a patch a lead even if the step to it is too short to change the cost."""
    return bool(wave.cost[patch] < np.inf and wave.came_from[patch] == np.int64(lead))
