"""What the costmap's footprint means for the planner."""

import math
from collections.abc import Sequence
from typing import Any

from gridplan_ros.base.footprint import inscribed_radius
from gridplan_ros.base.geometry import Point

CIRCLE_CORNERS = 16  # that a costmap makes from a radius
ROUNDING = 1e-5  # metres; a footprint that came as a message has single precision


def body_parameters(corners: Sequence[Point], is_round: bool) -> dict[str, Any]:
    """The planner's parameters for a padded footprint.

    `is_round` says that the costmap was given a radius. It stays true when a polygon arrives on
    the costmap's `footprint` topic, so the corners have the last word.
    """
    if (is_round and _is_padded_circle(corners)) or len(set(corners)) < 3:
        return {"robot_radius": inscribed_radius(tuple(corners))}
    return {"footprint": corners}


def _is_padded_circle(corners: Sequence[Point]) -> bool:
    """Padding moves a corner away from both axes by the same distance, whatever the radius."""
    if len(corners) != CIRCLE_CORNERS:
        return False
    on_the_axis = corners[0][0]  # the radius and the padding
    on_the_diagonal = corners[CIRCLE_CORNERS // 8][0]
    radius = (on_the_axis - on_the_diagonal) / (1 - math.sqrt(0.5))
    padding = on_the_axis - radius
    for k, corner in enumerate(corners):
        angle = k * math.tau / CIRCLE_CORNERS
        for found, unit in zip(corner, (math.cos(angle), math.sin(angle)), strict=True):
            if abs(unit) < ROUNDING:  # on an axis, rounding decides which way padding goes
                error = abs(found) - abs(padding)
            else:
                error = abs(found - unit * radius - math.copysign(1, unit) * padding)
            if error > ROUNDING:
                return False
    return True
