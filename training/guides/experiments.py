"""The shipped guides."""

from functools import partial

from torch import Tensor

from gridplan_ros.guide.tile import CHANNELS, MAP_CHANNELS, QUERY_CHANNELS

from ..datasets import Split
from ..loop import Batch, Experiment
from ..losses import bce
from ..methods import Adversarial, Supervised
from ..pix2pix import Generator, discriminator
from ..unet import UNet
from .labels import world_samples


def pair(batch: Batch) -> tuple[Tensor, Tensor]:
    """Stored bytes as values from 0 to 1."""
    return batch["tile"] / 255, batch["label"] / 255


def _worlds(size: int, maps: int) -> tuple[Split, Split]:
    make = partial(world_samples, size=size)
    return Split(f"worlds-{size}-train", maps, make), Split(f"worlds-{size}-validation", 70, make)


def _attention_unet() -> Supervised:
    widths, depths = (16, 16, 32, 48), (1, 1, 2, 3)
    network = UNet(len(CHANNELS), widths, depths, gates=True, residual=False, light=True)
    return Supervised(network, bce, rate=5e-3)


def _pix2pix() -> Adversarial:
    generator = Generator((len(MAP_CHANNELS), len(QUERY_CHANNELS)), 1, bottleneck=2, width=16)
    return Adversarial(generator, discriminator(len(CHANNELS) + 1, 8), rate=1e-3)


ATTENTION_UNET = Experiment(
    "attention_unet", _attention_unet, *_worlds(40, 3000), pair, 10, 32, "cosine"
)
PIX2PIX = Experiment("pix2pix", _pix2pix, *_worlds(64, 1500), pair, 4, 16, "cosine")
EXPERIMENTS = [ATTENTION_UNET, PIX2PIX]
