"""The shipped guides."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss

from gridplan_ros.frontier import STEPS
from gridplan_ros.guide.model import metadata
from gridplan_ros.guide.tile import CHANNELS

from ..datasets import Split
from ..export import export
from ..loop import Experiment, Run
from ..methods import Adversarial, Supervised
from ..pix2pix import Generator, discriminator
from ..unet import UNet
from .labels import GOALS, world_samples
from .through_wavefront import Spreading, pair


class _Ease(nn.Module):
    """Starts near 1. A step that is thought closed is on no path, and would never learn."""

    def forward(self, logits: Tensor) -> Tensor:
        return torch.sigmoid(logits.float() + 2)


def _worlds(size: int, maps: int) -> tuple[Split, Split]:
    make = partial(world_samples, size=size)
    return Split(f"sites-{size}-train", maps, make), Split(f"sites-{size}-validation", 100, make)


def _attention_unet(
    widths: tuple[int, ...] = (16, 32), depths: tuple[int, ...] = (1, 1)
) -> Supervised:
    network = UNet(
        len(CHANNELS), widths, depths, outputs=len(STEPS), gates=True, residual=False, light=True
    )
    return Supervised(Spreading(nn.Sequential(network, _Ease())), l1_loss, rate=5e-3)


def _pix2pix() -> Adversarial:
    generator = Generator((4, len(CHANNELS) - 4), len(STEPS), bottleneck=4, width=24)
    nn.init.ones_(generator.head.bias)  # type: ignore[arg-type]
    judge = discriminator(len(CHANNELS) + 2 * GOALS, 8)
    shown = len(CHANNELS) + GOALS
    return Adversarial(
        Spreading(generator), judge, l1_loss, rate=2e-3, loss_weight=3000, shown=shown
    )


def export_guide(run: Run, file: Path, *after: nn.Module) -> None:
    """Write a finished run's guide, and any modules `after` it. The planner has the wavefront."""
    tiles = run.examples[:, : len(CHANNELS)]
    export(
        nn.Sequential(run.method.network.get_submodule("guide"), *after).cpu().eval(),
        tiles,
        file,
        metadata(tiles.shape[-1]),
    )


ATTENTION_UNET = Experiment(
    "attention_unet",
    _attention_unet,
    *_worlds(40, 4000),
    pair,
    24,
    16,
    "cosine",
    stored_as=(partial(_attention_unet, (16, 24, 32), (2, 1, 2)),),
)
PIX2PIX = Experiment("pix2pix", _pix2pix, *_worlds(64, 2000), pair, 20, 8, "cosine")
EXPERIMENTS = [ATTENTION_UNET, PIX2PIX]
