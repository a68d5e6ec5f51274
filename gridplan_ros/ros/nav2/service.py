"""Everything that exists between configure and cleanup."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav2_msgs.srv import IsPathValid
from nav_msgs.msg import Path
from numpy.typing import NDArray
from rclpy.node import Node

from gridplan_ros.errors import PlanningTimeout
from gridplan_ros.parameters import Parameters
from gridplan_ros.plan import Plan, joined
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.robot.world_state import PlannerCache
from gridplan_ros.ros.nav2.actions import InvalidPlanner, NoViapoints, PathAction, goals_of
from gridplan_ros.ros.nav2.blocks import Approach, ServerParameters
from gridplan_ros.ros.nav2.costmap import CostmapFeed
from gridplan_ros.ros.nav2.jobs import Job, Worker
from gridplan_ros.ros.nav2.raw import taking_poses
from gridplan_ros.ros.nav2.validity import Judge
from gridplan_ros.ros.outgoing import header, path_bytes
from gridplan_ros.ros.polled_subscriptions import now

ACTIONS = (
    (ComputePathToPose, "compute_path_to_pose"),
    (ComputePathThroughPoses, "compute_path_through_poses"),
)


@dataclass(frozen=True)
class Configuration:
    """All parameter values at one moment."""

    server: ServerParameters
    frames: FrameParameters
    planners: dict[str, tuple[Parameters, Approach]]  # by planner id


class PlanningService:
    """Plans on Nav2's costmap for both actions, and judges paths."""

    def __init__(self, node: Node, configuration: Configuration) -> None:
        self._node, self._feed = node, CostmapFeed(node, self._digest)
        self._scene, self._judge, self._digested = self._feed.scene, Judge(self._feed), 0
        self._followers = {
            name: PlannerCache(self._scene, parameters)
            for name, (parameters, _) in configuration.planners.items()
        }
        self._previous: dict[tuple[str, str], list[Plan]] = {}  # by action and planner id
        self._worker = Worker(self._plan, self._prepare)
        self.configure(configuration)
        self._paths = node.create_publisher(Path, "plan", 1)
        timeout = configuration.server.action_server_result_timeout
        self._actions = [
            PathAction(node, action, self._worker, self._feed.inbox.read, self._announce, timeout)
            for action in ACTIONS
        ]
        self._validity = node.create_service(
            taking_poses(IsPathValid), "is_path_valid", self._check
        )

    def configure(self, configuration: Configuration) -> None:
        """Use new parameter values from the next request on."""
        self._configuration, self._scene.frames = configuration, configuration.frames
        self._feed.max_age = configuration.server.costmap_max_age
        for name, (parameters, _) in configuration.planners.items():
            self._followers[name].parameters = parameters
            self._judge.robot_radius = parameters.robot_radius
        self._worker.nudge()

    def set_active(self, active: bool) -> None:
        """Take goals, or reject new ones and abort those under way."""
        for action in self._actions:
            action.active = active
        self._worker.drop()

    def close(self) -> None:
        """Leave the graph and end the worker."""
        self._worker.close()
        for action in self._actions:
            action.close()
        self._feed.close()
        self._node.destroy_service(self._validity)
        self._node.destroy_publisher(self._paths)

    def _digest(self) -> None:
        """Take in a new costmap before a request has to wait for that."""
        if self._scene.version != self._digested:
            self._digested = self._scene.version
            self._worker.nudge()
            self._judge.refresh()

    def _check(self, request: tuple[Any, NDArray[np.float64]], response: Any) -> Any:
        self._feed.inbox.read()
        active = self._actions[0].active
        response.is_valid = active and self._judge.is_valid(*request, now(self._node))
        return response

    def _announce(self, poses: NDArray[np.float64]) -> Any:
        head = header(self._node, self._scene.frame)
        if self._paths.get_subscription_count():
            self._paths.publish(path_bytes(poses, head))
        return head

    # The rest runs on the worker's thread.

    def _prepare(self) -> None:
        for follower in self._followers.values():
            with contextlib.suppress(Exception):  # the next goal meets it again, and reports it
                follower.current()

    def _plan(self, job: Job) -> NDArray[np.float64] | None:
        request, scene = job.request, self._scene
        name, goals = self._planner_id(request.planner_id), goals_of(request)
        if not goals:
            raise NoViapoints("the request has no poses to go through")
        if not self._await_costmap(job):
            return None
        planner, time = self._followers[name].current(), now(self._node)
        start = scene.locate(request.start, time) if request.use_start else scene.robot_pose(time)
        places: list[tuple[float, ...]] = [scene.locate(goal, time) for goal in goals]
        if self._configuration.planners[name][1].use_final_approach_orientation:
            places = [place[:2] for place in places]
        legs = planner.plan_through(start, places, self._previous.get((job.action, name), []))
        self._previous[job.action, name] = legs
        return joined(legs)

    def _planner_id(self, asked: str) -> str:
        names = list(self._followers)
        if asked not in names and (asked or len(names) > 1):
            raise InvalidPlanner(f"the planner id '{asked}' is not one of {', '.join(names)}")
        return asked or names[0]

    def _await_costmap(self, job: Job) -> bool:
        feed, server = self._feed, self._configuration.server

        def lacking() -> str:
            cleared = "no costmap has followed the clear" if feed.awaits_refill else ""
            return feed.staleness() or cleared

        # The costmap after a clear may be a whole publish period away.
        seconds = max(server.costmap_update_timeout, server.costmap_max_age * feed.awaits_refill)
        if not self._worker.wait_until(lambda: not lacking(), job, seconds):
            return False
        if reason := lacking():
            raise PlanningTimeout(reason)
        return True
