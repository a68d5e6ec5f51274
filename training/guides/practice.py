"""Training for search effort at equal cost: a guide learns from the planner's own route search."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import nn
from tqdm import trange

from gridplan_ros.costmap.regions import BLOCK
from gridplan_ros.guide.cost_to_go import trust_in
from gridplan_ros.guide.features import TileFeatures, patch_of
from gridplan_ros.guide.heuristic import Heuristic, excess_planes
from gridplan_ros.guide.wavefront import patch_graph, wavefront
from gridplan_ros.limits import NO_LIMIT
from gridplan_ros.search.route import Stop, find_route
from gridplan_ros.search.workspace import Visits, workspace_for

from ..loop import cosine_share
from ..methods import run
from .blame import Guided, blame
from .drills import Drill
from .through_wavefront import add_ease_gradient

TILES = 8  # in each step
GOALS_ON_TILE = 4
STARTS_FOR_GOAL = 6
RATE = 2e-3
GUIDE_WEIGHT = 1.1  # of the searches


def practise(guide: nn.Module, drills: Sequence[Drill], steps: int) -> None:
    """Change the guide's weights so that searches on such maps expand less and miss less."""
    rng = np.random.default_rng(0)
    largest = max((drill.regions for drill in drills), key=lambda regions: len(regions.mask))
    visits = workspace_for(largest).visits
    optimiser = torch.optim.Adam(guide.cpu().train().parameters(), RATE, fused=True)
    for step in trange(steps, desc="practice", mininterval=1):
        chosen = [drills[k] for k in rng.integers(len(drills), size=TILES)]
        tiles = [drill.tiles[rng.integers(len(drill.tiles))] for drill in chosen]
        ease = run(guide, torch.from_numpy(np.stack([features.tile for features in tiles])))
        rated = zip(chosen, tiles, ease.detach().contiguous().numpy(), strict=True)
        gradient = np.stack([ease_gradient(*one, visits, rng) for one in rated])
        optimiser.param_groups[0]["lr"] = RATE * cosine_share(step, steps)
        optimiser.zero_grad()
        torch.autograd.backward(ease, torch.from_numpy(gradient))
        nn.utils.clip_grad_norm_(guide.parameters(), 1.0)  # every step then counts alike
        optimiser.step()


def ease_gradient(
    drill: Drill, features: TileFeatures, ease: NDArray[np.float32], visits: Visits, rng: Generator
) -> NDArray[np.float32]:
    """Search some of a drill's trips with this ease of each step, and blame the steps."""
    regions = drill.regions
    window = features.window
    graph = patch_graph(features.patches, features.tile, ease)
    by_ease = np.zeros_like(ease)
    for k in rng.permutation(len(drill.goals))[:GOALS_ON_TILE]:
        best = drill.goals[k]
        wave = wavefront(graph, patch_of(features, regions, best.goal))
        excess = excess_planes(graph.place, wave, window.scale * BLOCK)
        guided = Guided(regions, features, graph, wave, best)
        by_patch = np.zeros(len(graph.place))
        for n in rng.permutation(len(drill.starts[k]))[:STARTS_FOR_GOAL]:
            ends = drill.starts[k][n], best.goal
            if weight := GUIDE_WEIGHT * trust_in(window, *ends):
                heuristic = Heuristic(1.0, weight, window, features.layers, excess)
                route = find_route(regions, visits, ends, heuristic, Stop(NO_LIMIT))
                blame(guided, heuristic, visits, route.expansions, by_patch)
        add_ease_gradient(graph, wave, by_patch, by_ease)
    return by_ease
