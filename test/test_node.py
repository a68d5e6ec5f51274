"""The topic node, in its own process, over DDS."""

import math
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.srv import DescribeParameters
from rclpy.time import Time
from rosbags.rosbag2 import Writer
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from gridplan_ros import GridMap, Planner
from gridplan_ros.bags.types import STORE
from gridplan_ros.evaluation.replay import ReplayOptions, replay
from gridplan_ros.robot.messages import grid_of, seconds
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.ros.outgoing import grid_message
from gridplan_ros.ros.qos import latched
from support import OFFICE, ROOT, length_of, room
from support.ros import Peer, poses_in, running

WALL = (5, 0, 5.1, 4)


class Operator(Peer):
    def begin(self, parameters=None):
        self.plans = self.listen(Path, "plan", latched(50))
        self.start("planner_node", parameters)
        self.publisher(type(self.stamped((0, 0))), "goal_pose")

    def next_plan(self):
        self.until(lambda: self.plans)
        self.last = self.plans.pop(0)
        return poses_in(self.last)

    def go(self, goal, frame="map", at=0):
        self.idle(0.05)
        self.send("goal_pose", self.stamped(goal, frame, at))
        return self.next_plan()

    def refused(self, cause, goal=(9, 1), frame="map"):
        before = self.log.count(cause)
        assert len(self.go(goal, frame)) == 0
        self.until(lambda: self.log.count(cause) > before)


@pytest.fixture
def robot():
    with running(Operator) as peer:
        yield peer


def test_a_map_latched_before_the_node_starts_and_its_heat_map(robot):
    grid = GridMap.load(OFFICE)
    robot.send_map(grid)
    robot.send_pose("amcl_pose", (-13, -8, 0.5))
    heat = robot.listen(OccupancyGrid, "heat_map", latched())
    robot.begin()
    poses = robot.go((13, 8, 1.0))
    np.testing.assert_allclose(
        poses, Planner(grid).plan((-13, -8, 0.5), (13, 8, 1.0)).poses, atol=1e-9
    )
    assert {p.header.frame_id for p in robot.last.poses} == {robot.last.header.frame_id} == {"map"}
    assert grid_of(robot.until(lambda: heat)[0]).occupancy.max() == 100


def test_a_goal_before_a_volatile_map_is_retried_and_slam_may_move_the_map(robot):
    robot.begin()
    robot.send_pose("initialpose", (1, 1))
    robot.refused("no map has arrived")
    robot.send_map(room(), qos=1)
    assert length_of(robot.next_plan()) == pytest.approx(8)
    robot.refused("GoalOutsideMap", (-3, 1))
    robot.send_map(room(20, 6, origin=(-5, 0, 0)))
    np.testing.assert_allclose(robot.next_plan()[-1, :2], (-3, 1))


def test_it_replans_only_when_what_is_ahead_is_blocked(robot):
    robot.begin()
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    robot.go((9, 1))
    robot.send_pose("amcl_pose", (4, 1))
    robot.send_map(room(10, 6, (2, 0, 2.1, 2)))
    robot.idle(0.5)
    assert not robot.plans
    robot.send_map(room(10, 6, WALL))
    poses = robot.next_plan()
    assert poses[0, 0] == 4
    assert poses[:, 1].max() > 4.2
    robot.send_map(room(10, 6, (5, 0, 5.1, 6)))
    assert len(robot.next_plan()) == 0


def test_partial_updates_count_before_the_next_plan(robot):
    robot.begin()
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    for y in range(0, 80, 4):
        robot.send_patch("map_updates", 100, y, np.full((4, 2), 100))
    assert robot.go((9, 1))[:, 1].max() > 4.2


def test_where_the_start_comes_from(robot):
    robot.begin({"transform_tolerance": 30})
    robot.send_map(room())
    robot.refused("pose is unknown")
    robot.send_pose("initialpose", (1, 1))
    assert robot.go((9, 1))[0, 0] == 1
    robot.send_pose("amcl_pose", (2, 1))
    robot.send_pose("initialpose", (1, 1))
    assert robot.go((9, 1))[0, 0] == 2
    robot.send_tf("map", "base_link", (3, 1))
    assert robot.go((9, 1))[0, 0] == 3
    assert robot.set("transform_tolerance", 0.01).successful
    robot.refused("s old")
    robot.send_pose("amcl_pose", (4, 1))
    assert robot.go((9, 1))[0, 0] == 4


def test_goals_in_other_frames(robot):
    robot.begin({"transform_tolerance": 30.0})
    robot.send_map(room())
    robot.send_tf("map", "odom", (2, 1, math.pi / 2), at=0, topic="tf_static")
    robot.send_tf("odom", "base_link", (1, 0, 0))
    np.testing.assert_allclose(robot.go((3, -1, 0), "odom")[-1], (3, 4, math.pi / 2))
    np.testing.assert_allclose(robot.go((1, 0, 0), "base_link")[[0, -1], :2], [(2, 2), (2, 3)])
    robot.refused("no transform joins the frames 'moon'", frame="moon")


