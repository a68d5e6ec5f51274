"""A copy of the user's Nav2 parameters with our planner in it, for `nav2.launch.py`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.smac import COST_PENALTY
from gridplan_ros.yaml_files import read_yaml

PLUGIN = "gridplan_ros::Planner"
DEFAULT_ID = "GridBased"
MOST_VALUES = 100_000

_SMAC_VEHICLE: dict[str, Any] = {
    "tolerance": 0.25,
    "cost_travel_multiplier": COST_PENALTY,
    "max_planning_time": 5.0,
}

# The planners that we stand in for, with those of their defaults that differ from ours.
_STOCK_DEFAULTS: dict[str, dict[str, Any]] = {
    "NavfnPlanner": {},
    "ThetaStarPlanner": {},
    "SmacPlanner2D": {"tolerance": 0.125, "cost_travel_multiplier": 1.0, "max_planning_time": 2.0},
    "SmacPlannerHybrid": _SMAC_VEHICLE | {"motion_model_for_search": "DUBIN"},
    "SmacPlannerLattice": _SMAC_VEHICLE | {"minimum_turning_radius": 0.5},
}

Section = dict[str, Any]  # what stands under one `ros__parameters`


def with_our_planner(file: Path, overrides: dict[str, Any]) -> str:
    """The file's text with every planner swapped for ours, and `overrides` put in each block."""
    try:
        document = read_yaml(file, MOST_VALUES, typed=True)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise ParameterError(f"cannot read {file}: {error}") from None
    if not isinstance(document, dict):
        raise ParameterError(f"{file} holds no ROS parameters")
    sections = list(_planner_sections(document))
    if not sections:
        sections.append({})
        document["planner_server"] = {"ros__parameters": sections[0]}
    for section in sections:
        _swap(section, overrides)
    return yaml.safe_dump(document, sort_keys=False, width=math.inf)


def _planner_sections(tree: dict[Any, Any]) -> Iterator[Section]:
    """The planner server's sections, under whatever namespace or wildcard."""
    for key, branch in tree.items():
        if not isinstance(branch, dict):
            continue
        section = branch.get("ros__parameters")
        if not isinstance(section, dict):
            yield from _planner_sections(branch)
        elif str(key).rpartition("/")[2] == "planner_server" or "planner_plugins" in section:
            yield section


def _swap(section: Section, overrides: dict[str, Any]) -> None:
    planner_ids = section.get("planner_plugins", [DEFAULT_ID])
    if not isinstance(planner_ids, list):
        raise ParameterError(f"planner_plugins must be a list of names, not {planner_ids!r}")
    for planner_id in planner_ids:
        block = section.get(planner_id) or {}
        if not isinstance(block, dict):
            raise ParameterError(f"the planner '{planner_id}' has {block!r} in place of settings")
        prefix = f"{planner_id}."  # ROS reads `GridBased.plugin: ...` as part of the block
        dotted = [key for key in section if str(key).startswith(prefix)]
        block = block | {key.removeprefix(prefix): section.pop(key) for key in dotted}
        defaults = _defaults_of(planner_id, str(block.get("plugin", PLUGIN)))
        section[planner_id] = defaults | block | overrides | {"plugin": PLUGIN}


def _defaults_of(planner_id: str, plugin: str) -> dict[str, Any]:
    """What a block of this plugin means by a setting that it leaves out."""
    if plugin == PLUGIN:
        return {}
    kind = plugin.replace("::", "/").rpartition("/")[2]
    if kind not in _STOCK_DEFAULTS:
        raise ParameterError(
            f"the planner '{planner_id}' has the plugin '{plugin}', and gridplan_ros stands in "
            f"only for {', '.join(_STOCK_DEFAULTS)}"
        )
    return _STOCK_DEFAULTS[kind]
