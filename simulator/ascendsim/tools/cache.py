"""Finished results on disk, so that an interrupted sweep resumes.

DiskCache keeps them as JSON in SQLite, so any number of sweeps may share a folder. It drops the
oldest when they pass a gigabyte. What cannot be read counts as absent.
"""

import hashlib
import os
import sysconfig
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from ascendsim.files import cache_folder

Record: TypeAlias = dict[str, Any]

_PACKAGE = Path(__file__).parents[1]
_WITHOUT_EFFECT = ("cli", "views", "soc_profiles")  # a profile is keyed by its values
_SOURCE = {".py", ".toml", ".h", ".hpp", ".inc", ".c", ".cpp", ".asc"}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def text_digest(text: bytes) -> str:
    return digest(text.replace(b"\r\n", b"\n"))


def file_digest(path: str | Path) -> str:
    try:
        return text_digest(Path(path).read_bytes())
    except OSError:
        return ""


@cache
def is_installed(file: str) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return in_packages or Path(file).is_relative_to(sysconfig.get_path("stdlib"))


@cache
def model_version(without: str = "") -> str:
    """Of the simulator's source, with its C++ headers and its tables, and of the library's kernels:
    a release number would miss an edit. `without` leaves out one more package."""
    parts = [x for x in sorted(_PACKAGE.iterdir()) if x.name not in (*_WITHOUT_EFFECT, without)]
    files = [x for part in parts for x in (sorted(part.rglob("*")) or [part])]
    return digest("".join(file_digest(x) for x in files if x.suffix in _SOURCE).encode())


class Cache:
    """`where` is a folder, True for the default one, or False for none. `trouble` says why
    results could not be kept, which does not stop a sweep."""

    def __init__(self, where: bool | str | os.PathLike[str]):
        self.trouble = ""
        self._folder: Path | None = None
        self._store: Any = None
        if where:
            parent = cache_folder() if isinstance(where, bool) else Path(where).absolute()
            self._folder = parent / "results"

    def get(self, key: str | None) -> Record | None:
        """Unless one of the files under the record's `sources` has changed since."""
        if key is None or (record := self._use(lambda x: x.get(model_version() + key))) is None:
            return None
        sources = record.get("sources", {})
        return record if all(file_digest(path) == x for path, x in sources.items()) else None

    def put(self, key: str | None, record: Record) -> None:
        if key is not None:
            self._use(lambda store: store.set(model_version() + key, record))

    def close(self) -> None:
        if self._store is not None:
            self._store.close()

    def _use(self, action: Callable[[Any], Record | None]) -> Record | None:
        if self._folder is None or self.trouble:
            return None
        import sqlite3

        import diskcache

        try:
            if self._store is None:
                self._store = diskcache.Cache(self._folder, disk=diskcache.JSONDisk)
            return action(self._store)
        except (zlib.error, ValueError):  # a damaged entry, which its next result replaces
            return None
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            cause = getattr(error, "strerror", error)
            self.trouble = f"Results are not being cached in {self._folder}: {cause}."
            return None
