"""Fine-tuning the shipped Attention U-Net on a user's sites, in the two stages that trained it."""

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

from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import MapError
from gridplan_ros.evaluation.guide_scores import Site
from gridplan_ros.search.cell_path import LOCAL_REGIONS

from ..datasets import Samples, Split, stacked
from ..loop import Run
from ..methods import Method
from .drills import Drill, drill_on, needs_a_guide
from .experiments import ATTENTION_UNET, export_guide, guide_of
from .heuristic_scale import SCALES, best_scale
from .labels import labelled_tiles, random_places, random_shift
from .practice import practise

SHIPPED_WEIGHTS = Path(__file__).with_name("attention_unet.pt")
TILE_SIZE = 40

# A group is several goals with the cost-to-go from everywhere. The limits on regions, summed over
# groups or steps, keep a huge site to about the time of a small one.
MOST_GROUPS = 240
MOST_LABELLED_REGIONS = 25_000_000
GROUPS_FOR_DRILL = 4
MOST_PRACTISED_REGIONS = 40_000_000


def tune(sites: Sequence[Site], file: Path, steps: int, workers: int) -> None:
    """Train one guide on random trips on all the sites, and write it."""
    maps = [_search_map(site) for site in sites]
    regions = sum(len(search_map.regions.mask) for search_map in maps) // len(maps)
    groups = min(steps, MOST_GROUPS, MOST_LABELLED_REGIONS // regions)
    groups_on_each = 1 + groups // len(maps)
    drills_on_each = 1 + groups_on_each // GROUPS_FOR_DRILL
    with ThreadPoolExecutor(workers) as pool:
        labelled = pool.map(_samples, maps * groups_on_each, _seeds(len(maps) * groups_on_each, 0))
        samples = stacked(list(tqdm(labelled, "labelling", len(maps) * groups_on_each)))
        drills = list(
            pool.map(_drill, maps * drills_on_each, _seeds(len(maps) * drills_on_each, 1))
        )
    practice_steps = min(steps // 2, MOST_PRACTISED_REGIONS // regions)
    with tempfile.TemporaryDirectory() as scratch:
        run = _fitted(samples, steps - practice_steps, Path(scratch))
        practise(guide_of(run), drills, practice_steps)
        guides = [run.folder / f"{scale}.onnx" for scale in SCALES]
        for guide, scale in zip(guides, SCALES, strict=True):
            export_guide(run, guide, scale)
        export_guide(run, file, best_scale(sites, guides))


def _search_map(site: Site) -> SearchMap:
    search_map = site.planner(guide="none").search_map
    if not needs_a_guide(search_map):
        raise MapError(
            f"{site.name}: the robot has so little room that no guide can help; the planner asks"
            f" one only where more than {LOCAL_REGIONS} regions are connected"
        )
    return search_map


def _seeds(count: int, stream: int) -> list[Generator]:
    return [np.random.default_rng([stream, index]) for index in range(count)]


def _shifts(rng: Generator) -> list[tuple[int, ...]]:
    """The tile as it lies today, and as it might once the site's outline has changed."""
    return [(0, 0, 0), random_shift(rng, int(rng.integers(2)))]


def _samples(search_map: SearchMap, rng: Generator) -> Samples:
    return labelled_tiles(search_map, random_places(search_map, rng), TILE_SIZE, _shifts(rng))


def _drill(search_map: SearchMap, rng: Generator) -> Drill:
    return drill_on(search_map, rng, TILE_SIZE, _shifts(rng))


def _shipped() -> Method:
    method = ATTENTION_UNET.method()
    method.network.load_state_dict(torch.load(SHIPPED_WEIGHTS, weights_only=True))
    return method


def _first(count: int, samples: Samples, _: Generator) -> Samples:
    return {name: array[:count] for name, array in samples.items()}


def _fitted(samples: Samples, steps: int, scratch: Path) -> Run:
    count = len(samples["tile"])
    experiment = replace(
        ATTENTION_UNET,
        name="tuning",
        method=_shipped,
        train=Split("site", 1, partial(_first, count, samples)),
        validation=Split("check", 1, partial(_first, 2, samples)),
        epochs=steps / math.ceil(count / ATTENTION_UNET.batch_size),
    )
    # One thread: torch's threads spin as they wait for each other, which crawls on a busy machine.
    run = Run(experiment, scratch, workers=1)
    run.fit()
    return run
