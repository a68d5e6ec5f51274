"""One query's search of a lattice: a cheap attempt first, and harder ones while those stall."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.costmap.regions import Index
from gridplan_ros.paths.plan import Stats
from gridplan_ros.robots.vehicle_way_out import WayOut
from gridplan_ros.search.lattice.astar import Graph, Order, best_meeting, search, seed, track_to
from gridplan_ros.search.lattice.dead_end import DeadEnd, is_cramped
from gridplan_ros.search.lattice.edges import COARSE, COARSE_HEADINGS
from gridplan_ros.search.lattice.ends import Roots
from gridplan_ros.search.lattice.joins import Effort, Joiner, grow, track_of_join
from gridplan_ros.search.lattice.lattice import LatticeMap
from gridplan_ros.search.lattice.moves import HEADINGS, State
from gridplan_ros.search.lattice.states import (
    EXHAUSTED,
    EXPANDED,
    FOUND,
    KEPT_PAGES,
    NEEDS_ROOM,
    NEEDS_TILE,
    QUEUED,
    STOPPED,
    Outcome,
    States,
    clear,
    new_states,
    state_of,
    with_room,
)
from gridplan_ros.search.lattice.tiles import Tiles
from gridplan_ros.search.lattice.tracks import Track, backwards, extended
from gridplan_ros.search.lattice.wavefront import (
    EVERYWHERE,
    Aim,
    corridor_along,
    seed_wavefront,
    spread,
)

UNREACHED = 10.0  # times the best path's price, as the cost-to-go where the wavefront has none
PROBE_SHARE = 8
WIDEST_CORRIDOR = 0.25  # of the map
NO_STATES = new_states((0, 0), HEADINGS)

START, GOAL = 0, 1
DIRECTIONS = (1, -1)  # by end

# A cramped end whose search runs dry is joined to the lattice again, with the next of these.
EFFORTS = (Effort(1, 4), Effort(120, 3), Effort(2000, 3, enough=30.0), Effort(2000, 3))
BREAKING_OUT = 2000  # expansions from the new joins, after which the rounds begin again


class Tuning(NamedTuple):
    """The first round's figures. Budgets are in expansions."""

    from_goal: int = 150  # the exact search from the goal
    probe: int = 60  # the one from the start, which looks for a dead end
    budget: int = 8  # the guided search, for each pitch of the way
    least_way: int = 150  # pitches
    wavefront: int = 24_000  # before more probes, which then get an eighth of that
    growth: int = 4  # of all those, in each round
    bolder: float = 1.2  # growth of the cost-to-go's weight
    boldest: float = 2.0
    slack: float = 0.015  # the wavefront covers paths that are this share dearer than the best
    corridor: tuple[float, float] = (0.6, 1.5)  # in `Steering.size`; see `corridor_along`
    widening: float = 5.0  # from one corridor to the next
    detour: float = 1.2  # times the disc's cost; a dearer way in the corridor may not be the best
    manoeuvre: float = 5.0  # in `Steering.size`: the cost of turning round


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

    sides: list[States]  # by end
    wave: States

    @classmethod
    def for_nodes(cls, nodes: Index) -> "Workspace":
        """For a lattice with this many columns and rows."""
        coarse = nodes[0] // COARSE + 1, nodes[1] // COARSE + 1
        sides = [new_states(nodes, HEADINGS) for _ in (START, GOAL)]
        return cls(sides, new_states(coarse, COARSE_HEADINGS))

    @property
    def is_small(self) -> bool:
        """Whether it is worth keeping for the next query."""
        return all(len(states.place) <= KEPT_PAGES for states in (*self.sides, self.wave))


class Verdict(NamedTuple):
    """How a search between two trees ended: where its sides met, or which of them ran dry."""

    meeting: State | None = None
    dry: int | None = None


def tree_of(
    joiner: Joiner, roots: Roots, effort: Effort, useless: States, watch: Stopwatch
) -> Tree:
    """An end at which the body does not fit gets more than the least effort."""
    count = len(roots.poses)
    if not roots.is_exact:
        effort = effort._replace(branches=max(effort.branches, EFFORTS[1].branches) + count)
    elif effort.branches < count:
        effort = Effort(count, 1)
    return Tree(joiner, *grow(joiner, roots.poses, effort, useless, watch.limit))


