"""The parameters of the costmap, as look-up tables for one map's resolution."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.costs import (
    COSTLIEST,
    INSCRIBED,
    MAX_COST,
    OBSTACLE,
    OVERHANG,
    UNKNOWN_COST,
    published_values,
)
from gridplan_ros.errors import MapError, ParameterError
from gridplan_ros.maps.grid import CostGrid, GridMap
from gridplan_ros.parameters import Parameters

MAX_REACH = 1000  # cells of inflation
ROUNDING = 1e-6  # so that 5 cells of 0.05 m are 0.25 m, however they round

# Unknown cells count as unknown *space* where they fill a square this wide. The rest are *specks*,
# as a laser leaves between its beams: the robot's centre avoids them, but its body need not.
SPECK_METRES = 0.2
SPECK_CELLS = (2, 32)  # the least and the most that this may come to

ValueRange = tuple[int, int]  # of map values read as uint8: the first and the last
NO_VALUES = (1, 0)


class CostRules(NamedTuple):
    """Lengths are in cells."""

    of_value: NDArray[np.uint8]  # by map value read as uint8, for a cell with nothing near it
    obstacle_values: ValueRange
    unknown_values: ValueRange  # NO_VALUES if unknown cells may be crossed
    space_width: int  # of the least square that is unknown space

    # Inflation, by the squared distance between centres. The last entry is for all that is farther.
    of_squared_distance: NDArray[np.uint8]
    inflation_reach: int

    # The body. Entry dx is how many rows away it touches a cell that is dx columns away.
    body_rows: NDArray[np.uint16]
    body_cost: int  # of a cell from which it touches a solid one

    reach: int  # how far a change of the map can change costs


def cost_rules(parameters: Parameters, grid: GridMap) -> CostRules:
    """Tabulate the parameters, or raise if they do not suit the map."""
    resolution = grid.resolution
    widest = max(parameters.robot_radius, parameters.inflation_radius * parameters.inflate)
    if widest / resolution > MAX_REACH:
        raise MapError(
            f"inflating by {widest:g} m takes over {MAX_REACH} cells at a resolution of "
            f"{resolution:g} m; use a coarser map or a smaller radius"
        )
    of_value = _costs_of_values(parameters, grid)
    obstacle_values = _range_of(of_value == OBSTACLE)
    unknown_values = _range_of(of_value == UNKNOWN_COST)
    of_value[of_value == UNKNOWN_COST] = INSCRIBED  # a speck, until its neighbours say otherwise
    space_width = int(np.clip(math.ceil(SPECK_METRES / resolution - ROUNDING), *SPECK_CELLS))

    inflation_radius = parameters.inflation_radius * parameters.inflate * (1 + ROUNDING)
    inflation_reach = int(inflation_radius / resolution)
    metres = np.sqrt(np.arange((inflation_reach + 1) ** 2 + 1)) * resolution
    beyond = np.maximum(metres - parameters.robot_radius, 0)
    inflated = np.floor(MAX_COST * np.exp(-parameters.cost_scaling_factor * beyond))
    inflated[metres > inflation_radius] = 0

    body_rows = _body_rows(parameters.robot_radius / resolution)
    speck_reach = 0 if unknown_values == NO_VALUES else space_width - 1
    return CostRules(
        of_value=of_value.astype(np.uint8),
        obstacle_values=obstacle_values,
        unknown_values=unknown_values,
        space_width=space_width,
        of_squared_distance=np.minimum(inflated, COSTLIEST).astype(np.uint8),
        inflation_reach=inflation_reach,
        body_rows=body_rows,
        body_cost=INSCRIBED if parameters.inflate else OVERHANG,
        reach=max(inflation_reach, len(body_rows) - 1 + speck_reach),
    )


def _costs_of_values(parameters: Parameters, grid: GridMap) -> NDArray[np.int64]:
    occupancy = np.arange(256).astype(np.int8)
    if isinstance(grid, CostGrid):
        if parameters.inflate:
            raise ParameterError("a CostGrid is already inflated, so it needs inflate=False")
        cost = np.arange(256)
    elif parameters.inflate:
        cost = np.where(occupancy >= parameters.occupied_threshold, OBSTACLE, 0)
        cost[occupancy < 0] = UNKNOWN_COST
    else:  # the least cost that Nav2 publishes as this value
        cost = np.searchsorted(published_values()[:OBSTACLE], occupancy)
        cost[occupancy < 0] = UNKNOWN_COST
    if parameters.allow_unknown:
        cost[cost == UNKNOWN_COST] = parameters.unknown_cost
    cost[cost == MAX_COST] = COSTLIEST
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
