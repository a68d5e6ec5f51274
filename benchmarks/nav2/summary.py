"""The benchmark's tables. The baseline is the planner that the others are compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .course import Shape
from .trials import Drive


@dataclass(frozen=True)
class RoundTrips:
    """Over the requests that succeeded."""

    map: str
    planner: str
    failed: int
    median_ms: float
    p90_ms: float
    worst_ms: float
    speed_over_baseline: float  # the ratio of the medians


@dataclass(frozen=True)
class Shapes:
    """Over the queries that both this planner and the baseline solved."""

    map: str
    planner: str
    failed: int
    median_clearance: float
    worst_clearance: float
    clearance_minus_baseline: float  # the median over the queries
    length_over_baseline: float  # the ratio of the sums
    widest_step: float
    median_sharpest_turn_deg: float


@dataclass(frozen=True)
class Drives:
    """Departures and clearances are those of the drives that arrived."""

    map: str
    planner: str
    drives: int
    arrived: int
    seconds: float
    median_departure: float
    worst_departure: float
    worst_en_route: float  # departure before the final approach
    worst_clearance: float


def summarise_round_trips(
    map_name: str, times: dict[str, list[float | None]], baseline: str
) -> list[RoundTrips]:
    """One line for each planner."""
    solved = {name: [ms for ms in column if ms is not None] for name, column in times.items()}
    return [
        RoundTrips(
            map_name,
            planner,
            failed=times[planner].count(None),
            median_ms=_percentile(column, 50),
            p90_ms=_percentile(column, 90),
            worst_ms=_percentile(column, 100),
            speed_over_baseline=_percentile(solved[baseline], 50) / _percentile(column, 50),
        )
        for planner, column in solved.items()
    ]


def summarise_shapes(
    map_name: str, shapes: dict[str, list[Shape | None]], baseline: str
) -> list[Shapes]:
    """One line for each planner."""
    lines = []
    for planner, column in shapes.items():
        pairs = [(a, b) for a, b in zip(column, shapes[baseline], strict=True) if a and b]
        own = [shape for shape, _ in pairs]
        baseline_length = sum(other.length for _, other in pairs) or np.nan
        line = Shapes(
            map_name,
            planner,
            failed=column.count(None),
            median_clearance=_percentile([shape.clearance for shape in own], 50),
            worst_clearance=_percentile([shape.clearance for shape in own], 0),
            clearance_minus_baseline=_percentile([a.clearance - b.clearance for a, b in pairs], 50),
            length_over_baseline=sum(shape.length for shape in own) / baseline_length,
            widest_step=_percentile([shape.widest_step for shape in own], 100),
            median_sharpest_turn_deg=_percentile([shape.sharpest_turn_deg for shape in own], 50),
        )
        lines.append(line)
    return lines


def summarise_drives(map_name: str, drives: Sequence[Drive]) -> list[Drives]:
    """One line for each planner."""
    lines = []
    for planner in dict.fromkeys(drive.planner for drive in drives):
        own = [drive for drive in drives if drive.planner == planner]
        arrived = [drive for drive in own if drive.arrived]
        departures = [drive.greatest_departure for drive in arrived]
        line = Drives(
            map_name,
            planner,
            drives=len(own),
            arrived=len(arrived),
            seconds=sum(drive.seconds for drive in own),
            median_departure=_percentile(departures, 50),
            worst_departure=_percentile(departures, 100),
            worst_en_route=_percentile([drive.departure_en_route for drive in arrived], 100),
            worst_clearance=_percentile([drive.clearance for drive in arrived], 0),
        )
        lines.append(line)
    return lines


def _percentile(values: Sequence[float], percent: float) -> float:
    return float(np.percentile(values, percent)) if values else np.nan
