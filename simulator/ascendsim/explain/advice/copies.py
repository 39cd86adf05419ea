"""Advice on copies to and from GM: their number, their alignment, and their use of L2."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ascendsim.explain.advice.change import NEW_LAYOUT, Change, Subject, gm_side, lines_of, listed
from ascendsim.isa.instruction import Move
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import Allocation, Region
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.source import Location
from ascendsim.timing.recording import Recording
from ascendsim.timing.steps import WORK, Step

_LINE_BYTES = 512  # the alignment that the vendor's guide asks for
_REFETCHED = 1.25
_MIB = 2**20


def _transfers(subject: Subject) -> dict[Allocation, list[Step]]:
    found: defaultdict[Allocation, list[Step]] = defaultdict(list)
    for step in subject.recording.steps():
        if step.transfer and step.transfer.region.base.allocation:
            found[step.transfer.region.base.allocation].append(step)
    return found


def _with_regions(subject: Subject, edit: Callable[[Region], Region | None]) -> Recording:
    def moved(step: Step) -> Move | None:
        if step.transfer is None or not isinstance(move := step.instruction, Move):
            return None
        if (region := edit(step.transfer.region)) is None:
            return None
        return replace(move, dst=region) if step.transfer.is_write else replace(move, src=region)

    return subject.with_instructions(moved)


def row_by_row(subject: Subject) -> Iterator[Change]:
    """Copies of one line that follow each other at even distances are one strided copy."""
    longest: Counter[Location] = Counter()

    def edit(steps: list[Step]) -> list[Step]:
        result: list[Step] = []
        run: list[Step] = []
        for step in steps:
            if run and step.kind == WORK and step.instruction is None:
                continue  # the arithmetic of the loop goes with it
            if run and not _extends(run, step):
                result.append(joined(run))
                run = []
            is_row = (
                isinstance(step.instruction, Copy) and step.transfer and gm_side(step).rows == 1
            )
            (run if is_row else result).append(step)
        return [*result, joined(run)] if run else result

    def joined(run: list[Step]) -> Step:
        if len(run) == 1:
            return run[0]
        first, (to_dst, to_src) = run[0].instruction, _distances(run[0], run[1])
        assert isinstance(first, Copy)
        longest[run[0].site] = max(longest[run[0].site], len(run))
        dst = first.dst._replace(rows=len(run), pitch_bytes=to_dst)
        src = first.src._replace(rows=len(run), pitch_bytes=to_src)
        return subject.repriced(run[0], replace(first, dst=dst, src=src))

    recording = subject.with_streams(edit)
    if longest:
        text = (
            f"Copy all rows with one call, giving it a block count and strides: the loop around "
            f"{lines_of(longest)} copies up to {max(longest.values())} of them one by one."
        )
        yield Change("small_copies", text, sorted(longest), recording)


def _distances(one: Step, other: Step) -> tuple[int, int]:
    a, b = one.instruction, other.instruction
    assert isinstance(a, Move)
    assert isinstance(b, Move)
    return b.dst.base.address - a.dst.base.address, b.src.base.address - a.src.base.address


def _extends(run: list[Step], step: Step) -> bool:
    if step.site != run[0].site or not step.transfer or not isinstance(step.instruction, Copy):
        return False
    first, this = gm_side(run[0]), gm_side(step)
    if this[1:] != first[1:] or this.base.allocation is not first.base.allocation:
        return False
    distances = _distances(run[-1], step)
    is_even = len(run) == 1 or distances == _distances(run[0], run[1])
    return is_even and min(distances) >= first.row_bytes


class _Layout(NamedTuple):
    """A tensor laid out afresh: each piece of `width` bytes of a row starts on a boundary."""

    tensor: Allocation
    width: int
    unit: int

    def place(self, region: Region) -> Region:
        room, pitch = round_up(self.width, self.unit), _pitch(region)
        row, offset = divmod(region.base.address, pitch) if pitch else (0, region.base.address)
        wider = ceil_div(pitch, self.width) * room
        wider = round_up(pitch, self.unit) if room == self.width else wider
        address = row * wider + offset // self.width * room
        base = region.base._replace(address=address, allocation=self.tensor)
        return region._replace(base=base, pitch_bytes=wider or region.pitch_bytes)


def misalignment(subject: Subject) -> Iterator[Change]:
    sector = subject.soc.l2.sector_bytes
    layouts: dict[Allocation | None, _Layout] = {}
    sites: set[Location] = set()
    for tensor, steps in _transfers(subject).items():
        regions = {gm_side(step) for step in steps}
        width = max(region.row_bytes for region in regions)
        unit = max(_LINE_BYTES, sector) if width >= _LINE_BYTES else sector
        off = {x for x in regions if x.base.address % unit or _pitch(x) % unit}
        if width < sector or not off:
            continue
        layout = _Layout(replace(tensor, size_bytes=2 * (tensor.size_bytes + unit)), width, unit)
        # Copies that fell together in the new layout would gain hits in L2 that are not real.
        starts = {region.base.address for region in regions}
        if len({layout.place(region).base.address for region in regions}) == len(starts):
            layouts[tensor] = layout
            sites |= {step.site for step in steps if gm_side(step) in off}
    if not layouts:
        return

    def aligned(region: Region) -> Region | None:
        layout = layouts.get(region.base.allocation)
        return layout and layout.place(region)

    names: defaultdict[int, list[str]] = defaultdict(list)
    for layout in layouts.values():
        names[layout.unit].append(f"`{layout.tensor.name}`")
    goals = ", and of ".join(f"{listed(x)} to {unit} B" for unit, x in sorted(names.items()))
    text = (
        f"Align the copies of {goals} in GM, by padding the rows or choosing other tiles: on "
        f"{lines_of(sites)}, rows start between those boundaries."
    )
    recording = _with_regions(subject, aligned)
    yield Change("misaligned_copies", text, sorted(sites), recording, assumes=NEW_LAYOUT)


def _pitch(region: Region) -> int:
    return max(region.pitch_bytes, 0) if region.bursts > 1 else 0


def l2_use(subject: Subject) -> Iterator[Change]:
    hbm, soc, transfers = subject.launch.memory["HBM"], subject.soc, _transfers(subject)
    loads = {
        tensor: [step for step in steps if step.transfer and not step.transfer.is_write]
        for tensor, steps in transfers.items()
    }
    read = {tensor: sum(gm_side(x).size_bytes for x in steps) for tensor, steps in loads.items()}
    cached = [x for x, steps in loads.items() if steps and not gm_side(steps[0]).base.bypass_l2]
    touched = sum(tensor.size_bytes for tensor in transfers)
    if not cached or not soc.l2.size_mib or touched <= soc.l2.size_mib * _MIB:
        return
    once = [x for x in cached if read[x] <= x.size_bytes and len(loads[x]) == len(transfers[x])]
    if once and soc.has_l2_hint:

        def bypassing(region: Region) -> Region | None:
            base = region.base._replace(bypass_l2=True)
            return region._replace(base=base) if base.allocation in once else None

        text = (
            f"Let {listed(f'`{tensor.name}`' for tensor in once)} bypass L2, with "
            "set_l2_cache_hint(CacheMode.CACHE_MODE_DISABLE): data that is read only once evicts "
            "the rest."
        )
        sites = sorted({step.site for tensor in once for step in loads[tensor]})
        yield Change("l2_bypass", text, sites, _with_regions(subject, bypassing))

    distinct = sum(min(size, tensor.size_bytes) for tensor, size in read.items())
    again = [tensor for tensor in cached if read[tensor] > tensor.size_bytes]
    if again and hbm["read_bytes"] > _REFETCHED * distinct:
        roomy = soc.l2.model_copy(update={"size_mib": 2 * touched / _MIB})
        text = (
            f"Work through {listed(f'`{tensor.name}`' for tensor in again)} in pieces that fit the "
            f"{soc.l2.size_mib:g} MiB of L2, all cores on one piece at a time: "
            f"{hbm['read_bytes'] / _MIB:,.0f} MiB come from HBM for "
            f"{distinct / _MIB:,.0f} MiB of data."
        )
        sites = sorted({step.site for tensor in again for step in loads[tensor]})
        recording = Recording(
            soc.model_copy(update={"l2": roomy}), subject.recording.streams, subject.recording.left
        )
        assumes = "the work can be done in another order"
        yield Change("l2_thrashing", text, sites, recording, ideal=True, assumes=assumes)
