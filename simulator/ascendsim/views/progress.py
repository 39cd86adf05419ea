"""One line that says how far a long launch has come."""

import math
import time
from typing import IO

from ascendsim.core.context import Progress
from ascendsim.views.text import printable

_QUIET_SECONDS = 1.0
_INTERVAL_SECONDS = 0.2
_WARM_UP_SECONDS = 3.0  # the first instructions of a launch are the slowest
_NOTABLE_SECONDS = 30


class ProgressLine:
    """Drawn by the simulating thread itself, so it never writes into a debugger's prompt.

    A stream that is no terminal gets only one line, if a launch is known to take long.
    """

    def __init__(self, stream: IO[str], columns: int):
        self._terminal = stream
        self._is_terminal = stream.isatty()
        self._columns = columns
        self._began: float | None = None
        self._next = 0.0
        self._pace: tuple[float, int] | None = None  # a time, and the instructions by then
        self._shown = False

    def __call__(self, progress: Progress | None) -> None:
        now = time.monotonic()
        if progress is None:
            self._draw("")
            self._began = self._pace = None
        elif self._began is None:
            self._began, self._next = now, now + _QUIET_SECONDS
        elif now >= self._next:
            self._next = now + _INTERVAL_SECONDS
            left = self._seconds_left(progress, now - self._began)
            if self._is_terminal:
                self._draw(_text(progress, left))
            elif left > _NOTABLE_SECONDS:
                print(
                    f"simulating {printable(progress.kernel)}: {_left(left)}", file=self._terminal
                )
                self._next = math.inf

    def _seconds_left(self, progress: Progress, seconds: float) -> float:
        """0 while it is not known."""
        if seconds < _WARM_UP_SECONDS:
            return 0
        then, before = self._pace = self._pace or (seconds, progress.instructions)
        if seconds < then + _WARM_UP_SECONDS or progress.instructions == before:
            return 0
        to_do = max(progress.expected_instructions - progress.instructions, 0)
        return to_do * (seconds - then) / (progress.instructions - before)

    def _draw(self, text: str) -> None:
        if text or self._shown:
            self._terminal.write(f"\r{text[: self._columns - 1]}\x1b[K")
            self._terminal.flush()
        self._shown = bool(text)


def _text(progress: Progress, seconds_left: float) -> str:
    kernel = printable(progress.kernel)
    if progress.advising:
        return f"trying changes to {kernel} (Ctrl-C stops, --no-explain skips this)"
    done = f"{progress.blocks_done} of {progress.blocks} blocks done"
    how_far = _left(seconds_left) if seconds_left else done
    return f"simulating {kernel}: cycle {progress.cycle:,}, {how_far} (Ctrl-C stops)"


def _left(seconds: float) -> str:
    return f"about {seconds / 60:.0f} min left" if seconds > 90 else f"about {seconds:.0f} s left"
