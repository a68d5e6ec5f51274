"""A simulated robot for Nav2: wheels that do as they are told, exact odometry and a lidar."""

import array
import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.ros.outgoing import header, pose_message
from gridplan_ros.ros.qos import latched

ODOMETRY_PERIOD = 1 / 30  # seconds
SCAN_PERIOD = 0.2
COMMAND_LIFE = 0.5
BEAMS = 360
LIDAR_RANGE = 3.0  # metres; beyond the 2.5 m within which stock costmaps mark obstacles
LIDAR_STEP = 0.025
LIDAR_HEIGHT = 0.2
_UNSTAMPED_COMMANDS = ("humble", "jazzy")


class Disc(NamedTuple):
    """An obstacle that is not on the map."""

    x: float
    y: float
    radius: float


class Robot:
    """It runs while its node spins. `root` is Nav2's namespace: "" or "/name"."""

    def __init__(self, node: Node, root: str, world: GridMap, pose: Sequence[float]) -> None:
        self.world = world
        self.obstacles: Callable[[], Sequence[Disc]] = list
        self.hears_echoes = True  # without them, a scan neither marks nor clears any cell
        self._node = node
        self.place(pose)
        self._moved_at = time.monotonic()
        self._tf = node.create_publisher(TFMessage, f"{root}/tf", 10)
        self._static_tf = node.create_publisher(TFMessage, f"{root}/tf_static", latched(10))
        self._odometry = node.create_publisher(Odometry, f"{root}/odom", 10)
        self._scans = node.create_publisher(LaserScan, f"{root}/scan", 10)
        self._fixed = [
            self._link("base_footprint", "base_link"),
            self._link("base_link", "lidar", height=LIDAR_HEIGHT),
        ]
        self._static_tf.publish(TFMessage(transforms=self._fixed))
        kind = Twist if os.environ.get("ROS_DISTRO") in _UNSTAMPED_COMMANDS else TwistStamped
        node.create_subscription(kind, f"{root}/cmd_vel", self._obey, 1)
        self.wheels = node.create_timer(ODOMETRY_PERIOD, self._move)
        self.lidar = node.create_timer(SCAN_PERIOD, self._scan)

    def localise(self) -> None:
        """Stand in for AMCL: the odometry is exact, so its frame is the map's."""
        self._static_tf.publish(TFMessage(transforms=[*self._fixed, self._link("map", "odom")]))

    def place(self, pose: Sequence[float]) -> None:
        """Set the robot down at rest, and begin a new `trail`."""
        self.x, self.y, self.yaw = map(float, pose)
        self.trail = [(self.x, self.y, self.yaw)]
        self._command = Twist()
        self._commanded_at = -math.inf

    def _obey(self, message: Any) -> None:
        self._command = getattr(message, "twist", message)
        self._commanded_at = time.monotonic()

    def _move(self) -> None:
        now = time.monotonic()
        elapsed = now - self._moved_at
        self._moved_at = now
        speed = self._command if now - self._commanded_at < COMMAND_LIFE else Twist()
        heading = self.yaw + speed.angular.z * elapsed / 2
        self.x += speed.linear.x * elapsed * math.cos(heading)
        self.y += speed.linear.x * elapsed * math.sin(heading)
        self.yaw += speed.angular.z * elapsed
        if speed.linear.x:
            self.trail.append((self.x, self.y, self.yaw))
        link = self._link("odom", "base_footprint", (self.x, self.y, self.yaw))
        self._tf.publish(TFMessage(transforms=[link]))
        odometry = Odometry(header=link.header, child_frame_id=link.child_frame_id)
        odometry.pose.pose = pose_message(self.x, self.y, self.yaw)
        odometry.twist.twist = speed
        self._odometry.publish(odometry)

    def _scan(self) -> None:
        ranges = self._ranges() if self.hears_echoes else np.full(BEAMS, np.inf)
        step = math.tau / BEAMS
        scan = LaserScan(
            header=header(self._node, "lidar"),
            angle_max=math.tau - step,
            angle_increment=step,
            range_max=LIDAR_RANGE + 1,
            ranges=array.array("f", ranges),
        )
        self._scans.publish(scan)

    def _ranges(self) -> NDArray[np.float64]:
        """A beam that meets nothing reads LIDAR_RANGE, so that the costmap clears along it."""
        angles = self.yaw + np.arange(BEAMS) * math.tau / BEAMS
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        here = np.array([self.x, self.y])
        distances = np.arange(LIDAR_STEP, LIDAR_RANGE, LIDAR_STEP)
        first, *ends = self.world.to_cells(np.vstack([here, here + directions]))
        columns, rows = (
            (first[axis] + np.outer(cells_a_metre, distances)).astype(int)
            for axis, cells_a_metre in enumerate((np.array(ends) - first).T)
        )
        cells = self.world.occupancy
        walls = cells.take(rows * cells.shape[1] + columns, mode="clip") == OCCUPIED
        ranges = np.where(walls.any(axis=1), distances[walls.argmax(axis=1)], LIDAR_RANGE)
        for disc in self.obstacles():
            offset = np.array([disc.x, disc.y]) - here
            along = (directions * offset).sum(axis=1)
            half_chord_squared = disc.radius**2 - (offset**2).sum() + along**2
            met = (along > 0) & (half_chord_squared > 0)
            ranges[met] = np.minimum(ranges[met], along[met] - np.sqrt(half_chord_squared[met]))
        return ranges

    def _link(
        self, parent: str, child: str, pose: Sequence[float] = (0, 0, 0), height: float = 0.0
    ) -> TransformStamped:
        link = TransformStamped(header=header(self._node, parent), child_frame_id=child)
        placed = pose_message(*pose)
        link.transform.translation.x = placed.position.x
        link.transform.translation.y = placed.position.y
        link.transform.translation.z = height
        link.transform.rotation = placed.orientation
        return link
