"""Training through the planner's wavefront, so that a guide learns from the cost-to-go itself."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gridplan_ros.base.jit import kernel
from gridplan_ros.guide.patches import LAYERS, Patches, PatchGraph, patch_graph
from gridplan_ros.guide.tile import CHANNELS, rates_of
from gridplan_ros.guide.wavefront import Wavefront, wavefront

from ..loop import Batch

PATCH_CHANNELS = 4 * LAYERS  # each patch's place and links
NEAR = 8  # tile cells, added to a cost-to-go before its logarithm is taken


def _as_picture(to_go: Tensor) -> Tensor:
    """Costs from about 0 to 1, on a scale where errors count relative to the cost."""
    return torch.log1p(to_go / NEAR) / 4


def pair(batch: Batch) -> tuple[Tensor, Tensor]:
    """The tile, a channel that marks each goal's layer, and the patches; and each cost-to-go."""
    goals, to_go = batch["goals"][..., None], batch["to_go"].float()
    marks = torch.zeros_like(to_go).flatten(2).scatter(2, goals // LAYERS, 1 + goals % LAYERS / 1)
    patches = [batch[name].flatten(3).permute(0, 3, 1, 2).float() for name in Patches._fields]
    return torch.cat([batch["tile"] / 255, marks.view_as(to_go), *patches], 1), _as_picture(to_go)


class Spreading(nn.Module):
    """A guide followed by the wavefront: from `pair`'s input to its pictures."""

    def __init__(self, guide: nn.Module) -> None:
        super().__init__()
        self.guide = guide

    def forward(self, x: Tensor) -> Tensor:
        return _as_picture(_Wavefront.apply(self.guide(x[:, : len(CHANNELS)]), x))


class _Sample(NamedTuple):
    graph: PatchGraph
    rates: NDArray[np.float32]  # by arc
    waves: list[Wavefront]  # by goal


def _spread(x: NDArray[np.float32], ease: NDArray[np.float32]) -> _Sample:
    """From the goals of one of `pair`'s inputs."""
    marks = x[len(CHANNELS) : -PATCH_CHANNELS].reshape(-1, x[0].size)
    goals = marks.argmax(1) * LAYERS + marks.max(1).astype(int) - 1
    both = x[-PATCH_CHANNELS:].reshape(2, LAYERS, 2, *x[0].shape).transpose(0, 3, 4, 1, 2)
    graph = patch_graph(Patches(both[0].astype(np.float32, "C"), both[1].astype(np.uint8, "C")))
    rates = rates_of(ease, x).take(graph.slot)
    return _Sample(graph, rates, [wavefront(graph, rates, goal) for goal in goals.tolist()])


class _Wavefront(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, ease: Tensor, x: Tensor) -> Tensor:
        arrays = (tensor.detach().cpu().contiguous().numpy() for tensor in (x, ease))
        ctx.samples = list(map(_spread, *arrays))
        ctx.shape = ease.shape
        costs = [[wave.cost[::LAYERS] for wave in sample.waves] for sample in ctx.samples]
        pictures = np.array(costs, np.float32).reshape(len(x), -1, *x.shape[2:])
        return torch.from_numpy(pictures).nan_to_num(posinf=0).to(ease.device)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None]:
        by_cell = outer[0].cpu().flatten(2).numpy()
        by_ease = []
        for (graph, rates, waves), by_goal in zip(ctx.samples, by_cell, strict=True):
            by_rate = np.zeros_like(rates)
            for wave, of_goal in zip(waves, by_goal, strict=True):
                by_patch = np.zeros(len(graph.place))
                by_patch[::LAYERS] = of_goal
                add_rate_gradient(graph, wave, by_patch, by_rate)
            # This takes no notice of the cap on a rate, so that a capped step can still learn.
            by_ease.append(np.bincount(graph.slot, -by_rate * rates**2, ctx.shape[1:].numel()))
        gradient = torch.from_numpy(np.array(by_ease, np.float32)).view(ctx.shape)
        return gradient.to(outer[0].device), None


@kernel
def add_rate_gradient(
    graph: PatchGraph, wave: Wavefront, by_patch: NDArray[np.float64], by_rate: NDArray[np.float32]
) -> None:
    """Turn a gradient by each patch's cost-to-go, which is used up, into one by each arc's rate."""
    # An arc's cost is part of the cost of every patch behind it in the tree of best paths.
    for patch in wave.order[:0:-1]:
        arc = wave.came_by[patch]
        by_patch[wave.came_from[patch]] += by_patch[patch]
        by_rate[arc] += by_patch[patch] * graph.length[arc // 2]
