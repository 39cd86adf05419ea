"""The wording of a race: who touches which bytes, what the device would do, and the cure."""

from typing import NamedTuple

from ascendsim.check.log import Warnings, refer
from ascendsim.check.order import Access
from ascendsim.check.shapes import Shape
from ascendsim.errors import Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Space

_ACROSS_CORES = (
    "Order the two with sync_all or a cross-core flag on the earlier one's pipe, or give each "
    "block bytes of its own"
)
# What happens, by whether the later and the earlier access write.
_STORIES = {
    (False, True): ("reads what", "writing", "it may get the old bytes"),
    (True, False): ("overwrites what", "reading", "the earlier read may get the new bytes"),
    (True, True): ("writes what", "writing", "either value may remain"),
}


class Side(NamedTuple):
    """One of the two operands in a race."""

    access: Access
    shape: Shape
    writes: bool


class Races:
    def __init__(self, warnings: Warnings):
        self._warnings = warnings
        self._last: Access | None = None
        self._told: set[object] = set()

    def report(self, memory: str, later: Side, earlier: Side) -> None:
        if not self.is_news(later.access, earlier.access):
            return
        verb, doing, outcome = _STORIES[later.writes, earlier.writes]
        one, other = introduce(later.access, earlier.access)
        where = describe_bytes(memory, later.shape.shared_runs(earlier.shape))
        self.tell(
            f"{where}: {one} {verb} {other} may still be {doing}, so on a device {outcome}. "
            f"{_cure(earlier, later)}",
            later.access,
            earlier.access,
        )

    def is_news(self, later: Access, earlier: Access) -> bool:
        """Count a race between two known lines, once for each instruction. False if it is one."""
        if later is not self._last:
            self._last, self._told = later, set()
        if earlier.site in self._told:
            return False
        self._told.add(earlier.site)
        return not self._warnings.repeat(Kind.RACE, later.site, earlier.site)

    def tell(self, message: str, later: Access, earlier: Access) -> None:
        self._warnings.add(Kind.RACE, message, later.site, earlier.site)


def introduce(later: Access, earlier: Access) -> tuple[str, str]:
    """Both instructions by name and pipe, and by block and core if those differ."""
    one, other = later.pipe.name, earlier.pipe.name
    if later.actor is not earlier.actor:
        one += f" of block {later.actor.block} on {later.actor.core}"
        other += f" of block {earlier.actor.block} on {earlier.actor.core}"
    return f"{later.name} ({one})", f"{earlier.name} ({other}, {refer(earlier.site, later.site)})"


def describe_bytes(memory: str, runs: list[tuple[int, int]]) -> str:
    first, end = runs[0][0], runs[-1][1]
    count = sum(stop - start for start, stop in runs)
    some = "bytes" if count == end - first else f"{count} of the bytes"
    return f"{some} {first} to {end - 1} of {memory}"


def _cure(earlier: Side, later: Side) -> str:
    in_gm = later.shape.footprint.base.space is Space.GM
    if earlier.access.actor is not later.access.actor:
        tail = ": data_copy_pad stores an exact length" if later.writes and earlier.writes else ""
        return _ACROSS_CORES + tail * in_gm
    src, dst = earlier.access.pipe, later.access.pipe
    if src is dst:
        cure = f"Instructions of one pipe overlap: put pipe_barrier(PIPE_{src.name}) between them"
        if earlier.writes and later.writes and earlier.access.site == later.access.site:
            cure += ". If both are matrices of one call, give them a larger stride"
        return cure
    flags = f"Put set_flag and wait_flag of {src.name}_{dst.name} between them"
    if in_gm or Pipe.S in (src, dst):
        return flags
    return f"{flags}, or use a queue that does: a queue's flags depend on its position alone"
