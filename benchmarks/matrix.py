"""A matrix of costs from `Planner.costs`, beside a loop that plans every pair."""

import itertools
import math
from dataclasses import asdict, dataclass, replace

import numpy as np

from gridplan_ros.planner import Planner
from gridplan_ros.reports.loop import time_queries, timed
from gridplan_ros.reports.records import over, p99

from .workloads import Workload

STATIONS = 50
AGREEMENT = 0.03  # the share by which a matrix's cost may differ from a plan's


@dataclass(frozen=True)
class MatrixResult:
    """One guide on one map. A difference is |matrix - plan| divided by the plan's cost."""

    guide: str
    map: str
    stations: int
    matrix_ms: float
    loop_ms: float
    speed_up: float
    asymmetry: float | None  # the largest difference between a cost and its reverse
    wrong: int  # pairs on which the two disagree about whether there is a path
    median_difference: float | None
    p99_difference: float | None
    most_below: float | None  # the matrix's cost divided by the plan's, at its lowest
    most_above: float | None  # and at its highest
    over_3_percent: int


def time_matrix(load: Workload, guide: str) -> MatrixResult:
    """The stations are the starts of the workload's queries."""
    stations = np.unique(load.ends[:, 0], axis=0).tolist()
    planner = Planner(load.grid, **asdict(replace(load.parameters, guide=guide)))
    matrix = planner.costs(stations, stations)  # which also loads its kernels
    matrix_ms = timed(planner.costs, stations, stations).ms
    runs = time_queries(planner.plan, list(itertools.product(stations, repeat=2)), load.name)
    loop_ms = sum(run.ms for run in runs)
    planned = np.reshape([run.value.cost if run.value else math.inf for run in runs], matrix.shape)
    comparable = np.isfinite(matrix + planned) & (planned > 0)
    ratios = matrix[comparable] / planned[comparable]
    differences = np.abs(ratios - 1)
    return MatrixResult(
        guide=guide,
        map=load.name,
        stations=len(stations),
        matrix_ms=matrix_ms,
        loop_ms=loop_ms,
        speed_up=loop_ms / matrix_ms,
        asymmetry=over(np.abs(matrix.T[comparable] / matrix[comparable] - 1), np.max),
        wrong=int((np.isinf(matrix) != np.isinf(planned)).sum()),
        median_difference=over(differences, np.median),
        p99_difference=over(differences, p99),
        most_below=over(ratios, np.min),
        most_above=over(ratios, np.max),
        over_3_percent=int((differences > AGREEMENT).sum()),
    )
