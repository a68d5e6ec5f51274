"""Vehicles for the tests, and an exhaustive search of their lattice with SciPy."""

import json
import math
from typing import ClassVar

import numpy as np
from scipy import signal, sparse
from scipy.sparse.csgraph import dijkstra

from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.reports.sweep import SweepOracle
from gridplan_ros.robots.shape import shape_of
from gridplan_ros.search.lattice.moves import YAWS, primitives_of, usual_pitch
from gridplan_ros.search.lattice.steering import steering_of


def box(front, back, width):
    return [[front, width / 2], [front, -width / 2], [-back, -width / 2], [-back, width / 2]]


CART = {"footprint": box(0.45, 0.45, 0.6)}
TUGGER = {"footprint": box(1.2, 0.4, 0.8), "minimum_turning_radius": 1.2, "allow_reverse": True}
CAR = {"footprint": box(0.7, 0.2, 0.5), "minimum_turning_radius": 0.8}
FORKS = {
    "footprint": [
        *([-0.3, 0.3], [0.8, 0.3], [0.8, 0.2], [0.2, 0.2]),
        *([0.2, -0.2], [0.8, -0.2], [0.8, -0.3], [-0.3, -0.3]),
    ],
    "allow_reverse": True,
}
TOWED = {"footprint": [[0.2, 0.0], [0.8, 0.25], [0.8, -0.25]], "minimum_turning_radius": 0.5}
ROUND_CAR = {"robot_radius": 0.25, "minimum_turning_radius": 0.6, "allow_reverse": True}
VEHICLES = {
    "cart": CART,
    "tugger": TUGGER,
    "car": CAR,
    "forks": FORKS,
    "towed": TOWED,
    "round car": ROUND_CAR,
}


def assert_drivable(planner, plan, start, goal):
    """By the independent sweep, with both ends as they were asked for."""
    verdict = SweepOracle(planner.grid, planner.parameters).verdict(plan.poses)
    assert verdict.is_drivable, verdict
    steps = np.hypot(*np.diff(plan.poses[:, :2], axis=0).T)
    assert steps.max(initial=0) <= planner.parameters.spacing
    assert plan.poses[0, : len(start)].tolist() == list(start)
    if not plan.goal_moved:
        assert np.allclose(plan.poses[-1, : len(goal)], goal, rtol=0, atol=1e-6)
    assert planner.is_safe(plan.poses)
    return verdict


def driving_cost(planner, poses):
    """The cost of a path by the oracle, with the penalty on its stretches in reverse."""
    oracle = Oracle(planner.grid, planner.parameters)
    steps = np.diff(poses[:, :2], axis=0)
    columns, rows = planner.grid.to_cells(poses[:-1, :2] + steps / 2).astype(int).T
    is_reverse = steps[:, 0] * np.cos(poses[1:, 2]) + steps[:, 1] * np.sin(poses[1:, 2]) < 0
    factors = np.where(is_reverse, planner.parameters.reverse_penalty, 1)
    return (np.hypot(*steps.T) * factors * oracle.weights[rows, columns]).sum()


def _under(cells, mask):
    """Where a mask about each cell covers one of these cells, or reaches off the map."""
    framed = np.pad(cells, len(mask) // 2, constant_values=True)
    return signal.correlate(framed.astype(float), mask.astype(float), "valid", "fft") > 0.5


class ExhaustiveLattice:
    """Every state of a small map. Only the primitives' geometry comes from the planner."""

    SPARE = 0.1  # cells that the body keeps off solid ones, for what sampling may miss
    _bodies: ClassVar = {}

    def __init__(self, grid, parameters):
        self.grid = grid
        shape = shape_of(parameters, grid.resolution)
        steering = steering_of(parameters, shape, grid.resolution)
        self.pitch = usual_pitch(shape, steering, grid.resolution)
        self.sweep = SweepOracle(grid, parameters)
        self.outline = np.array(json.loads(parameters.footprint or "[[0, 0]]")) @ [1, 1j]
        self.weights = Oracle(grid, parameters).weights
        self.nodes = (slice(self.pitch // 2, None, self.pitch),) * 2
        self.shape = (*self.weights[self.nodes].shape, len(YAWS))
        edges = []
        for primitive in primitives_of(steering, self.pitch):
            first, last, cost = self._edges(primitive)
            edges.append((cost + 1e-9, first, last))
            if parameters.allow_reverse and primitive.length:
                edges.append((cost * parameters.reverse_penalty, last, first))
        cost, first, last = map(np.concatenate, zip(*edges, strict=True))
        self.graph = sparse.csr_matrix((cost, (first, last)), (math.prod(self.shape),) * 2)
        self.usable = np.unique(np.concatenate([first, last]))

    def pose(self, state):
        row, column, heading = np.unravel_index(state, self.shape)
        centre = np.array([[column, row]]) * self.pitch + self.pitch // 2 + 0.5
        return (*self.grid.to_metres(centre)[0].tolist(), float(YAWS[heading]))

    def costs_from(self, state):
        return dijkstra(self.graph, True, state) * self.grid.resolution

    def _edges(self, primitive):
        lengths, turns = np.repeat(np.array(primitive.pieces) / 40, 40, axis=0).T
        yaws = YAWS[primitive.heading] + np.append(0, np.cumsum(turns))
        axles = np.append(0, np.cumsum(lengths * np.exp(1j * (yaws[:-1] + turns / 2))))
        corners = axles[:, None] + np.exp(1j * yaws)[:, None] * self.outline / self.grid.resolution
        reach = int(abs(np.append(corners, axles)).max()) + 8
        across = np.arange(-reach, reach + 1)
        cells = across + 1j * across[:, None]
        key = self.sweep.parameters, self.grid.resolution, primitive
        if key not in self._bodies:
            self._bodies[key] = body = np.zeros(cells.shape, bool)
            for placed in corners[np.append(True, (lengths != 0) | (turns != 0))]:
                todo = ~body & (abs(cells - placed.mean()) < abs(placed - placed.mean()).max() + 4)
                body[todo] = self.sweep.overlaps(placed - cells[todo][:, None], 0.5 + self.SPARE)
        body = self._bodies[key]
        off = axles[:, None, None] - cells
        axle = (np.maximum(abs(off.real), abs(off.imag)) < 0.5 + self.SPARE).any(0)
        blocked = np.isinf(self.weights)
        hit = _under(self.sweep.solid, body) | _under(blocked, axle)

        rows, columns = np.nonzero(~hit[self.nodes])
        middles = (axles[1:] + axles[:-1]) / 2 + (self.pitch // 2 + 0.5) * (1 + 1j)
        passed = (columns + 1j * rows)[:, None] * self.pitch + middles
        cost = self.weights[passed.imag.astype(int), passed.real.astype(int)] @ lengths
        dx, dy, last = primitive.end
        return (
            np.ravel_multi_index((rows, columns, primitive.heading), self.shape),
            np.ravel_multi_index((rows + dy, columns + dx, last), self.shape),
            cost,
        )
