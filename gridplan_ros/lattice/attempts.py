"""One query's search of a lattice: a cheap attempt first, and harder ones while those stall."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.collision.polygon import Rules
from gridplan_ros.costmap.regions import Index
from gridplan_ros.lattice.astar import Graph, Order, best_meeting, search, seed, track_to
from gridplan_ros.lattice.edges import COARSE
from gridplan_ros.lattice.ends import Roots
from gridplan_ros.lattice.joins import Effort, Joiner, grow, track_of_join
from gridplan_ros.lattice.lattice import LatticeMap
from gridplan_ros.lattice.states import (
    EXHAUSTED,
    EXPANDED,
    FOUND,
    KEPT_PAGES,
    NEEDS_ROOM,
    NEEDS_TILE,
    QUEUED,
    Outcome,
    States,
    clear,
    new_states,
    state_of,
    with_room,
)
from gridplan_ros.lattice.tiles import Tiles
from gridplan_ros.lattice.tracks import Track, backwards, extended
from gridplan_ros.lattice.wavefront import EVERYWHERE, Aim, corridor_along, seed_wavefront, spread
from gridplan_ros.limits import Stopwatch
from gridplan_ros.plan import Stats

UNLIMITED = 1 << 62


class Attempt(NamedTuple):
    """How hard to try."""

    effort: Effort  # at the ends
    from_goal: int  # states that the exact search from the goal expands
    budget: int  # states that the search from the start may expand, for each pitch of the way
    boldness: float  # a factor on the cost-to-go's weight
    slack: float  # the wavefront covers paths up to this factor on the best
    in_corridor: bool  # whether it first keeps near the disc's path


ATTEMPTS = (
    Attempt(Effort(1, 4), 400, 15, 1.0, 1.05, True),
    Attempt(Effort(40, 4), 2_000, 100, 1.2, 1.3, False),
    Attempt(Effort(400, 6), 10_000, UNLIMITED, 1.5, 3.0, False),
)
LEAST_WAY = 100  # pitches that any way counts as, for the budget
CROWDING = 0.3  # pitches
CORRIDOR = 2.0  # in `Steering.size`, to either side
CORRIDOR_DETOUR = 1.2  # times the disc's cost; a dearer way in the corridor may not be the best
MANOEUVRE = 5.0  # in `Steering.size`: the cost of turning round


class DiscPath(NamedTuple):
    """The path of the disc inside the body, which no vehicle's is much cheaper than. In cells."""

    corners: NDArray[np.float64]
    costs: NDArray[np.float64]  # running


class Tree(NamedTuple):
    """An end's ways to the lattice."""

    joiner: Joiner
    branches: NDArray[np.float64]
    joins: NDArray[np.float64]


class Weights(NamedTuple):
    """On the two estimates of the cost-to-go."""

    wavefront: float  # 0 for none
    distance: float


@dataclass
class Workspace:
    """The memory of one query's three searches."""

    forward: States
    back: States
    wave: States

    @classmethod
    def for_nodes(cls, nodes: Index) -> "Workspace":
        """For a lattice with this many columns and rows."""
        coarse = nodes[0] // COARSE + 1, nodes[1] // COARSE + 1
        return cls(new_states(nodes, 4), new_states(nodes, 4), new_states(coarse, 3))

    @property
    def is_small(self) -> bool:
        """Whether it is worth keeping for the next query."""
        return all(len(states.place) <= KEPT_PAGES for states in vars(self).values())


def tree_of(
    lattice_map: LatticeMap,
    roots: Roots,
    direction: int,
    way: tuple[Rules, Effort],
    watch: Stopwatch,
) -> Tree:
    """`way` is the rules for leaving a tight root, and how hard to look."""
    lattice = lattice_map.lattice
    rules, effort = way
    count = len(roots.poses)
    if not roots.is_exact:
        effort = Effort(max(effort.branches, ATTEMPTS[1].effort.branches + count), effort.joins)
    elif effort.branches < count:
        effort = Effort(count, 1)
    joiner = Joiner(
        lattice_map.space, lattice.steering, lattice.pitch, lattice.join_offsets, direction
    )
    return Tree(joiner, *grow(joiner, roots.poses, rules, effort, watch.limit))