def test_simulated_time_at_zero_paused_and_looping(robot):
    robot.begin({"use_sim_time": True})
    robot.send_map(room())
    robot.send_pose("initialpose", (1, 1))
    assert len(robot.go((9, 1)))
    assert seconds(robot.last.header.stamp) == 0
    for now, x in ((500, 2), (500, 2), (100, 3), (100.2, 4), (99.9, 5)):
        robot.send("clock", Clock(clock=Time(seconds=now).to_msg()))
        robot.send_tf("map", "base_link", (x, 1), at=now)
        assert robot.go((9, 1))[0, 0] == pytest.approx(x)
        assert seconds(robot.last.header.stamp) == pytest.approx(now)


def test_bad_messages_leave_the_last_good_map():
    with running(Operator, signal.SIGTERM) as robot:
        robot.begin()
        robot.send_map(room(10, 6, WALL))
        robot.send_pose("amcl_pose", (1, 1))
        faults = {
            "cells of data": ("width", 7),
            "resolution must be above zero": ("resolution", 0.0),
            "too large": ("height", 1_000_000),
            "1000 cells": ("resolution", 1e-7),
        }
        for cause, (field, value) in faults.items():
            message = grid_message(room(), robot.header())
            setattr(message.info, field, value)
            robot.send("map", message)
            robot.until(lambda cause=cause: cause in robot.log)
            assert robot.log.count(cause) == 1
        robot.send_patch("map_updates", 199, 0, np.zeros((2, 2), int))
        robot.until(lambda: "does not fit" in robot.log)
        robot.send_tf("map", "base_link", (math.nan, 0))
        robot.refused("must be finite", (math.nan, 1))
        assert robot.go((9, 1))[:, 1].max() > 4.2


def test_parameters_are_described_checked_and_applied(robot, tmp_path):
    robot.begin()
    robot.send_map(room(10, 6, (5, 0, 5.1, 2.5), (5, 3.5, 5.1, 6)))
    robot.send_pose("amcl_pose", (1, 3))
    assert len(robot.go((9, 3)))
    (about,) = robot.call(
        DescribeParameters, "planner_node/describe_parameters", names=["robot_radius"]
    ).descriptors
    assert (about.description[:6], about.floating_point_range[0].to_value) == ("Metres", 50)
    (tmp_path / "broken.onnx").write_text("not a model")
    for name, value in (
        ("robot_radius", -1.0),
        ("robot_radius", "big"),
        ("guide", str(tmp_path / "broken.onnx")),
    ):
        answer = robot.set(name, value)
        assert not answer.successful
        assert name in answer.reason
    assert robot.set("robot_radius", 1).successful
    assert len(robot.next_plan()) == 0


def test_a_bad_setting_at_start_is_one_line():
    command = [
        sys.executable,
        "-m",
        "gridplan_ros.ros.planner_node",
        "--ros-args",
        "-p",
        "guide:=gone.onnx",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "gone.onnx" in done.stderr


@pytest.mark.parametrize("source", [OFFICE, ROOT / "examples" / "office_run"], ids=["file", "bag"])
def test_the_map_publisher(robot, source):
    robot.start("map_publisher", {"yaml_filename": str(source)})
    maps = robot.listen(OccupancyGrid, "map", latched())
    served, wanted = grid_of(robot.until(lambda: maps)[0]), GridMap.load(OFFICE)
    np.testing.assert_array_equal(served.occupancy, wanted.occupancy)
    assert (served.resolution, served.origin) == (wanted.resolution, wanted.origin)


def test_a_bag_of_the_nodes_own_traffic_replays_to_the_same_plans(robot, tmp_path):
    kinds = {
        "map": OccupancyGrid,
        "tf": TFMessage,
        "goal_pose": type(robot.stamped((0, 0))),
        "plan": Path,
    }
    robot.begin({"transform_tolerance": 30.0})
    with Writer(tmp_path / "bag", version=8) as writer:
        for topic, kind in kinds.items():
            name = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
            connection = writer.add_connection(f"{robot.namespace}/{topic}", name, typestore=STORE)

            def record(data, info, connection=connection):
                writer.write(connection, info["source_timestamp"], data)

            robot.node.create_subscription(kind, topic, record, latched(50), raw=True)
        robot.idle(1)
        robot.send_map(room(10, 6, WALL))
        for start, goal in (((1, 1), (9, 1)), ((8, 5), (2, 2)), ((2, 2), (50, 2))):
            robot.send_tf("map", "base_link", start)
            robot.go(goal, at=time.time())
        robot.idle(0.3)
    options = ReplayOptions(frames=FrameParameters(transform_tolerance=30))
    rows = replay(tmp_path / "bag", options).queries
    assert [(r["success"], r["recorded_success"]) for r in rows] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert [r["cost_ratio"] for r in rows[:2]] == pytest.approx([1, 1])


def test_the_demo(tmp_path):
    command = [sys.executable, ROOT / "examples" / "demo.py", tmp_path / "demo.png"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "nav_msgs/Path" in done.stdout, done.stderr
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
