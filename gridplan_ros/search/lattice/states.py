"""What a search over position and heading remembers. It takes memory by the page, as it spreads."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import NODE_BITS
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import Index
from gridplan_ros.errors import PlanningError
from gridplan_ros.search.lattice.moves import State

PAGE_SHIFT = 3
PAGE = 1 << PAGE_SHIFT  # nodes along its side
FIRST_PAGES = 256
FIRST_HEAP = 1 << 15
KEPT_PAGES = 4096  # a search that took more gives its memory back
MOST_MOVES = 16

# The counts of `States.tally`.
PAGES = 0
QUEUED = 1
EXPANDED = 2

# Why a search kernel returned. After the last two it goes on where it was, once they are seen to.
FOUND = 0
EXHAUSTED = 1
STOPPED = 2  # at its budget, or by the limit
NEEDS_ROOM = 3
NEEDS_TILE = 4

Outcome = tuple[int, int, int]  # one of those, and then a state's number or a tile's index


class States(NamedTuple):
    """A state's number is its page, row, column and heading, in bits. Page 0 is all unreached."""

    heading_bits: int
    page_of: NDArray[np.int32]  # by the page's row and column
    place: NDArray[np.int32]  # by page: its column and row
    g: NDArray[np.float32]  # by state: above 0 while it is queued, and negated once expanded
    move: NDArray[np.uint8]  # by state: the move that reached it
    sense: NDArray[np.int8]  # by state: that of the last move with any length
    heap: NDArray[np.int64]
    tally: NDArray[np.int64]


def new_states(size: Index, headings: int) -> States:
    """For this many columns and rows. `headings` is a power of two."""
    heading_bits = headings.bit_length() - 1
    page_of = np.zeros((size[1] // PAGE + 1, size[0] // PAGE + 1), np.int32)
    count = FIRST_PAGES * PAGE * PAGE << heading_bits
    g = np.empty(count, np.float32)
    g[: count // FIRST_PAGES] = np.inf
    return States(
        heading_bits,
        page_of,
        place=np.empty((FIRST_PAGES, 2), np.int32),
        g=g,
        move=np.empty(count, np.uint8),
        sense=np.empty(count, np.int8),
        heap=np.empty(FIRST_HEAP, np.int64),
        tally=np.array([1, 0, 0]),
    )


def with_room(states: States, more: int = MOST_MOVES) -> States:
    """The same states, in arrays that have room for this many more."""
    while states.tally[QUEUED] + more >= len(states.heap):
        states = states._replace(heap=_doubled(states.heap))
    while min(states.tally[PAGES] + more, states.page_of.size + 1) > len(states.place):
        if 2 * len(states.g) > NODE_BITS + 1:
            raise PlanningError(f"the search took over {len(states.g):,} poses, and was given up")
        names = "place", "g", "move", "sense"
        states = states._replace(**{name: _doubled(getattr(states, name)) for name in names})
    return states


def _doubled(array: NDArray[Any]) -> Any:
    longer = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@kernel
def clear(states: States) -> None:
    """Forget the last search."""
    for page in range(1, states.tally[PAGES]):
        states.page_of[states.place[page, 1], states.place[page, 0]] = 0
    states.tally[PAGES] = 1
    states.tally[QUEUED] = 0
    states.tally[EXPANDED] = 0


@inlined
def lacks_room(states: States) -> bool:
    """Whether one more expansion might not fit."""
    pages = min(states.tally[PAGES] + MOST_MOVES, states.page_of.size + 1)
    return bool(states.tally[QUEUED] + MOST_MOVES >= len(states.heap) or pages > len(states.place))


@inlined
def in_bounds(states: States, x: int, y: int) -> bool:
    """Whether a node has a place in the table of pages."""
    rows, columns = states.page_of.shape
    return bool(0 <= x < columns * PAGE and 0 <= y < rows * PAGE)


@inlined
def number_of(states: States, state: State) -> np.uint64:
    """The number of a state that is in bounds. It is on page 0 if its page has not been reached."""
    x, y, heading = state
    page = states.page_of[np.uint64(y >> PAGE_SHIFT), np.uint64(x >> PAGE_SHIFT)]
    node = (page << PAGE_SHIFT | y & PAGE - 1) << PAGE_SHIFT | x & PAGE - 1
    return np.uint64(node << states.heading_bits | heading)


@inlined
def cost_of(states: States, state: State) -> float:
    """The least found so far. It is infinite if the state has not been reached."""
    if not in_bounds(states, state[0], state[1]):
        return math.inf
    return float(abs(states.g[number_of(states, state)]))


@inlined
def reached(states: States, state: State) -> np.uint64:
    """The number of a state that is in bounds, on a page that is new if need be."""
    column, row = state[0] >> PAGE_SHIFT, state[1] >> PAGE_SHIFT
    if not states.page_of[np.uint64(row), np.uint64(column)]:
        page = states.tally[PAGES]
        states.tally[PAGES] += 1
        states.page_of[row, column] = page
        states.place[page, 0], states.place[page, 1] = column, row
        size = PAGE * PAGE << states.heading_bits
        states.g[page * size : (page + 1) * size] = np.inf
    return number_of(states, state)


@inlined
def state_of(states: States, number: int) -> State:
    """The inverse of `number_of`."""
    node = number >> states.heading_bits
    page = np.uint64(node >> 2 * PAGE_SHIFT)
    x = states.place[page, 0] << PAGE_SHIFT | node & PAGE - 1
    y = states.place[page, 1] << PAGE_SHIFT | node >> PAGE_SHIFT & PAGE - 1
    return x, y, number & (1 << states.heading_bits) - 1
