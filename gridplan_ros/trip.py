"""A moving robot's goal, last route and progress. The node, the plugin and replay all use it."""

import math
from collections.abc import Sequence
from itertools import pairwise

from gridplan_ros.collision.segments import AT_SOLID, walk
from gridplan_ros.errors import PlanningError
from gridplan_ros.geometry import Point
from gridplan_ros.limits import CancelFlag
from gridplan_ros.plan import Plan
from gridplan_ros.planner import Planner
from gridplan_ros.progress import AS_NEAR, locate, rest_of
from gridplan_ros.search.rejoin import SAME_GOAL

KEPT_LEGS = 256
STRAYED = 0.5  # metres from its path at which a robot gets a new one
MOVED = 0.05  # metres that a robot moves before a failed goal is tried again


class Trip:
    """Poses are (x, y) or (x, y, yaw) in the map's frame. Use it from one thread at a time.

    A caller that is asked for paths uses `route`. One that watches a robot sets a goal, and calls
    `follow` with each new pose.
    """

    def __init__(self, arrival_radius: float = 0.25) -> None:
        self.arrival_radius = arrival_radius
        self.goal: tuple[float, ...] | None = None
        self.plan: Plan | None = None  # the last that `follow` gave, while it stands
        self.progress = 0.0  # metres along it
        self.arrived = False
        self._legs: list[tuple[Point, Plan]] = []  # each with its goal; the newest is last
        self._tried: tuple[int, Point] | None = None  # the map's version and the robot's place
        self._judged: tuple[int, Point] | None = None  # the same, when `plan` was last judged

    def route(
        self,
        planner: Planner,
        start: Sequence[float],
        goals: Sequence[Sequence[float]],
        cancel: CancelFlag | None = None,
    ) -> list[Plan]:
        """One leg to each goal in turn. Each keeps the route of the recent leg most like it."""
        ends = [_position(pose) for pose in (start, *goals)]
        earlier = [self._most_like(*pair) for pair in pairwise(ends)]
        legs = planner.plan_through(start, goals, earlier, cancel)
        others = [known for known in self._legs if known[1] not in earlier]
        self._legs = [*others, *zip(ends[1:], legs, strict=False)][-max(KEPT_LEGS, len(legs)) :]
        return legs

    def set_goal(self, goal: Sequence[float]) -> None:
        """Head for this goal from the next `follow` on."""
        self.cancel()
        self.goal = tuple(goal)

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

        It does when the path is blocked ahead, when it has strayed, or when a changed map has a
        better route. A failure raises once, until the map changes or the robot moves.
        """
        if self.goal is None:
            return None
        position = _position(robot)
        version = planner.search_map.version
        same_map = self._tried is not None and self._tried[0] == version
        stands = False
        if self.plan is not None:
            if self._judged == (version, position):  # a robot that stands still costs nothing
                return None
            self._judged = version, position
            self.progress = locate(self.plan.poses, position, self.progress, AS_NEAR)
            if self._has_arrived(planner, self.plan, position):
                self.cancel()
                self.arrived = True
                return None
            stands = self._stands(planner, self.plan, position)
            if stands and same_map:
                return None
        elif same_map and self._tried and math.dist(position, self._tried[1]) < MOVED:
            return None

        self._tried = version, position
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

    def _has_arrived(self, planner: Planner, plan: Plan, position: Point) -> bool:
        if plan.partial:
            return False
        # Being near the end is not enough: the path may have yet to go round a wall to it.
        end = plan.poses[-1, :2].tolist()
        is_near = math.dist(position, end) <= self.arrival_radius
        is_on_the_last_stretch = plan.length - self.progress <= 2 * self.arrival_radius
        return is_near and is_on_the_last_stretch and _no_wall_between(planner, position, end)

    def _stands(self, planner: Planner, plan: Plan, position: Point) -> bool:
        rest = rest_of(plan.poses, self.progress)
        if not math.dist(position, rest[0, :2]) <= STRAYED or not planner.is_safe(rest):
            return False
        return _no_wall_between(planner, position, rest[0, :2].tolist())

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


def _position(pose: Sequence[float]) -> Point:
    """NaN for what is no pose, so that the planner is the one to say what is wrong with it."""
    try:
        return float(pose[0]), float(pose[1])
    except (TypeError, ValueError, IndexError):
        return math.nan, math.nan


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
