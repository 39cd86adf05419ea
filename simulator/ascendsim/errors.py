"""Findings about a kernel, and the exceptions that reach the user."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal

from ascendsim.source import UNKNOWN, Location


class Kind(StrEnum):
    """What went wrong. The kind alone decides the severity."""

    # Errors: the device would trap, hang or not compile, so the launch stops.
    ALIGNMENT = "alignment"
    CAPACITY = "capacity"
    DEADLOCK = "deadlock"
    LIMIT = "limit"
    TILING = "tiling"
    UNSUPPORTED = "unsupported"
    USAGE = "usage"
    # Warnings: the device would carry on in silence, so the launch finishes.
    BOUNDS = "bounds"
    FLAG = "flag"
    LAUNCH = "launch"
    LEFTOVER = "leftover"
    OVERFLOW = "overflow"
    OVERLAP = "overlap"
    PADDING = "padding"
    PORTABILITY = "portability"
    QUEUE = "queue"
    RACE = "race"
    STATE = "state"
    TRUNCATED_COPY = "truncated_copy"
    UNINITIALISED = "uninitialised"


WARNINGS = tuple(Kind)[tuple(Kind).index(Kind.BOUNDS) :]


@dataclass(frozen=True, slots=True)
class Finding:
    """A bug in a kernel. `count` is how often it happened; the message tells of the first time.

    A warning that the user has accepted is `allowed`, and fails nothing.
    """

    kind: Kind
    severity: Literal["error", "warning"]
    message: str
    locations: tuple[Location, ...]
    count: int = 1
    allowed: bool = False

    @property
    def label(self) -> str:
        return f"{'allowed ' * self.allowed}{self.severity}: {self.kind}"

    def __str__(self) -> str:
        where = f"{self.locations[0]}: " if self.locations else ""
        return f"{where}{self.label}: {self.message}"


class AscendsimError(Exception):
    """Base of every error that reports a mistake of the user's, as opposed to one of ours."""


class InputError(AscendsimError, ValueError):
    """An argument or a file cannot be used: an unknown chip, a broken profile, a bad size."""


class KernelError(AscendsimError):
    """A kernel cannot go on. Without `locations`, whoever called the API gives it its line."""

    def __init__(self, kind: Kind, message: str, locations: Iterable[Location] | None = None):
        self.finding = Finding(kind, "error", message, ())
        self._is_placed = False
        if locations is not None:
            self.place(*locations)

    def place(self, *locations: Location) -> None:
        """Say where it happened, unless that has been said."""
        if not self._is_placed:
            known = tuple(each for each in locations if each != UNKNOWN)
            self.finding, self._is_placed = replace(self.finding, locations=known), True

    def respell(self, spell: Callable[[str], str]) -> None:
        """Put the names in its message into the kernel's language."""
        self.finding = replace(self.finding, message=spell(self.finding.message))

    def __str__(self) -> str:
        return str(self.finding)

    def __reduce__(self) -> tuple[Any, ...]:
        finding = self.finding
        return KernelError, (finding.kind, finding.message, finding.locations), vars(self)


class MissingApiError(KernelError, AttributeError):
    """A name that the simulator lacks. It is an AttributeError too, so that `hasattr` works."""

    def __init__(self, owner: str, name: str, known: Iterable[str]):
        public = (other for other in known if not other.startswith("_"))
        message = f"ascendsim has no {owner}.{name}{did_you_mean(name, public, cutoff=0.8)}"
        super().__init__(Kind.UNSUPPORTED, message)


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of a message that suggests the nearest choice, or nothing if none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return f"; did you mean {by_lower[nearest[0]]}?" if nearest else ""
