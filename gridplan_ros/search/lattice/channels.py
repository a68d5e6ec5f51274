"""What a network is shown of a square of coarse cells: mostly, counts of their nodes' fit bits.

A count of 0 is shown as 0, and any other as FULL / 2 plus the count, because the step from no node
to one matters most. Bits are held as [plane, word, row], with a word for each 64 columns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.costs import COSTLIEST, Costmap
from gridplan_ros.costmap.regions import ALL_CELLS, NO_CELLS, ONE, Index
from gridplan_ros.search.lattice.edges import COARSE, EDGES
from gridplan_ros.search.lattice.fit import FIT_TILE, fit_row
from gridplan_ros.search.lattice.moves import HEADINGS, TURNS, Moves, node_cell
from gridplan_ros.search.lattice.steering import Steering
from gridplan_ros.search.lattice.tiles import Tiles

GROUPS = {
    "cost": 1,
    "steering": 3,  # the turning radius, whether it spins, and 1 over the penalty on reversing
    "fits": HEADINGS,
    "onward": HEADINGS,  # states from which it can go on forwards for HORIZON moves
    "hither": HEADINGS,  # states at which it can arrive after as many
    "primitives": HEADINGS * len(TURNS),
    "lanes": EDGES,
}
CHANNELS = sum(GROUPS.values())
COST, STEERING, FITS, ONWARD, HITHER, PRIMITIVES, LANES = np.cumsum([0, *GROUPS.values()])[:-1]

FULL = 2 * COARSE * COARSE  # the level that stands for 1
HORIZON = 24
RADIUS_LEVELS = 8  # for each coarse cell of turning radius
IN_WORD = FIT_TILE // COARSE
PAIRS = np.uint64(0x5555_5555_5555_5555)
NIBBLES = np.uint64(0x3333_3333_3333_3333)
BYTES = np.uint64(0x0F0F_0F0F_0F0F_0F0F)

Bits = NDArray[np.uint64]


class Square(NamedTuple):
    """In coarse cells."""

    corner: Index
    size: int


class Robot(NamedTuple):
    """The parts of its lattice that the channels depend on."""

    moves: Moves
    chains: NDArray[np.int64]
    pitch: int
    steering: Steering


@kernel
def levels_of(fit: Tiles, costmap: Costmap, robot: Robot, square: Square) -> NDArray[np.uint8]:
    """By [channel, row, column]. It reads the fit tiles within an edge's reach of the square."""
    levels = np.zeros((CHANNELS, square.size, square.size), np.uint8)
    _put_cost(levels[COST], costmap, robot.pitch, square)
    radius = robot.steering.radius / (COARSE * robot.pitch)
    levels[STEERING] = min(round(RADIUS_LEVELS * radius), 2 * FULL)
    levels[STEERING + 1] = 0 if radius else FULL
    levels[STEERING + 2] = math.ceil(FULL / robot.steering.reverse_factor)

    bits = _bits(fit.data.shape[1], square)
    for plane in range(len(bits)):
        _keep(bits[plane], fit, plane, square, (0, 0))
    onward = _lasting(bits, fit, robot.moves, square, 1)
    hither = _lasting(bits, fit, robot.moves, square, -1)
    for heading in range(HEADINGS):
        _count(levels[FITS + heading], bits[heading])
        _count(levels[ONWARD + heading], onward[heading])
        _count(levels[HITHER + heading], hither[heading])
    for primitive in range(len(bits) - HEADINGS):
        _count(levels[PRIMITIVES + primitive], bits[HEADINGS + primitive])

    lanes = _bits(EDGES, square)
    for k in range(len(robot.chains)):
        link = robot.chains[k]
        _keep(lanes[link[0]], fit, link[1], square, (link[2], link[3]))
    for edge in range(EDGES):
        _count(levels[LANES + edge], lanes[edge])
    return levels


