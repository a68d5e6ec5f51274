"""The shipped guides. Each learns to rate a tile's cells first, and then gets a head for steps."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss

from gridplan_ros.base.frontier import STEPS
from gridplan_ros.guide.tile import CHANNELS

from ..datasets import Split
from ..loop import Experiment, Run
from ..methods import Adversarial, Method, Supervised
from ..pix2pix import Generator, discriminator
from ..unet import UNet
from .correction import Corrected
from .drills import world_drills
from .labels import GOALS, world_samples
from .practice import COSTS, GENERIC_SCALE, SEARCHES, practise
from .step_guide import StepGuide, scaled, write_guide
from .through_wavefront import Spreading, pair

PRACTICE_WORLDS = 1500
PRACTICE_STEPS = {40: (6000, 5000), 64: (4000, 3000)}  # by the tile's size: on costs, on searches
QUICK_PRACTICE = 2  # worlds, and steps


class _Squash(nn.Module):
    """From logits to 0 to 1."""

    def __init__(self, offset: float = 0.0) -> None:
        super().__init__()
        self.offset = offset

    def forward(self, logits: Tensor) -> Tensor:
        return torch.sigmoid(logits.float() + self.offset if self.offset else logits.float())


def _worlds(size: int, maps: int, stored_maps: int) -> tuple[Split, Split]:
    make = partial(world_samples, size=size)
    train = Split(f"sites-{size}-train", maps, make, (stored_maps,))
    return train, Split(f"sites-{size}-validation", 100, make)


def _unet(widths: tuple[int, ...] = (16, 32), depths: tuple[int, ...] = (1, 1)) -> UNet:
    return UNet(
        len(CHANNELS), widths, depths, outputs=len(STEPS), gates=True, residual=False, light=True
    )


def _generator(width: int) -> Generator:
    return Generator((4, len(CHANNELS) - 4), len(STEPS), bottleneck=4, width=width)


def _supervised(guide: nn.Module) -> Supervised:
    return Supervised(Spreading(guide), l1_loss, rate=8e-3)


def _adversarial(guide: nn.Module) -> Adversarial:
    judge = discriminator(len(CHANNELS) + 2 * GOALS, 8)
    shown = len(CHANNELS) + GOALS
    return Adversarial(Spreading(guide), judge, l1_loss, rate=2e-3, loss_weight=3000, shown=shown)


def _attention_unet() -> Supervised:
    network = _unet()
    for weights in network.head.parameters():
        nn.init.zeros_(weights)  # so that it starts as the formula
    return _supervised(Corrected(nn.Sequential(network, _Squash())))


def _pix2pix() -> Adversarial:
    return _adversarial(Corrected(_generator(width=16)))


def _stored_unet(widths: tuple[int, ...], depths: tuple[int, ...]) -> Supervised:
    """As in earlier releases' checkpoints, whose networks give the ease itself."""
    return _supervised(nn.Sequential(_unet(widths, depths), _Squash(offset=2)))


def _stored_pix2pix() -> Adversarial:
    return _adversarial(_generator(width=24))


def untrained_guide() -> StepGuide:
    """`attention_unet`, to load weights into."""
    return StepGuide(_cells_of(_attention_unet()))


def _cells_of(method: Method) -> nn.Module:
    return method.network.get_submodule("guide")


def finish(run: Run, file: Path, quick: bool) -> None:
    """After `run.fit()`: add the head, practise, and write the guide. This keeps no checkpoint."""
    size = run.examples.shape[-1]
    drills = world_drills(QUICK_PRACTICE if quick else PRACTICE_WORLDS, size)
    torch.manual_seed(0)
    guide = StepGuide(_cells_of(run.method))
    for lesson, steps in zip((COSTS, SEARCHES), PRACTICE_STEPS[size], strict=True):
        practise(guide, drills, lesson, QUICK_PRACTICE if quick else steps)
    write_guide(scaled(guide, GENERIC_SCALE), size, file)
    torch.save(guide.state_dict(), run.folder / "weights.pt")


ATTENTION_UNET = Experiment(
    "attention_unet",
    _attention_unet,
    *_worlds(40, 1000, stored_maps=4000),
    pair,
    epochs=16,
    batch_size=16,
    schedule="cosine",
    stored_as=(
        partial(_stored_unet, (16, 32), (1, 1)),
        partial(_stored_unet, (16, 24, 32), (2, 1, 2)),
    ),
)
PIX2PIX = Experiment(
    "pix2pix",
    _pix2pix,
    *_worlds(64, 1000, stored_maps=2000),
    pair,
    epochs=5,
    batch_size=8,
    schedule="cosine",
    stored_as=(_stored_pix2pix,),
)
EXPERIMENTS = [ATTENTION_UNET, PIX2PIX]
