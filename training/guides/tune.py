"""Fine-tuning the shipped Attention U-Net on one site."""

import math
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gridplan_ros.errors import MapError
from gridplan_ros.evaluation.bench import UNGUIDED, bench
from gridplan_ros.evaluation.report import table
from gridplan_ros.evaluation.workloads import workloads
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.planning.parameters import Parameters
from gridplan_ros.planning.terrain import Terrain

from ..datasets import Samples, Split
from ..loop import Run
from ..methods import Method
from .experiments import ATTENTION_UNET, export_guide
from .labels import GOALS, labelled_tiles, random_places

SHIPPED_WEIGHTS = Path(__file__).with_name("attention_unet.pt")
TILE_SIZE = 40
MOST_SAMPLES = 480  # each has several goals, with the cost-to-go from everywhere
FRESH_QUERIES = 200
WORTHWHILE = 1.05  # times fewer expansions than the generic guide


def _shipped() -> Method:
    method = ATTENTION_UNET.method()
    method.network.load_state_dict(torch.load(SHIPPED_WEIGHTS, weights_only=True))
    return method


def _site_samples(rng: np.random.Generator, terrain: Terrain) -> Samples:
    goals = random_places(terrain, rng)
    if len(goals) < GOALS:
        raise MapError("the robot has so little room on this map that no guide can help")
    return labelled_tiles(terrain, goals, TILE_SIZE, [(0, 0, 0)])


def tune(grid: GridMap, values: dict[str, Any], file: Path, steps: int, workers: int) -> None:
    """Train on random queries for a robot of these parameters, and write the guide."""
    make = partial(_site_samples, terrain=Terrain(grid, Parameters(**values)))
    groups = min(steps, MOST_SAMPLES)
    batches = math.ceil(groups / ATTENTION_UNET.batch_size)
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
        export_guide(run, file)


def compare(map_file: Path, values: dict[str, Any], guide: Path) -> str:
    """A table of tuned, generic and unguided on fresh queries, and what it means."""
    guides = {"tuned": str(guide), "generic": "attention_unet", UNGUIDED: "none"}
    loads = workloads([map_file], values, FRESH_QUERIES, seed=1, long=True)
    report = bench(loads, {name: {"guide": g} for name, g in guides.items()}, draw=False)
    keys = ("planner", "expansions", "floor", "fewer", "cost_mean", "cost_worst", "median_ms")
    rows = {r["planner"]: {key: r[key] for key in keys} for r in report.tables["maps"]}
    tuned, generic, unguided = (rows[name] for name in guides)
    gain = generic["expansions"] / tuned["expansions"] if tuned["expansions"] else 1.0
    if gain >= WORTHWHILE and tuned["cost_mean"] <= generic["cost_mean"] + 0.005:
        verdict = f"Tuning helped: {gain:.2f} times fewer expansions than the generic guide."
    else:
        verdict = "Tuning did not help on this map: keep the generic guide."
    if unguided["median_ms"] < tuned["median_ms"]:
        verdict += " On the clock, guide:=none is the fastest here."
    return f"{table([tuned, generic, unguided], 'simple')}\n\n{verdict}"
