"""The parameters of the costmap, as look-up tables for one map's resolution."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.footprint import corners_of
from gridplan_ros.costmap.band import is_inflated_for
from gridplan_ros.costmap.costs import (
    INSCRIBED,
    MAX_COST,
    OBSTACLE,
    OVERHANG,
    UNKNOWN_COST,
    cost_levels,
    level_of,
    published_values,
)
from gridplan_ros.costmap.keepout import mask_costs
from gridplan_ros.errors import MapError, ParameterError
from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.parameters import Parameters

MAX_REACH = 1000  # cells of inflation
ROUNDING = 1e-6  # so that 5 cells of 0.05 m are 0.25 m, however they round

# Unknown cells count as unknown *space* where they fill a square this wide. The rest are *specks*,
# as a laser leaves between its beams: the robot's centre avoids them, but its body need not.
SPECK_METRES = 0.2
SPECK_CELLS = (2, 32)  # the least and the most that this may come to

# An unknown cell at d metres from a seen wall costs MAX_COST * (FAR + NEAR * exp(-d / DECAY)),
# since walls tend to go on. At the default multiplier, a metre there costs 1.5 * (1 + 4 * exp(-d)).
UNKNOWN_FAR = 0.25
UNKNOWN_NEAR = 3.0
UNKNOWN_DECAY = 1.0  # metres
UNKNOWN_REACH = 4.0  # metres

ValueRange = tuple[int, int]  # of map values read as uint8: the first and the last
NO_VALUES = (1, 0)
ALL_VALUES = (0, 255)


class Decay(NamedTuple):
    """Levels by the squared distance from an obstacle, between centres."""

    of_squared_distance: NDArray[np.uint8]  # the last entry is for all that is out of reach
    reach: int
    applies_to: ValueRange


class CostRules(NamedTuple):
    """Lengths are in cells."""

    levels: NDArray[np.float64]  # see `cost_levels`
    of_value: NDArray[np.uint8]  # by map value read as uint8, for a cell with nothing near it
    obstacle_values: ValueRange
    unknown_values: ValueRange  # NO_VALUES if unknown cells may be crossed
    space_width: int  # of the least square that is unknown space

    inflation: Decay
    near_walls: Decay  # for unknown cells that may be crossed
    of_mask_value: NDArray[np.uint8]

    # The body. Entry dx is how many rows away it touches a cell that is dx columns away.
    body_rows: NDArray[np.uint16]
    body_cost: int  # of a cell from which it touches a solid one
    keepout_body_cost: int  # or a keep-out zone

    reach: int  # how far a change of the map can change costs

    @property
    def is_inflated_elsewhere(self) -> bool:
        """Whether the given costmap alone says where the robot's centre may be."""
        return self.body_cost == OVERHANG


def cost_rules(parameters: Parameters, grid: GridMap) -> CostRules:
    """Tabulate the parameters, or raise if they do not suit the map."""
    resolution = grid.resolution
    check_sizes(parameters, resolution)
    prices_unknown = parameters.allow_unknown and parameters.unknown_near_walls
    levels = cost_levels(MAX_COST * (UNKNOWN_FAR + UNKNOWN_NEAR if prices_unknown else 1))
    costs = _costs_of_values(parameters, grid)
    of_value = np.where(costs > MAX_COST, costs, level_of(levels, costs))
    is_unknown = costs == UNKNOWN_COST
    if parameters.allow_unknown:
        least = max(parameters.unknown_cost, MAX_COST * UNKNOWN_FAR * prices_unknown)
        of_value[is_unknown] = level_of(levels, np.array(least))
    else:
        of_value[is_unknown] = INSCRIBED  # a speck, until its neighbours say otherwise
    unknown_values = NO_VALUES if parameters.allow_unknown else _range_of(is_unknown)
    space_width = int(np.clip(math.ceil(SPECK_METRES / resolution - ROUNDING), *SPECK_CELLS))

    inflation_radius = parameters.inflation_radius * parameters.inflate * (1 + ROUNDING)
    inflation_reach = int(inflation_radius / resolution)
    metres = np.sqrt(np.arange((inflation_reach + 1) ** 2 + 1)) * resolution
    beyond = np.maximum(metres - parameters.inscribed_radius, 0)
    inflated = np.floor(MAX_COST * np.exp(-parameters.cost_scaling_factor * beyond))
    inflated[metres > inflation_radius] = 0
    near_walls = _near_walls(levels, resolution, _range_of(is_unknown & prices_unknown))
    of_mask_value = level_of(levels, np.minimum(mask_costs(), MAX_COST))
    of_mask_value[-1] = INSCRIBED

    body_rows = _body_rows(parameters.blocking_radius(resolution) / resolution)
    speck_reach = 0 if unknown_values == NO_VALUES else space_width - 1
    return CostRules(
        levels=levels,
        of_value=of_value.astype(np.uint8),
        obstacle_values=_range_of(costs == OBSTACLE),
        unknown_values=unknown_values,
        space_width=space_width,
        inflation=Decay(level_of(levels, inflated), inflation_reach, ALL_VALUES),
        near_walls=near_walls,
        of_mask_value=of_mask_value,
        body_rows=body_rows,
        body_cost=OVERHANG if is_inflated_for(parameters, grid) else INSCRIBED,
        keepout_body_cost=INSCRIBED if parameters.is_vehicle else OVERHANG,
        reach=max(inflation_reach, near_walls.reach, len(body_rows) - 1 + speck_reach),
    )


