"""The system test's workspace, and its whole Nav2 stack with a simulated robot."""

import contextlib
import math
import os
import re
import signal
import subprocess
import sys

import numpy as np
import psutil
import yaml
from action_msgs.msg import GoalStatus
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import ComputePathToPose, NavigateThroughPoses, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from rcl_interfaces.srv import GetParameters, SetParameters, SetParametersAtomically
from rclpy.parameter import Parameter

from gridplan_benchmarks.nav2.robot import Robot
from gridplan_benchmarks.nav2.stack import running_stack, section, stock_parameters
from support import ROOT
from support.processes import ends

WORKSPACE = ROOT / "build" / "system_test"
ALL_ACTIVE = re.compile(r"lifecycle_manager_navigation\]: .*Managed nodes are active")
SETTLE = 2.5  # seconds for a stock costmap to take in a change


def built_environment():
    """Build this checkout with colcon, and give the environment in which it is sourced."""
    bases = [f"--{name}-base={WORKSPACE / name}" for name in ("build", "install")]
    command = ["colcon", f"--log-base={WORKSPACE / 'log'}", "build", "--paths", ROOT, *bases]
    subprocess.run(command, env=os.environ | {"VIRTUAL_ENV": sys.prefix}, check=True)
    script = ["bash", "-c", 'source "$0" && env -0', WORKSPACE / "install" / "local_setup.bash"]
    lines = subprocess.run(script, capture_output=True, text=True, check=True).stdout.split("\0")
    return dict(line.split("=", 1) for line in lines if line)


def patient_parameters():
    """Stock parameters that also work on a busy computer. The planner's are untouched."""
    parameters = stock_parameters()
    section(parameters, "bt_navigator").update(default_server_timeout=3000, bt_loop_duration=50)
    controller = section(parameters, "controller_server")
    controller["costmap_update_timeout"] = 3.0
    controller["FollowPath"].update(visualize=False, batch_size=800, transform_tolerance=1.0)
    return parameters


def in_namespace(parameters, root):
    """Stock parameters name some topics from the top."""
    text = yaml.safe_dump(parameters)
    for topic in ("scan", "odom", "local_costmap"):
        text = text.replace(f": /{topic}", f": {root}/{topic}")
    return yaml.safe_load(text)


def poses_of(path):
    turns = [each.pose.orientation for each in path.poses]
    return np.column_stack([points_of(path), [2 * math.atan2(q.z, q.w) for q in turns]])


def points_of(path):
    return np.array([(p.pose.position.x, p.pose.position.y) for p in path.poses]).reshape(-1, 2)


class Nav2:
    """What `nav2.launch.py` has brought up."""

    def __init__(self, stack, robot, root):
        self.stack = stack
        self.robot = robot
        self.root = root

    def state(self, server):
        return self.stack.call(GetState, f"{self.root}/{server}/get_state").current_state.label

    def processes(self, word=""):
        children = psutil.Process(self.stack.process.pid).children(recursive=True)
        alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in alive if word in " ".join(child.cmdline())]

    @property
    def worker(self):
        (worker,) = self.processes("gridplan_ros.nav2.worker")
        return worker

    def reset(self, pose, obstacles=()):
        """The robot at a pose, with costmaps that know only what it can see from there."""
        self.stack.idle(1.5)  # the velocity smoother is still slowing down after a drive
        self.robot.place(pose)
        self.robot.obstacles = lambda: obstacles
        self.robot.hears_echoes = True
        self.stack.idle(0.5)
        for name in ("global_costmap", "local_costmap"):
            self.stack.call(ClearEntireCostmap, f"{self.root}/{name}/clear_entirely_{name}")
        self.stack.idle(SETTLE)

    def set(self, name, value, node="planner_server"):
        change = Parameter(name, value=value).to_parameter_msg()
        service = f"{self.root}/{node}/set_parameters"
        return self.stack.call(SetParameters, service, parameters=[change]).results[0]

    def set_together(self, **block):
        changes = [Parameter(f"GridBased.{name}", value=value) for name, value in block.items()]
        service = f"{self.root}/planner_server/set_parameters_atomically"
        messages = [change.to_parameter_msg() for change in changes]
        return self.stack.call(SetParametersAtomically, service, parameters=messages).result

    def get(self, name):
        """The parameter's value as a message."""
        service = f"{self.root}/planner_server/get_parameters"
        return self.stack.call(GetParameters, service, names=[name]).values[0]

    def ask(self, goal, start=None):
        fields = {"start": self.stack.stamped(start), "use_start": True} if start else {}
        action = f"{self.root}/compute_path_to_pose"
        return self.stack.send_goal(
            ComputePathToPose, action, goal=self.stack.stamped(goal), **fields
        )

    def outcome(self, handle):
        return self.stack.result(handle.get_result_async())

    def plan(self, goal, start=None):
        return self.outcome(self.ask(goal, start)).result

    def drive_to(self, *goals):
        """The handle of a navigation through these poses."""
        poses = [self.stack.stamped(goal) for goal in goals]
        if len(poses) == 1:
            action = f"{self.root}/navigate_to_pose"
            return self.stack.send_goal(NavigateToPose, action, pose=poses[0])
        listed = NavigateThroughPoses.Goal().poses
        if hasattr(listed, "goals"):  # from Kilted on
            listed.goals = poses
            poses = listed
        action = f"{self.root}/navigate_through_poses"
        return self.stack.send_goal(NavigateThroughPoses, action, poses=poses)

    def arrives(self, *goals):
        self.awaits_arrival(self.drive_to(*goals), goals[-1])

    def awaits_arrival(self, handle, goal):
        assert self.outcome(handle).status == GoalStatus.STATUS_SUCCEEDED, self.stack.log[-3000:]
        assert math.dist((self.robot.x, self.robot.y), goal[:2]) < 0.35
        assert abs(math.remainder(self.robot.yaw - goal[2], math.tau)) < 0.4

    def nearest_approach(self, point):
        return np.hypot(*(np.array(self.robot.trail)[:, :2] - point).T).min()

    def ends_on_ctrl_c(self):
        """As in a terminal, the signal goes to the launch's whole process group."""
        worker = self.worker
        before = len(self.stack.log)
        os.killpg(self.stack.process.pid, signal.SIGINT)
        assert self.stack.process.wait(30) == 0
        assert ends(worker)
        assert "escalating" not in self.stack.log[before:], self.stack.log[before:]


@contextlib.contextmanager
def launched(world, pose, parameters=None, **arguments):
    """Nav2, active. Without `map` among the arguments, this stands in for map_server and AMCL."""
    root = f"/{arguments['namespace']}" if "namespace" in arguments else ""
    with running_stack() as stack:
        robot = Robot(stack.node, root, world, pose)
        if "map" not in arguments:
            robot.localise()
            stack.serve_map(world, f"{root}/map")
        if parameters:
            arguments["params_file"] = stack.saved(in_namespace(parameters, root))
        words = [f"{name}:={value}" for name, value in arguments.items()]
        stack.spawn(["ros2", "launch", "gridplan_ros", "nav2.launch.py", *words])
        stack.until(lambda: ALL_ACTIVE.search(stack.log) or "Aborting bringup" in stack.log)
        assert ALL_ACTIVE.search(stack.log), stack.log[-3000:]
        yield Nav2(stack, robot, root)
