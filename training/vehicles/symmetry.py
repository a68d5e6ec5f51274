"""A world's sample, flipped and turned. The lattice and the coarse graph look the same then."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gridplan_ros.search.lattice.channels import FITS, HITHER, LANES, ONWARD, PRIMITIVES
from gridplan_ros.search.lattice.edges import COARSE_HEADINGS
from gridplan_ros.search.lattice.moves import HEADINGS

from .through_wavefront import GOALS

MIRRORED_KINDS = [0, 2, 1, 4, 3]  # of primitives and of edges: left and right change places
FORMS = 8


def _sources(headings: int, form: int, by_kind: bool = False) -> NDArray[np.int64]:
    """For each channel of a group in this form, the one that it comes from."""
    is_mirrored, turns = divmod(form, 4)
    before = np.arange(headings) - turns * headings // 4
    before = (-before if is_mirrored else before) % headings
    if not by_kind:
        return before
    kinds = MIRRORED_KINDS if is_mirrored else sorted(MIRRORED_KINDS)
    return (before[:, None] * len(kinds) + kinds).ravel()


def _channels(form: int) -> dict[str, NDArray[np.int64]]:
    edges = _sources(COARSE_HEADINGS, form, by_kind=True)
    states = [first + _sources(HEADINGS, form) for first in (FITS, ONWARD, HITHER)]
    primitives = PRIMITIVES + _sources(HEADINGS, form, by_kind=True)
    goals = [goal * COARSE_HEADINGS + _sources(COARSE_HEADINGS, form) for goal in range(GOALS)]
    return {
        "levels": np.concatenate([range(FITS), *states, primitives, LANES + edges]),
        "rates": edges,
        "to_go": np.concatenate(goals),
    }


_CHANNELS = [_channels(form) for form in range(FORMS)]


def in_form(batch: dict[str, Tensor], form: int) -> dict[str, Tensor]:
    """Forms 4 to 7 are mirrored in the x axis. Then each is turned left `form % 4` times."""
    changed = dict(batch)
    for name, sources in _CHANNELS[form].items():
        array = batch[name].cpu().numpy()
        array = np.rot90(array[:, ::-1] if form >= 4 else array, -form, (1, 2))
        changed[name] = torch.from_numpy(array.take(sources, -1)).to(batch[name].device)
    return changed
