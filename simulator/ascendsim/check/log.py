"""The warnings of one launch. Repeats of a warning are counted, not listed.

A core runs ahead of simulated time, so what it warns of stays unlogged until it has let the engine
catch up. The log is thus in the order of simulated time, and tells of each bug's earliest case.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import TypeAlias

from ascendsim.errors import Finding, Kind
from ascendsim.source import Location

_Key: TypeAlias = tuple[Kind, tuple[Location, ...], str]
_Entry: TypeAlias = tuple[_Key, Finding]


class Warnings:
    def __init__(self, here: Callable[[], Location]):
        self.unlogged: list[_Entry] = []  # of the running core
        self._here = here
        self._first: dict[_Key, Finding] = {}
        self._counts: Counter[_Key] = Counter()
        self._retracted: set[str | _Key] = set()

    def add(self, kind: Kind, message: str, *locations: Location, subject: str = "") -> None:
        """Warnings are the same if kind, lines and `subject` are. No line means the user's."""
        locations = locations or (self._here(),)
        finding = Finding(kind, "warning", message, locations)
        self.unlogged.append((_key(kind, locations, subject), finding))

    def repeat(self, kind: Kind, *locations: Location, subject: str = "") -> bool:
        """Count a warning if it has been logged before, which saves wording it again."""
        key = _key(kind, locations, subject)
        if key in self._first:
            self.unlogged.append((key, self._first[key]))
        return key in self._first

    def retract(self, subject: str) -> None:
        """What the kernel did later shows that the warnings on this subject are wrong."""
        self._retracted.add(subject)

    def retract_one(self, kind: Kind, *locations: Location, subject: str = "") -> None:
        self._retracted.add(_key(kind, locations, subject))

    def take_unlogged(self) -> list[_Entry]:
        taken = self.unlogged.copy()
        self.unlogged.clear()
        return taken

    def log(self, entries: Iterable[_Entry]) -> None:
        for key, finding in entries:
            self._first.setdefault(key, finding)
            self._counts[key] += 1

    def findings(self) -> list[Finding]:
        self.log(self.take_unlogged())
        return [
            replace(first, count=self._counts[key])
            for key, first in self._first.items()
            if self._retracted.isdisjoint((key, key[2]))
        ]


def _key(kind: Kind, locations: tuple[Location, ...], subject: str) -> _Key:
    """A race is the same whichever of its two lines came first."""
    return kind, tuple(sorted(locations)) if kind is Kind.RACE else locations, subject


def refer(site: Location, origin: Location) -> str:
    """How a message that is given at `origin` names another line."""
    file = "line " if site.file == origin.file else f"{PurePath(site.file).name}:"
    return f"{file}{site.line}"
