"""A simulated robot with a laser drives to goals through a map that it has yet to see."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import kernel
from gridplan_ros.errors import PlanningError
from gridplan_ros.maps.cells import OCCUPIED, UNKNOWN_OCCUPANCY
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.paths.progress import rest_of
from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import describe, with_progress
from gridplan_ros.reports.records import over
from gridplan_ros.reports.report import Report
from gridplan_ros.trip import Trip

from .workloads import Workload

LASER_RANGE = 8.0  # metres, all round
RAYS_PER_CELL = 1.5  # at full range
STEP = 0.5  # metres driven between scans
PATIENCE = 10  # times the reference length, after which the robot gives up
STUCK = 1e-3  # metres in a step


class Policy(NamedTuple):
    """How the robot treats what it has not seen."""

    parameters: dict[str, Any]
    grows: bool = False  # whether its map covers only what it has seen, as a SLAM map does


_CROSSING = {"allow_unknown": True, "unknown_cost": 0, "unknown_near_walls": True}
PRICINGS = {
    "free": Policy(_CROSSING | {"unknown_near_walls": False}),
    "flat": Policy(_CROSSING | {"unknown_near_walls": False, "unknown_cost": 252}),
    "near walls": Policy(_CROSSING),
}
POLICIES = PRICINGS | {
    "growing": Policy(_CROSSING | {"allow_partial": True}, grows=True),
    "growing, known only": Policy({"allow_unknown": False, "allow_partial": True}, grows=True),
}


@dataclass(frozen=True)
class Drive:
    """One attempt to reach a goal."""

    driven: float  # metres
    scans: int
    partial_scans: int  # those after which the planner would have failed without allow_partial
    error: str | None


@dataclass(frozen=True)
class DriveResult:
    """A drive, beside the path of a planner that knows the whole map."""

    guide: str
    map: str
    policy: str
    query: int
    success: bool
    reference: float  # metres
    drive: Drive


@dataclass(frozen=True)
class PolicyScore:
    """One policy on one map, or on all."""

    guide: str
    map: str
    policy: str
    drives: int
    arrived: int
    detour: float | None  # the mean of metres driven divided by the reference's, on arrival
    paired_detour: float | None  # the same, on the queries that every pricing finished
    needed_partial: int  # drives with a partial plan
    partial_share: float  # of all scans


def bench_unseen(loads: Iterable[Workload], guides: Sequence[str]) -> Report:
    """Drive each query under each policy."""
    report = Report("Driving through unseen maps", tables={"maps": []})
    for load in loads:
        results = [result for guide in load.guides(guides) for result in _drive_all(load, guide)]
        report.queries += results
        report.tables["maps"] += _scores(results, load.name)
    report.tables["overall"] = list(_scores(report.queries, "all"))
    return report


def drive(
    world: GridMap, ends: NDArray[np.float64], values: dict[str, Any], grows: bool, most: float
) -> Drive:
    """Scan, replan as the node does, and take a step, for at most `most` metres."""
    seen = np.full_like(world.occupancy, UNKNOWN_OCCUPANCY)
    position, goal = ends
    planner: Planner | None = None
    trip = Trip()
    trip.set_goal(goal.tolist())
    so_far = Drive(driven=0.0, scans=0, partial_scans=0, error=None)
    while so_far.driven <= most:
        column, row = world.to_cells(position[None])[0].tolist()
        if world.occupancy[int(row), int(column)] == OCCUPIED:
            return replace(so_far, error="it drove into a wall")
        _scan(world.occupancy, seen, column, row, LASER_RANGE / world.resolution)
        grid = _cropped(seen, world) if grows else GridMap(seen, world.resolution, world.origin)
        if planner is None:
            planner = Planner(grid, **values)
        planner.update(grid)
        try:
            trip.follow(planner, position.tolist())
        except PlanningError as error:
            return replace(so_far, error=describe(error))
        if trip.plan is None:  # it has arrived, to within the trip's radius
            return replace(so_far, driven=so_far.driven + math.dist(position, goal))
        step = min(STEP, trip.plan.length - trip.progress)
        position = rest_of(trip.plan.poses, trip.progress + step)[0, :2]
        partial_scans = so_far.partial_scans + trip.plan.partial
        so_far = Drive(so_far.driven + step, so_far.scans + 1, partial_scans, None)
        if step < STUCK and trip.plan.partial:
            return replace(so_far, error="it stood still at the end of a partial path")
    return replace(so_far, error="it gave up")


def _drive_all(load: Workload, guide: str) -> list[DriveResult]:
    # What the real map never saw is solid here, but for the specks on its floor.
    cells = np.where(load.oracle.solid, OCCUPIED, 0).astype(np.int8)
    world = GridMap(cells, load.grid.resolution, load.grid.origin)
    values = asdict(load.parameters) | {"guide": guide}
    knowing = Planner(world, **asdict(replace(load.parameters, guide="none")))
    results = []
    for query, ends in enumerate(with_progress(list(load.ends), load.name)):
        reference = knowing.plan(*ends).length
        for name, (parameters, grows) in POLICIES.items():
            done = drive(world, ends, values | parameters, grows, PATIENCE * reference)
            results.append(
                DriveResult(guide, load.name, name, query, not done.error, reference, done)
            )
    return results


def _scores(results: Sequence[DriveResult], map_name: str) -> list[PolicyScore]:
    unfinished = {(r.map, r.query) for r in results if r.policy in PRICINGS and not r.success}
    scores = []
    for guide, policy in dict.fromkeys((result.guide, result.policy) for result in results):
        own = [r for r in results if (r.guide, r.policy) == (guide, policy)]
        arrived = [r for r in own if r.success]
        paired = [r for r in arrived if policy in PRICINGS and (r.map, r.query) not in unfinished]
        scans = sum(r.drive.scans for r in own)
        scores.append(
            PolicyScore(
                guide=guide,
                map=map_name,
                policy=policy,
                drives=len(own),
                arrived=len(arrived),
                detour=over((r.drive.driven / r.reference for r in arrived), np.mean),
                paired_detour=over((r.drive.driven / r.reference for r in paired), np.mean),
                needed_partial=sum(r.drive.partial_scans > 0 for r in own),
                partial_share=sum(r.drive.partial_scans for r in own) / max(scans, 1),
            )
        )
    return scores


def _cropped(seen: NDArray[np.int8], world: GridMap) -> GridMap:
    known = seen != UNKNOWN_OCCUPANCY
    bottom, top = np.flatnonzero(known.any(1))[[0, -1]]
    left, right = np.flatnonzero(known.any(0))[[0, -1]]
    x, y = world.to_metres(np.array([[left, bottom]], float))[0]
    cells = seen[bottom : top + 1, left : right + 1]
    return GridMap(cells, world.resolution, (x, y, world.origin[2]))


@kernel
def _scan(
    world: NDArray[np.int8], seen: NDArray[np.int8], x: float, y: float, reach: float
) -> None:
    # Each ray copies the cells that it crosses, edge by edge, up to and with the first wall.
    rays = int(2 * math.pi * reach * RAYS_PER_CELL)
    for ray in range(rays):
        angle = 2 * math.pi * (ray + 0.5) / rays
        dx = math.cos(angle)
        dy = math.sin(angle)
        column = int(x)
        row = int(y)
        while 0 <= row < world.shape[0] and 0 <= column < world.shape[1]:
            seen[row, column] = world[row, column]
            to_next_column = abs((column + (dx > 0) - x) / dx)
            to_next_row = abs((row + (dy > 0) - y) / dy)
            if world[row, column] == OCCUPIED or min(to_next_column, to_next_row) > reach:
                break
            if to_next_column < to_next_row:
                column += 1 if dx > 0 else -1
            else:
                row += 1 if dy > 0 else -1
