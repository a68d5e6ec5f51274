"""Replanning a bag's queries, each on the map and pose of its moment."""

import math
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags import rosbag2

from gridplan_ros.bags.events import Event, events
from gridplan_ros.bags.reader import Bag
from gridplan_ros.bags.topics import choose
from gridplan_ros.bags.writer import BagWriter
from gridplan_ros.costmap.rules import cost_rules
from gridplan_ros.errors import BagError, TransformError
from gridplan_ros.evaluation.metrics import Row, failure, measure, over, timed_plan
from gridplan_ros.evaluation.report import MOST_DRAWINGS, Backdrop, Report
from gridplan_ros.files import replacing
from gridplan_ros.geometry import Pose
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import ON_A_COSTMAP, Parameters
from gridplan_ros.plan import NO_POSES, Plan
from gridplan_ros.planner import validate
from gridplan_ros.robot.messages import seconds
from gridplan_ros.robot.parameters import FrameParameters
from gridplan_ros.robot.planner_cache import PlannerCache
from gridplan_ros.robot.world_state import WorldState

ANSWER_WITHIN_NS = 10 * 10**9  # a recorded plan answers a goal if it comes this soon,
ANSWER_REACH = 1.0  # and ends within this many metres of it
MOST_FAILURES_LISTED = 10


@dataclass
class ReplayOptions:
    """What the command line can set."""

    guides: list[str] = field(default_factory=lambda: [Parameters.guide])
    parameters: dict[str, Any] = field(default_factory=dict)  # only those that the user gave
    frames: FrameParameters = field(default_factory=FrameParameters)
    picks: dict[str, str] = field(default_factory=dict)  # topics by role
    grid: GridMap | None = None  # a map to use in place of the bag's
    span: tuple[float, float] = (0.0, math.inf)  # seconds into the bag
    bag_out: Path | None = None
    draw: bool = False


@dataclass
class _Query:
    event: Event
    rows: list[Row]
    paths: dict[str, NDArray[np.float64]]  # by guide
    goal: Pose | None
    backdrop: Backdrop | None


def replay(path: Path, options: ReplayOptions) -> Report:
    """Replan every goal and recorded plan in a bag."""
    with ExitStack() as stack:
        bag = stack.enter_context(Bag(path))
        try:
            topics = choose(bag.types, options.picks, needs_map=options.grid is None)
        except BagError as error:
            raise BagError("; ".join([str(error), *bag.notes])) from None
        values = (ON_A_COSTMAP if topics.is_costmap else {}) | options.parameters
        run = _Replay(bag, Parameters(**values), options)
        run.report.facts = {"topics": asdict(topics), "parameters": values}
        if options.bag_out is not None:
            folder = stack.enter_context(replacing(options.bag_out))
            writer = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
            run.writer = BagWriter(stack.enter_context(writer))
        for event in events(bag, topics, run.scene):
            if options.span[0] <= (event.logged_ns - bag.start_ns) * 1e-9 <= options.span[1]:
                run.take(event)
        run.close_query(None)
        if not run.report.queries:
            lack = "readable map" if run.scene.grid is None else "goal or recorded plan to replay"
            raise BagError("; ".join([f"{path} has no {lack}", *bag.notes]))
    rows = run.report.queries
    summary = [
        _summary(guide, [row for row in rows if row["guide"] == guide]) for guide in run.followers
    ]
    run.report.tables["summary"] = summary
    failed = [
        {k: row[k] for k in ("query", "at_s", "guide", "error")}
        for row in rows
        if not row["success"]
    ]
    if failed:
        run.report.tables["first_failures"] = failed[:MOST_FAILURES_LISTED]
    return run.report


