"""A cost-to-go in the form that the route search reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.geometry import Point
from gridplan_ros.guide.features import patch_at
from gridplan_ros.guide.tile import Window
from gridplan_ros.guide.wavefront import LAYERS, Wavefront, patch_distance
from gridplan_ros.jit import inlined, kernel

CONSTANT, PER_X, PER_Y = range(3)  # the terms of a plane


class Heuristic(NamedTuple):
    """The search's priority is g + max(distance_weight * distance, weight * cost-to-go).

    The cost-to-go is `by_region` if that is not empty. Otherwise it is the distance plus an
    *excess*, which within each patch is a plane over x and y from the window's corner.
    """

    distance_weight: float = 1.0
    weight: float = 0.0
    window: Window = Window(0, 0, 1, 1)
    layers: NDArray[np.uint64] = np.zeros((1, 1), np.uint64)  # as in TileFeatures
    excess: NDArray[np.float32] = np.zeros((LAYERS, 3), np.float32)  # [patch, term]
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
    x = place[0] - window.x * BLOCK
    y = place[1] - window.y * BLOCK
    patch = patch_at(window, heuristic.layers, int(x) // BLOCK, int(y) // BLOCK, rank)
    plane = heuristic.excess[np.uint64(patch)]
    excess = max(float(plane[CONSTANT] + plane[PER_X] * x + plane[PER_Y] * y), 0.0)
    return max(plain, heuristic.weight * (distance + excess))


@kernel
def excess_planes(
    place: NDArray[np.float32], wave: Wavefront, tile_cell: int
) -> NDArray[np.float32]:
    """`Heuristic.excess`, for a tile whose cells are `tile_cell` grid cells wide."""
    # The excess over the straight way varies little inside a patch. It slopes towards the next
    # patch on the way, or a route that bends back would flood each one.
    planes = np.zeros((len(place), 3), np.float32)
    goal = wave.order[0]
    for patch in wave.order[1:]:
        onward = wave.came_from[patch]
        here = wave.cost[patch] - patch_distance(place, patch, goal)
        there = wave.cost[onward] - patch_distance(place, onward, goal)
        x, y = place[patch, 0], place[patch, 1]
        dx, dy = place[onward, 0] - x, place[onward, 1] - y
        slope = (there - here) / (dx * dx + dy * dy + 1e-6)
        planes[patch, CONSTANT] = tile_cell * (here - slope * (dx * x + dy * y))
        planes[patch, PER_X] = slope * dx
        planes[patch, PER_Y] = slope * dy
    return planes
