"""The maps and queries of a benchmark."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.geometry import Point
from gridplan_ros.costmap.regions import Regions, region_at
from gridplan_ros.errors import MapError
from gridplan_ros.maps import moving_ai
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import Planner
from gridplan_ros.reports.guide_names import used_on_map
from gridplan_ros.reports.oracle import Oracle
from gridplan_ros.reports.sampling import far_apart, random_queries

# A point robot, and one pose for each cell of one metre.
AS_MOVING_AI: dict[str, Any] = {"robot_radius": 0.0, "inflation_radius": 0.0, "pose_spacing": 1.0}
DEFAULT_QUERIES = 100
SUFFIXES = (".yaml", ".yml", ".map", ".scen")


@dataclass
class Workload:
    """One map with its queries."""

    name: str
    files: list[Path]
    parameters: Parameters
    oracle: Oracle
    ends: NDArray[np.float64]  # [query, start or goal, x or y] in metres
    stated: list[float] | None  # each query's optimum, if a file states it

    @property
    def grid(self) -> GridMap:
        """The map."""
        return self.oracle.grid

    def guides(self, names: Sequence[str]) -> list[str]:
        """The guides that run here under these names, each once."""
        return list(dict.fromkeys(used_on_map(name, self.name, self.parameters) for name in names))

    def end_cells(self) -> list[Any]:
        """Each query's start and goal as (column, row)."""
        cells = self.grid.to_cells(self.ends.reshape(-1, 2)).astype(int).reshape(-1, 2, 2)
        return [(tuple(start), tuple(goal)) for start, goal in cells.tolist()]


def map_files(paths: Sequence[Path]) -> list[Path]:
    """The files given, and those in the folders given. A `.scen` stands for its `.map`."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = sorted(f for f in path.rglob("*") if f.suffix.lower() in SUFFIXES)
        scenarios = {f.with_suffix("") for f in inside if f.suffix.lower() == ".scen"}
        files += [f for f in inside if f not in scenarios and f.name != "metadata.yaml"]
        if not inside:
            raise MapError(f"{path} holds no {', '.join(SUFFIXES)} files")
    return list(dict.fromkeys(files))


def load_workload(
    file: Path, values: dict[str, Any], count: int | None, seed: int, long: bool
) -> Workload:
    """With no count: DEFAULT_QUERIES random queries, or all of a file's scenarios."""
    suffix = file.suffix.lower()
    name = file.name
    files = [file]
    defaults = AS_MOVING_AI
    scenarios = None
    if suffix == ".scen":
        map_file, grid, scenarios = moving_ai.read_scenarios(file)
        files.append(map_file)
    elif suffix == ".map":
        grid = moving_ai.read_grid(file)
    else:
        grid = GridMap.load(file)
        name = f"{file.resolve().parent.name}/{file.stem}"
        files = files_of(file)
        defaults = {}
    parameters = Parameters(**defaults | values)
    oracle = Oracle(grid, parameters)
    if scenarios is None:
        rng = np.random.default_rng([seed, zlib.crc32(grid.occupancy.data)])
        ends = random_queries(oracle, rng, count or DEFAULT_QUERIES, long)
        return Workload(name, files, parameters, oracle, ends, None)
    spread = np.linspace(0, len(scenarios) - 1, count or len(scenarios)).astype(int)
    chosen = [scenarios[k] for k in np.unique(spread)]
    ends = np.array([(scenario.start, scenario.goal) for scenario in chosen])
    return Workload(name, files, parameters, oracle, ends, [s.optimum for s in chosen])


def free_sites(regions: Regions, rng: np.random.Generator, draws: int) -> list[Point]:
    """The sites of random regions of the largest component, without those that lie outside them."""
    largest = np.flatnonzero(regions.component == np.bincount(regions.component).argmax())
    sites = [(k, *regions.centre[k].tolist()) for k in rng.choice(largest, draws)]
    return [(x, y) for k, x, y in sites if region_at(regions, x, y) == k]


def site_queries(planner: Planner, count: int, rng: np.random.Generator, share: float) -> list[Any]:
    """Pairs of places in the largest component, at least a share of its extent apart."""
    cells = np.array(free_sites(planner.search_map.regions, rng, 10 * count), int)
    return list(far_apart(planner.grid, cells, rng, count, share).tolist())
