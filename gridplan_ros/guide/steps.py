"""What a guide is told of each step: its two patches, the gates between them, and the straight way.

A tile cell cannot show that of two corridors in it one is narrow, or where its door is. These can.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.frontier import STRAIGHT, octile
from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.regions import ALL_CELLS, Regions, block_in, regions_in
from gridplan_ros.guide.features import (
    CROSSINGS,
    EXTRA,
    GATE_AT,
    GATE_EXTRA,
    GROUND,
    ROOM,
    WIDTH,
    TileFeatures,
)
from gridplan_ros.guide.patches import LAYERS, PatchGraph, beside, count_to, opposite

SAMPLES = 5  # along the straight way

# Guide files state these names, so they are part of the format. An *extra* is a cost per length,
# less 1. A straight step has one way, through one gate. A diagonal one has up to two ways, each
# through two gates and a patch between them.
FACTS = (
    "length",  # in tile cells
    "shortcut",  # the share of that octile length that the straight line saves
    "diagonal",
    "scale",  # 1 / the tile cell's width in blocks
    *(f"{end}_{fact}" for end in ("from", "to") for fact in GROUND),
    "detour",  # the share that going through the gates of the best way adds to the length
    "near_gate_extra",
    "far_gate_extra",
    "gate_width",  # of the narrower gate
    "gate_crossings",
    "between_extra",
    "between_room",
    "other_detour",  # of a diagonal's second way, or 0
    "other_gate_extra",
    "other_gate_width",
    *(f"line_{k}_extra" for k in range(SAMPLES)),
    "line_walls",  # the share of those samples whose blocks have a blocked cell
)
FROM, TO, DETOUR, OTHER_DETOUR, LINE = map(
    FACTS.index, ("from_area", "to_area", "detour", "other_detour", "line_0_extra")
)
FACT_COUNT = len(FACTS)
GROUND_FACTS = len(GROUND)
SHORTEST = 1e-3  # tile cells
MOST_DETOUR = 3.0


class _Way(NamedTuple):
    price: float  # only to rank ways by
    detour: float
    near_extra: float
    far_extra: float
    width: float
    crossings: float
    between: np.int64  # a patch, or -1


NO_WAY = _Way(math.inf, 0.0, 0.0, 0.0, 0.0, 0.0, np.int64(-1))


class _Gate(NamedTuple):
    x: float
    y: float
    extra: float
    width: float
    crossings: float


@kernel
def step_facts(features: TileFeatures, graph: PatchGraph, regions: Regions) -> NDArray[np.float32]:
    """By [step, fact]."""
    facts = np.empty((len(graph.length), FACT_COUNT), np.float32)
    for step in range(len(facts)):
        _describe(features, graph, regions, step, facts[step])
    return facts


@inlined
def _describe(
    features: TileFeatures, graph: PatchGraph, regions: Regions, step: int, row: NDArray[np.float32]
) -> None:
    a, b = graph.origin[2 * step], graph.origin[2 * step + 1]
    k = int(np.uint32(graph.slot[2 * step]) // np.uint32(graph.size * graph.size))
    ground = features.ground
    length = max(graph.length[step], SHORTEST)
    dx = graph.place[b, 0] - graph.place[a, 0]
    dy = graph.place[b, 1] - graph.place[a, 1]
    row[0] = length
    row[1] = 1 - math.sqrt(dx * dx + dy * dy) / length
    row[2] = k >= STRAIGHT
    row[3] = 1 / features.window.scale
    for fact in range(GROUND_FACTS):
        row[FROM + fact] = ground[a, fact]
        row[TO + fact] = ground[b, fact]

    if k < STRAIGHT:
        gate = _gate(features, a, b, k)
        best, other = _way(graph, (a, -1, b), (gate, gate), length), NO_WAY
    else:
        best, other = _diagonal_ways(features, graph, (a, b), k, length)
    extra = (ground[a, EXTRA] + ground[b, EXTRA]) / 2
    row[DETOUR] = best.detour
    row[DETOUR + 1] = best.near_extra
    row[DETOUR + 2] = best.far_extra
    row[DETOUR + 3] = best.width
    row[DETOUR + 4] = best.crossings
    row[DETOUR + 5] = ground[best.between, EXTRA] if best.between >= 0 else extra
    row[DETOUR + 6] = ground[best.between, ROOM] if best.between >= 0 else 0
    row[OTHER_DETOUR] = other.detour
    row[OTHER_DETOUR + 1] = (other.near_extra + other.far_extra) / 2
    row[OTHER_DETOUR + 2] = other.width

    window = features.window
    walls = 0
    for sample in range(SAMPLES):
        share = (sample + 0.5) / SAMPLES
        column = window.x + int((graph.place[a, 0] + share * dx) * window.scale)
        line = window.y + int((graph.place[a, 1] + share * dy) * window.scale)
        block = block_in(regions.stride, column, line)
        weight = np.float32(2 + 2 * extra)  # where there is no region, or none that is cheaper
        for region in regions_in(regions, block):
            weight = min(weight, regions.weight[region])
        row[LINE + sample] = weight - 1
        walls += regions.free[np.uint64(block)] != ALL_CELLS
    row[LINE + SAMPLES] = walls / SAMPLES


@inlined
def _diagonal_ways(
    features: TileFeatures, graph: PatchGraph, ends: tuple[int, int], k: int, length: float
) -> tuple[_Way, _Way]:
    """The two best."""
    a, b = ends
    best = other = NO_WAY
    for turn in range(2):
        first, second = k - STRAIGHT + turn, k - STRAIGHT + 1 - turn
        layers = graph.touched[a, first]
        for layer in range(count_to(layers)):
            between = beside(graph.size, a, first) + layer
            if layers >> layer & graph.touched[between, second] >> b % LAYERS & 1:
                gates = _gate(features, a, between, first), _gate(features, between, b, second)
                way = _way(graph, (a, between, b), gates, length)
                if way.price < best.price:
                    best, other = way, best
                elif way.price < other.price:
                    other = way
    return best, other


@inlined
def _gate(features: TileFeatures, a: int, b: int, k: int) -> _Gate:
    """From a to b by STEPS[k]. The wider of their two sides also leads to other patches."""
    gates = features.gates
    is_own = gates[a, k, CROSSINGS] <= gates[b, opposite(k), CROSSINGS]
    patch = np.uint64(a if is_own else b)
    side = np.uint64(k if is_own else opposite(k))
    mass = gates[patch, side, WIDTH]
    return _Gate(
        np.float64(gates[patch, side, GATE_AT] / mass),
        np.float64(gates[patch, side, GATE_AT + 1] / mass),
        np.float64(gates[patch, side, GATE_EXTRA] / mass),
        np.float64(mass),
        np.float64(gates[patch, side, CROSSINGS]),
    )


@inlined
def _way(
    graph: PatchGraph, patches: tuple[int, int, int], gates: tuple[_Gate, _Gate], length: float
) -> _Way:
    a, between, b = patches
    near, far = gates
    through = octile(near.x - graph.place[a, 0], near.y - graph.place[a, 1])
    through += octile(far.x - near.x, far.y - near.y)
    through += octile(graph.place[b, 0] - far.x, graph.place[b, 1] - far.y)
    return _Way(
        through * (2 + near.extra + far.extra) - (near.width + far.width) / 2,
        min(through / length - 1, MOST_DETOUR),
        near.extra,
        far.extra,
        min(near.width, far.width),
        min(near.crossings, far.crossings),
        np.int64(between),
    )
