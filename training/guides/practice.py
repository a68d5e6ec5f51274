"""Training a `StepGuide` on drills: first for the cost-to-go, then for effort at equal cost."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import nn
from tqdm import trange

from gridplan_ros.base.limits import NO_LIMIT
from gridplan_ros.guide.cost_to_go import trust_in
from gridplan_ros.guide.features import patch_of
from gridplan_ros.guide.heuristic import Heuristic, leads_of
from gridplan_ros.guide.wavefront import Wavefront, bounded, wavefront
from gridplan_ros.search.grid.route import Stop, find_route
from gridplan_ros.search.grid.workspace import Visits, workspace_for

from ..loop import cosine_share
from .blame import Guided, blame
from .drills import Drill, DrillTile
from .step_guide import inputs_of
from .through_wavefront import NEAR, add_rate_gradient

TILES = 8  # in each step
GOALS_ON_TILE = 3
STARTS_FOR_GOAL = 8
GUIDE_WEIGHT = 1.15  # of the searches, on a cost-to-go that is unbiased
BLAME_SHARE = 0.002  # at which it has about as much say as the cost-to-go's error
GENERIC_SCALE = 1.075  # on a trained guide's rates, so that the default `guide_weight` suits it


class Attempt(NamedTuple):
    """A guide's wavefront from one of a drill's goals."""

    drill: Drill
    tile: DrillTile
    goal: int
    wave: Wavefront


class Lesson(NamedTuple):
    """A stage of training."""

    name: str
    gradient: Callable[[Attempt, Visits, Generator], NDArray[np.float64]]  # by patch's cost-to-go
    rate: float


def _of_the_cost_to_go(attempt: Attempt, visits: Visits, rng: Generator) -> NDArray[np.float64]:
    """The loss is the mean absolute error of the logarithm."""
    cost = attempt.wave.cost
    is_too_high = cost > attempt.tile.to_go[attempt.goal]
    return np.where(is_too_high, 1, -1) / (cost + NEAR) / len(attempt.wave.order)


def _of_searches(attempt: Attempt, visits: Visits, rng: Generator) -> NDArray[np.float64]:
    """Search some of the drill's trips with the planner's own A*, and blame the patches.

    The cost-to-go's error stays in the loss. Without it, a guide grows bold and its paths worse.
    """
    drill, (features, graph, _, _), goal, wave = attempt
    window = features.window
    best = drill.goals[goal]
    leads = leads_of(graph, wave, window, best.goal)
    guided = Guided(drill.regions, features, best)
    by_patch = np.zeros(len(graph.place))
    for n in rng.permutation(len(drill.starts[goal]))[:STARTS_FOR_GOAL]:
        ends = drill.starts[goal][n], best.goal
        if weight := GUIDE_WEIGHT * trust_in(window, *ends):
            heuristic = Heuristic(1.0, weight, window, features.layers, leads)
            route = find_route(drill.regions, visits, ends, heuristic, Stop(NO_LIMIT))
            blame(guided, heuristic, visits, route.expansions, by_patch)
    return BLAME_SHARE * by_patch + _of_the_cost_to_go(attempt, visits, rng)


COSTS = Lesson("costs", _of_the_cost_to_go, rate=8e-3)
SEARCHES = Lesson("searches", _of_searches, rate=2e-3)


def practise(guide: nn.Module, drills: Sequence[Drill], lesson: Lesson, steps: int) -> None:
    """Change the guide's weights, on the CPU."""
    rng = np.random.default_rng(0)
    largest = max((drill.regions for drill in drills), key=lambda regions: len(regions.mask))
    visits = workspace_for(largest).visits
    optimiser = torch.optim.Adam(guide.cpu().train().parameters(), lesson.rate, fused=True)
    for step in trange(steps, desc=lesson.name, mininterval=1):
        chosen = [drills[k] for k in rng.integers(len(drills), size=TILES)]
        tiles = [drill.tiles[rng.integers(len(drill.tiles))] for drill in chosen]
        rates = guide(*inputs_of(tiles)).flatten()
        by_tile = rates.detach().split([len(tile.graph.slot) for tile in tiles])
        gradients = [
            rate_gradient(lesson, (drill, tile), bounded(of_tile.numpy()), visits, rng)
            for drill, tile, of_tile in zip(chosen, tiles, by_tile, strict=True)
        ]
        optimiser.param_groups[0]["lr"] = lesson.rate * cosine_share(step, steps)
        optimiser.zero_grad()
        torch.autograd.backward(rates, torch.from_numpy(np.concatenate(gradients)))
        nn.utils.clip_grad_norm_(guide.parameters(), 1e-2)  # every step then counts alike
        optimiser.step()


def rate_gradient(
    lesson: Lesson,
    place: tuple[Drill, DrillTile],
    rates: NDArray[np.float32],
    visits: Visits,
    rng: Generator,
) -> NDArray[np.float32]:
    """By arc, over some of a drill's goals."""
    drill, tile = place
    by_rate = np.zeros_like(rates)
    for goal in rng.permutation(len(drill.goals))[:GOALS_ON_TILE].tolist():
        patch = patch_of(tile.features, drill.regions, drill.goals[goal].goal)
        wave = wavefront(tile.graph, rates, patch)
        by_patch = lesson.gradient(Attempt(drill, tile, goal, wave), visits, rng)
        add_rate_gradient(tile.graph, wave, by_patch, by_rate)
    return by_rate
