"""A global planner for occupancy grids whose search is ordered by a small neural network."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gridplan_ros.errors import (
    GoalOccupied,
    GoalOutsideMap,
    GridplanError,
    GuideError,
    MapError,
    NoPath,
    ParameterError,
    PlanningCancelled,
    PlanningError,
    PlanningTimeout,
    StartOccupied,
    StartOutsideMap,
)

if TYPE_CHECKING:
    from gridplan_ros.base.limits import CancelFlag
    from gridplan_ros.compiling.warm_up import warm_up
    from gridplan_ros.maps.grid import GridMap
    from gridplan_ros.paths.plan import Plan
    from gridplan_ros.planner import Planner
    from gridplan_ros.trip import Trip

__all__ = [
    "CancelFlag",
    "GoalOccupied",
    "GoalOutsideMap",
    "GridMap",
    "GridplanError",
    "GuideError",
    "MapError",
    "NoPath",
    "ParameterError",
    "Plan",
    "Planner",
    "PlanningCancelled",
    "PlanningError",
    "PlanningTimeout",
    "StartOccupied",
    "StartOutsideMap",
    "Trip",
    "warm_up",
]

# Unless this is set before it loads, ONNX Runtime stores a device id and reports to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `gridplan --help` loads neither numpy nor numba.
_LAZY = {
    "CancelFlag": "base.limits",
    "Trip": "trip",
    "GridMap": "maps.grid",
    "Plan": "paths.plan",
    "Planner": "planner",
    "warm_up": "compiling.warm_up",
}


if not TYPE_CHECKING:  # or a type checker would take any misspelt name for Any

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
