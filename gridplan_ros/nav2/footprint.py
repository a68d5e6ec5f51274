"""What the costmap's footprint means for the planner."""

import math
from collections.abc import Sequence
from typing import Any

Corner = Sequence[float]


def body_parameters(corners: Sequence[Corner], is_round: bool) -> dict[str, Any]:
    """The planner's parameters for a padded footprint.

    `is_round` says that the costmap made the corners from a radius. Round or not, the robot is
    planned for as the disc that the costmap inflates by.
    """
    return {"robot_radius": inscribed_radius(corners)}


def inscribed_radius(corners: Sequence[Corner]) -> float:
    """The distance from the robot's origin to the nearest point of its outline."""
    edges = [(corners[k - 1], corners[k]) for k in range(len(corners))]
    return min((_distance_to_edge(*edge) for edge in edges), default=0.0)


def _distance_to_edge(first: Corner, second: Corner) -> float:
    x, y = first
    dx = second[0] - x
    dy = second[1] - y
    squared_length = dx * dx + dy * dy
    along = min(max(-(x * dx + y * dy) / squared_length, 0), 1) if squared_length else 0
    return math.hypot(x + along * dx, y + along * dy)
