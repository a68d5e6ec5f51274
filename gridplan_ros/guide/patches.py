"""Patches, and the steps between those that touch.

A *patch* is one connected piece of a tile cell, so a cell that a wall cuts has two. Its *layer* is
its number within that cell. A *step* joins two patches of neighbouring cells, and an *arc* is a
step taken one way: arc 2 s leaves step s by its first end, and arc 2 s + 1 by its second.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, STRAIGHT, octile
from gridplan_ros.base.jit import inlined, kernel

LAYERS = 4  # patches in a tile cell; any more count as part of the last
ONWARD = (0, 1, 4, 5)  # in STEPS: the directions from a step's first end to its second


class Patches(NamedTuple):
    """By [row, column, layer]. A patch's number is its place in that order."""

    place: NDArray[np.float32]  # x and y, in tile cells from the tile's corner
    links: NDArray[np.uint8]  # east and north: a bit for each layer that it touches in that cell


class PatchGraph(NamedTuple):
    """The graph that the wavefront runs on."""

    size: int  # of the tile
    place: NDArray[np.float32]  # [patch, x or y]
    touched: NDArray[np.uint8]  # [patch, direction]: a bit for each layer that a step leads to
    origin: NDArray[np.int32]  # by arc: the patch that it leaves, and that its twin leads to
    slot: NDArray[np.int64]  # by arc: its place in a picture by [direction, row, column]
    length: NDArray[np.float32]  # by step, in tile cells
    first: NDArray[np.int32]  # by patch: its arcs are arcs[first[patch]:first[patch + 1]]
    arcs: NDArray[np.int32]


def patch_graph(patches: Patches) -> PatchGraph:
    """The steps between these patches."""
    size = len(patches.links)
    place = patches.place.reshape(-1, 2)
    touched = _touched(patches.links)
    origin, slot, length = _steps(size, place, touched)
    return PatchGraph(size, place, touched, origin, slot, length, *_by_patch(origin, len(place)))


@inlined
def opposite(k: int) -> int:
    """The direction against STEPS[k]."""
    return k ^ 2


@inlined
def count_to(layers: int) -> int:
    """How many of these layers' bits need looking at. Most cells have one patch."""
    return layers if layers < 2 else LAYERS


@inlined
def beside(size: int, patch: int, k: int) -> int:
    """The first patch of the cell that STEPS[k] leads to."""
    return (patch // LAYERS + STEPS[k][1] * size + STEPS[k][0]) * LAYERS


@inlined
def patch_distance(place: NDArray[np.float32], a: int | np.uint64, b: int | np.uint64) -> float:
    """The octile distance between two patches."""
    return octile(place[a, 0] - place[b, 0], place[a, 1] - place[b, 1])


@inlined
def arcs_from(graph: PatchGraph, patch: np.uint64) -> range:
    """Where a patch's arcs are in `graph.arcs`."""
    return range(np.uint64(graph.first[patch]), np.uint64(graph.first[patch + np.uint64(1)]))


@inlined
def end_of(graph: PatchGraph, arc: int) -> np.uint64:
    """The patch that an arc leads to."""
    return np.uint64(graph.origin[np.uint64(arc ^ 1)])


@kernel
def _touched(links: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Of the diagonals, only the ONWARD ones are filled in."""
    size = len(links)
    east_and_north = links.reshape(-1, 2)
    touched = np.zeros((len(east_and_north), len(STEPS)), np.uint8)
    for patch in range(len(touched)):
        for k in range(2):
            touched[patch, k] = layers = east_and_north[patch, k]
            for layer in range(count_to(layers)):
                if layers >> layer & 1:
                    touched[beside(size, patch, k) + layer, opposite(k)] |= 1 << patch % LAYERS
    for patch in range(len(touched)):
        for k in range(3):  # a diagonal is a straight step, then one to its left or right
            layers = touched[patch, k]
            for layer in range(count_to(layers)):
                if layers >> layer & 1:
                    between = beside(size, patch, k) + layer
                    if k < 2:
                        touched[patch, STRAIGHT + k] |= touched[between, k + 1]
                    if k > 0:
                        touched[patch, STRAIGHT + k - 1] |= touched[between, k - 1]
    return touched


@kernel
def _steps(
    size: int, place: NDArray[np.float32], touched: NDArray[np.uint8]
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.float32]]:
    room = 0
    for patch in range(len(touched)):
        for k in ONWARD:
            room += count_to(touched[patch, k])
    origin = np.empty(2 * room, np.int32)
    slot = np.empty(2 * room, np.int64)
    length = np.empty(room, np.float32)
    count = 0
    for patch in range(len(touched)):
        for k in ONWARD:
            layers = touched[patch, k]
            for layer in range(count_to(layers)):
                if layers >> layer & 1:
                    other = beside(size, patch, k) + layer
                    arc = 2 * count
                    origin[arc] = patch
                    origin[arc + 1] = other
                    slot[arc] = k * size * size + patch // LAYERS
                    slot[arc + 1] = opposite(k) * size * size + other // LAYERS
                    length[count] = patch_distance(place, np.uint64(patch), np.uint64(other))
                    count += 1
    return origin[: 2 * count], slot[: 2 * count], length[:count]


@kernel
def _by_patch(
    origin: NDArray[np.int32], patches: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    first = np.zeros(patches + 1, np.int32)
    for patch in origin:
        first[np.uint64(patch)] += 1
    for k in range(patches):
        first[k + 1] += first[k]
    arcs = np.empty(len(origin), np.int32)
    for arc in range(len(origin)):
        own = np.uint64(origin[arc])
        first[own] -= 1
        arcs[np.uint64(first[own])] = arc
    return first, arcs
