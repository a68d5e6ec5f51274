"""The decorators that every numba kernel uses, and the kernels' cache on disk.

This is the only file that uses numba's internals, which is why the requirements cap its version.
"""

import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from (gridplan_ros[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _cache_folder() -> Path | None:
    chosen = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("gridplan_ros")
    for folder in (Path(chosen), _PACKAGE / "__pycache__"):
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
    return _compiled(function, forceinline=False, _nrt=True)


def inlined(function: Function) -> Function:
    """A small kernel that is merged into its callers. It may neither make nor return an array.

    In exchange it counts no references, so passing it a tuple of arrays costs nothing.
    """
    return _compiled(function, forceinline=True, _nrt=False)


def leaf(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, but is too large to merge into callers."""
    return _compiled(function, forceinline=False, _nrt=False)


def is_cached(function: Any) -> bool:
    """Whether a kernel has been compiled before, so that its first call is quick."""
    pattern = f"*.{function.__name__}-*.nbc"
    return CACHE_FOLDER is not None and any(Path(function.stats.cache_path).glob(pattern))


@functools.cache
def source_digest(file: Path) -> str:
    """A hash of a source file and of all that it imports from this package, however indirectly.

    Numba notices a change only in a kernel's own file. Without this, it would run stale code after
    a change to a kernel that this one calls, or to a constant.
    """
    files = [file]
    for found in files:
        files += [imported for imported in _imported_by(found) if imported not in files]
    return hashlib.sha256("".join(map(_source, files)).encode()).hexdigest()[:16]


@functools.cache
def _source(file: Path) -> str:
    return file.read_text("utf-8")


@functools.cache
def _imported_by(file: Path) -> list[Path]:
    modules = []
    for module, names in _IMPORT.findall(_source(file)):
        path = _PACKAGE.parent.joinpath(*module.split("."))
        modules += [path / name for name in re.findall(r"\w+", names)] if path.is_dir() else [path]
    files = dict.fromkeys(module.with_suffix(".py") for module in modules)
    return [file for file in files if file.is_file()]


class _ForgivingCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and nothing else."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba's own method first imports its whole compiler, which a hit does not need.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError):
            super().save_overload(sig, data)


def _compiled(function: Function, **options: Any) -> Function:
    compiler = numba.njit(nogil=True, error_model="numpy", **options)
    dispatcher: Any = compiler(function)
    if CACHE_FOLDER is not None:
        file = Path(str(sys.modules[function.__module__].__file__))
        config: Any = numba.config
        usual_folder = config.CACHE_DIR
        config.CACHE_DIR = str(CACHE_FOLDER / source_digest(file))
        try:
            dispatcher._cache = _ForgivingCache(function)
        finally:
            config.CACHE_DIR = usual_folder
    return cast(Function, dispatcher)
