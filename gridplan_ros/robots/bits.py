"""Counting bits in kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gridplan_ros.base.jit import inlined


@intrinsic
def _population(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@inlined
def bit_count(word: np.uint64) -> int:
    """How many bits are set."""
    count: int = _population(word)  # type: ignore[call-arg]
    return count
