"""The formula as a module, and a network as a correction to it. Both go into the ONNX file."""

import copy

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from gridplan_ros.frontier import STEPS
from gridplan_ros.guide.formula import cell_costs
from gridplan_ros.guide.wavefront import LEAST_EASE

MOST_CORRECTION = 0.5  # the share of the formula's ease that a network may add or take away


class StepCosts(nn.Module):
    """The formula's cost per length of each step. One convolution takes all eight means."""

    means: Tensor

    def __init__(self) -> None:
        super().__init__()
        means = torch.zeros(len(STEPS), 1, 3, 3)
        for k, (dx, dy) in enumerate(STEPS):
            means[k, 0, 1, 1] = means[k, 0, 1 + dy, 1 + dx] = 0.5
        self.register_buffer("means", means, persistent=False)

    def forward(self, tiles: Tensor) -> Tensor:
        with torch.autocast(tiles.device.type, enabled=False):
            return conv2d(cell_costs(tiles, torch)[:, None], self.means, padding=1)


class Corrected(nn.Module):
    """A guide from a network whose outputs are from 0 to 1. At 0.5 it is the formula."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.step_costs = StepCosts()

    def scaled(self, scale: float) -> "Corrected":
        """A copy whose steps cost this many times as much, at no price in inference."""
        other = copy.deepcopy(self)
        other.step_costs.means *= scale
        return other

    def forward(self, tiles: Tensor) -> Tensor:
        factor = self.network(tiles) * (2 * MOST_CORRECTION) + (1 - MOST_CORRECTION)
        ease: Tensor = factor / self.step_costs(tiles) - LEAST_EASE
        if not self.training:
            return ease
        # The planner caps the ease. A capped step keeps its gradient, so that it can still learn.
        return ease + (ease.clamp(max=1) - ease).detach()
