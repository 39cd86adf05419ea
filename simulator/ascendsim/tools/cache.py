"""Finished results on disk, so that an interrupted sweep resumes.

An entry is one small file, written whole or not at all, so any number of sweeps may share a folder.
What cannot be read counts as absent.
"""

import hashlib
import json
import os
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from ascendsim.errors import InputError
from ascendsim.files import write_text

Record: TypeAlias = dict[str, Any]

_PACKAGE = Path(__file__).parents[1]
_WITHOUT_EFFECT = ("cli", "views", "soc_profiles")  # a profile is keyed by its values


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    try:
        return digest(Path(path).read_bytes().replace(b"\r\n", b"\n"))
    except OSError:
        return ""


@cache
def is_installed(file: str) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return in_packages or Path(file).is_relative_to(sysconfig.get_path("stdlib"))


@cache
def model_version(without: str = "") -> str:
    """Of the simulator's source and the library's kernels: a release number would miss an edit.
    `without` leaves out one more package."""
    parts = [x for x in sorted(_PACKAGE.iterdir()) if x.name not in (*_WITHOUT_EFFECT, without)]
    files = [x for part in parts for x in (sorted(part.rglob("*.py")) or [part])]
    return digest("".join(file_digest(x) for x in files if x.suffix == ".py").encode())


def default_folder() -> Path:
    if chosen := os.environ.get("ASCENDSIM_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()) / "ascendsim"


class Cache:
    """`where` is a folder, True for the default one, or False for none. `trouble` says why
    results could not be kept, which does not stop a sweep."""

    def __init__(self, where: bool | str | os.PathLike[str]):
        self.trouble = ""
        self._folder: Path | None = None
        if where:
            folder = default_folder() if isinstance(where, bool) else Path(where)
            self._folder = folder.absolute() / model_version()

    def get(self, key: str | None) -> Record | None:
        """Unless one of the files under the record's `sources` has changed since."""
        if self._folder is None or key is None:
            return None
        try:
            seal, text = (self._folder / key).read_text(encoding="utf-8").split("\n", 1)
        except (OSError, ValueError):
            return None
        if seal != digest((key + text).encode()):
            return None
        record: Record = json.loads(text)
        sources = record.get("sources", {})
        return record if all(file_digest(path) == x for path, x in sources.items()) else None

    def put(self, key: str | None, record: Record) -> None:
        if self._folder is None or key is None:
            return
        text = json.dumps(record)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_text(self._folder / key, f"{digest((key + text).encode())}\n{text}")
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", error)
            self.trouble = f"Results are not being cached in {self._folder.parent}: {cause}."
