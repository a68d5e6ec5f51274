"""Nav2 map_server files: a YAML description and an image."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import yaml
from numpy.typing import NDArray

from gridplan_ros.base.yaml_files import read_yaml
from gridplan_ros.errors import MapError
from gridplan_ros.maps.cells import OCCUPIED, UNKNOWN_OCCUPANCY
from gridplan_ros.maps.images import WHITE, read_image

MAX_YAML_VALUES = 10_000
SAVED_UNKNOWN = 205  # the grey that map savers write for unknown cells

Map = TypeVar("Map")


def read_map(path: str | os.PathLike[str], kind: Callable[[Any, Any, Any], Map]) -> Map:
    """The map that a YAML file describes, as kind(occupancy, resolution, origin)."""
    file = Path(path).expanduser()
    try:
        fields = _read_fields(file)
        table = _occupancy_of_grey(fields)
        resolution = _field(fields, "resolution")
        origin = _origin(fields)
        picture = read_image(_image_path(file, fields))
        occupancy = table[picture.grey[::-1]]
        if picture.transparent is not None:
            occupancy[picture.transparent[::-1]] = UNKNOWN_OCCUPANCY
        return kind(occupancy, resolution, origin)
    except MapError as error:
        raise MapError(f"{file}: {error}") from None


def files_of(path: Path) -> list[Path]:
    """The YAML file of a map that loads, and its image."""
    return [path, _image_path(path, _read_fields(path))]


def _image_path(file: Path, fields: dict[str, Any]) -> Path:
    return file.parent / str(_field(fields, "image"))


def _read_fields(file: Path) -> dict[str, Any]:
    try:
        # Every value stays text until its field says what it is, as in map_server's reader.
        fields = read_yaml(file, MAX_YAML_VALUES)
    except OSError as error:
        raise MapError(f"cannot be read: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise MapError(f"not a map's YAML file: {error}") from None
    if not isinstance(fields, dict):
        raise MapError("not a map's YAML file: it has no 'key: value' fields")
    return {key.lower(): value for key, value in fields.items()}


def _field(fields: dict[str, Any], key: str) -> Any:
    if fields.get(key, "") == "":
        raise MapError(f"the field '{key}' is missing")
    return fields[key]


def _origin(fields: dict[str, Any]) -> list[Any]:
    origin = _field(fields, "origin")
    if not isinstance(origin, list):
        raise MapError(f"'origin' must be a list [x, y, yaw], not {origin!r}")
    if len(origin) == 3 and str(origin[2]).lower().lstrip("+-.") == "nan":
        raise MapError(
            f"the yaw in 'origin' is {origin[2]}, which map_server cannot use either. A saver "
            "writes that for a map with no valid orientation: put 0 if the map is not rotated"
        )
    return origin


def _threshold(fields: dict[str, Any], key: str) -> np.float32:
    text = _field(fields, key)
    try:
        value = float(text)
    except (TypeError, ValueError):
        value = math.nan
    if not 0 <= value <= 1:
        raise MapError(f"'{key}' must be a number from 0 to 1, not {text!r}")
    return np.float32(value)


def _negate(fields: dict[str, Any]) -> bool:
    text = str(_field(fields, "negate")).lower()
    if text not in ("0", "false", "no", "off", "1", "true", "yes", "on"):
        raise MapError(f"'negate' must be 0, 1, true or false, not {text!r}")
    return text in ("1", "true", "yes", "on")


def _occupancy_of_grey(fields: dict[str, Any]) -> NDArray[np.int8]:
    """The cell value of each of the 256 greys, in map_server's single-precision arithmetic."""
    mode = str(fields.get("mode", "trinary")).lower()
    grey = np.arange(WHITE + 1)
    if mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN_OCCUPANCY).astype(np.int8)
    if mode not in ("trinary", "scale"):
        raise MapError(f"'mode' must be trinary, scale or raw, not {mode!r}")
    free = _threshold(fields, "free_thresh")
    occupied = _threshold(fields, "occupied_thresh")
    if free > occupied:
        raise MapError(f"'free_thresh' ({free:g}) is above 'occupied_thresh' ({occupied:g})")
    negate = _negate(fields)
    shade = grey.astype(np.float32) / np.float32(WHITE)
    chance = shade if negate else 1 - shade
    table = np.full(len(grey), UNKNOWN_OCCUPANCY, np.int8)
    if mode == "scale":
        between = (chance > free) & (chance < occupied)
        table[between] = np.floor((chance[between] - free) / (occupied - free) * 100 + 0.5)
    table[chance >= occupied] = OCCUPIED
    table[chance <= free] = 0
    if mode == "trinary" and not negate and table[SAVED_UNKNOWN] == 0:
        table[SAVED_UNKNOWN] = UNKNOWN_OCCUPANCY
    return table
