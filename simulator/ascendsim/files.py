"""Reading and writing the user's files: clear errors, and nothing lost."""

import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ascendsim.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "gb18030", "cp1252"]
_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


def cache_folder() -> Path:
    """Where builds and results are kept: ASCENDSIM_CACHE, or the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("ASCENDSIM_CACHE") or user_cache_path("ascendsim")).absolute()


def read_text(path: Path) -> str:
    """The text of a file as editors save it: UTF-8, UTF-16, GBK or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive, not text: save it as CSV")
    # Tables are mostly digits and punctuation, so they may be messy, and tell no language.
    tolerant: dict[str, Any] = {"threshold": 2, "language_threshold": 2, "enable_fallback": False}
    readings = from_bytes(data, steps=16, cp_isolation=_ENCODINGS, **tolerant)
    best = max(readings, key=lambda x: "utf_8" in x.could_be_from_charset, default=None)
    if best is None:
        raise InputError(f"{path} is not text that can be read: save it as UTF-8")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")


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


def write_text(path: Path, text: str) -> None:
    """Write a file whole or not at all. A device or a named pipe is written in place."""
    try:
        if number := _STREAMS.get(str(path)):  # or a log that it is redirected to would be replaced
            with os.fdopen(number, "w", encoding="utf-8", closefd=False) as stream:
                stream.write(text)
            return
        if path.exists() and not path.is_file():
            path.write_text(text, encoding="utf-8")
            return
        target = path.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with partial.open("w", encoding="utf-8", newline="") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                file.write(text)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
