"""Running and timing one planner over a set of Paper A's grids."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from gridplan_ros.guide.model import cpu_session

from ..datasets import Samples
from ..grid_search import Found, Rule, search
from .data import GOAL, START
from .experiments import inputs

LAMBDA = 10.0  # the paper's weight on 1 - P


class Prediction(NamedTuple):
    """A network's P for each grid, and its median time for one."""

    p: NDArray[np.float32]
    ms: float


class Score(NamedTuple):
    """Means over the grids. Length counts cells, and the time includes inference."""

    length: float
    expansions: float
    ms: float


def predict(file: Path, grids: Samples) -> Prediction:
    """One grid at a time, as a robot would, on one core."""
    session = cpu_session(file)
    outputs = []
    times = []
    for x in inputs(torch.from_numpy(grids["free"])).numpy():
        began = time.perf_counter()
        outputs.append(session.run(None, {"tile": x[None]})[0][0, 0])
        times.append(time.perf_counter() - began)
    return Prediction(np.array(outputs), float(np.median(times)) * 1e3)


def solve(grids: Samples, k: int, rule: Rule, guide: Prediction | None, weight: float) -> Found:
    """One grid, with the priority g + h + weight * (1 - P)."""
    penalty = None if guide is None else weight * (1 - guide.p[k].astype(float))
    return search(grids["free"][k], START, GOAL, rule, penalty)


def score(
    grids: Samples, rule: Rule, guide: Prediction | None = None, weight: float = LAMBDA
) -> Score:
    """All the grids."""
    solve(grids, 0, rule, guide, weight)
    began = time.perf_counter()
    found = [solve(grids, k, rule, guide, weight) for k in range(len(grids["free"]))]
    ms = (time.perf_counter() - began) * 1e3 / len(found) + (guide.ms if guide else 0)
    length, expansions = np.mean([(f.path.sum(), f.expanded.sum()) for f in found], axis=0)
    return Score(length, expansions, ms)


def direct_quality(grids: Samples, guide: Prediction) -> tuple[float, float]:
    """The mean IoU of P > 0.5 with the label, and the share of grids on which it joins the ends."""
    drawn = guide.p > 0.5
    iou = (drawn & grids["path"]).sum((1, 2)) / (drawn | grids["path"]).sum((1, 2))
    usable = drawn & grids["free"]
    joined = [mask[START] and search(mask, START, GOAL, Rule()).path.any() for mask in usable]
    return float(iou.mean()), float(np.mean(joined))