@dataclass
class Attempts:
    """The search between two ends.

    It goes in rounds, with budgets that grow from each to the next. Both ends are searched from in
    turn, so that learning that there is no path takes about as long as searching the smaller side.
    """

    lattice_map: LatticeMap
    ends: tuple[Roots, Roots]
    way_out: WayOut
    disc_path: DiscPath
    weights: Weights
    workspace: Workspace
    stats: Stats
    watch: Stopwatch
    tuning: Tuning

    def run(self, rounds: int | None = None) -> Track | DeadEnd | None:
        """The track, or why the lattice has none, or None if so many rounds did not tell."""
        efforts = [iter(EFFORTS), iter(EFFORTS)]
        self._trees = [self._tree(end, next(efforts[end]), NO_STATES) for end in (START, GOAL)]
        while True:
            meeting, dry = self._verdict(rounds)
            if meeting is not None:
                return self._track(meeting)
            if dry is None:
                return None
            if not self._breaks_out(dry, efforts[dry]):
                pitch = self.lattice_map.lattice.pitch
                return DeadEnd.of(self.workspace.sides[dry], pitch, is_start=dry == START)

    def again(self, lattice_map: LatticeMap, weights: Weights) -> Track | None:
        """After `run` found a track, one more round between the same joins, in another order."""
        self.lattice_map = lattice_map
        self.weights = weights
        meeting = (self._round(0) or Verdict()).meeting
        return None if meeting is None else self._track(meeting)

    def _breaks_out(self, end: int, efforts: Iterator[Effort]) -> bool:
        """Join an end that ran dry with more effort, until it gets further. No state is redone."""
        sides = self.workspace.sides
        while is_cramped(sides[end]) and (effort := next(efforts, None)):
            self._trees[end] = self._tree(end, effort, sides[end])
            self._add_seeds(end, self._no_order())
            budget = int(sides[end].tally[EXPANDED]) + BREAKING_OUT
            if self._search(end, self._no_order(), budget, sides[1 - end]) != Verdict(dry=end):
                return True
            if len(self._trees[end].joins) < effort.enough < math.inf:
                break  # the next tree would be the same
        return False

    def _tree(self, end: int, effort: Effort, useless: States) -> Tree:
        joiner = self.lattice_map.joiner(DIRECTIONS[end], self.way_out)
        tree = tree_of(joiner, self.ends[end], effort, useless, self.watch)
        self.stats.lattice_ms += self.watch.lap_ms()
        return tree

    def _verdict(self, rounds: int | None) -> Verdict:
        tuning = self.tuning
        sides = self.workspace.sides
        self._seed(GOAL, self._no_order())
        self._seed(START, self._no_order())
        if not sides[START].tally[QUEUED]:
            return Verdict(dry=START)
        # The first state in common is not the best on a short trip, so this search looks for none.
        verdict = self._search(GOAL, self._no_order(), tuning.from_goal, NO_STATES)
        number = int(best_meeting(sides[START], sides[GOAL], self._trees[START].joins))
        if number >= 0:
            return Verdict(state_of(sides[START], number))
        verdict = verdict or self._search(START, self._no_order(), tuning.probe, sides[GOAL])
        for number in itertools.islice(itertools.count(), rounds):
            verdict = verdict or self._round(number)
            if verdict:
                return verdict
        return Verdict()

    def _round(self, number: int) -> Verdict | None:
        tuning = self.tuning
        pitch = self.lattice_map.lattice.pitch
        scale = tuning.growth**number
        budget = scale * tuning.budget * (tuning.least_way + int(self.disc_path.costs[-1] / pitch))
        guided_budget = budget
        order = self._no_order()._replace(distance_weight=self.weights.distance)
        if self.weights.wavefront:
            aim = self._aim(tuning.slack * scale)
            for near in self._corridors(aim, number):
                verdict = self._spread_with_probes(near)
                if verdict:
                    return verdict
                if aim.best[0] < math.inf:
                    break
            weight = self.weights.wavefront * min(tuning.bolder**number, tuning.boldest)
            unreached = UNREACHED * min(aim.best[0], UNREACHED * self.disc_path.costs[-1])
            wave = self.workspace.wave
            order = order._replace(wave=wave, wave_weight=weight, unreached=float(unreached))
            # The next round spreads another wavefront, so first give this one what it has cost.
            guided_budget = max(budget, int(wave.tally[EXPANDED]))
        self._seed(START, order)
        verdict = self._search(START, order, guided_budget, self.workspace.sides[GOAL])
        return verdict or self._search(GOAL, self._no_order(), budget, self.workspace.sides[START])

    def _no_order(self) -> Order:
        return Order(NO_STATES, 0.0, 0.0, self.ends[GOAL].best[:2], 0.0)

    def _graph(self, end: int) -> Graph:
        lattice = self.lattice_map.lattice
        costmap = self.lattice_map.space.costmap
        return Graph(costmap, lattice.moves, lattice.pitch, lattice.steering, DIRECTIONS[end])

    def _seed(self, end: int, order: Order) -> None:
        clear(self.workspace.sides[end])
        self._add_seeds(end, order)

    def _add_seeds(self, end: int, order: Order) -> None:
        sides = self.workspace.sides
        joins = self._trees[end].joins
        sides[end] = with_room(sides[end], len(joins))
        seed(sides[end], self._graph(end), order, joins)

    def _search(self, end: int, order: Order, budget: int, other: States) -> Verdict | None:
        """Go on from one end, until it has expanded `budget` states since it was seeded."""
        sides = self.workspace.sides
        graph = self._graph(end)
        stop = budget, self.watch.limit
        before = int(sides[end].tally[EXPANDED])
        sides[end], (why, number, _) = self._served(
            sides[end],
            self.lattice_map.fit,
            lambda states, fit: search(states, fit, graph, order, other, stop),
        )
        self.stats.lattice_expansions += int(sides[end].tally[EXPANDED]) - before
        self.stats.lattice_ms += self.watch.lap_ms()
        if why == FOUND:
            return Verdict(state_of(sides[end], number))
        return Verdict(dry=end) if why == EXHAUSTED else None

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

    def _aim(self, slack: float) -> Aim:
        lattice = self.lattice_map.lattice
        joins = self._trees[START].joins
        side = float(COARSE * lattice.pitch)
        x, y, _ = self.ends[START].best
        start = x / side, y / side
        return Aim(
            side,
            start,
            joins,
            join_reach=float(np.abs(joins[:, :2] / COARSE - start).max() + 1) * math.sqrt(2),
            corridor=EVERYWHERE,
            ceiling=math.inf,
            slack=(1 + slack, lattice.steering.size),
            best=np.array([math.inf]),
        )

    def _corridors(self, aim: Aim, number: int) -> Iterator[Aim]:
        """A round's aims: ever wider corridors along the disc's path, and then the whole map."""
        lattice, tuning = self.lattice_map.lattice, self.tuning
        corners, costs = self.disc_path
        size = lattice.steering.size
        coarse = lattice.nodes[0] // COARSE, lattice.nodes[1] // COARSE
        joining = sum(tree.joins[:, 3].min() for tree in self._trees)
        ceiling = float(tuning.detour * costs[-1] + tuning.manoeuvre * size + joining)
        narrowest, at_ends = (width * size / aim.side for width in tuning.corridor)
        for widenings in itertools.count(number):
            width = narrowest * tuning.widening**widenings
            area = 2 * width * (costs[-1] / aim.side + 2 * width)
            if widenings and area > WIDEST_CORRIDOR * coarse[0] * coarse[1]:
                break
            widths = width, max(width, at_ends)
            corridor = corridor_along(corners / aim.side, costs, widths, coarse)
            yield aim._replace(corridor=corridor, ceiling=ceiling)
        yield aim

    def _spread_with_probes(self, aim: Aim) -> Verdict | None:
        """A wavefront that cannot reach the start would cover the map. An end may run dry first."""
        self._seed_wavefront(aim)
        budget = self.tuning.wavefront
        is_seeded = False
        while self._spread(aim, budget) == STOPPED:
            if aim.best[0] == math.inf:
                if not is_seeded:
                    self._seed(START, self._no_order())
                    is_seeded = True
                for end in (START, GOAL):
                    other = self.workspace.sides[1 - end]
                    verdict = self._search(end, self._no_order(), budget // PROBE_SHARE, other)
                    if verdict:
                        return verdict
            budget *= 2
        return None

    def _seed_wavefront(self, aim: Aim) -> None:
        memory = self.workspace
        clear(memory.wave)
        memory.wave = with_room(memory.wave, 2 * int(memory.sides[GOAL].tally[QUEUED]))
        seed_wavefront(memory.wave, memory.sides[GOAL], aim)
        self.stats.guided = True

    def _spread(self, aim: Aim, budget: int) -> int:
        memory = self.workspace
        lattice = self.lattice_map.lattice
        stop = budget, self.watch.limit
        before = int(memory.wave.tally[EXPANDED])
        memory.wave, outcome = self._served(
            memory.wave,
            self.lattice_map.rates,
            lambda wave, rates: spread(
                wave, rates, lattice.coarse.moves, lattice.steering, aim, stop
            ),
        )
        self.stats.wavefront_expansions += int(memory.wave.tally[EXPANDED]) - before
        self.stats.guide_ms += self.watch.lap_ms()
        return outcome[0]

    def _track(self, meeting: State) -> Track:
        pieces = self.lattice_map.lattice.pieces
        (to_start, first), (to_goal, last) = (
            track_to(self.workspace.sides[end], self._graph(end), pieces, meeting)
            for end in (START, GOAL)
        )
        track = extended(track_of_join(*self._trees[START], first), backwards(to_start))
        return extended(extended(track, to_goal), track_of_join(*self._trees[GOAL], last))
