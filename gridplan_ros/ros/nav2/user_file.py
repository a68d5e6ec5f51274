"""What `nav2.launch.py` takes from the user's Nav2 parameters file. It imports no ROS."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gridplan_ros.errors import ParameterError

COSTMAP_NODE = "/global_costmap/global_costmap"
PERIODS_TO_STALE = 3


def _node_parameters(document: Any, name: str) -> dict[str, Any]:
    """The flat parameters that a file's contents give the node of this full name."""
    values: dict[str, Any] = {}
    for keys, value in _leaves(document, ()):
        if "ros__parameters" in keys:
            at = keys.index("ros__parameters")
            tokens = [token for key in keys[:at] for token in key.split("/") if token]
            wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
            pattern = "".join(wildcards.get(token, re.escape(f"/{token}")) for token in tokens)
            if re.fullmatch(pattern, name):
                values[".".join(keys[at + 1 :])] = value
    return values


def _leaves(tree: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(tree, dict):
        for key, branch in tree.items():
            yield from _leaves(branch, (*keys, str(key)))
    elif tree is not None:
        yield keys, tree


def split_settings(file: Path, root: str, namespace: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters for our server and for the stand-alone costmap.

    The file's blocks stand under `root`, and the nodes run in `namespace`. Both are "" or "/name".
    """
    try:
        document = yaml.safe_load(file.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise ParameterError(f"cannot read {file}: {error}") from None
    server = _node_parameters(document, f"{root}/planner_server")
    costmap = _node_parameters(document, root + COSTMAP_NODE)
    if costmap == _node_parameters(document, f"{root}/any/other"):  # nothing, or only wildcards
        raise ParameterError(f"{file} has no global_costmap: global_costmap: ros__parameters block")
    try:
        update = float(costmap.get("update_frequency", 5.0))
        publish = float(costmap.get("publish_frequency", 1.0))
        corners = yaml.safe_load(str(costmap.get("footprint", "[]"))) or []
        reach = [math.hypot(float(x), float(y)) for x, y in corners]
        radius = max(reach, default=float(costmap.get("robot_radius", 0.1)))
    except (TypeError, ValueError, yaml.YAMLError) as error:
        raise ParameterError(
            f"a frequency, radius or footprint in {file} is bad: {error}"
        ) from None
    if not update > 0:
        raise ParameterError(f"the global costmap's update_frequency in {file} must be above 0")
    # The costmap publishes at the first update after a period has passed, so with equal
    # frequencies it skips about every other one. A tenth more keeps the rate that was asked for.
    publish = 1.1 * (publish if publish > 0 else min(update, 1.0))
    period = math.ceil(update / publish) / update
    costmap |= {"publish_frequency": publish, "always_send_full_costmap": True}
    costmap.setdefault("map_topic", f"{namespace}/map")
    for key, value in costmap.items():
        if isinstance(value, str):
            costmap[key] = value.replace("<robot_namespace>", namespace)
    derived = {
        "costmap_max_age": PERIODS_TO_STALE * period,
        "robot_radius": radius,
        "robot_base_frame": costmap.get("robot_base_frame", "base_link"),
        "transform_tolerance": costmap.get("transform_tolerance", 0.3),
    }
    return derived | server, costmap
