"""The one training loop, with checkpoints that resume after a kill."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn
from tqdm import tqdm

from gridplan_ros.base.outputs import replacing
from gridplan_ros.errors import GridplanError

from .datasets import Samples, Split
from .methods import Method

CHECKPOINT_FORMAT = 1
SECONDS_BETWEEN_CHECKPOINTS = 60.0
FLAT_EPOCHS_TO_HALVE = 5
FLAT_EPOCHS_TO_STOP = 10
MOST_VALIDATION_SAMPLES = 2000
VALIDATION_BATCH_SIZE = 64
WARM_UP_STEPS = 100  # of the cosine schedule
EXAMPLES = 8  # inputs on which an export is checked

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Experiment:
    """Everything that decides a trained network.

    The "plateau" schedule halves the rate and stops early on the validation error, and keeps the
    best weights. The others keep the last. A fraction of an epoch counts.
    """

    name: str
    method: Callable[[], Method]
    train: Split
    validation: Split
    pair: Callable[[Batch], tuple[Tensor, Tensor]]  # stored samples to inputs and targets
    epochs: float
    batch_size: int
    schedule: Literal["constant", "plateau", "cosine"]
    augment: bool = False  # by flips and quarter turns
    stored_as: tuple[Callable[[], Method], ...] = ()  # other networks that a checkpoint may hold

    def quick(self) -> "Experiment":
        """The same code on a few maps, for checking that it runs."""
        train = replace(self.train, maps=4, stored_maps=())
        validation = replace(self.validation, maps=2)
        name = f"{self.name}-quick"
        return replace(self, name=name, train=train, validation=validation, epochs=1, batch_size=4)


@dataclass
class Progress:
    """How far a run has come."""

    steps: int = 0
    cpu_seconds: float = 0.0
    train_errors: list[float] = field(default_factory=list)  # by step
    validation_errors: list[tuple[int, float]] = field(default_factory=list)  # by epoch, with step

    def flat_epochs(self) -> list[int]:
        """For each epoch, how many had passed since the best so far."""
        errors = [error for _, error in self.validation_errors]
        return [k - int(np.argmin(errors[: k + 1])) for k in range(len(errors))]


class Run:
    """An experiment in its folder under `runs`, picked up where its checkpoint left off."""

    def __init__(self, experiment: Experiment, runs: Path, workers: int = 1) -> None:
        self.experiment = experiment
        self.runs = runs
        self.workers = workers
        self.folder = runs / experiment.name
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(workers)
        self._build(experiment.method)
        self.progress = Progress()
        self.examples = torch.empty(0)  # some inputs, once `fit` has loaded them
        self.best: dict[str, Any] | None = None
        if (self.folder / "checkpoint.pt").exists():
            self._restore()

    def fit(self) -> nn.Module:
        """Finish the training, and return the predictor on the CPU."""
        experiment = self.experiment
        progress = self.progress
        train = experiment.train.load(self.runs, self.workers)
        validation = experiment.validation.load(self.runs, self.workers)
        self.examples = self._pair(validation, slice(EXAMPLES))[0].cpu()
        count = len(next(iter(train.values())))
        size = experiment.batch_size
        per_epoch = math.ceil(count / size)
        total = math.ceil(experiment.epochs * per_epoch)
        saved = time.monotonic()
        order = None
        clock = time.process_time()
        with tqdm(desc=experiment.name, total=total, initial=progress.steps, mininterval=1) as bar:
            while progress.steps < total and not self._stalled():
                epoch, batch = divmod(progress.steps, per_epoch)
                if order is None or batch == 0:
                    order = np.random.default_rng(epoch).permutation(count)
                self._step(train, order[batch * size : (batch + 1) * size], total)
                ends_epoch = batch + 1 == per_epoch or progress.steps == total
                if ends_epoch:
                    bar.set_postfix(validation=self._validate(validation), refresh=False)
                if ends_epoch or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                    progress.cpu_seconds += time.process_time() - clock
                    saved = time.monotonic()
                    clock = time.process_time()
                    self._save()
                bar.update()
        self._plot()
        trained = copy.deepcopy(self.method)
        if self.best is not None:
            trained.load_state_dict(self.best)
        return trained.predictor().cpu().eval()

    def _build(self, method: Callable[[], Method]) -> None:
        torch.manual_seed(0)
        self.method = method().to(self.device)
        self.method.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers = self.method.make_optimisers()

    def _stalled(self) -> bool:
        plateau = self.experiment.schedule == "plateau"
        return plateau and FLAT_EPOCHS_TO_STOP in self.progress.flat_epochs()

    def _pair(self, samples: Samples, indices: Any) -> tuple[Tensor, Tensor]:
        batch = {key: torch.from_numpy(a[indices]).to(self.device) for key, a in samples.items()}
        return self.experiment.pair(batch)

    def _step(self, samples: Samples, indices: Any, total: int) -> None:
        # Seeded by its number, so that a resumed run is the run that was never killed.
        steps = self.progress.steps
        torch.manual_seed(steps)
        x, y = self._pair(samples, indices)
        if self.experiment.augment:
            x, y = _shuffled_symmetries(torch.cat([x, y], 1)).split([x.shape[1], y.shape[1]], 1)
        share = 1.0
        if self.experiment.schedule == "plateau":
            share = 0.5 ** self.progress.flat_epochs().count(FLAT_EPOCHS_TO_HALVE)
        elif self.experiment.schedule == "cosine":
            share = cosine_share(steps, total)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
        self.progress.train_errors.append(self.method.learn(x, y, self.optimisers))
        self.progress.steps += 1

    @torch.no_grad()
    def _validate(self, samples: Samples) -> float:
        count = min(len(next(iter(samples.values()))), MOST_VALIDATION_SAMPLES)
        self.method.eval()
        parts = np.array_split(np.arange(count), math.ceil(count / VALIDATION_BATCH_SIZE))
        errors = [self.method.error(*self._pair(samples, part)).item() for part in parts]
        self.method.train()
        self.progress.validation_errors.append((self.progress.steps, float(np.mean(errors))))
        if self.experiment.schedule == "plateau" and self.progress.flat_epochs()[-1] == 0:
            self.best = copy.deepcopy(self.method.state_dict())
        return self.progress.validation_errors[-1][1]

    def _save(self) -> None:
        state = {
            "format": CHECKPOINT_FORMAT,
            "weights": self.method.state_dict(),
            "best": self.best,
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "progress": asdict(self.progress),
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / "checkpoint.pt") as partial:
            torch.save(state, partial)

    def _restore(self) -> None:
        file = self.folder / "checkpoint.pt"
        try:
            state = torch.load(file, self.device, weights_only=True)
            if state["format"] != CHECKPOINT_FORMAT:
                raise ValueError(f"its format is {state['format']}, not {CHECKPOINT_FORMAT}")
            for method in self.experiment.stored_as:
                if self.method.state_dict().keys() != state["weights"].keys():
                    self._build(method)
            self.method.load_state_dict(state["weights"])
            for optimiser, stored in zip(self.optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(stored)
            self.best = state["best"]
            self.progress = Progress(**state["progress"])
        except Exception as error:  # torch raises many kinds for a damaged file
            raise GridplanError(f"cannot resume from {file}: {str(error)[:200]}") from None

    def _plot(self) -> None:
        errors = self.progress.train_errors
        figure = Figure(figsize=(6, 4), layout="constrained")
        axes = figure.subplots()
        parts = np.array_split(np.arange(len(errors)), min(len(errors), 200))
        means = [np.mean(errors[part[0] : part[-1] + 1]) for part in parts]
        axes.plot([part[-1] + 1 for part in parts], means, label="training")
        axes.plot(*zip(*self.progress.validation_errors, strict=True), ".-", label="validation")
        axes.set(title=self.experiment.name, xlabel="step", ylabel="loss", yscale="log")
        axes.legend()
        figure.savefig(self.folder / "loss.png")


def cosine_share(step: int, total: int) -> float:
    """The share of the learning rate at a step. It rises quickly, and falls along a cosine."""
    return min(1, (step + 1) / WARM_UP_STEPS) * (1 + math.cos(math.pi * step / total)) / 2


def _shuffled_symmetries(pictures: Tensor) -> Tensor:
    """Each picture in one of its eight flipped and turned forms."""
    for changed in (lambda p: p.flip(2), lambda p: p.flip(3), lambda p: p.transpose(2, 3)):
        chosen = torch.rand(len(pictures), 1, 1, 1, device=pictures.device) < 0.5
        pictures = torch.where(chosen, changed(pictures), pictures)
    return pictures
