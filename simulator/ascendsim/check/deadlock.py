"""Explains a launch in which no pipe can move."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ascendsim.check.checker import LaunchChecker
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Pipe
from ascendsim.source import Location

_RULE = "Every wait needs a set of the same event and id that does not depend on it"


class Blocked(NamedTuple):
    """A pipe that will never go on. `cause` is false if it is only stuck behind another."""

    core: str
    pipe: Pipe
    waits_for: str
    site: Location
    cause: bool


class DeadlockError(KernelError):
    """One line for each blocked pipe, with cores that are stuck alike on the same line."""

    def __init__(self, blocked: Iterable[Blocked]):
        self.blocked = sorted(blocked, key=lambda entry: not entry.cause)
        cores: dict[tuple[Pipe, str, Location], list[str]] = {}
        for entry in self.blocked:
            cores.setdefault((entry.pipe, entry.waits_for, entry.site), []).append(entry.core)
        lines = ["no pipe can continue, so the device would hang until its timeout"]
        for (pipe, waits_for, site), names in cores.items():
            lines.append(f"  {pipe.name} of {_some(names)} waits for {waits_for} at {site}")
        self._lines = lines
        super().__init__(
            Kind.DEADLOCK, "\n".join([*lines, _RULE]), dict.fromkeys(key[2] for key in cores)
        )

    def explain(self, reasons: Iterable[str]) -> None:
        lines = [*self._lines, *dict.fromkeys(reasons), _RULE]
        self.finding = replace(self.finding, message="\n".join(lines))


def deadlock(blocked: Iterable[Blocked]) -> KernelError:
    return DeadlockError(blocked)


def hints(blocked: Sequence[Blocked], checker: LaunchChecker) -> Iterator[str]:
    """Why the waits are not met, as far as the flags and signals so far tell."""
    stuck = {entry.core for entry in blocked}
    for core in checker.cores:
        held = core.sequencer.held
        for backlog in held.values():
            for flag in backlog[0][0].waits:
                if not core.order.raised[flag] and flag.id < FIRST_PRIVATE_ID:
                    behind = [at for each, at in held.get(flag.src, ()) if flag in each.sets]
                    spare = {x: sets[0][1] for x, sets in core.order.raised.items() if sets}
                    yield _why_unset(flag, behind, spare)
    for channel, missing in checker.mail.incomplete():
        names = [checker.cores[number].name for number in missing]
        fate = "did not get there" if stuck.issuperset(names) else "ended without doing so"
        count = len(channel.senders)
        yield f"Of the {count} cores that must set {channel.name}, {_some(names)} {fate}"
    for number, counter in checker.mail.unread():
        name = checker.cores[number].name
        for entry in blocked:
            if entry.core == name and entry.cause and _is_slip(entry.waits_for, counter):
                yield (
                    f"{name} waits for a flag that is not set, but {counter} is set: is the id or "
                    "the mode wrong?"
                )


def _is_slip(awaited: str, counter: str) -> bool:
    return awaited != counter and all(x.startswith("cross-core") for x in (awaited, counter))


def _why_unset(flag: Flag, behind: list[Location], spare: dict[Flag, Location]) -> str:
    if behind:
        return f"The set of {flag} at {behind[0]} is itself behind a wait on {flag.src.name}"
    for other, site in spare.items():
        if other.id < FIRST_PRIVATE_ID and {other.src, other.dst} == {flag.src, flag.dst}:
            slip = "id" if other.src is flag.src else "direction"
            return f"Nothing sets {flag}, but {site} sets {other}: is the {slip} wrong?"
    return f"Nothing has set {flag}"


def _some(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
