"""What the plugin and its worker say to each other. cpp/message.hpp is the other end.

A message is a list of byte strings, each after its length. Both ends run on one computer, so
numbers are in its own byte order.
"""

import struct
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any, BinaryIO

SOCKET_DESCRIPTOR = 3
MEMORY_DESCRIPTOR = 4
CELLS_OFFSET = 64  # in the shared memory, whose first byte is the cancel flag

GEOMETRY = struct.Struct("IIddd")  # width, height, resolution, and the origin's x and y
POINT = struct.Struct("dd")
POSE = struct.Struct("ddd")
NUMBER = struct.Struct("d")
FLAG = struct.Struct("?")
_LENGTH = struct.Struct("I")

# A parameter's value follows one byte with the index of its type here.
_TYPES = (bool, int, float, str, list)
_SCALARS = {bool: FLAG, int: struct.Struct("q"), float: NUMBER}


class Failure(IntEnum):
    """Why a request has no answer, as `Failure::Kind` numbers it."""

    OTHER = 0
    NO_PATH = 1
    START_OUTSIDE = 2
    GOAL_OUTSIDE = 3
    TIMEOUT = 4
    CANCELLED = 5


def pack(fields: Iterable[bytes]) -> bytes:
    """One byte string that holds several."""
    return b"".join([_LENGTH.pack(len(field)) + field for field in fields])


def unpack(packed: bytes) -> list[bytes]:
    """The inverse of `pack`."""
    fields = []
    end = 0
    while end < len(packed):
        begin = end + _LENGTH.size
        end = begin + _LENGTH.unpack_from(packed, end)[0]
        fields.append(packed[begin:end])
    return fields


def messages(stream: BinaryIO) -> Iterator[list[bytes]]:
    """The messages on a stream, until it is closed."""
    while header := stream.read(_LENGTH.size):
        yield unpack(stream.read(_LENGTH.unpack(header)[0]))


def success(*fields: bytes) -> bytes:
    """A reply as it is sent."""
    return pack([pack([b"", *fields])])


def failure(kind: Failure, text: str) -> bytes:
    """A refusal as it is sent."""
    return pack([pack([bytes([kind]), text.encode(errors="replace")])])


def pack_value(value: bool | float | str) -> bytes:
    """A parameter's default."""
    payload = value.encode() if isinstance(value, str) else _SCALARS[type(value)].pack(value)
    return bytes([_TYPES.index(type(value))]) + payload


def unpack_values(packed: bytes) -> dict[str, Any]:
    """Parameters by name."""
    fields = unpack(packed)
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return {name.decode(errors="replace"): _unpack_value(value) for name, value in pairs}


def _unpack_value(packed: bytes) -> Any:
    kind = _TYPES[packed[0]]
    payload = packed[1:]
    if kind is str:
        return payload.decode(errors="surrogateescape")
    if kind is list:
        return [number for (number,) in NUMBER.iter_unpack(payload)]
    return _SCALARS[kind].unpack(payload)[0]
