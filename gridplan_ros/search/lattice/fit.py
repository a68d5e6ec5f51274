"""The *fit bits*: for each state whether the body fits, and for each primitive whether it is clear.

A fit tile holds 64 x 64 nodes as [plane, row], with a bit for each column. Plane h is for heading
h, and plane HEADINGS + p for primitive p, at the node that it starts from. The bits are exact: each
plane is the map's solid cells, dilated by the cells that the body sweeps, 64 nodes at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import NO_CELLS, ONE, Index
from gridplan_ros.robots.clear_cells import Blocks, blocks_between, is_set, rim, take_cell
from gridplan_ros.search.lattice.moves import node_cell
from gridplan_ros.search.lattice.tiles import MISSING, Tiles, has_tile

FIT_SHIFT = 6
FIT_TILE = 1 << FIT_SHIFT  # nodes
LAST_BIT = np.uint64(FIT_TILE - 1)


class Dilation(NamedTuple):
    """A mask for each plane, as look-ups in a table of the cells round a tile.

    The table is [level, column phase, word, row phase, row], where a cell's phase is its place
    between two nodes. A bit of level l says that one of 2 ** l cells from there upwards is marked,
    so that two look-ups cover any run of cells in a column.
    """

    pitch: int
    margin: int  # nodes round the tile
    levels: int
    words: int
    rows: int
    runs: NDArray[np.int64]  # rows of the plane, two places in the table, and a shift


def dilation_of(masks: list[NDArray[np.int64]], pitch: int) -> Dilation:
    """From each plane's `swept_runs`, about cell (0, 0)."""
    plane = np.repeat(np.arange(len(masks)), [len(mask) for mask in masks])
    runs = np.concatenate(masks)
    margin = int(abs(runs).max()) // pitch + 2
    column, first, last = runs.T + node_cell(pitch, margin)
    level = np.frexp(last - first + 1)[1].astype(np.int64) - 1
    rows = FIT_TILE + 2 * margin
    words = rows // FIT_TILE + 2
    shape = int(level.max()) + 1, pitch, words, pitch, rows
    word, shift = np.divmod(column // pitch, FIT_TILE)
    places = [
        np.ravel_multi_index((level, column % pitch, word, row % pitch, row // pitch), shape)
        for row in (first, last + 1 - 2**level)
    ]
    return Dilation(pitch, margin, shape[0], words, rows, np.column_stack([plane, *places, shift]))


@kernel
def make_fit_tile(
    planes: NDArray[np.uint64],
    tile: Index,
    body: tuple[Dilation, Blocks],
    axle: tuple[Dilation, Blocks],
) -> None:
    """Each of `body` and `axle` is its masks, and the cells that it may touch."""
    planes[:] = NO_CELLS
    _dilate(planes, tile, *body)
    _dilate(planes, tile, *axle)
    pitch = axle[0].pitch
    for j in range(FIT_TILE):
        free = NO_CELLS  # deep in an obstacle, no rim is near
        row = node_cell(pitch, tile[1] * FIT_TILE + j)
        for i in range(FIT_TILE):
            column = node_cell(pitch, tile[0] * FIT_TILE + i)
            free |= np.uint64(is_set(axle[1], column, row)) << np.uint64(i)
        for plane in range(len(planes)):
            planes[plane, j] = free & ~planes[plane, j]


@kernel
def _dilate(planes: NDArray[np.uint64], tile: Index, dilation: Dilation, allowed: Blocks) -> None:
    pitch = dilation.pitch
    table = np.empty((dilation.levels, pitch, dilation.words, pitch, dilation.rows), np.uint64)
    if not _mark_rims(table[0], tile, dilation, allowed):
        return
    for level in range(1, dilation.levels):
        _double(table[level - 1], table[level], 1 << (level - 1))
    flat = table.ravel()
    next_word = pitch * dilation.rows
    for k in range(len(dilation.runs)):
        plane, low, high = dilation.runs[k, 0], dilation.runs[k, 1], dilation.runs[k, 2]
        shift = np.uint64(dilation.runs[k, 3])
        target = planes[plane]
        low_here, low_next = flat[low:], flat[low + next_word :]
        high_here, high_next = flat[high:], flat[high + next_word :]
        for j in range(len(target)):
            target[j] |= _spliced(low_here[j] | high_here[j], low_next[j] | high_next[j], shift)


@inlined
def _mark_rims(level: NDArray[np.uint64], tile: Index, dilation: Dilation, allowed: Blocks) -> bool:
    """Fill the table's level 0, and say whether it has any cell."""
    level[:] = NO_CELLS
    pitch = np.uint32(dilation.pitch)
    left = (tile[0] * FIT_TILE - dilation.margin) * dilation.pitch
    bottom = (tile[1] * FIT_TILE - dilation.margin) * dilation.pitch
    side = dilation.rows * dilation.pitch
    found = False
    for y in blocks_between(allowed, 0, bottom, bottom + side):
        for x in blocks_between(allowed, 1, left, left + side):
            cells = rim(allowed, x, y)
            while cells:
                column, row, cells = take_cell(cells, x, y)
                if 0 <= column - left < side and 0 <= row - bottom < side:
                    i, column_phase = divmod(np.uint32(column - left), pitch)
                    j, row_phase = divmod(np.uint32(row - bottom), pitch)
                    bit = ONE << (np.uint64(i) & LAST_BIT)
                    level[column_phase, i >> FIT_SHIFT, row_phase, j] |= bit
                    found = True
    return found


@inlined
def _double(lower: NDArray[np.uint64], upper: NDArray[np.uint64], cells: int) -> None:
    pitch, words, _, rows = lower.shape
    for column_phase in range(pitch):
        for word in range(words):
            for row_phase in range(pitch):
                rise, phase_above = divmod(row_phase + cells, pitch)
                own = lower[column_phase, word, row_phase]
                above = lower[column_phase, word, phase_above, rise:]
                target = upper[column_phase, word, row_phase]
                for j in range(len(above)):
                    target[j] = own[j] | above[j]
                for j in range(len(above), rows):
                    target[j] = own[j]


@inlined
def _spliced(low: np.uint64, high: np.uint64, shift: np.uint64) -> np.uint64:
    """The 64 bits from bit `shift` of `low` on."""
    return low >> shift | high << ONE << (LAST_BIT - shift)


@inlined
def fit_slot(fit: Tiles, x: int, y: int) -> int:
    """The slot of a node's tile, which must be on the map."""
    return int(fit.slot[np.uint64(y >> FIT_SHIFT), np.uint64(x >> FIT_SHIFT)])


@inlined
def fit_bit(fit: Tiles, slot: int, plane: int, x: int, y: int) -> bool:
    """One node's bit."""
    word = fit.data[np.uint64(slot), np.uint64(plane), np.uint64(y) & LAST_BIT]
    return bool(word >> (np.uint64(x) & LAST_BIT) & ONE)


@inlined
def fit_row(fit: Tiles, plane: int, x: int, y: int) -> np.uint64:
    """The bits of 64 nodes from (x, y) on. They are 0 off the map, and in a missing tile."""
    shift = np.uint64(x) & LAST_BIT
    high = _word(fit, plane, x + FIT_TILE, y) if shift else NO_CELLS
    return _spliced(_word(fit, plane, x, y), high, shift)


@inlined
def _word(fit: Tiles, plane: int, x: int, y: int) -> np.uint64:
    if not has_tile(fit, x >> FIT_SHIFT, y >> FIT_SHIFT) or fit_slot(fit, x, y) == MISSING:
        return NO_CELLS
    slot = np.uint64(fit_slot(fit, x, y))
    return np.uint64(fit.data[slot, np.uint64(plane), np.uint64(y) & LAST_BIT])
