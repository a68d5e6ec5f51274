"""CSV files: reading queries and stations as people save them, and writing results."""

import csv
import io
import itertools
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from gridplan_ros.errors import CsvError

MAX_BYTES = 20_000_000
MAX_LINES_ABOVE_HEADER = 50
FORMULA_SIGNS = ("=", "+", "-", "@")
SEPARATORS = ",;\t|"

# By a unit's name in a header, such as "x (mm)" or "yaw_deg": metres or radians in one of it.
LENGTH_UNITS = {"": 1.0, "m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001}
ANGLE_UNITS = {"": 1.0, "rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180}
MOST_UNLABELLED_YAW = 6.3  # more is likely to be degrees
NAME_HEADERS = ("name", "station", "label", "id", "query")  # the first that is there counts
SYNONYMS = {
    "theta": "yaw",
    "heading": "yaw",
    "angle": "yaw",
    "from": "start",
    "to": "goal",
    "end": "goal",
}

Pose = tuple[float, ...]  # (x, y) or (x, y, yaw)


class NamedQuery(NamedTuple):
    """A line of a file of queries."""

    name: str | None
    start: Pose
    goal: Pose


class Station(NamedTuple):
    """A line of a file of stations."""

    name: str
    pose: Pose


def read_queries(path: str | os.PathLike[str]) -> list[NamedQuery]:
    """The columns start_x, start_y, goal_x, goal_y, and maybe start_yaw, goal_yaw and name."""
    return [NamedQuery(row.name, *row.poses) for row in _read(path, ("start", "goal"))]


def read_stations(path: str | os.PathLike[str]) -> list[Station]:
    """The columns x and y, and maybe yaw and name. A station with no name gets its number."""
    stations: dict[str, Station] = {}
    for number, row in enumerate(_read(path, ("",)), 1):
        name = row.name or str(number)
        if name in stations:
            raise CsvError(f"{path}: line {row.line}: a second station is named {name!r}")
        stations[name] = Station(name, row.poses[0])
    return list(stations.values())


def write_rows(stream: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a quote in front."""
    csv.writer(stream).writerows([_inert(value) for value in row] for row in rows)


def _inert(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(FORMULA_SIGNS)
    return f"'{value}" if is_formula else value


class _Row(NamedTuple):
    line: int
    name: str | None
    poses: list[Pose]


@dataclass(frozen=True)
class _Column:
    index: int
    header: str
    scale: float
    limit: float  # of a value's size


@dataclass(frozen=True)
class _Header:
    separator: str
    line: int
    cells: list[str]


def _read(path: str | os.PathLike[str], ends: Sequence[str]) -> list[_Row]:
    """Each line's name, and its pose for each of the `ends` that the headers are named after."""
    try:
        text = _text(Path(path).expanduser())
        header = _find_header(text, ends)
        columns = [_pose_columns(header.cells, end) for end in ends]
        lines = [
            (line, _fitted(cells, line, header))
            for line, cells in _lines(text, header.separator)
            if line > header.line and cells != header.cells
        ]
        if not lines:
            raise CsvError("it has no lines below its header")
        numbers = [cells[c.index] for _, cells in lines for pose in columns for c in pose]
        decimal_comma = _has_decimal_commas(numbers, header.separator)
        name_index = _name_column(header.cells)
        rows = [
            _Row(
                line,
                None if name_index is None else cells[name_index] or None,
                [_pose(cells, pose, line, decimal_comma) for pose in columns],
            )
            for line, cells in lines
        ]
        _refuse_a_total(rows)
        return rows
    except CsvError as error:
        raise CsvError(f"{path}: {error}") from None


def _refuse_a_total(rows: list[_Row]) -> None:
    *others, last = rows
    if others and re.fullmatch(r"(grand )?totals?:?|sum:?", (last.name or "").lower()):
        raise CsvError(f"line {last.line} looks like a total, not a place; delete or rename it")


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise CsvError(f"it is over {MAX_BYTES // 1_000_000} MB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise CsvError(f"it cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise CsvError("it is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _lines(text: str, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each line that is neither empty nor a comment."""
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
            if any(cells) and not is_comment:
                yield reader.line_num, cells
    except csv.Error as error:
        raise CsvError(f"line {reader.line_num}: its quotes or text are not CSV: {error}") from None


def _find_header(text: str, ends: Sequence[str]) -> _Header:
    """The first line that names the columns decides the separator. Titles may stand above it."""
    wanted = [{end, axis} - {""} for end in ends for axis in "xy"]
    top = "".join(itertools.islice(io.StringIO(text, newline=None), MAX_LINES_ABOVE_HEADER + 1))
    for separator in SEPARATORS:
        for line, cells in _lines(top, separator, strict=False):
            found = [set(_words(cell)) for cell in cells]
            places = {next((k for k, f in enumerate(found) if words <= f), -1) for words in wanted}
            if -1 not in places and len(places) == len(wanted):
                return _Header(separator, line, cells)
    names = [f"{end}_{axis}".lstrip("_") for end in ends for axis in "xy"]
    raise CsvError(f"it needs a header line with the columns {', '.join(names)}")


def _words(header: str) -> list[str]:
    """The same for "start_x", "Start X" and "startX"."""
    header = unicodedata.normalize("NFKC", header).replace("°", " deg")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()
    spaced = re.sub(r"\b(start|goal)(?=(x|y|yaw)\b)", r"\1 ", spaced)
    return [SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", spaced)]


def _pose_columns(headers: list[str], end: str) -> list[_Column]:
    """The columns of x, y and, if there is one, yaw."""
    columns = []
    for axis, units in (("x", LENGTH_UNITS), ("y", LENGTH_UNITS), ("yaw", ANGLE_UNITS)):
        own = {end, axis} - {""}
        found = [k for k, header in enumerate(headers) if own <= set(_words(header))]
        if len(found) > 1:
            names = " and ".join(repr(headers[k]) for k in found)
            raise CsvError(f"the columns {names} could both be {end} {axis}".replace("  ", " "))
        for index in found:
            unit = " ".join(word for word in _words(headers[index]) if word not in own)
            if unit not in units:
                raise CsvError(
                    f"the column {headers[index]!r} has {unit!r} in its name, which is not one of "
                    f"the units {', '.join(filter(None, units))}"
                )
            limit = MOST_UNLABELLED_YAW if axis == "yaw" and not unit else math.inf
            columns.append(_Column(index, headers[index], units[unit], limit))
    return columns


def _name_column(headers: list[str]) -> int | None:
    words = [set(_words(header)) for header in headers]
    named = [k for name in NAME_HEADERS for k, found in enumerate(words) if name in found]
    return next((k for k in named if words[k] <= set(NAME_HEADERS)), None)


def _fitted(cells: list[str], line: int, header: _Header) -> list[str]:
    """A line's cells, one for each header."""
    width = max(k for k, cell in enumerate(header.cells, 1) if cell)
    if any(cells[width:]):
        raise CsvError(
            f"line {line} has more cells than the header; "
            f"put quotes round a cell that has {header.separator!r} in it"
        )
    return (cells + [""] * width)[:width]


def _has_decimal_commas(numbers: list[str], separator: str) -> bool:
    """Whether 1,234 is a little over one. Spreadsheets that write it so part cells with ';'."""
    if any("." in number for number in numbers):
        return False
    proven = any("," in n and not re.fullmatch(r"\W?[1-9]\d{0,2}(,\d{3})+", n) for n in numbers)
    return proven or separator == ";"


def _pose(cells: list[str], columns: list[_Column], line: int, decimal_comma: bool) -> Pose:
    has_yaw = len(columns) > 2 and cells[columns[2].index]
    used = columns if has_yaw else columns[:2]
    return tuple(_number(cells[c.index], c, line, decimal_comma) * c.scale for c in used)


def _number(cell: str, column: _Column, line: int, decimal_comma: bool) -> float:
    text = cell.replace("\N{MINUS SIGN}", "-")
    if decimal_comma:
        text = text.replace(",", ".")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        found = f"{cell[:40]!r} is not a plain number" if cell else "it is empty"
        raise CsvError(
            f"line {line}, column {column.header!r}: {found}; write numbers as in -1234.5"
        )
    if abs(value) > column.limit:
        raise CsvError(
            f"line {line}, column {column.header!r}: {cell} is more than a full turn in radians; "
            "add (deg) or (rad) to the header"
        )
    return value
