"""Fine-tuning the shipped Attention U-Net on one site."""

import math
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gridplan_ros.costmap.live_map import LiveMap
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import MapError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters

from ..datasets import Samples, Split
from ..loop import Run
from ..methods import Method
from .experiments import ATTENTION_UNET, export_guide
from .heuristic_scale import HeuristicScale, largest_heuristic_scale
from .labels import GOALS, labelled_tiles, random_places

SHIPPED_WEIGHTS = Path(__file__).with_name("attention_unet.pt")
TILE_SIZE = 40
MOST_SAMPLES = 480  # each has several goals, with the cost-to-go from everywhere
MOST_LABELLED = 30_000_000  # regions, over all samples, which keeps a huge site to the same time


def _shipped() -> Method:
    method = ATTENTION_UNET.method()
    method.network.load_state_dict(torch.load(SHIPPED_WEIGHTS, weights_only=True))
    return method


def _site_samples(rng: np.random.Generator, search_map: SearchMap) -> Samples:
    goals = random_places(search_map, rng)
    if len(goals) < GOALS:
        raise MapError("the robot has so little room on this map that no guide can help")
    # The tile moves when the site's outline does, so half of what is learned is of moved tiles.
    moved = (*rng.integers(12, size=2).tolist(), int(rng.integers(2)))
    return labelled_tiles(search_map, goals, TILE_SIZE, [(0, 0, 0), moved])


def tune(grid: GridMap, values: dict[str, Any], file: Path, steps: int, workers: int) -> None:
    """Train on random queries for a robot of these parameters, and write the guide."""
    search_map = LiveMap(grid, Parameters(**values)).current
    make = partial(_site_samples, search_map=search_map)
    groups = min(steps, MOST_SAMPLES, 1 + MOST_LABELLED // (1 + len(search_map.regions.mask)))
    batches = math.ceil(2 * groups / ATTENTION_UNET.batch_size)
    experiment = replace(
        ATTENTION_UNET,
        name="tuning",
        method=_shipped,
        train=Split("labelling", groups, make),
        validation=Split("checking", 1, make),
        epochs=steps / batches,
    )
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(experiment, Path(scratch), workers)
        run.fit()
        unscaled = run.folder / "model.onnx"
        export_guide(run, unscaled)
        export_guide(run, file, HeuristicScale(largest_heuristic_scale(grid, values, unscaled)))
