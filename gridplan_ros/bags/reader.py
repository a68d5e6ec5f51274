"""A bag of any format as one stream of CDR messages.

Storage files are read on their own, so a missing or stale metadata.yaml changes nothing.
"""

import heapq
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import yaml
import zstandard
from rosbags import rosbag1, rosbag2

from gridplan_ros.bags import salvage
from gridplan_ros.bags.types import STORE, WANTED
from gridplan_ros.base.yaml_files import read_yaml
from gridplan_ros.errors import BagError

_SALVAGERS = {".mcap": salvage.from_mcap, ".db3": salvage.from_sqlite, ".bag": salvage.from_ros1}
_WRAPPERS = (".zstd", ".active")  # a compressed file, and a ROS 1 bag still being written
_MAX_METADATA_VALUES = 100_000
_LEAST_STREAM_MESSAGES = 20
_LEAST_STREAM_RATE = 2.0  # messages a second
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def _storage_suffix(file: Path) -> str:
    wrapped = file.suffix.lower() in _WRAPPERS
    return (file.with_suffix("") if wrapped else file).suffix.lower()


def _absolute(topic: str) -> str:
    """ROS 1 bags often hold names such as 'tf', with no slash in front."""
    return "/" + topic.lstrip("/")


def is_bag(path: Path) -> bool:
    """Whether a path is meant as a bag, going by its name."""
    return path.is_dir() or path.name == "metadata.yaml" or _storage_suffix(path) in _SALVAGERS


def storage_files(path: Path) -> list[Path]:
    """The files that hold a bag's messages, given its folder, its metadata or a lone file."""
    if not path.exists():
        raise BagError(f"{path} does not exist")
    folder = path.parent if path.name == "metadata.yaml" else path
    files = [
        f
        for f in (folder.iterdir() if folder.is_dir() else [path])
        if _storage_suffix(f) in _SALVAGERS
    ]
    # Playing a compressed bag leaves its unpacked twin beside it.
    files = [f for f in files if f.suffix != ".zstd" or f.with_suffix("") not in files]
    if not files:
        raise BagError(f"{path} is not a bag: expected .mcap, .db3 or .bag files")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda m: m[0].zfill(12), file.name))


class Bag(ExitStack):
    """A context manager over the topics of the wanted types. `notes` says what was skipped."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.notes: list[str] = []
        self._readers: list[tuple[Path, Any]] = []
        self.types: dict[str, str] = {}  # by topic, for those that have messages
        self.counts = Counter[str]()
        self.start_ns = 0
        self.end_ns = 0

    def __enter__(self) -> "Bag":
        files = storage_files(self.path)
        with ExitStack() as undo:
            undo.push(super().__enter__())
            self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
            for file in files:
                self._open(file)
            self._note_missing(files)
            filled = [reader for _, reader in self._readers if reader.message_count]
            if not filled:
                raise BagError("; ".join([f"{self.path} has no readable messages", *self.notes]))
            self.start_ns = min(reader.start_time for reader in filled)
            self.end_ns = max(reader.end_time for reader in filled)
            undo.pop_all()
        return self

    def streams(self) -> set[str]:
        """The topics that were published steadily, as poses are and goals are not."""
        seconds = (self.end_ns - self.start_ns) / 1e9
        least = max(_LEAST_STREAM_MESSAGES, _LEAST_STREAM_RATE * seconds)
        return {topic for topic, count in self.counts.items() if count >= least}

    def messages(self, topics: Collection[str]) -> Iterator[tuple[int, str, bytes]]:
        """The time in nanoseconds, topic and CDR bytes of each message, in order of time."""
        streams = [self._stream(file, reader, topics) for file, reader in self._readers]
        return heapq.merge(*streams, key=lambda message: message[0])

    def _stream(
        self, file: Path, reader: Any, topics: Collection[str]
    ) -> Iterator[tuple[int, str, bytes]]:
        wanted = [
            c for c in reader.connections if _absolute(c.topic) in topics and c.msgtype in WANTED
        ]
        is_ros1 = _storage_suffix(file) == ".bag"
        if not wanted:
            return
        try:
            for connection, time, data in reader.messages(wanted):
                with suppress(Exception):  # whoever decodes it next counts it as a bad message
                    if is_ros1:
                        data = bytes(STORE.ros1_to_cdr(data, WANTED[connection.msgtype]))
                    elif data[:4] == _ZSTD_MAGIC:
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                yield time, _absolute(connection.topic), data
        except Exception as error:  # each storage library raises its own kinds
            self.notes.append(f"{file.name} is damaged, and the rest of it was skipped ({error})")

    def _open(self, file: Path) -> None:
        suffix = _storage_suffix(file)
        plain = file
        if file.suffix.lower() == ".zstd":
            plain = self._scratch / file.stem
            with zstandard.open(file) as source, plain.open("wb") as target:
                with suppress(zstandard.ZstdError):  # what came out is then a damaged file
                    shutil.copyfileobj(source, target)
        try:
            log = salvage.write_ahead_log(plain)
            if log.exists() and log.stat().st_size:
                raise BagError("it has an unmerged write-ahead log")
            # By a plain name, since the library puts it in a URI as it is.
            link = self._scratch / f"{len(self._readers)}{suffix}"
            link.unlink(missing_ok=True)
            link.symlink_to(plain.resolve())
            reader = self.enter_context((rosbag1 if suffix == ".bag" else rosbag2).Reader(link))
        except Exception:  # each storage library raises its own kinds
            reader = self.enter_context(rosbag2.Reader(self._salvaged(file, plain)))
        self._readers.append((file, reader))
        for connection in reader.connections:
            if connection.msgtype in WANTED and connection.msgcount:
                self.types[_absolute(connection.topic)] = WANTED[connection.msgtype]
                self.counts[_absolute(connection.topic)] += connection.msgcount

    def _salvaged(self, file: Path, plain: Path) -> Path:
        """A sound bag of the wanted messages that can still be read from a file."""
        folder = self._scratch / f"salvaged{len(self._readers)}"
        count = 0
        reason = ""
        connections: dict[str, Any] = {}
        with rosbag2.Writer(folder, version=9) as writer:
            try:
                for topic, kind, time, data in _SALVAGERS[_storage_suffix(file)](plain):
                    count += 1
                    if kind in WANTED:
                        if topic not in connections:
                            connections[topic] = writer.add_connection(
                                topic, WANTED[kind], typestore=STORE
                            )
                        writer.write(connections[topic], time, data)
            except Exception as error:
                reason = f" ({str(error) or type(error).__name__})"
        self.notes.append(
            f"{file.name} is damaged or was not closed: its first {count} messages were read, "
            f"and any after them skipped{reason}"
        )
        return folder

    def _note_missing(self, files: list[Path]) -> None:
        if self.path in files:
            return
        try:
            metadata = read_yaml(files[0].parent / "metadata.yaml", _MAX_METADATA_VALUES)
            listed = [
                Path(name)
                for name in metadata["rosbag2_bagfile_information"]["relative_file_paths"]
            ]
        except (OSError, yaml.YAMLError, KeyError, TypeError):
            if _storage_suffix(files[0]) != ".bag":
                self.notes.append(
                    "metadata.yaml is missing or unreadable; all files present were read"
                )
            return
        present = {file.name.removesuffix(".zstd") for file in files}
        missing = [path.name for path in listed if path.name.removesuffix(".zstd") not in present]
        self.notes += [f"{name} is listed in metadata.yaml but is missing" for name in missing]
