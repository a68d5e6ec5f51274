"""The parameters in the plugin's block of Nav2's parameters file."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from gridplan_ros.errors import ParameterError
from gridplan_ros.nav2.smac import TRANSLATED, Reading, from_smac, stock_defaults
from gridplan_ros.nav2.stock import COST_PENALTY
from gridplan_ros.parameters import ON_A_COSTMAP, Checked, Parameters, parameter

# Nav2's costmap has settled these already, so the block does not offer them.
FROM_THE_COSTMAP = (
    "inflate",
    "inflation_radius",
    "cost_scaling_factor",
    "occupied_threshold",
    "robot_radius",
    "footprint",
)

# Nav2 would take the end of a partial path for the goal, and report arrival there.
NOT_UNDER_NAV2 = ("allow_partial",)

DEFAULTS: dict[str, Any] = ON_A_COSTMAP | {
    "cost_travel_multiplier": 4.0,  # about NavFn's weight, so paths keep as far from walls
    "guide": "none",  # after each change of the costmap, a guide costs about what it saves
}

# The plugin declares its parameters before the costmap has told it the robot's shape.
BY_THE_ROBOT = -1.0
_DECLARED = DEFAULTS | {"cost_travel_multiplier": BY_THE_ROBOT}

NOT_SET = ""  # a stock planner's setting with this value counts as left out

_READ_BY_THE_PLUGIN = ("plugin", "python")


@dataclass(frozen=True)
class PluginParameters(Checked):
    """What the block takes beside the planner's parameters."""

    use_final_approach_orientation: bool = parameter(
        False, "Whether the last pose faces along the path rather than as the goal does."
    )
    worker_timeout: float = parameter(
        10.0,
        "Seconds beyond max_planning_time after which a silent worker is replaced.",
        (0.1, 86400),
    )


class Declaration(NamedTuple):
    """One ROS parameter of the block."""

    name: str
    default: Any
    description: str


_OURS = {
    each.name: each
    for each in (*fields(Parameters), *fields(PluginParameters))
    if each.name not in FROM_THE_COSTMAP + NOT_UNDER_NAV2
}


def declarations(written: dict[str, Any] | None = None) -> list[Declaration]:
    """Every parameter that the plugin declares for a block that was written like this."""
    written = written or {}
    defaults = _DECLARED | stock_defaults(_in_force(written))
    ours = [
        Declaration(name, defaults.get(name, each.default), each.metadata["doc"])
        for name, each in _OURS.items()
    ]
    others = dict.fromkeys(_without_effect(written), "It has no effect on this planner.")
    return ours + [Declaration(name, NOT_SET, text) for name, text in (TRANSLATED | others).items()]


def _in_force(values: dict[str, Any]) -> dict[str, Any]:
    """The values, without those that stand for none."""
    nothing: dict[str, Any] = dict.fromkeys(values.keys() - _OURS.keys(), NOT_SET)
    nothing["cost_travel_multiplier"] = BY_THE_ROBOT
    return {name: value for name, value in values.items() if value != nothing.get(name)}


def _checked(chosen: dict[str, Any]) -> tuple[Parameters, PluginParameters]:
    def given(kind: type[Checked]) -> dict[str, Any]:
        return {each.name: chosen[each.name] for each in fields(kind) if each.name in chosen}

    return Parameters(**DEFAULTS | given(Parameters)), PluginParameters(**given(PluginParameters))


def _without_effect(values: dict[str, Any]) -> list[str]:
    return sorted(values.keys() - {*_OURS, *TRANSLATED, *_READ_BY_THE_PLUGIN})


@dataclass(frozen=True)
class Block:
    """A block's checked values."""

    planner: Parameters
    plugin: PluginParameters
    ignored: list[str]  # the names that mean nothing here
    sets_multiplier: bool
    by_smac: Reading  # the parameters that Smac's settings decide

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Block":
        """Check what the user wrote."""
        values = _in_force(values)
        by_smac = from_smac(values)
        chosen = {name: values[name] for name in values.keys() & _OURS.keys()}
        planner, plugin = _checked(chosen)
        for name, (value, source) in by_smac.items():
            chosen[name] = value
            try:
                planner, plugin = _checked(chosen)
            except ParameterError as error:
                raise ParameterError(f"{source} sets {name}, and {error}") from None
        ignored = _without_effect(values)
        if values.get("goal_heading_mode") == "BIDIRECTIONAL":
            ignored.append("goal_heading_mode")
        return cls(planner, plugin, ignored, "cost_travel_multiplier" in chosen, by_smac)

    def require_effect(self, changes: dict[str, Any]) -> None:
        """Refuse a change of one of our parameters that a setting of Smac's would overrule."""
        for name, value in _in_force(changes).items():
            if name in self.by_smac and self.by_smac[name].value != value:
                source = self.by_smac[name].source
                raise ParameterError(
                    f"{name} would stay {self.by_smac[name].value}, since the block has {source}. "
                    f"Change that setting instead, or clear it by setting it to ''"
                )

    def for_body(self, body: dict[str, Any]) -> Parameters:
        """The planner's parameters, given those of the costmap's footprint."""
        parameters = replace(self.planner, **body)
        if parameters.is_vehicle and not self.sets_multiplier:
            parameters = replace(parameters, cost_travel_multiplier=COST_PENALTY)
        if parameters.is_vehicle and parameters.guide.lower() == DEFAULTS["guide"]:
            parameters = replace(parameters, guide="formula")
        return parameters
