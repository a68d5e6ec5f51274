"""The settings of Smac Hybrid and Smac Lattice, as the planner's parameters."""

import json
from pathlib import Path
from typing import Any

from gridplan_ros.errors import ParameterError

TRANSLATED = (
    "motion_model_for_search",
    "lattice_filepath",
    "allow_reverse_expansion",
    "cost_penalty",
)

# A block with one of these was Smac Hybrid's, whose robots never turn on the spot.
_ONLY_HYBRID = (
    "motion_model_for_search",
    "angle_quantization_bins",
    "allow_primitive_interpolation",
    "downsample_obstacle_heuristic",
    "use_quadratic_cost_penalty",
)
HYBRID_RADIUS = 0.4  # its default
COST_PENALTY = 2.0  # the default of both
_REVERSES = {"DUBIN": False, "REEDS_SHEPP": True}


def from_smac(values: dict[str, Any]) -> dict[str, Any]:
    """The parameters that a block's Smac settings stand for."""
    meant: dict[str, Any] = {}
    if any(name in values for name in _ONLY_HYBRID):
        meant["minimum_turning_radius"] = values.get("minimum_turning_radius") or HYBRID_RADIUS
    if "motion_model_for_search" in values:
        model = str(values["motion_model_for_search"])
        if model not in _REVERSES:
            raise ParameterError(
                f"motion_model_for_search must be {' or '.join(_REVERSES)}, not {model!r}"
            )
        meant["allow_reverse"] = _REVERSES[model]
    if values.get("lattice_filepath"):
        meant["minimum_turning_radius"] = _radius_in(Path(str(values["lattice_filepath"])))
    if "allow_reverse_expansion" in values:
        meant["allow_reverse"] = values["allow_reverse_expansion"]
    if "cost_penalty" in values:
        meant["cost_travel_multiplier"] = values["cost_penalty"]
    return meant


def _radius_in(file: Path) -> Any:
    """Only an Ackermann lattice has no turns on the spot."""
    try:
        about = json.loads(file.read_bytes())["lattice_metadata"]
        return about["turning_radius"] if about["motion_model"] == "ackermann" else 0.0
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ParameterError(
            f"lattice_filepath {file} is not a file of Smac's primitives: {error!r}"
        ) from None
