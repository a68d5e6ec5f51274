"""Results, and their forms as a terminal's tables, JSON and CSV."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gridplan_ros.base.outputs import replacing
from gridplan_ros.reports.csv_files import write_rows
from gridplan_ros.reports.gallery import Gallery
from gridplan_ros.reports.records import Record, as_row, as_words, text_table


@dataclass
class Report:
    """What a benchmark, a replay or a file of queries found."""

    title: str
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was skipped
    tables: dict[str, list[Record]] = field(default_factory=dict)  # summaries
    queries: list[Record] = field(default_factory=list)  # one for each query and planner
    printed: tuple[str, ...] = ()  # columns of the queries that the terminal shows
    gallery: Gallery = field(default_factory=Gallery)
    chart: str = ""  # a data URI

    def remarks(self) -> list[str]:
        """The facts and notes, a line each."""
        worded = {name.replace("_", " "): as_words(value) for name, value in self.facts.items()}
        facts = [f"{name}: {words}" for name, words in worded.items() if words]
        return facts + [f"note: {note}" for note in self.notes]

    def as_text(self) -> str:
        """The summaries, and any `printed` columns of the queries."""
        parts = [self.title, "\n".join(self.remarks())]
        parts += [f"{name}:\n{text_table(records)}" for name, records in self.tables.items()]
        if self.printed:
            parts.append(text_table(self.queries, self.printed))
        text = "\n\n".join(filter(None, parts))
        return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)

    def as_json(self) -> str:
        """One object."""
        tables = {
            name: [as_row(record, for_json=True) for record in records]
            for name, records in (self.tables | {"queries": self.queries}).items()
        }
        return json.dumps(finite(self.facts | {"skipped": self.notes} | tables))

    def write_csv(self, file: Path) -> None:
        """One line for each query and planner."""
        rows = [as_row(record) for record in self.queries]
        with (
            replacing(file) as partial,
            partial.open("w", newline="", encoding="utf-8", errors="replace") as stream,
        ):
            write_rows(stream, [rows[0].keys(), *(row.values() for row in rows)])


def finite(value: Any) -> Any:
    """A copy for JSON, in which every number that is not finite is None."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist()  # poses, which are finite
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
