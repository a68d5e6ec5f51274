"""A small cache for values that are dear to make and never change."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Keeps the values that were put last. Threads may share it, and at worst lose an entry."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable) -> Value | None:
        """The value for a key, if it is still kept."""
        return self._values.get(key)

    def put(self, key: Hashable, value: Value) -> None:
        """Keep a value, in place of the oldest if need be."""
        others = [item for item in self._values.items() if item[0] != key]
        self._values = dict([*others, (key, value)][-self._count :])
