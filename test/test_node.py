"""The topic node, in its own process, over DDS."""

import math
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Quaternion
from nav_msgs.msg import OccupancyGrid, Path
from nav_msgs.srv import GetPlan
from rcl_interfaces.srv import DescribeParameters
from rosbags.rosbag2 import Writer
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from gridplan_ros import GridMap, Planner
from gridplan_ros.bags.types import STORE
from gridplan_ros.base.geometry import moved
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.parameters import Parameters
from gridplan_ros.replay import ReplayOptions, replay
from gridplan_ros.reports.sweep import SweepOracle
from gridplan_ros.ros.fitted_rviz import fit
from gridplan_ros.ros.outgoing import grid_message
from gridplan_ros.ros.qos import latched
from gridplan_ros.ros.view import VIEWPORT
from gridplan_ros.world.messages import grid_of, pose_of, seconds
from gridplan_ros.world.parameters import FrameParameters
from support import OFFICE, ROOT, length_of, room
from support.robot import Simulation
from support.ros import NodeDriver, Peer, poses_in, running

WALL = (5, 0, 5.1, 4)


class Operator(Peer):
    def begin(self, parameters=None):
        self.plans = self.listen(Path, "plan", latched(50))
        self.start("planner_node", parameters)
        self.publisher(PoseStamped, "goal_pose")
        self.until(lambda: "Ready" in self.log)

    def next_plan(self):
        self.until(lambda: self.plans)
        self.last = self.plans.pop(0)
        return poses_in(self.last)

    def go(self, goal, frame="map", at=0):
        self.idle(0.05)
        self.send("goal_pose", self.stamped(goal, frame, at))
        return self.next_plan()

    def stays_quiet(self):
        self.idle(0.5)
        assert not self.plans

    def watch_diagnostics(self):
        self.reports = self.listen(DiagnosticArray, "/diagnostics")

    def health(self, wanted):
        """The next of this node's reports that is as wanted, with its values as a dictionary."""

        def found():
            while self.reports:
                (status,) = self.reports.pop(0).status
                values = {pair.key: pair.value for pair in status.values}
                values |= {"level": status.level, "message": status.message}
                if status.hardware_id == self.namespace and wanted(values):
                    return values

        return self.until(found)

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
    assert grid_of(robot.until(lambda: heat)[0]).occupancy.max() == 98  # 99 and 100 mean obstacles
    robot.refused("GoalOutsideMap", (99, 0))
    robot.until(lambda: not grid_of(heat[-1]).occupancy.any())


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
    robot.stays_quiet()
    robot.send_map(room(10, 6, WALL))
    poses = robot.next_plan()
    assert poses[0, 0] == 4
    assert poses[:, 1].max() > 4.2
    robot.send_map(room(10, 6, (5, 0, 5.1, 6)))
    assert len(robot.next_plan()) == 0


def test_a_jump_back_behind_a_new_wall_and_the_wall_going_again(robot):
    robot.begin()
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    robot.go((9, 1))
    robot.send_pose("amcl_pose", (7, 1))
    robot.idle(0.3)
    robot.send_map(room(10, 6, WALL))
    robot.stays_quiet()
    robot.send_pose("amcl_pose", (3, 1))
    detour = robot.next_plan()
    assert detour[0, 0] == 3
    assert detour[:, 1].max() > 4.2
    robot.send_map(room())
    assert length_of(robot.next_plan()) == pytest.approx(6)


def test_a_reached_goal_is_done(robot):
    robot.begin()
    assert robot.set("arrival_radius", 1).successful
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    robot.go((9, 1))
    robot.send_pose("amcl_pose", (8.2, 1))
    robot.until(lambda: "reached" in robot.log)
    robot.stays_quiet()
    robot.send_pose("amcl_pose", (1, 1))
    assert len(robot.next_plan()) == 0
    robot.send_map(room(10, 6, WALL))
    robot.stays_quiet()
    np.testing.assert_allclose(robot.go((1.9, 1, 2))[-1], (1.9, 1, 2))
    robot.until(lambda: robot.log.count("reached") == 2)
    robot.send_map(room(10, 6, (1.8, 0, 2, 2)))
    assert len(robot.next_plan()) == 0


