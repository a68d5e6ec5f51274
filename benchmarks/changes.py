"""What a new or changed map costs, beside OpenCV's inflation and pyastar2d."""

import tracemalloc
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan_ros.maps.cells import OCCUPIED
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import ON_A_COSTMAP, Parameters
from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import timed
from gridplan_ros.reports.records import over

from .peer import PEER, is_installed, peer_first_path
from .workloads import Workload

INSCRIBED_OCCUPANCY = 99  # in a published costmap
SHORT_TRIP = 1.0  # metres
WALL_CELLS = 2  # the thickness of the wall that shuts a goal in
MOST_PLACES_TRIED = 10_000

# The obstacle that changes about 300 cells: its radii in cells, and how fast its cost falls.
CHANGE_RADIUS = 10
LETHAL_RADIUS = 2
INSCRIBED_RADIUS = 5.9
COST_FALL_PER_CELL = 20


@dataclass(frozen=True)
class UpdateTimes:
    """Milliseconds on a costmap that keeps changing."""

    warm_plan: float
    compare_arrays: float
    update_and_replan: float
    short_trip: float
    no_path: float


@dataclass(frozen=True)
class ChangeResult:
    """One guide on one map. Times are medians over the queries, in milliseconds."""

    guide: str
    map: str
    cells: int
    bytes_per_cell: float
    first_path: float | None
    peer_first_path: float | None
    updates: UpdateTimes


def as_published(grid: GridMap, parameters: Parameters) -> GridMap:
    """The map inflated, with the values that Nav2 publishes a costmap in."""
    return Planner(grid, **asdict(replace(parameters, guide="none"))).costmap()


def with_obstacle(grid: GridMap, centre: ArrayLike, inflated: bool) -> GridMap:
    """A copy in which a disc of about 300 cells round a cell (column, row) has changed.

    The disc is solid, or if `inflated` a small obstacle with its costs, as in a costmap.
    """
    cells = grid.occupancy.copy()
    column, row = np.asarray(centre)
    window = _window(column, row, CHANGE_RADIUS)
    patch = cells[window]
    rows, columns = np.indices(patch.shape)
    away = np.hypot(rows + window[0].start - row, columns + window[1].start - column)
    falling = INSCRIBED_OCCUPANCY - COST_FALL_PER_CELL * np.maximum(away - INSCRIBED_RADIUS, 0)
    values = np.where(away < (LETHAL_RADIUS if inflated else np.inf), OCCUPIED, falling)
    inside = away <= CHANGE_RADIUS
    patch[inside] = np.maximum(patch, values)[inside]
    return GridMap(cells, grid.resolution, grid.origin)


def disturbed(costmap: GridMap, ends: NDArray[np.float64], rng: np.random.Generator) -> GridMap:
    """A copy with a new obstacle on open ground clear of the ends, if there is room for one."""
    spared = costmap.to_cells(ends.reshape(-1, 2))
    for row, column in rng.integers(costmap.occupancy.shape, size=(MOST_PLACES_TRIED, 2)):
        patch = costmap.occupancy[_window(column, row, CHANGE_RADIUS)]
        is_whole = min(patch.shape) > 2 * CHANGE_RADIUS
        is_open = patch.min() >= 0 and patch.max() < INSCRIBED_OCCUPANCY
        if is_whole and is_open and np.abs(spared - (column, row)).max(1).min() > CHANGE_RADIUS + 1:
            return with_obstacle(costmap, (column, row), inflated=True)
    return GridMap(costmap.occupancy.copy(), costmap.resolution, costmap.origin)


def time_changes(load: Workload, guide: str) -> ChangeResult:
    """Time a first path on a new map, and then updates of its costmap."""
    values = asdict(replace(load.parameters, guide=guide))

    def first_path(ends: NDArray[np.float64]) -> None:
        Planner(load.grid, **values).plan(*ends)

    tracemalloc.start()
    timed(first_path, load.ends[0])
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    ours = [timed(first_path, ends).ms for ends in load.ends]
    peers = []
    if is_installed("cv2", PEER):
        peers = [timed(peer_first_path, load.grid, load.parameters, ends).ms for ends in load.ends]

    costmap = as_published(load.grid, load.parameters)
    on_the_costmap: dict[str, Any] = values | ON_A_COSTMAP | {"allow_unknown": False}
    planner = Planner(costmap, **on_the_costmap)
    rng = np.random.default_rng(0)
    updates = [_time_updates(planner, costmap, ends, rng) for ends in load.ends]
    return ChangeResult(
        guide=guide,
        map=load.name,
        cells=load.grid.occupancy.size,
        bytes_per_cell=peak_bytes / load.grid.occupancy.size,
        first_path=over(ours, np.median),
        peer_first_path=over(peers, np.median),
        updates=_medians(updates),
    )


def _time_updates(
    planner: Planner, costmap: GridMap, ends: NDArray[np.float64], rng: np.random.Generator
) -> UpdateTimes:
    start, goal = ends
    planner.update(costmap)
    timed(planner.plan, goal, start)
    warm = timed(planner.plan, start, goal)
    changed = disturbed(costmap, ends, rng)
    comparison = timed(np.array_equal, costmap.occupancy, changed.occupancy)

    def update_and_replan() -> NDArray[np.float64]:
        planner.update(changed)
        return planner.plan(start, goal).poses[:, :2]

    replanned = timed(update_and_replan)
    points = ends if replanned.value is None else replanned.value
    near = points[np.argmax(np.hypot(*(points - start).T) >= SHORT_TRIP)]
    short_trip_ms = _second_call_ms(planner, start, near)
    column, row = costmap.to_cells(ends[1:])[0].astype(int)
    changed.occupancy[_window(column, row, WALL_CELLS)] = OCCUPIED
    changed.occupancy[row, column] = 0
    planner.update(changed)
    no_path_ms = _second_call_ms(planner, start, goal)
    return UpdateTimes(warm.ms, comparison.ms, replanned.ms, short_trip_ms, no_path_ms)


def _second_call_ms(
    planner: Planner, start: NDArray[np.float64], goal: NDArray[np.float64]
) -> float:
    """For work so brief that it would show only how far an update had emptied the CPU's caches."""
    timed(planner.plan, start, goal)
    return timed(planner.plan, start, goal).ms


def _medians(samples: Sequence[UpdateTimes]) -> UpdateTimes:
    names = [field.name for field in fields(UpdateTimes)]
    return UpdateTimes(**{n: float(np.median([getattr(s, n) for s in samples])) for n in names})


def _window(column: int, row: int, radius: int) -> tuple[slice, slice]:
    rows = slice(max(row - radius, 0), row + radius + 1)
    return rows, slice(max(column - radius, 0), column + radius + 1)
