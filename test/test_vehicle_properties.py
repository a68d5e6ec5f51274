"""Vehicles on random maps, against the independent sweep and an exhaustive search."""

import math
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

from gridplan_ros import GoalOccupied, GridMap, NoPath, Planner, StartOccupied
from gridplan_ros.maps.grid import CostGrid
from gridplan_ros.reports.sweep import SweepOracle
from gridplan_ros.search.lattice.channels import CHANNELS
from gridplan_ros.search.lattice.edges import EDGES
from gridplan_ros.search.lattice.search import LatticeSearch
from support.vehicles import (
    CART,
    TUGGER,
    VEHICLES,
    ExhaustiveLattice,
    assert_drivable,
    driving_cost,
)

each_vehicle = pytest.mark.parametrize("vehicle", VEHICLES.values(), ids=VEHICLES)


def cluttered(rng, resolution=0.1, metres=(9, 12)):
    """Walls, boxes, posts and unknown patches."""
    cells = np.zeros(np.rint(np.array(metres) / resolution).astype(int), np.int8)
    for _ in range(rng.integers(5, 12)):
        size = rng.permutation(rng.uniform(0, [rng.choice([0.1, 1.0]), rng.choice([0.1, 3, 6])]))
        (y, x), (tall, wide) = rng.integers(cells.shape), (size / resolution).astype(int) + 1
        cells[y : y + tall, x : x + wide] = rng.choice([100, 100, 100, -1])
    return GridMap(cells, resolution)


def random_poses(rng, grid, count):
    points = grid.to_metres(rng.random((count, 2)) * grid.occupancy.shape[::-1])
    return np.column_stack([points, rng.uniform(-math.pi, math.pi, count)])


def free_pairs(rng, planner, count):
    poses = random_poses(rng, planner.grid, 60 * count)
    poses = poses[~SweepOracle(planner.grid, planner.parameters).collisions(poses, 0.005)]
    poses = [tuple(pose) for pose in poses[: 2 * count].tolist()]
    return zip(poses[::2], poses[1::2], strict=False)


@each_vehicle
def test_no_path_of_the_lattice_is_missed_and_the_mean_cost_is_near_the_least(vehicle):
    rng = np.random.default_rng(1)
    ratios = []
    for _ in range(3):
        planner = Planner(cluttered(rng), **vehicle)
        lattice = ExhaustiveLattice(planner.grid, planner.parameters)
        for first in rng.choice(lattice.usable, 8):
            costs = lattice.costs_from(first)
            for last in rng.permutation(np.flatnonzero(np.isfinite(costs) & (costs > 1)))[:4]:
                start, goal = lattice.pose(first), lattice.pose(last)
                plan = planner.plan(start, goal)
                assert_drivable(planner, plan, start, goal)
                assert not plan.goal_moved
                ratios.append(driving_cost(planner, plan.poses) / costs[last])
    assert len(ratios) > 40 and np.mean(ratios) <= 1.03


@each_vehicle
@pytest.mark.parametrize("resolution", [0.03, 0.05, 0.25])
def test_every_path_is_drivable(vehicle, resolution):
    rng = np.random.default_rng(2)
    planner = Planner(cluttered(rng, resolution), **vehicle)
    solved = 0
    for start, goal in free_pairs(rng, planner, 15):
        with suppress(NoPath, StartOccupied, GoalOccupied):
            assert_drivable(planner, planner.plan(start, goal), start, goal)
            solved += 1
    assert solved >= 3


@each_vehicle
def test_any_ends_give_a_checked_path_or_a_named_error(vehicle):
    rng = np.random.default_rng(3)
    planner = Planner(cluttered(rng, 0.05), **vehicle)
    oracle = SweepOracle(planner.grid, planner.parameters)
    near = 0.05 if planner.parameters.inscribed_radius else 0.25  # or its axle may be what hits
    outcomes = Counter()
    for ends in random_poses(rng, planner.grid, 120).reshape(-1, 2, 3):
        start, goal = ends
        start_is_tight, goal_is_tight = oracle.collisions(ends, near)
        try:
            plan = planner.plan(start, goal[: rng.integers(2, 4)])
        except StartOccupied:
            assert start_is_tight
        except GoalOccupied:
            assert goal_is_tight
        except NoPath:
            outcomes["no path"] += not (start_is_tight or goal_is_tight)
        else:
            poses = plan.poses
            along = np.append(0, np.cumsum(np.hypot(*np.diff(poses[:, :2], axis=0).T)))
            is_out = (along > 1.6) | (along == along[-1]) | (not start_is_tight)
            assert oracle.verdict(poses[is_out]).is_drivable
            assert poses[0].tolist() == start.tolist()
            reach = planner.parameters.tolerance if plan.goal_moved else 1e-6
            assert math.dist(poses[-1, :2], goal[:2]) <= reach
            outcomes["tight" if start_is_tight or goal_is_tight else "free"] += 1
    assert min(outcomes["tight"], outcomes["free"]) >= 10 and outcomes["no path"] <= 3, outcomes


