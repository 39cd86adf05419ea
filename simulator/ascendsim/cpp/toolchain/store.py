"""The cache of builds: folders that are named by their inputs, and appear whole or not at all."""

import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.files import cache_folder

_KEPT_ENTRIES = 200  # of about 5 MB each; more only while they are less than a day old
_DAY_SECONDS = 86400
_PATIENCE_SECONDS = 5


def folder() -> Path:
    return Path(os.environ.get("ASCENDSIM_BUILD_CACHE") or cache_folder() / "cpp").absolute()


def digest(parts: Iterable[str | bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        whole.update(len(data).to_bytes(8, "little") + data)
    return whole.hexdigest()[:24]


def entry(kind: str, inputs: Iterable[str | bytes], make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills for these inputs. Of parallel runs, one makes it."""
    path = folder() / f"{kind}-{digest(inputs)}"
    if path.is_dir():
        with suppress(OSError):
            path.touch()
        return path
    lock = path.with_suffix(".lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held = lock.open("w")
    except OSError as error:
        message = f"cannot keep builds in {path.parent}: {error.strerror}. Set ASCENDSIM_CACHE"
        raise InputError(message) from None
    with held, tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        fcntl.flock(held, fcntl.LOCK_EX)
        try:
            if not path.is_dir():
                (work := Path(scratch) / "work").mkdir()
                make(work)
                with suppress(OSError):  # another run has made it, after an attempt that failed
                    work.rename(path)
        finally:
            lock.unlink(missing_ok=True)
    _evict(path.parent)
    return path


def _evict(cache: Path) -> None:
    with suppress(OSError):  # another run is at it too
        entries = sorted((each.stat().st_mtime, each) for each in cache.glob("*-" + "?" * 24))
        for used, each in entries[:-_KEPT_ENTRIES]:
            if used < time.time() - _DAY_SECONDS:
                shutil.rmtree(each)


@contextmanager
def saying(what: str) -> Iterator[None]:
    """Tell the user what is going on, if it takes long."""
    timer = threading.Timer(_PATIENCE_SECONDS, print, [f"ascendsim: {what}"], {"file": sys.stderr})
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
