"""A robot whose heading counts asks a sequence of questions."""

import math
import os
from collections import Counter

import numpy as np
import pytest

from gridplan_ros import Planner, Trip
from support import room
from support.vehicle_simulation import ROBOTS, VehicleSimulation
from support.vehicles import CAR, CART, TUGGER, assert_drivable


def heading_for(goal, planner, start, **options):
    trip = Trip(**options)
    trip.set_goal(goal)
    assert trip.follow(planner, start) is not None
    return trip


@pytest.mark.parametrize("robot", ROBOTS.values(), ids=ROBOTS)
def test_a_simulated_body_always_has_a_sound_path_and_arrives_facing_the_right_way(robot):
    tally = Counter()
    for seed in range(int(os.environ.get("EXAMPLES", 150)) // 30):
        simulation = VehicleSimulation(np.random.default_rng(seed), robot)
        simulation.run(50)
        tally += simulation.tally
    for seen in ("ways out", "kept paths", "arrivals", "change_mask", "change_parameter"):
        assert tally[seen], tally


@pytest.mark.parametrize("vehicle", [CART, TUGGER, CAR], ids=["cart", "tugger", "car"])
@pytest.mark.parametrize("yaw", [math.pi, 0.4, -2.0])
def test_a_vehicle_on_its_goal_but_facing_elsewhere_gets_a_path_and_then_arrives(vehicle, yaw):
    planner, goal = Planner(room(16, 10), **vehicle), (8.0, 5.0, 0.0)
    trip = heading_for(goal, planner, (3, 5, 0))
    plan = trip.follow(planner, (8.0, 5.0, yaw))
    assert not trip.arrived
    assert_drivable(planner, plan, (8.0, 5.0, yaw), goal)
    assert not any(trip.follow(planner, pose) for pose in plan.poses)
    assert trip.arrived


def test_a_vehicle_that_is_on_its_goal_has_arrived_however_long_its_path():
    planner = Planner(room(16, 10), **CAR)
    trip = heading_for((8, 5, 0), planner, (8.3, 5, 0))
    assert trip.plan.length > 4
    trip.follow(planner, (8.05, 5, 0))
    assert trip.arrived


def test_a_spin_that_a_path_ends_with_is_left_to_finish():
    planner = Planner(room(), **CART)
    trip = heading_for((5, 3, 3.0), planner, (5, 3, 0))
    for yaw in np.arange(0, 2.7, 0.1):
        assert trip.follow(planner, (5, 3, yaw)) is None and not trip.arrived
    trip.follow(planner, (5, 3, 2.8))
    assert trip.arrived


def test_a_vehicle_across_its_path_gets_a_new_one():
    planner, goal = Planner(room(16, 10), **TUGGER), (13.0, 5.0, 0.0)
    trip = heading_for(goal, planner, (3, 5, 0))
    assert trip.follow(planner, (6, 5, 0.3 + math.tau)) is None
    assert_drivable(planner, trip.follow(planner, (6.0, 5.0, 1.57)), (6.0, 5.0, 1.57), goal)


@pytest.mark.parametrize(
    "robot, goal, options",
    [({}, (8, 3, 0), {}), (CART, (8, 3), {}), (CART, (8, 3, 0), {"arrival_angle": 3.2})],
    ids=["round", "no yaw", "any angle"],
)
def test_where_the_heading_does_not_count_for_arrival(robot, goal, options):
    planner = Planner(room(), **robot)
    trip = heading_for(goal, planner, (2, 3, 0), **options)
    trip.follow(planner, (8, 3, 3.0))
    assert trip.arrived


def test_a_path_that_a_new_radius_forbids_is_replaced():
    start, goal = (3.0, 3.0, 0.0), (6.0, 7.0, math.pi)
    planner = Planner(room(16, 10), **CART)
    trip = heading_for(goal, planner, start)
    planner = planner.with_parameters(minimum_turning_radius=1.8)
    assert_drivable(planner, trip.follow(planner, start), start, goal)
