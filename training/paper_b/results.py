"""Paper B's table and figures, beside its own numbers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from ..catalogue import Workspace
from ..grid_search import search
from ..loop import Experiment
from ..methods import run
from ..tables import section
from .data import GROUND, PATH, QUERIES_PER_MAP, ROCK, RULE
from .experiments import PAPER, SHORT, in_colour, pair
from .inception import Inception
from .metrics import SUCCESS_BELOW, is_feasible, ofid, path_chance, pfid

GUIDE_WEIGHT = 10.0
NO_PATH = "control: the true picture with no path"


@torch.no_grad()
def _through(network: nn.Module, inputs: Tensor, name: str) -> Tensor:
    return torch.cat([run(network, batch) for batch in tqdm(inputs.split(8), name)])


def write(space: Workspace, folder: Path) -> str:
    """Train the short run if it is missing, save the figures, and return the tables.

    Any of the paper's own runs that has been begun is finished and scored too.
    """
    inception = Inception()
    rows: list[list[Any]] = [[f"paper: {e.name[2:]}", fid, success] for e, fid, success in PAPER]
    searches: list[list[Any]] = []
    for experiment in [SHORT, *(e for e, _, _ in PAPER if space.has_begun(e))]:
        likeness, searched = _score(space, experiment, inception, folder)
        rows += likeness
        searches += searched
    headers = ["search", "solved %", "expansions", "length / optimum"]
    return "\n".join(
        [
            section("Pictures", ["run", "OFID", "PFID below 100, %", "feasible %"], rows),
            section("Searches", headers, searches),
        ]
    )


def _score(
    space: Workspace, experiment: Experiment, inception: Inception, folder: Path
) -> tuple[list[list[Any]], list[list[Any]]]:
    """On the first query of each validation map."""
    trained = space.trained(experiment)
    samples = space.samples(experiment.validation)
    truths = samples["picture"][::QUERIES_PER_MAP]
    ends = samples["ends"][::QUERIES_PER_MAP]
    x, real = pair({"picture": torch.from_numpy(truths)})
    hours = trained.progress.cpu_seconds / 3600
    name = f"ours: {experiment.name}, {experiment.epochs:g} epochs, {hours:.2f} CPU hours"
    fake = _through(trained.predictor, x, "drawing")
    blank = in_colour(torch.from_numpy(np.where(truths == PATH, GROUND, truths)))
    wanted = _through(inception, real, "features").double().numpy()
    likeness = []
    distances = {}
    for label, pictures in ((name, fake), (NO_PATH, blank)):
        features = _through(inception, pictures, "features").double().numpy()
        distances[label] = pfid(wanted, features)
        feasible = np.mean(list(map(is_feasible, truths, ends, pictures.numpy())))
        success = (distances[label] < SUCCESS_BELOW).mean()
        likeness.append([label, ofid(wanted, features), 100 * success, 100 * feasible])
    _figure(real, fake, distances[name]).savefig(folder / f"{experiment.name}-paths.png")
    penalties = [GUIDE_WEIGHT * (1 - path_chance(rgb)) for rgb in fake.numpy()]
    plain = _searched(truths, ends, [None] * len(truths))
    guided = _searched(truths, ends, penalties)
    searches = [
        [
            label,
            100 * found.solved.mean(),
            found.expansions.mean(),
            f"{(found.length / plain.length).mean():.4f}",
        ]
        for label, found in (("A*", plain), (f"A* guided by {experiment.name}", guided))
    ]
    return likeness, searches


class _Searches(NamedTuple):
    """A value for each query."""

    solved: NDArray[np.float64]  # 1 if a path on free ground was found
    expansions: NDArray[np.float64]
    length: NDArray[np.float64]


def _searched(truths: Any, ends: Any, penalties: list[Any]) -> _Searches:
    results = []
    for truth, (start, goal), penalty in zip(truths, ends, penalties, strict=True):
        found = search(truth != ROCK, start, goal, RULE, penalty)
        solved = found.path.any() and not (truth[found.path] == ROCK).any()
        results.append((solved, found.expanded.sum(), found.g[tuple(goal)]))
    return _Searches(*np.array(results, float).T)


def _figure(real: Tensor, fake: Tensor, distances: NDArray[np.float64]) -> Figure:
    """The first queries, not chosen ones."""
    count = min(len(real), 8)
    figure = Figure(figsize=(1.4 * count, 3.2), layout="constrained")
    for k, column in enumerate(figure.subplots(2, count, squeeze=False).T):
        for axes, pictures, title in zip(
            column, (real, fake), ("A*", f"PFID {distances[k]:.0f}"), strict=True
        ):
            axes.imshow(pictures[k].permute(1, 2, 0).numpy())
            axes.set(xticks=[], yticks=[])
            axes.set_title(title, fontsize=9)
    return figure
