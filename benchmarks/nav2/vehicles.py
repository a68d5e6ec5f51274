"""A vehicle on real Nav2: our planner beside Smac Hybrid and Smac Lattice."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from nav2_msgs.action import FollowPath
from nav2_msgs.srv import IsPathValid
from nav_msgs.msg import Path as PathMessage
from scipy import ndimage

from gridplan_ros.base.footprint import corners_of
from gridplan_ros.nav2.parameters_file import PLUGIN
from gridplan_ros.nav2.stock import HYBRID_RADIUS
from gridplan_ros.parameters import Parameters as Vehicle
from gridplan_ros.reports.stations import station_queries
from gridplan_ros.reports.sweep import SweepOracle

from .course import Course, Points, greatest_departures
from .robot import Disc, Robot
from .stack import Answer, Parameters, Stack, section
from .trials import SETTLE, WALKER_RADIUS, WALKER_SPEED

OURS = "Gridplan"
UPDATES = 5.0  # of the costmap, a second; one comes before each request
BERTH = 0.3  # metres from the parked robot's reach to the walker, and from the walker to a query
PARKING_SPOTS = 20  # of which the robot takes the roomiest
LOOKAHEAD = 1.5  # metres
DRIVE_LENGTH = (4.0, 12.0)  # metres


@dataclass(frozen=True)
class VehicleTrips:
    """One planner on one map. The last four columns set it beside ours."""

    map: str
    planner: str
    queries: int
    solved: int
    refused_by_is_path_valid: int
    colliding: int  # by the independent sweep
    median_ms: float  # of the queries that it solved
    p99_ms: float
    p99_with_failures_ms: float
    solved_but_not_by_us: int
    of_those_clear: int  # by the sweep, and ending at the goal
    our_length_over_its: float  # the ratio of the sums, where both solved
    our_speed_at_median: float
    our_speed_at_p99: float


@dataclass(frozen=True)
class VehicleDrive:
    """One of our paths, followed by Regulated Pure Pursuit."""

    map: str
    length: float
    cusps: int
    arrived: bool
    collided: bool
    greatest_departure: float


def vehicle_blocks(vehicle: Vehicle, lattice: Path | None) -> dict[str, Any]:
    """The planners' blocks. Ours is Smac Hybrid's with one line changed, unless the robot spins."""
    model = "REEDS_SHEPP" if vehicle.allow_reverse else "DUBIN"
    shared = {"tolerance": 0.25, "max_planning_time": 5.0, "cost_penalty": 2.0}
    radius = vehicle.minimum_turning_radius or HYBRID_RADIUS
    hybrid = shared | {"minimum_turning_radius": radius, "motion_model_for_search": model}
    ours = (
        hybrid
        if vehicle.minimum_turning_radius
        else shared | {"allow_reverse": vehicle.allow_reverse}
    )
    blocks = {
        OURS: ours | {"plugin": PLUGIN},
        "SmacHybrid": hybrid | {"plugin": "nav2_smac_planner::SmacPlannerHybrid"},
    }
    if lattice is not None:
        blocks["SmacLattice"] = shared | {
            "plugin": "nav2_smac_planner::SmacPlannerLattice",
            "lattice_filepath": str(lattice.resolve()),
            "allow_reverse_expansion": vehicle.allow_reverse,
        }
    return blocks


def suit_the_vehicle(parameters: Parameters, vehicle: Vehicle) -> None:
    """Change the stock costmaps and controller as Nav2's documentation advises for such a robot."""
    costmap = section(parameters, "global_costmap")
    costmap["update_frequency"] = UPDATES
    # Smac skips most footprint checks only if the inflation reaches beyond the robot's corners.
    inflation = costmap["inflation_layer"]
    inflation["inflation_radius"] = max(inflation["inflation_radius"], _reach(vehicle) + 0.15)
    # The controller takes a footprint that reaches off the local costmap for a collision.
    side = math.ceil(2 * (_reach(vehicle) + LOOKAHEAD))
    section(parameters, "local_costmap").update(width=side, height=side)
    spins = not vehicle.minimum_turning_radius
    controller = section(parameters, "controller_server")
    controller["FollowPath"] = {
        "plugin": "nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController",
        "use_rotate_to_heading": spins,
        "allow_reversing": vehicle.allow_reverse and not spins,
    }


def _reach(vehicle: Vehicle) -> float:
    return max(math.hypot(*corner) for corner in corners_of(vehicle.footprint))


