"""A replay's results, their summary, and the thresholds that they can be held to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gridplan_ros.reports.metrics import PathMeasures
from gridplan_ros.reports.records import Ends, over


@dataclass(frozen=True)
class ReplayResult:
    """One guide's plan for one query, beside the plan or the drive that the bag holds."""

    query: int
    name: str | None  # from a CSV file
    at_s: float | None  # seconds into the bag
    source: str  # goal, plan, track, csv or random
    guide: str
    ends: Ends
    ours: PathMeasures
    time_ms: float | None
    recorded: PathMeasures = field(metadata={"prefix": "recorded_"})
    cost_ratio: float | None  # our cost divided by the recorded one
    drivable: bool | None  # of a vehicle's path
    partial: bool  # the path only leads towards the goal, which is no success
    error: str | None


@dataclass(frozen=True)
class GuideSummary:
    """Shares solved, mean lengths and turning, and least clearances."""

    guide: str
    queries: int
    success: float | None
    recorded_success: float | None
    length: float | None
    recorded_length: float | None
    clearance: float | None
    recorded_clearance: float | None
    turning: float | None
    recorded_turning: float | None
    cost_ratio: float | None
    median_ms: float | None
    worst_ms: float | None


@dataclass(frozen=True)
class Failure:
    """A query with no plan."""

    query: int
    name: str | None
    at_s: float | None
    guide: str
    error: str | None


@dataclass(frozen=True)
class Thresholds:
    """Limits that each guide must meet. All but the first hold for every query."""

    min_success: float | None = None
    max_cost_ratio: float | None = None
    min_clearance: float | None = None
    max_time_ms: float | None = None

    def missed(self, results: Sequence[ReplayResult]) -> list[str]:
        """A line for each limit that a guide misses, or that has nothing to judge."""
        lines = []
        for guide, own in by_guide(results).items():
            limits = (
                ("--min-success", self.min_success, [r.ours.success for r in own], np.mean),
                ("--max-cost-ratio", self.max_cost_ratio, [r.cost_ratio for r in own], np.max),
                ("--min-clearance", self.min_clearance, [r.ours.clearance for r in own], np.min),
                ("--max-time-ms", self.max_time_ms, [r.time_ms for r in own], np.max),
            )
            for flag, limit, values, statistic in limits:
                if limit is None:
                    continue
                value = over(values, statistic)
                if value is None:
                    lines.append(f"{guide} misses {flag} {limit:g}: nothing to judge")
                elif not (value >= limit if flag.startswith("--min") else value <= limit):
                    lines.append(f"{guide} misses {flag} {limit:g}: {value:.4g}")
        return lines


def by_guide(results: Sequence[ReplayResult]) -> dict[str, list[ReplayResult]]:
    """Each guide's results."""
    grouped: dict[str, list[ReplayResult]] = {}
    for result in results:
        grouped.setdefault(result.guide, []).append(result)
    return grouped


def summarise(guide: str, results: Sequence[ReplayResult]) -> GuideSummary:
    """Our paths and the recorded ones are summarised over the same queries, if they share any."""
    compared = [result for result in results if result.cost_ratio is not None]
    compared = compared or [result for result in results if not result.partial]
    return GuideSummary(
        guide=guide,
        queries=len(results),
        success=over((r.ours.success for r in results), np.mean),
        recorded_success=over((r.recorded.success for r in results), np.mean),
        length=over((r.ours.length for r in compared), np.mean),
        recorded_length=over((r.recorded.length for r in compared), np.mean),
        clearance=over((r.ours.clearance for r in compared), np.min),
        recorded_clearance=over((r.recorded.clearance for r in compared), np.min),
        turning=over((r.ours.turning for r in compared), np.mean),
        recorded_turning=over((r.recorded.turning for r in compared), np.mean),
        cost_ratio=over((r.cost_ratio for r in results), np.mean),
        median_ms=over((r.time_ms for r in results), np.median),
        worst_ms=over((r.time_ms for r in results), np.max),
    )
