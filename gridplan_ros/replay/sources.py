"""Where a replay's queries come from. Each source plays the bag once, and asks a Replanner."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.bags.events import MOST_NOTES, Event, Player
from gridplan_ros.bags.headings import facing_along, has_yaws
from gridplan_ros.bags.reader import Bag
from gridplan_ros.bags.topics import Topics
from gridplan_ros.bags.track import SHORTEST_LEG, Leg, Track
from gridplan_ros.base.geometry import Pose
from gridplan_ros.errors import BagError, TransformError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.replay.replanner import Answered, Query, Replanner
from gridplan_ros.reports.csv_files import NamedQuery
from gridplan_ros.reports.loop import describe, with_progress
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.reports.sampling import largest_floor, random_queries
from gridplan_ros.reports.stations import station_queries
from gridplan_ros.reports.sweep import SweepOracle
from gridplan_ros.world.messages import frame_name, seconds
from gridplan_ros.world.parameters import FrameParameters

ANSWER_WITHIN_NS = 10 * 10**9  # a recorded plan answers a goal if it comes this soon,
ANSWER_REACH = 1.0  # and ends within this many metres of it
AT_THE_START = 1.0  # metres from a plan's start, within which it was planned from the robot's pose
TRACK_PERIOD_NS = 200_000_000  # between looks at where the robot is
OTHER_BASE_FRAME = "base_footprint"


@dataclass(frozen=True)
class Sources:
    """Each method returns a sentence: what it used, or why it found nothing."""

    bag: Bag
    topics: Topics
    span: tuple[float, float]
    replanner: Replanner

    def recorded(self) -> str:
        """Goals and recorded plans. A goal waits for a plan to answer it, until the next query."""
        used = " and ".join(filter(None, (self.topics.goal, self.topics.plan)))
        if not used:
            return "the bag has no goals or plans"
        waiting: Answered | None = None
        for event in Player(self.bag, self.topics, self.replanner.world).events():
            if not self._in_span(event.logged_ns):
                continue
            if event.poses is not None:
                waiting = self._take_plan(event, event.poses, waiting)
                continue
            if waiting:
                self.replanner.report(waiting)
            waiting = self.replanner.answer(self._goal_query(event))
        if waiting:
            self.replanner.report(waiting)
        if not self.replanner.results:
            return f"the bag has no goal or recorded plan to replay on {used}"
        return f"the goals and plans recorded on {used}"

    def track(self) -> str:
        """The legs of the driven track, each on the map as it was when the leg was over."""
        world = self.replanner.world
        player = Player(self.bag, replace(self.topics, goal="", plan="", initial_pose=""), world)
        track = Track()
        legs: list[Leg] = []
        next_look_ns = 0
        has_pose = False
        lack = "the bag has no transforms or poses; see --pose-topic"
        for logged_ns in player.play():
            if logged_ns >= next_look_ns:
                try:
                    legs += track.add(logged_ns, self._robot_pose(player.now()))
                    has_pose = True
                    next_look_ns = logged_ns + TRACK_PERIOD_NS
                except TransformError as error:
                    lack = f"{error}; see --robot-base-frame and --pose-topic"
            self._drive(legs)
        if has_pose:  # the last message may have come too soon for a look
            with suppress(TransformError):
                legs += track.add(logged_ns, self._robot_pose(player.now()))
        self._drive(legs + track.finish())
        if self.replanner.results:
            return "the driven track, split at its stops"
        return f"the robot never drove {SHORTEST_LEG:g} m from a stop" if has_pose else lack

    def listed(self, queries: Sequence[NamedQuery], file_name: str) -> str:
        """The queries of a CSV file."""
        self._last_map()
        for name, start, goal in with_progress(queries, file_name):
            self.replanner.report(self.replanner.answer(Query("csv", None, start, goal, name)))
        return f"{file_name}, on the last map"

    def random(self, count: int, seed: int) -> str:
        """Queries between places that the map shows as free and connected."""
        grid = self._last_map()
        parameters = replace(self.replanner.parameters, allow_unknown=False)
        oracle = Oracle(grid, parameters)
        rng = np.random.default_rng(seed)
        if parameters.is_vehicle:
            places = "poses that the vehicle fits in"
            ends = station_queries(SweepOracle(grid, parameters), largest_floor(oracle), rng, count)
        else:
            places = "distant places"
            ends = random_queries(oracle, rng, count, long=True)
        for start, goal in with_progress(ends.tolist(), "random queries"):
            self.replanner.report(self.replanner.answer(Query("random", None, start, goal)))
        return f"{count} random pairs of {places} on the last map, with seed {seed}"

    def _seconds_in(self, logged_ns: int) -> float:
        return (logged_ns - self.bag.start_ns) / 1e9

    def _in_span(self, logged_ns: int) -> bool:
        return self.span[0] <= self._seconds_in(logged_ns) <= self.span[1]

    def _goal_query(self, event: Event) -> Query:
        world = self.replanner.world
        try:
            start = world.robot_pose(event.now)
            goal = world.locate(event.message, event.now)
            return Query("goal", event.logged_ns, start, goal if event.has_end_yaw else goal[:2])
        except TransformError as error:
            return Query("goal", event.logged_ns, error=describe(error))

    def _take_plan(
        self, event: Event, recorded: NDArray[np.float64], waiting: Answered | None
    ) -> Answered | None:
        """Report a recorded plan with its goal, or alone. Returns the goal that still waits."""
        header = event.message.header
        try:
            if not np.isfinite(recorded).all():
                raise TransformError("it has poses that are not finite")
            time = seconds(header.stamp) or event.now
            placed = self.replanner.world.place_all(recorded, header.frame_id, time)
        except TransformError as error:
            self._note(f"skipped recorded plans: {error}")
            return waiting
        poses = facing_along(placed) if len(placed) and not has_yaws(recorded) else placed
        if waiting and event.logged_ns - (waiting.query.logged_ns or 0) <= ANSWER_WITHIN_NS:
            goal = waiting.query.goal
            if not len(poses) or (goal and math.dist(goal[:2], poses[-1, :2]) <= ANSWER_REACH):
                self.replanner.report(waiting, poses)
                return None
            if goal is None:  # the plan knows the ends that the goal could not be given
                waiting = None
        if not len(poses):
            return waiting
        if waiting:
            self.replanner.report(waiting)
        has_start_yaw = has_yaws(recorded) or recorded[0, 2] != 0
        start = self._start_of_plan(placed[0].tolist(), has_start_yaw, event.now)
        end = placed[-1].tolist()  # NavFn too copies the goal's orientation to here
        query = Query("plan", event.logged_ns, start, end if event.has_end_yaw else end[:2])
        self.replanner.report(self.replanner.answer(query), poses)
        return None

    def _start_of_plan(self, first: list[float], has_yaw: bool, now: float) -> list[float]:
        """With the robot's heading. A planner for round robots gives none, or the path's own."""
        with suppress(TransformError):
            x, y, heading = self._robot_pose(now)
            if math.dist((x, y), first[:2]) <= AT_THE_START:
                return [*first[:2], heading]
        if has_yaw:
            return first
        if self.replanner.parameters.is_vehicle:
            self._note(
                "some recorded plans have no orientations, and no pose of the robot at their start,"
                " so ours start with any heading; see --robot-base-frame and --pose-topic"
            )
        return first[:2]

    def _note(self, note: str) -> None:
        if note not in self.bag.notes[-MOST_NOTES:]:
            self.bag.notes.append(note)

    def _drive(self, legs: list[Leg]) -> None:
        """Replan and remove the legs, once there is a map."""
        while legs and self.replanner.world.grid is not None:
            leg = legs.pop(0)
            if self._in_span(leg.began_ns):
                query = Query("track", leg.began_ns, leg.poses[0].tolist(), leg.poses[-1].tolist())
                self.replanner.report(self.replanner.answer(query), leg.poses)

    def _robot_pose(self, now: float) -> Pose:
        """Unlike the start for a goal, this may be stale: recorders often lag behind TF."""
        world = self.replanner.world
        base = frame_name(world.frames.robot_base_frame)
        try:
            pose = world.robot_pose(now)
        except TransformError:
            is_default = base == FrameParameters.robot_base_frame
            for frame in (base, OTHER_BASE_FRAME) if is_default else (base,):
                if (heard := world.transforms.last_heard(frame, world.frame)) is not None:
                    return world.place((0.0, 0.0, 0.0), frame, min(heard, now))
            raise
        if not math.isfinite(sum(pose)):
            raise TransformError("the robot's pose is not finite")
        return pose

    def _last_map(self) -> GridMap:
        """Play the maps up to the end of the span."""
        world = self.replanner.world
        topics = Topics(map=self.topics.map, updates=self.topics.updates)
        end_ns = self.bag.start_ns + self.span[1] * 1e9
        for _ in Player(self.bag, topics, world).play(end_ns):
            pass
        if world.grid is None:
            raise BagError(f"{self.bag.path} has no readable map")
        return world.grid
