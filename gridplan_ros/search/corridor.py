"""Step 6: the exact cheapest path over the cells of a corridor of blocks.

Each block of the corridor is copied into a slot of 64 nodes, so the search touches a few compact
arrays and nothing of the map's size. Slot 0 is blocked, and stands for all other blocks.
"""

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.inflation import MAX_COST, Costmap
from gridplan_ros.costmap.regions import BLOCK, NONE, Regions, block_at, block_corner
from gridplan_ros.frontier import STEPS, step_length
from gridplan_ros.jit import inlined, kernel
from gridplan_ros.search.route import Point

SLOT = BLOCK * BLOCK
SHORT_ROUTE, VERY_SHORT_ROUTE, WIDEST = 32, 24, 3  # blocks
UNREACHED = 1e18


@kernel
def corridor_around(
    regions: Regions, slot_of: NDArray[np.int32], route: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The block in each slot, and the 3 x 3 slots around each. `slot_of` is zero before and after.

    The corridor holds the route and both sides of its diagonal steps. It takes in all blocks
    around where regions misjudge costs the most: on a short route, at the ends, and by obstacles.
    On a very short route it is wide enough to hold both ways round a pillar.
    """
    stride = regions.stride
    rings = WIDEST if len(route) < VERY_SHORT_ROUTE else 1
    blocks, count = np.zeros((2 * rings + 1) ** 2 * len(route) + 1, np.int64), 1
    for k, block in enumerate(route):
        step = route[min(k + 1, len(route) - 1)] - block
        at_end = min(k, len(route) - 1 - k) < 2
        wide = len(route) < SHORT_ROUTE or at_end or regions.free[block] != ~NONE
        for dy in range(-rings, rings + 1):
            reach = min(rings, rings + 1 - abs(dy))
            for dx in range(-reach, reach + 1):
                beside = block + dy * stride + dx
                flanks = dx * dy == 0 and abs(step - dy * stride - dx) == (stride if dx else 1)
                if (wide or beside == block or flanks) and 0 <= beside < len(slot_of):
                    if not slot_of[beside] and regions.free[beside] != NONE:
                        blocks[count], slot_of[beside] = beside, count
                        count += 1
    around = np.zeros((count, 9), np.int32)
    for slot in range(1, count):
        for offset in range(9):
            around[slot, offset] = slot_of[
                blocks[slot] + (offset // 3 - 1) * stride + offset % 3 - 1
            ]
    for slot in range(1, count):
        slot_of[blocks[slot]] = 0
    return blocks[:count], around


@kernel
def refine(
    costmap: Costmap,
    stride: int,
    corridor: tuple[NDArray[np.int64], NDArray[np.int32]],
    start: Point,
    goal: Point,
) -> tuple[NDArray[np.float64], float, int]:
    """The corners of the cheapest path inside the corridor, its cost, and the expansions."""
    # Every step costs at least 1, so the cells whose g has the same whole part cannot improve each
    # other, and an unsorted bucket for each whole part is an exact queue. Buckets are linked lists
    # on a ring. In a corridor this narrow, that saves more than a heuristic with its heap does.
    blocks, around = corridor
    half = _half_weights(costmap, stride, blocks)
    g, came_by = np.full(len(half), UNREACHED), np.empty(len(half), np.uint8)
    source, target = _node_at(stride, blocks, start), _node_at(stride, blocks, goal)
    ring = (4 << int(np.log2(1 + costmap.slope * MAX_COST) + 1)) - 1  # beyond the dearest step
    head, entries = np.zeros(ring + 1, np.uint32), np.empty((len(STEPS) * len(g), 2), np.uint32)
    g[source], head[0], entries[1, 0], entries[1, 1] = 0.0, 1, source, 0
    used, level, expansions = 2, 0, 0
    while level + 1 <= g[target]:
        entry, head[level & ring] = head[level & ring], 0
        while entry:
            node, entry = entries[entry, 0], entries[entry, 1]
            so_far, own = g[node], half[node]
            if so_far < level:  # it has moved to an earlier bucket since
                continue
            expansions += 1
            sides = 0  # bit k: straight step k is free
            for k in range(len(STEPS)):
                other = _beside(around, node, STEPS[k][0], STEPS[k][1])
                cost, before = so_far + (own + half[other]) * step_length(k), g[other]
                if k < 4:
                    sides |= (cost < np.inf) << k
                if cost < before - 1e-6 and (k < 4 or sides >> (k - 4) & sides >> (k - 3) % 4 & 1):
                    g[other], came_by[other] = cost, k
                    if int(cost) < int(before):
                        bucket = np.uint64(int(cost) & ring)
                        entries[np.uint64(used), 0], entries[np.uint64(used), 1] = (
                            other,
                            head[bucket],
                        )
                        head[bucket], used = used, used + 1
        level += 1
    return _trace(around, came_by, (source, target), goal), g[target], expansions


@inlined
def _half_weights(costmap: Costmap, stride: int, blocks: NDArray[np.int64]) -> NDArray[np.float32]:
    """Half of each node's cost per length, which is infinite where it is blocked."""
    cost = costmap.cost
    of_cost = (0.5 * (1 + costmap.slope * np.arange(256))).astype(np.float32)
    of_cost[MAX_COST + 1 :] = np.inf
    half = np.full(len(blocks) * SLOT, np.inf, np.float32)
    for slot in range(1, len(blocks)):
        x, y = block_corner(stride, blocks[slot])
        for j in range(min(BLOCK, cost.shape[0] - y)):
            for i in range(min(BLOCK, cost.shape[1] - x)):
                here = cost[np.uint64(y + j), np.uint64(x + i)]
                half[np.uint64(slot * SLOT + j * BLOCK + i)] = of_cost[here]
    return half


@inlined
def _node_at(stride: int, blocks: NDArray[np.int64], point: Point) -> int:
    slot = int(np.argmax(blocks == block_at(stride, point[0], point[1])))
    return slot * SLOT + int(point[1]) % BLOCK * BLOCK + int(point[0]) % BLOCK


@inlined
def _beside(around: NDArray[np.int32], node: int | np.int64, dx: int, dy: int) -> np.uint64:
    x, y = (node & 7) + dx, (node >> 3 & 7) + dy
    slot = around[np.uint64(node >> 6), np.uint64((y >> 3) * 3 + (x >> 3) + 4)]
    return np.uint64(slot * SLOT + (y & 7) * BLOCK + (x & 7))


@inlined
def _trace(
    around: NDArray[np.int32], came_by: NDArray[np.uint8], ends: tuple[int, int], goal: Point
) -> NDArray[np.float64]:
    points = np.empty((len(came_by), 2))
    node, k = np.int64(ends[1]), len(points) - 1
    x, y, heading = int(goal[0]) + 0.5, int(goal[1]) + 0.5, -1
    while node != ends[0]:
        if came_by[node] != heading:
            points[k, 0], points[k, 1] = x, y
            heading, k = came_by[node], k - 1
        dx, dy = STEPS[heading]
        node, x, y = np.int64(_beside(around, node, -dx, -dy)), x - dx, y - dy
    points[k, 0], points[k, 1] = x, y
    return points[k:].copy()
