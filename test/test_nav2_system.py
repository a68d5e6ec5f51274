"""The plugin in real Nav2, driving a simulated robot. It runs wherever Nav2 is sourced."""

import itertools
import json
import math
import os
import re
import signal
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import psutil
import pytest

pytest.importorskip("nav2_common", reason="the system test needs Nav2, which is not sourced")

from action_msgs.msg import GoalStatus
from lifecycle_msgs.msg import Transition
from nav2_msgs.action import ComputePathToPose
from nav2_msgs.msg import CostmapFilterInfo
from nav_msgs.msg import Path
from PIL import Image

from gridplan_benchmarks.nav2.robot import Disc, Robot
from gridplan_benchmarks.nav2.stack import running_stack, section, stock_parameters
from gridplan_benchmarks.nav2.vehicles import suit_the_vehicle
from gridplan_ros.errors import GridplanError
from gridplan_ros.nav2.launch_arguments import ARGUMENTS
from gridplan_ros.nav2.parameters_file import PLUGIN
from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.sweep import SweepOracle
from gridplan_ros.ros.qos import latched
from support import OFFICE, room
from support.nav2 import (
    SETTLE,
    Nav2,
    built_environment,
    launched,
    patient_parameters,
    points_of,
    poses_of,
)
from support.processes import ends
from support.smac_blocks import MIXED, OF_HYBRID
from support.vehicles import CAR

# 10 by 7 metres, with a box in the middle.
WALLS = (0, 0, 10, 0.1), (0, 6.9, 10, 7), (0, 0, 0.1, 7), (9.9, 0, 10, 7)
WORLD = room(10, 7, *WALLS, (4.5, 3, 5.5, 4))
WEST = (3.0, 3.5, 0.0)
EAST = (7.0, 3.5, 0.0)
RADIUS = 0.22  # of the stock robot
Codes = ComputePathToPose.Result
needs_jazzy = pytest.mark.skipif(
    not hasattr(Codes, "TIMEOUT"), reason="Humble has no error codes, and cancels no planner"
)


@pytest.fixture(scope="module", autouse=True)
def workspace():
    with mock.patch.dict(os.environ, built_environment()):
        yield


@pytest.fixture(scope="class")
def nav2():
    with launched(WORLD, WEST, patient_parameters(), use_respawn=True) as nav2:
        yield nav2


