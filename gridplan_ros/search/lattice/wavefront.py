"""The heading-aware cost-to-go: a search of the coarse graph from the goal towards the start."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import NODE_BITS, pop, push
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired_at
from gridplan_ros.costmap.segments import between, distance, point_at
from gridplan_ros.search.lattice.edges import COARSE, COARSE_HEADINGS
from gridplan_ros.search.lattice.moves import Moves, State, end_of
from gridplan_ros.search.lattice.rates import CLOSED, RATE_SHIFT, RATE_TILE, RATE_UNIT
from gridplan_ros.search.lattice.states import (
    EXHAUSTED,
    EXPANDED,
    FOUND,
    NEEDS_ROOM,
    NEEDS_TILE,
    QUEUED,
    STOPPED,
    Outcome,
    States,
    cost_of,
    in_bounds,
    lacks_room,
    reached,
    state_of,
)
from gridplan_ros.search.lattice.steering import Steering
from gridplan_ros.search.lattice.tiles import MISSING, Tiles, has_tile

CORRIDOR_SHIFT = 1  # a corridor has a value for each 2 x 2 coarse cells
EVERYWHERE = np.zeros((0, 0), np.float32)
BLEND = 2.0  # coarse cells of cost; neighbours that differ by more lie across some barrier


class Aim(NamedTuple):
    """Where a wavefront is heading, and how far it goes."""

    side: float  # of a coarse cell, in the map's
    start: Point  # coarse cells
    joins: NDArray[np.float64]  # the start's: see `joins.py`
    join_reach: float  # coarse cells from the start to the farthest
    corridor: NDArray[np.float32]  # from `corridor_along`, or EVERYWHERE
    ceiling: float  # it stops at this price of a whole path,
    slack: tuple[float, float]  # or at this factor on the best, and this much more
    best: NDArray[np.float64]  # one element: the price of the best whole path so far


@kernel
def corridor_along(
    points: NDArray[np.float64], costs: NDArray[np.float64], widths: Point, size: tuple[int, int]
) -> NDArray[np.float32]:
    """Near a polyline, the least running cost of its nearby points; elsewhere 0. In coarse cells.

    `widths` is how far it reaches to either side: along the way, and round the ends.
    """
    shape = (size[1] >> CORRIDOR_SHIFT) + 1, (size[0] >> CORRIDOR_SHIFT) + 1
    corridor = np.zeros(shape, np.float32)
    _widen(corridor, point_at(points, 0), widths[1], 0.0)
    for k in range(1, len(points)):
        a, b = point_at(points, k - 1), point_at(points, k)
        steps = int(distance(a, b) / max(widths[0] / 4, 1.0)) + 1
        for step in range(steps):
            cost = costs[k - 1] + (costs[k] - costs[k - 1]) * step / steps
            _widen(corridor, between(a, b, step / steps), widths[0], cost)
    _widen(corridor, point_at(points, len(points) - 1), widths[1], costs[-1])
    return corridor


@inlined
def _widen(corridor: NDArray[np.float32], centre: Point, width: float, cost: float) -> None:
    left, right = int(max(centre[0] - width, 0)), int(centre[0] + width)
    bottom, top = int(max(centre[1] - width, 0)), int(centre[1] + width)
    for row in corridor[bottom >> CORRIDOR_SHIFT : (top >> CORRIDOR_SHIFT) + 1]:
        for x in range(left >> CORRIDOR_SHIFT, min((right >> CORRIDOR_SHIFT) + 1, len(row))):
            row[x] = row[x] or max(cost, 1.0)


@kernel
def seed_wavefront(wave: States, back: States, aim: Aim) -> None:
    """Start from the frontier of the exact search from the goal, which any path has to cross."""
    for k in range(1, back.tally[QUEUED] + 1):
        number = back.heap[k] & NODE_BITS
        x, y, heading = state_of(back, number)
        if back.g[number] > 0:
            for coarse_heading in _coarse_headings(heading):
                _reach(wave, aim, (x // COARSE, y // COARSE, coarse_heading), back.g[number], 0)


@kernel
def spread(
    wave: States, rates: Tiles, moves: Moves, steering: Steering, aim: Aim, stop: tuple[int, Limit]
) -> Outcome:
    """Go on until all the nodes on paths that are nearly as good as the best have been expanded."""
    budget, limit = stop
    while wave.tally[QUEUED]:
        if lacks_room(wave):
            return NEEDS_ROOM, 0, 0
        number, wave.tally[QUEUED] = pop(wave.heap, wave.tally[QUEUED])
        g = wave.g[number]
        if g < 0:
            continue
        x, y, heading = state_of(wave, number)
        to_start = _to_start(aim, x, y)
        if distance(aim.start, (x + 0.5, y + 0.5)) <= aim.join_reach:
            aim.best[0] = min(aim.best[0], g + _join_cost(aim.joins, (x, y, heading)))
        if g + to_start > min(aim.best[0] * aim.slack[0] + aim.slack[1], aim.ceiling):
            return FOUND, 0, 0
        for k in range(moves.shape[1]):
            move = moves[np.uint64(heading), k]
            is_reverse = move["sense"] > 0 and move["length"] > 0  # as time runs backwards here
            to = end_of(move, x, y)
            if (is_reverse and steering.reverse_factor == np.inf) or not _is_open(wave, aim, to):
                continue
            column, row = (x, y) if move["sense"] > 0 else to[:2]
            if not has_tile(rates, column >> RATE_SHIFT, row >> RATE_SHIFT):
                continue
            slot = rates.slot[np.uint64(row >> RATE_SHIFT), np.uint64(column >> RATE_SHIFT)]
            if slot == MISSING:
                wave.tally[QUEUED] = push(wave.heap, wave.tally[QUEUED], g + to_start, number)
                return NEEDS_TILE, column >> RATE_SHIFT, row >> RATE_SHIFT
            edge = rates.data[np.uint64(slot), np.uint64(move["primitive"])]
            rate = edge[np.uint64(row & RATE_TILE - 1), np.uint64(column & RATE_TILE - 1)]
            if rate == CLOSED:
                continue
            length = move["length"] * (steering.reverse_factor if is_reverse else 1.0)
            cost = (length + move["extra"]) * rate * (1 / RATE_UNIT)
            sense = move["sense"] if move["length"] else wave.sense[number]
            cost += steering.cusp_cost * (sense * wave.sense[number] < 0)
            _reach(wave, aim, to, g + cost, sense)
        wave.g[number] = -g
        wave.tally[EXPANDED] += 1
        if wave.tally[EXPANDED] >= budget or expired_at(limit, wave.tally[EXPANDED]):
            return STOPPED, 0, 0
    return EXHAUSTED, 0, 0


@inlined
def _reach(wave: States, aim: Aim, state: State, g: float, sense: int) -> None:
    number = reached(wave, state)
    if np.float32(g) < wave.g[number]:
        wave.g[number] = g
        wave.sense[number] = sense
        priority = g + _to_start(aim, state[0], state[1])
        wave.tally[QUEUED] = push(wave.heap, wave.tally[QUEUED], priority, np.int64(number))


@inlined
def _is_open(wave: States, aim: Aim, state: State) -> bool:
    if not aim.corridor.size:
        return in_bounds(wave, state[0], state[1])
    column, row = state[0] >> CORRIDOR_SHIFT, state[1] >> CORRIDOR_SHIFT
    inside = 0 <= column < aim.corridor.shape[1] and 0 <= row < aim.corridor.shape[0]
    return bool(inside and aim.corridor[np.uint64(row), np.uint64(column)])


@inlined
def _to_start(aim: Aim, x: int, y: int) -> float:
    column, row = x >> CORRIDOR_SHIFT, y >> CORRIDOR_SHIFT
    least = aim.side * distance(aim.start, (x + 0.5, y + 0.5))
    if row < aim.corridor.shape[0] and column < aim.corridor.shape[1]:
        return max(least, float(aim.corridor[np.uint64(row), np.uint64(column)]))
    return least


@inlined
def _coarse_headings(heading: int) -> tuple[int, int]:
    """Those to either side of one of the lattice's. They are the same for an even one."""
    return heading // 2, (heading + 1) // 2 % COARSE_HEADINGS


