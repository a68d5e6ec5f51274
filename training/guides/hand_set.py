"""The control for the learned guides: the same patches and wavefront, with a formula for the ease.

`python -m gridplan_training.guides.hand_set FILE` writes it as a guide file.
"""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn

from gridplan_ros.frontier import STEPS
from gridplan_ros.guide.model import metadata
from gridplan_ros.guide.tile import CHANNELS
from gridplan_ros.guide.wavefront import LEAST_EASE

from ..export import export

# Chosen on the same maps as the learned guides' weight.
BROKEN_LANES = 0.5


class HandSet(nn.Module):
    """A step costs its two cells' mean cost, and more where few lanes run on from them."""

    def forward(self, tile: Tensor) -> Tensor:
        lanes = torch.maximum(tile[:, 4], tile[:, 6])
        cost = (1 + BROKEN_LANES * (1 - lanes)) / tile[:, 1].clamp(min=0.33)
        steps = [(cost + cost.roll((-dy, -dx), (1, 2))) / 2 for dx, dy in STEPS]
        return 1 / torch.stack(steps, 1) - LEAST_EASE


if __name__ == "__main__":
    export(HandSet(), torch.rand(4, len(CHANNELS), 40, 40), Path(sys.argv[1]), metadata(40))
