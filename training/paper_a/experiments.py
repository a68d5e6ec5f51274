"""Paper A's networks and losses on its schedule, and one network that goes beyond it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn

from .. import losses
from ..loop import Batch, Experiment
from ..methods import Supervised
from ..unet import GridGNN, UNet
from .data import GOAL, START, TRAIN, VALIDATION


def inputs(free: Tensor) -> Tensor:
    """The three channels: free, start, goal."""
    x = torch.zeros(len(free), 3, *free.shape[1:], device=free.device)
    x[:, 0] = free
    x[:, 1, START[0], START[1]] = 1
    x[:, 2, GOAL[0], GOAL[1]] = 1
    return x


def _with_path(batch: Batch) -> tuple[Tensor, Tensor]:
    return inputs(batch["free"]), batch["path"][:, None].float()


def _with_cost_to_go(batch: Batch) -> tuple[Tensor, Tensor]:
    # 1 where the Manhattan distance is exact, and less the longer the way round from that cell is.
    return inputs(batch["free"]), torch.exp(-batch["excess"][:, None].float() / 4)


def _as_in_paper(
    name: str,
    network: Callable[[], nn.Module],
    loss: Callable[[Tensor, Tensor], Tensor] = losses.astar_optimised,
) -> Experiment:
    return Experiment(
        name,
        lambda: Supervised(network(), loss, weight_decay=1e-4),
        TRAIN,
        VALIDATION,
        _with_path,
        epochs=50,
        batch_size=64,
        schedule="plateau",
        augment=True,
    )


_unet = partial(UNet, 3, dropout=0.2)
_attention = partial(_unet, gates=True, residual=True)

UNET = _as_in_paper("a-unet", partial(_unet, gates=False, residual=False))
GATES = _as_in_paper("a-gates", partial(_unet, gates=True, residual=False))
ATTENTION = _as_in_paper("a-attention", _attention)
GNN = _as_in_paper("a-gnn", partial(GridGNN, 3))
OTHER_LOSSES = [
    _as_in_paper(f"a-attention-{loss.__name__}", _attention, loss)
    for loss in (losses.bce, losses.dice, losses.combined)
]
COST_TO_GO = Experiment(
    "a-cost-to-go",
    lambda: Supervised(UNet(3, (16, 32, 48, 64), gates=True, residual=True), losses.bce, 4e-3),
    replace(TRAIN, maps=40_000),
    VALIDATION,
    _with_cost_to_go,
    epochs=3,
    batch_size=32,
    schedule="cosine",
)
EXPERIMENTS = [UNET, GATES, ATTENTION, GNN, *OTHER_LOSSES, COST_TO_GO]
