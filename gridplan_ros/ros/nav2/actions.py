"""ComputePathToPose and ComputePathThroughPoses: Nav2's answer to each outcome."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.duration import Duration
from rclpy.node import Node

from gridplan_ros import errors
from gridplan_ros.ros.nav2.jobs import Job, Worker
from gridplan_ros.ros.nav2.raw import giving_poses


class InvalidPlanner(errors.PlanningError):
    """The goal's `planner_id` names no block."""


class NoViapoints(errors.PlanningError):
    """A route through no poses."""


ERROR_CODES: dict[type[Exception], str] = {
    InvalidPlanner: "INVALID_PLANNER",
    NoViapoints: "NO_VIAPOINTS_GIVEN",
    errors.TransformError: "TF_ERROR",
    errors.StartOutsideMap: "START_OUTSIDE_MAP",
    errors.GoalOutsideMap: "GOAL_OUTSIDE_MAP",
    errors.StartOccupied: "START_OCCUPIED",
    errors.GoalOccupied: "GOAL_OCCUPIED",
    errors.PlanningTimeout: "TIMEOUT",
    errors.NoPath: "NO_VALID_PATH",
}


def goals_of(request: Any) -> list[Any]:
    """The PoseStamped goals of either action. From Kilted on, several come as a nav_msgs/Goals."""
    if hasattr(request, "goal"):
        return [request.goal]
    return list(getattr(request.goals, "goals", request.goals))


class PathAction:
    """One action server. It acknowledges on the executor, and leaves planning to the worker.

    `catch_up` reads waiting messages. `announce` publishes a path and returns its header.
    """

    def __init__(
        self,
        node: Node,
        action: tuple[Any, str],
        worker: Worker,
        catch_up: Callable[[], object],
        announce: Callable[[NDArray[np.float64]], Any],
        result_timeout: float,
    ) -> None:
        self._node, self._worker = node, worker
        self._catch_up, self._announce = catch_up, announce
        self._kind, self._name = giving_poses(action[0]), action[1]
        self._jobs: dict[bytes, Job] = {}
        self.active = False
        self._server = ActionServer(
            node,
            self._kind,
            self._name,
            self._execute,
            goal_callback=lambda _: GoalResponse.ACCEPT if self.active else GoalResponse.REJECT,
            cancel_callback=self._cancel,
            result_timeout=round(result_timeout),
        )

    def close(self) -> None:
        """Take the action off the graph."""
        self._server.destroy()

    def _cancel(self, handle: Any) -> CancelResponse:
        if job := self._jobs.get(bytes(handle.goal_id.uuid)):
            self._worker.drop(job)
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        began, key, outcome = time.perf_counter(), bytes(handle.goal_id.uuid), None
        if self.active and not handle.is_cancel_requested:
            job = self._jobs[key] = Job(self._name, handle.request, self._node.executor)
            self._catch_up()
            self._worker.submit(job)
            outcome = await job.outcome
            del self._jobs[key]
        result = self._kind.Result()
        if handle.is_cancel_requested:
            handle.canceled()
        elif isinstance(outcome, np.ndarray) and self.active:
            result.poses, result.path.header = outcome, self._announce(outcome)
            result.planning_time = Duration(seconds=time.perf_counter() - began).to_msg()
            handle.succeed()
        else:
            if isinstance(outcome, Exception):
                self._explain(outcome, result)
            handle.abort()
        return result

    def _explain(self, error: Exception, result: Any) -> None:
        code = ERROR_CODES.get(type(error), "UNKNOWN")
        self._node.get_logger().warning(f"{self._name} failed with {code}: {error}")
        if hasattr(result, "error_code"):  # Humble has no codes
            result.error_code = getattr(result, code)
        if hasattr(result, "error_msg"):
            result.error_msg = str(error)