class TestTheStockStack:
    """One stack serves these in turn, and the last one ends it."""

    def test_to_a_pose(self, nav2):
        assert "of type gridplan_ros::Planner" in nav2.stack.log
        assert "Planning for a disc of radius 0.23 m" in nav2.stack.log
        assert "Compiling" not in nav2.stack.log  # the build has done that
        nav2.reset(WEST)
        nav2.arrives((7.0, 3.5, 1.5))
        assert nav2.nearest_approach((5, 3.5)) > 0.5 + RADIUS

    def test_through_poses_on_a_steady_route(self, nav2):
        nav2.reset((2.0, 2.0, 1.0))
        plans = nav2.stack.listen(Path, "/plan")
        nav2.arrives(WEST, EAST, (8.0, 2.0, -1.0))
        assert max(nav2.nearest_approach(pose[:2]) for pose in (WEST, EAST)) < 0.7
        beside_box = [points[abs(points[:, 0] - 5) < 0.1] for points in map(points_of, plans)]
        sides = [points[0, 1] > 3.5 for points in beside_box if len(points)]
        assert len(sides) > 1
        assert len(set(sides)) == 1

    def test_the_same_goal_from_all_sides(self, nav2):
        goal = (2.5, 3.5, 0.0)
        for side in (0, 2, 1, 3):
            angle = side * math.pi / 2
            start = (2.5 + 1.2 * math.cos(angle), 3.5 + 1.2 * math.sin(angle), angle + math.pi)
            nav2.reset(start)
            points = points_of(nav2.plan(goal).path)
            assert points[[0, -1]] == pytest.approx(np.array([start[:2], goal[:2]]))
            nav2.arrives(goal)

    def test_an_obstacle_that_appears_on_the_path(self, nav2):
        nav2.reset((1.5, 1.5, 0.0))
        goal = (6.5, 1.5, 0.0)
        handle = nav2.drive_to(goal)
        nav2.stack.until(lambda: nav2.robot.x > 2)
        nav2.robot.obstacles = lambda: [Disc(4.0, 1.5, 0.3)]
        nav2.awaits_arrival(handle, goal)
        assert nav2.nearest_approach((4.0, 1.5)) > 0.3 + RADIUS

    @needs_jazzy
    @pytest.mark.parametrize("stale", ["on the goal", "all round the robot"])
    def test_recoveries_clear_stale_obstacles(self, nav2, stale):
        goal = (4.0, 1.5, 0.0)
        ring = [Disc(2 + math.cos(a), 1.5 + math.sin(a), 0.2) for a in np.arange(0, math.tau, 0.3)]
        nav2.reset((2.0, 1.5, 0.0), [Disc(4.2, 1.5, 0.2)] if stale == "on the goal" else ring)
        nav2.robot.hears_echoes = False  # so nothing but a recovery can clear them
        assert nav2.set("GridBased.tolerance", 0.1).successful
        assert nav2.plan(goal).error_code == Codes.NO_VALID_PATH
        nav2.arrives(goal)
        assert nav2.set("GridBased.tolerance", 0.5).successful

    @needs_jazzy
    def test_poses_off_the_map(self, nav2):
        assert nav2.plan((50, 1, 0)).error_code == Codes.GOAL_OUTSIDE_MAP
        assert nav2.plan(EAST, start=(-5, 1, 0)).error_code == Codes.START_OUTSIDE_MAP

    def test_parameters_change_while_it_runs(self, nav2):
        nav2.reset(WEST)
        refusal = nav2.set("GridBased.pose_spacing", -1.0)
        assert not refusal.successful
        assert "pose_spacing must be from" in refusal.reason
        for spacing in (1, 0.05):
            assert nav2.set("GridBased.pose_spacing", spacing).successful
            steps = np.hypot(*np.diff(points_of(nav2.plan(EAST).path), axis=0).T)
            assert spacing / 2 < steps.max() < spacing + 1e-9

    @needs_jazzy
    def test_a_cancel_ends_a_plan_and_a_drive(self, nav2):
        nav2.reset(WEST)
        worker = nav2.worker
        worker.suspend()
        handle = nav2.ask(EAST)
        nav2.stack.idle(0.5)
        handle.cancel_goal_async()
        assert nav2.outcome(handle).status == GoalStatus.STATUS_CANCELED
        worker.resume()
        handle = nav2.drive_to(EAST)
        nav2.stack.until(lambda: nav2.robot.x > WEST[0] + 0.3)
        handle.cancel_goal_async()
        assert nav2.outcome(handle).status == GoalStatus.STATUS_CANCELED
        assert nav2.worker == worker

    def test_a_drive_outlasts_a_dead_worker_and_a_hung_one(self, nav2):
        nav2.reset((1.5, 1.5, 0.0))
        assert nav2.set("GridBased.worker_timeout", 1.5).successful
        goal = (8.5, 1.5, 0.0)
        handle = nav2.drive_to(goal)
        nav2.stack.until(lambda: nav2.robot.x > 2)
        dead = nav2.worker
        dead.kill()
        nav2.stack.until(lambda: nav2.robot.x > 5)
        hung = nav2.worker
        hung.suspend()
        nav2.awaits_arrival(handle, goal)
        assert len({dead, hung, nav2.worker}) == 3

    def test_a_killed_server_takes_its_worker_along_and_respawns(self, nav2):
        worker = nav2.worker
        before = len(nav2.stack.log)
        worker.parent().kill()
        assert ends(worker)
        nav2.stack.until(lambda: "Managed nodes are active" in nav2.stack.log[before:])
        nav2.reset(WEST)
        nav2.arrives((2.0, 5.0, 2.0))

    def test_ctrl_c(self, nav2):
        nav2.ends_on_ctrl_c()


def test_with_no_arguments():
    with launched(WORLD, WEST) as nav2:
        nav2.stack.idle(SETTLE)
        assert nav2.plan(EAST).path.poses
        assert nav2.worker.is_running()


