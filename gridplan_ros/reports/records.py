"""Results are dataclasses. This turns them into rows and tables, and takes their statistics."""

import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tabulate import tabulate

Record = Any  # an instance of a dataclass
Statistic = Callable[[NDArray[np.float64]], Any]
WIDEST_CELL = 70  # characters
JSON_ONLY = {"json_only": True}  # the metadata of a field that is too long for a table's cell


@dataclass(frozen=True)
class Ends:
    """A query's start and goal, under the names that a CSV file of queries has."""

    start_x: float | None
    start_y: float | None
    start_yaw: float | None
    goal_x: float | None
    goal_y: float | None
    goal_yaw: float | None

    @classmethod
    def of(cls, start: Sequence[float] | None, goal: Sequence[float] | None) -> "Ends":
        """From poses that may lack a yaw, or be unknown."""
        return cls(*(value for end in (start, goal) for value in [*(end or ()), *[None] * 3][:3]))


def as_row(record: Record, for_json: bool = False) -> dict[str, Any]:
    """A record's values by column. A record inside it gives columns too, after any prefix."""
    row: dict[str, Any] = {}
    for declared in fields(record):
        value = getattr(record, declared.name)
        if is_dataclass(value):
            prefix = declared.metadata.get("prefix", "")
            row |= {prefix + name: item for name, item in as_row(value, for_json).items()}
        elif for_json or not declared.metadata.get("json_only"):
            row[declared.name] = value
    return row


def filled_columns(records: Sequence[Record]) -> dict[str, list[Any]]:
    """The values in each column that has any."""
    rows = [as_row(record) for record in records]
    columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    return {name: values for name, values in columns.items() if any(v is not None for v in values)}


def as_words(value: Any) -> str:
    """A value as a person reads it."""
    if isinstance(value, dict):
        return ", ".join(f"{key} {as_words(item)}" for key, item in value.items() if item != "")
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "-" if value is None else str(value)


def text_table(records: Sequence[Record], only: Collection[str] = ()) -> str:
    """A table for the terminal, of all columns or `only` some, with long text wrapped."""
    cells = {
        name.replace("_", "\n", 1): [textwrap.fill(as_words(v), WIDEST_CELL) for v in values]
        for name, values in filled_columns(records).items()
        if name in only or not only
    }
    return str(tabulate(cells, "keys", disable_numparse=True))


def over(values: Iterable[float | None], statistic: Statistic) -> float | None:
    """A statistic of the values that are not None, or None if there are none."""
    known = np.array([value for value in values if value is not None], float)
    return float(statistic(known)) if len(known) else None


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    """None unless both are known, and the denominator is positive and finite."""
    if numerator is None or denominator is None or not 0 < denominator < np.inf:
        return None
    return numerator / denominator


def p99(values: NDArray[np.float64]) -> float:
    """The 99th percentile."""
    return float(np.percentile(values, 99))


def geometric_mean(values: NDArray[np.float64]) -> float:
    """Of positive values."""
    return float(np.exp(np.log(values).mean()))
