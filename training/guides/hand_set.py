"""The control for the learned guides: the same tile and wavefront, with a formula for the ease.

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
BROKEN_LANES, ONLY_A_GAP, NO_GAP = 0.4, 2.0, 20.0


class HandSet(nn.Module):
    """A step costs its two cells' mean cost, times a factor for how freely it can be taken."""

    def forward(self, tile: Tensor) -> Tensor:
        cost, straight = 1 / tile[:, 1].clamp(min=0.33), []
        for axis, lanes, gap in ((2, tile[:, 4], tile[:, 5]), (1, tile[:, 6], tile[:, 7])):
            narrow = torch.where(gap > 0, ONLY_A_GAP, NO_GAP)
            factor = torch.where(lanes > 0, 1 + BROKEN_LANES * (1 - lanes), narrow)
            straight.append(factor * (cost + cost.roll(-1, axis)) / 2)
        east, north = straight
        across, along = {1: east, -1: east.roll(1, 2)}, {1: north, -1: north.roll(1, 1)}
        diagonal = [
            torch.minimum(across[dx] + along[dy].roll(-dx, 2), along[dy] + across[dx].roll(-dy, 1))
            / 2
            for dx, dy in STEPS[4:]
        ]
        return 1 / torch.stack([east, north, across[-1], along[-1], *diagonal], 1) - LEAST_EASE


if __name__ == "__main__":
    export(HandSet(), torch.rand(4, len(CHANNELS), 40, 40), Path(sys.argv[1]), metadata(40))