def test_a_wobbling_goal_keeps_its_route(robot):
    robot.begin()
    robot.send_map(room(10, 6, (4, 2, 6, 4)))
    robot.send_pose("amcl_pose", (1, 3))
    wobbles = np.random.default_rng(0).uniform(-0.01, 0.01, (20, 2))
    sides = {robot.go((9 + dx, 3 + dy))[:, 1].max() > 4 for dx, dy in wobbles}
    assert len(sides) == 1


def test_the_simulated_robot_arrives():
    with running(NodeDriver) as driver:
        driver.begin()
        simulation = Simulation(np.random.default_rng(0), driver)
        simulation.run(steps=20)
    assert simulation.tally["arrivals"]


def test_clicks_in_any_order(robot):
    robot.begin()
    robot.send_map(room())
    robot.refused("pose is unknown")
    for start in ((1, 1), (1.05, 1), (2, 5)):
        robot.send_pose("initialpose", start)
        np.testing.assert_allclose(robot.next_plan()[[0, -1], :2], [start, (9, 1)])


def test_clicks_made_while_kernels_compile_are_answered(robot, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    robot.plans = robot.listen(Path, "plan", latched(50))
    robot.send_map(room())
    robot.start("planner_node")
    robot.until(lambda: "Compiling" in robot.log)
    robot.send("goal_pose", robot.stamped((5, 5)), qos=5)  # volatile, as RViz's are
    robot.send("goal_pose", robot.stamped((9, 1)))
    robot.publisher(PoseWithCovarianceStamped, "initialpose", qos=5)
    robot.send_pose("initialpose", (1, 1))
    assert "Ready" not in robot.log
    np.testing.assert_allclose(robot.next_plan()[[0, -1], :2], [(1, 1), (9, 1)])


def test_a_published_mask_is_kept_out_of_in_any_frame(robot):
    robot.begin()
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    robot.go((9, 1))
    zone = room(1, 4, (0, 0, 1, 4), resolution=0.25, origin=(5, 0, 0))
    robot.send_map(zone, "keepout_filter_mask")
    assert robot.next_plan()[:, 1].max() > 4.2
    robot.send("keepout_filter_mask", grid_message(zone, robot.header("site")))
    assert len(robot.next_plan()) == 0
    robot.until(lambda: "mask cannot be placed" in robot.log)
    robot.send_tf("map", "site", (0, -2), topic="tf_static")
    assert 2.2 < robot.next_plan()[:, 1].max() < 3.5
    robot.send_tf("map", "turned", (5, 7, -math.pi / 2), topic="tf_static")
    across = room(4, 1, (0, 0, 4, 1), resolution=0.25, origin=(4, 0, 0))  # from y = 3 down
    robot.idle(0.3)
    robot.send("keepout_filter_mask", grid_message(across, robot.header("turned")))
    assert 3.2 < robot.next_plan()[:, 1].max() < 4.2
    robot.send_map(room(1, 4, origin=(5, 0, 0.5)), "keepout_filter_mask")
    assert len(robot.next_plan()) == 0
    robot.until(lambda: "which Nav2's filter ignores" in robot.log)


def test_a_partial_path_is_never_passed_off_as_whole(robot):
    robot.watch_diagnostics()
    shown = robot.listen(MarkerArray, "markers", latched())
    robot.begin({"allow_partial": True})
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    end = robot.go((15, 1))[-1]
    assert 9 < end[0] < 10
    assert robot.health(lambda now: now["state"] == "partial")["level"] == DiagnosticStatus.WARN
    robot.until(lambda: shown and "partial" in shown[-1].markers[-1].text)
    assert "is partial" in robot.log
    assert not robot.call(GetPlan, "get_plan", goal=robot.stamped((15, 1))).plan.poses
    robot.send_pose("amcl_pose", end)
    robot.stays_quiet()
    robot.send_map(room(20, 6))
    np.testing.assert_allclose(robot.next_plan()[-1, :2], (15, 1))
    robot.health(lambda now: now["state"] == "following")


def test_cancelling_withdraws_the_path_for_good(robot):
    robot.begin()
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    assert not robot.call(Trigger, "cancel_goal").success
    robot.go((9, 1))
    assert robot.call(Trigger, "cancel_goal").success
    assert len(robot.next_plan()) == 0
    robot.send_map(room(10, 6, WALL))
    robot.stays_quiet()
    assert len(robot.go((9, 1)))


def test_get_plan_answers_and_leaves_the_goal_alone(robot):
    grid = room(10, 6, WALL)
    robot.begin()
    robot.send_map(grid)
    robot.send_pose("amcl_pose", (1, 1))
    robot.go((3, 3))

    def ask(goal, **fields):
        return poses_in(robot.call(GetPlan, "get_plan", goal=robot.stamped(goal), **fields).plan)

    wanted = Planner(grid).plan((2, 2, 0), (9, 1, 1)).poses
    np.testing.assert_allclose(ask((9, 1, 1), start=robot.stamped((2, 2))), wanted, atol=1e-9)
    np.testing.assert_allclose(ask((9, 1))[0, :2], (1, 1))
    assert len(ask((4.95, 1), tolerance=0.0)) == 0
    assert 4.5 < ask((4.95, 1), tolerance=0.5)[-1, 0] < 4.8
    assert len(ask((9, 1), tolerance=math.nan)) == 0
    robot.stays_quiet()
    assert robot.call(Trigger, "cancel_goal").success


def test_diagnostics_follow_the_state_and_name_an_unknown_parameter(robot):
    robot.watch_diagnostics()
    robot.begin({"robot_raduis": 0.5, "GridBased.plugins": ["a", "b"]})
    assert "'robot_raduis' is unknown, and has no effect. Did you mean 'robot_radius'?" in robot.log
    assert robot.log.count("is unknown") == 2
    assert not robot.set("robot_raduis", 0.6).successful
    assert robot.health(lambda now: "No map" in now["message"])["level"] == DiagnosticStatus.WARN
    robot.send_map(room())
    robot.send_pose("amcl_pose", (1, 1))
    robot.refused("GoalOutsideMap", (50, 1))
    assert robot.health(lambda now: now["state"] == "failed")["level"] == DiagnosticStatus.ERROR
    robot.go((9, 1))
    report = robot.health(lambda now: now["state"] == "following" and float(now["map_age_s"]) > 1)
    assert "robot_raduis" in report["message"]
    assert "GoalOutsideMap" in report["last_error"]
    assert report["pose_source"] == "amcl_pose"
    assert float(report["pose_age_s"]) > 0
    assert float(report["planning_time_ms"]) > 0


def test_a_late_listener_gets_the_costmap_and_the_markers(robot):
    grid = room(10, 6, WALL)
    robot.begin()
    robot.send_map(grid)
    robot.send_pose("amcl_pose", (1, 1))
    robot.go((9, 1, 1))
    costmaps = robot.listen(OccupancyGrid, "costmap", latched())
    shown = robot.listen(MarkerArray, "markers", latched())
    row = grid_of(robot.until(lambda: costmaps)[0]).occupancy[20]
    assert (row[20], row[97], row[100]) == (0, 99, 100)
    assert 0 < row[90] < 99

    def latest(shape):
        return [m for m in shown[-1].markers if (m.type, m.action) == (shape, Marker.ADD)]

    (arrow,) = robot.until(lambda: shown and latest(Marker.ARROW))
    assert pose_of(arrow.pose) == pytest.approx((9, 1, 1))
    robot.send_map(room(10, 6, (5, 0, 5.1, 6)))
    assert robot.until(lambda: latest(Marker.TEXT_VIEW_FACING))[0].text.startswith("No plan")
    spots = {marker.ns: marker.pose.position.x for marker in latest(Marker.SPHERE)}
    assert spots == pytest.approx({"nearest": 4.75, "blockage": 5.05}, abs=0.1)
    robot.until(lambda: grid_of(costmaps[-1]).occupancy[-1, 100] == 100)
    robot.send_map(grid)
    robot.until(lambda: not latest(Marker.TEXT_VIEW_FACING))


def test_a_vehicle_gets_a_drivable_path_and_its_swept_body(robot):
    grid = room(12, 8, WALL)
    tugger = {"footprint": "[[1.2, 0.4], [1.2, -0.4], [-0.4, -0.4], [-0.4, 0.4]]"}
    tugger["minimum_turning_radius"] = 1.2
    warm_up(print, vehicles=True)
    robot.begin(tugger)
    shown = robot.listen(MarkerArray, "markers", latched())
    robot.send_map(grid)
    robot.send_pose("amcl_pose", (1.5, 1.5, 1.0))
    poses = robot.go((10, 2, -1.0))
    np.testing.assert_allclose(poses[[0, -1]], [(1.5, 1.5, 1), (10, 2, -1)], atol=1e-9)
    assert SweepOracle(grid, Parameters(**tugger)).verdict(poses).is_drivable
    (body,) = robot.until(lambda: [m for each in shown for m in each.markers if m.ns == "body"][:1])
    nose = moved(np.array([(1.2, 0.4, 0)]), (1.5, 1.5, 1.0))[0, :2]
    assert (body.points[0].x, body.points[0].y) == pytest.approx(nose)
    robot.send_pose("amcl_pose", (10, 2, 2.0))  # on its goal, but facing away
    np.testing.assert_allclose(robot.next_plan()[[0, -1]], [(10, 2, 2), (10, 2, -1)], atol=1e-9)
    assert "is reached" not in robot.log


@pytest.mark.parametrize("size", [(30, 50), (200, 10), (3, 2)])
def test_rviz_is_pointed_at_the_whole_map(size):
    config = yaml.safe_load((ROOT / "config" / "planner.rviz").read_text())
    grid = room(*size, resolution=0.5, origin=(40, -7, math.pi / 2))
    fit(config, grid_message(grid, Header(frame_id="site")))
    manager = config["Visualization Manager"]
    view = manager["Views"]["Current"]
    corners = np.array([(40, -7), (40 - size[1], size[0] - 7)])
    filled = 2 * np.abs(corners - (view["X"], view["Y"])) * view["Scale"] / VIEWPORT
    assert filled.max() == pytest.approx(1)
    assert manager["Global Options"]["Fixed Frame"] == "site"


def test_an_update_right_behind_a_large_map_is_never_lost(robot):
    robot.begin({"guide": "none"})
    robot.send_pose("amcl_pose", (1, 1))
    robot.send_patch("map_updates", 0, 0, np.zeros((1, 1), int))
    costmaps = robot.listen(OccupancyGrid, "costmap", latched())
    for attempt in range(12):
        robot.send_map(room(50, 50, origin=(-attempt, 0, 0)))
        robot.send_patch("map_updates", 100, 0, np.full((80, 2), 100))

        def patched(left=-attempt):
            grid = grid_of(costmaps[-1])
            return grid.origin[0] == left and grid.occupancy[40, 100] == 100

        robot.until(lambda: costmaps and patched())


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
    assert robot.next_plan()[0, 0] == 1
    robot.send_pose("amcl_pose", (2, 1))
    robot.send_pose("initialpose", (1, 1))
    assert robot.go((9, 1))[0, 0] == 2
    robot.send_tf("map", "base_link", (3, 1))
    assert robot.go((9, 1))[0, 0] == 3
    assert robot.set("transform_tolerance", 0.01).successful
    robot.refused("s old")
    robot.send_pose("amcl_pose", (4, 1))
    assert robot.next_plan()[0, 0] == 4


def test_goals_in_other_frames(robot):
    robot.begin({"transform_tolerance": 30.0})
    robot.send_map(room())
    robot.send_tf("map", "odom", (2, 1, math.pi / 2), at=0, topic="tf_static")
    robot.send_tf("odom", "base_link", (1, 0, 0))
    np.testing.assert_allclose(robot.go((3, -1, 0), "odom")[-1], (3, 4, math.pi / 2))
    np.testing.assert_allclose(robot.go((1, 0, 0), "base_link")[[0, -1], :2], [(2, 2), (2, 3)])
    robot.refused("no transform joins the frames 'moon'", frame="moon")


def test_a_goal_ahead_of_a_camera(robot):
    robot.begin({"transform_tolerance": 30.0})
    robot.send_map(room())
    robot.send_tf("map", "base_link", (2, 1))
    optical = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)  # z forward, x to the right, y down
    robot.send_tf("base_link", "optical", (0, 0), topic="tf_static", rotation=optical)
    goal = robot.stamped((-1, 0.4), "optical")
    goal.pose.position.z = 3.0
    robot.idle(0.1)
    robot.send("goal_pose", goal)
    np.testing.assert_allclose(robot.next_plan()[-1, :2], (5, 2))


