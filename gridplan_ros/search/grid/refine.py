"""The exact cheapest path over the cells of a corridor.

The cells of each slot are copied to 64 consecutive nodes, so the search touches a few compact
arrays and nothing of the map's size.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STEPS, STRAIGHT, step_length
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.base.limits import Limit, expired, expired_at
from gridplan_ros.costmap.costs import Costmap
from gridplan_ros.costmap.regions import BLOCK, block_at, block_corner
from gridplan_ros.costmap.segments import cell_centre, point_at, put_point
from gridplan_ros.search.grid.corridor import Corridor

SLOT = BLOCK * BLOCK  # nodes
BLOCK_BITS = BLOCK.bit_length() - 1
IN_BLOCK = BLOCK - 1
UNREACHED = 1e18  # finite, so that a step into a blocked cell is never an improvement
LEAST_GAIN = 1e-6
STRAIGHT_STEPS = 2**STRAIGHT - 1  # as bits
LOWEST_BIT = np.array([max((bits & -bits).bit_length() - 1, 0) for bits in range(256)], np.uint8)


class _Buckets(NamedTuple):
    """The queue: for each whole part of g, a linked list of entries. Entry 0 ends a list."""

    head: NDArray[np.uint32]  # by whole part, modulo its length, which is a power of two
    node: NDArray[np.uint32]  # by entry
    next: NDArray[np.uint32]


@kernel
def refine(
    costmap: Costmap, corridor: Corridor, ends: tuple[Point, Point], limit: Limit
) -> tuple[NDArray[np.float64], float, int]:
    """The corners of the cheapest path, the cost between its ends' cells, and the expansions."""
    goals = np.empty((1, 2))
    put_point(goals, 0, ends[1])
    came_by, costs, expansions = settle(costmap, corridor, ends[0], goals, limit)
    if costs[0] == np.inf:
        return np.empty((0, 2)), np.inf, expansions
    return trace(corridor, came_by, ends), costs[0], expansions


@kernel
def settle(
    costmap: Costmap, corridor: Corridor, start: Point, goals: NDArray[np.float64], limit: Limit
) -> tuple[NDArray[np.uint8], NDArray[np.float64], int]:
    """By node the last step of its cheapest path, by goal the cost, and the expansions.

    The corridor must join each goal to the start.
    """
    # Dijkstra. Every step costs at least 1, so the cells whose g has the same whole part cannot
    # improve each other, and an unsorted bucket for each whole part is an exact queue. In a
    # corridor this narrow, that saves more than a heuristic with its heap does.
    half_weight, g = _new_nodes(costmap, corridor, limit)
    came_by = np.empty(len(g), np.uint8)
    costs = np.full(len(goals), np.inf)
    if expired(limit):
        return came_by, costs, 0
    source = _node_at(corridor, start)
    buckets = _new_buckets(costmap, len(STEPS) * len(g))
    g[source] = 0.0
    entries = _add(buckets, 1, 0, source)
    level = expansions = 0
    others = np.empty(len(STEPS), np.uint64)  # by step from the node at hand: where it leads
    offers = np.empty(len(STEPS))  # and g there
    settled = 0  # goals
    target = _node_at(corridor, point_at(goals, 0))
    while settled < len(goals):
        if g[target] < level + 1:
            costs[settled] = g[target]
            settled += 1
            target = _node_at(corridor, point_at(goals, settled % len(goals)))
            continue
        entry = _take_list(buckets, level)
        while entry:
            node = buckets.node[entry]
            entry = buckets.next[entry]
            so_far = g[node]
            if so_far < level:  # it has moved to an earlier bucket since
                continue
            expansions += 1
            if expired_at(limit, expansions):
                return came_by, costs, expansions
            own_half = half_weight[node]
            # First which steps improve, with no branch to mispredict, and then only those.
            free = improving = 0  # a bit for each step
            for k in range(len(STEPS)):
                other = _beside(corridor, node, STEPS[k][0], STEPS[k][1])
                cost = so_far + (own_half + half_weight[other]) * step_length(k)
                free |= (cost < np.inf) << k
                improving |= (cost < g[other] - LEAST_GAIN) << k
                others[k] = other
                offers[k] = cost
            improving &= _uncut_steps(free)
            while improving:
                k = LOWEST_BIT[np.uint64(improving)]
                improving &= improving - 1
                other = others[k]
                if int(offers[k]) < int(g[other]):
                    entries = _add(buckets, entries, int(offers[k]), np.int64(other))
                g[other] = offers[k]
                came_by[other] = k
        level += 1
    return came_by, costs, expansions


