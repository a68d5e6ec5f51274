"""The decorators that every numba kernel uses, and the kernels' cache on disk.

This is the only file that uses numba's internals, which is why the requirements cap its version.
"""

import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

from gridplan_ros.base import kernel_cache

Function = TypeVar("Function", bound=Callable[..., object])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (gridplan_ros[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

_files_used: set[str] = set()
_announcements: list[Callable[[], object]] = []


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


@contextmanager
def announcing(announce: Callable[[], object]) -> Iterator[None]:
    """Within this block, call `announce` before the first kernel that has to be compiled."""
    once = functools.cache(announce)
    _announcements.append(once)
    try:
        yield
    finally:
        _announcements.remove(once)


def files_used() -> list[str]:
    """The names in the cache of all the kernels that this process has loaded or compiled."""
    return sorted(_files_used)


def machine_digest(*facts: object) -> str:
    """A hash of these facts, and of the processor and the versions that code is compiled for."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    config: Any = numba.config
    compiler = sys.implementation.cache_tag, numba.__version__, config.BOUNDSCHECK
    return hashlib.sha256(repr((facts, processor, compiler)).encode()).hexdigest()[:32]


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


class _Cache(NullCache):
    """One file for each signature of a kernel, named for all that its code depends on.

    Numba's own cache reads only from a folder that it can write to.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        file = Path(str(sys.modules[function.__module__].__file__))
        self._sources = source_digest(file), function.__code__.co_firstlineno

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports its whole compiler, which a hit does not need.
        rtsys.initialize(target_context)
        file = self._file(sig)
        _files_used.add(file)
        for contents in kernel_cache.copies(file):
            with suppress(Exception):  # unpickling a damaged file can raise anything
                stored_sig, parts = pickle.loads(contents)
                if stored_sig == sig:  # two types may print alike
                    return CompileResult._rebuild(target_context, *parts)
        for announce in _announcements:
            announce()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # which are addresses in this process
            kernel_cache.store(self._file(sig), dumps((sig, cres._reduce())))

    def _file(self, sig: Any) -> str:
        return f"{self._name}-{machine_digest(self._sources, str(sig))}.nbc"


def _compiled(function: Function, **options: Any) -> Function:
    compiler = numba.njit(nogil=True, error_model="numpy", **options)
    dispatcher: Any = compiler(function)
    if function.__closure__ is None:  # or its source would not say all that it does
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)
