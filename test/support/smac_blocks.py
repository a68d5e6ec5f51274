"""Blocks with the names that Smac's users have in theirs, and values of our own."""

_OF_ALL = {
    "allow_unknown": True,
    "max_iterations": 500_000,
    "max_on_approach_iterations": 500,
    "smoother.max_iterations": 200,
    "smoother.tolerance": 1e-8,
}
_OF_GRIDS = {"downsample_costmap": False, "downsampling_factor": 1}
_OF_STEERING = {
    "analytic_expansion_ratio": 3.0,
    "cache_obstacle_heuristic": False,
    "change_penalty": 0.1,
    "cost_penalty": 3.0,
    "downsample_obstacle_heuristic": True,
    "goal_heading_mode": "DEFAULT",
    "reverse_penalty": 2.5,
    "smooth_path": True,
    "use_quadratic_cost_penalty": False,
}

OF_2D = _OF_ALL | _OF_GRIDS | {"cost_travel_multiplier": 1.5}
OF_HYBRID = {
    **_OF_ALL,
    **_OF_GRIDS,
    **_OF_STEERING,
    "angle_quantization_bins": 64,
    "minimum_turning_radius": 0.8,
    "motion_model_for_search": "DUBIN",
}
OF_LATTICE = {
    **_OF_ALL,
    **_OF_STEERING,
    "allow_reverse_expansion": False,
    "rotation_penalty": 4.0,
}
MIXED = OF_2D | OF_HYBRID | OF_LATTICE  # as in Smac's README
