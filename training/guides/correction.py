"""A network for a tile's cells, as a correction to the cost that their channels suggest."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from gridplan_ros.base.frontier import STEPS
from gridplan_ros.guide.tile import EASE, LANES, LEAST_EASE

MOST_CORRECTION = 0.5  # the share of the ease that a network may add or take away
BROKEN_LANES = 0.2  # the extra cost of a cell from which no lane runs on
MEAN_COST_POWER = 0.75  # under 1, because paths keep to a cell's cheaper part
LEAST_CELL_EASE = 0.33


def _cell_costs(tiles: Tensor) -> Tensor:
    lanes = torch.maximum(tiles[:, LANES[0]], tiles[:, LANES[1]])
    ease = tiles[:, EASE].clip(min=LEAST_CELL_EASE)
    costs: Tensor = (1 + BROKEN_LANES * (1 - lanes)) / ease**MEAN_COST_POWER
    return costs


class StepCosts(nn.Module):
    """The mean of two cells' costs per length. One convolution takes it in all eight directions."""

    means: Tensor

    def __init__(self) -> None:
        super().__init__()
        means = torch.zeros(len(STEPS), 1, 3, 3)
        for k, (dx, dy) in enumerate(STEPS):
            means[k, 0, 1, 1] = means[k, 0, 1 + dy, 1 + dx] = 0.5
        self.register_buffer("means", means, persistent=False)

    def forward(self, tiles: Tensor) -> Tensor:
        with torch.autocast(tiles.device.type, enabled=False):
            return conv2d(_cell_costs(tiles)[:, None], self.means, padding=1)


class Corrected(nn.Module):
    """Each step's ease, from a network whose outputs are from 0 to 1. At 0.5 it changes nothing."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.step_costs = StepCosts()

    def forward(self, tiles: Tensor) -> Tensor:
        factor = self.network(tiles) * (2 * MOST_CORRECTION) + (1 - MOST_CORRECTION)
        ease: Tensor = factor / self.step_costs(tiles) - LEAST_EASE
        capped = ease.clamp(max=1)
        # A capped step keeps its gradient, so that it can still learn.
        return ease + (capped - ease).detach() if self.training else capped
