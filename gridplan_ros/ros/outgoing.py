"""Our values as ROS messages."""

import array
import math

import numpy as np
from geometry_msgs.msg import Pose
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from gridplan_ros.maps.grid import GridMap
from gridplan_ros.world.cdr import with_poses


def header(node: Node, frame: str) -> Header:
    """Stamped now, on the ROS clock."""
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def pose_message(x: float, y: float, yaw: float = 0.0) -> Pose:
    """A pose in the plane."""
    pose = Pose()
    pose.position.x = float(x)
    pose.position.y = float(y)
    pose.orientation.z = math.sin(yaw / 2)
    pose.orientation.w = math.cos(yaw / 2)
    return pose


def grid_message(grid: GridMap, head: Header) -> OccupancyGrid:
    """A map."""
    message = OccupancyGrid(header=head, data=array.array("b", grid.occupancy.tobytes()))
    message.info.height, message.info.width = grid.occupancy.shape
    message.info.resolution = grid.resolution
    message.info.origin = pose_message(*grid.origin)
    return message


def path_bytes(poses: NDArray[np.float64], head: Header) -> bytes:
    """A serialised Path, which a publisher takes as it is."""
    return with_poses(serialize_message(Path(header=head)), poses)
