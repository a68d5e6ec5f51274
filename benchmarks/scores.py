"""A benchmark's results: for each query, for each map, and over all maps."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from gridplan_ros.reports.records import geometric_mean, over, p99, ratio


@dataclass(frozen=True)
class Answer:
    """One planner's answer to one query. What does not apply to that planner is None."""

    time_ms: float
    success: bool
    wrong: bool | None = None  # unsafe, between other ends, missed, or found where there is none
    error: str | None = None
    length: float | None = None
    cost: float | None = None
    cost_ratio: float | None = None  # the cost divided by exact A*'s
    unsmoothed_ratio: float | None = None
    expansions: int | None = None
    floor: int | None = None  # regions on the route, the fewest that could have been expanded
    refine_expansions: int | None = None
    cold_ms: float | None = None  # the same plan, just after the map has changed
    cold_guide_ms: float | None = None


@dataclass(frozen=True)
class QueryResult:
    """An answer, and what it answers."""

    map: str
    planner: str
    query: int
    answer: Answer


@dataclass(frozen=True)
class Score:
    """One planner's figures over many queries."""

    solved: int
    wrong: int | None
    median_ms: float | None
    p99_ms: float | None
    cold_ms: float | None
    cold_guide_ms: float | None
    speed_up: float | None  # the peer's median time divided by ours
    cold_speed_up: float | None
    expansions: float | None
    floor: float | None
    fewer: float | None  # the unguided planner's expansions divided by ours
    cost_mean: float | None
    cost_worst: float | None
    unsmoothed_mean: float | None
    unsmoothed_worst: float | None


@dataclass(frozen=True)
class MapScore:
    """One planner on one map."""

    map: str
    cells: int
    planner: str
    score: Score


@dataclass(frozen=True)
class OverallScore:
    """One planner on several maps."""

    planner: str
    maps: int
    score: Score


def score(answers: Sequence[Answer], unguided: Sequence[Answer], peer: Sequence[Answer]) -> Score:
    """A planner's figures, beside two others' answers to the same queries."""
    median_ms = over((a.time_ms for a in answers), np.median)
    cold_ms = over((a.cold_ms for a in answers), np.median)
    peer_ms = over((a.time_ms for a in peer), np.median)
    expansions = over((a.expansions for a in answers), np.mean)
    floor = over((a.floor for a in answers), np.mean)
    unguided_expansions = over((a.expansions for a in unguided), np.mean)
    return Score(
        solved=sum(a.success for a in answers),
        wrong=_count([a.wrong for a in answers]),
        median_ms=median_ms,
        p99_ms=over((a.time_ms for a in answers), p99),
        cold_ms=cold_ms,
        cold_guide_ms=over((a.cold_guide_ms for a in answers), np.median),
        speed_up=ratio(peer_ms, median_ms),
        cold_speed_up=ratio(peer_ms, cold_ms),
        expansions=expansions,
        floor=floor,
        fewer=ratio(unguided_expansions, expansions) if floor else None,  # only of regions
        cost_mean=over((a.cost_ratio for a in answers), np.mean),
        cost_worst=over((a.cost_ratio for a in answers), np.max),
        unsmoothed_mean=over((a.unsmoothed_ratio for a in answers), np.mean),
        unsmoothed_worst=over((a.unsmoothed_ratio for a in answers), np.max),
    )


def overall(by_map: Sequence[MapScore]) -> list[OverallScore]:
    """Over maps: counts add up, worst cases stay worst, and the rest are geometric means."""
    by_planner: dict[str, list[Score]] = {}
    for row in by_map:
        by_planner.setdefault(row.planner, []).append(row.score)
    return [OverallScore(name, len(s), _combined(s)) for name, s in by_planner.items()]


def _combined(scores: Sequence[Score]) -> Score:
    figures = {
        field.name: over(
            filter(None, (getattr(score, field.name) for score in scores)),
            np.max if field.name.endswith("_worst") else geometric_mean,
        )
        for field in fields(Score)
        if field.name not in ("solved", "wrong")
    }
    solved = sum(score.solved for score in scores)
    return Score(solved=solved, wrong=_count([score.wrong for score in scores]), **figures)


def _count(values: Sequence[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return int(sum(known)) if known else None
