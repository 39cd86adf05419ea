"""One line that says how far a long launch has come."""

import time
from typing import IO

from ascendsim.core.context import Progress
from ascendsim.views.text import printable

_QUIET_SECONDS = 1.0
_INTERVAL_SECONDS = 0.2


class ProgressLine:
    """Drawn by the simulating thread itself, so it never writes into a debugger's prompt."""

    def __init__(self, terminal: IO[str], columns: int):
        self._terminal = terminal
        self._columns = columns
        self._next: float | None = None
        self._shown = False

    def __call__(self, progress: Progress | None) -> None:
        now = time.monotonic()
        if progress is None:
            self._draw("")
            self._next = None
        elif self._next is None:
            self._next = now + _QUIET_SECONDS
        elif now >= self._next:
            self._next = now + _INTERVAL_SECONDS
            self._draw(_text(progress))

    def _draw(self, text: str) -> None:
        if text or self._shown:
            self._terminal.write(f"\r{text[: self._columns - 1]}\x1b[K")
            self._terminal.flush()
        self._shown = bool(text)


def _text(progress: Progress) -> str:
    kernel = printable(progress.kernel)
    if progress.advising:
        return f"trying changes to {kernel} (Ctrl-C stops, --no-explain skips this)"
    return (
        f"simulating {kernel}: cycle {progress.cycle:,}, "
        f"{progress.blocks_done} of {progress.blocks} blocks done (Ctrl-C stops)"
    )
