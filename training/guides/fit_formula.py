"""`python -m gridplan_training.guides.fit_formula` prints the constants of `guide/formula.py`.

They are trained as the networks are, so that those are measured against a formula at its best.
"""

import re

import torch
from torch import Tensor, nn

from gridplan_ros.guide.steps import FACTS, SAMPLES
from gridplan_ros.guide.wavefront import LEAST_RATE

from .drills import world_drills
from .practice import COSTS, GENERIC_SCALE, SEARCHES, practise

WORLDS = 1000
STEPS = ((COSTS, 2000), (SEARCHES, 2000))


def _term_of(fact: str) -> str:
    """Facts that change places when a step is turned round share one constant."""
    if sample := re.fullmatch(r"line_(\d)_extra", fact):
        return f"line_{min(int(sample[1]), SAMPLES - 1 - int(sample[1]))}_extra"
    return re.sub("^to_", "from_", re.sub("^far_", "near_", fact))


class _Linear(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.terms = torch.tensor([FACTS.index(_term_of(fact)) for fact in FACTS])
        self.constants = nn.Parameter(torch.zeros(len(FACTS)))
        self.base_rate = nn.Parameter(torch.ones(()))

    def forward(self, tiles: Tensor, facts: Tensor, slots: Tensor) -> Tensor:
        rates = facts @ self.constants[self.terms] + self.base_rate
        return rates.clamp(min=float(LEAST_RATE))[:, None].repeat(1, 2)


def main() -> None:
    """Fit them on generated worlds."""
    torch.set_num_threads(1)
    drills = world_drills(WORLDS, 40)
    formula = _Linear()
    for lesson, steps in STEPS:
        practise(formula, drills, lesson, steps)
    print(f"BASE_RATE = {GENERIC_SCALE * formula.base_rate.item():.3f}")
    for fact, constant in zip(FACTS, formula.constants[formula.terms].tolist(), strict=True):
        print(f'    "{fact}": {GENERIC_SCALE * constant:.3f},')


if __name__ == "__main__":
    main()
