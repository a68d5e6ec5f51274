"""The topics that feed a scene, read in batches.

Waking rclpy's executor for each message of a 100 Hz /tf takes a tenth of a core. These
subscriptions wake nothing: DDS queues their messages, and `read` takes them ten times a second
and before each plan, in the order in which they were sent.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import SubscriptionEventCallbacks

from gridplan_ros.errors import GridplanError
from gridplan_ros.robot.cdr import without_cells
from gridplan_ros.robot.world_state import WorldState
from gridplan_ros.ros.qos import either_way

PERIOD = 0.1  # seconds


def now(node: Node) -> float:
    """Seconds on the ROS clock."""
    return float(node.get_clock().now().nanoseconds * 1e-9)


def wall_timer(node: Node, period: float, callback: Callable[[], object]) -> Any:
    """A timer that also fires while simulated time stands still."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def _decoded(data: bytes, kind: Any) -> Any:
    if kind is not OccupancyGrid:
        return deserialize_message(data, kind)
    empty, cells = without_cells(data)  # rclpy would copy them several times
    message = deserialize_message(empty, kind)
    return SimpleNamespace(header=message.header, info=message.info, data=cells)


class _NeverWaitedFor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


@dataclass
class _Topic:
    subscriptions: list[Any]
    handle: Callable[[Any], object]
    seen: deque[int] = field(default_factory=lambda: deque(maxlen=16))  # times of sending


class PolledSubscriptions:
    """Calls a handler for each message, and `then` after each timed batch."""

    def __init__(self, node: Node, then: Callable[[], object]) -> None:
        self._node, self._then, self._group = node, then, _NeverWaitedFor()
        self._topics: list[_Topic] = []
        self._timer = wall_timer(node, PERIOD, self._tick)

    def subscribe(
        self, kind: Any, name: str, handle: Callable[[Any], object], profiles: list[QoSProfile]
    ) -> None:
        """Listen with each of the profiles. A message that several of them get counts once."""
        options = {
            "callback_group": self._group,
            "event_callbacks": SubscriptionEventCallbacks(use_default_callbacks=False),
        }
        made = [self._node.create_subscription(kind, name, handle, q, **options) for q in profiles]
        self._topics.append(_Topic(made, handle))

    def feed(
        self, scene: WorldState, updates_topic: str, take_update: Callable[[Any], object]
    ) -> None:
        """Listen to TF and to partial map updates, if their message types are installed."""
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            self._node.get_logger().warning("tf2_msgs is not installed, so TF is not read")
        else:
            add = scene.transforms.add
            lossy = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
            self.subscribe(TFMessage, "/tf", lambda message: add(message, False), [lossy])
            self.subscribe(
                TFMessage, "/tf_static", lambda message: add(message, True), either_way(100)
            )
        try:
            from map_msgs.msg import OccupancyGridUpdate
        except ImportError:
            self._node.get_logger().warning(
                f"map_msgs is not installed, so {updates_topic} is not read"
            )
        else:
            self.subscribe(
                OccupancyGridUpdate, updates_topic, take_update, [QoSProfile(depth=1000)]
            )

    def read(self) -> None:
        """Handle everything that has arrived. A bad message is logged and skipped."""
        batch = []
        for topic in self._topics:
            for subscription in topic.subscriptions:
                with subscription.handle:
                    while taken := subscription.handle.take_message(subscription.msg_type, True):
                        sent = taken[1]["source_timestamp"]
                        if len(topic.subscriptions) == 1 or not sent or sent not in topic.seen:
                            topic.seen.append(sent)
                            batch.append((sent, subscription, topic.handle, taken[0]))
        for _, subscription, handle, data in sorted(batch, key=lambda item: item[0]):
            try:
                handle(_decoded(data, subscription.msg_type))
            except GridplanError as error:
                self._node.get_logger().error(
                    f"Ignored a message on {subscription.topic_name}: {error}"
                )

    def close(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        for topic in self._topics:
            for subscription in topic.subscriptions:
                self._node.destroy_subscription(subscription)
        self._topics.clear()

    def _tick(self) -> None:
        self.read()
        self._then()
