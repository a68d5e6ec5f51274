"""`gridplan train`"""

from argparse import Namespace

from gridplan_training.catalogue import Workspace, named


def run(arguments: Namespace) -> None:
    """Train, and say where the network is."""
    space = Workspace(arguments.runs, arguments.workers, arguments.quick)
    print(f"Wrote {space.trained(named(arguments.experiment)).file}")
