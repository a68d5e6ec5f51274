"""The lattice: its nodes, its 16 headings, and the moves between them.

Nodes lie on the centres of every `pitch`th cell. A *state* is a node with a heading. A *primitive*
is a way forwards from a state to another, and a *move* follows one in either direction.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import inlined
from gridplan_ros.robots.shape import Shape
from gridplan_ros.search.lattice.steering import Piece, Steering

# From a node to the next one along each heading. Even headings are multiples of 45 degrees.
_QUADRANT = np.array([1, 2 + 1j, 1 + 1j, 1 + 2j])
DIRECTIONS = np.concatenate([_QUADRANT * 1j**quarter for quarter in range(4)])
YAWS = np.angle(DIRECTIONS) % math.tau
HEADINGS = 16

# By how many headings each of a heading's primitives turns. For a vehicle that can spin, the second
# and third are spins. The last two are wide arcs then, by which it pulls away from a wall.
TURNS = (0, 1, -1, 2, -2)
WIDE_ARC = 1.2  # their radius, in `Steering.size`

PITCHES_IN_WIDTH = 7
FINE_PITCH = 0.08  # metres; it is finer only for a robot that is less than three times as wide
MOST_PITCHES = 24  # in the turning radius, or from the axle to a corner

State = tuple[int, int, int]  # a node's column and row, and a heading

MOVE = np.dtype(
    [
        ("dx", np.int16),  # nodes
        ("dy", np.int16),
        ("heading", np.int16),  # at its end
        ("primitive", np.int16),
        ("sense", np.int16),  # 1 along the primitive, -1 against it
        ("middle_x", np.int16),  # cells from its start to its middle
        ("middle_y", np.int16),
        ("length", np.float32),
        ("extra", np.float32),  # the cost of its turn
    ],
    align=True,
)
Moves = NDArray[np.void]  # of MOVE, by heading; those along primitives come first
NO_PIECE = (0.0, 0.0)


class Primitive(NamedTuple):
    """Its pieces are in cells."""

    heading: int
    end: State  # from node (0, 0)
    pieces: tuple[Piece, Piece, Piece]

    @property
    def length(self) -> float:
        """In cells."""
        return sum(length for length, _ in self.pieces)

    @property
    def turn(self) -> float:
        """In radians."""
        return sum(turn for _, turn in self.pieces)


def usual_pitch(shape: Shape, steering: Steering, resolution: float) -> int:
    """The cells between nodes, at the robot's scale."""
    pitch = min(max(shape.width / PITCHES_IN_WIDTH, FINE_PITCH / resolution), shape.width / 3)
    return max(round(pitch), least_pitch(shape, steering))


def least_pitch(shape: Shape, steering: Steering) -> int:
    """The finest that is worth having."""
    return max(round(max(shape.reach + shape.radius, steering.radius) / MOST_PITCHES), 1)


@inlined
def node_cell(pitch: int, node: int) -> int:
    """The column or row of a node's cell."""
    return node * pitch + pitch // 2


@inlined
def pose_of(pitch: int, state: State) -> Pose:
    """A state's pose in cells."""
    return node_cell(pitch, state[0]) + 0.5, node_cell(pitch, state[1]) + 0.5, YAWS[state[2]]


@inlined
def end_of(move: np.void, x: int, y: int) -> State:
    """Where a move from a node leads."""
    heading: Any = np.int64(move["heading"])
    return x + move["dx"], y + move["dy"], heading


def primitives_of(steering: Steering, pitch: int) -> list[Primitive]:
    """Heading by heading, in the order of TURNS."""
    turns = [(turn, steering.radius) for turn in TURNS]
    if not steering.radius:
        turns[3:] = [(turn, WIDE_ARC * steering.size) for turn in (1, -1)]
    return [
        _primitive(heading, (heading + turn) % HEADINGS, radius, pitch)
        for heading in range(HEADINGS)
        for turn, radius in turns
    ]


def _primitive(first: int, last: int, radius: float, pitch: int) -> Primitive:
    """The shortest of a line, an arc as wide as fits, and a line."""
    before = complex(DIRECTIONS[first])
    turn = math.remainder(YAWS[last] - YAWS[first], math.tau)
    if first == last:
        line = abs(before) * pitch, 0.0
        return Primitive(
            first, (round(before.real), round(before.imag), last), (line, NO_PIECE, NO_PIECE)
        )
    if not radius:
        return Primitive(first, (0, 0, last), (NO_PIECE, (0.0, turn), NO_PIECE))

    # The end lies `lead` along the first heading, and then `tail` along the last.
    tangent = math.tan(abs(turn) / 2)
    most = math.ceil(2 * radius * tangent / pitch) + 6
    across = np.arange(-most, most + 1)
    ends = (across + 1j * across[:, None]).ravel()
    seen = ends * pitch / (before / abs(before))
    tails = seen.imag / math.sin(turn)
    leads = seen.real - tails * math.cos(turn)
    wide_enough = np.minimum(leads, tails) >= max(radius * tangent, 1e-3)
    best = np.where(wide_enough, leads + tails + 1e-3 * abs(leads - tails), np.inf).argmin()
    lead, tail = round(float(leads[best]), 9), round(float(tails[best]), 9)
    shorter = min(lead, tail)
    pieces = (lead - shorter, 0.0), (shorter / tangent * abs(turn), turn), (tail - shorter, 0.0)
    return Primitive(first, (round(ends[best].real), round(ends[best].imag), last), pieces)


def move_table(primitives: list[Primitive], steering: Steering, pitch: int) -> Moves:
    """The moves out of each heading. Any list of ways forwards will do as primitives."""
    rows: list[list[tuple[float, ...]]] = [
        [] for _ in {primitive.heading for primitive in primitives}
    ]
    for sense in (1, -1):
        for number, primitive in enumerate(primitives):
            dx, dy, last = primitive.end
            first = primitive.heading
            if sense < 0:
                dx, dy, first, last = -dx, -dy, last, first
            # An arc bulges out from its chord, by a quarter of its turn as seen from an end.
            middle = complex(dx, dy) * pitch / 2 * (1 - 1j * math.tan(sense * primitive.turn / 4))
            rate = steering.turn_cost if primitive.length else steering.spin_cost
            if sense > 0 or primitive.length:  # the other way round, a spin is another spin
                move = dx, dy, last, number, sense, round(middle.real), round(middle.imag)
                rows[first].append((*move, primitive.length, rate * abs(primitive.turn)))
    return np.array(rows, MOVE)
