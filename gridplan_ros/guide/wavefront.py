"""From a guide's ease of each step to a cost-to-go.

A *patch* is one connected piece of a tile cell, so a cell that a wall cuts has two. Its *layer* is
its number within that cell. Which patches touch is known, and the guide says only how dear the
steps between them are: what clutter, doors and inflation add to the distance. Adding that up over
long distances is done exactly, here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import STEPS, STRAIGHT, doubled, is_crowded, octile, pop, push
from gridplan_ros.guide.tile import EASE
from gridplan_ros.jit import inlined, kernel

LAYERS = 4  # patches in a tile cell; any more count as part of the last
LEAST_EASE = 0.01  # added to each ease
WORST_DETOUR = 2.0  # no step is rated dearer than this times its cell's own cost


class Patches(NamedTuple):
    """By [row, column, layer]. A patch's number is its place in that order."""

    place: NDArray[np.float32]  # x and y, in tile cells from the tile's corner
    links: NDArray[np.uint8]  # east and north: a bit for each layer that it touches in that cell


class PatchGraph(NamedTuple):
    """The graph that the wavefront runs on."""

    place: NDArray[np.float32]  # [patch, x or y]
    edges: NDArray[np.uint8]  # [patch, step]: a bit for each layer that the step leads to
    rates: NDArray[np.float32]  # [step, row, column]: the cost per length of steps out of a cell


class Wavefront(NamedTuple):
    """Dijkstra's result from one goal. All but `order` are by patch."""

    cost: NDArray[np.float64]  # in tile cells; infinite where the wave did not come
    came_from: NDArray[np.int32]
    came_by: NDArray[np.uint8]  # the step
    order: NDArray[np.int32]  # the patches that it reached, from the goal outwards


def patch_graph(
    patches: Patches, tile: NDArray[np.float32], ease: NDArray[np.float32]
) -> PatchGraph:
    """The patches with a guide's output for their tile."""
    least = tile[EASE] / WORST_DETOUR
    rates = np.reciprocal(np.maximum(ease, least) + np.float32(LEAST_EASE))
    return PatchGraph(patches.place.reshape(-1, 2), _edges(patches.links), rates)


@kernel
def _edges(links: NDArray[np.uint8]) -> NDArray[np.uint8]:
    size = len(links)
    east_and_north = links.reshape(-1, 2)
    edges = np.zeros((len(east_and_north), len(STEPS)), np.uint8)
    for patch in range(len(edges)):
        for k in range(2):
            edges[patch, k] = layers = east_and_north[patch, k]
            opposite = k + STRAIGHT // 2
            for layer in range(_count_to(layers)):
                if layers >> layer & 1:
                    edges[_beside(size, patch, k) + layer, opposite] |= 1 << patch % LAYERS
    for patch in range(len(edges)):
        for k in range(STRAIGHT):  # a diagonal is a straight step, then one to its left or right
            left, right = (k + 1) % STRAIGHT, (k - 1) % STRAIGHT
            layers = edges[patch, k]
            for layer in range(_count_to(layers)):
                if layers >> layer & 1:
                    between = _beside(size, patch, k) + layer
                    edges[patch, STRAIGHT + k] |= edges[between, left]
                    edges[patch, STRAIGHT + right] |= edges[between, right]
    return edges


@inlined
def _count_to(layers: int) -> int:
    """How many layers need looking at. Most cells have one patch."""
    return layers if layers < 2 else LAYERS


@inlined
def _beside(size: int, patch: int, k: int) -> int:
    """The first patch of the cell that STEPS[k] leads to."""
    return (patch // LAYERS + STEPS[k][1] * size + STEPS[k][0]) * LAYERS


@inlined
def patch_distance(place: NDArray[np.float32], a: int | np.uint64, b: int | np.uint64) -> float:
    """The octile distance between two patches."""
    return octile(place[a, 0] - place[b, 0], place[a, 1] - place[b, 1])


def wavefront(graph: PatchGraph, goal: int) -> Wavefront:
    """Dijkstra from the goal's patch."""
    count = len(graph.edges)
    wave = Wavefront(
        cost=np.full(count, np.inf),
        came_from=np.empty(count, np.int32),
        came_by=np.empty(count, np.uint8),
        order=np.empty(count, np.int32),
    )
    reached = _spread(graph, goal, wave)
    return wave._replace(order=wave.order[:reached])


@kernel
def _spread(graph: PatchGraph, goal: int, wave: Wavefront) -> int:
    size = graph.rates.shape[-1]
    rates = graph.rates.reshape(len(STEPS), -1)
    waiting = np.ones(len(wave.cost), np.bool_)
    wave.cost[goal] = 0.0
    wave.came_from[goal] = goal
    heap = np.empty(1024, np.int64)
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
        if is_crowded(heap, queued):
            heap = doubled(heap)
        for k in range(len(STEPS)):
            layers = graph.edges[here, k]
            rate = rates[k, np.uint64(patch // LAYERS)]
            for layer in range(_count_to(layers)):
                other = np.uint64(_beside(size, patch, k) + layer)
                cost = wave.cost[here] + rate * patch_distance(graph.place, here, other)
                if layers >> layer & 1 and cost < wave.cost[other] and waiting[other]:
                    wave.cost[other] = cost
                    wave.came_from[other] = patch
                    wave.came_by[other] = k
                    queued = push(heap, queued, cost, np.int64(other))
    return reached
