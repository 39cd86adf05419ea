"""Finds the table in a file: its encoding, its separator, its header and its rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import chain, filterfalse, islice
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.files import read_lines
from ascendsim.tools.tables import cells

_SEPARATORS = ",;\t|\N{FULLWIDTH COMMA}"
_LINES_BEFORE_HEADER = 50
_DECORATION = re.compile(rf":?-{{3,}}:?|```|[(\[]?({cells.UNITS}|cycles|count)[)\]]?")
_PLAIN = re.compile(r"[0-9]{1,30}(\.[0-9]{1,20})?")  # as programs write numbers, by the million
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|合计|总计", re.IGNORECASE)


@lru_cache(maxsize=4096)
def column_key(heading: str) -> str:
    """`Block Dim`, `block_dim` and `blockDim` are one column, and `Time [µs]` is `time_us`."""
    text = cells.clean(heading).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    return re.sub(r"[\W_]", "", text)


@dataclass(eq=False)
class Table:
    """`header` and each row's `cells` are as in the file. `columns` has those that were asked for
    and found, by the asker's name."""

    path: Path
    separator: str
    header: list[str]
    columns: dict[str, int]
    rows: list["Row"] = field(default_factory=list)
    _marks: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def of(cls, path: Path, header: list[str], rows: Mapping[int, Mapping[str, object]]) -> "Table":
        """A table derived from the file at `path`, with each row under the line that it is from."""
        table = cls(path, ",", header, {name: index for index, name in enumerate(header)})
        for line, row in rows.items():
            texts = ("" if row.get(name) is None else str(row[name]) for name in header)
            table.rows.append(Row(table, line, list(texts)))
        return table

    def decimal_mark(self, column: str) -> str | None:
        if column not in self._marks:
            # Where the comma is the decimal mark, spreadsheets separate cells with something else.
            usual = "." if self.separator == "," else None
            numeric = (name for name in self.columns if "shape" not in name.lower())
            index = self.columns[column]
            odd = filterfalse(_PLAIN.fullmatch, {row.cells[index] for row in self.rows})
            own = usual if usual and not any(map(cells.clean, odd)) else self._proven([column])
            self._marks[column] = own or usual or self._proven(list(numeric))
        return self._marks[column]

    def _proven(self, columns: list[str]) -> str | None:
        return cells.decimal_mark(row.text(column) for row in self.rows for column in columns)


@dataclass(eq=False)
class Row:
    """Its readers give None for a blank cell or an absent column, and raise for a bad cell.
    `damage` says why the cells cannot be matched with the header, if they cannot."""

    table: Table
    line: int
    cells: list[str]
    damage: str = ""

    @property
    def place(self) -> str:
        return f"{self.table.path}, row {self.line}"

    def check(self) -> None:
        if self.damage:
            raise InputError(self.damage)

    def text(self, column: str) -> str:
        index = self.table.columns.get(column)
        return "" if index is None else cells.clean(self.cells[index])

    def flag(self, column: str) -> bool | None:
        text = self.text(column)
        value = cells.flag(text)
        if text and value is None:
            raise InputError(f"{column} must be 1 or 0, or true or false, not {text!r}")
        return value

    def number(self, column: str) -> float | None:
        if (index := self.table.columns.get(column)) is None:
            return None
        if _PLAIN.fullmatch(self.cells[index]) and self.table.decimal_mark(column) == ".":
            return float(self.cells[index])
        text = self.text(column)
        return float(self._choose(column, cells.readings(text), "a number")) if text else None

    def integer(self, column: str) -> int | None:
        if not (text := self.text(column)):
            return None
        if text.isdecimal() and _PLAIN.fullmatch(text):
            return int(text)
        found = cells.readings(text)
        if len(set(found.values())) > 1 and self.table.decimal_mark(column) == "." and "." in text:
            del found[","]
        whole = {mark: value for mark, value in found.items() if value == int(value)}
        return int(self._choose(column, whole, "a whole number"))

    def _choose(self, column: str, found: Mapping[str, Decimal], expected: str) -> Decimal:
        text = self.text(column)
        if not found:
            raise InputError(f"{column} must be {expected}, not {text!r}")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if mark := self.table.decimal_mark(column):
            return found[mark]
        if "." in text and not any("," in row.text(column) for row in self.table.rows):
            return found["."]
        low, high = sorted(found.values())
        raise InputError(
            f"{column} is {text!r}, which may mean {low} or {high}; write it with a decimal point "
            "and no thousands separator"
        )


def read_table(
    path: Path, names: Mapping[str, Collection[str]], required: Collection[str]
) -> Table:
    """`names` has each column of interest with its other spellings. The header is the first row
    that has the `required` ones; what stands above it is a title."""
    [table] = read_in_parts(path, names, required, rows_per_part=None)
    return table


