"""The worker's answers to the plugin's requests."""

import gc
import traceback
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from gridplan_ros import errors
from gridplan_ros.compiling.warm_up import compile_vehicles, warm_up
from gridplan_ros.costmap.costs import OBSTACLE
from gridplan_ros.maps.grid import CostGrid
from gridplan_ros.nav2 import wire
from gridplan_ros.nav2.block import DEFAULTS, Block, declarations
from gridplan_ros.nav2.footprint import body_parameters
from gridplan_ros.nav2.remarks import Remarks
from gridplan_ros.nav2.shared_memory import SharedMemory
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.plan import joined
from gridplan_ros.planner import Planner, validate
from gridplan_ros.trip import Trip

# Nav2's behaviour trees run no recovery for an occupied start or goal. A stale obstacle often
# causes those, and clearing the costmap cures it, so they count as no path, as they do for NavFn.
_FAILURES: dict[type[Exception], wire.Failure] = {
    errors.StartOccupied: wire.Failure.NO_PATH,
    errors.GoalOccupied: wire.Failure.NO_PATH,
    errors.NoPath: wire.Failure.NO_PATH,
    errors.StartOutsideMap: wire.Failure.START_OUTSIDE,
    errors.GoalOutsideMap: wire.Failure.GOAL_OUTSIDE,
    errors.PlanningTimeout: wire.Failure.TIMEOUT,
    errors.PlanningCancelled: wire.Failure.CANCELLED,
}


def rehearse(tell: Callable[[str], object]) -> None:
    """Load every kernel, the vehicles' too: a round robot may get a footprint at any time."""
    compile_vehicles(tell)  # in another process, which gives the compiler's memory back
    warm_up(tell, vehicles=True)
    costs = np.zeros((80, 160), np.uint8)
    planner = Planner(CostGrid(costs, 0.1), **DEFAULTS)
    costs[:60, 40] = OBSTACLE
    planner.update(CostGrid(costs, 0.1))
    trip = Trip()
    for _ in range(2):
        trip.route(planner, (3.0, 0.5, 0.0), [(7.5, 1.0, 0.0)])
    gc.collect()
    gc.freeze()  # or some request would wait 50 ms while the collector walks numba's objects


def _robot_of(block: Block, footprint: bytes, is_round: bytes) -> Parameters:
    corners = list(wire.POINT.iter_unpack(footprint))
    return block.for_body(body_parameters(corners, *wire.FLAG.unpack(is_round)))


class Service:
    """Each request says all that its answer depends on, so a new worker needs no catching up.

    What is kept here only saves time, and keeps routes steady.
    """

    def __init__(self, memory: SharedMemory, tell: Callable[[str], object]) -> None:
        self._memory = memory
        self._tell = tell
        self._remarks = Remarks(tell)
        self._trip = Trip()
        self._block = Block.of({})
        self._planner: Planner | None = None
        self._planner_built_for: tuple[bytes, ...] = ()
        self._costmap_version = b""
        self._handlers: dict[bytes, Callable[..., bytes]] = {
            b"check": self._check,
            b"declare": self._declare,
            b"prepare": self._prepare,
            b"preview": self._take_costmap,
            b"plan": self._plan,
        }

    def answer(self, request: list[bytes]) -> bytes:
        """The reply to a request, whatever goes wrong."""
        verb, *arguments = request
        try:
            return wire.success(self._handlers[verb](*arguments))
        except errors.GridplanError as error:
            text = error.quick_message() if isinstance(error, errors.NoPath) else str(error)
            return wire.failure(_FAILURES.get(type(error), wire.Failure.OTHER), text)
        except Exception as error:
            self._tell(traceback.format_exc())
            self._planner = None
            return wire.failure(wire.Failure.OTHER, f"{type(error).__name__}: {error}")

    def _declare(self, written: bytes) -> bytes:
        """The parameters for the plugin to declare."""
        return wire.pack(
            wire.pack([name.encode(), wire.pack_value(default), description.encode()])
            for name, default, description in declarations(wire.unpack_values(written))
        )

    def _check(self, values: bytes, changes: bytes, footprint: bytes, is_round: bytes) -> bytes:
        """Refuse bad parameters, or give the seconds that the plugin should wait for a plan.

        `changes` are those of the values that are being set. There are none at configure.
        """
        block = Block.of(wire.unpack_values(values))
        changed = wire.unpack_values(changes)
        block.require_effect(changed)
        validate(_robot_of(block, footprint, is_round), None)
        if ignored := [name for name in block.ignored if name in changed or not changed]:
            self._tell(f"These settings have no effect on this planner: {', '.join(ignored)}")
        return wire.NUMBER.pack(block.planner.max_planning_time + block.plugin.worker_timeout)

    def _take_costmap(self, geometry: bytes, version: bytes) -> bytes:
        """Bring the planner, if there is one yet, up to the shared costmap."""
        if self._planner is not None and version != self._costmap_version:
            resolution = self._planner.grid.resolution
            self._planner.update(self._memory.costmap(geometry))
            if self._planner.grid.resolution != resolution:  # a map that came after activation
                self._planner = self._planner.with_parameters()  # works out a vehicle's moves
            self._costmap_version = version
        return b""

    def _prepare(self, *setting: bytes) -> bytes:
        """Do ahead of the first plan all that needs no start and goal."""
        self._remarks.forget()
        self._planner_built_for = ()
        self._planner_for(*setting)
        return b""

    def _planner_for(
        self, values: bytes, footprint: bytes, is_round: bytes, geometry: bytes, version: bytes
    ) -> Planner:
        """The planner for these parameters, this footprint and the shared costmap."""
        if self._planner is None or self._planner_built_for != (values, footprint, is_round):
            block = Block.of(wire.unpack_values(values))
            parameters = _robot_of(block, footprint, is_round)
            self._remarks.on_robot(parameters)
            if self._planner is None:
                self._planner = Planner(self._memory.costmap(geometry), **asdict(parameters))
                self._costmap_version = version
            else:
                before = asdict(self._planner.parameters).items()
                changes = dict(asdict(parameters).items() - before)
                self._planner = self._planner.with_parameters(**changes)
            self._block = block
            self._planner_built_for = (values, footprint, is_round)
        self._take_costmap(geometry, version)
        return self._planner

    def _plan(self, start: bytes, goals: bytes, *setting: bytes) -> bytes:
        """The poses of a path through the via-points to the goal."""
        planner = self._planner_for(*setting)
        *via_points, goal = wire.POSE.iter_unpack(goals)
        targets = [pose[:2] for pose in via_points]
        targets.append(goal[:2] if self._block.plugin.use_final_approach_orientation else goal)
        legs = self._trip.route(planner, wire.POSE.unpack(start), targets, self._memory.cancel)
        for target, leg in zip(targets, legs, strict=True):
            self._remarks.on_leg((target[0], target[1]), leg)
        return (joined(legs) if via_points else legs[0].poses).tobytes()
