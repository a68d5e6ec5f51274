"""The planner's parameters. The ROS parameters, CLI flags and reference table come from here."""

import math
import numbers
import os
from dataclasses import dataclass, field, fields
from typing import Any

from gridplan_ros.base.footprint import corners_of, footprint_text, inscribed_radius
from gridplan_ros.errors import ParameterError

# For a Nav2 costmap. Like Nav2's planners, these cross unknown space but prefer a known way.
ON_A_COSTMAP: dict[str, Any] = {
    "inflate": False,
    "allow_unknown": True,
    "unknown_cost": 252,
    "unknown_near_walls": False,
}

DEFAULT_SPACING = 0.05  # metres


def parameter(default: Any, doc: str, limits: tuple[float, float] | None = None) -> Any:
    """Declare one field of a `Checked` dataclass. The default's type is the parameter's type."""
    return field(default=default, metadata={"doc": doc, "limits": limits})


@dataclass(frozen=True)
class Checked:
    """A set of declared parameters that checks types and ranges when it is built."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            name, limits = declared.name, declared.metadata["limits"]
            kind: Any = type(declared.default)
            value = getattr(self, name)
            if isinstance(value, os.PathLike):
                value = os.fspath(value)
            accepted = {float: numbers.Real, int: numbers.Integral}.get(kind, kind)
            if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
                raise ParameterError(f"{name} must be of type {kind.__name__}, not {value!r}")
            if limits and not limits[0] <= value <= limits[1]:
                raise ParameterError(f"{name} must be from {limits[0]} to {limits[1]}, not {value}")
            object.__setattr__(self, name, kind(value))


@dataclass(frozen=True)
class Parameters(Checked):
    """The keyword arguments of `Planner`."""

    guide: str = parameter(
        "attention_unet",
        "attention_unet, pix2pix, vehicle_attention_unet, formula, exact, none, or an ONNX file.",
    )
    guide_weight: float = parameter(
        1.05,
        "Weight on the guide's cost-to-go in the route search. 0 ignores the guide.",
        (0, 100),
    )
    heuristic_weight: float = parameter(
        1.0, "Weight on the distance to the goal in the route search (weighted A*).", (0, 100)
    )
    robot_radius: float = parameter(
        0.22, "Metres that the path keeps from obstacles and from unknown space.", (0, 50)
    )
    footprint: str = parameter(
        "", "The body's corners in metres, as [[x, y], ...]. It replaces robot_radius."
    )
    minimum_turning_radius: float = parameter(0.0, "Metres. 0 turns on the spot.", (0, 100))
    allow_reverse: bool = parameter(
        False, "Whether a robot with a footprint or a turning radius may drive backwards."
    )
    reverse_penalty: float = parameter(2.0, "Factor on a metre driven backwards.", (1, 1000))
    inflation_radius: float = parameter(
        0.7, "Metres. Cells this close to an obstacle carry a cost.", (0, 50)
    )
    cost_scaling_factor: float = parameter(
        3.0, "How fast that cost decays with distance, per metre.", (0, 1000)
    )
    cost_travel_multiplier: float = parameter(
        2.0, "Extra cost of a metre in the costliest free cell. 0 gives shortest paths.", (0, 1000)
    )
    occupied_threshold: int = parameter(65, "A map value from here up is an obstacle.", (1, 100))
    inflate: bool = parameter(
        True, "False if the grid is already a Nav2 costmap: 99 and 100 block, the rest are costs."
    )
    allow_unknown: bool = parameter(False, "Whether paths may cross unknown cells.")
    unknown_cost: int = parameter(
        0, "Cost of an unknown cell that may be crossed, from free (0) to costliest.", (0, 252)
    )
    unknown_near_walls: bool = parameter(
        True, "Whether unknown cells that may be crossed also cost more the nearer a seen wall is."
    )
    keepout: str = parameter("", "The YAML file of a keep-out mask, as for Nav2's filter.")
    allow_partial: bool = parameter(
        False, "Whether a goal that is off the map or cut off gets a path towards it."
    )
    tolerance: float = parameter(
        0.5, "Metres that a blocked goal may be moved, never through a wall.", (0, 100)
    )
    pose_spacing: float = parameter(0.0, "Most metres between poses. 0 means 0.05 m.", (0, 1000))
    max_planning_time: float = parameter(
        0.0, "Seconds after which a plan fails with PlanningTimeout. 0 means never.", (0, 86400)
    )

    @property
    def spacing(self) -> float:
        """The most metres between poses."""
        return self.pose_spacing or DEFAULT_SPACING

    @property
    def is_vehicle(self) -> bool:
        """Whether the robot's heading matters, because of its shape or its steering."""
        return bool(self.footprint or self.minimum_turning_radius)

    @property
    def inscribed_radius(self) -> float:
        """The metres about the robot's origin that its body covers at every heading."""
        return inscribed_radius(corners_of(self.footprint)) if self.footprint else self.robot_radius

    def blocking_radius(self, resolution: float) -> float:
        """A cell is blocked if its centre is nearer than this many metres to a solid cell.

        For a vehicle, that is only where no pose anywhere in the cell fits.
        """
        return max(self.inscribed_radius - self.is_vehicle * resolution * math.sqrt(0.5), 0.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "footprint", footprint_text(self.footprint))
        super().__post_init__()
        if 0 < self.pose_spacing < 0.001:
            raise ParameterError(f"pose_spacing must be 0 or from 0.001, not {self.pose_spacing}")


@dataclass(frozen=True)
class TripParameters(Checked):
    """When a `Trip`, and so the topic node, is done with a goal."""

    arrival_radius: float = parameter(
        0.25, "Metres. A goal is reached once the robot is this near its path's end.", (0, 100)
    )
    arrival_angle: float = parameter(
        0.25, "Radians. A vehicle must also face the goal's way as nearly as this.", (0, 4)
    )
