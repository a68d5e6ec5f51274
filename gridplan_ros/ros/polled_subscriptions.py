"""Subscriptions that are read in batches.

Waking rclpy's executor for each message of a 100 Hz /tf takes a tenth of a core. These
subscriptions wake nothing: DDS queues their messages until `read` takes them.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, NamedTuple

from nav_msgs.msg import OccupancyGrid
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from gridplan_ros.errors import GridplanError
from gridplan_ros.world.cdr import without_cells

Handler = Callable[[Any, float], object]  # takes a message, and the wall time at which it was sent
REMEMBERED = 16  # messages of a topic whose second copy is recognised


class _NeverWaitedFor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


@dataclass
class _Topic:
    kind: Any
    name: str
    handle: Handler
    subscriptions: list[Any]
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=REMEMBERED))

    def is_copy(self, sent_ns: int) -> bool:
        """Whether another of the topic's subscriptions has had this message already."""
        if len(self.subscriptions) > 1 and sent_ns and sent_ns in self.recent:
            return True
        self.recent.append(sent_ns)
        return False


class _Arrival(NamedTuple):
    sent_ns: int  # 0 if the middleware does not say
    topic: _Topic
    data: bytes


class PolledSubscriptions:
    """Calls a handler for each message. `complain` is told of each that a handler refuses."""

    def __init__(self, node: Node, complain: Callable[[str], object]) -> None:
        self._node = node
        self._complain = complain
        self._group = _NeverWaitedFor()
        self._topics: list[_Topic] = []

    def subscribe(self, kind: Any, name: str, handle: Handler, profiles: list[QoSProfile]) -> None:
        """Listen with each of the profiles. A message that several of them get counts once."""
        subscriptions = [
            self._node.create_subscription(
                kind, name, lambda _: None, profile, callback_group=self._group
            )
            for profile in profiles
        ]
        self._topics.append(_Topic(kind, subscriptions[0].topic_name, handle, subscriptions))

    def include(self, subscription: Any, handle: Handler) -> None:
        """Also read the backlog of an ordinary subscription, ahead of the executor."""
        topic = _Topic(subscription.msg_type, subscription.topic_name, handle, [subscription])
        self._topics.append(topic)

    def read(self) -> None:
        """Handle everything that has arrived, in the order in which it was sent."""
        batch = [
            _Arrival(sent_ns, topic, data)
            for topic in self._topics
            for subscription in topic.subscriptions
            for data, sent_ns in _take_all(subscription)
            if not topic.is_copy(sent_ns)
        ]
        for sent_ns, topic, data in sorted(batch, key=attrgetter("sent_ns")):
            try:
                topic.handle(_decoded(data, topic.kind), sent_ns * 1e-9)
            except GridplanError as error:
                self._complain(f"Ignored a message on {topic.name}: {error}")


def _take_all(subscription: Any) -> Iterator[tuple[bytes, int]]:
    """Each queued message, serialised, with its time of sending.

    This is the package's only use of rclpy's internals, which offers no public way to take a
    message. The tests pin rclpy's version. The call is the one that its own executors make.
    """
    raw = True
    with subscription.handle:
        while taken := subscription.handle.take_message(subscription.msg_type, raw):
            data, info = taken
            yield data, info["source_timestamp"]


def _decoded(data: bytes, kind: Any) -> Any:
    if kind is not OccupancyGrid:
        return deserialize_message(data, kind)
    empty, cells = without_cells(data)  # rclpy would copy them several times
    message = deserialize_message(empty, kind)
    return SimpleNamespace(header=message.header, info=message.info, data=cells)
