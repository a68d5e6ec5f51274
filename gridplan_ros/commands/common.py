"""What several commands do alike."""

import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridplan_ros.parameters import Checked, Parameters

if TYPE_CHECKING:
    from gridplan_ros.evaluation.report import Report


def given(arguments: Namespace, kind: type[Checked] = Parameters) -> dict[str, Any]:
    """The declared parameters that the user set, checked."""
    values = {f.name: getattr(arguments, f.name) for f in fields(kind) if f.name in arguments}
    kind(**values)
    return values


def guides(arguments: Namespace) -> list[str]:
    """The guides to compare."""
    return list(dict.fromkeys(arguments.guides or [Parameters.guide]))


def guide_files(names: list[str]) -> list[Path]:
    """Where those guides would be, if they are files."""
    return [Path(name).expanduser() for name in names]


def tell(message: str) -> None:
    """Say something that is not the result."""
    print(message, file=sys.stderr)


def deliver(report: "Report", arguments: Namespace) -> None:
    """Write and print a report as asked."""
    if arguments.csv:
        report.write_csv(arguments.csv)
    if arguments.html:
        from gridplan_ros.evaluation.page import write_page

        write_page(report, arguments.html)
    print(report.as_json() if arguments.json else report.as_text())
