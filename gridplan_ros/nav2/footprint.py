"""What the costmap's footprint means for the planner."""

import math
from collections.abc import Sequence
from typing import Any

from gridplan_ros.footprint import inscribed_radius
from gridplan_ros.geometry import Point

CIRCLE_CORNERS = 16  # that a costmap makes from a radius
PADDED_CIRCLE = 1.15  # the most that its padding makes one corner farther out than another


def body_parameters(corners: Sequence[Point], is_round: bool) -> dict[str, Any]:
    """The planner's parameters for a padded footprint.

    `is_round` says that the costmap was given a radius. It stays true when a polygon arrives on
    the costmap's `footprint` topic, so the corners have the last word.
    """
    radii = [math.hypot(*corner) for corner in corners]
    is_circle = len(corners) == CIRCLE_CORNERS and max(radii) <= PADDED_CIRCLE * min(radii)
    if (is_round and is_circle) or len(set(corners)) < 3:
        return {"robot_radius": inscribed_radius(tuple(corners))}
    return {"footprint": corners}
