"""Fine-tuning the shipped Attention U-Net on a user's sites, by the lessons that trained it."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from gridplan_benchmarks.guide_scores import Site
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.errors import MapError
from gridplan_ros.search.grid.cell_path import LOCAL_REGIONS

from .drills import Drill, drill_on, needs_a_guide
from .experiments import untrained_guide
from .heuristic_scale import SCALES, best_scale
from .labels import random_shift
from .practice import COSTS, SEARCHES, practise
from .step_guide import StepGuide, scaled, write_guide

SHIPPED_WEIGHTS = Path(__file__).with_name("attention_unet.pt")
TILE_SIZE = 40

# The limits on regions, summed over drills or steps, keep a huge site to about a small one's time.
MOST_DRILLS = 120
MOST_LABELLED_REGIONS = 8_000_000
MOST_PRACTISED_REGIONS = 40_000_000


def tune(sites: Sequence[Site], file: Path, steps: int, workers: int) -> None:
    """Train one guide on random trips on all the sites, and write it."""
    maps = [_search_map(site) for site in sites]
    regions = sum(len(search_map.regions.mask) for search_map in maps) // len(maps)
    each = maps * (1 + min(steps, MOST_DRILLS, MOST_LABELLED_REGIONS // regions) // len(maps))
    with ThreadPoolExecutor(workers) as pool:
        drills = list(tqdm(pool.map(_drill, each, range(len(each))), "labelling", len(each)))
    # One thread: torch's threads spin as they wait for each other, which crawls on a busy machine.
    torch.set_num_threads(1)
    guide = shipped_guide()
    on_searches = min(steps // 2, MOST_PRACTISED_REGIONS // regions)
    practise(guide, drills, COSTS, steps - on_searches)
    practise(guide, drills, SEARCHES, on_searches)
    with tempfile.TemporaryDirectory() as scratch:
        guides = [
            write_guide(scaled(guide, scale), TILE_SIZE, Path(scratch, f"{scale}.onnx"))
            for scale in SCALES
        ]
        write_guide(scaled(guide, best_scale(sites, guides)), TILE_SIZE, file)


def shipped_guide() -> StepGuide:
    """`attention_unet`, as it was trained."""
    guide = untrained_guide()
    guide.load_state_dict(torch.load(SHIPPED_WEIGHTS, weights_only=True))
    return guide


def _search_map(site: Site) -> SearchMap:
    search_map: SearchMap = site.planner(guide="none").search_map
    if not needs_a_guide(search_map):
        raise MapError(
            f"{site.name}: the robot has so little room that no guide can help; the planner asks"
            f" one only where more than {LOCAL_REGIONS} regions are connected"
        )
    return search_map


def _drill(search_map: SearchMap, seed: int) -> Drill:
    """With the tile as it lies today, and as it might once the site's outline has changed."""
    rng = np.random.default_rng(seed)
    shifts = [(0, 0, 0), random_shift(rng, int(rng.integers(2)))]
    return drill_on(search_map, rng, TILE_SIZE, shifts)
