"""The decorators that every numba kernel uses."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., object])


def _cache_folder() -> Path | None:
    # Numba notices a change only in a kernel's own file, not in the kernels that it calls, and
    # would run stale code after an upgrade. A folder per version of the sources rules that out.
    package = Path(__file__).parent
    sources = sorted(
        p for glob in ("frontier.py", "guide/*.py", "planning/*.py") for p in package.glob(glob)
    )
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    chosen = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("gridplan_ros")
    for folder in (Path(chosen) / digest, package / "__pycache__" / digest):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs.

    It must not return a NamedTuple to Python: numba crashes on that if a signal came meanwhile.
    """
    return _compiled(function, forceinline=False)


def inlined(function: Function) -> Function:
    """A kernel that is merged into the inner loops of the kernels that call it."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, forceinline: bool) -> Function:
    config: Any = numba.config
    others, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        cache = CACHE_FOLDER is not None
        compiler = numba.njit(cache=cache, nogil=True, error_model="numpy", forceinline=forceinline)
        return cast(Function, compiler(function))
    finally:
        config.CACHE_DIR = others
