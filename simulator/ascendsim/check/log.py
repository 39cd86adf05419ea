"""The warnings of one launch. Repeats of a warning are counted, not listed."""

from collections import Counter
from dataclasses import replace

from ascendsim.errors import Finding, Kind
from ascendsim.source import Location, caller


class Warnings:
    def __init__(self) -> None:
        self._first: dict[tuple[Kind, tuple[Location, ...], str], Finding] = {}
        self._counts: Counter[tuple[Kind, tuple[Location, ...], str]] = Counter()

    def add(self, kind: Kind, message: str, *locations: Location, subject: str = "") -> None:
        """Warnings are the same if kind, lines and `subject` are. No line means the user's."""
        locations = locations or (caller(),)
        key = (kind, locations, subject)
        self._first.setdefault(key, Finding(kind, "warning", message, locations))
        self._counts[key] += 1

    def findings(self) -> list[Finding]:
        return [replace(first, count=self._counts[key]) for key, first in self._first.items()]
