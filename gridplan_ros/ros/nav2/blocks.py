"""The server's parameters, and what the user's planner blocks mean here."""

from dataclasses import dataclass
from typing import Any

from gridplan_ros.errors import ParameterError
from gridplan_ros.parameters import ON_A_COSTMAP, Checked, Parameters, parameter

DEFAULT_ID, DEFAULT_PLUGIN = "GridBased", "nav2_navfn_planner::NavfnPlanner"

# Fields of Parameters that stand in each planner's block, as in Nav2, and those that all share.
PER_PLANNER = ("tolerance", "allow_unknown", "cost_travel_multiplier", "max_planning_time")
SHARED = (
    "guide",
    "guide_weight",
    "heuristic_weight",
    "robot_radius",
    "unknown_cost",
    "pose_spacing",
)

_PLUGIN_DEFAULTS: dict[str, dict[str, Any]] = {
    "NavfnPlanner": {},
    "ThetaStarPlanner": {},
    "SmacPlanner2D": {"tolerance": 0.125, "cost_travel_multiplier": 1.0, "max_planning_time": 2.0},
}


@dataclass(frozen=True)
class ServerParameters(Checked):
    """What the server takes beside the planner's parameters."""

    costmap_max_age: float = parameter(
        3.0, "Seconds. An older costmap is never used. Three publish periods suit.", (0.001, 86400)
    )
    costmap_update_timeout: float = parameter(
        1.0, "Seconds that a goal waits for a fresh costmap before TIMEOUT.", (0, 3600)
    )
    action_server_result_timeout: float = parameter(
        10.0, "Seconds that a result is kept for its client. Read at configure.", (1, 86400)
    )
    bond_heartbeat_period: float = parameter(
        0.1, "Seconds between heartbeats; 0 forms no bond. Read at activate.", (0, 3600)
    )


@dataclass(frozen=True)
class Approach(Checked):
    """The rest of a planner's block."""

    use_final_approach_orientation: bool = parameter(
        False, "Whether the last pose faces along the path rather than as the goal does."
    )


def defaults_for(planner_id: str, plugin: str) -> Parameters:
    """The defaults that a block of this plugin has in Nav2, or why we cannot stand in for it."""
    kind = plugin.replace("::", "/").rpartition("/")[2]
    if kind in ("SmacPlannerHybrid", "SmacPlannerLattice"):
        raise ParameterError(
            f"the planner '{planner_id}' is a {kind}: such a robot needs a turning radius, which "
            "gridplan_ros's paths do not respect. Keep Nav2's own planner_server for it"
        )
    if kind not in _PLUGIN_DEFAULTS:
        raise ParameterError(
            f"the planner '{planner_id}' has the plugin '{plugin}', and gridplan_ros stands in "
            f"only for {', '.join(_PLUGIN_DEFAULTS)}"
        )
    return Parameters(**ON_A_COSTMAP, **_PLUGIN_DEFAULTS[kind])
