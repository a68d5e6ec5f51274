"""The topic node's health, on the standard /diagnostics topic."""

import math
import time
from collections.abc import Sequence
from functools import lru_cache

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from gridplan_ros.errors import GuideError, TransformError
from gridplan_ros.guide.choice import guide_used
from gridplan_ros.parameters import Parameters
from gridplan_ros.ros import settings
from gridplan_ros.ros.clock import now
from gridplan_ros.ros.outgoing import header
from gridplan_ros.world.replanner import Replanner, caveat
from gridplan_ros.world.world_state import WorldState

PERIOD = 1.0  # seconds between reports, unless the state changes
QUEUE = 10


class Diagnostics:
    """Reports once a second. `warnings` are faults of the node's set-up, which never clear."""

    def __init__(
        self, node: Node, world: WorldState, replanner: Replanner, warnings: Sequence[str]
    ) -> None:
        self.last_error = ""
        self.planning_ms: float | None = None
        self._node = node
        self._world = world
        self._replanner = replanner
        self._warnings = warnings
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", QUEUE)
        self._map_version = world.version
        self._map_arrived: float | None = None
        self._reported_state = replanner.state
        self._reported_at = -math.inf

    def tick(self) -> None:
        """Publish a report if one is due."""
        wall_time = time.monotonic()
        if self._map_version != self._world.version:
            self._map_version = self._world.version
            self._map_arrived = wall_time
        state = self._replanner.state
        if state is self._reported_state and wall_time - self._reported_at < PERIOD:
            return
        self._reported_state = state
        self._reported_at = wall_time
        if self._publisher.get_subscription_count():
            self._publish(*self._verdict(), self._values(wall_time))

    def announce_start(self, message: str) -> None:
        """Say why the node will be silent for a while."""
        self._publish(DiagnosticStatus.WARN, message, {"state": "starting"})

    def _verdict(self) -> tuple[bytes, str]:
        if self._replanner.error is not None:
            return DiagnosticStatus.ERROR, f"No plan: {self._replanner.error}"
        if self._world.grid is None:
            return DiagnosticStatus.WARN, "No map has arrived yet."
        try:
            self._world.robot_pose(now(self._node))
        except TransformError as error:
            return DiagnosticStatus.WARN, f"No start: {error}"
        if self._replanner.plan is not None and self._replanner.plan.partial:
            return DiagnosticStatus.WARN, caveat(self._replanner.plan)
        if self._warnings:
            return DiagnosticStatus.WARN, " ".join(self._warnings)
        return DiagnosticStatus.OK, self._replanner.state.value

    def _values(self, wall_time: float) -> dict[str, str]:
        ros_time = now(self._node)
        report = self._world.pose_report(ros_time)
        map_age = None if self._map_arrived is None else wall_time - self._map_arrived
        return {
            "state": self._replanner.state.value,
            "map_age_s": _number(map_age),
            "pose_source": report.source.value if report else "",
            "pose_age_s": _number(ros_time - report.time if report and report.time else None),
            "planning_time_ms": _number(self.planning_ms),
            "guide": _guide_used(settings.read(self._node, Parameters, {})),
            "last_error": self.last_error,
        }

    def _publish(self, level: bytes, message: str, values: dict[str, str]) -> None:
        status = DiagnosticStatus(
            level=level,
            name=f"{self._node.get_name()}: planner",
            message=message,
            hardware_id=self._node.get_namespace(),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        self._publisher.publish(DiagnosticArray(header=header(self._node, ""), status=[status]))


@lru_cache(1)  # it may have to open a file
def _guide_used(parameters: Parameters) -> str:
    try:
        return guide_used(parameters)
    except GuideError:  # the file has gone since the node accepted it
        return ""


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"
