"""`python -m gridplan_training.guides.hand_set FILE` writes `guide="formula"` as a guide file."""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from gridplan_ros.guide.formula import Formula, formula_ease
from gridplan_ros.guide.model import metadata
from gridplan_ros.guide.tile import CHANNELS

from ..export import export


class HandSet(nn.Module):
    """The formula, as a network with no weights."""

    def forward(self, tiles: Tensor) -> Tensor:
        ease: Tensor = formula_ease(tiles, torch)
        return ease


if __name__ == "__main__":
    examples = torch.rand(4, len(CHANNELS), Formula.size, Formula.size)
    export(HandSet(), examples, Path(sys.argv[1]), metadata(Formula.size))
