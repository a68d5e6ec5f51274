"""From a map's values to costs, for the chunks that changed.

Costs decay with the distance between cell centres, as in Nav2. Whether the body fits is measured
to the cells' edges. The inner loops are kept plain, so that they vectorise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined, kernel
from gridplan_ros.costmap.chunks import CHUNK, next_run
from gridplan_ros.costmap.costs import UNKNOWN_COST
from gridplan_ros.costmap.keepout import PlacedMask, mask_value
from gridplan_ros.costmap.rules import CostRules, Decay, ValueRange
from gridplan_ros.maps.cells import OCCUPIED

Mask = NDArray[np.uint8]  # 0 or 1, over a box and a margin all round it


class _Box(NamedTuple):
    """Cells from (left, bottom) up to but without (right, top)."""

    left: int
    bottom: int
    right: int
    top: int


@kernel
def inflate(
    cost: NDArray[np.uint8],
    values: NDArray[np.uint8],
    keepout: PlacedMask,
    rules: CostRules,
    dirty: NDArray[np.bool_],
) -> None:
    """Recompute the costs of the dirty chunks, one horizontal run of chunks at a time."""
    height, width = values.shape
    for j in range(len(dirty)):
        begin, end = next_run(dirty[j], 0)
        while begin < end:
            right = min(end * CHUNK, width)
            top = min((j + 1) * CHUNK, height)
            box = _Box(begin * CHUNK, j * CHUNK, right, top)
            _inflate_box(cost, values, rules, box)
            if keepout.values.size:
                _add_keepout(cost, keepout, rules, box)
            begin, end = next_run(dirty[j], end)


@kernel
def _inflate_box(
    cost: NDArray[np.uint8], values: NDArray[np.uint8], rules: CostRules, box: _Box
) -> None:
    margin = rules.reach
    for y in range(box.bottom, box.top):
        source = values[y, box.left : box.right]
        target = cost[y, box.left :]
        for x in range(len(source)):
            target[x] = rules.of_value[source[x]]
    solid, has_obstacles = _mask(values, rules.obstacle_values, box, margin)
    for decay in (rules.inflation, rules.near_walls):
        if has_obstacles and decay.reach:
            _add_decay(cost, values, _rows_to(solid, margin, decay.reach), decay, box)
    unknown, has_unknown = _mask(values, rules.unknown_values, box, margin)
    if has_unknown:
        _drop_specks(unknown, rules.space_width)
        for y in range(box.bottom, box.top):
            space = unknown[y - box.bottom + margin, margin:]
            _raise_where(cost[y, box.left : box.right], space, np.uint8(UNKNOWN_COST))
        _raise_where(solid.ravel(), unknown.ravel(), np.uint8(1))
    if (has_obstacles or has_unknown) and len(rules.body_rows) > 1:
        rows_to = _rows_to(solid, margin, len(rules.body_rows) - 1)
        _add_body(cost, rows_to, rules.body_rows, rules.body_cost, box)


@kernel
def _add_keepout(cost: NDArray[np.uint8], keepout: PlacedMask, rules: CostRules, box: _Box) -> None:
    """A zone is not inflated. The centre stays out of it, and the body too wherever it can."""
    margin = len(rules.body_rows) - 1
    left, bottom = box.left - margin, box.bottom - margin
    zone = np.zeros((box.top + margin - bottom, box.right + margin - left), np.uint8)
    for y in range(max(bottom, 0), min(box.top + margin, cost.shape[0])):
        for x in range(max(left, 0), min(box.right + margin, cost.shape[1])):
            value = mask_value(keepout, x, y)
            zone[y - bottom, x - left] = value == OCCUPIED
            if value and box.left <= x < box.right and box.bottom <= y < box.top:
                cost[y, x] = max(cost[y, x], rules.of_mask_value[value])
    _add_body(cost, _rows_to(zone, margin, margin), rules.body_rows, rules.keepout_body_cost, box)


@kernel
def _mask(
    values: NDArray[np.uint8], wanted: ValueRange, box: _Box, margin: int
) -> tuple[Mask, bool]:
    """Which cells have a wanted value, and whether any has. Those off the map have not."""
    height, width = values.shape
    left, bottom = box.left - margin, box.bottom - margin
    mask = np.zeros((box.top + margin - bottom, box.right + margin - left), np.uint8)
    first, last = np.uint8(wanted[0]), np.uint8(wanted[1])
    found = np.uint8(0)
    for y in range(max(bottom, 0), min(box.top + margin, height)):
        source = values[y, max(left, 0) : min(box.right + margin, width)]
        target = mask[y - bottom, max(-left, 0) :]
        for x in range(len(source)):
            is_wanted = np.uint8((source[x] >= first) & (source[x] <= last))
            target[x] = is_wanted
            found = np.uint8(found | is_wanted)
    return mask, bool(found)


@kernel
def _drop_specks(mask: Mask, width: int) -> None:
    """Keep only the cells that lie in a full square of this width: a morphological opening."""
    # As one long row. What wraps round a side lands too far out in the margin to matter.
    cells = mask.ravel()
    before = np.empty_like(cells)
    for stride in (1, mask.shape[1]):
        _copy(cells, before)
        for step in range(1, width):
            shifted = before[step * stride :]
            for k in range(len(shifted)):
                cells[k] &= shifted[k]
            cells[len(shifted) :] = 0
    for stride in (1, mask.shape[1]):
        _copy(cells, before)
        for step in range(1, width):
            _raise_where(cells[step * stride :], before, np.uint8(1))


@inlined
def _copy(source: NDArray[np.uint8], target: NDArray[np.uint8]) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@inlined
def _raise_where(target: NDArray[np.uint8], mask: Mask, least: np.uint8) -> None:
    for k in range(len(target)):
        target[k] = max(target[k], least if mask[k] else np.uint8(0))


@kernel
def _rows_to(mask: Mask, margin: int, reach: int) -> NDArray[np.uint16]:
    """How many rows each cell is from a marked one in its column, but at most reach + 1.

    The result has the box's rows, and its columns with `reach` more on both sides.
    """
    height = mask.shape[0] - 2 * margin
    width = mask.shape[1] - 2 * margin + 2 * reach
    rows_to = np.full((height, width), reach + 1, np.uint16)
    upwards = -reach, height, 1
    downwards = height + reach - 1, -1, -1
    for begin, end, step in (upwards, downwards):
        gap = np.full(width, reach + 1, np.uint16)
        for y in range(begin, end, step):
            marks = mask[y + margin, margin - reach :]
            for x in range(width):
                gap[x] = np.uint16(0) if marks[x] else np.uint16(gap[x] + 1)
            if 0 <= y < height:
                line = rows_to[y]
                for x in range(width):
                    line[x] = min(line[x], gap[x])
    return rows_to


@kernel
def _add_decay(
    cost: NDArray[np.uint8],
    values: NDArray[np.uint8],
    rows_to: NDArray[np.uint16],
    decay: Decay,
    box: _Box,
) -> None:
    # The squared distance is the least dx² + dy² over the columns in reach.
    reach = decay.reach
    first, last = decay.applies_to
    nearest = np.empty(box.right - box.left, np.uint32)
    squares = np.empty(rows_to.shape[1], np.uint32)
    for y in range(box.bottom, box.top):
        line = rows_to[y - box.bottom]
        for x in range(len(line)):
            squares[x] = np.uint32(line[x]) * np.uint32(line[x])
        nearest[:] = len(decay.of_squared_distance) - 1
        for dx in range(reach + 1):
            left, right = squares[reach - dx :], squares[reach + dx :]
            across = np.uint32(dx * dx)
            for x in range(len(nearest)):
                nearest[x] = min(nearest[x], np.uint32(min(left[x], right[x]) + across))
        source, target = values[y, box.left :], cost[y, box.left :]
        for x in range(len(nearest)):
            if first <= source[x] <= last:
                target[x] = max(target[x], decay.of_squared_distance[nearest[x]])


@kernel
def _add_body(
    cost: NDArray[np.uint8],
    rows_to: NDArray[np.uint16],
    body_rows: NDArray[np.uint16],
    body_cost: int,
    box: _Box,
) -> None:
    reach = len(body_rows) - 1
    touches = np.empty(box.right - box.left, np.uint8)
    for y in range(box.bottom, box.top):
        line = rows_to[y - box.bottom]
        touches[:] = 0
        for dx, rows in enumerate(body_rows):
            left, right = line[reach - dx :], line[reach + dx :]
            for x in range(len(touches)):
                touches[x] |= np.uint8(min(left[x], right[x]) <= rows)
        _raise_where(cost[y, box.left : box.right], touches, np.uint8(body_cost))
