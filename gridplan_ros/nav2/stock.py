"""Nav2's planners that we stand in for: what each one reads, from Humble to Lyrical."""

from typing import Any, NamedTuple

HYBRID_RADIUS = 0.4  # Smac Hybrid's default
LATTICE_RADIUS = 0.5  # that of Smac Lattice's default primitives
COST_PENALTY = 2.0  # the default of both


class StockPlanner(NamedTuple):
    """One of Nav2's planners."""

    name: str
    signs: tuple[str, ...]  # the settings that show a block to be this planner's
    shared: tuple[str, ...]  # its other settings, of those that take effect here or are signs
    defaults: dict[str, Any]  # those that differ from ours

    @property
    def settings(self) -> set[str]:
        """All that it reads, of what matters here."""
        return {*self.signs, *self.shared}


# Smac Hybrid and Smac Lattice both have these, and a robot that only spins has no use for them.
SIGNS_OF_STEERING = (
    "analytic_expansion_max_cost",
    "analytic_expansion_max_cost_override",
    "analytic_expansion_max_length",
    "analytic_expansion_ratio",
    "cache_obstacle_heuristic",
    "change_penalty",
    "coarse_search_resolution",
    "downsample_obstacle_heuristic",
    "lookup_table_size",
    "non_straight_penalty",
    "retrospective_penalty",
    "use_quadratic_cost_penalty",
)
_OF_SMAC = ("tolerance", "max_planning_time")
_OF_BOTH = (*_OF_SMAC, *SIGNS_OF_STEERING, "cost_penalty", "goal_heading_mode", "reverse_penalty")
_DEFAULTS_OF_BOTH = {
    "tolerance": 0.25,
    "cost_travel_multiplier": COST_PENALTY,
    "max_planning_time": 5.0,
}

NAVFN = StockPlanner(
    "NavFn",
    signs=(),  # most blocks began as the stock file's, so `use_astar` tells nothing
    shared=("tolerance", "use_final_approach_orientation"),
    defaults={},
)
THETA_STAR = StockPlanner(
    "Theta*",
    signs=("how_many_corners", "w_euc_cost", "w_traversal_cost"),
    shared=("use_final_approach_orientation",),
    defaults={"tolerance": 0.0},
)
SMAC_2D = StockPlanner(
    "Smac 2D",
    signs=(),
    shared=(*_OF_SMAC, "cost_travel_multiplier", "use_final_approach_orientation"),
    defaults={"tolerance": 0.125, "cost_travel_multiplier": 1.0, "max_planning_time": 2.0},
)
HYBRID = StockPlanner(
    "Smac Hybrid",
    signs=("motion_model_for_search", "angle_quantization_bins", "allow_primitive_interpolation"),
    shared=(*_OF_BOTH, "minimum_turning_radius"),
    defaults=_DEFAULTS_OF_BOTH
    | {"minimum_turning_radius": HYBRID_RADIUS, "motion_model_for_search": "DUBIN"},
)
LATTICE = StockPlanner(
    "Smac Lattice",
    signs=("lattice_filepath", "allow_reverse_expansion", "rotation_penalty"),
    shared=_OF_BOTH,
    defaults=_DEFAULTS_OF_BOTH | {"minimum_turning_radius": LATTICE_RADIUS},
)

BY_CLASS = {
    "NavfnPlanner": NAVFN,
    "ThetaStarPlanner": THETA_STAR,
    "SmacPlanner2D": SMAC_2D,
    "SmacPlannerHybrid": HYBRID,
    "SmacPlannerLattice": LATTICE,
}
STOCK_SETTINGS = {name for planner in BY_CLASS.values() for name in planner.settings}
