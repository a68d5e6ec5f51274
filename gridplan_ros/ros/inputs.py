"""The topics that tell a node of the map and of the robot."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import QoSProfile

from gridplan_ros.ros.clock import now
from gridplan_ros.ros.polled_subscriptions import PolledSubscriptions
from gridplan_ros.ros.qos import best_effort, either_way
from gridplan_ros.world.map_stream import MapStream
from gridplan_ros.world.world_state import WorldState

# Messages that DDS keeps between two reads, of which a long plan is the worst cause.
MAP_QUEUE = 3
UPDATE_QUEUE = 1000
TF_QUEUE = 500
STATIC_TF_QUEUE = 100


def listen_to_map(node: Node, topics: PolledSubscriptions, world: WorldState) -> None:
    """`map`, and its partial updates if their message type is installed."""
    stream = MapStream(world)
    topics.subscribe(OccupancyGrid, "map", stream.take_map, either_way(MAP_QUEUE))
    name = node.resolve_topic_name("map") + "_updates"
    try:
        from map_msgs.msg import OccupancyGridUpdate
    except ImportError:
        node.get_logger().warning(f"map_msgs is not installed, so {name} is not read")
        return
    profiles = [QoSProfile(depth=UPDATE_QUEUE)]
    topics.subscribe(OccupancyGridUpdate, name, stream.take_update, profiles)


def listen_to_mask(node: Node, topics: PolledSubscriptions, world: WorldState) -> None:
    """The keep-out mask, under the name that Nav2's mask server gives it."""

    def take_mask(message: Any, _: float) -> None:
        world.take_mask(message)
        if file := node.get_parameter("keepout").value:
            node.get_logger().warning(f"The published keep-out mask replaces {file}.", once=True)

    topics.subscribe(OccupancyGrid, "keepout_filter_mask", take_mask, either_way(1))


def listen_to_tf(node: Node, topics: PolledSubscriptions, world: WorldState) -> None:
    """Moving and static transforms, if their message type is installed."""
    try:
        from tf2_msgs.msg import TFMessage
    except ImportError:
        node.get_logger().warning("tf2_msgs is not installed, so TF is not read")
        return

    def take_moving(message: Any, _: float) -> None:
        world.transforms.add(message, static=False)

    def take_static(message: Any, _: float) -> None:
        world.transforms.add(message, static=True)

    topics.subscribe(TFMessage, "/tf", take_moving, [best_effort(TF_QUEUE)])
    topics.subscribe(TFMessage, "/tf_static", take_static, either_way(STATIC_TF_QUEUE))


def listen_to_poses(
    node: Node, topics: PolledSubscriptions, world: WorldState, on_click: Callable[[], object]
) -> None:
    """The localiser's `amcl_pose`, and RViz's `initialpose`, after which `on_click` is called."""

    def take_estimate(message: Any, _: float) -> None:
        world.take_estimate(message, now(node))

    def take_initial(message: Any, _: float) -> None:
        world.take_initial(message)
        on_click()

    any_reliability = [QoSProfile(depth=1), best_effort(1)]
    topics.subscribe(PoseWithCovarianceStamped, "amcl_pose", take_estimate, either_way(1))
    topics.subscribe(PoseWithCovarianceStamped, "initialpose", take_initial, any_reliability)
