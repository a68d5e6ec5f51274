"""A start that overlaps something: its way out touches nothing that the start does not."""

import itertools
import math
from contextlib import suppress

import numpy as np
import pytest

from gridplan_ros import GridMap, NoPath, Planner, StartOccupied
from gridplan_ros.parameters import Parameters
from support import densely, room
from support.bodies import Things
from support.vehicles import CAR, CART, TUGGER

UNKNOWN = -1
WALL = 0, 0, 12, 1
START, GOAL = (3.0, 1.3, 0.0), (8.0, 3.0, 0.0)  # the tugger is 0.1 m into the wall


def touches(poses, box, robot):
    grid = room(12, 6, box)
    return Things(grid, grid.occupancy != 0, Parameters(**robot)).hit(poses)


@pytest.mark.parametrize("kind", ["obstacle", "unknown", "zone"])
def test_no_way_out_passes_over_a_post(kind):
    side = 0.2 if kind == "unknown" else 0.15  # less would be a speck
    solved = 0
    for x, y in itertools.product((1.9, 2.3, 4.2, 4.35, 4.6, 5.0), (1.05, 1.2, 1.55, 1.75)):
        post = x, y, x + side, y + side
        if kind == "zone":
            planner = Planner(room(12, 6, WALL), **TUGGER, keepout=room(12, 6, post))
        else:
            planner = Planner(
                room(12, 6, WALL, (*post, 100 if kind == "obstacle" else -1)), **TUGGER
            )
        with suppress(StartOccupied):
            assert not touches(planner.plan(START, GOAL).poses, post, TUGGER), post
            solved += 1
    assert solved >= 16


@pytest.mark.parametrize(
    "thing",
    [(4.4, 1.0, 4.55, 1.15), (4.4, 1.0, 4.45, 6.0), (4.4, 1.55, 4.45, 1.6), (4.4, 1.6, 4.5, 2.0)],
    ids=["pillar on the wall", "next wall", "one cell", "post"],
)
def test_is_safe_refuses_a_way_out_that_grazes_something_else(thing):
    poses = Planner(room(12, 6, WALL), **TUGGER).plan(START, GOAL).poses
    assert touches(poses, thing, TUGGER)
    assert Planner(room(12, 6, WALL), **TUGGER).is_safe(poses)
    assert not Planner(room(12, 6, WALL, thing), **TUGGER).is_safe(poses)


@pytest.mark.parametrize("kind", ["unknown", "zone"])
def test_an_obstacle_inside_what_the_start_overlaps_is_not_touched(kind):
    post = 4.25, 0.9, 4.35, 1.0
    if kind == "zone":
        planner = Planner(room(12, 6, post), **TUGGER, keepout=room(12, 6, WALL))
    else:
        planner = Planner(room(12, 6, (*WALL, UNKNOWN), post), **TUGGER)
    assert not touches(planner.plan(START, GOAL).poses, post, TUGGER)
    forwards = Planner(room(12, 6, WALL), **TUGGER).plan(START, GOAL).poses
    assert touches(forwards, post, TUGGER) and not planner.is_safe(forwards)


@pytest.mark.parametrize(
    "vehicle", [CART | {"allow_reverse": True}, TUGGER, CAR], ids=["cart", "tugger", "car"]
)
@pytest.mark.parametrize("thickness", [0.06, 2.0])
def test_a_wall_at_any_angle_is_left(vehicle, thickness):
    rows, columns = np.mgrid[:200, :200]
    half_width = vehicle["footprint"][0][1]
    for yaw in np.arange(0, 1.6, 0.2):
        facing = np.exp(1j * yaw)
        seen = ((columns + 0.5 + 1j * (rows + 0.5)) * 0.05 - (5 + 5j)) / facing
        is_wall = (-thickness < seen.imag) & (seen.imag < 0)
        planner = Planner(GridMap(100 * is_wall, 0.05), **vehicle)
        start, goal = 5 + 5j + facing * np.array([-2 + (half_width - 0.01) * 1j, 2 + 2j])
        plan = planner.plan((start.real, start.imag, yaw), (goal.real, goal.imag, yaw))
        assert plan.length < 8


def test_a_corner_whose_two_walls_are_both_overlapped_is_left():
    planner = Planner(room(12, 6, WALL, (0, 0, 2.62, 6)), **TUGGER)
    assert planner.plan((2.97, 1.38, 0.0), GOAL).length < 7


def test_a_body_that_is_flush_with_a_wall_leaves_it():
    assert Planner(room(12, 6, WALL), **TUGGER).plan((3.0, 1.4, 0.0), GOAL).length < 7


@pytest.mark.parametrize("inflate", [True, False])
def test_a_disc_touches_no_post_on_its_way_out(inflate):
    robot = {"robot_radius": 0.6, "inflate": inflate}
    solved = 0
    for x, y in itertools.product(np.arange(2.3, 3.7, 0.1), (1.6, 1.8, 1.9, 2.0)):
        post = x, y, x + 0.1, y + 0.1
        start = np.array([[3.0, 1.2, 0.0]])
        if not touches(start, post, robot):
            with suppress(StartOccupied, NoPath):
                poses = Planner(room(12, 6, WALL, post), **robot).plan(start[0], GOAL).poses
                assert not touches(poses, post, robot), post
                solved += 1
    assert solved >= 20


def test_is_safe_refuses_a_disc_that_brushes_a_post_on_its_way_out():
    path = densely(np.array([(3.0, 1.05), (3.3, 1.3), (6.0, 3.0)]), 0.05)
    assert Planner(room(12, 6, WALL)).is_safe(path)
    assert not Planner(room(12, 6, WALL, (2.95, 1.3, 3.05, 1.35))).is_safe(path)


def test_a_discs_way_out_does_not_cross_a_keep_out_line():
    line = room(12, 6, (0, 1.2, 12, 1.25))
    with pytest.raises(StartOccupied):
        Planner(room(12, 6, WALL), keepout=line).plan((3.0, 1.1), GOAL)


def test_a_nose_in_a_keep_out_zone_backs_out():
    planner = Planner(room(12, 6), **TUGGER, keepout=room(12, 6, (6, 0, 12, 6)))
    poses = planner.plan((4.9, 3.0, 0.0), (2.0, 3.0, math.pi)).poses
    assert poses[1, 0] < 4.9