def test_the_launch_arguments_have_the_installed_nav2_s_defaults():
    for name in ("navigation", "bringup"):
        command = ["ros2", "launch", "nav2_bringup", f"{name}_launch.py", "--show-args"]
        shown = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        stock = re.findall(r"'(\w+)':\n.*\n +\(default: '(.*)'\)", shown)
        defaults = {each: default.lower() for each, default in stock if each in ARGUMENTS}
        assert defaults.pop("use_composition") == str(name == "bringup").lower()
        defaults.pop("container_name", None)
        assert defaults == {each: ARGUMENTS[each][0].lower() for each in defaults}
        assert "use_respawn" in defaults


def test_a_car_with_a_smac_hybrid_block_arrives_while_its_parameters_change():
    parameters = patient_parameters()
    car = Parameters(**CAR)
    for costmap in ("global_costmap", "local_costmap"):
        section(parameters, costmap)["footprint"] = car.footprint
    suit_the_vehicle(parameters, car)
    controller = section(parameters, "controller_server")["FollowPath"]
    controller.update(desired_linear_vel=0.3, transform_tolerance=1.0)  # time for every change
    block = OF_HYBRID | {"plugin": PLUGIN}
    section(parameters, "planner_server")["GridBased"] = block
    goal = (2.0, 5.4, 2.9)  # round a wall, and then straight on, so that no late replan must loop
    world = room(10, 7, *WALLS, (0, 3.4, 5, 3.6))
    with launched(world, (1.5, 1.6, 0.0), parameters) as nav2:
        stack = nav2.stack
        assert "0.92 by 0.52 m, that has a turning radius of 0.8 m" in stack.log
        stack.idle(SETTLE)
        plans = stack.listen(Path, "/plan")
        handle = nav2.drive_to(goal)
        least_radii = []  # by plan

        def replans(radius):
            """The first of them may have been under way during the change."""
            count = len(plans)
            stack.until(lambda: len(plans) >= count + 2)
            least_radii.extend([0.8] * (count + 1 - len(least_radii)))
            least_radii.extend([radius] * (len(plans) - len(least_radii)))

        replans(0.8)
        for name, value, radius in [
            ("tolerance", 0.2, 0.8),
            ("cost_penalty", 2.5, 0.8),
            ("max_iterations", 1000, 0.8),
            ("guide", "vehicle_attention_unet", 0.8),
            ("minimum_turning_radius", 1.0, 1.0),
        ]:
            assert nav2.set(f"GridBased.{name}", value).successful
            replans(radius)
        assert not nav2.set("GridBased.allow_reverse", True).successful
        assert not nav2.set_together(minimum_turning_radius=0.1, tolerance=-1.0).successful
        replans(1.0)
        assert nav2.set_together(minimum_turning_radius=0.8, pose_spacing=0.04).successful
        nav2.awaits_arrival(handle, goal)

        for plan, radius in itertools.zip_longest(plans, least_radii, fillvalue=0.8):
            poses = poses_of(plan)
            assert np.hypot(*np.diff(poses[:, :2], axis=0).T).min() > 0  # no spin
            oracle = SweepOracle(world, replace(car, minimum_turning_radius=radius))
            assert oracle.verdict(poses).is_drivable
        assert not SweepOracle(world, car).collisions(np.array(nav2.robot.trail)).any()
        assert re.findall(r"has a turning radius of (\S+) m", stack.log) == ["0.8", "1", "0.8"]


