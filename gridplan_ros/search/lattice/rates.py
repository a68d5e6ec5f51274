"""The formula that rates the wavefront's edges. A *rate* is a factor on an edge's cost.

An edge's *lanes* are the nodes of its coarse cell from which its whole chain of primitives is
clear. It costs more the fewer it has. With none, the lattice may still get through another way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.costs import COSTLIEST, Costmap
from gridplan_ros.costmap.regions import ALL_CELLS, NO_CELLS, Index
from gridplan_ros.robots.bits import bit_count
from gridplan_ros.search.lattice.edges import (
    COARSE,
    COARSE_HEADINGS,
    EDGE_NAMES,
    EDGES,
    CoarseGraph,
)
from gridplan_ros.search.lattice.fit import FIT_TILE, fit_row
from gridplan_ros.search.lattice.moves import HEADINGS, node_cell
from gridplan_ros.search.lattice.tiles import Tiles

RATE_SHIFT = 5
RATE_TILE = 1 << RATE_SHIFT  # coarse cells; a rate tile is [edge, row, column]
RATE_UNIT = 64  # a rate of 1, as it is stored
CLOSED = 0xFFFF  # stands for an infinite rate

IN_WORD = FIT_TILE // COARSE  # coarse cells
MOST_LANES = COARSE * COARSE
KINDS = len(EDGE_NAMES)
NIBBLE = np.uint64(0xF)


class RateFormula(NamedTuple):
    """Its constants."""

    few_lanes: float = 0.7  # extra, for an edge with one lane
    no_lane: float = 9.0  # the factor with none, if the body fits along it at about its headings
    no_spin: float = 30.0  # the same for a spin
    last_resort: float = 12.0  # a further factor if it fits there only at other headings
    mean_share: float = 0.3  # a cell's weight lies this far from its least to its mean


@kernel
def make_rate_tile(
    rates: NDArray[np.uint16],
    tile: Index,
    fit: Tiles,
    lattice: tuple[CoarseGraph, int],
    costmap: Costmap,
    formula: RateFormula,
) -> None:
    """It reads the fit tiles within the graph's reach of the tile."""
    graph, pitch = lattice
    margin = graph.reach
    corner = tile[0] * RATE_TILE - margin, tile[1] * RATE_TILE - margin
    headings = _headings_that_fit(fit, corner, RATE_TILE + 2 * margin)
    weights = _weights(costmap, pitch, corner, headings, formula.mean_share)
    lanes = _lanes(fit, graph.chains, tile)
    for edge in range(EDGES):
        heading = edge // KINDS
        move = graph.moves[heading, edge % KINDS]
        middle_x = margin + round(move["middle_x"] / (COARSE * pitch))
        middle_y = margin + round(move["middle_y"] / (COARSE * pitch))
        end_x, end_y = margin + move["dx"], margin + move["dy"]
        first, last = _about(heading), _about(move["heading"])
        is_spin = move["length"] == 0
        no_lane = np.float32(formula.no_spin if is_spin else formula.no_lane)
        last_resort = np.float32(no_lane * formula.last_resort)
        per_lane = np.float32(formula.few_lanes / (MOST_LANES - 1))
        for y in range(RATE_TILE):
            here, at_end = headings[y + margin, margin:], headings[y + end_y, end_x:]
            halfway = headings[y + middle_y, middle_x:]
            from_weight, to_weight = weights[y + margin, margin:], weights[y + end_y, end_x:]
            by_weight = weights[y + middle_y, middle_x:]
            counts, target = lanes[edge, y], rates[edge, y]
            for x in range(len(target)):
                is_near = (here[x] & first != 0) & (at_end[x] & last != 0)
                is_near &= halfway[x] & (first | last) != 0
                is_open = (here[x] != 0) & (at_end[x] != 0) & (halfway[x] != 0)
                factor = np.float32(1) + per_lane * np.float32(MOST_LANES - counts[x])
                factor = factor if counts[x] else no_lane if is_near else last_resort
                weight = from_weight[x] + by_weight[x] + by_weight[x] + to_weight[x]
                weight = np.float32(RATE_UNIT) if is_spin else weight * np.float32(RATE_UNIT / 4)
                rate = min(factor * weight, np.float32(CLOSED - 1))
                target[x] = np.int32(rate) if is_open | (counts[x] != 0) else CLOSED


@inlined
def _about(heading: int) -> np.uint16:
    """As bits, the lattice's three headings that are nearest to a coarse one."""
    before = (2 * heading - 1) % HEADINGS
    return np.uint16(1 << before | 3 << 2 * (heading % COARSE_HEADINGS))


@kernel
def _headings_that_fit(fit: Tiles, corner: Index, side: int) -> NDArray[np.uint16]:
    """By coarse cell, a bit for each heading at which the body fits on one of its nodes."""
    headings = np.zeros((side, side + IN_WORD), np.uint16)
    for y in range(side):
        for x in range(0, side, IN_WORD):
            target = headings[y, x:]
            for heading in range(HEADINGS):
                word = NO_CELLS
                for row in range((corner[1] + y) * COARSE, (corner[1] + y + 1) * COARSE):
                    word |= fit_row(fit, heading, (corner[0] + x) * COARSE, row)
                for k in range(IN_WORD if word else 0):
                    target[k] |= np.uint16(word >> np.uint64(COARSE * k) & NIBBLE != 0) << heading
    return headings


@kernel
def _weights(
    costmap: Costmap, pitch: int, corner: Index, headings: NDArray[np.uint16], mean_share: float
) -> NDArray[np.float32]:
    """By coarse cell, the cost of a unit of length."""
    side = len(headings)
    height, width = costmap.cost.shape
    weights = np.full((side, side), 1 + costmap.penalty[COSTLIEST], np.float32)
    for y in range(side):
        for x in range(side):
            if not headings[y, x]:
                continue
            least = COSTLIEST
            total = 0
            for j in range(COARSE):
                row = min(node_cell(pitch, (corner[1] + y) * COARSE + j), height - 1)
                for i in range(COARSE):
                    column = min(node_cell(pitch, (corner[0] + x) * COARSE + i), width - 1)
                    cost = min(costmap.cost[np.uint64(row), np.uint64(column)], COSTLIEST)
                    least = min(least, cost)
                    total += cost
            weights[y, x] = (
                1 + costmap.penalty[int(least + mean_share * (total / MOST_LANES - least))]
            )
    return weights


@kernel
def _lanes(fit: Tiles, chains: NDArray[np.int64], tile: Index) -> NDArray[np.uint8]:
    """By edge and coarse cell, how many there are."""
    nodes = RATE_TILE * COARSE
    words = nodes // FIT_TILE
    clear = np.full((EDGES, nodes, words), ALL_CELLS)
    for k in range(len(chains)):
        edge, plane = chains[k, 0], chains[k, 1]
        left, bottom = tile[0] * nodes + chains[k, 2], tile[1] * nodes + chains[k, 3]
        for row in range(nodes):
            for word in range(words):
                if clear[edge, row, word]:
                    clear[edge, row, word] &= fit_row(
                        fit, plane, left + word * FIT_TILE, bottom + row
                    )
    lanes = np.empty((EDGES, RATE_TILE, RATE_TILE), np.uint8)
    for edge in range(EDGES):
        for y in range(RATE_TILE):
            for word in range(words):
                for k in range(IN_WORD):
                    count = 0
                    for j in range(COARSE):
                        bits = clear[edge, y * COARSE + j, word]
                        count += bit_count(bits >> np.uint64(COARSE * k) & NIBBLE)
                    lanes[edge, y, word * IN_WORD + k] = count
    return lanes
