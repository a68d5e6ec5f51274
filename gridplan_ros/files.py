"""Writing a file so that a kill or a full disk never leaves half of it, nor harms an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gridplan_ros.errors import GridplanError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace something needed."""
    taken = {path.resolve(): "an input" for path in inputs}
    for output in filter(None, outputs):
        place = output.resolve()
        if place in taken:
            raise GridplanError(f"will not write {output}: it is {taken[place]}")
        if place.is_dir():
            raise GridplanError(f"will not write {output}: it is a folder that exists")
        if not (place.parent.is_dir() and os.access(place.parent, os.W_OK)):
            raise GridplanError(f"cannot write {output}: its folder is missing or read-only")
        taken[place] = "another output"


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Give a path to write to, with the same suffix. It becomes `file` if the block succeeds."""
    partial = file.with_name(f".{file.stem}.{os.getpid()}{file.suffix}")
    try:
        yield partial
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
