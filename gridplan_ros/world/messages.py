"""ROS messages as plain values. They may be rclpy's or rosbags', which have the same fields."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import check_size
from gridplan_ros.maps.grid import GridMap


def seconds(stamp: Any) -> float:
    """A builtin_interfaces/Time."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def frame_name(frame_id: str) -> str:
    """A frame's name without ROS 1's leading slash."""
    return frame_id.lstrip("/")


def yaw_of(x: Any, y: Any, z: Any, w: Any) -> Any:
    """The yaw of quaternions of any length. One of all zeros has none."""
    with np.errstate(all="ignore"):
        return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def pose_of(pose: Any) -> Pose:
    """A geometry_msgs/Pose."""
    turn = pose.orientation
    return pose.position.x, pose.position.y, float(yaw_of(turn.x, turn.y, turn.z, turn.w))


def _cells_of(data: Any, width: int, height: int, what: str) -> NDArray[np.int8]:
    if len(data) != width * height:
        raise MapError(f"the {what} has {len(data)} cells of data, not {width} x {height}")
    return np.frombuffer(data, np.int8).reshape(height, width)


def grid_of(message: Any) -> GridMap:
    """A nav_msgs/OccupancyGrid. The cells are shared with the message."""
    info = message.info
    check_size(info.width, info.height)
    cells = _cells_of(message.data, info.width, info.height, "map")
    # The shortest decimal for this float32, so that 0.05 stays the 0.05 of the map's file.
    return GridMap(cells, float(str(np.float32(info.resolution))), pose_of(info.origin))


def apply_update(grid: GridMap, update: Any) -> None:
    """Write a map_msgs/OccupancyGridUpdate into a grid."""
    patch = _cells_of(update.data, update.width, update.height, "map update")
    height, width = grid.occupancy.shape
    right = update.x + update.width
    top = update.y + update.height
    if update.x < 0 or update.y < 0 or right > width or top > height:
        raise MapError(
            f"the map update of {update.width} x {update.height} cells at ({update.x}, "
            f"{update.y}) does not fit the map of {width} x {height}"
        )
    if not grid.occupancy.flags.writeable:
        grid.occupancy = grid.occupancy.copy()
    grid.occupancy[update.y : top, update.x : right] = patch
