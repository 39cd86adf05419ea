"""Runs each job in a process of its own, so that no script can disturb another, or the gate.

The processes are forked from a server that has imported the simulator, so each costs milliseconds.
A job's messages and output go to files, which outlive it however it ends.
"""

import multiprocessing
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Send: TypeAlias = Callable[[object], None]
Job: TypeAlias = Callable[[Send], None]

_KEPT_BYTES = 4000
_PRELOADED = ["ascendsim.cli", "ascendsim.tools.bench.measure"]


class Ending(NamedTuple):
    """`status` is negative if a signal ended the process. `output` is the end of what it wrote."""

    status: int
    messages: list[Any]
    output: str


def run_isolated(jobs: Sequence[Job], width: int) -> Generator[tuple[int, Ending], None, None]:
    """The index and the ending of each job as it ends. `width` of them run at once."""
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_forkserver_preload(_PRELOADED)
    waiting = list(enumerate(jobs))[::-1]
    running: dict[object, tuple[int, BaseProcess]] = {}
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
        try:
            while waiting or running:
                while waiting and len(running) < width:
                    index, job = waiting.pop()
                    own = Path(folder, str(index))
                    own.mkdir()
                    state = dict(os.environ), sys.dont_write_bytecode
                    process = context.Process(target=_work, args=(job, own, *state))
                    process.start()
                    running[process.sentinel] = index, process
                for sentinel in wait([process.sentinel for _, process in running.values()]):
                    index, process = running.pop(sentinel)
                    process.join()
                    yield index, _ending(process.exitcode or 0, Path(folder, str(index)))
        finally:
            for _, process in running.values():
                process.kill()
                process.join()


def _work(job: Job, folder: Path, environment: dict[str, str], no_bytecode: bool) -> None:
    """The server's environment and streams are those of its start, so they are replaced here."""
    os.environ.clear()
    os.environ.update(environment)
    sys.dont_write_bytecode = no_bytecode
    with Path(os.devnull).open() as nothing, (folder / "output").open("ab") as log:
        for number, file in enumerate([nothing, log, log]):
            os.dup2(file.fileno(), number)
    sys.stdout, sys.stderr = (
        os.fdopen(number, "w", 1, "utf-8", "backslashreplace", closefd=False) for number in (1, 2)
    )
    with (folder / "messages").open("wb", buffering=0) as messages:
        job(lambda message: pickle.dump(message, messages))


def _ending(status: int, folder: Path) -> Ending:
    messages, output = [], ""
    with suppress(OSError, EOFError, pickle.UnpicklingError), (folder / "messages").open("rb") as x:
        while True:
            messages.append(pickle.load(x))
    with suppress(OSError), (folder / "output").open("rb") as log:
        start = log.seek(max(log.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
        output = "..." * bool(start) + log.read().decode(errors="replace")
    return Ending(status, messages, output)
