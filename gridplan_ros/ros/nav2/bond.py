"""Our half of the bond that Nav2's lifecycle manager watches."""

import threading
import uuid

from bond.msg import Status
from rclpy.node import Node
from rclpy.publisher import Publisher

TIMEOUT = 4.0  # seconds, as Nav2's servers state it


class Bond:
    """Heartbeats in wall time from a thread of their own, so that no callback can delay them."""

    def __init__(self, node: Node, publisher: Publisher, period: float) -> None:
        self._node, self._publisher, self._broken = node, publisher, threading.Event()
        self._status = Status(
            id=node.get_name(),
            instance_id=str(uuid.uuid4()),
            heartbeat_timeout=TIMEOUT,
            heartbeat_period=period,
        )
        self._thread = threading.Thread(target=self._beat, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Tell the manager that the bond is ending."""
        self._broken.set()
        self._thread.join()

    def _beat(self) -> None:
        self._send(True)
        while not self._broken.wait(self._status.heartbeat_period):
            self._send(True)
        self._send(False)

    def _send(self, active: bool) -> None:
        self._status.header.stamp, self._status.active = (
            self._node.get_clock().now().to_msg(),
            active,
        )
        try:
            self._publisher.publish(self._status)
        except RuntimeError:
            if self._node.context.ok():
                raise
