"""What a guide file holds: a network for the tile's cells, and a *head* that rates each step."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gridplan_ros.base.frontier import STEPS
from gridplan_ros.guide.formula import BASE_RATE, COEFFICIENTS
from gridplan_ros.guide.model import metadata
from gridplan_ros.guide.steps import FACTS
from gridplan_ros.guide.tile import CHANNELS

from ..export import export_with_rows
from ..methods import run
from .drills import DrillTile

HEAD_WIDTHS = (64, 16)
MOST_FACT = 4.0  # the head sees none higher, however dear the robot's inflation is
MOST_CORRECTION = 0.75  # the logarithm of the highest factor on the formula's rate

Inputs = tuple[Tensor, Tensor, Tensor]  # tiles, facts and slots


class FormulaGuide(nn.Module):
    """`guide="formula"`, as a module."""

    coefficients: Tensor
    base_rate: Tensor

    def __init__(self) -> None:
        super().__init__()
        for_both_arcs = torch.from_numpy(COEFFICIENTS).repeat(2, 1)
        self.register_buffer("coefficients", for_both_arcs, persistent=False)
        self.register_buffer("base_rate", torch.full([2], BASE_RATE), persistent=False)

    def forward(self, tiles: Tensor, facts: Tensor, slots: Tensor) -> Tensor:
        return nn.functional.linear(facts, self.coefficients, self.base_rate)


class StepGuide(nn.Module):
    """A factor on the formula's rates, from a step's facts and the ease that `cells` gives it.

    It starts as the formula.
    """

    def __init__(self, cells: nn.Module) -> None:
        super().__init__()
        wide, narrow = HEAD_WIDTHS
        self.cells = cells
        self.formula = FormulaGuide()
        self.of_facts = nn.Linear(len(FACTS), wide)
        self.of_ease = nn.Linear(2, wide, bias=False)
        last = nn.Linear(narrow, 2)
        for weights in last.parameters():
            nn.init.zeros_(weights)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(wide, narrow), nn.ReLU(), last, nn.Tanh())

    def forward(self, tiles: Tensor, facts: Tensor, slots: Tensor) -> Tensor:
        ease = run(self.cells, tiles) if self.training else self.cells(tiles)
        seen = self.of_facts(facts.clamp(max=MOST_FACT)) + self.of_ease(ease.flatten()[slots])
        factor = torch.exp(MOST_CORRECTION * self.head(seen))
        rates: Tensor = factor * self.formula(tiles, facts, slots)
        return rates


def scaled(guide: nn.Module, scale: float) -> nn.Module:
    """A copy whose rates are this many times as high, at no price in inference."""
    other = copy.deepcopy(guide)
    for module in other.modules():
        if isinstance(module, FormulaGuide):
            module.coefficients *= scale
            module.base_rate *= scale
    return other


def inputs_of(tiles: Sequence[DrillTile]) -> Inputs:
    """A batch, with the steps of all the tiles one after another."""
    pictures = np.stack([tile.features.tile for tile in tiles])
    slots_in_tile = len(STEPS) * pictures[0, 0].size
    slots = np.concatenate([tile.graph.slot + k * slots_in_tile for k, tile in enumerate(tiles)])
    facts = torch.from_numpy(np.concatenate([tile.facts for tile in tiles]))
    return torch.from_numpy(pictures), facts.float(), torch.from_numpy(slots).view(-1, 2)


def write_guide(guide: nn.Module, size: int, file: Path) -> Path:
    """Write a guide for tiles of this size."""
    random = torch.Generator().manual_seed(0)
    examples = [
        {
            "tile": torch.rand(1, len(CHANNELS), size, size, generator=random),
            "facts": torch.rand(steps, len(FACTS), generator=random),
            "slots": torch.randint(len(STEPS) * size * size, (steps, 2), generator=random),
        }
        for steps in (100, 7)
    ]
    export_with_rows(guide.cpu().eval(), examples, ("facts", "slots"), file, metadata(size))
    return file