class _Replay:
    """A goal stays open until a recorded plan answers it, or the next query begins."""

    def __init__(self, bag: Bag, parameters: Parameters, options: ReplayOptions) -> None:
        self.scene = WorldState(lambda grid: cost_rules(parameters, grid))
        self.scene.frames = options.frames
        if options.grid is not None:
            self.scene.take_grid(options.grid, "map")
        self.followers = {
            g: PlannerCache(self.scene, replace(parameters, guide=g)) for g in options.guides
        }
        for follower in self.followers.values():
            validate(follower.parameters, None)
        self.report = Report(f"Replay of {bag.path.name}", notes=bag.notes)
        self.writer: BagWriter | None = None
        self._start_ns, self._draw, self._count, self._written = bag.start_ns, options.draw, 0, 0
        self._open: _Query | None = None
        self._pictured: tuple[int, Backdrop | None] = (0, None)  # of the scene's version

    def take(self, event: Event) -> None:
        scene, header = self.scene, event.message.header
        if event.poses is None:
            self.close_query(None)
            try:
                self._begin(
                    event, scene.robot_pose(event.now), scene.locate(event.message, event.now)
                )
            except TransformError as error:
                rows = [failure(f"TransformError: {error}") for _ in self.followers]
                self._open = _Query(event, rows, {}, None, None)
            return
        try:
            if not np.isfinite(event.poses).all():
                raise TransformError("it has poses that are not finite")
            poses = scene.place_all(
                event.poses, header.frame_id, seconds(header.stamp) or event.now
            )
        except TransformError as error:
            if (note := f"skipped recorded plans: {error}") not in self.report.notes[-20:]:
                self.report.notes.append(note)
            return
        asked = self._open
        if asked is not None and event.logged_ns - asked.event.logged_ns <= ANSWER_WITHIN_NS:
            if not len(poses) or (
                asked.goal and math.dist(asked.goal[:2], poses[-1, :2]) <= ANSWER_REACH
            ):
                self.close_query(poses)
                return
            if asked.goal is None:  # the plan knows the ends that the goal could not be given
                self._open = None
        if len(poses):
            self.close_query(None)
            self._begin(event, tuple(poses[0].tolist()), tuple(poses[-1].tolist()))
            self.close_query(poses)

    def _begin(self, event: Event, start: Pose, goal: Pose) -> None:
        rows, paths = [], {}
        for guide, follower in self.followers.items():
            planner = follower.current()
            outcome, took = timed_plan(planner, start, goal)
            if isinstance(outcome, Plan):
                paths[guide], row = outcome.poses, measure(planner, outcome.poses)
            else:
                row = failure(f"{type(outcome).__name__}: {outcome}")
            ends = {"start_x": start[0], "start_y": start[1], "goal_x": goal[0], "goal_y": goal[1]}
            rows.append(ends | row | {"time_ms": took})
        grid, drawn = planner.grid, self._draw and self._count < MOST_DRAWINGS
        if drawn and self._pictured[0] != self.scene.version:
            self._pictured = self.scene.version, Backdrop(grid)
        self._open = _Query(event, rows, paths, goal, self._pictured[1] if drawn else None)
        if self.writer is not None:
            if self._written != self.scene.version:
                self.writer.write_map("/gridplan/map", event.logged_ns, self.scene.frame, grid)
                self._written = self.scene.version
            for k, guide in enumerate(self.followers):
                topic = f"/gridplan/plan_{k + 1}" if k else "/gridplan/plan"
                self.writer.write_path(
                    topic, event.logged_ns, self.scene.frame, paths.get(guide, NO_POSES)
                )

    def close_query(self, recorded: NDArray[np.float64] | None) -> None:
        """Report the open query, beside the recorded plan that answered it."""
        query, self._open = self._open, None
        if query is None:
            return
        self._count += 1
        theirs = dict.fromkeys(failure(""))
        if recorded is not None:
            # On the planner as it stands, which is the map that our own plan was made on.
            planner = next(iter(self.followers.values())).latest
            theirs = measure(planner, recorded) if len(recorded) and planner else failure("")
        theirs = {f"recorded_{key}": value for key, value in theirs.items() if key != "error"}
        at = (query.event.logged_ns - self._start_ns) * 1e-9
        source = "goal" if query.event.poses is None else "plan"
        for guide, row in zip(self.followers, query.rows, strict=True):
            comparable = row["success"] and 0 < (theirs["recorded_cost"] or 0) < math.inf
            ratio = row["cost"] / theirs["recorded_cost"] if comparable else None
            about = {"query": self._count, "at_s": at, "source": source, "guide": guide}
            self.report.queries.append(about | row | theirs | {"cost_ratio": ratio})
        if query.backdrop is not None:
            paths = {"recorded": NO_POSES if recorded is None else recorded}
            paths |= {guide: query.paths.get(guide, NO_POSES) for guide in self.followers}
            self.report.draw(f"Query {self._count}, at {at:.1f} s", query.backdrop, paths)


def _summary(guide: str, rows: list[Row]) -> Row:
    both = [row for row in rows if row["cost_ratio"] is not None]
    summary: Row = {"guide": guide, "queries": len(rows)}
    for side in ("", "recorded_"):
        summary[f"{side}success"] = over(rows, f"{side}success", np.mean)
    for key, statistic in (("length", np.mean), ("clearance", np.min), ("turning", np.mean)):
        for side in ("", "recorded_"):  # over the same queries, where there are any to compare
            summary[side + key] = over(both or rows, side + key, statistic)
    return summary | {
        "cost_ratio": over(rows, "cost_ratio", np.mean),
        "median_ms": over(rows, "time_ms", np.median),
        "worst_ms": over(rows, "time_ms", np.max),
    }


def broken_thresholds(report: Report, limits: dict[str, float | None]) -> list[str]:
    """A line for each limit that a guide misses. A key is min_ or max_ and a field of the rows."""
    lines = []
    for summary in report.tables["summary"]:
        rows = [row for row in report.queries if row["guide"] == summary["guide"]]
        for name, limit in limits.items():
            if limit is None:
                continue
            side, key = name.split("_", 1)
            worst = np.min if side == "min" else np.max
            value = over(rows, key, np.mean if key == "success" else worst)
            if value is None or not (value >= limit if side == "min" else value <= limit):
                found = "nothing to judge" if value is None else f"{value:.4g}"
                lines.append(
                    f"{summary['guide']} misses --{name.replace('_', '-')} {limit:g}: {found}"
                )
    return lines
