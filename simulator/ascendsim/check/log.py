"""The warnings of one launch. Repeats of a warning are counted, not listed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

from ascendsim.errors import Finding, Kind
from ascendsim.source import Location


class Warnings:
    def __init__(self, here: Callable[[], Location]):
        self._here = here
        self._first: dict[tuple[Kind, tuple[Location, ...], str], Finding] = {}
        self._counts: Counter[tuple[Kind, tuple[Location, ...], str]] = Counter()

    def add(self, kind: Kind, message: str, *locations: Location, subject: str = "") -> None:
        """Warnings are the same if kind, lines and `subject` are. No line means the user's."""
        locations = locations or (self._here(),)
        key = (kind, locations, subject)
        self._first.setdefault(key, Finding(kind, "warning", message, locations))
        self._counts[key] += 1

    def repeat(self, kind: Kind, *locations: Location, subject: str = "") -> bool:
        """Count a warning if it has been given before, which saves wording it again."""
        key = (kind, locations, subject)
        if key in self._first:
            self._counts[key] += 1
        return key in self._first

    def findings(self) -> list[Finding]:
        return [replace(first, count=self._counts[key]) for key, first in self._first.items()]


def refer(site: Location, origin: Location) -> str:
    """How a message that is given at `origin` names another line."""
    file = "line " if site.file == origin.file else f"{PurePath(site.file).name}:"
    return f"{file}{site.line}"
