"""Seeded, parallel generation of datasets, kept on disk once made."""

import multiprocessing
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gridplan_ros.base.outputs import replacing

Samples = dict[str, NDArray[Any]]  # arrays that share their first axis
MAPS_PER_WORKER = 500  # below this, starting a process costs more than it saves


def stacked(parts: list[Samples]) -> Samples:
    """Several sets of samples as one."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


@dataclass(frozen=True)
class Split:
    """A number of maps with their queries.

    Each map is seeded by the split's name and its own index, so splits share no map, and the
    number of workers changes nothing.
    """

    name: str
    maps: int
    make: Callable[[np.random.Generator], Samples]  # the samples of one map
    stored_maps: tuple[int, ...] = ()  # other sizes in which users may have it stored

    def samples_of(self, index: int) -> Samples:
        """The samples of one of the maps."""
        return self.make(np.random.default_rng([zlib.crc32(self.name.encode()), index]))

    def load(self, runs: Path, workers: int) -> Samples:
        """All samples, from `runs/data` if they were generated before."""
        file, *others = (
            runs / "data" / f"{self.name}-{maps}.npz" for maps in (self.maps, *self.stored_maps)
        )
        for found in filter(Path.exists, [file, *others]):
            with np.load(found) as stored:
                return dict(stored)
        samples = self.generate(min(workers, 1 + self.maps // MAPS_PER_WORKER))
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial:
            np.savez(partial, allow_pickle=False, **samples)
        return samples

    def generate(self, workers: int) -> Samples:
        """All samples, made anew."""
        indices = range(self.maps)
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
            made = (
                pool.map(self.samples_of, indices, chunksize=16)
                if workers > 1
                else map(self.samples_of, indices)
            )
            parts = list(tqdm(made, self.name, self.maps, unit="map"))
        return stacked(parts)
