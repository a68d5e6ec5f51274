"""The two clocks: ROS time, which a simulator or a bag may drive, and the wall's."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node


def now(node: Node) -> float:
    """Seconds on the ROS clock."""
    return float(node.get_clock().now().nanoseconds * 1e-9)


def every(node: Node, period: float, callback: Callable[[], object]) -> None:
    """Start a timer that also fires while simulated time stands still."""
    node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
