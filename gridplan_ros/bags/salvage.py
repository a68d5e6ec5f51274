"""Reading a storage file that was never closed, from its start up to the damage.

Each function yields messages until the file ends, or until it raises at the damage.
"""

import io
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mcap import records
from mcap.stream_reader import StreamReader
from rosbags.rosbag1 import reader as ros1
from rosbags.typesys.msg import normalize_msgtype

Record = tuple[str, str, int, bytes]  # topic, type, nanoseconds, data


def write_ahead_log(file: Path) -> Path:
    """Where sqlite keeps what it has not yet merged into a file."""
    return file.with_name(f"{file.name}-wal")


def from_mcap(file: Path) -> Iterator[Record]:
    """An MCAP file with no summary."""
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with file.open("rb") as stream:
        for record in StreamReader(stream, validate_crcs=True).records:
            if isinstance(record, records.Schema):
                types[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = record.topic, types.get(record.schema_id, "")
            elif isinstance(record, records.Message):
                yield *channels[record.channel_id], record.log_time, record.data


def from_sqlite(file: Path) -> Iterator[Record]:
    """A database that is cut short, or that still has a write-ahead log."""
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{file.resolve().as_uri()}?immutable=1"
        if write_ahead_log(file).exists():  # opening merges the log, so that is done to a copy
            for part in (file, write_ahead_log(file)):
                shutil.copyfile(part, Path(scratch, part.name))
            address = Path(scratch, file.name).as_uri()
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("PRAGMA writable_schema=ON")  # accept a file shorter than it claims
            rows = database.execute("SELECT id, name, type FROM topics")
            topics = {key: (name, kind) for key, name, kind in rows}
            # By id, since the index of times may be in the lost part.
            query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
            for key, time, data in database.execute(query):
                yield *topics[key], time, data


def from_ros1(file: Path) -> Iterator[Record]:
    """A ROS 1 bag with no index."""
    with file.open("rb") as stream:
        if stream.readline(64) != b"#ROSBAG V2.0\n":
            raise ValueError("it does not start as a ROS 1 bag does")
        yield from _ros1_records(stream, file.stat().st_size, {})


def _ros1_records(
    stream: io.BufferedIOBase, size: int, topics: dict[int, tuple[str, str]]
) -> Iterator[Record]:
    while stream.tell() < size:
        header = ros1.Header.read(stream)  # type: ignore[arg-type]
        kind = header.get_uint8("op")
        if kind == ros1.RecordType.CONNECTION:
            fields = ros1.Header.read(stream)  # type: ignore[arg-type]
            name = ros1.normalize(header.get_string("topic"))
            topics[header.get_uint32("conn")] = name, normalize_msgtype(fields.get_string("type"))
            continue
        length = ros1.read_uint32(stream)  # type: ignore[arg-type]
        if kind == ros1.RecordType.CHUNK and header.get_string("compression") == "none":
            continue  # its records follow as they are
        data = ros1.read_bytes(stream, length)  # type: ignore[arg-type]
        if kind == ros1.RecordType.CHUNK:
            inner = ros1.decompressors[header.get_string("compression")](data)
            yield from _ros1_records(io.BytesIO(inner), len(inner), topics)
        elif kind == ros1.RecordType.MSGDATA:
            yield *topics[header.get_uint32("conn")], header.get_time("time"), data
