"""Reading and writing the user's files: clear errors, and nothing lost."""

import io
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ascendsim.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"]
_PIECE_BYTES = 1 << 23
_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


def cache_folder() -> Path:
    """Where builds and results are kept: ASCENDSIM_CACHE, or the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ASCENDSIM_CACHE") or user_cache_path("ascendsim")).absolute()


def read_text(path: Path) -> str:
    """The text of a file as editors save it: UTF-8, UTF-16, GBK or Windows-1252."""
    return "".join(read_lines(path))


def read_lines(path: Path) -> Iterator[str]:
    """The same, line by line. Of a very large file, only one piece is in memory at a time."""
    newlines, unfinished = io.IncrementalNewlineDecoder(None, translate=True), ""
    for piece in _pieces(path):
        *lines, unfinished = (unfinished + newlines.decode(_decode(piece, path))).split("\n")
        yield from (f"{line}\n" for line in lines)
    yield from filter(None, [unfinished + newlines.decode("", final=True)])


def _pieces(path: Path) -> Iterator[bytes]:
    """Each but the last ends before a line feed, so that no character is cut in two."""
    try:
        with path.open("rb") as file:
            data = file.read(_PIECE_BYTES)
            while more := file.read(_PIECE_BYTES):
                end = max(data.rfind(b"\n"), 0)
                yield data[:end]
                data = data[end:] + more
            yield data
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _decode(data: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive, not text: save it as CSV")
    # Tables are mostly digits and punctuation, so they may be messy, and tell no language.
    tolerant: dict[str, Any] = {"threshold": 2, "language_threshold": 2, "enable_fallback": False}
    readings = from_bytes(data, steps=16, cp_isolation=_ENCODINGS, **tolerant)
    best = max(readings, key=lambda x: "utf_8" in x.could_be_from_charset, default=None)
    if best is None:
        raise InputError(f"{path} is not text that can be read: save it as UTF-8")
    return str(best)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path).replace("\N{NO-BREAK SPACE}", " "))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"will not write over {path}: it is an input of this command")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if str(path) not in ("-", *_STREAMS) and (path.is_file() or not path.exists()):
        check_writable(path, path.resolve().parent)


def check_writable(path: Path, folder: Path) -> None:
    """Only an attempt shows whether `folder` takes the new file `path`."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Write a file whole or not at all. A device or a named pipe is written in place."""
    parts = [text] if isinstance(text, str) else text
    try:
        if number := _STREAMS.get(str(path)):  # or a log that it is redirected to would be replaced
            with os.fdopen(number, "w", encoding="utf-8", closefd=False) as stream:
                stream.writelines(parts)
            return
        if path.exists() and not path.is_file():
            with path.open("w", encoding="utf-8") as stream:
                stream.writelines(parts)
            return
        target = path.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with partial.open("w", encoding="utf-8", newline="") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                file.writelines(parts)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
