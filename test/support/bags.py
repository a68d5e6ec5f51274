"""One small drive, written in every storage format."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from gridplan_ros.bags.types import STORE, TF, UPDATE
from gridplan_ros.bags.writer import BagWriter, build, header_at, pose_message, transform_message
from support import room

SECOND = 10**9
BEGIN = 1_700_000_000 * SECOND
Mode, Plugin = rosbag2.CompressionMode, rosbag2.StoragePlugin
FORMATS = {
    "sqlite3": (Plugin.SQLITE3, None),
    "sqlite3-file": (Plugin.SQLITE3, Mode.FILE),
    "sqlite3-message": (Plugin.SQLITE3, Mode.MESSAGE),
    "mcap": (Plugin.MCAP, None),
    "mcap-file": (Plugin.MCAP, Mode.FILE),
    "mcap-chunks": (Plugin.MCAP, Mode.STORAGE),
    "ros1": (None, None),
    "ros1-lz4": (None, rosbag1.Writer.CompressionFormat.LZ4),
    "ros1-bz2": (None, rosbag1.Writer.CompressionFormat.BZ2),
}


class Tape:
    """Stands where a rosbags writer would, and keeps (topic, type, time, CDR)."""

    def __init__(self):
        self.messages = []

    def add_connection(self, topic, kind, **_):
        return topic, kind

    def write(self, connection, time, data):
        self.messages.append((*connection, time, data))


def drive(home="", lag=0, filler=0, wall_cells=80):
    """A goal with its plan, then a wall appears, then a goal alone, then a plan alone.

    Stamps are `lag` nanoseconds behind the times of recording.
    """
    tape = Tape()
    bag, rng = BagWriter(tape), np.random.default_rng(0)

    def at(second):
        time = BEGIN + int(second * SECOND)
        for _ in range(filler):
            tape.write(("/camera", "acme_msgs/msg/Secret"), time, b"\0\1\0\0" + rng.bytes(100_000))
        return time

    def goal(second, start, end):
        time = at(second)
        bag.write(f"{home}/tf", time, transform_message(time - lag, "odom", "base_link", start))
        stamped = build(
            "geometry_msgs/PoseStamped", header_at(time - lag, "map"), pose_message(*end)
        )
        bag.write(f"{home}/goal_pose", time + 1, stamped)

    bag.write_map(f"{home}/map", at(0), "map", room())
    bag.write(f"{home}/tf_static", at(0.1), transform_message(0, "map", "odom", (1, 0, 0)))
    goal(1, (0, 1, 0), (9, 1, 0))
    bag.write_path(f"{home}/plan", at(1.1), "map", np.array([(1, 1, 0), (5, 4, 0), (9, 1, 0.0)]))
    wall = (
        "map_msgs/OccupancyGridUpdate",
        header_at(0, "map"),
        100,
        0,
        2,
        wall_cells,
        np.full(2 * wall_cells, 100, np.int8),
    )
    bag.write(f"{home}/map_updates", at(2), build(*wall))
    goal(3, (0, 1, 0), (9, 1, 0))
    bag.write_path(f"{home}/plan", at(4), "map", np.array([(1, 5.5, 0), (4, 5.5, 0.0)]))
    return tape.messages


def teleoperated(corners, publish="tf", home="/", base="base_link", lag=0, noise=0.01):
    """A map, and a drive at 0.5 m/s through corners (x, y, seconds of rest), with no goals."""
    tape = Tape()
    bag = BagWriter(tape)
    bag.write_map(f"{home}map", BEGIN, "map", room(10, 6, (5, 0, 5.1, 4)))
    points = []
    for (x, y, rest), after in zip(corners, [*corners[1:], corners[-1]], strict=True):
        steps = round(np.hypot(after[0] - x, after[1] - y) / 0.05)
        points += [(x, y)] * (10 * rest) + list(np.linspace((x, y), after[:2], steps))
    jitter = np.random.default_rng(0).normal(0, noise, (len(points), 2))
    for k, (x, y) in enumerate(points + jitter, 1):
        time = BEGIN + k * SECOND // 10
        head = header_at(time - lag, "map")
        pose = pose_message(x, y, 0.0)
        estimate = build("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
        if publish == "tf":
            message = transform_message(time - lag, "map", base, (x, y, 0.0))
        elif publish == "amcl_pose":
            message = build("geometry_msgs/PoseWithCovarianceStamped", head, estimate)
        elif publish == "odom":
            still = build("geometry_msgs/Vector3", 0.0, 0.0, 0.0)
            twist = build("geometry_msgs/Twist", still, still)
            speed = build("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
            message = build("nav_msgs/Odometry", head, base, estimate, speed)
        else:
            message = build("geometry_msgs/PoseStamped", head, pose)
        bag.write(home + publish, time, message)
    return tape.messages


def write(path, messages, storage="mcap"):
    plugin, mode = FORMATS[storage]
    if plugin is None:
        return _write_ros1(path.with_suffix(".bag"), messages, mode)
    writer, connections = rosbag2.Writer(path, version=8, storage_plugin=plugin), {}
    if mode:
        writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, kind, time, data in messages:
            if topic not in connections:
                known = (
                    {"typestore": STORE}
                    if kind in STORE.types
                    else {"msgdef": "uint8[] x", "rihs01": "RIHS01_" + "0" * 64}
                )
                connections[topic] = writer.add_connection(topic, kind, **known)
            writer.write(connections[topic], time, data)
    return path


def _write_ros1(path, messages, compression):
    store, writer, connections = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path), {}
    store.register({name: STORE.fielddefs[name] for name in (TF, UPDATE)})
    store.register(get_types_from_msg("uint8[] x", "acme_msgs/msg/Secret"))
    if compression:
        writer.set_compression(compression)
    with writer:
        for topic, kind, time, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(
                connections[topic],
                time,
                STORE.cdr_to_ros1(data, kind) if kind in STORE.types else data,
            )
    return path