@inlined
def _uncut_steps(free: int) -> int:
    """The straight steps, and the diagonal ones that have a free cell on both sides."""
    sides = free & STRAIGHT_STEPS
    next_sides = sides >> 1 | (sides & 1) << (STRAIGHT - 1)
    return int(STRAIGHT_STEPS | (sides & next_sides) << STRAIGHT)


@kernel
def _new_buckets(costmap: Costmap, entries: int) -> _Buckets:
    dearest_step = (1 + costmap.penalty.max()) * step_length(STRAIGHT)
    count = 4
    while count < dearest_step + 2:
        count *= 2
    head = np.zeros(count, np.uint32)
    return _Buckets(head, np.empty(entries, np.uint32), np.empty(entries, np.uint32))


@inlined
def _add(buckets: _Buckets, entry: int, level: int, node: int | np.int64) -> int:
    """Queue a node as this entry, and return the next unused one."""
    bucket = np.uint64(level & (len(buckets.head) - 1))
    buckets.node[np.uint64(entry)] = node
    buckets.next[np.uint64(entry)] = buckets.head[bucket]
    buckets.head[bucket] = entry
    return entry + 1


@inlined
def _take_list(buckets: _Buckets, level: int) -> int:
    bucket = np.uint64(level & (len(buckets.head) - 1))
    entry: int = buckets.head[bucket]
    buckets.head[bucket] = 0
    return entry


@kernel
def _new_nodes(
    costmap: Costmap, corridor: Corridor, limit: Limit
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """By node: half of its cost per length, which is infinite where it is blocked, and its g."""
    height, width = costmap.cost.shape
    of_cost = np.full(len(costmap.penalty), np.inf, np.float32)
    for cost in range(costmap.blocked):
        of_cost[cost] = 0.5 * (1 + costmap.penalty[cost])
    half_weight = np.empty(len(corridor.blocks) * SLOT, np.float32)
    g = np.empty(len(half_weight))
    for slot, block in enumerate(corridor.blocks):
        if expired_at(limit, slot):
            break
        for node in range(np.uint64(slot * SLOT), np.uint64((slot + 1) * SLOT)):
            half_weight[node] = np.inf
            g[node] = UNREACHED
        x, y = block_corner(corridor.stride, block)
        for j in range(min(BLOCK, height - y) if slot else 0):
            for i in range(min(BLOCK, width - x)):
                cost = costmap.cost[np.uint64(y + j), np.uint64(x + i)]
                half_weight[np.uint64(slot * SLOT + j * BLOCK + i)] = of_cost[cost]
    return half_weight, g


@inlined
def _node_at(corridor: Corridor, point: Point) -> int:
    block = block_at(corridor.stride, *point)
    slot = 1
    while corridor.blocks[slot] != block:
        slot += 1
    return slot * SLOT + int(point[1]) % BLOCK * BLOCK + int(point[0]) % BLOCK


@inlined
def _beside(corridor: Corridor, node: int | np.int64, dx: int, dy: int) -> np.uint64:
    # Shifts and masks, since numba's // and % pay for Python's rules on negative numbers.
    x = (node & IN_BLOCK) + dx
    y = (node >> BLOCK_BITS & IN_BLOCK) + dy
    neighbour = ((y >> BLOCK_BITS) + 1) * 3 + (x >> BLOCK_BITS) + 1
    slot = corridor.around[np.uint64(node >> 2 * BLOCK_BITS), np.uint64(neighbour)]
    return np.uint64(slot * SLOT + (y & IN_BLOCK) * BLOCK + (x & IN_BLOCK))


@kernel
def trace(
    corridor: Corridor, came_by: NDArray[np.uint8], ends: tuple[Point, Point]
) -> NDArray[np.float64]:
    """The start, the centres of the ends' cells and of those where the path turns, and the goal."""
    start, goal = ends
    source = _node_at(corridor, start)
    node = np.int64(_node_at(corridor, goal))
    x, y = cell_centre(goal)
    backwards = [goal]
    heading = -1
    while node != source:
        if came_by[node] != heading:
            backwards.append((x, y))
            heading = came_by[node]
        dx, dy = STEPS[heading]
        node = np.int64(_beside(corridor, node, -dx, -dy))
        x, y = x - dx, y - dy
    backwards.append((x, y))
    backwards.append(start)
    points = np.empty((len(backwards), 2))
    for k in range(len(points)):
        put_point(points, k, backwards[-1 - k])
    return points
