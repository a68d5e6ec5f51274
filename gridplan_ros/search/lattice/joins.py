"""Exact ways between an end of a query and the lattice. In cells.

A small tree of short pieces grows from the end's *roots*, which are the poses that may stand for
it. Curves join the tree's poses to states nearby. In the open the roots alone are enough.

A *join* is a row of the state's column, row and heading, its price, its last sense, and its branch.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import pop, push
from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired
from gridplan_ros.costmap.costs import COSTLIEST
from gridplan_ros.robots.polygon import (
    CAUTION,
    HORIZON,
    Space,
    fits,
    gap_at,
    is_clear,
    search_rules,
)
from gridplan_ros.robots.shape import pose_at, wrapped
from gridplan_ros.robots.vehicle_way_out import WayOut, keeps_to
from gridplan_ros.search.lattice.moves import HEADINGS, NO_PIECE, YAWS, State, pose_of
from gridplan_ros.search.lattice.states import States, cost_of
from gridplan_ros.search.lattice.steering import NOTHING, Piece, Steering
from gridplan_ros.search.lattice.tracks import (
    NO_GEARS,
    Track,
    backwards,
    extended,
    gears_around,
    link,
    price,
    traced,
)

# The columns of a branch, after its x, y and yaw.
PRICE = 3
PARENT = 4  # -1 for a root
LENGTH = 5  # of the piece from its parent
TURN = 6
DEPTH = 7  # pieces from its root, and more for a dear root
LEFT = 8  # how much longer a way out through it may be; negative once it is out
GAP = 9  # beside the body at its parent
BRANCH_COLUMNS = 10
JOIN_COLUMNS = 6

LENGTHS = (1.0, 3.0, 8.0)  # of pieces, in pitches
# Their curvatures as shares of the tightest, and their spins in radians. The last pair of each is
# cut down to what the gap beside the body allows.
BENDS = (0.0, 1.0, -1.0, 0.3, -0.3, 0.6, -0.6)
SPINS = (1.0, -1.0, 0.3, -0.3, 0.6, -0.6)
OF_THE_GAP = 0.8
CHILDREN = 2 * len(LENGTHS) * len(BENDS) + len(SPINS)
ROOM_SEEKING = 6.0  # pieces by which a branch grows sooner, if it has e times the room
SEEN_BITS = 16
MOST_TIGHT = 2000  # branches of ways out that are tried
TIGHT_FACTOR = 5.0  # on their price, so that the way out is short

WIDEST_TURN = 0.6  # radians, of a join by arcs
SPIN_REACH = 1.5  # pitches, of a join by spins
HALF_HEADING = 0.24  # radians; some heading is this near to any yaw


class Effort(NamedTuple):
    """How hard to look."""

    branches: int  # that are tried, with the roots
    joins: int  # by arcs, from each branch in each gear
    enough: float = math.inf  # joins, with which it stops early


class Joiner(NamedTuple):
    """What is the same for all of one end's branches."""

    space: Space
    steering: Steering
    pitch: int
    offsets: NDArray[np.int64]
    direction: int  # 1 for a start, or -1 for a goal, from which time runs backwards
    way_out: WayOut  # for leaving a root that is tight


def join_offsets(steering: Steering, pitch: int) -> NDArray[np.int64]:
    """The nodes that a join may reach, from the one nearest to it. The nearest come first."""
    radius = steering.gentle_radius / pitch
    reach = math.ceil(2 * math.sqrt(radius) + WIDEST_TURN * radius / 2 + 1)
    offsets = np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
    away = np.hypot(*offsets.T)
    return np.ascontiguousarray(offsets[np.argsort(away, kind="stable")][: (away <= reach).sum()])


