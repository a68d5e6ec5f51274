"""Serves a map on `map`, so that the planner runs with no map_server."""

from pathlib import Path

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from gridplan_ros.bags.events import first_map
from gridplan_ros.bags.reader import is_bag
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.ros.outgoing import grid_message, header
from gridplan_ros.ros.process import run
from gridplan_ros.ros.qos import latched


class MapPublisher(Node):
    """Takes map_server's `yaml_filename` and `frame_id`.

    The file may be a bag, whose map a player leaves out when it starts from an offset.
    """

    def __init__(self) -> None:
        super().__init__("map_publisher")
        file = Path(self.declare_parameter("yaml_filename", "").value).expanduser()
        frame = self.declare_parameter("frame_id", "map").value
        grid, frame = first_map(file) if is_bag(file) else (GridMap.load(file), frame)
        publisher = self.create_publisher(OccupancyGrid, "map", latched())
        publisher.publish(grid_message(grid, header(self, frame)))
        self._announce(frame)
        self.get_logger().info(f"Serving {grid}")

    def _announce(self, frame: str) -> None:
        """Give the map's frame a child in TF. With no robot, RViz would not know the frame."""
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:  # then there is no RViz either
            return
        link = TransformStamped(header=header(self, frame), child_frame_id=f"{frame}_anchor")
        link.transform.rotation.w = 1.0
        publisher = self.create_publisher(TFMessage, "/tf_static", latched())
        publisher.publish(TFMessage(transforms=[link]))


def main() -> None:
    """The `map_publisher` executable."""
    run(MapPublisher)


if __name__ == "__main__":
    main()
