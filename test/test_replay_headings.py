"""The yaws that replay gives a vehicle's queries, and those that it judges recorded paths with."""

import math

import numpy as np
import pytest

from gridplan_ros.bags.writer import BagWriter, build, header_at, pose_message, transform_message
from gridplan_ros.parameters import Parameters
from gridplan_ros.replay import ReplayOptions, replay
from gridplan_ros.reports.sweep import SweepOracle
from support import room
from support.bags import BEGIN, SECOND, Tape, teleoperated, write
from support.vehicles import CAR, CART, TUGGER

NORTH = math.pi / 2
AISLE = room(10, 8, (0, 0, 4.6, 8), (5.4, 0, 10, 8))  # runs north; a vehicle fits only along it
NOW = BEGIN + SECOND


def navfn_plan(goal_yaw=NORTH):
    """Zigzags of half a cell, no orientations, and then a step back to the goal with its own."""
    ys = np.arange(1, 6.02, 0.025)
    xs = 5 + 0.01 * (np.arange(len(ys)) % 2)
    return np.vstack([np.column_stack([xs, ys, 0 * ys]), (5.01, 5.995, goal_yaw)])


def stamped(pose, has_orientation=True):
    message = pose_message(*map(float, pose))
    message.orientation.w *= has_orientation
    return build("geometry_msgs/PoseStamped", header_at(NOW, "map"), message)


def robot_at(pose, topic="/tf", base="base_link"):
    if topic == "/tf":
        return topic, transform_message(NOW, "map", base, pose)
    return topic, stamped(pose)


def replayed(folder, *messages, plan=None, frame="map", grid=AISLE, robot=CAR, **options):
    tape = Tape()
    bag = BagWriter(tape)
    bag.write_map("/map", BEGIN, "map", grid)
    for topic, message in messages:
        bag.write(topic, NOW, message)
    if plan is not None:
        bag.write_path("/plan", NOW + 1000, frame, plan)
    return replay(write(folder / "run", tape.messages), ReplayOptions(parameters=robot, **options))


@pytest.mark.parametrize(
    "source", [{}, {"base": "base_footprint"}, {"topic": "/robot_pose"}], ids=str
)
def test_navfn_s_plan_starts_with_the_robot_s_heading_and_is_judged_along_itself(tmp_path, source):
    (result,) = replayed(tmp_path, robot_at((5, 1.1, 1.55), **source), plan=navfn_plan()).queries
    assert (result.ends.start_y, result.ends.start_yaw) == pytest.approx((1, 1.55))
    assert result.ends.goal_yaw == pytest.approx(NORTH)
    assert result.drivable and result.recorded.safe


def test_a_plan_that_answers_a_goal_is_judged_along_itself_too(tmp_path):
    goal = "/goal_pose", stamped((5, 6, NORTH))
    (result,) = replayed(tmp_path, robot_at((5, 1, NORTH)), goal, plan=navfn_plan()).queries
    assert (result.source, result.recorded.safe) == ("goal", True)


def test_a_body_that_does_not_fit_along_such_a_plan_is_unsafe(tmp_path):
    wide = {"footprint": [[0.2, 0.45], [0.2, -0.45], [-0.2, -0.45], [-0.2, 0.45]]}
    (result,) = replayed(tmp_path, plan=navfn_plan(0), robot=wide).queries
    assert result.recorded.safe is False


def test_missing_orientations_are_seen_through_a_turned_frame(tmp_path):
    turned = "/tf_static", transform_message(0, "map", "odom", (10, 8, math.pi))
    plan = (10, 8, 0) + navfn_plan(-NORTH) * (-1, -1, 1)
    (result,) = replayed(tmp_path, turned, robot_at((5, 1, 1.55)), plan=plan, frame="odom").queries
    assert (result.ends.start_yaw, result.ends.goal_yaw) == pytest.approx((1.55, NORTH))
    assert result.recorded.safe