def _near_walls(levels: NDArray[np.float64], resolution: float, unknown: ValueRange) -> Decay:
    reach = 0 if unknown == NO_VALUES else min(int(UNKNOWN_REACH / resolution), MAX_REACH)
    metres = np.sqrt(np.arange(reach**2 + 2)) * resolution
    metres[-1] = np.inf
    costs = MAX_COST * (UNKNOWN_FAR + UNKNOWN_NEAR * np.exp(-metres / UNKNOWN_DECAY))
    return Decay(level_of(levels, costs), reach, unknown)


def cost_settings(parameters: Parameters) -> tuple[object, ...]:
    """All of the parameters that a map's costs depend on, but for the keep-out mask."""
    return (
        parameters.is_vehicle,
        parameters.inscribed_radius,
        parameters.inflate,
        parameters.inflation_radius,
        parameters.cost_scaling_factor,
        parameters.cost_travel_multiplier,
        parameters.occupied_threshold,
        parameters.allow_unknown,
        parameters.unknown_cost,
        parameters.unknown_near_walls,
    )


def check_sizes(parameters: Parameters, resolution: float) -> None:
    """Refuse a robot that is too many cells large."""
    widest = max(parameters.inscribed_radius, parameters.inflation_radius * parameters.inflate)
    if widest / resolution > MAX_REACH:
        raise MapError(
            f"inflating by {widest:g} m takes over {MAX_REACH} cells at a resolution of "
            f"{resolution:g} m; use a coarser map or a smaller radius"
        )
    reach = max((math.hypot(*corner) for corner in corners_of(parameters.footprint)), default=0.0)
    sizes = {"the footprint": reach, "minimum_turning_radius": parameters.minimum_turning_radius}
    for name, metres in sizes.items():
        if metres / resolution > MAX_REACH:
            raise MapError(
                f"{name} reaches {metres:g} m, which is over {MAX_REACH} cells at a resolution "
                f"of {resolution:g} m; use a coarser map"
            )


def _costs_of_values(parameters: Parameters, grid: GridMap) -> NDArray[np.int64]:
    """By map value read as uint8, the cost as Nav2 would have it."""
    occupancy = np.arange(256).astype(np.int8)
    if isinstance(grid, CostGrid):
        if parameters.inflate:
            raise ParameterError("a CostGrid is already inflated, so it needs inflate=False")
        cost = np.arange(256)
    elif parameters.inflate:
        cost = np.where(occupancy >= parameters.occupied_threshold, OBSTACLE, 0)
        cost[occupancy < 0] = UNKNOWN_COST
    else:  # the least cost that Nav2 publishes as this value
        cost = np.searchsorted(published_values(np.arange(256.0))[:OBSTACLE], occupancy)
        cost[occupancy < 0] = UNKNOWN_COST
    return cost


def _range_of(chosen: NDArray[np.bool_]) -> ValueRange:
    values = np.flatnonzero(chosen).tolist()
    return (values[0], values[-1]) if values else NO_VALUES


def _body_rows(radius: float) -> NDArray[np.uint16]:
    """A disc on a cell's centre touches a cell whose nearest edge is nearer than its radius."""
    to_edge = np.maximum(np.arange(int(radius) + 2) - 0.5, 0)
    touches = np.hypot(to_edge, to_edge[:, None]) < max(radius * (1 - ROUNDING), ROUNDING)
    rows = touches.sum(1)
    return np.asarray(rows[rows > 0] - 1, np.uint16)
