"""Positions in the user's source.

A front end finds a Python position by walking out of the simulator's own frames. The layers below
it use the position that it gave the core.
"""

import os
import sys
from collections.abc import Iterable
from functools import cache
from traceback import walk_tb
from types import CodeType, FrameType, TracebackType
from typing import NamedTuple, TypeAlias


class Location(NamedTuple):
    """A line of a source file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Called(Location):
    """A line with the calls that led to it, innermost first. It equals the plain location."""

    callers: tuple[Location, ...] = ()

    @classmethod
    def within(cls, location: Location, callers: Iterable[Location]) -> "Called":
        called = cls(*location)
        called.callers = tuple(callers)
        return called


def callers_of(site: Location) -> tuple[Location, ...]:
    return site.callers if isinstance(site, Called) else ()


def way_out(site: Location) -> list[Location]:
    """Its callers in short: the innermost one in each other file."""
    first: dict[str, Location] = {}
    for each in callers_of(site):
        first.setdefault(each.file, each)
    return [each for file, each in first.items() if file != site.file]


UNKNOWN = Location("<unknown>", 0)
_LIBRARIES = sys.stdlib_module_names | {"numpy", "simpy"}

# Keyed by id(code) and f_lasti: hashing a code object, or reading f_lineno, costs ten times as
# much. Each entry keeps its code object alive, so that the id is never reused.
_Code: TypeAlias = tuple[CodeType, dict[int, Location] | None]  # None for the simulator's own
_codes: dict[int, _Code] = {}


@cache
def is_simulator(module: str) -> bool:
    """Whether a module is the simulator itself. The shipped kernels count as the user's code."""
    package, _, rest = module.partition(".")
    return package == "ascendsim" and not rest.startswith("kernels")


def caller() -> Location:
    """The innermost line on the stack that is not the simulator's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        lines = (_codes.get(id(code)) or _note_code(frame))[1]
        if lines is None:
            frame = frame.f_back
        elif (location := lines.get(frame.f_lasti)) is not None:
            return location
        else:
            lines[frame.f_lasti] = Location(code.co_filename, frame.f_lineno)
    return UNKNOWN


def _note_code(frame: FrameType) -> _Code:
    is_ours = is_simulator(frame.f_globals.get("__name__", ""))
    return _codes.setdefault(id(frame.f_code), (frame.f_code, None if is_ours else {}))


def user_traceback(traceback: TracebackType | None) -> TracebackType | None:
    """The traceback without the frames of the simulator and of the libraries that it calls.

    Set the environment variable ASCENDSIM_DEBUG to keep them.
    """
    if os.environ.get("ASCENDSIM_DEBUG"):
        return traceback
    kept, is_ours = [], False
    while traceback is not None:
        module = traceback.tb_frame.f_globals.get("__name__", "")
        is_ours = is_simulator(module) or (is_ours and module.partition(".")[0] in _LIBRARIES)
        if not is_ours:
            kept.append(traceback)
        traceback = traceback.tb_next
    result = None
    for entry in reversed(kept):
        result = TracebackType(result, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return result


def user_lines(traceback: TracebackType | None) -> list[Location]:
    """Innermost first."""
    entries = walk_tb(user_traceback(traceback))
    return [Location(frame.f_code.co_filename, line) for frame, line in entries][::-1]


def last_user_line(traceback: TracebackType | None) -> tuple[Location, ...]:
    return tuple(user_lines(traceback)[:1])
