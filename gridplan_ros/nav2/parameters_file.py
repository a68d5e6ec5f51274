"""A copy of the user's Nav2 parameters with our planner in it, for `nav2.launch.py`."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from gridplan_ros.base.yaml_files import read_yaml
from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.stock import BY_CLASS, NAVFN, STOCK_SETTINGS, StockPlanner

PLUGIN = "gridplan_ros::Planner"
DEFAULT_ID = "GridBased"
MOST_VALUES = 100_000

Section = dict[str, Any]  # what stands under one `ros__parameters`


def with_our_planner(
    file: Path, overrides: dict[str, Any], tell: Callable[[str], object] = print
) -> str:
    """The file's text with every planner swapped for ours, and `overrides` put in each block.

    `tell` hears which settings were left out, as another planner's than the block's own.
    """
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
    blocks = [pair for section in sections for pair in _blocks(section)]
    # A block may be spread over sections, such as a wildcard's and one robot's.
    plugins = {planner_id: block["plugin"] for planner_id, block in blocks if "plugin" in block}
    for planner_id, block in blocks:
        stock = _stock_planner(planner_id, block.get("plugin", plugins.get(planner_id)))
        if stock is not None and (unused := _swap(block, stock)):
            tell(f"{planner_id}: left out, since {stock.name} does not use them: {unused}")
        block.update(overrides, plugin=PLUGIN)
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


def _blocks(section: Section) -> Iterator[tuple[str, Section]]:
    """Each planner's id, and its settings as one mapping that the section holds."""
    planner_ids = section.get("planner_plugins", [DEFAULT_ID])
    if not isinstance(planner_ids, list):
        raise ParameterError(f"planner_plugins must be a list of names, not {planner_ids!r}")
    for planner_id in planner_ids:
        block = section.get(planner_id) or {}
        if not isinstance(block, dict):
            raise ParameterError(f"the planner '{planner_id}' has {block!r} in place of settings")
        prefix = f"{planner_id}."  # ROS reads `GridBased.plugin: ...` as part of the block
        dotted = [key for key in section if str(key).startswith(prefix)]
        section[planner_id] = block | {key.removeprefix(prefix): section.pop(key) for key in dotted}
        yield planner_id, section[planner_id]


def _stock_planner(planner_id: str, plugin: object) -> StockPlanner | None:
    """None for ours. With no plugin named, Nav2 takes NavFn."""
    if plugin == PLUGIN:
        return None
    if plugin is None:
        return NAVFN
    kind = str(plugin).replace("::", "/").rpartition("/")[2]
    if kind not in BY_CLASS:
        raise ParameterError(
            f"the planner '{planner_id}' has the plugin '{plugin}', and gridplan_ros stands in "
            f"only for {', '.join(BY_CLASS)}"
        )
    return BY_CLASS[kind]


def _swap(block: Section, stock: StockPlanner) -> str:
    """Make the block mean to us what it meant to its planner, and list what had to go."""
    unused = [name for name in block if name in STOCK_SETTINGS - stock.settings]
    for name in unused:
        del block[name]
    if "plugin" in block:  # or they would overrule the section that has it
        block.update(stock.defaults | block)
    return ", ".join(unused)
