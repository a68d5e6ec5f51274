"""Whose block this was, and Smac's settings in it as the planner's parameters."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.stock import (
    BY_CLASS,
    HYBRID,
    HYBRID_RADIUS,
    LATTICE,
    LATTICE_RADIUS,
    SIGNS_OF_STEERING,
    SMAC_2D,
)

# Smac's settings that take effect under another name.
TRANSLATED = {
    "motion_model_for_search": "Smac Hybrid's: DUBIN drives forwards only, REEDS_SHEPP reverses.",
    "lattice_filepath": "Smac Lattice's primitives, which give the turning radius.",
    "allow_reverse_expansion": "Smac Lattice's name for allow_reverse.",
    "cost_penalty": "Smac's name for cost_travel_multiplier.",
    "goal_heading_mode": "Smac's: ALL_DIRECTION leaves the last heading free.",
}

_REVERSES = {"DUBIN": False, "REEDS_SHEPP": True}
_GRID_MODELS = ("MOORE", "VON_NEUMANN", "2D")  # which Smac 2D once took, and Hybrid never did
_FREES_HEADING = {"DEFAULT": False, "BIDIRECTIONAL": False, "ALL_DIRECTION": True}


class Meant(NamedTuple):
    """A parameter's value, and the setting of Smac's that gives it."""

    value: Any
    source: str


Reading = dict[str, Meant]  # by the parameter's name
Signs = dict[str, list[str]]  # by a stock planner's name, the settings that point to it


def from_smac(values: dict[str, Any]) -> Reading:
    """The parameters that a block's Smac settings stand for, whichever planner's it was."""
    signs = _signs(values)
    readings = {planner: _steering(planner, names, values) for planner, names in signs.items()}
    robots = {planner: _robot(reading, values) for planner, reading in readings.items()}
    if len(set(robots.values())) > 1:
        raise _ambiguous(signs, robots)
    meant = {name: each for reading in readings.values() for name, each in reading.items()}
    if "cost_penalty" in values:
        meant["cost_travel_multiplier"] = Meant(values["cost_penalty"], "cost_penalty")
    if "goal_heading_mode" in values and _choice(values, "goal_heading_mode", _FREES_HEADING):
        meant["use_final_approach_orientation"] = Meant(True, "goal_heading_mode")
    return meant


def stock_defaults(values: dict[str, Any]) -> dict[str, Any]:
    """The defaults of the planner whose block this was, as far as its settings show that."""
    signs = _signs(values)
    if not signs or _is_mixed(signs):
        return {}
    first, *others = (planner.defaults for planner in BY_CLASS.values() if planner.name in signs)
    return dict(set(first.items()).intersection(*(other.items() for other in others)))


def _signs(values: dict[str, Any]) -> Signs:
    signs = {
        planner.name: [name for name in planner.signs if name in values]
        for planner in BY_CLASS.values()
    }
    if values.get("motion_model_for_search") in _GRID_MODELS:
        signs[HYBRID.name].remove("motion_model_for_search")
        signs[SMAC_2D.name].append("motion_model_for_search")
    if not signs[HYBRID.name] and not signs[LATTICE.name]:
        steering = [name for name in SIGNS_OF_STEERING if name in values]
        if signs[SMAC_2D.name] and values.get("minimum_turning_radius"):
            steering.append("minimum_turning_radius")
        signs[HYBRID.name] = signs[LATTICE.name] = steering
    signs = {planner: names for planner, names in signs.items() if names}
    # This one is ours too, so it counts only in a block that is known to have leftovers.
    if _is_mixed(signs) and "cost_travel_multiplier" in values:
        signs.setdefault(SMAC_2D.name, []).append("cost_travel_multiplier")
    return signs


def _is_mixed(signs: Signs) -> bool:
    return len({tuple(names) for names in signs.values()}) > 1


def _steering(planner: str, signs: list[str], values: dict[str, Any]) -> Reading:
    """How the robot steers if the block was this planner's."""
    radius = values.get("minimum_turning_radius")
    reading: Reading = {}
    if planner == HYBRID.name:
        reading["minimum_turning_radius"] = Meant(radius or HYBRID_RADIUS, signs[0])
        if "motion_model_for_search" in signs:
            reverses = _choice(values, "motion_model_for_search", _REVERSES)
            reading["allow_reverse"] = Meant(reverses, "motion_model_for_search")
    elif planner == LATTICE.name:
        if "lattice_filepath" in signs:
            radius = _radius_in(Path(str(values["lattice_filepath"])))
            reading["minimum_turning_radius"] = Meant(radius, "lattice_filepath")
        else:
            reading["minimum_turning_radius"] = Meant(radius or LATTICE_RADIUS, signs[0])
        if "allow_reverse_expansion" in signs:
            reverses = values["allow_reverse_expansion"]
            reading["allow_reverse"] = Meant(reverses, "allow_reverse_expansion")
    return reading


def _robot(reading: Reading, values: dict[str, Any]) -> str:
    """The steering in words, which are the same for two readings only if they agree."""
    if not reading:
        return "turns on the spot"
    steering = values | {name: meant.value for name, meant in reading.items()}
    radius = steering["minimum_turning_radius"]
    radius = float(radius) if isinstance(radius, int) else radius
    turns = f"has a turning radius of {radius} m" if radius else "turns on the spot"
    return f"{turns} and reverses" if steering.get("allow_reverse") else turns


def _ambiguous(signs: Signs, robots: dict[str, str]) -> ParameterError:
    cases = [
        f"as {planner}'s ({', '.join(names)}) the robot {robots[planner]}"
        for planner, names in signs.items()
    ]
    remedy = "Remove the settings that your planner did not use"
    if not _is_mixed(signs):
        remedy = "Set minimum_turning_radius, or remove those settings if the robot spins"
    return ParameterError(
        f"the block is ambiguous: {'; '.join(cases)}. {remedy}. Or keep your planner's plugin "
        "line, and let nav2.launch.py swap it"
    )


def _choice(values: dict[str, Any], name: str, choices: dict[str, bool]) -> bool:
    if str(values[name]) not in choices:
        raise ParameterError(f"{name} must be {' or '.join(choices)}, not {values[name]!r}")
    return choices[values[name]]


def _radius_in(file: Path) -> Any:
    """Only an Ackermann lattice has no turns on the spot."""
    try:
        about = json.loads(file.read_bytes())["lattice_metadata"]
        return about["turning_radius"] if about["motion_model"] == "ackermann" else 0.0
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ParameterError(
            f"lattice_filepath {file} is not a file of Smac's primitives: {error!r}"
        ) from None