@each_vehicle
def test_is_safe_agrees_with_the_sweep(vehicle):
    rng = np.random.default_rng(4)
    grid = cluttered(rng, 0.05)
    grid.occupancy[grid.occupancy < 0] = 100
    planner = Planner(grid, **vehicle)
    oracle = SweepOracle(grid, planner.parameters)
    verdicts = []
    for start, _ in free_pairs(rng, planner, 200):
        path = np.array([start, start + rng.normal(0, 0.7, 3) * [*[rng.integers(2)] * 2, 1]])
        verdicts.append(not oracle.verdict(path).collides)
        if planner.parameters.inscribed_radius or not verdicts[-1]:  # or its axle may be what hits
            assert planner.is_safe(path) == verdicts[-1]
    assert 0.05 < np.mean(verdicts) < 0.95


@pytest.mark.parametrize("vehicle", [CART, TUGGER], ids=["cart", "tugger"])
def test_an_updated_planner_plans_as_a_fresh_one(vehicle):
    rng = np.random.default_rng(5)
    grid = cluttered(rng, 0.05, (15, 30))
    planner = Planner(grid, **vehicle)
    solved = 0
    for start, goal in free_pairs(rng, planner, 15):
        y, x = rng.integers(grid.occupancy.shape)
        grid.occupancy[y : y + rng.integers(80), x : x + rng.integers(80)] = rng.choice([0, 100])
        planner.update(grid)
        results = []
        for either in (planner, Planner(grid, **vehicle)):
            try:
                results.append(either.plan(start, goal).poses.tolist())
            except (NoPath, StartOccupied, GoalOccupied) as error:
                results.append(str(error))
        assert results[0] == results[1]
        solved += isinstance(results[0], list)
    assert solved >= 5


def nav2_outline(grid, footprint, pose):
    """The cells that Nav2's is_path_valid looks at, as columns and rows."""
    turned = np.array(footprint) @ [1, 1j] * np.exp(1j * pose[2])
    corners = np.floor(grid.to_cells(pose[:2] + np.column_stack([turned.real, turned.imag])))
    for a, b in [*pairwise(corners), (corners[0], corners[-1])]:
        run = max(abs(b - a).max(), 1)
        steps = np.arange(abs(b - a).max() + 1)[:, None]
        yield from (a + np.sign(b - a) * ((run // 2 + steps * abs(b - a)) // run)).astype(int)


@pytest.mark.parametrize("name", ["cart", "tugger", "forks"])
def test_on_a_costmap_no_outline_has_a_lethal_cell(name):
    rng = np.random.default_rng(6)
    grid = cluttered(rng, 0.05)
    costs = np.where(grid.occupancy, 254, 0).astype(np.uint8)  # no inflation, so paths graze
    planner = Planner(CostGrid(costs, 0.05), **VEHICLES[name], inflate=False)
    framed = np.pad(costs, 2, constant_values=254)
    solved = 0
    for start, goal in free_pairs(rng, planner, 12):
        with suppress(NoPath, GoalOccupied):
            poses = planner.plan(start, goal).poses
            lethal = [
                any(
                    framed[y + 2, x + 2]
                    for x, y in nav2_outline(grid, VEHICLES[name]["footprint"], pose)
                )
                for pose in poses
            ]
            assert lethal[0] or not any(lethal)
            solved += not lethal[0]
    assert solved >= 6


class WildRater:
    size = 40

    def __init__(self, values):
        self.values = values
        self.seen = []

    def factors(self, tile):
        self.seen.append(tile)
        return np.random.default_rng(0).choice(self.values, (EDGES, 40, 40)).astype(np.float32)


@pytest.mark.parametrize("values", [[0], [math.inf], [math.nan, -1, 1e-9, 1e9, 1]], ids=str)
def test_no_rater_makes_a_path_unsafe_or_loses_one(values):
    rng = np.random.default_rng(7)
    grid = cluttered(rng, 0.05)
    plain, rated = Planner(grid, **TUGGER), Planner(grid, **TUGGER)
    rater = WildRater(values)
    rated._search = LatticeSearch(rated.parameters, rated._cost_to_go, rater)
    solvable = []
    for start, goal in free_pairs(rng, plain, 10):
        with suppress(NoPath):
            plain.plan(start, goal)
            solvable.append((start, goal))
    assert len(solvable) >= 3
    for start, goal in solvable:
        assert_drivable(rated, rated.plan(start, goal), start, goal)
    (tile,) = rater.seen
    assert tile.shape == (CHANNELS, 40, 40)
