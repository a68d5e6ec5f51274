"""The parameters in the plugin's block of Nav2's parameters file."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from gridplan_ros.nav2.smac import COST_PENALTY, TRANSLATED, from_smac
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


def declarations() -> list[Declaration]:
    """Every parameter that the plugin declares for the worker."""
    return [
        Declaration(each.name, _DECLARED.get(each.name, each.default), each.metadata["doc"])
        for each in (*fields(Parameters), *fields(PluginParameters))
        if each.name not in FROM_THE_COSTMAP + NOT_UNDER_NAV2
    ]


@dataclass(frozen=True)
class Block:
    """A block's checked values."""

    planner: Parameters
    plugin: PluginParameters
    ignored: list[str]  # the names that mean nothing here
    sets_multiplier: bool

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Block":
        """Check what the user wrote."""
        known = {declared.name for declared in declarations()}

        def given(kind: type[Checked]) -> dict[str, Any]:
            names = known & values.keys() & {each.name for each in fields(kind)}
            return {name: values[name] for name in names}

        chosen = given(Parameters) | from_smac(values)
        if chosen.get("cost_travel_multiplier") == BY_THE_ROBOT:
            del chosen["cost_travel_multiplier"]
        return cls(
            Parameters(**DEFAULTS | chosen),
            PluginParameters(**given(PluginParameters)),
            sorted(values.keys() - known - {*_READ_BY_THE_PLUGIN, *TRANSLATED}),
            sets_multiplier="cost_travel_multiplier" in chosen,
        )

    def for_body(self, body: dict[str, Any]) -> Parameters:
        """The planner's parameters, given those of the costmap's footprint."""
        parameters = replace(self.planner, **body)
        if parameters.is_vehicle and not self.sets_multiplier:
            parameters = replace(parameters, cost_travel_multiplier=COST_PENALTY)
        if parameters.is_vehicle and parameters.guide.lower() == DEFAULTS["guide"]:
            parameters = replace(parameters, guide="formula")
        return parameters