def test_a_keep_out_zone_in_a_rolling_window_composed_in_a_namespace():
    parameters = patient_parameters()
    keep_out = {"plugin": "nav2_costmap_2d::KeepoutFilter", "filter_info_topic": "/r1/filter_info"}
    window = {"rolling_window": True, "width": 12, "height": 12}
    section(parameters, "global_costmap").update(window, filters=["keep_out"], keep_out=keep_out)
    options = {"namespace": "r1", "use_composition": "true", "guide": "attention_unet"}
    with launched(WORLD, (1.5, 1.5, 0.0), parameters, **options) as nav2:
        stack = nav2.stack
        stack.serve_map(room(10, 7, (3, 0, 3.5, 2)), "/r1/mask")
        info = CostmapFilterInfo(filter_mask_topic="/r1/mask", multiplier=1.0)
        stack.node.create_publisher(CostmapFilterInfo, "/r1/filter_info", latched()).publish(info)
        stack.until(lambda: "Received filter mask" in stack.log)
        stack.idle(SETTLE)
        beyond_window = (9.0, 1.5, 0.0)
        assert not nav2.plan(beyond_window).path.poses
        nav2.arrives((5.0, 1.5, 0.0))
        assert min(nav2.nearest_approach((x, 2)) for x in (3, 3.25, 3.5)) > RADIUS / 2
        assert all(y > 2 for x, y, _ in nav2.robot.trail if 3 < x < 3.5)
        nav2.arrives(beyond_window)
        assert any("onnxruntime" in mapped.path for mapped in nav2.worker.memory_maps())
        assert "component_container" in " ".join(nav2.worker.parent().cmdline())
        nav2.worker.suspend()
        nav2.ask(EAST)  # a request that is still waiting must not hold up the end
        nav2.ends_on_ctrl_c()


def test_with_a_map_file_and_amcl_and_a_smac_block(tmp_path):
    greys = np.where(WORLD.occupancy[::-1], 0, 254).astype(np.uint8)
    Image.fromarray(greys).save(tmp_path / "map.pgm")
    thresholds = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.19}
    described = {"image": "map.pgm", "resolution": 0.05, "origin": [0, 0, 0], **thresholds}
    (tmp_path / "map.yaml").write_text(json.dumps(described))
    parameters = patient_parameters()
    section(parameters, "planner_server")["GridBased"] = {
        **MIXED,
        "plugin": "nav2_smac_planner/SmacPlanner2D",
    }
    initial_pose = {"x": WEST[0], "y": WEST[1], "z": 0.0, "yaw": 0.0}
    amcl = {"set_initial_pose": True, "initial_pose": initial_pose, "laser_max_range": 2.9}
    section(parameters, "amcl").update(amcl, **{f"alpha{k}": 0.01 for k in range(1, 5)})
    with launched(WORLD, WEST, parameters, map=tmp_path / "map.yaml") as nav2:
        assert nav2.state("amcl") == "active"
        assert "left out, since Smac 2D does not use them" in nav2.stack.log
        assert "Planning for a disc" in nav2.stack.log
        assert "component_container" in " ".join(nav2.worker.parent().cmdline())  # as stock
        assert not nav2.plan((4.6, 3.5, 0)).path.poses  # NavFn's tolerance would reach; Smac's not
        nav2.arrives((4.0, 5.5, 0.0))


