"""Explains a launch in which no pipe can move."""

from collections.abc import Iterable
from typing import NamedTuple

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.source import Location


class Blocked(NamedTuple):
    """A pipe that will never go on. `cause` is false if it is only stuck behind another."""

    core: str
    pipe: Pipe
    waits_for: str
    site: Location
    cause: bool


def deadlock(blocked: Iterable[Blocked]) -> KernelError:
    """One line for each blocked pipe, with cores that are stuck alike on the same line."""
    cores: dict[tuple[Pipe, str, Location], list[str]] = {}
    for entry in sorted(blocked, key=lambda entry: not entry.cause):
        cores.setdefault((entry.pipe, entry.waits_for, entry.site), []).append(entry.core)
    lines = ["no pipe can go on, so the device would hang until its timeout"]
    for (pipe, waits_for, site), names in cores.items():
        where = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        lines.append(f"  {pipe.name} of {where} waits for {waits_for} at {site}")
    lines.append("Every wait needs a set of the same event and id that does not depend on it")
    return KernelError(Kind.DEADLOCK, "\n".join(lines), dict.fromkeys(key[2] for key in cores))
