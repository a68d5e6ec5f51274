"""What the topic node decides: when to publish a path, and when to withdraw it."""

import math
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Pose
from gridplan_ros.errors import GridplanError, TransformError
from gridplan_ros.paths.plan import NO_POSES, OVERHANGS, Plan
from gridplan_ros.paths.progress import ahead
from gridplan_ros.trip import Trip
from gridplan_ros.world.messages import seconds
from gridplan_ros.world.planner_cache import PlannerCache

DEPARTURE = 0.5  # metres beyond the arrival radius, at which a robot has left a reached goal


class State(Enum):
    """What has become of the latest goal."""

    IDLE = "idle"  # there is none, or it was cancelled
    FOLLOWING = "following"
    PARTIAL = "partial"  # the path only leads towards it
    ARRIVED = "arrived"
    FAILED = "failed"  # it has no path for now


def caveat(plan: Plan) -> str:
    """What a user should know about a plan. For most, that is nothing."""
    sentences = [OVERHANGS] if plan.overhangs else []
    if plan.partial:
        sentences.append("The path is partial: it only leads towards the goal.")
    elif plan.goal_moved:
        sentences.append("The goal was blocked, so the path ends near it.")
    return " ".join(sentences)


class Replanner:
    """Drives a Trip with goals in any frame, and with the map and pose of the moment."""

    def __init__(self, planners: PlannerCache) -> None:
        self.trip = Trip()
        self.state = State.IDLE
        self.goal: Pose | None = None  # in the map's frame, once it could be brought there
        self.plan: Plan | None = None  # the one that is published
        self.error: GridplanError | None = None  # why the state is FAILED
        self._planners = planners
        self._world = planners.world
        self._request: Any = None
        self._goal_frame = ""
        self._is_new = False  # the request has had no answer yet
        self._is_set = False  # the trip has been given the goal

    def request(self, stamped: Any) -> None:
        """Take a geometry_msgs/PoseStamped, which the next `step` answers.

        A goal that is sent again under its first stamp means the same place as then.
        """
        if stamped != self._request or not seconds(stamped.header.stamp):
            self.goal = None
        self._request = stamped
        self._is_new = True
        self._is_set = False
        self.state = State.FOLLOWING

    def cancel(self) -> None:
        """Drop the goal. The next `step` withdraws its path."""
        self.trip.cancel()
        self.state = State.IDLE
        self.goal = None
        self.error = None

    @property
    def has_goal(self) -> bool:
        """Whether a goal is still to be reached."""
        return self.state in (State.FOLLOWING, State.PARTIAL, State.FAILED)

    def step(self, now: float) -> NDArray[np.float64] | None:
        """The poses to publish, which are empty to withdraw a path, or None if nothing changes."""
        is_new, self._is_new = self._is_new, False
        if not self.has_goal:
            return self._withdraw() if self.plan and not self._is_finishing(now) else None
        try:
            plan = self._follow(now, is_new)
        except GridplanError as error:
            self.state = State.FAILED
            self.error = error
            if self.trip.plan or isinstance(error, TransformError):  # it was not the trip's failure
                self.trip.replan()
            return self._withdraw() if is_new or self.plan else None
        if plan is not None:
            self.state = State.PARTIAL if plan.partial else State.FOLLOWING
            self.plan = plan
            self.error = None
        if self.trip.arrived:
            self.state = State.ARRIVED
            self.error = None
        return None if plan is None else plan.poses

    def _follow(self, now: float, is_new: bool) -> Plan | None:
        planner = self._planners.current()
        try:
            self._set_goal(now)
            pose = self._world.robot_pose(now)
        except TransformError:
            # A gap in TF does not stop a robot whose whole path is still clear.
            still_holds = self._is_set and not is_new and self._goal_frame == self._world.frame
            if still_holds and self.plan and planner.is_safe(self.plan.poses):
                return None
            raise
        return self.trip.follow(planner, pose)

    def _set_goal(self, now: float) -> None:
        """A goal in a moving frame means the place where it was when it was stamped."""
        if self.goal is None:
            self.goal = self._world.locate(self._request, now)
        elif self._goal_frame != self._world.frame:
            self.goal = self._world.place(self.goal, self._goal_frame, now)
        elif self._is_set:
            return
        self._goal_frame = self._world.frame
        self.trip.set_goal(self.goal)
        self._is_set = True

    def _is_finishing(self, now: float) -> bool:
        """A reached goal's path stays while a controller may be driving its last centimetres."""
        if self.state is not State.ARRIVED or self.plan is None:
            return False
        try:
            position = self._world.robot_pose(now)[:2]
            planner = self._planners.current()
        except GridplanError:
            return False
        poses = self.plan.poses
        is_near = math.dist(position, poses[-1, :2]) <= self.trip.arrival_radius + DEPARTURE
        return is_near and planner.is_safe(ahead(poses, position))

    def _withdraw(self) -> NDArray[np.float64]:
        self.plan = None
        return NO_POSES
