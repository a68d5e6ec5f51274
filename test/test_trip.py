"""A robot asks a sequence of questions: progress along a path, steady routes and arrival."""

import math
import os

import numpy as np
import pytest

from gridplan_ros import NoPath, Planner, Trip
from gridplan_ros.paths.progress import ahead
from support import densely, length_of, room
from support.robot import ApiDriver, Simulation

BOX = (9, 2, 11, 4)  # with two equal ways round it, in a room of 20 x 6 m
LOOP = np.array([(2, 2), (8, 2), (8, 6), (2, 6), (2, 2)], float)


def side_of_box(plan):
    return plan.poses[np.argmax(plan.poses[:, 0] > 10), 1] > 3


def heading_for(goal, planner, start):
    trip = Trip()
    trip.set_goal(goal)
    assert trip.follow(planner, start) is trip.plan is not None
    return trip


@pytest.mark.parametrize("seed", range(int(os.environ.get("EXAMPLES", 150)) // 5))
def test_a_simulated_robot_always_has_a_sound_path_and_arrives_when_it_can(seed):
    simulation = Simulation(np.random.default_rng(seed), ApiDriver())
    simulation.run(60)
    assert simulation.tally["new paths"] + simulation.tally["no path"] > 0


def test_the_same_goal_from_the_other_side_gets_a_whole_path():
    planner = Planner(room(10, 10))
    plan = planner.plan((1, 8), (5, 8))
    for _ in range(2):
        plan = planner.plan((9, 8), (5, 8), previous=plan)
        assert plan.poses[[0, -1], :2].tolist() == [[9, 8], [5, 8]]
        assert plan.length == pytest.approx(4)


@pytest.mark.parametrize("step", [None, 0.05])
def test_what_is_ahead_is_not_skipped_where_a_path_meets_itself(step):
    loop = densely(LOOP, step) if step else LOOP
    assert length_of(ahead(loop, (1.98, 2.06))) == pytest.approx(20, abs=0.1)
    assert length_of(ahead(loop, (2.02, 3))) == pytest.approx(1, abs=0.01)
    assert not Planner(room(10, 8, (5, 1, 5.1, 3))).is_safe(ahead(loop, (1.98, 2.06)))


def test_the_segment_that_the_robot_is_on_counts():
    poses, planner = [(1, 1), (6, 1), (11, 1)], Planner(room(12, 4, (4.6, 0, 4.7, 2)))
    assert ahead(poses, (3.6, 1.1)).tolist() == [[3.6, 1], [6, 1], [11, 1]]
    assert not planner.is_safe(ahead(poses, (3.6, 1)))
    assert planner.is_safe(ahead(poses, (5.2, 1)))


def test_repeated_poses_do_not_hide_the_robots_place():
    poses = [(0, 0), (0, 0), (2, 0), (2, 0), (2, 2), (2, 2)]
    lengths = [length_of(ahead(poses, at)) for at in ((-1, 0), (1, 0), (3, -1), (2, 1), (2, 9))]
    assert lengths == pytest.approx([4, 3, 2, 1, 0])


def test_a_wobbling_goal_keeps_its_route():
    planner, rng = Planner(room(20, 6, BOX)), np.random.default_rng(0)
    trip, plan, sides = Trip(), None, {"trip": set(), "previous": set(), "fresh": set()}
    for k in range(120):
        start = np.array([1 + 0.05 * k, 3]) + rng.normal(0, 0.03, 2)
        goal = np.array([19, 3]) + rng.normal(0, 0.01, 2)
        plan = planner.plan(start, goal, previous=plan)
        assert plan.poses[-1, :2].tolist() == goal.tolist()
        sides["previous"].add(side_of_box(plan))
        sides["trip"].add(side_of_box(trip.route(planner, start, [goal])[0]))
        sides["fresh"].add(side_of_box(planner.plan(start, goal)))
    assert {name: len(seen) for name, seen in sides.items()} == {
        "trip": 1,
        "previous": 1,
        "fresh": 2,
    }


def test_legs_asked_for_one_at_a_time_each_keep_their_route():
    planner, trip, sides = Planner(room(20, 6, BOX)), Trip(), set()
    for k in range(20):
        nudge = 0.04 * (-1) ** k
        (out,) = trip.route(planner, (1, 3 + nudge), [(19, 3)])
        (back,) = trip.route(planner, (19, 3 - nudge), [(1, 3)])
        sides.add((side_of_box(out), back.poses[np.argmax(back.poses[:, 0] < 10), 1] > 3))
    assert len(sides) == 1


def test_a_kept_route_does_not_creep_towards_the_wall():
    planner = Planner(room(10, 6, (5, 0, 5.1, 4)))
    first = plan = planner.plan((4, 3), (9, 1))
    for k in range(200):
        plan = planner.plan((4 + 0.01 * (-1) ** k, 3), (9, 1), previous=plan)
    assert plan.stats.kept_previous
    nearest = [np.hypot(*(each.poses[:, :2] - (5.05, 4)).T).min() for each in (first, plan)]
    assert nearest[1] > nearest[0] - 0.02


def test_a_jump_back_past_a_new_wall_gets_a_new_path():
    planner = Planner(room(12, 6))
    trip = heading_for((11, 1), planner, (1, 1))
    assert trip.follow(planner, (7, 1)) is None
    planner.update(room(12, 6, (4, 0, 4.1, 3)))
    assert trip.follow(planner, (7, 1)) is None
    assert trip.follow(planner, (3, 1)).poses[:, 1].max() > 3


def test_a_reached_goal_is_done():
    planner = Planner(room())
    trip = heading_for((9, 1), planner, (1, 1))
    assert trip.follow(planner, (8.9, 1)) is None
    assert trip.arrived
    planner.update(room(10, 6, (4, 0, 4.1, 3)))
    assert trip.follow(planner, (1, 1)) is None


def test_a_goal_across_a_thin_wall_is_not_reached():
    planner = Planner(room(10, 6, (5, 0, 5.05, 4)), robot_radius=0.05)
    trip = heading_for((5.12, 1), planner, (4.93, 1))
    trip.follow(planner, (4.93, 1))
    assert not trip.arrived


def test_a_detour_is_dropped_when_its_cause_is_gone():
    wall = (5, 1.5, 5.1, 7)
    planner = Planner(room(10, 9, wall, (5, 0, 5.1, 1.5)))
    trip = heading_for((9, 0.7), planner, (1, 0.7))
    planner.update(room(10, 9, wall))
    assert trip.follow(planner, (1, 0.7)).length == pytest.approx(8, abs=0.1)


def test_a_failure_is_raised_once_and_tried_again_on_a_new_map():
    planner, trip = Planner(room(10, 6, (5, 0, 5.1, 6))), Trip()
    trip.set_goal((9, 1))
    with pytest.raises(NoPath):
        trip.follow(planner, (1, 1))
    assert trip.follow(planner, (1, 1)) is None
    planner.update(room())
    assert trip.follow(planner, (1, 1)).length == pytest.approx(8)


def test_a_tiny_trip_to_a_goal_with_no_yaw_keeps_the_heading():
    planner = Planner(room())
    assert planner.plan((2, 2, 0.1), (1.99, 2)).poses[:, 2].tolist() == [0.1, 0.1]
    assert planner.plan((2, 2, 0.1), (1, 2)).poses[-1, 2] == pytest.approx(math.pi)