def read_in_parts(
    path: Path,
    names: Mapping[str, Collection[str]],
    required: Collection[str],
    rows_per_part: int | None = 5000,
) -> Iterator[Table]:
    """The same for a file of any length: tables with one header, and the next rows in each."""
    lines = _Lines(path)
    known = {column_key(x): name for name, others in names.items() for x in (*others, name)}
    separator, first = _find_header(path, lines.head, known, required)
    records = _records(path, islice(lines, first, None), separator, first)
    _, header = next(records)
    keys, columns = [column_key(heading) for heading in header], _columns(path, header, names)
    named = max(i for i, key in enumerate(keys) if key) + 1
    data = (each for each in records if _is_data(each[1], keys))
    part, count, short = list(islice(data, rows_per_part)), 0, 0
    if not part:
        raise InputError(f"{path} has a header, but no rows")
    while part:
        table = Table(path, separator, header, columns)
        table.rows = [Row(table, line, record) for line, record in part]
        count, short = count + len(part), short + sum(len(x) < named for _, x in part)
        part, last = list(islice(data, rows_per_part)), table.rows[-1]
        if not part and lines.is_cut and len(last.cells) < named and short == 1 < count:
            last.damage = "the file ends in the middle of this row"
        for row in table.rows:
            _fit_to_header(row)
        yield table
        table.rows = table.rows if rows_per_part is None else []  # they and it hold each other


class _Lines:
    """`head` is where the header may be. `is_cut` tells, at the end, that no line end came last."""

    def __init__(self, path: Path):
        self._rest = filter(None, (line.rstrip("\x1a") for line in read_lines(path)))
        self.head, self.is_cut, filled = list[str](), False, 0
        while filled < _LINES_BEFORE_HEADER and (line := next(self._rest, None)):
            self.head.append(line)
            filled += bool(line.strip())

    def __iter__(self) -> Iterator[str]:
        for line in chain(self.head, self._rest):
            self.is_cut = not line.endswith("\n")
            yield line + "\n" * self.is_cut


def _find_header(
    path: Path, lines: list[str], known: Mapping[str, str], required: Collection[str]
) -> tuple[str, int]:
    """The separator and the index of the line that name the most columns."""
    best: tuple[bool, int, str, int, set[str]] = (False, 0, ",", 0, set())
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            keys = map(column_key, line.split(separator))
            found = {known[key] for key in keys if key in known}
            score = found >= set(required), len(found)
            if score > best[:2]:
                best = (*score, separator, index, found)
    complete, _, separator, index, found = best
    if not any(line.strip() for line in lines):
        raise InputError(f"{path} is empty")
    if not complete:
        missing = " and ".join(repr(name) for name in required if name not in found)
        where = f"the header in row {index + 1} has" if found else "found no header, and"
        raise InputError(f"{path}: {where} no column {missing}")
    return separator, index


def _records(
    path: Path, lines: Iterable[str], separator: str, offset: int
) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    # A quote that is never closed would swallow all later rows, and this line with them.
    end = "\x00end"
    reader = csv.reader(chain(lines, [end]), delimiter=separator, skipinitialspace=True)
    while True:
        line = offset + reader.line_num + 1
        try:
            record = next(reader)
        except csv.Error:
            record = [f" {end}"]
        if record == [end]:
            return
        if record and record[-1].endswith(end):
            raise InputError(f"{path}, row {line}: a quote opens here and is never closed")
        yield line, record


def _is_data(record: list[str], keys: list[str]) -> bool:
    """As opposed to a blank row, a comment, a total, or the header or its units once more."""
    if all(map(_DECORATION.fullmatch, filter(None, map(cells.clean, record)))):
        return False
    if record[0].startswith("#") and len(record) != len(keys):
        return False
    texts = filter(None, map(cells.clean, record))
    if _TOTAL.fullmatch(next(texts)) and all(map(cells.readings, texts)):
        return False
    return any(column_key(cell) != key for cell, key in zip(record, keys, strict=False))


def _columns(path: Path, header: list[str], names: Mapping[str, Collection[str]]) -> dict[str, int]:
    """Of several spellings of a column, the earliest in `names` is taken."""
    keys, columns = [column_key(heading) for heading in header], {}
    for name, others in names.items():
        key = next((key for key in map(column_key, (name, *others)) if key in keys), None)
        if key is None:
            continue
        if keys.count(key) > 1:
            raise InputError(f"{path}: the header has the column {header[keys.index(key)]!r} twice")
        columns[name] = keys.index(key)
    return columns


def _fit_to_header(row: Row) -> None:
    width = len(row.table.header)
    if any(cell.strip() for cell in row.cells[width:]):
        row.damage = (
            f"the row has {len(row.cells)} cells and the header {width}; put quotes around a "
            f"value that contains {row.table.separator!r}"
        )
    row.cells = (row.cells + [""] * width)[:width]
