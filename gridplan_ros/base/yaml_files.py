"""Reading YAML with limits, so that no file can hang the reader or exhaust its stack."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

MAX_BYTES = 1_000_000
MAX_DEPTH = 20


@dataclass
class _Extent:
    """The size of a YAML node once its aliases are expanded."""

    anchor: str | None = None
    values: int = 1
    characters: int = 0
    depth: int = 0


def read_yaml(file: Path, max_values: int, typed: bool = False) -> Any:
    """A file's content. Scalars stay text unless `typed`. It raises OSError or yaml.YAMLError."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise yaml.YAMLError(f"it is over {MAX_BYTES // 1_000_000} MB")
    _check_extent(data, max_values)
    return yaml.load(data, yaml.SafeLoader if typed else yaml.BaseLoader)


def _check_extent(data: bytes, max_values: int) -> None:
    anchored: dict[str | None, _Extent] = {}
    unfinished = [_Extent()]  # the document, and each list or mapping that is still open
    for event in yaml.parse(data, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append(_Extent(event.anchor))
            _check_depth(len(unfinished) - 1)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node = unfinished.pop()
        elif isinstance(event, yaml.ScalarEvent):
            node = _Extent(event.anchor, characters=len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise yaml.YAMLError(f"the alias *{event.anchor} is unknown, or contains itself")
            node = anchored[event.anchor]
        else:
            continue
        anchored[node.anchor] = node
        parent = unfinished[-1]
        parent.values += node.values
        parent.characters += node.characters
        parent.depth = max(parent.depth, node.depth + 1)
        _check_depth(node.depth)
        if sum(part.values for part in unfinished) > max_values or parent.characters > MAX_BYTES:
            raise yaml.YAMLError(
                f"with its aliases expanded, it has over {max_values:,} values "
                f"or {MAX_BYTES:,} characters"
            )


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise yaml.YAMLError(f"it is nested more than {MAX_DEPTH} levels deep")
