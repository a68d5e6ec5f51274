"""The folders that hold compiled kernels. All of them are read, and one at most is written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK | os.X_OK)


_USERS = Path(platformdirs.user_cache_dir("gridplan_ros"))
_CHOSEN = Path(os.environ.get("NUMBA_CACHE_DIR") or _USERS).absolute()
_IN_INSTALL = Path(__file__).parents[1] / "__pycache__"

WRITTEN_FOLDER = next(filter(_is_writable, (_CHOSEN, _IN_INSTALL, _USERS)), None)
_READ_FOLDERS = [each for each in dict.fromkeys((_CHOSEN, _IN_INSTALL, WRITTEN_FOLDER)) if each]


def holds(name: str) -> bool:
    return any(os.access(folder / name, os.R_OK) for folder in _READ_FOLDERS)


def copies(name: str) -> Iterator[bytes]:
    """The contents of each file of this name. Any of them may be damaged."""
    for folder in _READ_FOLDERS:
        try:
            contents = (folder / name).read_bytes()
        except OSError:
            continue
        yield contents


def store(name: str, contents: bytes) -> None:
    """Write a whole file, or none. A full disk costs a later compilation, and nothing else."""
    if WRITTEN_FOLDER is None:
        return
    draft = WRITTEN_FOLDER / f"{uuid.uuid4().hex}.draft"
    with suppress(OSError):
        try:
            draft.write_bytes(contents)
            draft.replace(WRITTEN_FOLDER / name)
        finally:
            draft.unlink(missing_ok=True)
