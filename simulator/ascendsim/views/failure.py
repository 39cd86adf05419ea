"""How a script or a program went wrong outside its kernels."""

from typing import NamedTuple, Self

from ascendsim.errors import AscendsimError
from ascendsim.source import Location

_MOST_LINES = 8
_LIBRARY_FOLDERS = ("site-packages", "dist-packages", "<frozen")


class Failure(NamedTuple):
    """`locations` are the user's lines that led to it, innermost first."""

    title: str
    message: str
    locations: list[Location]

    @classmethod
    def of(cls, error: BaseException, lines: list[Location], name: str, launches: int) -> Self:
        """`name` raised the error on these lines, after so many launches."""
        match error:
            case KeyboardInterrupt():
                what, message = "was interrupted", ""
            case SystemExit(code=code):
                what, message = "failed", f"It exited with {code!r}."
            case AscendsimError():
                what, message = "failed", str(error)
            case _:
                what = "failed its own check" if isinstance(error, AssertionError) else "failed"
                message = f"{type(error).__name__}: {error}".strip().removesuffix(":")
        when = f"after launch {launches:,}" if launches else "before any launch"
        own = [x for x in lines if not any(folder in x.file for folder in _LIBRARY_FOLDERS)]
        return cls(f"{name} {what} {when}", message, (own or lines)[:_MOST_LINES])
