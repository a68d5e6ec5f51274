"""Training through the planner's wavefront, so that a guide learns from the cost-to-go itself."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gridplan_ros.frontier import STEPS, step_length
from gridplan_ros.guide.tile import CHANNELS
from gridplan_ros.guide.wavefront import LEAST_EASE, spread
from gridplan_ros.jit import kernel

from ..loop import Batch

# Too high a cost-to-go sends the search the long way round. Too low a one only slows it.
OVERESTIMATE_WEIGHT = 9.0


def _as_picture(to_go: Tensor) -> Tensor:
    """Costs from about 0 to 1, on a scale where errors count relative to the cost."""
    return torch.log1p(to_go / 8) / 4


def pair(batch: Batch) -> tuple[Tensor, Tensor]:
    """The tile with one channel for each goal's mark, and a picture of each cost-to-go."""
    goals, size = batch["goals"], batch["tile"].shape[-1]
    marks = nn.functional.one_hot(goals[..., 1] * size + goals[..., 0], size * size)
    x = torch.cat([batch["tile"] / 255, marks.unflatten(2, (size, size))], 1)
    return x, _as_picture(batch["to_go"].float())


def lopsided_l1(pictures: Tensor, wanted: Tensor) -> Tensor:
    """L1, with overestimates weighing more."""
    return torch.maximum(OVERESTIMATE_WEIGHT * (pictures - wanted), wanted - pictures).mean()


class Spreading(nn.Module):
    """A guide followed by the wavefront: from `pair`'s input to its pictures."""

    def __init__(self, guide: nn.Module) -> None:
        super().__init__()
        self.guide = guide

    def forward(self, x: Tensor) -> Tensor:
        tile, marks = x[:, : len(CHANNELS)], x[:, len(CHANNELS) :]
        goals = marks.flatten(2).argmax(2)
        return _as_picture(_Wavefront.apply(self.guide(tile), tile[:, 0] > 0, goals))


class _Wavefront(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, ease: Tensor, is_open: Tensor, goals: Tensor) -> Tensor:
        ctx.ease, size = ease.detach().cpu().contiguous().numpy(), ease.shape[-1]
        grounds = zip(ctx.ease, is_open.cpu().contiguous().numpy(), goals.tolist(), strict=True)
        ctx.waves = [[spread(e, o, (g % size, g // size)) for g in ends] for e, o, ends in grounds]
        costs = np.array([[wave[0] for wave in waves] for waves in ctx.waves], np.float32)
        return torch.from_numpy(costs).nan_to_num(posinf=0).to(ease.device)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None, None]:
        by_cell, by_step = outer[0].cpu().contiguous().numpy().copy(), np.zeros_like(ctx.ease)
        for sample, waves in enumerate(ctx.waves):
            for goal, (_, came_by, order) in enumerate(waves):
                _gather(by_cell[sample, goal], came_by, order, by_step[sample])
        by_ease = -by_step / np.square(ctx.ease + LEAST_EASE)
        return torch.from_numpy(by_ease).to(outer[0].device), None, None


@kernel
def _gather(
    by_cell: NDArray[np.float32],
    came_by: NDArray[np.int64],
    order: NDArray[np.int64],
    by_step: NDArray[np.float32],
) -> None:
    # A step's cost is part of the cost of every cell behind it in the tree of best paths.
    for cell in order[:0:-1]:
        y, x = divmod(cell, len(by_cell))
        k = came_by[y, x]
        v, u = y - STEPS[k][1], x - STEPS[k][0]
        by_cell[v, u] += by_cell[y, x]
        by_step[k, v, u] += by_cell[y, x] * step_length(k)