@dataclass
class Attempts:
    """The search between two ends."""

    lattice_map: LatticeMap
    ends: tuple[Roots, Roots]
    way_out: Rules
    disc_path: DiscPath
    weights: Weights
    workspace: Workspace
    stats: Stats
    watch: Stopwatch

    def run(self) -> Track | None:
        """The track, or None if the lattice has none."""
        for attempt in ATTEMPTS:
            way = self.way_out, attempt.effort
            start = tree_of(self.lattice_map, self.ends[0], 1, way, self.watch)
            goal = tree_of(self.lattice_map, self.ends[1], -1, way, self.watch)
            self.stats.lattice_ms += self.watch.lap_ms()
            if len(start.joins) and len(goal.joins):
                meeting = self._meeting(attempt, start, goal)
                if meeting >= 0:
                    return self._track(start, goal, meeting)
        return None

    def _meeting(self, attempt: Attempt, start: Tree, goal: Tree) -> int:
        """The forward search's number for a state that both searches reached, or -1."""
        memory = self.workspace
        target = self.ends[1].best[:2]
        order = Order(memory.wave, 0.0, 0.0, target, 0.0, 0.0)
        memory.forward = self._seeded(memory.forward, start, order)
        memory.back = self._seeded(memory.back, goal, order)
        clear(memory.wave)  # so that this search meets nothing
        memory.back, outcome = self._searched(
            memory.back, goal, order, memory.wave, attempt.from_goal
        )
        meeting = int(best_meeting(memory.forward, memory.back, start.joins))
        if meeting >= 0 or outcome[0] == EXHAUSTED:
            return meeting

        pitch = self.lattice_map.lattice.pitch
        order = order._replace(distance_weight=self.weights.distance, crowding=CROWDING * pitch)
        if self.weights.wavefront:
            unreached = self._spread(attempt, start)
            weight = self.weights.wavefront * attempt.boldness
            order = order._replace(wave=memory.wave, wave_weight=weight, unreached=unreached)
        memory.forward = self._seeded(memory.forward, start, order)
        budget = attempt.budget * (LEAST_WAY + int(self.disc_path.costs[-1] / pitch))
        memory.forward, outcome = self._searched(
            memory.forward, start, order, memory.back, min(budget, UNLIMITED)
        )
        return outcome[1] if outcome[0] == FOUND else -1

    def _graph(self, tree: Tree) -> Graph:
        lattice = self.lattice_map.lattice
        costmap = self.lattice_map.space.costmap
        return Graph(costmap, lattice.moves, lattice.pitch, lattice.steering, tree.joiner.direction)

    def _seeded(self, states: States, tree: Tree, order: Order) -> States:
        clear(states)
        states = with_room(states, len(tree.joins))
        seed(states, self._graph(tree), order, tree.joins)
        return states

    def _searched(
        self, states: States, tree: Tree, order: Order, other: States, budget: int
    ) -> tuple[States, Outcome]:
        graph = self._graph(tree)
        stop = budget, self.watch.limit
        states, outcome = self._served(
            states,
            self.lattice_map.fit,
            lambda states, fit: search(states, fit, graph, order, other, stop),
        )
        self.stats.lattice_expansions += int(states.tally[EXPANDED])
        self.stats.lattice_ms += self.watch.lap_ms()
        return states, outcome

    def _served(
        self,
        states: States,
        tiles_with: Callable[[list[Index]], Tiles],
        go_on: Callable[[States, Tiles], Outcome],
    ) -> tuple[States, Outcome]:
        """Run a search kernel to its end, with the room and the tiles that it asks for."""
        tiles = tiles_with([])
        while True:
            outcome = go_on(states, tiles)
            if outcome[0] == NEEDS_ROOM:
                states = with_room(states)
            elif outcome[0] == NEEDS_TILE:
                self.watch.check()
                tiles = tiles_with([outcome[1:]])
            else:
                return states, outcome

    def _spread(self, attempt: Attempt, start: Tree) -> float:
        """Make the wavefront, and return a cost-to-go for the states that it missed."""
        lattice = self.lattice_map.lattice
        side = float(COARSE * lattice.pitch)
        size = lattice.steering.size
        x, y, _ = self.ends[0].best
        point = x / side, y / side
        reach = float(np.abs(start.joins[:, :2] / COARSE - point).max()) * math.sqrt(2) + 1
        slack = attempt.slack, attempt.slack * size
        aim = Aim(
            side, point, start.joins, reach, EVERYWHERE, math.inf, slack, np.array([math.inf])
        )
        self.stats.guided = True
        if attempt.in_corridor:
            coarse = lattice.nodes[0] // COARSE, lattice.nodes[1] // COARSE
            corridor = corridor_along(self.disc_path.corners / side, CORRIDOR * size / side, coarse)
            ends_price = self.ends[1].poses[0, 3] + start.joins[:, 3].min()
            ceiling = CORRIDOR_DETOUR * self.disc_path.costs[-1] + MANOEUVRE * size + ends_price
            self._spread_to(aim._replace(corridor=corridor, ceiling=ceiling))
        if aim.best[0] == math.inf:
            self._spread_to(aim)
        return float(
            2 * (aim.best[0] if aim.best[0] < math.inf else self.disc_path.costs[-1] * 100)
        )

    def _spread_to(self, aim: Aim) -> None:
        memory = self.workspace
        lattice = self.lattice_map.lattice
        clear(memory.wave)
        memory.wave = with_room(memory.wave, 2 * int(memory.back.tally[QUEUED]))
        seed_wavefront(memory.wave, memory.back, aim)
        moves, limit = lattice.coarse.moves, self.watch.limit
        memory.wave, _ = self._served(
            memory.wave,
            self.lattice_map.rates,
            lambda wave, rates: spread(wave, rates, moves, lattice.steering, aim, limit),
        )
        self.stats.wavefront_expansions += int(memory.wave.tally[EXPANDED])
        self.stats.guide_ms += self.watch.lap_ms()

    def _track(self, start: Tree, goal: Tree, meeting: int) -> Track:
        memory = self.workspace
        pieces = self.lattice_map.lattice.pieces
        state = state_of(memory.forward, meeting)
        to_start, first = track_to(memory.forward, self._graph(start), pieces, state)
        to_goal, last = track_to(memory.back, self._graph(goal), pieces, state)
        track = extended(track_of_join(*start, first), backwards(to_start))
        return extended(extended(track, to_goal), track_of_join(*goal, last))
