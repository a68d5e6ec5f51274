"""Training through the planner's wavefront, so that a guide learns from the cost-to-go itself."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gridplan_ros.guide.tile import CHANNELS
from gridplan_ros.guide.wavefront import (
    LAYERS,
    Patches,
    PatchGraph,
    Wavefront,
    patch_distance,
    patch_graph,
    wavefront,
)
from gridplan_ros.jit import kernel

from ..loop import Batch

PATCH_CHANNELS = 4 * LAYERS  # each patch's place and links


def _as_picture(to_go: Tensor) -> Tensor:
    """Costs from about 0 to 1, on a scale where errors count relative to the cost."""
    return torch.log1p(to_go / 8) / 4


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


def _unpacked(x: NDArray[np.float32], ease: NDArray[np.float32]) -> tuple[PatchGraph, list[int]]:
    """The graph and the goals of one of `pair`'s inputs."""
    marks = x[len(CHANNELS) : -PATCH_CHANNELS].reshape(-1, x[0].size)
    goals = marks.argmax(1) * LAYERS + marks.max(1).astype(int) - 1
    both = x[-PATCH_CHANNELS:].reshape(2, LAYERS, 2, *x[0].shape).transpose(0, 3, 4, 1, 2)
    patches = Patches(both[0].astype(np.float32, "C"), both[1].astype(np.uint8, "C"))
    return patch_graph(patches, x, ease), goals.tolist()


class _Wavefront(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, ease: Tensor, x: Tensor) -> Tensor:
        samples = list(map(_unpacked, *(t.detach().cpu().contiguous().numpy() for t in (x, ease))))
        ctx.graphs = [graph for graph, _ in samples]
        ctx.waves = [[wavefront(graph, goal) for goal in goals] for graph, goals in samples]
        costs = np.array([[w.cost[::LAYERS] for w in waves] for waves in ctx.waves], np.float32)
        pictures = costs.reshape(len(x), -1, *x.shape[2:])
        return torch.from_numpy(pictures).nan_to_num(posinf=0).to(ease.device)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None]:
        by_cell = outer[0].cpu().flatten(2).numpy()
        by_ease = np.zeros_like([graph.rates for graph in ctx.graphs])
        for sample, (graph, waves) in enumerate(zip(ctx.graphs, ctx.waves, strict=True)):
            for goal, wave in enumerate(waves):
                by_patch = np.zeros(len(graph.place))
                by_patch[::LAYERS] = by_cell[sample, goal]
                add_ease_gradient(graph, wave, by_patch, by_ease[sample])
        return torch.from_numpy(by_ease).to(outer[0].device), None


@kernel
def add_ease_gradient(
    graph: PatchGraph, wave: Wavefront, by_patch: NDArray[np.float64], by_ease: NDArray[np.float32]
) -> None:
    """Turn a gradient by each patch's cost-to-go, which is used up, into one by each step's ease.

    This takes no notice of the cap on a step's rate, so that a capped step can still learn.
    """
    # A step's cost is part of the cost of every patch behind it in the tree of best paths.
    by_step = by_ease.reshape(len(by_ease), -1)
    rates = graph.rates.reshape(by_step.shape)
    for patch in wave.order[:0:-1]:
        onward = wave.came_from[patch]
        step = wave.came_by[patch], onward // LAYERS
        length = patch_distance(graph.place, patch, onward)
        by_patch[onward] += by_patch[patch]
        by_step[step] -= by_patch[patch] * length * rates[step] ** 2