@pytest.mark.parametrize("frame", ["odom", "base_link"])
def test_a_goal_that_keeps_its_first_stamp_stays_good_and_stays_put(robot, frame):
    robot.begin({"use_sim_time": True, "transform_tolerance": 6.0})
    robot.send_map(room())
    for now in range(100, 131, 5):
        robot.send_tf("map", "odom", (1, 1), at=now)
        robot.send_tf("odom", "base_link", ((now - 100) / 10, 0), at=now)
        robot.send_clock(now)
        np.testing.assert_allclose(robot.go((7, 0), frame, at=100)[-1, :2], (8, 1))


def test_stale_tf_after_the_clock_jumps_back_is_an_error(robot):
    robot.begin({"use_sim_time": True})
    robot.send_map(room())
    last_loop = PoseWithCovarianceStamped(header=robot.header(at=100))
    last_loop.pose.pose.position.x = 7.0
    robot.send("amcl_pose", last_loop)
    for now, x in ((100, 7), (5, 1)):
        robot.send_clock(now)
        robot.send_tf("map", "base_link", (x, 1), at=now)
        robot.idle(0.2)
    assert robot.go((9, 1))[0, 0] == 1
    robot.send_clock(101)
    robot.stays_quiet()  # the path is still clear
    robot.refused("s old")


