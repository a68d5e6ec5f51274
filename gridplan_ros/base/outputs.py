"""Writing a file so that a kill or a full disk never leaves half of it, nor harms an input."""

import os
import tempfile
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
    """A path of the same name for a file or folder. It becomes `file` if the block succeeds."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=file.parent) as folder:
        yield Path(folder, file.name)
        Path(folder, file.name).replace(file)
