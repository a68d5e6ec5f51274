"""`python -m gridplan_training.guides.hand_set FILE` writes `guide="formula"` as a guide file."""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from gridplan_ros.guide.formula import Formula
from gridplan_ros.guide.model import BY_CELL, metadata
from gridplan_ros.guide.tile import CHANNELS

from ..export import export
from .step_guide import FormulaGuide, write_guide


class _Zeros(nn.Module):
    def forward(self, tiles: Tensor) -> Tensor:
        return 0 * tiles  # a tile has as many channels as there are directions


def write_zeros(size: int, file: Path) -> Path:
    """Write a guide of format 1 that makes the planner fall back on each tile cell's mean cost."""
    export(_Zeros(), torch.rand(1, len(CHANNELS), size, size), file, metadata(size, BY_CELL))
    return file


def write_formula(size: int, file: Path) -> Path:
    """Write the formula, for tiles of this size."""
    return write_guide(FormulaGuide(), size, file)


if __name__ == "__main__":
    write_formula(Formula.size, Path(sys.argv[1]))
