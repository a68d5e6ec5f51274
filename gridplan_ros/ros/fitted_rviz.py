"""Opens RViz with the whole map in view, since RViz cannot zoom to a map by itself."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import rclpy
import yaml
from nav_msgs.msg import OccupancyGrid
from rclpy.task import Future

from gridplan_ros.base.signals import Stopped, stoppable
from gridplan_ros.errors import MapError
from gridplan_ros.ros.qos import either_way
from gridplan_ros.ros.view import DEFAULT_SCALE, View
from gridplan_ros.world.messages import frame_name, grid_of

PATIENCE = 10.0  # seconds, after which RViz opens without a map
SIZES = {"Line Width", "Shaft Length", "Shaft Radius", "Head Length", "Head Radius"}  # in metres


def fit(config: dict[str, Any], message: Any) -> None:
    """Point an RViz configuration at a nav_msgs/OccupancyGrid, keeping its sizes on screen."""
    view = View.of(grid_of(message))
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = frame_name(message.header.frame_id) or "map"
    manager["Views"]["Current"].update(Scale=view.scale, X=view.centre[0], Y=view.centre[1])
    for display in manager["Displays"]:
        for size in SIZES & display.keys():
            display[size] *= DEFAULT_SCALE / view.scale


def _first_map() -> Any:
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node = rclpy.create_node("fitted_rviz")
    arrived = Future()
    for profile in either_way(1):
        node.create_subscription(OccupancyGrid, "map", arrived.set_result, profile)
    try:
        rclpy.spin_until_future_complete(node, arrived, timeout_sec=PATIENCE)
    finally:
        node.destroy_node()
        rclpy.shutdown()
    return arrived.result()


def main() -> None:
    """The `fitted_rviz` executable. It takes RViz's configuration file, then any ROS arguments."""
    if not sys.argv[1:] or not Path(sys.argv[1]).is_file():
        sys.exit("usage: fitted_rviz CONFIG.rviz [--ros-args ...]")
    config = yaml.safe_load(Path(sys.argv[1]).read_bytes())
    try:
        with stoppable():
            message = _first_map()
    except Stopped:
        return
    if message is not None:
        with suppress(MapError):  # the planner reports a bad map
            fit(config, message)
    with tempfile.NamedTemporaryFile("w", prefix="planner_", suffix=".rviz", delete=False) as file:
        yaml.safe_dump(config, file, sort_keys=False)
    os.execvp("rviz2", ["rviz2", "-d", file.name, *sys.argv[2:]])


if __name__ == "__main__":
    main()
