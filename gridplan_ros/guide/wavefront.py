"""From the guide's ease of each step to a cost-to-go.

A *patch* is one connected piece of a tile cell, so a cell that a wall cuts has two. Which patches
touch is known, and the network says only how dear the steps between them are: what clutter, doors
and inflation add to the distance. Adding that up over long distances is done exactly, here.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.frontier import STEPS, octile, pop, push, with_room
from gridplan_ros.guide.tile import CHANNELS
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
    ways: NDArray[np.uint8]  # [patch, step]: a bit for each layer that the step leads to
    rates: NDArray[np.float32]  # [step, row, column]: the cost per length of steps out of a cell


class Wave(NamedTuple):
    """A finished wavefront. All but `order` are by patch."""

    cost: NDArray[np.float64]  # in tile cells; infinite where the wave did not come
    came_from: NDArray[np.int32]
    came_by: NDArray[np.uint8]  # the step
    order: NDArray[np.int32]  # the patches that it reached, from the goal outwards


def rated(patches: Patches, tile: NDArray[np.float32], ease: NDArray[np.float32]) -> PatchGraph:
    """The patches with a guide's output for their tile."""
    least = tile[CHANNELS.index("ease")] / WORST_DETOUR
    rates = np.reciprocal(np.maximum(ease, least) + np.float32(LEAST_EASE))
    return PatchGraph(patches.place.reshape(-1, 2), _ways(patches.links), rates)


@kernel
def _ways(links: NDArray[np.uint8]) -> NDArray[np.uint8]:
    size, straight = len(links), links.reshape(-1, 2)
    ways = np.zeros((len(straight), len(STEPS)), np.uint8)
    for patch in range(len(ways)):
        for k in range(2):
            ways[patch, k] = layers = straight[patch, k]
            for layer in range(_count_to(layers)):
                if layers >> layer & 1:
                    ways[_beside(size, patch, k) + layer, k + 2] |= 1 << patch % LAYERS
    for patch in range(len(ways)):
        for k in range(4):  # a diagonal step is a straight one, then one to its left or right
            layers = ways[patch, k]
            for layer in range(_count_to(layers)):
                if layers >> layer & 1:
                    between = _beside(size, patch, k) + layer
                    ways[patch, 4 + k] |= ways[between, (k + 1) % 4]
                    ways[patch, 4 + (k + 3) % 4] |= ways[between, (k + 3) % 4]
    return ways


@inlined
def _count_to(layers: int) -> int:
    """How many layers need looking at. Most cells have one patch."""
    return layers if layers < 2 else LAYERS


@inlined
def _beside(size: int, patch: int, k: int) -> int:
    """The first patch of the cell that STEPS[k] leads to."""
    return (patch // LAYERS + STEPS[k][1] * size + STEPS[k][0]) * LAYERS


@inlined
def apart(place: NDArray[np.float32], a: int | np.uint64, b: int | np.uint64) -> float:
    """The octile distance between two patches."""
    return octile(place[a, 0] - place[b, 0], place[a, 1] - place[b, 1])


def spread(network: PatchGraph, goal: int) -> Wave:
    """Dijkstra from the goal's patch."""
    return Wave(*_spread(network, goal))


@kernel
def _spread(network: PatchGraph, goal: int) -> tuple[NDArray[Any], ...]:
    place, ways, size = network.place, network.ways, network.rates.shape[-1]
    rates, count = network.rates.reshape(len(STEPS), -1), len(ways)
    cost, waiting = np.full(count, np.inf), np.ones(count, np.bool_)
    came_from, came_by = np.empty(count, np.int32), np.empty(count, np.uint8)
    order, heap = np.empty(count, np.int32), np.empty(1024, np.int64)
    cost[goal], came_from[goal] = 0.0, goal
    queued, settled = push(heap, 0, 0.0, goal), 0
    while queued:
        patch, queued = pop(heap, queued)
        here = np.uint64(patch)
        if not waiting[here]:
            continue
        waiting[here], order[settled], settled = False, patch, settled + 1
        heap = with_room(heap, queued)
        for k in range(len(STEPS)):
            layers, rate = ways[here, k], rates[k, np.uint64(patch // LAYERS)]
            for layer in range(_count_to(layers)):
                other = np.uint64(_beside(size, patch, k) + layer)
                further = cost[here] + rate * apart(place, here, other)
                if layers >> layer & 1 and further < cost[other] and waiting[other]:
                    cost[other], came_from[other], came_by[other] = further, patch, k
                    queued = push(heap, queued, further, np.int64(other))
    return cost, came_from, came_by, order[:settled]