@kernel
def grow(
    joiner: Joiner, roots: NDArray[np.float64], effort: Effort, useless: States, limit: Limit
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The branches and the joins. `roots` are rows of x, y, yaw and price.

    No join leads to a state that `useless` has reached.
    """
    space, steering = joiner.space, joiner.steering
    most_tight = 0 if fits(space, pose_at(roots, 0)) else MOST_TIGHT
    room = len(roots) + CHILDREN * (effort.branches + most_tight)
    branches = np.empty((room, BRANCH_COLUMNS))
    heap = np.empty(room + 1, np.int64)
    queued = count = 0
    for k in range(len(roots)):
        branch = branches[count]
        branch[0], branch[1], branch[2] = pose_at(roots, k)
        branch[PRICE], branch[PARENT], branch[LEFT] = roots[k, PRICE], -1, space.way_out
        branch[GAP] = CAUTION
        branch[DEPTH] = (roots[k, PRICE] - roots[0, PRICE]) / (4 * steering.size)
        queued = push(heap, queued, branch[DEPTH] / MOST_TIGHT, count)
        count += 1

    joins = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)][:0]
    seen = np.zeros(1 << SEEN_BITS, np.bool_)
    free = tight = 0
    while queued and free < effort.branches and tight < MOST_TIGHT and not expired(limit):
        if len(joins) >= effort.enough:
            break
        k, queued = pop(heap, queued)
        pose = pose_at(branches, k)
        key = _key(joiner, pose, branches[k, GAP]) % len(seen)
        parent = int(branches[k, PARENT])
        if parent >= 0 and seen[key]:
            continue
        is_way_out = parent >= 0 and branches[parent, LEFT] >= 0
        tight += is_way_out
        free += not is_way_out
        if parent >= 0 and not _sprouts(joiner, branches, k):
            continue
        seen[key] = True
        if branches[k, LEFT] < 0 or fits(space, pose):
            branches[k, LEFT] = -1.0
            free += is_way_out
            _add_joins(joiner, branches, k, effort.joins, useless, joins)
        gap = max(gap_at(space, pose), CAUTION)
        cramped = ROOM_SEEKING * math.log(HORIZON / gap)
        for child in range(CHILDREN if free < effort.branches else 0):
            piece = _piece(joiner, child, gap)
            if piece != NO_PIECE and not 0 <= branches[k, LEFT] < abs(piece[0]):
                _bud(branches, k, count, piece)
                branches[count, GAP] = gap
                queued = push(heap, queued, branches[count, DEPTH] + cramped, count)
                count += 1

    table = np.empty((len(joins), JOIN_COLUMNS))
    for k in range(len(joins)):
        for column in range(JOIN_COLUMNS):
            table[k, column] = joins[k][column]
    return branches[:count], table


@inlined
def _key(joiner: Joiner, pose: Pose, gap: float) -> int:
    """The same for poses that are alike. The more room there is, the more may they differ."""
    level = int(math.log2(min(gap, joiner.pitch) / CAUTION))
    apart = CAUTION * 2.0**level
    side = max(apart, joiner.pitch / 2)
    cell = int(pose[0] / side) * 7919 + int(pose[1] / side)
    return (cell * 1009 + int(pose[2] % math.tau * joiner.steering.size / apart)) * 13 + level


@inlined
def _piece(joiner: Joiner, child: int, gap: float) -> Piece:
    """It is NO_PIECE if the vehicle cannot drive it."""
    steering = joiner.steering
    overhang = joiner.space.shape.length / 2
    widest_spin = OF_THE_GAP * gap / overhang
    if child < len(SPINS):
        spin = SPINS[child] if child < len(SPINS) - 2 else _within(SPINS[child], widest_spin)
        return NO_PIECE if steering.radius else (0.0, spin)
    rest, bend = divmod(child - len(SPINS), len(BENDS))
    is_reverse, step = divmod(rest, len(LENGTHS))
    if is_reverse and steering.reverse_factor == np.inf:
        return NO_PIECE
    length = LENGTHS[step] * joiner.pitch * joiner.direction * (1 - 2 * is_reverse)
    curvature = BENDS[bend] / (steering.radius or steering.size)
    if bend >= len(BENDS) - 2:
        curvature = _within(curvature, 2 * widest_spin / overhang)
    return length, _within(length * curvature, math.pi)


@inlined
def _within(value: float, most: float) -> float:
    return min(max(value, -most), most)


@inlined
def _bud(branches: NDArray[np.float64], parent: int, k: int, piece: Piece) -> None:
    length, turn = piece
    x, y, yaw = pose_at(branches, parent)
    chord = length * math.sin(turn / 2) / (turn / 2) if turn else length
    branch = branches[k]
    branch[0] = x + chord * math.cos(yaw + turn / 2)
    branch[1] = y + chord * math.sin(yaw + turn / 2)
    branch[2] = yaw + turn
    branch[PARENT], branch[LENGTH], branch[TURN] = parent, length, turn
    branch[DEPTH] = branches[parent, DEPTH] + 1 + abs(length) / 1000  # the shortest first
    branch[LEFT] = branches[parent, LEFT] - abs(length)


@kernel
def _piece_track(joiner: Joiner, branches: NDArray[np.float64], k: int) -> Track:
    """From a branch's parent to it, or the other way for a goal."""
    pieces = (branches[k, LENGTH], branches[k, TURN]), NO_PIECE, NO_PIECE
    track = traced(pose_at(branches, int(branches[k, PARENT])), pieces, joiner.steering.spacing)
    return track if joiner.direction > 0 else backwards(track)


@kernel
def _sprouts(joiner: Joiner, branches: NDArray[np.float64], k: int) -> bool:
    """Whether a branch's piece is clear. If so it is given its price."""
    parent = int(branches[k, PARENT])
    is_way_out = branches[parent, LEFT] >= 0
    track = _piece_track(joiner, branches, k)
    if is_way_out and not keeps_to(joiner.space, joiner.way_out, track):
        return False
    if not is_way_out and not is_clear(joiner.space, search_rules(joiner.space), track):
        return False
    cost = price(joiner.space.costmap, joiner.steering, track, _gears(joiner, branches, parent))
    branches[k, PRICE] = branches[parent, PRICE] + cost * (TIGHT_FACTOR if is_way_out else 1.0)
    return True


@inlined
def _gears(joiner: Joiner, branches: NDArray[np.float64], k: int) -> tuple[float, float]:
    """Those round a stretch that goes on from a branch."""
    if branches[k, PARENT] < 0:
        return NO_GEARS
    return (branches[k, LENGTH], 0.0) if joiner.direction > 0 else (0.0, -branches[k, LENGTH])


@kernel
def _add_joins(
    joiner: Joiner,
    branches: NDArray[np.float64],
    k: int,
    wanted: int,
    useless: States,
    joins: list[tuple[float, float, float, float, float, float]],
) -> None:
    steering, pitch = joiner.steering, joiner.pitch
    pose = pose_at(branches, k)
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    dearest = 1 + joiner.space.costmap.penalty[COSTLIEST]
    for gear in (1, -1):
        factor = 1.0 if gear > 0 else steering.reverse_factor
        side = gear * joiner.direction  # 1 if the states lie ahead of the branch
        found = tried = 0
        for n in range(len(joiner.offsets) if factor < np.inf else 0):
            column = int(pose[0] / pitch) + joiner.offsets[n, 0]
            row = int(pose[1] / pitch) + joiner.offsets[n, 1]
            x, y, _ = pose_of(pitch, (column, row, 0))
            along = side * (cos * (x - pose[0]) + sin * (y - pose[1]))
            across = side * (cos * (y - pose[1]) - sin * (x - pose[0]))
            away = math.sqrt(along * along + across * across)
            by_spins = steering.radius == 0 and away <= SPIN_REACH * pitch
            by_arcs = found < wanted and tried < 4 * wanted and along > -NOTHING
            by_arcs &= 2 * steering.gentle_radius * abs(across) <= away * away + NOTHING
            for heading in range(HEADINGS if by_spins or by_arcs else 0):
                turn = wrapped(YAWS[heading] - pose[2])
                if by_arcs and _arcs_may_reach(steering.gentle_radius, along, across, turn):
                    tried += 1
                elif not by_spins or abs(wrapped(turn - math.atan2(across, along))) > HALF_HEADING:
                    continue
                state = column, row, heading
                if cost_of(useless, state) < np.inf or not fits(
                    joiner.space, pose_of(pitch, state)
                ):
                    continue
                below = (1.5 * away * factor + steering.cusp_cost) * dearest
                below += math.tau * steering.spin_cost * by_spins
                track, cost = _link(joiner, branches, k, state, below)
                if len(track):
                    found += not by_spins
                    cost += branches[k, PRICE]
                    sense = _sense_at_the_lattice(track, joiner.direction)
                    joins.append((float(column), float(row), float(heading), cost, sense, float(k)))


@inlined
def _arcs_may_reach(radius: float, along: float, across: float, turn: float) -> bool:
    """Whether two arcs can make this offset and turn, as far as small angles tell."""
    spare = along * along + across * across - (radius * turn) ** 2
    off_one_arc = abs(across - along * math.tan(turn / 2)) if abs(turn) <= WIDEST_TURN else np.inf
    return bool(4 * radius * off_one_arc <= spare + NOTHING)


@inlined
def _sense_at_the_lattice(track: Track, direction: int) -> float:
    if direction > 0:
        return float(np.sign(gears_around(track, len(track) - 1, len(track))[0]))
    return float(-np.sign(gears_around(track, 0, 0)[1]))


@kernel
def _link(
    joiner: Joiner, branches: NDArray[np.float64], k: int, state: State, below: float
) -> tuple[Track, float]:
    ends = pose_at(branches, k), pose_of(joiner.pitch, state)
    ends = ends if joiner.direction > 0 else (ends[1], ends[0])
    return link(joiner.space, joiner.steering, ends, _gears(joiner, branches, k), below)


@kernel
def track_of_join(
    joiner: Joiner, branches: NDArray[np.float64], joins: NDArray[np.float64], state: State
) -> Track:
    """The poses of the cheapest join to a state: from the start to it, or from it to the goal."""
    k = len(branches)
    least = np.inf
    for n in range(len(joins)):
        if (int(joins[n, 0]), int(joins[n, 1]), int(joins[n, 2])) == state and joins[n, 3] < least:
            k, least = int(joins[n, 5]), joins[n, 3]
    track, _ = _link(joiner, branches, k, state, np.inf)
    while branches[k, PARENT] >= 0:
        piece = _piece_track(joiner, branches, k)
        track = extended(piece, track) if joiner.direction > 0 else extended(track, piece)
        k = int(branches[k, PARENT])
    return track
