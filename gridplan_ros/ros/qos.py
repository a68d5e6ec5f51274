"""Quality-of-service profiles."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def latched(depth: int = 1) -> QoSProfile:
    """Reliable, and kept for those who join later."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    """Hears a publisher of any reliability, and may lose messages."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def either_way(depth: int) -> list[QoSProfile]:
    """No one profile gets both a volatile publisher's messages and a latched one's past."""
    return [latched(depth), QoSProfile(depth=depth)]
