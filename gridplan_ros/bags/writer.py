"""Writing maps and paths to a rosbag2 folder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags import rosbag2
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)

from gridplan_ros.bags.types import GRID, PATH, STORE
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.world.cdr import with_poses

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _NEVER,
    _NEVER,
    QosLiveliness.AUTOMATIC,
    _NEVER,
    False,
)


def build(kind: str, *fields: Any) -> Any:
    """A message of the type `package/Name`, from its fields in order."""
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header_at(time_ns: int, frame: str) -> Any:
    """A std_msgs/Header."""
    return build(
        "std_msgs/Header", build("builtin_interfaces/Time", *divmod(time_ns, 10**9)), frame
    )


def pose_message(x: float, y: float, yaw: float) -> Any:
    """A geometry_msgs/Pose in the plane."""
    turn = build("geometry_msgs/Quaternion", 0.0, 0.0, np.sin(yaw / 2), np.cos(yaw / 2))
    return build("geometry_msgs/Pose", build("geometry_msgs/Point", x, y, 0.0), turn)


def transform_message(time_ns: int, parent: str, child: str, pose: Sequence[float]) -> Any:
    """A tf2_msgs/TFMessage that gives a frame's pose (x, y, yaw)."""
    shift = build("geometry_msgs/Vector3", *pose[:2], 0.0)
    turn = pose_message(*pose).orientation
    fields = (header_at(time_ns, parent), child, build("geometry_msgs/Transform", shift, turn))
    return build("tf2_msgs/TFMessage", [build("geometry_msgs/TransformStamped", *fields)])


class BagWriter:
    """Adds each topic to an open rosbags writer when it is first written."""

    def __init__(self, writer: rosbag2.Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, time_ns: int, message: Any) -> None:
        """Any message of the type store."""
        kind = message.__msgtype__
        self._write(topic, kind, time_ns, bytes(STORE.serialize_cdr(message, kind)))

    def write_map(self, topic: str, time_ns: int, frame: str, grid: GridMap) -> None:
        """A latched OccupancyGrid."""
        head = header_at(time_ns, frame)
        height, width = grid.occupancy.shape
        origin = pose_message(*grid.origin)
        info = build("nav_msgs/MapMetaData", head.stamp, grid.resolution, width, height, origin)
        self.write(
            topic, time_ns, build("nav_msgs/OccupancyGrid", head, info, grid.occupancy.ravel())
        )

    def write_path(self, topic: str, time_ns: int, frame: str, poses: NDArray[np.float64]) -> None:
        """A Path."""
        empty = STORE.serialize_cdr(build("nav_msgs/Path", header_at(time_ns, frame), []), PATH)
        self._write(topic, PATH, time_ns, with_poses(bytes(empty), poses))

    def _write(self, topic: str, kind: str, time_ns: int, data: bytes) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=STORE, offered_qos_profiles=[_LATCHED] * (kind == GRID)
            )
        self._writer.write(self._connections[topic], time_ns, data)
