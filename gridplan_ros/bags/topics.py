"""Which of a bag's topics is the map, the goals, the plans and so on."""

import re
from dataclasses import dataclass

from gridplan_ros.bags import types
from gridplan_ros.errors import BagError

# For each role: its type, its usual names from best to worst, and names that are something else.
ROLES = {
    "map": (types.GRID, ("(move_base/)?global_costmap/costmap", "map"), "heat_map|_mask|_layer"),
    "pose": (types.ESTIMATE, ("amcl_pose", "pose"), "initialpose"),
    "goal": (types.GOAL, ("goal_pose", "move_base_simple/goal", r"\w*goal\w*"), "current_goal"),
    "plan": (types.PATH, ("plan", r"move_base/\w+/plan", "global_plan"), "local_plan"),
}


@dataclass(frozen=True)
class Topics:
    """The chosen topics. A role that the bag lacks is empty."""

    map: str
    updates: str
    tf: str
    tf_static: str
    pose: str
    initial_pose: str
    goal: str
    plan: str

    @property
    def is_costmap(self) -> bool:
        """Whether the map is already inflated."""
        return self.map.endswith("costmap")


def choose(found: dict[str, str], picks: dict[str, str], needs_map: bool = True) -> Topics:
    """Give each role a topic, from types by topic. `picks` are the user's, by role."""
    grid = choose_map(found, picks.get("map", "")) if needs_map else ""
    known = "|".join(ROLES["map"][1])
    home = (
        re.sub(f"/({known})$", "", grid)
        if re.search(f"/({known})$", grid)
        else grid.rpartition("/")[0]
    )

    def nearest(kind: str, name: str) -> list[str]:
        """The topics of a type whose names match, in the map's namespace if any are."""
        matches = [t for t in sorted(found) if found[t] == kind and re.search(name, t)]
        return [t for t in matches if t.startswith(f"{home}/")] or matches

    def named(kind: str, name: str, role: str) -> str:
        options = nearest(kind, f"/{name}$")
        if role in picks:
            return _picked(found, kind, role, picks[role])
        return f"{home}/{name}" if f"{home}/{name}" in options else _one(options, role)

    def by_role(role: str) -> str:
        kind = ROLES[role][0]
        return (
            _picked(found, kind, role, picks[role])
            if role in picks
            else _best(nearest(kind, ""), role)
        )

    plan, tf = by_role("plan"), named(types.TF, "tf", "tf")
    # Beside recorded plans, a PoseStamped with no goal in its name is more likely a robot's pose.
    goalless = plan and "goal" not in picks and not nearest(types.GOAL, "goal")
    static = [f"{tf}_static"] if f"{tf}_static" in found else nearest(types.TF, "/tf_static$")
    return Topics(
        map=grid,
        updates=f"{grid}_updates" if found.get(f"{grid}_updates") == types.UPDATE else "",
        tf=tf,
        tf_static=next(iter(static), ""),
        pose=by_role("pose"),
        initial_pose=next(iter(nearest(types.ESTIMATE, "/initialpose$")), ""),
        goal="" if goalless else by_role("goal"),
        plan=plan,
    )


def choose_map(found: dict[str, str], pick: str = "") -> str:
    """The map's topic."""
    if pick:
        return _picked(found, types.GRID, "map", pick)
    if grid := _best(sorted(t for t, kind in found.items() if kind == types.GRID), "map"):
        return grid
    raise BagError(f"the bag has no map: no {types.GRID} was recorded. Give one with --map")


def _picked(found: dict[str, str], kind: str, role: str, pick: str) -> str:
    topic, options = "/" + pick.lstrip("/"), sorted(t for t in found if found[t] == kind)
    if topic not in options:
        raise BagError(
            f"--{role}-topic {topic} has no {kind}; choices: {', '.join(options) or 'none'}"
        )
    return topic


def _best(options: list[str], role: str) -> str:
    _, usual, others = ROLES[role]
    options = [topic for topic in options if not re.search(others, topic)]
    for name in usual:
        if matches := [topic for topic in options if re.search(f"/{name}$", topic)]:
            return _one(matches, role)
    return _one(options, role)


def _one(options: list[str], role: str) -> str:
    if len(options) > 1:
        raise BagError(f"the {role} could be {' or '.join(options)}; pick one with --{role}-topic")
    return options[0] if options else ""
