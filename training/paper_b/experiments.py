"""Paper B's runs, named as it names them: epochs.batch.network.dataset."""

import torch
from torch import Tensor

from ..loop import Batch, Experiment
from ..methods import Adversarial
from ..pix2pix import Generator, discriminator
from .data import COLOURS, DATASETS, GOAL, GROUND, ROCK, START

BOTTLENECKS = {"01": 2, "02": 4, "03": 1}


def in_colour(picture: Tensor) -> Tensor:
    """Stored pixels as RGB from 0 to 1, channels first."""
    colours = torch.tensor(COLOURS, dtype=torch.float32, device=picture.device)
    return colours[picture.long()].permute(0, 3, 1, 2)


def pair(batch: Batch) -> tuple[Tensor, Tensor]:
    """The map's picture and the points' picture, and the whole picture with its path."""
    picture = batch["picture"]
    rocks = torch.where(picture == ROCK, picture, GROUND)
    points = torch.where((picture == START) | (picture == GOAL), picture, GROUND)
    return 2 * torch.cat([in_colour(rocks), in_colour(points)], 1) - 1, in_colour(picture)


def _run(epochs: float, batch: int, network: str, dataset: str, name: str = "") -> Experiment:
    return Experiment(
        name or f"b-{epochs}.{batch}.{network}.{dataset}",
        lambda: Adversarial(Generator((3, 3), 3, BOTTLENECKS[network], 64), discriminator(9, 64)),
        *DATASETS[dataset],
        pair,
        epochs,
        batch,
        schedule="constant",
    )


# Each run of the paper, with its OFID and its success rate in percent.
PAPER = [
    (_run(50, 16, "01", "01"), 38.31, 38.45),
    (_run(150, 16, "01", "01"), 30.29, 43.68),
    (_run(50, 16, "01", "02"), 29.21, 47.52),
    (_run(200, 16, "03", "02"), 27.07, 48.62),
    (_run(200, 128, "02", "02"), 27.16, None),
    (_run(80, 16, "02", "02"), 19.88, 56.69),
    (_run(150, 16, "02", "03"), 10.70, 73.88),
]
SHORT = _run(4.5, 16, "02", "03", name="b-short")  # the best run, cut to about two CPU hours
EXPERIMENTS = [SHORT, *(experiment for experiment, _, _ in PAPER)]
