"""Paper A's four losses. Each takes logits and a target, both [batch, 1, row, column]."""

import torch
from torch import Tensor
from torch.nn import functional

CELLS = (1, 2, 3)


def bce(logits: Tensor, target: Tensor) -> Tensor:
    """Binary cross-entropy."""
    return functional.binary_cross_entropy_with_logits(logits, target)


def dice(logits: Tensor, target: Tensor) -> Tensor:
    """One minus the soft overlap."""
    p = logits.sigmoid()
    return (1 - (2 * (p * target).sum(CELLS) + 1) / ((p + target).sum(CELLS) + 1)).mean()


def euler_number(p: Tensor) -> Tensor:
    """Cells minus joined pairs plus full squares: for a 0/1 mask, its pieces minus its holes."""
    across = p[..., 1:] * p[..., :-1]
    along = p[..., 1:, :] * p[..., :-1, :]
    squares = across[..., 1:, :] * across[..., :-1, :]
    return p.sum(CELLS) - across.sum(CELLS) - along.sum(CELLS) + squares.sum(CELLS)


def combined(logits: Tensor, target: Tensor) -> Tensor:
    """BCE + Dice + 0.01 continuity, which is how far the soft Euler number is from one piece."""
    continuity = (euler_number(logits.sigmoid()) - 1).abs().mean()
    return bce(logits, target) + dice(logits, target) + 0.01 * continuity


def astar_optimised(logits: Tensor, target: Tensor) -> Tensor:
    """Focal + 0.5 Dice + 0.3 sharpness + 0.2 width, which is the mean P beside the path."""
    p = logits.sigmoid()
    missed = -0.25 * (1 - p) ** 3 * target * functional.logsigmoid(logits)
    spurious = -0.75 * p**3 * (1 - target) * functional.logsigmoid(-logits)
    beside = functional.max_pool2d(target, 3, 1, 1) - target
    width = (p * beside).sum() / torch.clamp(beside.sum(), min=1)
    sharpness = (p * (1 - p)).mean()
    return (missed + spurious).mean() + 0.5 * dice(logits, target) + 0.3 * sharpness + 0.2 * width