class VehicleTrials:
    """One planner server that holds every planner, with the robot parked out of the way."""

    def __init__(
        self, stack: Stack, course: Course, parameters: Parameters, vehicle: Vehicle, seed: int
    ) -> None:
        self._stack = stack
        self._course = course
        self._parameters = parameters
        self._oracle = SweepOracle(course.grid, vehicle)
        self._rng = np.random.default_rng(seed)
        self._orbit = _reach(vehicle) + BERTH
        room = ndimage.distance_transform_edt(course.grid.occupancy == 0) * course.grid.resolution
        parts = ndimage.label(room > vehicle.inscribed_radius)[0]
        self._floor = parts == np.bincount(parts.ravel())[1:].argmax() + 1
        spots = self._queries(PARKING_SPOTS)[:, 0]
        columns, rows = course.grid.to_cells(spots[:, :2]).astype(int).T
        self._home = spots[room[rows, columns].argmax()]
        self._robot = Robot(stack.node, "", course.grid, self._home)
        self._robot.localise()
        stack.serve_map(course.grid)
        stack.start_server("nav2_planner", "planner_server", parameters)
        stack.idle(SETTLE)

    def round_trips(self, count: int) -> Iterator[VehicleTrips]:
        """Someone walks round the robot, so the costmap changes before every request."""
        planners = section(self._parameters, "planner_server")["planner_plugins"]
        queries = self._queries(4 * count)
        away = np.linalg.norm(queries[:, :, :2] - self._home[:2], axis=2).min(1)
        queries = queries[np.argsort(away < 2 * self._orbit, kind="stable")[:count]]
        for planner in planners:  # so that none starts up in a timed request
            self._stack.timed_plan(planner, self._home, self._home)
        answers: dict[str, list[Answer]] = {planner: [] for planner in planners}
        refused = dict.fromkeys(planners, 0)
        for ends in queries:
            for planner in planners:
                self._step_the_walker()
                answer = self._stack.timed_plan(planner, *ends)
                answers[planner].append(answer)
                refused[planner] += len(answer.poses) > 0 and not self._is_valid(answer.poses)
        for planner in planners:
            yield self._summary(planner, queries, answers, refused[planner])

    def drives(self, count: int) -> Iterator[VehicleDrive]:
        """The controller follows our paths to their ends. Nothing replans meanwhile."""
        self._robot.obstacles = list
        self._stack.idle(SETTLE)
        paths = [self._stack.timed_plan(OURS, *ends).poses for ends in self._queries(15 * count)]
        paths = [path for path in paths if DRIVE_LENGTH[0] <= _length(path) <= DRIVE_LENGTH[1]]
        self._stack.start_server("nav2_controller", "controller_server", self._parameters)
        for poses in paths[:count]:
            self._robot.place(poses[0])
            self._stack.idle(SETTLE / 2)
            status = self._stack.act(FollowPath, "/follow_path", path=self._message(poses)).status
            trail = np.array(self._robot.trail)
            yield VehicleDrive(
                self._course.name,
                _length(poses),
                self._oracle.verdict(poses).cusps,
                arrived=status == GoalStatus.STATUS_SUCCEEDED,
                collided=bool(self._oracle.collisions(trail).any()),
                greatest_departure=greatest_departures(trail, poses)[0],
            )

    def _queries(self, count: int) -> Points:
        return station_queries(self._oracle, self._floor, self._rng, count)

    def _step_the_walker(self) -> None:
        """It then stands still, so that a path is judged on the costmap that it was planned on."""
        angle = time.monotonic() * WALKER_SPEED
        x, y = self._home[:2] + self._orbit * np.array([math.cos(angle), math.sin(angle)])
        self._robot.obstacles = lambda: [Disc(x, y, WALKER_RADIUS)]
        self._stack.idle(2.5 / UPDATES)

    def _message(self, poses: Points) -> PathMessage:
        return PathMessage(header=self._stack.header(), poses=list(map(self._stack.stamped, poses)))

    def _is_valid(self, poses: Points) -> bool:
        # Nav2 looks only from the pose that is nearest to the robot, so that one goes first.
        path = self._message(np.vstack([self._home, poses]))
        return bool(self._stack.call(IsPathValid, "/is_path_valid", path=path).is_valid)

    def _summary(
        self, planner: str, queries: Points, answers: dict[str, list[Answer]], refused: int
    ) -> VehicleTrips:
        own, ours = answers[planner], answers[OURS]
        solved = [k for k, answer in enumerate(own) if len(answer.poses)]
        colliding = {k for k in solved if self._oracle.verdict(own[k].poses).collides}
        missed = [k for k in solved if not len(ours[k].poses)]
        both = [k for k in solved if k not in missed]
        arriving = {k for k in missed if math.dist(own[k].poses[-1, :2], queries[k, 1, :2]) < 0.1}
        own_length = sum(_length(own[k].poses) for k in both) or np.nan
        return VehicleTrips(
            self._course.name,
            planner,
            queries=len(own),
            solved=len(solved),
            refused_by_is_path_valid=refused,
            colliding=len(colliding),
            median_ms=_percentile(own, solved, 50),
            p99_ms=_percentile(own, solved, 99),
            p99_with_failures_ms=_percentile(own, list(range(len(own))), 99),
            solved_but_not_by_us=len(missed),
            of_those_clear=len(arriving - colliding),
            our_length_over_its=sum(_length(ours[k].poses) for k in both) / own_length,
            our_speed_at_median=_percentile(own, both, 50) / _percentile(ours, both, 50),
            our_speed_at_p99=_percentile(own, both, 99) / _percentile(ours, both, 99),
        )


def _length(poses: Points) -> float:
    return float(np.hypot(*np.diff(poses[:, :2], axis=0).T).sum())


def _percentile(answers: list[Answer], chosen: list[int], percent: float) -> float:
    times = [answers[k].round_trip_ms for k in chosen]
    return float(np.percentile(times, percent)) if times else np.nan
