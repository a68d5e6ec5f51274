"""Paper A's tables and figures, beside its own numbers."""

from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..catalogue import Trained, Workspace
from ..datasets import Samples
from ..grid_search import Rule
from ..tables import section
from . import experiments
from .data import DENSITY_TESTS, TEST, VALIDATION
from .protocol import LAMBDA, Prediction, Score, direct_quality, predict, score, solve

ATTENTION = "Attention U-Net + A*"
GATES = "U-Net with gates only + A*"
NETWORKS = {
    "U-Net + A*": experiments.UNET,
    "GNN + A*": experiments.GNN,
    GATES: experiments.GATES,
    ATTENTION: experiments.ATTENTION,
}
CLASSICAL = {"Dijkstra": Rule(h_weight=0.0), "A*": Rule(), "Greedy": Rule(g_weight=0.0)}

# The paper's length, expansions and milliseconds; its expansions by density; its sweep of lambda.
PAPER = {
    "Dijkstra": (75.42, 1070.85, 1.91),
    "A*": (75.42, 543.11, 1.19),
    "Greedy": (89.84, 113.48, 0.20),
    "U-Net + A*": (75.77, 480.25, 1.15),
    "GNN + A*": (75.32, 1069.3, 2.96),
    GATES: (None, 207.6, None),
    ATTENTION: (75.80, 207.6, 0.78),
}
PAPER_DENSITIES = {
    "A*": (1135.41, 552.51, 364.63),
    "U-Net + A*": (1058.05, 509.83, 412.80),
    "GNN + A*": (1308.73, 1064.20, 551.82),
    ATTENTION: (562.64, 211.50, 326.16),
}
PAPER_SWEEP = {
    0: (75.42, 543.11),
    1: (75.58, 412.30),
    2: (75.66, 356.70),
    5: (75.74, 268.40),
    10: (75.80, 207.60),
    20: (76.34, 184.20),
}
SCORE = ("length", "expansions", "ms")
TIES = ("FIFO", "larger g")
SWEEP_LENGTH_COLUMNS = {"paper": 1, "FIFO": 3, "larger g": 6}  # expansions follow each
LENGTH_ALLOWED = 1.004  # on the validation set, to stay within 0.5% on the test set


def _by_tie_rule(
    grids: Samples, rule: Rule, guide: Prediction | None, weight: float = LAMBDA
) -> list[Score]:
    rules = [rule._replace(larger_g_first=larger) for larger in (False, True)]
    return [score(grids, each, guide, weight) for each in rules]


def _both_ties(
    grids: Samples, rule: Rule, guide: Prediction | None, weight: float = LAMBDA
) -> list[float]:
    return [value for each in _by_tie_rule(grids, rule, guide, weight) for value in each]


def write(space: Workspace, folder: Path) -> str:
    """Train what is missing, save the figures, and return the tables."""
    extra = {e.name: e for e in experiments.OTHER_LOSSES if space.has_begun(e)}
    trained = {name: space.trained(e) for name, e in (NETWORKS | extra).items()}
    test = space.samples(TEST)
    guides = {name: predict(network.file, test) for name, network in trained.items()}
    ours = [f"{tie}: {name}" for tie in TIES for name in SCORE]
    main = [
        [
            name,
            *PAPER.get(name, [None] * 3),
            *_both_ties(test, CLASSICAL.get(name, Rule()), guides.get(name)),
        ]
        for name in [*CLASSICAL, *guides]
    ]
    direct = [
        [
            name,
            len(t.progress.validation_errors),
            t.progress.cpu_seconds / 60,
            guides[name].ms,
            *direct_quality(test, guides[name]),
        ]
        for name, t in trained.items()
    ]
    sweep = [
        [w, *paper, *_both_ties(test, Rule(), guides[ATTENTION], w)]
        for w, paper in PAPER_SWEEP.items()
    ]
    _sweep_figure(np.array(sweep)).savefig(folder / "lambda.png")
    _map_figure(test, guides).savefig(folder / "maps.png")
    sections = [
        section("Planners and ablation", ["planner", *(f"paper: {n}" for n in SCORE), *ours], main),
        section(
            "Networks alone",
            ["network", "epochs", "CPU minutes", "inference ms", "IoU", "joined"],
            direct,
        ),
        _densities(space, trained),
        section("Lambda", ["lambda", "paper: length", "paper: expansions", *ours], sweep),
        _beyond(space, test, ours),
    ]
    return "\n".join(sections)


def _densities(space: Workspace, trained: dict[str, Trained]) -> str:
    rows = []
    for k, (density, split) in enumerate(DENSITY_TESTS.items()):
        grids = space.samples(split)
        for name, paper in PAPER_DENSITIES.items():
            guide = predict(trained[name].file, grids) if name in trained else None
            expansions = [each.expansions for each in _by_tie_rule(grids, Rule(), guide)]
            rows.append([density, name, paper[k], *expansions])
    return section("Expansions by obstacle density", ["density", "planner", "paper", *TIES], rows)


def _beyond(space: Workspace, test: Samples, headers: list[str]) -> str:
    """The cost-to-go network and weighted A*, each with its best settings on the validation set."""
    validation = space.samples(VALIDATION)
    file = space.trained(experiments.COST_TO_GO).file
    limit = LENGTH_ALLOWED * score(validation, Rule()).length
    rows = []
    h_weights = (1.0, 1.01, 1.02, 1.03, 1.04, 1.05, 1.06, 1.08, 1.1, 1.15, 1.2, 1.3)
    for name, weights in (("Weighted A*", (0,)), ("Cost-to-go network + A*", (2, 4, 6, 8, 12))):
        tuning, guide = (predict(file, g) if any(weights) else None for g in (validation, test))
        tried = {
            (h, w): score(validation, Rule(h_weight=h), tuning, w)
            for h, w in product(h_weights, weights)
        }
        h, w = min(tried, key=lambda key: (tried[key].length > limit, tried[key].expansions))
        rows.append([name, h, w, *_both_ties(test, Rule(h_weight=h), guide, w)])
    return section("Beyond the paper", ["planner", "weight on h", "lambda", *headers], rows)


def _sweep_figure(sweep: np.ndarray) -> Figure:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for k, axes in enumerate(figure.subplots(1, 2)):
        for label, column in SWEEP_LENGTH_COLUMNS.items():
            axes.plot(sweep[:, 0], sweep[:, column + k], "o-", label=label)
        axes.set(xlabel="λ", ylabel=SCORE[k])
    axes.legend()
    return figure


def _map_figure(test: Samples, guides: dict[str, Prediction]) -> Figure:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    for k, row in enumerate(figure.subplots(2, 5)):
        panels = {
            "P: U-Net": guides["U-Net + A*"].p[k],
            "P: Attention U-Net": guides[ATTENTION].p[k],
        }
        searches = (
            ("A*, FIFO", False, None),
            ("A*, larger g", True, None),
            ("Attention", True, guides[ATTENTION]),
        )
        for name, larger, guide in searches:
            found = solve(test, k, Rule(larger_g_first=larger), guide, LAMBDA)
            panels[f"{name}: {found.expanded.sum()} expanded"] = (
                0.5 * (found.expanded > 0) + 0.5 * found.path
            )
        for axes, (title, picture) in zip(row, panels.items(), strict=True):
            axes.imshow(np.where(test["free"][k], picture, np.nan), cmap="YlOrRd", vmin=0, vmax=1)
            axes.set(facecolor="0.25", xticks=[], yticks=[])
            axes.set_title(title, fontsize=9)
    return figure
