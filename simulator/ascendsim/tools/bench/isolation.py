"""Lets one process run script after script, each as if it had the process to itself.

A process for each would cost more than most cases do.
"""

import contextlib
import importlib
import linecache
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from ascendsim.tools.cache import is_installed

_KEPT_BYTES = 4000


@contextmanager
def isolated(folder: Path) -> Iterator[Callable[[], str]]:
    """Work in `folder`. Gives a function that returns the end of what has been printed."""
    linecache.checkcache()
    importlib.invalidate_caches()
    with ExitStack() as undo:
        undo.enter_context(contextlib.chdir(folder))
        undo.enter_context(warnings.catch_warnings())
        undo.callback(_restore_environment, dict(os.environ))
        undo.callback(_forget_modules, set(sys.modules))
        undo.enter_context(_exit_as_exception())
        log = undo.enter_context(tempfile.TemporaryFile())
        undo.enter_context(_stream("stdin", 0, undo.enter_context(Path(os.devnull).open("rb"))))
        undo.enter_context(_stream("stdout", 1, log))
        undo.enter_context(_stream("stderr", 2, log))
        yield lambda: _tail(log)


def _restore_environment(saved: dict[str, str]) -> None:
    if os.environ != saved:
        os.environ.clear()
        os.environ.update(saved)


def _forget_modules(before: set[str]) -> None:
    """The next script may have a `utils` of its own. Compiled code cannot be loaded twice."""
    files = {
        name: getattr(module, "__dict__", {}).get("__file__") or ""
        for name, module in list(sys.modules.items())
        if name not in before
    }
    kept = {"ascendsim", *sys.stdlib_module_names} | {
        name.partition(".")[0]
        for name, file in files.items()
        if file and (is_installed(file) or not file.endswith(".py"))
    }
    for name, file in files.items():
        package, _, child = name.rpartition(".")
        if name.partition(".")[0] not in kept and (file or hasattr(sys.modules[name], "__path__")):
            del sys.modules[name]
            if package in before:  # or `from package import child` would still find it
                vars(sys.modules[package]).pop(child, None)


@contextmanager
def _exit_as_exception() -> Iterator[None]:
    """A script's `os._exit(0)` would end the whole gate, and as a success."""
    leave, here = os._exit, (os.getpid(), threading.get_ident())

    def leave_script(status: int) -> None:
        if (os.getpid(), threading.get_ident()) == here:
            raise SystemExit(status)
        leave(status)

    vars(os)["_exit"] = leave_script
    try:
        yield
    finally:
        vars(os)["_exit"] = leave


@contextmanager
def _stream(name: str, number: int, file: IO[bytes]) -> Iterator[None]:
    """The descriptor too, for child processes and compiled code."""
    stream = getattr(sys, name)
    if number:
        stream.flush()
    saved = os.dup(number)
    os.dup2(file.fileno(), number)
    # It stays open, as a logging handler may outlive the script.
    own = os.fdopen(number, "w" if number else "r", 1, "utf-8", "backslashreplace", closefd=False)
    setattr(sys, name, own)
    try:
        yield
    finally:
        _flush(own)
        setattr(sys, name, stream)
        os.dup2(saved, number)
        os.close(saved)


def _flush(stream: IO[str]) -> None:
    with contextlib.suppress(ValueError, AttributeError):  # the script closed or replaced it
        stream.flush()


def _tail(log: IO[bytes]) -> str:
    _flush(sys.stdout)
    _flush(sys.stderr)
    start = log.seek(max(log.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
    return "..." * bool(start) + log.read().decode(errors="replace")
