"""The types of what callers pass to the API, and the errors for anything else."""

import difflib
import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.errors import MapError, ParameterError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.paths.plan import NO_POSES, Plan

Item = TypeVar("Item")


class Keywords(TypedDict, total=False):
    """The fields of `Parameters`, with the types that a caller may give them in."""

    guide: str | os.PathLike[str]
    guide_weight: float
    heuristic_weight: float
    robot_radius: float
    footprint: str | Iterable[Iterable[float]] | None
    minimum_turning_radius: float
    allow_reverse: bool
    reverse_penalty: float
    inflation_radius: float
    cost_scaling_factor: float
    cost_travel_multiplier: float
    occupied_threshold: int
    inflate: bool
    allow_unknown: bool
    unknown_cost: int
    unknown_near_walls: bool
    keepout: str | os.PathLike[str] | GridMap | None
    allow_partial: bool
    tolerance: float
    pose_spacing: float
    max_planning_time: float


def check_keywords(keywords: Mapping[str, object]) -> None:
    """Refuse a name that is no parameter's."""
    known = Keywords.__annotations__
    for name in keywords:
        if name not in known:
            similar = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {similar[0]}?" if similar else f"they are {', '.join(known)}"
            raise ParameterError(f"{name} is not one of the planner's parameters; {hint}")


def check_grid(grid: object) -> None:
    """Refuse what is not a map."""
    if not isinstance(grid, GridMap):
        is_file = isinstance(grid, (str, os.PathLike))
        maker = "GridMap.load(file)" if is_file else "GridMap(occupancy, resolution)"
        raise MapError(f"the map must be a GridMap, not {_shown(grid)}; make one with {maker}")


def check_type(name: str, value: object, kind: type, optional: bool = False) -> None:
    """Refuse an argument of another type."""
    if not (isinstance(value, kind) or (optional and value is None)):
        wanted = f"a {kind.__name__}{' or None' * optional}"
        raise ParameterError(f"{name} must be {wanted}, not {_shown(value)}")


def listed(name: str, items: Iterable[Item]) -> Sequence[Item]:
    """An argument that holds several poses or plans."""
    if isinstance(items, (str, bytes, Mapping)) or not np.iterable(items):
        raise ParameterError(f"{name} must be a list, not {_shown(items)}")
    return list(items)


def path_of(poses: ArrayLike) -> NDArray[np.float64]:
    """Poses as an array [n, 2 or 3]. There may be none."""
    try:
        path = np.asarray(poses, float)
    except (TypeError, ValueError, OverflowError):
        raise _no_path(poses) from None
    if not path.size:
        return NO_POSES
    if path.shape[1:] not in ((2,), (3,)):
        raise _no_path(poses)
    return path


def _no_path(poses: object) -> ParameterError:
    hint = "; pass plan.poses" if isinstance(poses, Plan) else ""
    return ParameterError(f"poses must be rows of (x, y) or (x, y, yaw), not {_shown(poses)}{hint}")


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    is_plain = isinstance(value, (str, int, float, list, tuple)) or value is None
    return reprlib.repr(value) if is_plain else f"a {type(value).__name__}"
