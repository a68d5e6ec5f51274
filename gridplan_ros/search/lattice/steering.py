"""How a vehicle can move, and the cheapest curve between two poses on open ground. In cells.

A *piece* is a length, which is negative in reverse, and the angle turned meanwhile. It is a line,
an arc, or a *spin* on the spot. A *curve* is three pieces, of which some may be empty.
"""

import math
from typing import NamedTuple

import numpy as np

from gridplan_ros.base.geometry import Point, Pose
from gridplan_ros.base.jit import inlined, leaf
from gridplan_ros.parameters import Parameters
from gridplan_ros.robots.shape import Shape

Piece = tuple[float, float]

ANY_YAW = math.nan
NOTHING = 1e-6  # a shorter length, or a smaller angle, is rounding
RADIUS_MARGIN = 1.001  # so that the radius also holds when it is measured on chords
LEAST_RADIUS = 0.1  # tighter arcs are too short to tell from spins

# As shares of the body's length. They are small beside a path's cost, and settle near ties.
TURN_COST = 0.02  # for a radian on an arc
SPIN_COST = 0.12  # for a radian on the spot
CUSP_COST = 0.25
GENTLE_RADIUS = 0.4  # of the arcs that round the corners of a vehicle that can spin


class Steering(NamedTuple):
    """Costs are in cells of open ground."""

    radius: float  # the least; 0 for a vehicle that can spin
    gentle_radius: float  # of the arcs that curves have if they can; never 0
    reverse_factor: float  # infinite if it cannot reverse
    turn_cost: float
    spin_cost: float
    cusp_cost: float  # of a change between forwards and reverse
    spacing: float  # the most between poses
    size: float  # the length over which it manoeuvres


class Curve(NamedTuple):
    """A way from one pose to another."""

    cost: float  # on open ground; infinite if there is no such curve
    yaw: float  # at its start
    pieces: tuple[Piece, Piece, Piece]


def steering_of(parameters: Parameters, shape: Shape, resolution: float) -> Steering:
    """A robot's steering on a map."""
    radius = parameters.minimum_turning_radius * RADIUS_MARGIN / resolution
    radius = radius and max(radius, LEAST_RADIUS)
    length = max(shape.length, 2.0)
    return Steering(
        radius=radius,
        gentle_radius=radius or GENTLE_RADIUS * length,
        reverse_factor=parameters.reverse_penalty if parameters.allow_reverse else math.inf,
        turn_cost=TURN_COST * length,
        spin_cost=SPIN_COST * length,
        cusp_cost=CUSP_COST * length,
        spacing=parameters.spacing / resolution * (1 - NOTHING),
        size=max(radius, length),
    )


@inlined
def piece_cost(steering: Steering, piece: Piece) -> float:
    """On open ground."""
    length, turn = piece
    if length == 0:
        return steering.spin_cost * abs(turn)
    driving = length if length > 0 else -length * steering.reverse_factor
    return driving + steering.turn_cost * abs(turn)


@leaf
def steer(steering: Steering, radius: float, a: Pose, b: Pose) -> Curve:
    """The cheapest curve of an arc, a line or another arc, and an arc. Each may be in reverse.

    With a radius of 0 the arcs are spins. An end with ANY_YAW has no arc.
    """
    best = Curve(np.inf, a[2], ((0.0, 0.0), (0.0, 0.0), (0.0, 0.0)))
    first_radius = 0.0 if math.isnan(a[2]) else radius
    last_radius = 0.0 if math.isnan(b[2]) else radius
    to_first = _leftwards(a, first_radius)
    to_last = _leftwards(b, last_radius)
    for first_side in (1.0, -1.0):  # left, and right
        for last_side in (1.0, -1.0):
            dx = b[0] + last_side * to_last[0] - a[0] - first_side * to_first[0]
            dy = b[1] + last_side * to_last[1] - a[1] - first_side * to_first[1]
            apart = math.sqrt(dx * dx + dy * dy)  # the two circles' centres
            bearing = math.atan2(dy, dx) if apart > NOTHING else _known(a[2], _known(b[2], 0.0))
            circles = _Circles(a[2], b[2], first_side, last_side, radius)

            shift = last_side * last_radius - first_side * first_radius
            if apart > abs(shift) - NOTHING**2:
                line = math.sqrt(max(apart * apart - shift * shift, 0.0))
                slant = math.atan2(shift, line)
                line = line if line > NOTHING else 0.0
                best = _cheaper(steering, best, circles, bearing - slant, (line, 0.0))
                if steering.reverse_factor < np.inf:
                    best = _cheaper(steering, best, circles, bearing + slant + np.pi, (-line, 0.0))

            if first_side == last_side and apart < 4 * min(first_radius, last_radius):
                spread = math.acos(apart / (4 * radius))
                for angle in (spread, -spread):
                    yaw = bearing + angle + first_side * np.pi / 2
                    for gear in _gears(steering):
                        middle = _arc(np.pi - 2 * angle, -first_side, radius, gear)
                        best = _cheaper(steering, best, circles, yaw, middle)
    return best


class _Circles(NamedTuple):
    """Those on which a curve leaves its start and reaches its end."""

    first_yaw: float
    last_yaw: float
    first_side: float
    last_side: float
    radius: float


@leaf
def _cheaper(
    steering: Steering, best: Curve, circles: _Circles, yaw: float, middle: Piece
) -> Curve:
    """The cheapest of `best` and the curves that begin this middle piece at this yaw."""
    middle_cost = piece_cost(steering, middle)
    if middle_cost >= best.cost:
        return best
    first_yaw = _known(circles.first_yaw, yaw)
    last_turn = _known(circles.last_yaw - yaw - middle[1], 0.0)
    for first_gear in _gears(steering):
        first = _arc(yaw - first_yaw, circles.first_side, circles.radius, first_gear)
        for last_gear in _gears(steering):
            last = _arc(last_turn, circles.last_side, circles.radius, last_gear)
            cusps = int(first[0] * middle[0] < 0) + int((middle[0] or first[0]) * last[0] < 0)
            cost = piece_cost(steering, first) + middle_cost + piece_cost(steering, last)
            cost += cusps * steering.cusp_cost
            if cost < best.cost:
                best = Curve(cost, first_yaw, (first, middle, last))
    return best


@inlined
def _gears(steering: Steering) -> range:
    """1 is forwards, and -1 is reverse."""
    return range(1, -2 if steering.reverse_factor < np.inf else 0, -2)


@inlined
def _arc(turn: float, side: float, radius: float, gear: int) -> Piece:
    """The piece that changes the yaw by `turn`, give or take full circles."""
    sense = side * gear
    angle = sense * turn
    angle -= math.tau * math.floor((angle + NOTHING) / math.tau)
    return (gear * radius * angle, sense * angle) if angle > NOTHING else (0.0, 0.0)


@inlined
def _leftwards(pose: Pose, length: float) -> Point:
    return (-length * math.sin(pose[2]), length * math.cos(pose[2])) if length else (0.0, 0.0)


@inlined
def _known(angle: float, otherwise: float) -> float:
    return otherwise if math.isnan(angle) else angle
