"""What the server's log says of the robot and of its paths, once and not at every replan."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from gridplan_ros.base.footprint import corners_of
from gridplan_ros.base.geometry import Point
from gridplan_ros.guide.choice import guide_used
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import Plan
from gridplan_ros.search.grid.rejoin import SAME_GOAL

REMEMBERED = 60.0  # seconds after the last plan of which a remark was true
SAME_MOVE = 0.1  # metres by which a goal may be moved more or less, and that be no news


@dataclass
class _Said:
    topic: str
    goal: Point
    metres: float
    true_at: float


class Remarks:
    """It tells each thing when it becomes true."""

    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell = tell
        self._robot = ""
        self._said: list[_Said] = []

    def forget(self) -> None:
        """Have everything be told anew."""
        self._robot = ""
        self._said = []

    def on_robot(self, parameters: Parameters) -> None:
        """Say what is planned for."""
        robot = robot_in_words(parameters)
        if robot != self._robot:
            self._robot = robot
            self._tell(robot)

    def on_leg(self, goal: Point, leg: Plan) -> None:
        """Say where a path falls short of what was asked."""
        if leg.goal_moved:
            end = leg.poses[-1, 0], leg.poses[-1, 1]
            metres = math.dist(goal, end)
            if self._is_news("moved", goal, metres):
                self._tell(
                    f"The goal {_place(goal)} is blocked, so tolerance moved it "
                    f"{metres:.2f} m, to {_place(end)}."
                )
        if leg.overhangs and self._is_news("overhangs", goal):
            self._tell(
                f"On the path to {_place(goal)} the body overhangs a keep-out zone, "
                "because there is no other way."
            )

    def _is_news(self, topic: str, goal: Point, metres: float = 0.0) -> bool:
        now = time.monotonic()
        self._said = [said for said in self._said if now - said.true_at < REMEMBERED]
        for said in self._said:
            is_alike = said.topic == topic and abs(said.metres - metres) <= SAME_MOVE
            if is_alike and math.dist(said.goal, goal) <= SAME_GOAL:
                said.goal = goal  # so a goal that drifts stays the same one
                said.true_at = now
                return False
        self._said.append(_Said(topic, goal, metres, now))
        return True


def robot_in_words(parameters: Parameters) -> str:
    """The robot's body and steering."""
    body = f"a disc of radius {parameters.robot_radius:.2f} m"
    if corners := corners_of(parameters.footprint):
        length, width = (max(axis) - min(axis) for axis in zip(*corners, strict=True))
        body = f"a polygon of {len(corners)} corners, {length:.2f} by {width:.2f} m,"
    if not parameters.is_vehicle:
        return f"Planning for {body} that turns on the spot."
    radius = parameters.minimum_turning_radius
    turns = f"has a turning radius of {radius:g} m" if radius else "turns on the spot"
    gears = "may reverse" if parameters.allow_reverse else "drives forwards only"
    words = f"Planning for a vehicle: {body} that {turns} and {gears}."
    if guide_used(parameters).lower() != parameters.guide.lower():
        words += f" The guide {parameters.guide} is for round robots, so the formula is used."
    return words


def _place(point: Point) -> str:
    return "({:.2f}, {:.2f})".format(*point)
