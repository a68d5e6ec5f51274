"""The coarse graph of the wavefront: cells of 4 x 4 nodes, 8 headings, and 5 edges out of each.

Coarse heading H is the lattice's heading 2 H. Each edge stands for a chain of primitives.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.search.lattice.moves import (
    DIRECTIONS,
    HEADINGS,
    NO_PIECE,
    TURNS,
    Moves,
    Primitive,
    move_table,
)
from gridplan_ros.search.lattice.steering import Steering

COARSE = 4  # nodes along the side of a coarse cell
COARSE_HEADINGS = 8
EDGE_NAMES = ("straight", "turn_left", "turn_right", "shift_left", "shift_right")
EDGES = COARSE_HEADINGS * len(EDGE_NAMES)  # edge 5 H + e is EDGE_NAMES[e] out of heading H
LEAST_SHIFT = 0.7 * COARSE  # nodes sideways


class CoarseGraph(NamedTuple):
    """Its moves are in coarse cells, but their lengths and middles in the map's."""

    moves: Moves
    chains: NDArray[np.int64]  # rows of an edge, a fit plane, and where in nodes that is read
    reach: int  # the most coarse cells that an edge spans along an axis


def coarse_graph(primitives: list[Primitive], steering: Steering, pitch: int) -> CoarseGraph:
    """The edges for a lattice."""
    edges: list[Primitive] = []
    links = []
    for heading in range(0, HEADINGS, 2):
        left, right = ([2], [-2]) if steering.radius else ([1, 1], [-1, -1])
        shifts = [_shift(primitives, heading, side) for side in (1, -1)]
        for turns in ([0] * COARSE, left, right, *shifts):
            numbers = _chain(primitives, heading, turns)
            end = 0j
            for number in numbers:
                links.append((len(edges), HEADINGS + number, round(end.real), round(end.imag)))
                end += complex(*primitives[number].end[:2])
            edges.append(_edge([primitives[number] for number in numbers], end))
    reach = max(max(abs(edge.end[0]), abs(edge.end[1])) for edge in edges)
    return CoarseGraph(move_table(edges, steering, COARSE * pitch), np.array(links), reach)


def _chain(primitives: list[Primitive], heading: int, turns: list[int]) -> list[int]:
    numbers = []
    for turn in turns:
        numbers.append(heading * len(primitives) // HEADINGS + TURNS.index(turn))
        heading = (heading + turn) % HEADINGS
    return numbers


def _shift(primitives: list[Primitive], heading: int, side: int) -> list[int]:
    """The turns of the shortest S that ends a coarse cell to one side."""
    direction = DIRECTIONS[heading] / abs(DIRECTIONS[heading])
    turns = [side, -side]
    while True:
        end = sum(complex(*primitives[k].end[:2]) for k in _chain(primitives, heading, turns))
        if min(abs((way / direction).imag) for way in (end, _snapped(end))) >= LEAST_SHIFT:
            return turns
        turns.insert(1, 0)


def _snapped(nodes: complex) -> complex:
    return COARSE * complex(round(nodes.real / COARSE), round(nodes.imag / COARSE))


def _edge(chain: list[Primitive], end: complex) -> Primitive:
    snapped = _snapped(end)
    stretch = abs(snapped) / abs(end) if snapped else 1.0
    piece = stretch * sum(link.length for link in chain), sum(link.turn for link in chain)
    state = round(snapped.real / COARSE), round(snapped.imag / COARSE), chain[-1].end[2] // 2
    return Primitive(chain[0].heading // 2, state, (piece, NO_PIECE, NO_PIECE))