@kernel
def _put_cost(levels: NDArray[np.uint8], costmap: Costmap, pitch: int, square: Square) -> None:
    """That of a node in the middle of each coarse cell."""
    height, width = costmap.cost.shape
    for y in range(square.size):
        row = node_cell(pitch, (square.corner[1] + y) * COARSE + COARSE // 2)
        for x in range(square.size):
            column = node_cell(pitch, (square.corner[0] + x) * COARSE + COARSE // 2)
            if 0 <= row < height and 0 <= column < width:
                levels[y, x] = FULL - FULL * min(costmap.cost[row, column], COSTLIEST) // COSTLIEST


@kernel
def _bits(planes: int, square: Square) -> Bits:
    """Set all over the square."""
    nodes = square.size * COARSE
    bits = np.full((planes, -(-nodes // FIT_TILE), nodes), ALL_CELLS)
    bits[:, -1] = ALL_CELLS >> np.uint64(-nodes % FIT_TILE)
    return bits


@kernel
def _keep(bits: Bits, fit: Tiles, plane: int, square: Square, offset: Index) -> None:
    """Clear each node's bit unless a fit plane is set at this offset from it."""
    left = square.corner[0] * COARSE + offset[0]
    bottom = square.corner[1] * COARSE + offset[1]
    for word in range(bits.shape[0]):
        for row in range(bits.shape[1]):
            if bits[word, row]:
                bits[word, row] &= fit_row(fit, plane, left + word * FIT_TILE, bottom + row)


@kernel
def _lasting(bits: Bits, fit: Tiles, moves: Moves, square: Square, sense: int) -> Bits:
    """By heading, the states that start HORIZON moves of this sense, or fewer that leave."""
    _, words, rows = bits.shape
    clear = _bits(moves.size, square)
    for number, move in enumerate(moves.ravel()):
        plane = HEADINGS + move["primitive"]
        if move["sense"] == sense or move["length"] == 0:
            offset = (0, 0) if move["sense"] > 0 else (int(move["dx"]), int(move["dy"]))
            _keep(clear[number], fit, plane, square, offset)
    outside = ~_bits(1, square)[0, :, 0]
    before = np.full((HEADINGS, words + 2, rows + 2 * FIT_TILE), ALL_CELLS)
    after = before.copy()
    for _ in range(HORIZON):
        for heading in range(HEADINGS):
            for word in range(words):
                target = after[heading, word + 1, FIT_TILE:-FIT_TILE]
                target[:] = outside[word]
                for k in range(moves.shape[1]):
                    move = moves[heading, k]
                    if move["sense"] == sense or move["length"] == 0:
                        own = clear[heading * moves.shape[1] + k, word]
                        _add_move(target, own, before[move["heading"]], word, move)
        before, after = after, before
    return before[:, 1:-1, FIT_TILE:-FIT_TILE].copy()


@inlined
def _add_move(target: Bits, clear: Bits, ends: Bits, word: int, move: np.void) -> None:
    """Set the states from which the move is clear and leads to one of `ends`, which are padded."""
    first, shift = divmod((word + 1) * FIT_TILE + move["dx"], FIT_TILE)
    low = ends[first, FIT_TILE + move["dy"] :]
    high = ends[first + 1, FIT_TILE + move["dy"] :]
    down = np.uint64(shift)
    up = np.uint64(FIT_TILE - 1 - shift)
    for row in range(len(target)):
        target[row] |= clear[row] & (low[row] >> down | high[row] << ONE << up)


@kernel
def _count(levels: NDArray[np.uint8], bits: Bits) -> None:
    for word in range(bits.shape[0]):
        for y in range(len(levels)):
            even = odd = NO_CELLS  # a byte for each of every other coarse cell
            for row in range(y * COARSE, (y + 1) * COARSE):
                pairs = bits[word, row] - (bits[word, row] >> ONE & PAIRS)
                fours = (pairs & NIBBLES) + (pairs >> np.uint64(2) & NIBBLES)
                even += fours & BYTES
                odd += fours >> np.uint64(COARSE) & BYTES
            target = levels[y, word * IN_WORD : (word + 1) * IN_WORD]
            for x in range(len(target) if even | odd else 0):
                count = np.uint8((odd if x & 1 else even) >> np.uint64(x // 2 * 8))
                target[x] = count + FULL // 2 * (count > 0)
