"""`gridplan reproduce`"""

from argparse import Namespace
from importlib import import_module

from gridplan_training.catalogue import Workspace


def run(arguments: Namespace) -> None:
    """Print a paper's tables, and say where they and its figures are."""
    space = Workspace(arguments.runs, arguments.workers, arguments.quick)
    folder = space.runs / (f"paper-{arguments.paper}" + "-quick" * space.quick)
    folder.mkdir(parents=True, exist_ok=True)
    tables = import_module(f"gridplan_training.paper_{arguments.paper}.results").write(
        space, folder
    )
    (folder / "tables.md").write_text(tables, "utf-8")
    print(f"{tables}\nWrote these tables and the figures to {folder}")