def test_yaws_that_only_follow_the_path_do_not_replace_the_robot_s_heading(tmp_path):
    plan = np.linspace((5, 2, NORTH), (5, 6, NORTH), 50)
    (result,) = replayed(tmp_path, robot_at((5, 2, -NORTH)), plan=plan, grid=room(10, 8)).queries
    assert result.ends.start_yaw == pytest.approx(-NORTH)


@pytest.mark.parametrize("robot", [[], [robot_at((5, 4, -NORTH))]], ids=["unknown", "elsewhere"])
def test_without_the_robot_at_its_start_a_plan_gives_its_own_yaw_or_none(tmp_path, robot):
    report = replayed(tmp_path, *robot, plan=navfn_plan())
    assert report.queries[0].ends.start_yaw is None
    assert report.queries[0].drivable
    assert "any heading" in report.notes[0]

    backwards = np.linspace((5, 6.5, NORTH), (5, 0.3, NORTH), 50)  # its nose would leave the map
    (tmp_path / "other").mkdir()
    report = replayed(tmp_path / "other", *robot, plan=backwards)
    assert report.queries[0].ends.start_yaw == pytest.approx(NORTH)
    assert report.queries[0].recorded.safe and not report.notes


def test_a_quaternion_of_zeros_asks_for_no_heading(tmp_path):
    goal = "/goal_pose", stamped((5, 3, 0), has_orientation=False)
    poses = [stamped((5, y, 0), has_orientation=False) for y in range(1, 7)]
    plan = "/plan", build("nav_msgs/Path", header_at(NOW, "map"), poses)
    results = replayed(tmp_path, robot_at((5, 1, NORTH)), goal, plan).queries
    assert [(r.ends.goal_yaw, r.drivable) for r in results] == [(None, True)] * 2


@pytest.mark.parametrize("count", [1, 2])
def test_a_plan_that_goes_nowhere_keeps_the_goal_s_yaw(tmp_path, count):
    plan = np.array([(5, 4, 0), (5, 4, 2.0)])[-count:]
    report = replayed(tmp_path, robot_at((5, 4, 1)), plan=plan, grid=room(10, 8), robot=CART)
    ends = report.queries[0].ends
    assert (ends.start_yaw, ends.goal_yaw) == pytest.approx((1, 2))


def test_a_track_of_positions_alone_faces_the_way_it_went(tmp_path):
    messages = teleoperated([(1, 1, 3), (1, 5, 0), (9, 5, 0), (9, 1, 3), (6, 1, 3)], noise=0.002)
    results = replay(write(tmp_path / "run", messages), ReplayOptions(parameters=CART)).queries
    yaws = np.array([(result.ends.start_yaw, result.ends.goal_yaw) for result in results])
    wanted = np.array([(NORTH, -NORTH), (math.pi, math.pi)])
    np.testing.assert_allclose(np.exp(1j * yaws), np.exp(1j * wanted), atol=0.3)


def test_a_track_that_reverses_keeps_the_robot_s_heading(tmp_path):
    tape = Tape()
    bag = BagWriter(tape)
    bag.write_map("/map", BEGIN, "map", AISLE)
    for k, y in enumerate(np.linspace(6, 2, 30)):
        time = NOW + k * SECOND // 4
        bag.write("/tf", time, transform_message(time, "map", "base_link", (5, y, NORTH)))
    (result,) = replay(
        write(tmp_path / "run", tape.messages), ReplayOptions(parameters=CAR)
    ).queries
    assert (result.ends.start_yaw, result.ends.goal_yaw) == pytest.approx((NORTH, NORTH))


def test_a_vehicle_s_random_ends_are_poses_that_it_fits_in(tmp_path):
    grid = room(10, 8, (5, 0, 5.1, 5))
    ends = [r.ends for r in replayed(tmp_path, grid=grid, robot=TUGGER, queries=6).queries]
    poses = [(e.start_x, e.start_y, e.start_yaw, e.goal_x, e.goal_y, e.goal_yaw) for e in ends]
    poses = np.array(poses, float).reshape(12, 3)
    assert np.ptp(poses[:, 2]) > 1
    assert not SweepOracle(grid, Parameters(**TUGGER)).collisions(poses).any()
