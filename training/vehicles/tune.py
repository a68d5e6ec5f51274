"""Fine-tuning the vehicles' Attention U-Net on pieces of a user's sites, for their own vehicle."""

import math
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from gridplan_benchmarks.guide_scores import Site
from gridplan_ros.errors import MapError

from ..datasets import Samples, Split, stacked
from ..loop import Run
from ..methods import Method
from .experiments import ATTENTION_UNET, attention_unet, export_rater
from .labels import sample_of
from .worlds import piece_of

SHIPPED_WEIGHTS = Path(__file__).with_name("attention_unet.pt")
RATE = 1e-3
STEPS_FOR_PIECE = 20
MOST_PIECES = 300
TRIES = 20  # at a piece in which the vehicle has room


def tune(sites: Sequence[Site], file: Path, steps: int, workers: int) -> None:
    """Train one guide on all the sites, and write it."""
    pieces = min(steps // STEPS_FOR_PIECE, MOST_PIECES)
    each = list(sites) * (1 + pieces // len(sites))
    with ThreadPoolExecutor(workers) as pool:
        samples = list(tqdm(pool.map(_sample, each, range(len(each))), "labelling", len(each)))
    experiment = replace(
        ATTENTION_UNET,
        name="tuning",
        method=_shipped,
        train=Split("site", 1, partial(_all_of, samples)),
        validation=Split("check", 1, partial(_all_of, samples[:1])),
        epochs=steps / math.ceil(len(samples) / ATTENTION_UNET.batch_size),
    )
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(experiment, Path(scratch), workers=1)
        run.fit()
    export_rater(run.method.network, run.examples, file)


def _sample(site: Site, seed: int) -> Samples:
    rng = np.random.default_rng(seed)
    for _ in range(TRIES if (site.grid.occupancy == 0).any() else 0):
        sample = sample_of(rng, piece_of(rng, site.grid, site.values), site.values)
        if sample:
            return sample
    raise MapError(f"{site.name}: the vehicle has too little room to drive for a guide to be tuned")


def _all_of(samples: list[Samples], _: Generator) -> Samples:
    return stacked(samples)


def _shipped() -> Method:
    method = attention_unet(RATE)
    method.network.load_state_dict(torch.load(SHIPPED_WEIGHTS, weights_only=True))
    return method