def test_simulated_time_at_zero_paused_and_looping(robot):
    robot.begin({"use_sim_time": True})
    robot.send_map(room())
    robot.send_pose("initialpose", (1, 1))
    assert len(robot.go((9, 1)))
    assert seconds(robot.last.header.stamp) == 0
    for now, x in ((500, 2), (500, 2), (100, 3), (100.2, 4), (99.9, 5)):
        robot.send_clock(now)
        robot.send_tf("map", "base_link", (x, 1), at=now)
        robot.idle(0.3)
        robot.plans.clear()  # a jump of the robot may have been answered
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
        "goal_pose": PoseStamped,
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
            if len(robot.go(goal, at=time.time())):
                robot.call(Trigger, "cancel_goal")  # or the next start would get a path too
                robot.next_plan()
        robot.idle(0.3)
    options = ReplayOptions(frames=FrameParameters(transform_tolerance=30))
    rows = replay(tmp_path / "bag", options).queries
    assert [(r.ours.success, r.recorded.success) for r in rows] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert [r.cost_ratio for r in rows[:2]] == pytest.approx([1, 1])


def test_the_demo(tmp_path):
    command = [sys.executable, ROOT / "examples" / "demo.py", tmp_path / "demo.png"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "nav_msgs/Path" in done.stdout, done.stderr
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