@inlined
def _join_cost(joins: NDArray[np.float64], state: State) -> float:
    least = math.inf
    for k in range(len(joins)):
        if (int(joins[k, 0]) // COARSE, int(joins[k, 1]) // COARSE) == state[:2]:
            right, left = _coarse_headings(int(joins[k, 2]))
            if state[2] == right or state[2] == left:
                least = min(least, joins[k, 3])
    return least


@inlined
def cost_to_go(wave: States, side: float, state: State) -> float:
    """A lattice state's, blended from the coarse nodes round it. Infinite if none was reached."""
    right, left = _coarse_headings(state[2])
    to_go = _blended(wave, side, (state[0], state[1], right))
    if left == right:
        return to_go
    other = _blended(wave, side, (state[0], state[1], left))
    return min((to_go + other) / 2, min(to_go, other) + BLEND * side / 2)


@inlined
def _blended(wave: States, side: float, state: State) -> float:
    x, y, heading = state
    column, row = x // COARSE, y // COARSE
    off_x, off_y = (x % COARSE + 0.5) / COARSE - 0.5, (y % COARSE + 0.5) / COARSE - 0.5
    next_column, next_row = column + (1 if off_x > 0 else -1), row + (1 if off_y > 0 else -1)
    own = cost_of(wave, (column, row, heading))
    beside = cost_of(wave, (next_column, row, heading))
    above = cost_of(wave, (column, next_row, heading))
    most = BLEND * side
    own = min(own, min(beside, above) + 2 * most)
    if own == np.inf:
        return np.inf
    across = min(max(beside - own, -most), most)
    upwards = min(max(above - own, -most), most)
    return max(own + abs(off_x) * across + abs(off_y) * upwards, 0.0)
