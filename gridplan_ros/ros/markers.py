"""The goal and the node's messages, as RViz markers."""

import textwrap

import numpy as np
from geometry_msgs.msg import Point as PointMessage
from geometry_msgs.msg import Vector3
from numpy.typing import NDArray
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from gridplan_ros.base.geometry import Point, Pose, rotated
from gridplan_ros.errors import GridplanError, NoPath
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.robots.outlines import outline, outline_poses
from gridplan_ros.ros.outgoing import pose_message
from gridplan_ros.ros.view import CAPTION_COLUMNS, CAPTION_LINES, View

YELLOW = ColorRGBA(r=1.0, g=0.85, b=0.0, a=1.0)
RED = ColorRGBA(r=1.0, g=0.25, b=0.25, a=1.0)
BLUE = ColorRGBA(r=0.0, g=0.35, b=1.0, a=1.0)
MAGENTA = ColorRGBA(r=1.0, g=0.0, b=1.0, a=0.6)
WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
LIFT = 0.2  # metres above the maps and the path, which would hide a marker
OUTLINE_WIDTH = 0.04  # of the body's reach

# In heights of the caption's letters.
ARROW_LENGTH = 2.0
ARROW_WIDTH = 0.45
DOT_WIDTH = 0.6
BLOCKAGE_WIDTH = 1.5
SPACE_WIDTH = 0.4


def markers(
    head: Header, grid: GridMap | None, goal: Pose | None, caption: str, error: GridplanError | None
) -> MarkerArray:
    """The goal, a caption above the map and a NoPath's places. They replace earlier markers."""
    view = View.of(grid)
    letter = view.letter_height
    shown = [Marker(header=head, action=Marker.DELETEALL)]
    if goal is not None:
        arrow = _marker(head, "goal", Marker.ARROW, goal, RED if error else YELLOW)
        width = ARROW_WIDTH * letter
        arrow.scale = Vector3(x=ARROW_LENGTH * letter, y=width, z=width)
        shown.append(arrow)
    if isinstance(error, NoPath):
        if error.blockage is not None:
            shown.append(_spot(head, "blockage", error.blockage, BLOCKAGE_WIDTH * letter, MAGENTA))
        if error.nearest is not None:
            shown.append(_spot(head, "nearest", error.nearest, DOT_WIDTH * letter, BLUE))
    if caption:
        place = (*view.caption_centre, 0.0)
        text = _marker(head, "caption", Marker.TEXT_VIEW_FACING, place, RED if error else WHITE)
        text.scale = Vector3(x=SPACE_WIDTH * letter, z=letter)
        text.text = textwrap.fill(caption, CAPTION_COLUMNS, max_lines=CAPTION_LINES)
        shown.append(text)
    return MarkerArray(markers=shown)


def swept_body(head: Header, poses: NDArray[np.float64], parameters: Parameters) -> Marker:
    """Outlines of the robot's body along its path."""
    corners = outline(parameters)
    edges = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1).reshape(-1, 2)
    lines = _marker(head, "body", Marker.LINE_LIST, (0.0, 0.0, 0.0), BLUE)
    lines.scale = Vector3(x=OUTLINE_WIDTH * float(np.hypot(*corners.T).max()))
    for x, y, yaw in outline_poses(poses, corners).tolist():
        ends = rotated(edges, yaw) + np.array([x, y])
        lines.points += [PointMessage(x=end[0], y=end[1]) for end in ends.tolist()]
    return lines


def _spot(head: Header, name: str, point: Point, width: float, colour: ColorRGBA) -> Marker:
    spot = _marker(head, name, Marker.SPHERE, (*point, 0.0), colour)
    spot.scale = Vector3(x=width, y=width, z=width)
    return spot


def _marker(head: Header, name: str, shape: int, pose: Pose, colour: ColorRGBA) -> Marker:
    marker = Marker(header=head, ns=name, type=shape, pose=pose_message(*pose), color=colour)
    marker.pose.position.z = LIFT
    return marker
