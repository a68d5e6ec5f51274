"""The papers' tables, as Markdown."""

from collections.abc import Sequence
from typing import Any

from tabulate import tabulate


def section(title: str, headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """A heading and a table."""
    return f"### {title}\n\n{tabulate(rows, headers, 'github', floatfmt='.2f', missingval='-')}\n"
