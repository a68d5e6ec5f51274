"""Generated vehicles, and squares of ground for them to learn on."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gridplan_ros import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.robots.shape import shape_of
from gridplan_ros.search.lattice.edges import COARSE
from gridplan_ros.search.lattice.moves import usual_pitch
from gridplan_ros.search.lattice.rates import RATE_TILE
from gridplan_ros.search.lattice.steering import steering_of

from ..guides.worlds import UNKNOWN, WALL, Site, maze, office, rocks, shop, warehouse

SIDE = 2 * RATE_TILE  # of a world, in coarse cells
KINDS = (office, office, office, shop, shop, warehouse, maze, maze, rocks)
USUAL_WIDTH = 0.55  # metres, of the robot that those kinds' doors and aisles suit

Values = dict[str, Any]  # a planner's parameters


def box(front: float, back: float, width: float) -> list[list[float]]:
    """A footprint that reaches so far before and behind the axle."""
    return [[front, width / 2], [front, -width / 2], [-back, -width / 2], [-back, width / 2]]


def random_vehicle(rng: Generator) -> Values:
    """A box 0.35 to 1.2 m wide. One in five spins, and half of the others can reverse."""
    width = 0.35 * (1.2 / 0.35) ** rng.random()
    length = width * rng.uniform(1.1, 2.4)
    spins = rng.random() < 0.2
    back = length * (rng.choice([0.5, rng.uniform(0.2, 0.5)]) if spins else rng.uniform(0.1, 0.4))
    return {
        "footprint": box(float(length - back), float(back), width),
        "minimum_turning_radius": 0.0 if spins else length * rng.uniform(0.5, 1.4),
        "allow_reverse": bool(rng.random() < 0.5),
        "reverse_penalty": float(rng.choice([1.3, 2, 2, 2, 4])),
        "inflation_radius": float(rng.choice([0.7, width * rng.uniform(0.7, 2)])),
    }


def cells_across(values: Values, resolution: float) -> int:
    """The side of a world for this vehicle, in the map's cells."""
    parameters = Parameters(**values)
    shape = shape_of(parameters, resolution)
    steering = steering_of(parameters, shape, resolution)
    return SIDE * COARSE * usual_pitch(shape, steering, resolution)


def random_ground(rng: Generator, values: Values, across: float = 1.0) -> GridMap:
    """A piece of a site at about the vehicle's scale, `across` worlds wide."""
    resolution = float(rng.choice([0.05, 0.05, 0.1]))
    cells = int(across * cells_across(values, resolution))
    scale = 2 * values["footprint"][0][1] / USUAL_WIDTH * rng.uniform(0.75, 1.5)
    angle = rng.integers(4) * math.pi / 2 + rng.choice([0, 0.1, 1]) * rng.uniform(-0.8, 0.8)
    side = 1.15 * cells * resolution / scale
    site = Site(side, side, resolution / scale, angle)
    KINDS[rng.integers(len(KINDS))](site, rng)
    occupancy = site.grid().occupancy
    first = (len(occupancy) - cells) // 2
    occupancy = occupancy[first : first + cells, first : first + cells].copy()
    if rng.random() < 0.6:  # walls as ragged as a laser leaves them
        beside = ndimage.binary_dilation(occupancy == WALL)
        occupancy[beside & (rng.random(occupancy.shape) < 0.4 * rng.random())] = WALL
    specks = rng.integers(occupancy.size, size=int(side * side * 0.2 * rng.random() ** 3))
    occupancy.ravel()[specks] = rng.choice([WALL, UNKNOWN], len(specks)).astype(np.int8)
    return GridMap(occupancy, resolution)


def piece_of(rng: Generator, grid: GridMap, values: Values) -> GridMap:
    """A world cut from a map round one of its free cells, flipped and turned at random."""
    cells = cells_across(values, grid.resolution)
    free = np.flatnonzero(grid.occupancy == 0)
    inside = np.unravel_index(rng.choice(free), grid.occupancy.shape)
    row, column = np.maximum(inside - rng.integers(cells // 4, 3 * cells // 4, 2), 0)
    piece = grid.occupancy[row : row + cells, column : column + cells]
    missing = [(0, cells - length) for length in piece.shape]
    piece = np.rot90(np.pad(piece, missing, constant_values=WALL), int(rng.integers(4)))
    return GridMap((piece.T if rng.random() < 0.5 else piece).copy(), grid.resolution)
