"""Step 1: occupancy to costs, inflated as Nav2 does, and redone only where the map changed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.errors import MapError
from gridplan_ros.jit import inlined, kernel
from gridplan_ros.parameters import Parameters

# Costs up to MAX_COST are free. The codes above it block, and have Nav2's values.
MAX_COST = 252
INSCRIBED = 253  # within the robot's radius of an obstacle
OBSTACLE = 254
UNKNOWN_COST = 255

CHUNK = 32  # changes are tracked in squares of this many cells a side
MAX_REACH = 1000  # cells of inflation


class Costmap(NamedTuple):
    """What the kernels know of the map. Lengths are in cells."""

    cost: NDArray[np.uint8]  # [row, column]
    slope: float  # a unit of length in a cell of cost c costs 1 + slope * c


class CostRules(NamedTuple):
    """The parameters as look-up tables."""

    of_value: NDArray[np.uint8]  # by map value, read as uint8
    of_squared_distance: NDArray[np.uint8]  # the last entry is for anything out of reach
    reach: int  # cells


def cost_rules(parameters: Parameters, resolution: float) -> CostRules:
    """Tabulate the cost of each map value and of each distance from an obstacle."""
    value = np.arange(256).astype(np.int8).astype(int)
    if parameters.inflate:
        of_value = np.where(value >= parameters.occupied_threshold, OBSTACLE, 0)
        radius = max(parameters.robot_radius, parameters.inflation_radius)
    else:
        # The least cost that Nav2 publishes as this value.
        published = 1 + np.ceil((value - 1) * 251 / 97)
        of_value = np.select([value > 99, value == 99, value > 0], [OBSTACLE, INSCRIBED, published])
        radius = 0.0
    of_value[value < 0] = parameters.unknown_cost if parameters.allow_unknown else UNKNOWN_COST

    slack = 1 + 1e-6  # so that 5 cells of 0.05 m are within 0.25 m, however they round
    if radius / resolution > MAX_REACH:
        raise MapError(
            f"inflating by {radius:g} m takes over {MAX_REACH} cells at a resolution of "
            f"{resolution:g} m; use a coarser map or a smaller radius"
        )
    reach = int(radius * slack / resolution)
    metres = np.sqrt(np.arange((reach + 1) ** 2 + 1)) * resolution
    beyond = np.maximum(metres - parameters.robot_radius, 0)
    inflated = np.floor(MAX_COST * np.exp(-parameters.cost_scaling_factor * beyond))
    inflated[metres <= parameters.robot_radius * slack] = INSCRIBED
    inflated[metres > radius * slack] = 0
    return CostRules(of_value.astype(np.uint8), inflated.astype(np.uint8), reach)


def chunks(shape: tuple[int, ...], dirty: bool) -> NDArray[np.bool_]:
    """One flag for each chunk of a map of this shape."""
    return np.full((-(-shape[0] // CHUNK), -(-shape[1] // CHUNK)), dirty)


@kernel
def copy_changes(
    values: NDArray[np.uint8], new: NDArray[np.uint8], reach: int, dirty: NDArray[np.bool_]
) -> None:
    """Make `values` equal `new`, and flag every chunk within `reach` of a changed cell."""
    height, width = values.shape
    for y in range(height):
        row, new_row = values[y], new[y]
        difference = np.uint8(0)
        for x in range(width):
            difference = np.uint8(difference | (row[x] ^ new_row[x]))
        if difference == 0:
            continue
        flagged = 0  # this row has flagged the chunk columns before this one
        for x in range(width):
            if row[x] != new_row[x]:
                row[x] = new_row[x]
                last = min(x + reach, width - 1) // CHUNK
                for i in range(max((x - reach) // CHUNK, flagged), last + 1):
                    for j in range(
                        max(y - reach, 0) // CHUNK, min(y + reach, height - 1) // CHUNK + 1
                    ):
                        dirty[j, i] = True
                flagged = last + 1


@kernel
def paint(
    cost: NDArray[np.uint8], values: NDArray[np.uint8], rules: CostRules, dirty: NDArray[np.bool_]
) -> None:
    """Recompute the costs of the dirty chunks, one horizontal run of chunks at a time."""
    height, width = values.shape
    for j in range(dirty.shape[0]):
        end = 0
        for i in range(dirty.shape[1]):
            if i < end or not dirty[j, i]:
                continue
            end = i + 1
            while end < dirty.shape[1] and dirty[j, end]:
                end += 1
            rows = (j * CHUNK, min((j + 1) * CHUNK, height))
            _paint_window(cost, values, rules, rows, (i * CHUNK, min(end * CHUNK, width)))


@inlined
def _paint_window(
    cost: NDArray[np.uint8],
    values: NDArray[np.uint8],
    rules: CostRules,
    rows: tuple[int, int],
    columns: tuple[int, int],
) -> None:
    # The squared distance is the least dx² + dy² over the columns in reach, where dy is that
    # column's distance to an obstacle. The inner loops are kept plain so that they vectorise.
    of_value, of_squared_distance, reach = rules
    count = columns[1] - columns[0]
    vertical = _vertical_squares(values, rules, rows, columns)
    nearest = np.empty(count, np.uint32)
    for y in range(rows[0], rows[1]):
        nearest[:] = len(of_squared_distance) - 1
        line = vertical[y - rows[0]]
        for dx in range(reach + 1):
            left, right, across = line[reach - dx :], line[reach + dx :], np.uint32(dx * dx)
            for x in range(count):
                nearest[x] = min(nearest[x], np.uint32(min(left[x], right[x]) + across))
        source, target = values[y, columns[0] :], cost[y, columns[0] :]
        for x in range(count):
            target[x] = max(of_value[source[x]], of_squared_distance[nearest[x]])


@inlined
def _vertical_squares(
    values: NDArray[np.uint8], rules: CostRules, rows: tuple[int, int], columns: tuple[int, int]
) -> NDArray[np.uint32]:
    """Squared distances to obstacles along each column of the window, widened by the reach."""
    reach = rules.reach
    height, width = values.shape
    lowest = np.int8(np.argmax(rules.of_value == OBSTACLE))  # obstacles are the values from here up
    first, last = max(columns[0] - reach, 0), min(columns[1] + reach, width)
    shape = (rows[1] - rows[0], columns[1] - columns[0] + 2 * reach)
    squares = np.full(shape, (reach + 1) ** 2, np.uint32)
    upwards = (max(rows[0] - reach, 0), rows[1], 1)
    downwards = (min(rows[1] + reach, height) - 1, rows[0] - 1, -1)
    for begin, end, step in (upwards, downwards):
        gap = np.full(last - first, reach + 1, np.uint32)
        for y in range(begin, end, step):
            source = values[y, first:last]
            for x in range(len(gap)):
                gap[x] = np.uint32(0) if np.int8(source[x]) >= lowest else np.uint32(gap[x] + 1)
            if rows[0] <= y < rows[1]:
                line = squares[y - rows[0], first - columns[0] + reach :]
                for x in range(len(gap)):
                    line[x] = min(line[x], np.uint32(gap[x] * gap[x]))
    return squares
