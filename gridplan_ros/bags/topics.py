"""Which of a bag's topics is the map, the goals, the plans and so on."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from gridplan_ros.bags import types
from gridplan_ros.bags.reader import Bag
from gridplan_ros.errors import BagError


class _Role(NamedTuple):
    kind: str
    usual: tuple[str, ...]  # names, from best to worst
    others: str  # matches the names of topics that are something else


_MAP = _Role(types.GRID, ("(move_base/)?global_costmap/costmap", "map"), "heat_map|_mask|_layer")
_ROLES = {
    "map": _MAP,
    "pose": _Role(types.ESTIMATE, ("amcl_pose", "pose"), "initialpose"),
    "goal": _Role(
        types.STAMPED_POSE,
        ("goal_pose", "move_base_simple/goal", r"\w*goal\w*"),
        "current_goal|^(?!.*(goal|target)).*(pose|odom|position|truth|mocap|vicon)",
    ),
    "plan": _Role(
        types.PATH,
        ("plan", r"move_base/\w+/plan", "global_plan"),
        "local_plan|^(?!.*plan).*(trajectory|odom|slam|mapping|history|driven|truth)",
    ),
}
_POSE_KINDS = (types.ESTIMATE, types.STAMPED_POSE, types.ODOMETRY)
_OTHER_POSE_NAMES = ("(slam_out|tracked|robot|current)_pose", "pose", "odometry/filtered", "odom")


@dataclass(frozen=True)
class Topics:
    """The chosen topics. A role that the bag lacks, or that is not needed, is empty."""

    map: str = ""
    updates: str = ""
    tf: str = ""
    tf_static: str = ""
    pose: str = ""
    initial_pose: str = ""
    goal: str = ""
    plan: str = ""

    @property
    def is_costmap(self) -> bool:
        """Whether the map is already inflated."""
        return self.map.endswith("costmap")


def choose(bag: Bag, picks: dict[str, str], needed: Collection[str]) -> Topics:
    """Give each needed role a topic. `picks` are the user's, by role."""
    found = bag.types
    grid = choose_map(found, picks.get("map", "")) if "map" in needed else ""
    namespace = re.sub(f"/({'|'.join(_MAP.usual)}|[^/]*)$", "", grid)

    def nearest(kind: str, name: str) -> list[str]:
        """The topics of a type whose names match, in the map's namespace if any are."""
        matches = [t for t in sorted(found) if found[t] == kind and re.search(name, t)]
        return [t for t in matches if t.startswith(f"{namespace}/")] or matches

    def topic_of(role: str) -> str:
        if role not in needed:
            return ""
        kind = types.TF if role == "tf" else _ROLES[role].kind
        if role in picks:
            return _picked(found, _POSE_KINDS if role == "pose" else [kind], role, picks[role])
        if role == "goal":
            poses = {topic for topic in bag.streams() if not re.search("goal|target", topic)}
            return _best([topic for topic in nearest(kind, "") if topic not in poses], role)
        if role != "tf":
            return _best(nearest(kind, ""), role)
        options = nearest(kind, "/tf$")
        return f"{namespace}/tf" if f"{namespace}/tf" in options else _one(options, role)

    plan = topic_of("plan")
    tf = topic_of("tf")
    # Beside recorded plans, a PoseStamped with no goal in its name is more likely a robot's pose.
    goalless = plan and "goal" not in picks and not nearest(types.STAMPED_POSE, "goal")
    static = [f"{tf}_static"] if f"{tf}_static" in found else nearest(types.TF, "/tf_static$")
    initial = nearest(types.ESTIMATE, "/initialpose$")
    return Topics(
        map=grid,
        updates=f"{grid}_updates" if found.get(f"{grid}_updates") == types.UPDATE else "",
        tf=tf,
        tf_static=static[0] if static and "tf" in needed else "",
        pose=topic_of("pose"),
        initial_pose=initial[0] if initial and "pose" in needed else "",
        goal="" if goalless else topic_of("goal"),
        plan=plan,
    )


def choose_map(found: dict[str, str], pick: str = "") -> str:
    """The map's topic."""
    if pick:
        return _picked(found, [types.GRID], "map", pick)
    if grid := _best(sorted(t for t, kind in found.items() if kind == types.GRID), "map"):
        return grid
    raise BagError(f"the bag has no map: no {types.GRID} was recorded. Give one with --map")


def other_pose_topic(found: dict[str, str]) -> str:
    """For a bag with no localiser's estimates: the only pose or odometry of a usual name."""
    for name in _OTHER_POSE_NAMES:
        matches = [t for t in found if found[t] in _POSE_KINDS and re.search(f"/{name}$", t)]
        if len(matches) == 1:
            return matches[0]
    return ""


def _picked(found: dict[str, str], kinds: Collection[str], role: str, pick: str) -> str:
    topic = "/" + pick.lstrip("/")
    options = sorted(t for t in found if found[t] in kinds)
    if topic not in options:
        raise BagError(
            f"--{role}-topic {topic} has no {' or '.join(kinds)}; "
            f"choices: {', '.join(options) or 'none'}"
        )
    return topic


def _best(options: list[str], role: str) -> str:
    options = [topic for topic in options if not re.search(_ROLES[role].others, topic)]
    for name in _ROLES[role].usual:
        if matches := [topic for topic in options if re.search(f"/{name}$", topic)]:
            return _one(matches, role)
    return _one(options, role)


def _one(options: list[str], role: str) -> str:
    if len(options) > 1:
        raise BagError(f"the {role} could be {' or '.join(options)}; pick one with --{role}-topic")
    return options[0] if options else ""
