"""The search of the lattice, forwards from the start or backwards from the goal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import pop, push
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired_at
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.segments import distance
from gridplan_ros.search.lattice.edges import COARSE
from gridplan_ros.search.lattice.fit import FIT_SHIFT, fit_bit, fit_slot
from gridplan_ros.search.lattice.moves import HEADINGS, Moves, State, end_of, node_cell, pose_of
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
    lacks_room,
    number_of,
    reached,
    state_of,
)
from gridplan_ros.search.lattice.steering import Steering
from gridplan_ros.search.lattice.tiles import MISSING, Tiles, has_tile
from gridplan_ros.search.lattice.tracks import COLUMNS, Track, backwards, put_pose, put_rows, traced
from gridplan_ros.search.lattice.wavefront import cost_to_go

JOINED = 255  # in place of a move, for a state that the search began with
LEAST_COST = 1e-3  # so that a cost has a sign


class Graph(NamedTuple):
    """The lattice, as one search sees it."""

    costmap: Costmap
    moves: Moves
    pitch: int
    steering: Steering
    direction: int  # 1 from the start, or -1 from the goal, with time running backwards


class Order(NamedTuple):
    """What a state's priority adds to its cost."""

    wave: States
    wave_weight: float  # 0 if there is no wavefront
    unreached: float  # the cost-to-go, less the distance, of a state that the wavefront missed
    target: Point
    distance_weight: float  # where there is no wavefront


@kernel
def seed(states: States, graph: Graph, order: Order, joins: NDArray[np.float64]) -> None:
    """Begin with the states that an end is joined to."""
    for k in range(len(joins)):
        state = int(joins[k, 0]), int(joins[k, 1]), int(joins[k, 2])
        number = reached(states, state)
        g = joins[k, 3] + LEAST_COST
        if g < states.g[number]:
            _queue(states, graph, order, state, g)
            states.move[number] = JOINED
            states.sense[number] = int(joins[k, 4])


@kernel
def best_meeting(states: States, other: States, joins: NDArray[np.float64]) -> np.int64:
    """The number of the joined state on the cheapest path that is already whole, or -1."""
    best = np.int64(-1)
    least = np.inf
    for k in range(len(joins)):
        state = int(joins[k, 0]), int(joins[k, 1]), int(joins[k, 2])
        if cost_of(states, state) + cost_of(other, state) < least:
            least = cost_of(states, state) + cost_of(other, state)
            best = np.int64(number_of(states, state))
    return best


@kernel
def search(
    states: States, fit: Tiles, graph: Graph, order: Order, other: States, stop: tuple[int, Limit]
) -> Outcome:
    """Go on until the best state is one that `other` has reached, or until `stop`'s expansions."""
    budget, limit = stop
    steering = graph.steering
    while states.tally[QUEUED]:
        if states.tally[EXPANDED] >= budget:
            return STOPPED, 0, 0
        if lacks_room(states):
            return NEEDS_ROOM, 0, 0
        number, states.tally[QUEUED] = pop(states.heap, states.tally[QUEUED])
        g = states.g[number]
        if g < 0:
            continue
        x, y, heading = state_of(states, number)
        if cost_of(other, (x, y, heading)) < np.inf:
            return FOUND, number, 0
        for k in range(graph.moves.shape[1]):
            move = graph.moves[np.uint64(heading), k]
            is_reverse = move["sense"] != graph.direction and move["length"] > 0
            if is_reverse and steering.reverse_factor == np.inf:
                continue
            to = end_of(move, x, y)
            column, row = (x, y) if move["sense"] > 0 else to[:2]
            if not has_tile(fit, column >> FIT_SHIFT, row >> FIT_SHIFT):
                continue
            slot = fit_slot(fit, column, row)
            if slot == MISSING:
                states.tally[QUEUED] = push(states.heap, states.tally[QUEUED], 0.0, number)
                return NEEDS_TILE, column >> FIT_SHIFT, row >> FIT_SHIFT
            if not fit_bit(fit, slot, HEADINGS + move["primitive"], column, row):
                continue
            next_number = reached(states, to)
            if states.g[next_number] <= g:
                continue
            length = move["length"] * (steering.reverse_factor if is_reverse else 1.0)
            sense = move["sense"] if move["length"] else states.sense[number]
            cost = length * _weight(graph, x, y, move) + move["extra"]
            cost += steering.cusp_cost * (sense * states.sense[number] < 0)
            if np.float32(g + cost) < states.g[next_number]:
                _queue(states, graph, order, to, g + cost)
                states.move[next_number] = heading * graph.moves.shape[1] + k
                states.sense[next_number] = sense
        states.g[number] = -g
        states.tally[EXPANDED] += 1
        if expired_at(limit, states.tally[EXPANDED]):
            return STOPPED, 0, 0
    return EXHAUSTED, 0, 0


@inlined
def _weight(graph: Graph, x: int, y: int, move: np.void) -> float:
    """The cost of a unit of a clear move's length, from its ends and its middle."""
    cost, penalty, _ = graph.costmap
    column, row = node_cell(graph.pitch, x), node_cell(graph.pitch, y)
    end_column, end_row = column + move["dx"] * graph.pitch, row + move["dy"] * graph.pitch
    middle_column = min(max(column + move["middle_x"], 0), cost.shape[1] - 1)
    middle_row = min(max(row + move["middle_y"], 0), cost.shape[0] - 1)
    ends = penalty[cost[np.uint64(row), np.uint64(column)]]
    ends += penalty[cost[np.uint64(end_row), np.uint64(end_column)]]
    return float(1 + ends / 4 + penalty[cost[np.uint64(middle_row), np.uint64(middle_column)]] / 2)


@inlined
def _queue(states: States, graph: Graph, order: Order, state: State, g: float) -> None:
    number = number_of(states, state)
    states.g[number] = g
    priority = g
    if order.wave_weight:
        to_go = cost_to_go(order.wave, float(COARSE * graph.pitch), state)
        if to_go == np.inf:
            to_go = order.unreached + distance(pose_of(graph.pitch, state)[:2], order.target)
        priority += order.wave_weight * to_go
    elif order.distance_weight:
        priority += order.distance_weight * distance(pose_of(graph.pitch, state)[:2], order.target)
    states.tally[QUEUED] = push(states.heap, states.tally[QUEUED], priority, np.int64(number))


@kernel
def track_to(
    states: States, graph: Graph, pieces: NDArray[np.float64], state: State
) -> tuple[Track, State]:
    """The poses from a reached state back to where its search began, and the state there.

    `pieces` has each primitive's.
    """
    parts = [np.empty((1, COLUMNS))]
    put_pose(parts[0], 0, pose_of(graph.pitch, state), 0.0)
    count = 1
    while states.move[number_of(states, state)] != JOINED:
        heading, k = divmod(np.int64(states.move[number_of(states, state)]), graph.moves.shape[1])
        move = graph.moves[heading, k]
        before = state[0] - move["dx"], state[1] - move["dy"], heading
        rows = pieces[move["primitive"]]
        three = (rows[0, 0], rows[0, 1]), (rows[1, 0], rows[1, 1]), (rows[2, 0], rows[2, 1])
        origin = pose_of(graph.pitch, before if move["sense"] > 0 else state)
        part = traced(origin, three, graph.steering.spacing)
        parts.append((backwards(part) if move["sense"] > 0 else part)[1:])
        count += len(parts[-1])
        state = before
    track = np.empty((count, COLUMNS))
    count = 0
    for part in parts:
        count = put_rows(track, count, part)
    return track, state
