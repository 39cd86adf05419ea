"""A change to a kernel, as the recording that the changed kernel would give."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from ascendsim.explain.buffers import Buffer, BufferMap
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Footprint, Region, Space, capacity_bytes
from ascendsim.isa.vector import VectorCall, Workload
from ascendsim.report.model import Launch
from ascendsim.soc import Soc
from ascendsim.source import Location, way_out
from ascendsim.timing.pricing import price
from ascendsim.timing.recording import Recording
from ascendsim.timing.steps import SET, WAIT, Step

NEW_LAYOUT = "all other code that uses this data changes to its new layout"


class Change(NamedTuple):
    """Of changes with the same `kind` and `sites`, only the best is reported.

    `pipe` is the one whose own time it cuts. An `ideal` is more than a real kernel can reach.
    A change keeps the kernel's values, or `assumes` says on what condition it does.
    """

    kind: str
    text: str
    sites: Sequence[Location]
    recording: Recording
    pipe: Pipe | None = None
    ideal: bool = False
    assumes: str = ""


@dataclass(frozen=True)
class Subject:
    """The launch that advice is sought for."""

    launch: Launch
    recording: Recording

    @property
    def soc(self) -> Soc:
        return self.recording.soc

    @cached_property
    def buffers(self) -> BufferMap:
        return BufferMap(self.recording, self.launch.dialect)

    def free_bytes(self, space: Space) -> int:
        return capacity_bytes(space, self.soc) - self.buffers.used_bytes(space)

    def with_streams(self, edit: Callable[[list[Step]], list[Step]]) -> Recording:
        streams = [each._replace(steps=edit(each.steps)) for each in self.recording.streams]
        return Recording(self.soc, streams, self.recording.left)

    def with_instructions(self, edit: Callable[[Step], Instruction | None]) -> Recording:
        """Every step that does work gets the instruction that `edit` gives for it, if any."""
        edited = {
            step: self.repriced(step, instruction)
            for step in self.recording.distinct_steps
            if step.is_work and (instruction := edit(step)) is not None
        }
        return self.with_streams(lambda steps: [edited.get(step, step) for step in steps])

    def repriced(self, step: Step, instruction: Instruction) -> Step:
        """The work of another instruction in this step's place, issued at the same cost."""
        work = next(
            x for x in price(instruction, Pipe(step.pipe), step.site, self.soc) if x.is_work
        )
        if step.pipe == Pipe.V and step.latency <= 0:  # a count form stays one
            cycles = work.cycles + work.latency - step.latency
            work = replace(work, cycles=cycles, latency=step.latency)
        return replace(work, issue_cycles=step.issue_cycles, instruction=instruction)


@dataclass(slots=True)
class Reworked(VectorCall):
    """A vector call known only by what its time depends on."""

    changed: Workload

    @property
    def workload(self) -> Workload:
        return self.changed


def is_store(step: Step) -> bool:
    return step.transfer is not None and step.transfer.is_write


def gm_side(step: Step) -> Region:
    assert step.transfer is not None
    return step.transfer.region


def scalar_reads(steps: Iterable[Step]) -> set[Location]:
    """The lines on which the scalar unit reads a value. What it does with it is not recorded."""
    return {x.site for x in steps if x.pipe == Pipe.S and x.instruction and x.instruction.reads}


def meet(one: Footprint, other: Footprint) -> bool:
    """Whether the spans overlap, from the first byte to the last."""
    return (
        (one.base.space, one.base.allocation) == (other.base.space, other.base.allocation)
        and one.base.address < other.end
        and other.base.address < one.end
    )


def is_dead(data: Footprint, steps: list[Step], after: int) -> bool:
    """Whether nothing reads what these bytes hold after a step."""
    for i in range(after + 1, len(steps)):
        if (instruction := steps[i].instruction) is not None:
            if any(meet(data, each) for each in instruction.reads):
                return False
            if any(meet(data, each) and _covers(each, data) for each in instruction.writes):
                return True
    return True


def _covers(one: Footprint, other: Footprint) -> bool:
    is_around = one.base.address <= other.base.address and other.end <= one.end
    return is_around and one.size_bytes >= other.size_bytes


def without_orphans(steps: list[Step]) -> list[Step]:
    """Drops the waits for sets that were cut out."""
    raised: Counter[int] = Counter()
    kept = []
    for step in steps:
        if step.kind == WAIT and not raised[step.flag]:
            continue
        raised[step.flag] += (step.kind == SET) - (step.kind == WAIT)
        kept.append(step)
    return kept


def listed(items: Iterable[object]) -> str:
    *rest, last = dict.fromkeys(map(str, items))
    return f"{', '.join(rest)} and {last}" if rest else last


def names_of(buffers: Sequence[Buffer]) -> str:
    names = [f"`{buffer.name}`" for buffer in buffers if buffer.name]
    if unnamed := [buffer.space.name for buffer in buffers if not buffer.name]:
        names.append(f"the tiles in {listed(unnamed)}")
    return listed(names)


def lines_of(sites: Iterable[Location]) -> str:
    """A line that is called from another file gets the name of its own."""
    by_file: defaultdict[str, list[int]] = defaultdict(list)
    for site in sorted(set(sites)):
        by_file[f" of {PurePath(site.file).name}" if way_out(site) else ""].append(site.line)
    return listed(
        f"line{'s' * (len(set(numbers)) > 1)} {listed(sorted(numbers))}{file}"
        for file, numbers in by_file.items()
    )
