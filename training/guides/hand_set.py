"""`python -m gridplan_training.guides.hand_set FILE` writes `guide="formula"` as a guide file."""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from gridplan_ros.guide.formula import Formula
from gridplan_ros.guide.model import metadata
from gridplan_ros.guide.tile import CHANNELS

from ..export import export
from .correction import Corrected


class Constant(nn.Module):
    """Stands where a network would, and gives one value for every step."""

    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value

    def forward(self, tiles: Tensor) -> Tensor:
        return 0 * tiles + self.value  # a tile has as many channels as there are steps


def hand_set() -> Corrected:
    """The formula, with no correction."""
    return Corrected(Constant(0.5))


def write_guide(guide: nn.Module, size: int, file: Path) -> Path:
    """Write a guide that has not been trained, for tiles of this size."""
    export(guide.eval(), torch.rand(4, len(CHANNELS), size, size), file, metadata(size))
    return file


if __name__ == "__main__":
    write_guide(hand_set(), Formula.size, Path(sys.argv[1]))
