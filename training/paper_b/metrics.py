"""OFID, PFID, and whether a drawn path can be driven."""

import numpy as np
from numpy.typing import NDArray

from ..grid_search import search
from .data import COLOURS, GOAL, PATH, ROCK, RULE, START

SUCCESS_BELOW = 100  # the paper's limit on PFID


def ofid(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    """The Fréchet distance between Gaussians fitted to two sets of features [n, feature]."""
    x, y = ((f - f.mean(0)) / np.sqrt(len(f) - 1) for f in (a, b))
    # The trace of the root of the covariances' product is the sum of these singular values.
    cross = np.linalg.svd(x @ y.T, compute_uv=False).sum()
    return float(np.square(a.mean(0) - b.mean(0)).sum() + (x * x).sum() + (y * y).sum() - 2 * cross)


def pfid(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each pair. One picture has no covariance, which leaves the squared distance."""
    return np.asarray(np.square(a - b).sum(1))


def read_picture(rgb: NDArray[np.float32]) -> NDArray[np.intp]:
    """The nearest of the five colours for each pixel of a picture [channel, row, column]."""
    return np.asarray(np.square(rgb - np.array(COLOURS)[..., None, None]).sum(1).argmin(0))


def is_feasible(
    truth: NDArray[np.uint8], ends: NDArray[np.int64], rgb: NDArray[np.float32]
) -> bool:
    """Whether drawn path pixels on free ground join the true markers without cutting a rock."""
    usable = (read_picture(rgb) == PATH) | (truth == START) | (truth == GOAL)
    # Every other free pixel may flank a diagonal step, but entering one ends the search's hope.
    off_path = np.where(usable, 0.0, np.inf)
    found = search(truth != ROCK, ends[0], ends[1], RULE, off_path)
    return bool(found.path.any() and not (found.expanded > 0)[~usable].any())


def path_chance(rgb: NDArray[np.float32]) -> NDArray[np.float32]:
    """P for the guided search: how far a pixel is from both white and black."""
    return np.asarray(rgb.max(0) - rgb.min(0))
