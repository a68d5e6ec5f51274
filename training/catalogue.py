"""Every experiment by name, and the way from one to its ONNX file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from torch import nn

from gridplan_ros.errors import GridplanError

from .datasets import Samples, Split
from .export import export
from .guides import experiments as guides
from .loop import Experiment, Progress, Run
from .paper_a import experiments as paper_a
from .paper_b import experiments as paper_b
from .vehicles import experiments as vehicles

EXPERIMENTS: dict[str, Experiment] = {
    experiment.name: experiment
    for family in (guides, vehicles, paper_a, paper_b)
    for experiment in family.EXPERIMENTS
}


def named(name: str) -> Experiment:
    """The experiment of this name."""
    if name not in EXPERIMENTS:
        raise GridplanError(
            f"there is no experiment '{name}'; choose from {', '.join(EXPERIMENTS)}"
        )
    return EXPERIMENTS[name]


class Trained(NamedTuple):
    """A finished experiment."""

    predictor: nn.Module
    file: Path  # ONNX
    progress: Progress


@dataclass(frozen=True)
class Workspace:
    """Where and how experiments run."""

    runs: Path
    workers: int
    quick: bool

    def samples(self, split: Split) -> Samples:
        """A split's samples, or a few of them in a quick run."""
        return (replace(split, maps=2) if self.quick else split).load(self.runs, self.workers)

    def has_begun(self, experiment: Experiment) -> bool:
        """Whether a full run of the experiment has left a checkpoint."""
        return not self.quick and (self.runs / experiment.name / "checkpoint.pt").exists()

    def trained(self, experiment: Experiment) -> Trained:
        """Do whatever is left of the training, and export the network."""
        run = Run(experiment.quick() if self.quick else experiment, self.runs, self.workers)
        predictor = run.fit()
        file = run.folder / "model.onnx"
        if experiment in guides.EXPERIMENTS:
            guides.finish(run, file, self.quick)
        elif experiment in vehicles.EXPERIMENTS:
            vehicles.export_run(run, file)
        else:
            export(predictor, run.examples, file, {})
        return Trained(predictor, file, run.progress)
