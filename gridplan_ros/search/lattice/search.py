"""The `PathSearch` for a vehicle."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import Stopwatch
from gridplan_ros.base.recent import Recent
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.costmap.segments import running_cost
from gridplan_ros.errors import Explanation, PlanningCancelled, PlanningError, PlanningTimeout
from gridplan_ros.guide.cost_to_go import CostToGo
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import Stats
from gridplan_ros.paths.query import End
from gridplan_ros.robots.disc import DiscInCells
from gridplan_ros.robots.polygon import Space
from gridplan_ros.robots.vehicle import Polygon, poses_on_grid
from gridplan_ros.robots.vehicle_way_out import NO_WAY_OUT, WayOut, way_out_from
from gridplan_ros.search.explain import FEW_CELLS, MOST_CELLS, explain, in_metres, no_path
from gridplan_ros.search.grid.cell_path import CellSearch
from gridplan_ros.search.grid.disc_search import MOST_POSES
from gridplan_ros.search.grid.rejoin import SAME_GOAL
from gridplan_ros.search.grid.smoothing import resample, smooth
from gridplan_ros.search.grid.workspace import WorkspacePool
from gridplan_ros.search.lattice.attempts import (
    EFFORTS,
    NO_STATES,
    Attempts,
    DiscPath,
    Tuning,
    Weights,
    Workspace,
    tree_of,
)
from gridplan_ros.search.lattice.dead_end import DeadEnd
from gridplan_ros.search.lattice.ends import (
    Roots,
    goal_roots,
    no_stand_in,
    no_way_out,
    stand_in_roots,
    start_roots,
)
from gridplan_ros.search.lattice.follow import followed, in_the_open
from gridplan_ros.search.lattice.lattice import Lattice, LatticeMap
from gridplan_ros.search.lattice.moves import least_pitch, node_cell, usual_pitch
from gridplan_ros.search.lattice.rater import MoveRater
from gridplan_ros.search.lattice.rates import RateFormula
from gridplan_ros.search.lattice.rejoin import rejoined
from gridplan_ros.search.lattice.smoothing import smoothed, with_spins_merged
from gridplan_ros.search.lattice.steering import Steering, steering_of
from gridplan_ros.search.lattice.tracks import NO_GEARS, YAW, Track, price
from gridplan_ros.search.path_search import FoundPath, Request

# A track along the disc's path is taken if it is within these factors of that path's cost.
BEFORE_SMOOTHING = 1.08
AFTER_SMOOTHING = 1.02
FINER_ROUNDS = 1  # on the finer lattice, when the usual one has no path
# The usual rates shun tight passages, where a search may stall. So a track that costs more than
# DETOUR times the disc's path gets a second search, of one round, with rates that hardly do.
DETOUR = 1.1
NETWORKS_DETOUR = 2.0  # a network knows those passages, so this only guards against a bad one
HOPEFUL = RateFormula(few_lanes=0.1, no_lane=2.0)
HOPEFUL_WEIGHT = 0.9  # times the usual one
HOPEFUL_WITHIN = 50_000  # expansions of the wavefront; a query that took more is not searched again
PLACES_IN_WIDTH = 2  # that are tried along the disc's path, to find where the vehicle gets stuck
LEAST_WIDTH = 2.0  # cells, that a narrower vehicle counts as for this
EXPLAINING = 2.0  # seconds, at most
EXPLAINING_QUICKLY = 0.2
GUIDED_REGIONS = 50_000  # on a map with fewer, a guide costs the disc's search more than it saves
BOLDER = 1.1  # than `guide_weight`, as a lattice has many more states of nearly equal price
POINT = DiscInCells(radius=0.0, way_out=0.0, closing_in=0.0, full_radius=0.0)


class _Trip(NamedTuple):
    """A request, with what has been worked out about it."""

    request: Request
    space: Space
    steering: Steering
    ends: tuple[Roots, Roots]
    way_out: WayOut
    source: Point  # the start, or a point in a free cell that its way out leads to
    dead_ends: dict[int, DeadEnd]  # by pitch, as searches come upon them

    @property
    def free_yaws(self) -> tuple[bool, bool]:
        return self.ends[0].has_free_yaw, self.ends[1].has_free_yaw


class LatticeSearch:
    """Tries one curve, then the disc's path, then the lattice, and smooths what it finds."""

    def __init__(
        self, parameters: Parameters, cost_to_go: CostToGo | None, rater: MoveRater | None = None
    ) -> None:
        self.body = Polygon(parameters)
        self.formula = RateFormula()
        self.tuning = Tuning()
        self._parameters = parameters
        self._cost_to_go = cost_to_go
        self._rater = rater
        guide_weight = 0.0 if cost_to_go is None else BOLDER * parameters.guide_weight
        self._weights = Weights(guide_weight, parameters.heuristic_weight)
        self._lattices: Recent[Lattice] = Recent(2)
        self._hopeful: Recent[Lattice] = Recent(2)
        self._disc_workspaces = WorkspacePool()
        self._idle: Recent[list[Workspace]] = Recent(2)

    def take_over(self, earlier: "LatticeSearch") -> None:
        """Go on with the lattices and tiles of a search with other parameters, if they hold."""
        self._idle = earlier._idle
        self._disc_workspaces = earlier._disc_workspaces
        if _lattice_settings(self._parameters) == _lattice_settings(earlier._parameters):
            self.body = earlier.body
            self._lattices = earlier._lattices
            self._hopeful = earlier._hopeful

    def lattice_map(self, search_map: SearchMap, pitch: int | None = None) -> LatticeMap:
        """The lattice on a map, at the robot's usual pitch unless another is given."""
        space = self.body.space(search_map)
        resolution = search_map.grid.resolution
        steering = steering_of(self._parameters, space.shape, resolution)
        usual = usual_pitch(space.shape, steering, resolution)
        pitch = pitch or usual
        shape = space.costmap.cost.shape
        lattice = self._lattices.get((resolution, pitch))
        if lattice is None or lattice.map_shape != shape:
            if lattice is None:
                # A finer one has a budget, so a rater's order could lose a path there.
                rater = self._rater if pitch == usual else None
                lattice = Lattice(space, steering, pitch, self.formula, rater)
            lattice = lattice.resized(shape)
            self._lattices.put((resolution, pitch), lattice)
        return LatticeMap(lattice, search_map, space)

    def prepare(self, search_map: SearchMap) -> None:
        """Work out the primitives and their masks now, so that no query has to."""
        for pitch in self._pitches(search_map):
            self.lattice_map(search_map, pitch)

    def find(self, request: Request) -> FoundPath:
        """See `PathSearch`. With an infinite tolerance it gets as far as it can."""
        search_map, query, tolerance, _, stats, watch = request
        space = self.body.space(search_map)
        steering = steering_of(self._parameters, space.shape, search_map.grid.resolution)
        start = start_roots(search_map, space, query.start)
        rules, source = self._source(request, space, start)
        trip = _Trip(request, space, steering, (start, start), rules, source, {})
        reach = tolerance / search_map.grid.resolution if tolerance < math.inf else 0.0
        trip = _aimed(trip, query.goal, reach)
        is_exact = trip.ends[1].is_exact
        track = self._track(trip)
        if track is None and is_exact and (nearby := _beside_a_cramped_goal(trip, reach)):
            track = self._track(nearby)
            is_exact = track is None
        if track is None and tolerance == math.inf:
            track, _ = self._as_far_as_possible(trip)
            is_exact = False
        if track is None and not is_exact:
            raise no_stand_in(search_map, space, query.goal, tolerance)
        if track is None:
            raise no_path(
                f"no way that the robot can drive leads from {query.start} to {query.goal}",
                watch,
                partial(self._explanation, trip),
                partial(self._quick_explanation, trip),
            )
        poses = _in_the_map(request, _steadied(trip, track), is_exact)
        stats.smooth_ms += watch.lap_ms()
        return FoundPath(poses, not is_exact)

    def _pitches(self, search_map: SearchMap) -> list[int]:
        """The usual one, and a finer one if there is any."""
        shape = self.body.space(search_map).shape
        resolution = search_map.grid.resolution
        steering = steering_of(self._parameters, shape, resolution)
        usual = usual_pitch(shape, steering, resolution)
        return list(dict.fromkeys((usual, max(usual // 2, least_pitch(shape, steering)))))

    def _as_far_as_possible(self, trip: _Trip) -> tuple[Track | None, Point | None]:
        """A track to where the vehicle gets stuck on the disc's way to the goal, and that place."""
        request = trip.request
        goal = request.query.goal
        corners = self._disc_path(request, trip.source, goal.point).corners
        reach = max(trip.space.shape.width, LEAST_WIDTH)
        places = resample(corners, reach / PLACES_IN_WIDTH).tolist()
        track = None
        reached, missed = -1, len(places)
        while missed - reached > 1:
            middle = (reached + missed) // 2
            x, y = places[middle]
            found = self._track(_aimed(trip, goal._replace(point=(x, y), yaw=None), reach))
            if found is None:
                missed = middle
            else:
                reached = middle
                track = found
        return track, tuple(places[missed]) if missed < len(places) else None

    def _explanation(self, trip: _Trip, watch: Stopwatch) -> Explanation:
        """Searches for what the vehicle can reach. If time runs out, the dead ends have to do."""
        if not _disc_has_a_path(trip):
            return _why_the_disc_has_none(trip, MOST_CELLS, watch)
        known = self._from_dead_ends(_under(trip, watch))
        trip = _under(trip, watch.within(EXPLAINING))
        with suppress(PlanningTimeout, PlanningCancelled):
            return self._blaming_the_heading(trip) or self._blaming_a_passage(trip)
        return known

    def _quick_explanation(self, trip: _Trip, watch: Stopwatch) -> Explanation:
        """The same, with a further search only if the goal has little room round it."""
        if not _disc_has_a_path(trip):
            return _why_the_disc_has_none(trip, FEW_CELLS, watch)
        known = self._from_dead_ends(_under(trip, watch))
        trip = _under(trip, watch.within(EXPLAINING_QUICKLY))
        if any(_is_a_cramped_goal(dead_end) for dead_end in trip.dead_ends.values()):
            with suppress(PlanningTimeout, PlanningCancelled):
                return self._blaming_the_heading(trip) or known
        return known

    def _from_dead_ends(self, trip: _Trip) -> Explanation:
        """What can be told with no further search of the lattice."""
        search_map, query = trip.request[:2]
        *_, dead_end = trip.dead_ends.values()
        try:
            corners = self._disc_path(trip.request, trip.source, query.goal.point).corners
        except (PlanningTimeout, PlanningCancelled):
            return Explanation()
        stuck = dead_end.edge_along(resample(corners, float(dead_end.pitch)))
        return Explanation(blockage=in_metres(search_map.grid, stuck))

    def _blaming_the_heading(self, trip: _Trip) -> Explanation | None:
        """None unless the vehicle can reach the goal with another yaw."""
        goal = trip.request.query.goal
        if goal.yaw is None:
            return None
        any_yaw = _aimed(trip, goal._replace(yaw=None), 0.0)
        track = self._track(any_yaw) if any_yaw.ends[1].is_exact else None
        if track is None:
            return None
        yaw = math.remainder(track[-1, YAW] + trip.request.search_map.grid.origin[2], math.tau)
        return Explanation(nearest=goal.position, heading=yaw)

    def _blaming_a_passage(self, trip: _Trip) -> Explanation:
        grid = trip.request.search_map.grid
        track, blockage = self._as_far_as_possible(trip)
        nearest = trip.source if track is None else (track[-1, 0], track[-1, 1])
        return Explanation(in_metres(grid, nearest), blockage and in_metres(grid, blockage))

    def _source(self, request: Request, space: Space, start: Roots) -> tuple[WayOut, Point]:
        """The rules for leaving the start, and a point in a free cell that it leads to."""
        x, y, yaw, _ = start.poses[0].tolist()
        if start.is_exact:
            return NO_WAY_OUT, (x, y)
        lattice_map = self.lattice_map(request.search_map)
        for closing_in in (0.0, space.closing_in):
            rules = way_out_from(space, (x, y, yaw), closing_in)
            joiner = lattice_map.joiner(1, rules)
            joins = tree_of(joiner, start, EFFORTS[0], NO_STATES, request.watch).joins
            request.stats.lattice_ms += request.watch.lap_ms()
            if len(joins):
                nodes = joins[joins[:, 3].argmin(), :2].astype(int).tolist()
                x, y = (node_cell(lattice_map.lattice.pitch, node) + 0.5 for node in nodes)
                return rules, (x, y)
        raise no_way_out(request.search_map, request.query.start)

    def _track(self, trip: _Trip) -> Track | None:
        request, space, steering, (start, goal), _, source, dead_ends = trip
        component_at = request.search_map.component_at
        if not len(goal.poses) or component_at(goal.best[:2]) != component_at(source):
            return None
        if math.dist(source, goal.best[:2]) > MOST_POSES * steering.spacing:
            raise PlanningError(
                f"the path would have over {MOST_POSES:,} poses; raise pose_spacing"
            )
        if start.is_exact:
            track = in_the_open(space, steering, (start.best, goal.best))
            if len(track):
                return with_spins_merged(track)
        disc_path = self._disc_path(request, source, goal.best[:2])
        if start.is_exact:
            found = _along(trip, disc_path)
            request.stats.smooth_ms += request.watch.lap_ms()
            if found is not None:
                return found
        for pitch, rounds in zip(
            self._pitches(request.search_map), (None, FINER_ROUNDS), strict=False
        ):
            if pitch in dead_ends:
                continue
            with self._attempts(trip, disc_path, pitch) as attempts:
                outcome = attempts.run(rounds)
                if isinstance(outcome, DeadEnd):
                    dead_ends[pitch] = outcome
                elif outcome is not None:
                    return self._bettered(trip, attempts, outcome)
        return None

    def _bettered(self, trip: _Trip, attempts: Attempts, track: Track) -> Track:
        """The track that the attempts found, or a cheaper one through a tight passage, smoothed."""
        request, space, steering, *_ = trip
        stats = request.stats
        priced = partial(price, space.costmap, steering, gears=NO_GEARS)
        best = smoothed(space, steering, track, trip.free_yaws, request.watch.limit)
        stats.smooth_ms += request.watch.lap_ms()
        lattice = attempts.lattice_map.lattice
        detour = DETOUR if lattice.rater is None else NETWORKS_DETOUR
        is_detour = priced(best) > detour * attempts.disc_path.costs[-1] + _turning(steering)
        if is_detour and 0 < stats.wavefront_expansions < HOPEFUL_WITHIN:
            hopeful = self._hopeful.get(lattice) or lattice.rated_by(HOPEFUL)
            self._hopeful.put(lattice, hopeful)
            weights = self._weights._replace(wavefront=HOPEFUL_WEIGHT * self._weights.wavefront)
            other = attempts.again(LatticeMap(hopeful, request.search_map, space), weights)
            if other is not None:
                smooth_other = smoothed(space, steering, other, trip.free_yaws, request.watch.limit)
                if priced(smooth_other) < priced(best):
                    track = other
                    best = smooth_other
        cells = running_cost(space.costmap, track)[-1]
        stats.unsmoothed_cost = float(cells) * request.search_map.grid.resolution
        return smoothed(space, steering, best, trip.free_yaws, request.watch.limit)  # 0.3% more

    def _disc_path(self, request: Request, source: Point, target: Point) -> DiscPath:
        search_map, _, _, _, stats, watch = request
        is_large = len(search_map.regions.mask) > GUIDED_REGIONS
        cost_to_go = self._cost_to_go if is_large else None
        with self._disc_workspaces.borrow(search_map.regions) as workspace:
            points, _ = CellSearch(
                search_map,
                (source, target),
                self._parameters,
                cost_to_go,
                workspace,
                stats,
                watch,
            ).run()
        corners = smooth(search_map.costmap, POINT, points, watch.limit)
        stats.smooth_ms += watch.lap_ms()
        return DiscPath(corners, running_cost(search_map.costmap, corners))

    @contextmanager
    def _attempts(self, trip: _Trip, disc_path: DiscPath, pitch: int) -> Iterator[Attempts]:
        request = trip.request
        lattice_map = self.lattice_map(request.search_map, pitch)
        nodes = lattice_map.lattice.nodes
        idle = self._idle.get(nodes) or []
        self._idle.put(nodes, idle)
        try:
            workspace = idle.pop()
        except IndexError:
            workspace = Workspace.for_nodes(nodes)
        yield Attempts(
            lattice_map,
            trip.ends,
            trip.way_out,
            disc_path,
            self._weights,
            workspace,
            request.stats,
            request.watch,
            self.tuning,
        )
        if workspace.is_small:
            idle.append(workspace)


def _lattice_settings(parameters: Parameters) -> tuple[object, ...]:
    """All of the parameters that the body and its lattices depend on, but for the map's costs."""
    return (
        parameters.footprint or parameters.robot_radius,
        parameters.minimum_turning_radius,
        parameters.allow_reverse,
        parameters.reverse_penalty,
        parameters.spacing,
        parameters.inflate,
        parameters.guide,
    )


def _aimed(trip: _Trip, goal: End, tolerance: float) -> _Trip:
    """The trip to a goal, which may be moved by so many cells."""
    search_map, _, _, _, stats, watch = trip.request
    reach = search_map.component_at(trip.source), tolerance
    roots = goal_roots(search_map, trip.space, goal, reach, watch.limit)
    stats.lattice_ms += watch.lap_ms()
    return trip._replace(ends=(trip.ends[0], roots), dead_ends={})


def _under(trip: _Trip, watch: Stopwatch) -> _Trip:
    """The trip, for more searches after its query has ended."""
    return trip._replace(request=trip.request._replace(stats=Stats(), watch=watch))


def _is_a_cramped_goal(dead_end: DeadEnd) -> bool:
    return dead_end.is_cramped and not dead_end.is_start


def _beside_a_cramped_goal(trip: _Trip, tolerance: float) -> _Trip | None:
    """The trip to poses near the goal, if the body fits there but has no room to drive up to it."""
    search_map, query, _, _, stats, watch = trip.request
    elsewhere = {
        pitch: dead_end
        for pitch, dead_end in trip.dead_ends.items()
        if not _is_a_cramped_goal(dead_end)
    }
    if len(elsewhere) == len(trip.dead_ends):
        return None
    reach = search_map.component_at(trip.source), tolerance
    roots = stand_in_roots(search_map, trip.space, query.goal, reach, watch.limit)
    stats.lattice_ms += watch.lap_ms()
    return trip._replace(ends=(trip.ends[0], roots), dead_ends=elsewhere)


def _disc_has_a_path(trip: _Trip) -> bool:
    search_map, query = trip.request[:2]
    return search_map.component_at(trip.source) == search_map.component_at(query.goal.point)


def _why_the_disc_has_none(trip: _Trip, most_cells: int, watch: Stopwatch) -> Explanation:
    search_map, query = trip.request[:2]
    radius = trip.space.shape.width / 2
    return explain(search_map, radius, trip.source, query.goal.point, most_cells, watch)


def _turning(steering: Steering) -> float:
    """What the spins at the ends may add to the price of the disc's path."""
    return 0.0 if steering.radius else math.tau * steering.spin_cost


def _along(trip: _Trip, disc_path: DiscPath) -> Track | None:
    """A track that follows the disc's path, if there is one that the lattice could hardly beat."""
    request, space, steering, (start, goal), *_ = trip
    limit = request.watch.limit
    disc_cost = disc_path.costs[-1]
    turning = _turning(steering)
    slack = (BEFORE_SMOOTHING - 1) * disc_cost + turning
    track = followed(space, steering, (start.best, goal.best), disc_path, slack, limit)
    if not len(track):
        return None
    track = smoothed(space, steering, track, trip.free_yaws, limit)
    most = AFTER_SMOOTHING * disc_cost + turning
    return track if price(space.costmap, steering, track, NO_GEARS) <= most else None


def _steadied(trip: _Trip, fresh: Track) -> Track:
    """The previous plan's route, if it is still about as good as the fresh one."""
    search_map, _, _, previous, stats, _ = trip.request
    if previous is None or not len(previous.poses) or not np.isfinite(previous.poses).all():
        return fresh
    earlier = poses_on_grid(search_map, previous.poses)
    if math.dist(earlier[-1, :2], fresh[-1, :2]) * search_map.grid.resolution > SAME_GOAL:
        return fresh
    kept = rejoined(trip.space, trip.steering, earlier, fresh, trip.free_yaws)
    stats.kept_previous = len(kept) > 0
    return with_spins_merged(kept) if stats.kept_previous else fresh


def _in_the_map(request: Request, track: Track, reaches_goal: bool) -> NDArray[np.float64]:
    """The poses in the map's frame, with the ends exactly as they were asked for."""
    grid = request.search_map.grid
    start, goal = request.query
    poses = np.empty((len(track), 3))
    poses[:, :2] = grid.to_metres(track[:, :2])
    yaws = track[:, YAW] + grid.origin[2]
    poses[:, 2] = yaws - math.tau * np.rint(yaws / math.tau)
    if reaches_goal:
        poses[-1, :2] = goal.position
    if goal.yaw is not None:
        poses[-1, 2] = goal.yaw
    poses[0, :2] = start.position
    if start.yaw is not None:
        poses[0, 2] = start.yaw
    return poses
