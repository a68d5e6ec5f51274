"""The guides for vehicles. Only the Attention U-Net is shipped, as pix2pix gains nothing."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from gridplan_ros.search.lattice.channels import CHANNELS, PRIMITIVES
from gridplan_ros.search.lattice.edges import COARSE_HEADINGS
from gridplan_ros.search.lattice.learned import metadata

from ..datasets import Split
from ..export import export
from ..loop import Experiment, Run
from ..methods import Adversarial, Supervised
from ..pix2pix import discriminator
from . import networks
from .labels import world_sample
from .symmetry import FORMS, in_form
from .through_wavefront import GOALS, Spreading, pair
from .worlds import SIDE

UNET_SIZE = 40
OUT_OF_REACH = 0.1  # how much a node with no way to the goal counts
FEW_NODES = 10  # added to those that count, so that a handful cannot outweigh a world
TRAIN = Split("vehicles-train", 1500, world_sample, stored_maps=(380,))
VALIDATION = Split("vehicles-validation", 24, world_sample)


def reach_loss(estimate: Tensor, truth: Tensor) -> Tensor:
    """The absolute error, mostly of the nodes that lead to the goal, by goal and heading.

    At full weight, the other nodes teach a network to shun every tight passage.
    """
    say = torch.where(truth < 1, 1, OUT_OF_REACH * (estimate < 1))
    errors = (say * (estimate - truth).abs()).sum((2, 3))
    return (errors / (say.sum((2, 3)) + FEW_NODES)).mean()


def varied_pair(batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """`pair`, in one of the eight flipped and turned forms."""
    return pair(in_form(batch, int(torch.randint(FORMS, ()))))


def attention_unet(rate: float = 6e-3) -> Supervised:
    """Untrained."""
    rater = networks.ByTile(networks.attention_unet(), UNET_SIZE)
    return Supervised(Spreading(rater), reach_loss, rate)


def _pix2pix() -> Adversarial:
    shown = int(PRIMITIVES)
    judge = discriminator(shown + GOALS * COARSE_HEADINGS, 8)
    generator = Spreading(networks.pix2pix())
    return Adversarial(generator, judge, reach_loss, rate=2e-3, loss_weight=3000, shown=shown)


def export_rater(spreading: nn.Module, examples: Tensor, file: Path) -> None:
    """Write the part of a trained network that a guide file holds. The planner has the rest."""
    rater = spreading.get_submodule("rater")
    network, size = (
        (rater.network, rater.size) if isinstance(rater, networks.ByTile) else (rater, SIDE)
    )
    export(network.cpu().eval(), examples[:, :CHANNELS, :size, :size], file, metadata(size))


def export_run(run: Run, file: Path) -> None:
    """Write a finished run's guide, and its weights for tuning."""
    export_rater(run.method.network, run.examples, file)
    torch.save(run.method.network.state_dict(), run.folder / "weights.pt")


ATTENTION_UNET = Experiment(
    "vehicle_attention_unet",
    attention_unet,
    TRAIN,
    VALIDATION,
    varied_pair,
    epochs=16,
    batch_size=2,
    schedule="cosine",
)
PIX2PIX = replace(ATTENTION_UNET, name="vehicle_pix2pix", method=_pix2pix, epochs=7)
EXPERIMENTS: list[Experiment] = [ATTENTION_UNET, PIX2PIX]
