"""What several commands do alike."""

import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridplan_ros.guide.choice import guide_used
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Checked, Parameters
from gridplan_ros.reports.guide_names import MAP_FOLDER

if TYPE_CHECKING:
    from gridplan_ros.reports.report import Report


def given(arguments: Namespace, kind: type[Checked] = Parameters) -> dict[str, Any]:
    """The declared parameters that the user set, checked."""
    values = {f.name: getattr(arguments, f.name) for f in fields(kind) if f.name in arguments}
    kind(**values)
    return values


def guides(arguments: Namespace) -> list[str]:
    """The guides to compare, each once and by the name of the one that runs for this robot."""
    robot = given(arguments)
    names = []
    for asked in arguments.guides or [Parameters.guide]:
        used = asked if MAP_FOLDER in asked else guide_used(Parameters(**robot, guide=asked))
        if arguments.guides and used.lower() != asked.lower():
            tell(f"The guide '{asked}' is for round robots, so this vehicle gets '{used}'.")
        names.append(used)
    return list(dict.fromkeys(names))


def parameter_files(arguments: Namespace) -> list[Path]:
    """The inputs that flags name: a keep-out mask, and where guides would be if they are files."""
    names = getattr(arguments, "guides", None) or [getattr(arguments, "guide", Parameters.guide)]
    files = [Path(name).expanduser() for name in names]
    if keepout := getattr(arguments, "keepout", ""):
        GridMap.load(keepout)  # so that a bad mask is refused by name
        files += files_of(Path(keepout).expanduser())
    return files


def tell(message: str) -> None:
    """Say something that is not the result."""
    print(message, file=sys.stderr)


def deliver(report: "Report", arguments: Namespace) -> None:
    """Write and print a report as asked."""
    if arguments.csv:
        report.write_csv(arguments.csv)
    if arguments.html:
        from gridplan_ros.reports.page import write_page

        write_page(report, arguments.html)
    print(report.as_json() if arguments.json else report.as_text())
