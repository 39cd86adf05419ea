"""Writes CSV that a spreadsheet shows as it is."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascendsim.files import write_text
from ascendsim.tools.tables.cells import readings
from ascendsim.views.text import printable


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Commas and UTF-8, whole or not at all. The path `-` is standard output."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_cell, row) for row in [header, *rows])
    text = buffer.getvalue()
    if str(path) == "-":
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    else:  # without the mark, Excel takes UTF-8 for the local code page
        write_text(path, text if text.isascii() else f"\ufeff{text}")


def _cell(value: object) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
    bare = text.strip()
    is_formula = bare.startswith(("=", "+", "-", "@")) and len(bare) > 1 and not readings(bare)
    return f"'{text}" if is_formula else text
