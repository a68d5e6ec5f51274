"""A robot's outline as users give it: reading it, checking it and measuring it. All in metres."""

import functools
import itertools
import math
import numbers
import reprlib
from typing import Any

from gridplan_ros.errors import ParameterError

Point = tuple[float, float]  # not that of geometry.py, which would load numpy for `gridplan --help`

MOST_CORNERS = 256
FARTHEST_CORNER = 25.0  # from the axle
LEAST_AREA = 1e-6
LONGEST_TEXT = 100 * MOST_CORNERS

Corners = tuple[Point, ...]
Edge = tuple[Point, Point]


def footprint_text(footprint: Any) -> str:
    """Nav2's string for a list of corners or for such a string. It is empty for no footprint."""
    corners = corners_of(footprint) if isinstance(footprint, str) else _checked(footprint)
    return str([list(corner) for corner in corners]) if corners else ""


@functools.lru_cache(maxsize=16)
def corners_of(text: str) -> Corners:
    """The corners in Nav2's string, such as "[[0.5, 0.3], [0.5, -0.3], [-0.4, 0.0]]"."""
    if not text:
        return ()
    import yaml  # a round robot may have no other use for it

    if len(text) > LONGEST_TEXT:
        raise ParameterError(f"footprint is too long; it may have {MOST_CORNERS} corners")
    try:
        return _checked(yaml.load(" ".join(text.split()), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        raise _malformed(text) from None


def inscribed_radius(corners: Corners) -> float:
    """The radius of the largest disc about the axle that the body covers. It may be 0."""
    edges = _edges(corners)
    crossings = sum(
        (a[1] > 0) != (b[1] > 0) and _side(a, b, (0, 0)) * (b[1] - a[1]) > 0 for a, b in edges
    )
    return min(map(_distance_from_axle, edges)) if crossings % 2 else 0.0


def _checked(footprint: Any) -> Corners:
    if footprint is None:
        return ()
    try:
        given = [_corner(pair) for pair in itertools.islice(footprint, MOST_CORNERS + 1)]
    except (TypeError, ValueError, OverflowError):
        raise _malformed(footprint) from None
    if not given:
        return ()
    if len(given) > MOST_CORNERS:
        raise ParameterError(f"footprint may have {MOST_CORNERS} corners at most")
    farthest = max(given, key=lambda corner: math.hypot(*corner))
    if math.hypot(*farthest) > FARTHEST_CORNER:
        raise ParameterError(
            f"footprint has the corner {list(farthest)}, over {FARTHEST_CORNER:g} m from the "
            "robot's origin; corners are in metres"
        )
    corners = tuple(a for a, b in _edges(tuple(given)) if a != b)
    if len(corners) < 3:
        raise ParameterError(f"footprint needs 3 different corners or more, not {len(set(given))}")
    _check_simple(corners)
    return corners


def _corner(pair: Any) -> Point:
    if isinstance(pair, (str, bytes, dict)):
        raise TypeError
    x, y = pair
    for value in (x, y):
        if isinstance(value, bool) or not isinstance(value, (str, numbers.Real)):
            raise TypeError
        if not math.isfinite(float(value)):
            raise ValueError
    return float(x), float(y)


def _malformed(footprint: Any) -> ParameterError:
    return ParameterError(
        "footprint must be a list of finite [x, y] corners, such as "
        f"[[0.5, 0.3], [0.5, -0.3], [-0.4, 0.0]], not {reprlib.repr(footprint)}"
    )


def _check_simple(corners: Corners) -> None:
    edges = _edges(corners)
    for (i, first), (j, second) in itertools.combinations(enumerate(edges), 2):
        are_neighbours = j - i in (1, len(edges) - 1)
        if not are_neighbours and _meet(first, second):
            raise ParameterError(
                f"footprint crosses itself: the edge from {list(first[0])} to {list(first[1])} "
                f"meets the one from {list(second[0])} to {list(second[1])}; list the corners in "
                "order round the robot"
            )
    if abs(sum(_side((0, 0), a, b) for a, b in edges)) / 2 < LEAST_AREA:
        raise ParameterError("footprint has no area: its corners lie on one line")


def _edges(corners: Corners) -> list[Edge]:
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def _side(a: Point, b: Point, point: Point) -> float:
    """Positive if the point is left of the line from a to b, and negative if it is right of it."""
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _meet(first: Edge, second: Edge) -> bool:
    for axis in (0, 1):
        mine, other = (sorted(end[axis] for end in edge) for edge in (first, second))
        if mine[1] < other[0] or other[1] < mine[0]:
            return False
    return all(
        _side(*edge, other_edge[0]) * _side(*edge, other_edge[1]) <= 0
        for edge, other_edge in ((first, second), (second, first))
    )


def _distance_from_axle(edge: Edge) -> float:
    (x, y), (end_x, end_y) = edge
    dx, dy = end_x - x, end_y - y
    share = min(max(-(x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0), 1.0)
    return math.hypot(x + share * dx, y + share * dy)
