"""A world's sample: the channels, the formula's rates, and the lattice's true cost-to-go."""

from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gridplan_ros import GridMap
from gridplan_ros.base.jit import kernel
from gridplan_ros.base.limits import NO_LIMIT
from gridplan_ros.costmap.live_map import LiveMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.search.lattice.astar import Graph, Order, search, seed
from gridplan_ros.search.lattice.attempts import NO_STATES
from gridplan_ros.search.lattice.channels import Square
from gridplan_ros.search.lattice.edges import COARSE, COARSE_HEADINGS
from gridplan_ros.search.lattice.lattice import LatticeMap
from gridplan_ros.search.lattice.moves import HEADINGS
from gridplan_ros.search.lattice.rates import RATE_TILE
from gridplan_ros.search.lattice.search import LatticeSearch
from gridplan_ros.search.lattice.states import (
    EXPANDED,
    NEEDS_ROOM,
    PAGE,
    PAGES,
    States,
    clear,
    new_states,
    state_of,
    with_room,
)

from ..datasets import Samples
from .through_wavefront import GOALS, graph_table
from .worlds import SIDE, Values, random_ground, random_vehicle

TRIES = 16  # at goals, to find some that many states lead to
ENOUGH_STATES = 10_000
ODD_HEADING = 1.0  # coarse cells of cost, for standing in for a coarse heading next to it
WORLD = Square((0, 0), SIDE)
NO_ORDER = Order(NO_STATES, 0.0, 0.0, (0.0, 0.0), 0.0)


def world_sample(rng: Generator) -> Samples:
    """That of a generated vehicle on generated ground."""
    while True:
        values = random_vehicle(rng)
        sample = sample_of(rng, random_ground(rng, values), values)
        if sample:
            return sample


def sample_of(rng: Generator, world: GridMap, values: Values) -> Samples:
    """Arrays by [1, row, column, channel], and the graph. Costs are in coarse cells."""
    parameters = Parameters(**values)
    search_map = LiveMap(world, parameters, None).current
    lattice_map = LatticeSearch(parameters, None).lattice_map(search_map)
    levels = lattice_map.levels(WORLD)
    to_go = _costs_to_goals(rng, lattice_map)
    if len(to_go) < GOALS:
        return {}
    across = range(SIDE // RATE_TILE)
    slot, data = lattice_map.rates(product(across, across))
    rates = np.block([[data[slot[row, column]] for column in across] for row in across])
    sample = {
        "levels": np.moveaxis(levels, 0, -1),
        "rates": np.moveaxis(rates, 0, -1),
        "to_go": np.concatenate(to_go, -1).astype(np.float16),
        "graph": graph_table(lattice_map.lattice),
    }
    return {name: np.ascontiguousarray(array[None]) for name, array in sample.items()}


def _costs_to_goals(rng: Generator, lattice_map: LatticeMap) -> list[NDArray[np.float32]]:
    lattice = lattice_map.lattice
    fit = lattice_map.fit()
    graph = Graph(lattice_map.space.costmap, lattice.moves, lattice.pitch, lattice.steering, -1)
    words = np.concatenate(np.moveaxis(fit.data[fit.slot, :HEADINGS], 1, -1), 1)
    fits = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), -1, bitorder="little")
    choices = np.flatnonzero(fits.view(np.bool_))
    states = new_states(lattice.nodes, HEADINGS)
    found = []
    for choice in rng.choice(choices, TRIES) if len(choices) > ENOUGH_STATES else ():
        heading, y, x = np.unravel_index(choice, fits.shape)
        clear(states)
        seed(states, graph, NO_ORDER, np.array([[x, y, heading, 0.0, 0.0]]))
        stop = len(choices) + 1, NO_LIMIT
        while search(states, fit, graph, NO_ORDER, NO_STATES, stop)[0] == NEEDS_ROOM:
            states = with_room(states)
        if states.tally[EXPANDED] >= ENOUGH_STATES:
            found.append(pooled(states, COARSE * lattice.pitch, (SIDE, SIDE)))
        if len(found) == GOALS:
            break
    return found


@kernel
def pooled(states: States, side: int, shape: tuple[int, int]) -> NDArray[np.float32]:
    """By [row, column, coarse heading], the least cost of any state there, in coarse cells."""
    least = np.full((shape[0], shape[1], COARSE_HEADINGS), np.inf, np.float32)
    in_page = PAGE * PAGE * HEADINGS
    for number in range(in_page, states.tally[PAGES] * in_page):
        if states.g[number] < np.inf:
            x, y, heading = state_of(states, number)
            cost = abs(states.g[number]) / side + ODD_HEADING * (heading % 2)
            cell = least[y // COARSE, x // COARSE]
            for coarse in (heading // 2, (heading + 1) // 2 % COARSE_HEADINGS):
                cell[coarse] = min(cell[coarse], cost)
    return least
