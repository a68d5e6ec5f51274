"""A moving robot's goal, last route and progress. The node, the plugin and replay all use it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gridplan_ros.arguments import check_type, listed
from gridplan_ros.base.geometry import Point
from gridplan_ros.base.limits import CancelFlag
from gridplan_ros.costmap.segments import AT_SOLID, walk
from gridplan_ros.errors import PlanningError
from gridplan_ros.parameters import Parameters, TripParameters
from gridplan_ros.paths.plan import Plan
from gridplan_ros.paths.progress import AS_NEAR, heading_error, locate, rest_of
from gridplan_ros.paths.query import numbers_in
from gridplan_ros.planner import Planner
from gridplan_ros.search.grid.rejoin import SAME_GOAL

KEPT_LEGS = 256
STRAYED = 0.5  # metres from its path at which a robot gets a new one
TURNED_AWAY = 0.5  # radians from its path's heading at which a vehicle does
MOVED = 0.05  # metres that a robot moves before a failed goal is tried again
TURNED = 0.05  # or radians that a vehicle turns
NOTHING_LEFT = 0.01  # metres of path
NO_POSITION = math.nan, math.nan  # for what is no pose; the planner says what is wrong with it


class _Situation(NamedTuple):
    """All that the verdict on a path depends on."""

    world: tuple[int, Parameters]  # the map's version, and the planner's parameters
    position: Point
    yaw: float | None  # only a vehicle's counts

    def is_like(self, other: "_Situation") -> bool:
        turn = math.remainder((self.yaw or 0.0) - (other.yaw or 0.0), math.tau)
        has_moved = not (math.dist(self.position, other.position) < MOVED and abs(turn) < TURNED)
        return self.world == other.world and not has_moved


class Trip:
    """Poses are (x, y) or (x, y, yaw) in the map's frame. Use it from one thread at a time.

    A caller that is asked for paths uses `route`. One that watches a robot sets a goal, and calls
    `follow` with each new pose.
    """

    def __init__(
        self,
        arrival_radius: float = TripParameters.arrival_radius,
        arrival_angle: float = TripParameters.arrival_angle,
    ) -> None:
        TripParameters(arrival_radius, arrival_angle)  # which checks them
        self.arrival_radius = arrival_radius
        self.arrival_angle = arrival_angle
        self.goal: tuple[float, ...] | None = None
        self.plan: Plan | None = None  # the last that `follow` gave, while it stands
        self.progress = 0.0  # metres along it
        self.arrived = False
        self._legs: list[tuple[Point, Plan]] = []  # each with its goal; the newest is last
        self._tried: _Situation | None = None  # when a path was last asked for
        self._judged: _Situation | None = None  # when `plan` was last judged

    def route(
        self,
        planner: Planner,
        start: Sequence[float],
        goals: Sequence[Sequence[float]],
        cancel: CancelFlag | None = None,
    ) -> list[Plan]:
        """One leg to each goal in turn. Each keeps the route of the recent leg most like it."""
        check_type("planner", planner, Planner)
        goals = listed("goals", goals)
        ends = [_position(pose) for pose in (start, *goals)]
        earlier = [self._most_like(*pair) for pair in pairwise(ends)]
        legs = planner.plan_through(start, goals, earlier, cancel)
        others = [known for known in self._legs if known[1] not in earlier]
        self._legs = [*others, *zip(ends[1:], legs, strict=False)][-max(KEPT_LEGS, len(legs)) :]
        return legs

    def set_goal(self, goal: Sequence[float]) -> None:
        """Head for this goal from the next `follow` on."""
        pose = tuple(listed("the goal", goal))
        self.cancel()
        self.goal = pose

    def cancel(self) -> None:
        """Drop the goal and its path."""
        self.goal = None
        self.arrived = False
        self.replan()

    def replan(self) -> None:
        """Have the next `follow` give a new path."""
        self.plan = None
        self._tried = None

    def follow(self, planner: Planner, robot: Sequence[float]) -> Plan | None:
        """Take note of the robot's pose, and return a new path if it needs one.

        It does when the path is blocked ahead, when it has strayed or is a vehicle that has turned
        away, or when a changed map has a better route. A failure raises once, until the map or a
        parameter changes, or the robot moves.
        """
        if self.goal is None:
            return None
        check_type("planner", planner, Planner)
        now = _situation(planner, robot)
        stands = False
        if self.plan is not None:
            if self._judged == now:  # a robot that stands still costs nothing
                return None
            self._judged = now
            self.progress = locate(self.plan.poses, now.position, self.progress, AS_NEAR)
            if self._has_arrived(planner, self.plan, now):
                self.cancel()
                self.arrived = True
                return None
            stands = self._stands(planner, self.plan, now)
            if stands and self._tried is not None and self._tried.world == now.world:
                return None
        elif self._tried is not None and now.is_like(self._tried):
            return None

        self._tried = now
        try:
            (plan,) = self.route(planner, robot, [self.goal])
        except PlanningError:
            self.plan = None
            raise
        if stands and self.plan is not None and _is_the_same_way(plan, self.plan):
            return None
        self.plan = plan
        self._judged = None
        self.progress = 0.0
        return plan

    def _has_arrived(self, planner: Planner, plan: Plan, now: _Situation) -> bool:
        *end, end_yaw = plan.poses[-1].tolist()
        if plan.partial or not math.dist(now.position, end) <= self.arrival_radius:
            return False
        if now.yaw is not None and self._goal_has_yaw:
            # Its progress cannot tell, since a path that shunts passes near its end several times.
            is_done = abs(math.remainder(now.yaw - end_yaw, math.tau)) <= self.arrival_angle
        else:  # the path may have yet to go round something
            is_done = plan.length - self.progress <= 2 * self.arrival_radius
        return is_done and _no_wall_between(planner, now.position, end)

    def _stands(self, planner: Planner, plan: Plan, now: _Situation) -> bool:
        rest = rest_of(plan.poses, self.progress)
        if not math.dist(now.position, rest[0, :2]) <= STRAYED or not planner.is_safe(rest):
            return False
        if now.yaw is not None and self._has_turned_away(plan, now.yaw):
            return False
        return _no_wall_between(planner, now.position, rest[0, :2].tolist())

    def _has_turned_away(self, plan: Plan, yaw: float) -> bool:
        """With no path left to drive, only a spin that the path ends with can mend the heading."""
        is_at_the_end = self.progress > plan.length - NOTHING_LEFT
        if is_at_the_end and self._goal_has_yaw and not plan.partial:
            return heading_error(plan.poses, yaw, plan.length, NOTHING_LEFT) > self.arrival_angle
        return heading_error(plan.poses, yaw, self.progress, AS_NEAR) > TURNED_AWAY

    @property
    def _goal_has_yaw(self) -> bool:
        return self.goal is not None and len(self.goal) == 3

    def _most_like(self, start: Point, goal: Point) -> Plan | None:
        """Of the recent legs to this goal, the newest that passes about nearest to the start."""
        plans = [plan for end, plan in self._legs if math.dist(end, goal) <= SAME_GOAL]
        if len(plans) < 2:
            return plans[0] if plans else None
        offsets = [_offset(plan, start) for plan in plans]
        nearest = min(offsets)
        near = [
            plan for plan, away in zip(plans, offsets, strict=True) if away <= nearest + AS_NEAR
        ]
        return near[-1] if near else None


def _situation(planner: Planner, robot: Sequence[float]) -> _Situation:
    world = planner.search_map.version, planner.parameters
    pose = numbers_in(robot)
    if len(pose) != 3 or not planner.parameters.is_vehicle:
        return _Situation(world, _position(pose), None)
    if not math.isfinite(pose[2]):
        return _Situation(world, NO_POSITION, None)
    return _Situation(world, _position(pose), pose[2])


def _position(pose: Sequence[float]) -> Point:
    values = numbers_in(pose)
    return (values[0], values[1]) if len(values) >= 2 else NO_POSITION


def _offset(plan: Plan, position: Point) -> float:
    foot = rest_of(plan.poses, locate(plan.poses, position, 0.0, 0.0))[0]
    return math.dist(position, foot[:2])


def _no_wall_between(planner: Planner, a: Sequence[float], b: Sequence[float]) -> bool:
    search_map = planner.search_map
    start, end = map(tuple, search_map.cells_of([a, b]).tolist())
    return start == end or walk(search_map.costmap, start, end, 0.0, AT_SOLID)[0] < math.inf


def _is_the_same_way(new: Plan, old: Plan) -> bool:
    same_end = math.dist(new.poses[-1, :2], old.poses[-1, :2]) < 1e-6
    return same_end and new.stats.kept_previous and new.partial == old.partial