class TestThePlannerServerAlone:
    def parameters(self, **block):
        parameters = stock_parameters()
        section(parameters, "planner_server")["GridBased"] = block | {"plugin": PLUGIN}
        return parameters

    @pytest.mark.parametrize(
        ("block", "cause"),
        [
            ({"python": "/nowhere/python"}, "cannot run the Python '/nowhere/python'"),
            ({"python": 3}, "cannot run the Python '3'"),
            ({"python": "/bin/false"}, "ended with status 1"),
            ({"tolerance": "wide"}, "tolerance must be of type float"),
            ({"lattice_filepath": "diff.json"}, "not a file of Smac's primitives"),
            ({"guide": "vehicle_attention_unet"}, "it is for a vehicle"),
            (MIXED, "the block is ambiguous"),
        ],
    )
    def test_configure_fails_and_names_the_cause(self, block, cause):
        with running_stack() as stack:
            with pytest.raises(GridplanError, match="refused a transition"):
                stack.start_server("nav2_planner", "planner_server", self.parameters(**block))
            assert cause in stack.log
            stack.process.send_signal(signal.SIGINT)
            assert stack.process.wait(30) == 0

    def test_a_configure_that_fails_at_once_never_hangs_and_can_be_mended(self):
        with running_stack() as stack:
            parameters = self.parameters(python="/nowhere/python")
            with pytest.raises(GridplanError, match="refused a transition"):
                stack.start_server("nav2_planner", "planner_server", parameters)
            # On one core, the costmap's new threads are most likely not to have run yet.
            server = psutil.Process(stack.process.pid)
            server.cpu_affinity(server.cpu_affinity()[:1])
            for _ in range(50):
                with pytest.raises(GridplanError, match="refused a transition"):
                    stack.change_state("planner_server", Transition.TRANSITION_CONFIGURE)
            assert Nav2(stack, None, "").set("GridBased.python", sys.executable).successful
            stack.change_state("planner_server", Transition.TRANSITION_CONFIGURE)

    def test_a_polygon_takes_a_vehicle_s_guide_and_what_was_set_outlasts_a_cleanup(self):
        parameters = self.parameters(**OF_HYBRID, guide="vehicle_attention_unet")
        section(parameters, "global_costmap")["footprint"] = str(CAR["footprint"])
        with running_stack() as stack:
            nav2 = Nav2(stack, Robot(stack.node, "", WORLD, WEST), "")
            nav2.robot.localise()
            stack.serve_map(WORLD)
            stack.start_server("nav2_planner", "planner_server", parameters)
            both = {"motion_model_for_search": "REEDS_SHEPP", "allow_reverse": True}
            assert nav2.set_together(**both, minimum_turning_radius=1).successful
            for step in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"):
                stack.change_state("planner_server", getattr(Transition, f"TRANSITION_{step}"))
            assert "a turning radius of 1 m and may reverse" in stack.log
            assert nav2.get("GridBased.cost_penalty").double_value == OF_HYBRID["cost_penalty"]
            stack.idle(SETTLE)
            car = Parameters(**CAR | {"minimum_turning_radius": 1.0}, allow_reverse=True)
            verdict = SweepOracle(WORLD, car).verdict(poses_of(nav2.plan((2, 3.5, 0)).path))
            assert verdict.is_drivable
            assert verdict.reversed_length == pytest.approx(1, abs=0.01)

    def test_a_circle_is_a_disc_with_any_padding_and_a_moved_goal_is_logged(self):
        parameters = self.parameters()
        section(parameters, "global_costmap")["footprint_padding"] = 0.2
        with running_stack() as stack:
            nav2 = Nav2(stack, Robot(stack.node, "", WORLD, WEST), "")
            nav2.robot.localise()
            stack.serve_map(WORLD)
            stack.start_server("nav2_planner", "planner_server", parameters)
            assert "Planning for a disc of radius 0.41 m" in stack.log
            stack.idle(SETTLE)
            for _ in range(3):
                end = points_of(nav2.plan((4.4, 3.5, 0)).path)[-1]
            (metres,) = re.findall(r"tolerance moved it (\S+) m", stack.log)
            assert float(metres) == pytest.approx(math.dist(end, (4.4, 3.5)), abs=0.05)

    def test_a_cleanup_ends_the_worker_and_a_dead_lidar_stops_planning(self):
        parameters = self.parameters()
        section(parameters, "global_costmap")["obstacle_layer"]["scan"]["expected_update_rate"] = (
            1.0
        )
        with running_stack() as stack:
            robot = Robot(stack.node, "", WORLD, WEST)
            robot.localise()
            stack.serve_map(WORLD)
            server = stack.start_server("nav2_planner", "planner_server", parameters)
            for step in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_CLEANUP):
                stack.change_state("planner_server", step)
            assert not server.children()
            for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
                stack.change_state("planner_server", step)
            stack.idle(SETTLE)
            assert len(stack.timed_plan("GridBased", WEST, EAST).poses)
            if hasattr(Codes, "TIMEOUT"):  # Humble's server waits for the lidar without end
                robot.lidar.cancel()
                stack.idle(SETTLE)
                assert not len(stack.timed_plan("GridBased", WEST, EAST).poses)


def test_the_benchmark_fills_every_table():
    counts = ["--paths=2", "--queries=2", "--seconds=2", "--drives=1", "--json"]
    command = ["ros2", "run", "gridplan_ros", "nav2_bench", OFFICE, *counts]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for table in ("paths", "round_trips"):
        assert [row["failed"] for row in report[table][:2]] == [0, 0]
    assert [row["planner"] for row in report["load"] if row["worker_resident_mb"]] == [
        "Gridplan",
        "GridplanGuided",
    ]
    assert [row["arrived"] for row in report["drives"]] == [1, 1]
