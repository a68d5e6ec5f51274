"""Reading a storage file that was never closed, from its start up to the damage.

Each function yields messages until the file ends, or until it raises at the damage.
"""

import bz2
import io
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import lz4.frame
from mcap import records
from mcap.stream_reader import StreamReader

Record = tuple[str, str, int, bytes]  # topic, type, nanoseconds, data

# From the ROS 1 bag format, version 2.0. No library reads such a bag in public without its index.
_MESSAGE = b"\x02"
_CHUNK = b"\x05"
_CONNECTION = b"\x07"
_LENGTH = struct.Struct("<I")
_DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    b"bz2": bz2.decompress,
    b"lz4": lz4.frame.decompress,
}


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
    stream: io.BufferedIOBase, size: int, topics: dict[bytes, tuple[str, str]]
) -> Iterator[Record]:
    """Each record is a block of header fields and a block of data."""
    while stream.tell() < size:
        header = _ros1_fields(_ros1_block(stream, size))
        if header["op"] == _CHUNK and header["compression"] == b"none":
            stream.read(_LENGTH.size)  # zero in a chunk that was never closed
            continue  # its records follow as they are
        data = _ros1_block(stream, size)
        if header["op"] == _CHUNK:
            inner = _DECOMPRESSORS[header["compression"]](data)
            yield from _ros1_records(io.BytesIO(inner), len(inner), topics)
        elif header["op"] == _CONNECTION:
            topic = "/" + header["topic"].decode().strip("/")
            kind = _ros1_fields(data)["type"].decode().replace("/", "/msg/")
            topics[header["conn"]] = topic, kind
        elif header["op"] == _MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header["time"])
            yield *topics[header["conn"]], seconds * 10**9 + nanoseconds, data


def _ros1_block(stream: io.BufferedIOBase, size: int) -> bytes:
    (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
    if stream.tell() + length > size:
        raise ValueError("it ends inside a record")
    return stream.read(length)


def _ros1_fields(block: bytes) -> dict[str, bytes]:
    stream = io.BytesIO(block)
    fields = {}
    while stream.tell() < len(block):
        name, _, value = _ros1_block(stream, len(block)).partition(b"=")
        fields[name.decode()] = value
    return fields
