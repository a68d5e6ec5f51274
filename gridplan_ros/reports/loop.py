"""The one way in which work is timed, and the loop that times it over a list of queries."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tqdm import tqdm

from gridplan_ros.errors import PlanningError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Timed(Generic[Value]):
    """What a call returned, or why it found no path, and how long it took."""

    value: Value | None
    failure: PlanningError | None
    ms: float

    @property
    def error(self) -> str | None:
        """The failure in words. Explaining it takes time, which `ms` does not include."""
        return None if self.failure is None else describe(self.failure)


def timed(work: Callable[..., Value], *arguments: Any) -> Timed[Value]:
    """Call `work` once. A PlanningError is a result; any other error is raised."""
    began = time.perf_counter()
    try:
        value = work(*arguments)
    except PlanningError as error:
        return Timed(None, error, _ms_since(began))
    return Timed(value, None, _ms_since(began))


def time_queries(
    work: Callable[..., Value], queries: Sequence[Sequence[Any]], label: str
) -> list[Timed[Value]]:
    """Time `work(start, goal)` on each query, back to back.

    The last query is first run backwards, which warms the caches and repeats no timed call.
    """
    timed(work, *reversed(queries[-1]))
    return [timed(work, *query) for query in with_progress(queries, label)]


def with_progress(items: Sequence[Value], label: str) -> Iterable[Value]:
    """The items, with a progress bar if stderr is a terminal."""
    return tqdm(items, label, leave=False, disable=None)


def describe(error: Exception) -> str:
    """An error as reports give it."""
    return f"{type(error).__name__}: {error}"


def _ms_since(began: float) -> float:
    return (time.perf_counter() - began) * 1e3
