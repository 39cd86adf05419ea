"""Which of the user's files the C++ that has run was built from, for tools that keep results."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_noted: ContextVar[dict[Path, bytes] | None] = ContextVar("compiled_files", default=None)


@contextmanager
def compiled_files() -> Iterator[dict[Path, bytes]]:
    """Collects the sources and headers of the builds that run inside the block. Each has the
    contents that were compiled, which for a build from before the block may be out of date."""
    files: dict[Path, bytes] = {}
    token = _noted.set(files)
    try:
        yield files
    finally:
        _noted.reset(token)
        note_files(files)


def note_files(files: Mapping[Path, bytes]) -> None:
    if (noted := _noted.get()) is not None:
        noted.update(files)
