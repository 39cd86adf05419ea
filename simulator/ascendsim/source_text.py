"""The text of the user's source files, as reports quote it."""

import linecache
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.files import read_text
from ascendsim.source import Location


def source_lines(file: str) -> Sequence[str]:
    """With their line ends. There are none if the file cannot be read.

    Python declares its encoding, and may have no file, as in a notebook. Any other source is read
    in the encodings that editors use, and again after an edit.
    """
    path = Path(file)
    try:
        if path.suffix != ".py" and path.is_file():
            status = path.stat()
            return _lines(path, status.st_mtime_ns, status.st_size)
    except (OSError, InputError):
        return ()
    return linecache.getlines(file)


def line_text(site: Location) -> str:
    lines = source_lines(site.file)
    return lines[site.line - 1] if 1 <= site.line <= len(lines) else ""


@lru_cache(maxsize=64)
def _lines(path: Path, *version: int) -> Sequence[str]:
    # `splitlines` would also break at a form feed, where a compiler does not.
    return [f"{line}\n" for line in read_text(path).removesuffix("\n").split("\n")]
