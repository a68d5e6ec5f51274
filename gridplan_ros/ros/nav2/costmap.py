"""Nav2's global costmap as seen from outside: its cells, its age, its footprint and its clears."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PolygonStamped
from nav2_msgs import srv
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.qos import QoSProfile

from gridplan_ros.errors import TransformError
from gridplan_ros.robot.messages import frame_name, moved, seconds
from gridplan_ros.robot.world_state import WorldState
from gridplan_ros.ros.polled_subscriptions import PolledSubscriptions, either_way, now

NAMESPACE = "global_costmap"
CLEARS = {
    "ClearEntireCostmap": "clear_entirely",
    "ClearCostmapExceptRegion": "clear_except",
    "ClearCostmapAroundRobot": "clear_around",
    "ClearCostmapAroundPose": "clear_around_pose",
}
# A clear that lands between the costmap's update and its publication sends out a blank grid.
BLANK_WINDOW = 0.1  # seconds
CIRCLE_POINTS = 16  # Nav2 publishes a robot_radius as a polygon of this many


class CostmapFeed:
    """Keeps a scene on the newest costmap, and says whether that one is fit to use."""

    def __init__(self, node: Node, then: Callable[[], object]) -> None:
        self._node, self.scene = node, WorldState()
        self.max_age = math.inf
        self.footprint: NDArray[np.float64] | None = None  # in the robot's frame, unless round
        self._made_at = -math.inf  # ROS time of the newest costmap
        self._cleared_at: float | None = None  # ROS time of a clear that no costmap has followed
        self._forwarded: dict[Any, float] = {}  # unanswered clears, with the wall time of each
        inbox = self.inbox = PolledSubscriptions(node, then)
        inbox.subscribe(OccupancyGrid, f"{NAMESPACE}/costmap", self._take_full, either_way(1))
        inbox.feed(self.scene, f"{NAMESPACE}/costmap_updates", self._take_part)
        topic = f"{NAMESPACE}/published_footprint"
        inbox.subscribe(PolygonStamped, topic, self._take_footprint, [QoSProfile(depth=1)])
        self._services, self._clients = [], []
        for type_name, verb in CLEARS.items():
            if kind := getattr(srv, type_name, None):  # the set differs between releases
                client = node.create_client(kind, f"{NAMESPACE}/{verb}_costmap")
                name = f"{NAMESPACE}/{verb}_global_costmap"
                self._services.append(node.create_service(kind, name, partial(self._clear, client)))
                self._clients.append(client)

    @property
    def awaits_refill(self) -> bool:
        """Whether the costmap was cleared after the newest one was made."""
        return self._cleared_at is not None

    def staleness(self) -> str:
        """Why the newest costmap is too old, or nothing if it is not."""
        if self.scene.grid is None:
            return f"no costmap has arrived on {NAMESPACE}/costmap"
        age = now(self._node) - self._made_at
        if abs(age) > self.max_age:
            return f"the costmap is {age:.1f} s old, over costmap_max_age ({self.max_age:g} s)"
        return ""

    def close(self) -> None:
        """Stop listening and serving."""
        self.inbox.close()
        for service, client in zip(self._services, self._clients, strict=True):
            self._node.destroy_service(service)
            self._node.destroy_client(client)

    def _take_full(self, message: OccupancyGrid) -> None:
        self.scene.take_map(message)
        self._date(message)

    def _take_part(self, message: Any) -> None:
        self.scene.take_update(message)
        self._date(message)

    def _date(self, message: Any) -> None:
        # By its stamp, since a latched costmap may be long dead. Humble leaves updates unstamped.
        arrived = now(self._node)
        self._made_at = min(seconds(message.header.stamp) or arrived, arrived)
        patience = time.monotonic() - self.max_age
        self._forwarded = {call: at for call, at in self._forwarded.items() if at > patience}
        if self._cleared_at is None or self._forwarded:
            return
        since, cells = self._made_at - self._cleared_at, self.scene.require_grid().occupancy
        clock_went_back = arrived < self._cleared_at
        if since > BLANK_WINDOW or clock_went_back or (since >= 0 and cells.min() != cells.max()):
            self._cleared_at = None

    def _clear(self, client: Any, request: Any, response: Any) -> Any:
        self.inbox.read()
        self._cleared_at = now(self._node)
        if client.service_is_ready():
            call = client.call_async(request)
            self._forwarded[call] = time.monotonic()
            call.add_done_callback(self._cleared)
        else:
            self._node.get_logger().warning(
                f"Nothing serves {client.srv_name}, so nothing was cleared"
            )
        return response

    def _cleared(self, call: Any) -> None:
        self.inbox.read()
        self._forwarded.pop(call, None)
        self._cleared_at = now(self._node)

    def _take_footprint(self, message: PolygonStamped) -> None:
        # It is published where the robot stood at its stamp.
        points = np.array([(p.x, p.y, 0.0) for p in message.polygon.points]).reshape(-1, 3)
        if len(points) < 3 or not np.isfinite(points).all():
            return
        frames, stamp = self.scene.frames, seconds(message.header.stamp) or now(self._node)
        ends = frame_name(message.header.frame_id), frame_name(frames.robot_base_frame)
        try:
            into_robot = self.scene.transforms.pose(*ends, stamp, frames.transform_tolerance)
        except TransformError:
            return  # the last footprint stands until the next one can be placed
        polygon = moved(points, into_robot)[:, :2]
        radii = np.hypot(*polygon.T)
        is_round = len(polygon) == CIRCLE_POINTS and np.ptp(radii) < 0.1 * radii.max()
        self.footprint = None if is_round else polygon
