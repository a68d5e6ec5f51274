"""The benchmark's four trials on one map: path shapes, round trips, CPU and memory, and drives."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import psutil
from action_msgs.msg import GoalStatus
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path

from gridplan_ros.nav2.parameters_file import PLUGIN

from .course import Course, Points, Shape, greatest_departures
from .robot import Disc, Robot
from .stack import Parameters, Stack, section

SETTLE = 2.5  # seconds for a stock costmap to take in a change
ROUND = 1.2  # seconds of pauses between two requests to one planner; the costmap updates in 1
LEAST_PAUSE = 0.2
WALKER_RADIUS = 0.1  # metres
WALKER_ORBIT = 0.45
WALKER_SPEED = 1.0  # radians a second
WALKER_BERTH = 1.0  # metres from the robot within which no query ends
PREVIEWS_LAST = 5.2  # seconds for which our plugin follows the costmap after a plan
MEGABYTE = 1e6


@dataclass
class Load:
    """What one plan a second takes. CPU is in percent of one core."""

    map: str
    planner: str
    cpu_percent: float  # of the planner server, with its costmap, and of the workers
    worker_resident_mb: float | None = None
    worker_private_mb: float | None = (
        None  # without the pages of libraries, which the kernel can drop
    )


@dataclass(frozen=True)
class Drive:
    """One path, followed by the controller."""

    planner: str
    arrived: bool
    seconds: float
    greatest_departure: float
    departure_en_route: float
    clearance: float


class Trials:
    """One planner server that holds every planner, so that all see the same costmap."""

    def __init__(self, stack: Stack, course: Course, parameters: Parameters) -> None:
        self._stack = stack
        self._course = course
        self._parameters = parameters
        self._blocks = section(parameters, "planner_server")
        self.planners: list[str] = self._blocks["planner_plugins"]
        self._home = course.spot()
        self._robot = Robot(stack.node, "", course.grid, (*self._home, 0))
        self._robot.localise()
        stack.serve_map(course.grid)
        self._server = stack.start_server("nav2_planner", "planner_server", parameters)
        stack.idle(SETTLE)

    def shapes(self, count: int) -> dict[str, list[Shape | None]]:
        """Each planner's paths on the unchanging map, with None for a failure."""
        queries = self._queries(count)
        shapes = {}
        for planner in self.planners:
            paths = [self._stack.timed_plan(planner, *ends).poses for ends in queries]
            shapes[planner] = [self._course.shape(path) if len(path) else None for path in paths]
        return shapes

    def round_trips(self, count: int) -> dict[str, list[float | None]]:
        """Milliseconds for new queries, taken in turn with pauses, while someone walks about."""
        self._robot.obstacles = self._walker
        pause = max(ROUND / len(self.planners), LEAST_PAUSE)
        times: dict[str, list[float | None]] = {planner: [] for planner in self.planners}
        for ends in self._queries(count):
            for planner in self.planners:
                self._stack.idle(pause)
                answer = self._stack.timed_plan(planner, *ends)
                times[planner].append(answer.round_trip_ms if len(answer.poses) else None)
        return times

    def loads(self, seconds: int) -> Iterator[Load]:
        """The server at rest, and then the baseline and our planners at one plan a second."""
        self._robot.obstacles = self._walker
        queries = self._queries(seconds)
        ours = [planner for planner in self.planners if self._blocks[planner]["plugin"] == PLUGIN]
        in_starting_order = sorted(self._server.children(), key=psutil.Process.create_time)
        workers = dict(zip(ours, in_starting_order, strict=True))
        self._stack.idle(PREVIEWS_LAST)
        yield Load(self._course.name, "no requests", self._cpu_percent(None, queries))
        for planner in dict.fromkeys([self.planners[1], *ours]):
            load = Load(self._course.name, planner, self._cpu_percent(planner, queries))
            if planner in workers:
                memory = workers[planner].memory_info()
                load.worker_resident_mb = memory.rss / MEGABYTE
                load.worker_private_mb = (memory.rss - memory.shared) / MEGABYTE
                self._stack.idle(PREVIEWS_LAST)
            yield load

    def drives(self, planners: Sequence[str], count: int) -> Iterator[Drive]:
        """The controller follows each planner's path to its end. Nothing replans meanwhile."""
        self._robot.obstacles = list
        self._stack.idle(SETTLE)
        queries = self._course.drives(count)
        paths = [
            (planner, self._stack.timed_plan(planner, *ends).poses)
            for ends in queries
            for planner in planners
        ]
        self._stack.start_server("nav2_controller", "controller_server", self._parameters)
        for planner, poses in paths:
            yield (
                self._drive(planner, poses)
                if len(poses)
                else Drive(planner, False, 0, 0, 0, math.inf)
            )

    def _cpu_percent(self, planner: str | None, queries: Points) -> float:
        processes = [self._server, *self._server.children()]
        began = time.monotonic()
        used = _cpu_seconds(processes)
        for second, ends in enumerate(queries, 1):
            if planner:
                self._stack.timed_plan(planner, *ends)
            self._stack.idle(began + second - time.monotonic())
        return 100 * (_cpu_seconds(processes) - used) / (time.monotonic() - began)

    def _drive(self, planner: str, poses: Points) -> Drive:
        # Facing along the path, or the turn at the start would count as straying.
        dx, dy = poses[np.argmax(np.hypot(*(poses - poses[0])[:, :2].T) > 0.3), :2] - poses[0, :2]
        self._robot.place((*poses[0, :2], math.atan2(dy, dx)))
        self._stack.idle(SETTLE / 2)
        path = Path(header=self._stack.header(), poses=list(map(self._stack.stamped, poses)))
        began = time.monotonic()
        status = self._stack.act(FollowPath, "/follow_path", path=path).status
        trail = np.array(self._robot.trail)
        departure, en_route = greatest_departures(trail, poses)
        return Drive(
            planner,
            arrived=status == GoalStatus.STATUS_SUCCEEDED,
            seconds=time.monotonic() - began,
            greatest_departure=departure,
            departure_en_route=en_route,
            clearance=self._course.clearance(trail),
        )

    def _queries(self, count: int) -> Points:
        return self._course.long_queries(count, self._home, WALKER_BERTH)

    def _walker(self) -> list[Disc]:
        angle = time.monotonic() * WALKER_SPEED
        x, y = self._home + WALKER_ORBIT * np.array([math.cos(angle), math.sin(angle)])
        return [Disc(x, y, WALKER_RADIUS)]


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    # Linux's CPU clock of a process, as clock_getcpuclockid gives it. psutil rounds to 10 ms.
    return sum(time.clock_gettime((~process.pid << 3) | 2) for process in processes)
