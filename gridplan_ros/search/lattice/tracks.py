"""A *track* is a vehicle's path in cells: rows of x, y, yaw and the travel from the row before.

Travel is negative in reverse. A track's *price* is what searches minimise: its cost on the map,
with the extras for reversing, turning and cusps.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.base.jit import inlined, kernel, leaf
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.segments import cost_at, on_map
from gridplan_ros.robots.polygon import Space, is_clear, search_rules
from gridplan_ros.robots.shape import wrapped
from gridplan_ros.search.lattice.steering import Curve, Piece, Steering, steer

Track = NDArray[np.float64]
Gears = tuple[float, float]  # any travel just before a stretch and just after it; 0 for none

YAW = 2
TRAVEL = 3
COLUMNS = 4
NO_GEARS = (0.0, 0.0)

ARC_STEP = 0.1  # the most radians between poses on an arc
# And on the spot. Controllers count poses, and stall where many lie on one point.
SPIN_STEP = 2.0


@kernel
def no_track() -> Track:
    """What stands for a failure."""
    return np.empty((0, COLUMNS))


@inlined
def put_pose(track: Track, index: int, pose: Pose, travel: float) -> None:
    """Set one row."""
    track[index, 0], track[index, 1], track[index, YAW] = pose
    track[index, TRAVEL] = travel


@inlined
def put_rows(track: Track, index: int, rows: Track) -> int:
    """Set rows from `index` on, and return the index after them."""
    for k in range(len(rows)):
        for column in range(COLUMNS):
            track[index + k, column] = rows[k, column]
    return index + len(rows)


@kernel
def extended(head: Track, tail: Track) -> Track:
    """One track, then another that begins where it ends."""
    track = np.empty((len(head) + len(tail) - 1, COLUMNS))
    put_rows(track, put_rows(track, 0, head), tail[1:])
    return track


@kernel
def backwards(track: Track) -> Track:
    """The same poses in the opposite order, and so in the opposite gear."""
    count = len(track)
    result = np.empty((count, COLUMNS))
    for k in range(count):
        row = count - 1 - k
        travel = -track[row + 1, TRAVEL] if k else 0.0
        put_pose(result, k, (track[row, 0], track[row, 1], track[row, YAW]), travel)
    return result


@inlined
def _steps(piece: Piece, spacing: float) -> int:
    length, turn = piece
    return math.ceil(max(abs(length) / spacing, abs(turn) / (ARC_STEP if length else SPIN_STEP)))


@kernel
def traced(start: Pose, pieces: tuple[Piece, Piece, Piece], spacing: float) -> Track:
    """The poses along three pieces."""
    count = 1
    for piece in pieces:
        count += _steps(piece, spacing)
    track = np.empty((count, COLUMNS))
    put_pose(track, 0, start, 0.0)
    x, y, yaw = start
    row = 1
    for piece in pieces:
        steps = _steps(piece, spacing)
        if not steps:
            continue
        travel, turn = piece[0] / steps, piece[1] / steps
        chord = travel * math.sin(turn / 2) / (turn / 2) if turn else travel
        dx, dy = chord * math.cos(yaw + turn / 2), chord * math.sin(yaw + turn / 2)
        cos, sin = math.cos(turn), math.sin(turn)
        for _ in range(steps):
            x, y, yaw = x + dx, y + dy, yaw + turn
            dx, dy = cos * dx - sin * dy, sin * dx + cos * dy
            put_pose(track, row, (x, y, yaw), travel)
            row += 1
    return track


@kernel
def track_of(steering: Steering, curve: Curve, a: Pose, b: Pose) -> Track:
    """The poses of a curve from `steer`. The last is exactly at b."""
    track = traced((a[0], a[1], curve.yaw), curve.pieces, steering.spacing)
    track[-1, 0], track[-1, 1] = b[0], b[1]
    return track


@leaf
def price(costmap: Costmap, steering: Steering, track: Track, gears: Gears) -> float:
    """It is infinite if the track leaves the map, or reverses a vehicle that cannot."""
    total = 0.0
    gear = gears[0]
    for k in range(1, len(track)):
        travel = track[k, TRAVEL]
        turn = abs(wrapped(track[k, YAW] - track[k - 1, YAW]))
        if travel == 0:
            total += steering.spin_cost * turn
            continue
        samples = math.ceil(abs(travel) / 2)
        weight = 0.0
        for sample in range(samples):
            share = (sample + 0.5) / samples
            x = track[k - 1, 0] + share * (track[k, 0] - track[k - 1, 0])
            y = track[k - 1, 1] + share * (track[k, 1] - track[k - 1, 1])
            if not on_map(costmap.cost, (x, y)):
                return np.inf
            weight += (1 + costmap.penalty[cost_at(costmap.cost, (x, y))]) / samples
        total += weight * (travel if travel > 0 else -travel * steering.reverse_factor)
        total += steering.turn_cost * turn + steering.cusp_cost * (gear * travel < 0)
        gear = travel
    return total + steering.cusp_cost * (gear * gears[1] < 0)


@kernel
def link(
    space: Space, steering: Steering, ends: tuple[Pose, Pose], gears: Gears, below: float
) -> tuple[Track, float]:
    """The cheapest clear curve between two poses with its price, if that is below `below`."""
    arcs, arcs_price = _priced(space.costmap, steering, steering.gentle_radius, ends, gears, below)
    spins, spins_price = no_track(), np.inf
    if steering.radius == 0:
        spins, spins_price = _priced(space.costmap, steering, 0.0, ends, gears, below)
    options = (arcs, arcs_price), (spins, spins_price)
    for track, cost in options if arcs_price <= spins_price else (options[1], options[0]):
        if cost < below and is_clear(space, search_rules(space), track):
            return track, cost
    return no_track(), np.inf


@kernel
def _priced(
    costmap: Costmap,
    steering: Steering,
    radius: float,
    ends: tuple[Pose, Pose],
    gears: Gears,
    below: float,
) -> tuple[Track, float]:
    curve = steer(steering, radius, *ends)
    if curve.cost >= below:
        return no_track(), np.inf
    track = track_of(steering, curve, *ends)
    return track, price(costmap, steering, track, gears)


@inlined
def gears_around(track: Track, first: int, last: int) -> Gears:
    """How the vehicle moves before row `first` and after row `last`, spins aside."""
    while first > 0 and track[first, TRAVEL] == 0:
        first -= 1
    last += 1
    while last < len(track) and track[last, TRAVEL] == 0:
        last += 1
    return track[first, TRAVEL], track[last, TRAVEL] if last < len(track) else 0.0
