"""`python -m gridplan_training.guides.hand_set FILE` writes `guide="formula"` as a guide file."""

import sys
from pathlib import Path

from gridplan_ros.base.frontier import STEPS
from gridplan_ros.guide.formula import Formula
from gridplan_ros.guide.model import BY_CELL, metadata
from gridplan_ros.guide.tile import CHANNELS

from ..export import export_zeros
from .step_guide import FormulaGuide, write_guide


def write_zeros(size: int, file: Path) -> Path:
    """Write a guide of format 1 that makes the planner fall back on each tile cell's mean cost."""
    export_zeros((len(CHANNELS), len(STEPS)), size, file, metadata(size, BY_CELL))
    return file


def write_formula(size: int, file: Path) -> Path:
    """Write the formula, for tiles of this size."""
    return write_guide(FormulaGuide(), size, file)


if __name__ == "__main__":
    write_formula(Formula.size, Path(sys.argv[1]))
