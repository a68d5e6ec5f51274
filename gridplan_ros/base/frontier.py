"""What the searches share: the eight steps, the distance heuristic and the priority queue."""

import math

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel

# East, north, west and south. Step STRAIGHT + k is the diagonal between steps k and k + 1.
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
STRAIGHT = 4
SQRT2 = math.sqrt(2)

# A heuristic scaled by this breaks ties towards the goal, and costs at most that factor.
TIE_BREAK = 1.0001

# A heap entry is one integer: a positive float's bits, which sort as the float does, with the
# node in place of the lowest ones. The map size limit keeps every node below 2 ** 27.
NODE_BITS = (1 << 27) - 1
MOST_NEIGHBOURS = 32  # of a region or a patch: 4 in each of the 8 directions


@inlined
def step_length(k: int) -> float:
    """The length of STEPS[k]."""
    return 1.0 if k < STRAIGHT else SQRT2


@inlined
def octile(dx: float, dy: float) -> float:
    """The length of the shortest 8-connected path over open ground."""
    dx, dy = abs(dx), abs(dy)
    return max(dx, dy) + (SQRT2 - 1) * min(dx, dy)


@inlined
def is_crowded(heap: NDArray[np.int64], size: int) -> bool:
    """Whether one more node's neighbours might not fit."""
    return size + MOST_NEIGHBOURS >= len(heap)


@kernel
def doubled(heap: NDArray[np.int64]) -> NDArray[np.int64]:
    """A copy with twice the room."""
    longer = np.empty(2 * len(heap), np.int64)
    for k in range(len(heap)):
        longer[k] = heap[k]
    return longer


@inlined
def push(heap: NDArray[np.int64], size: int, priority: float, node: int | np.int64) -> int:
    """Add a node to the binary heap in heap[1:size + 1], and return the new size."""
    _rise(heap, size + 1, (np.float64(priority).view(np.int64) & ~NODE_BITS) | node)
    return size + 1


@inlined
def pop(heap: NDArray[np.int64], size: int) -> tuple[int, int]:
    """Remove the node of least priority, and return it with the new size."""
    # The hole sinks to a leaf with no unpredictable branch, and the last entry rises from there.
    # Here and in other inner loops, an unsigned index spares numba its test for a negative one.
    top = heap[1]
    hole = 1
    while 2 * hole < size:
        child = 2 * hole
        child += heap[np.uint64(child + 1)] < heap[np.uint64(child)]
        heap[np.uint64(hole)] = heap[np.uint64(child)]
        hole = child
    _rise(heap, hole, heap[np.uint64(size)])
    return top & NODE_BITS, size - 1


@inlined
def _rise(heap: NDArray[np.int64], hole: int, entry: np.int64) -> None:
    while hole > 1 and entry < heap[np.uint64(hole >> 1)]:
        heap[np.uint64(hole)] = heap[np.uint64(hole >> 1)]
        hole >>= 1
    heap[np.uint64(hole)] = entry
