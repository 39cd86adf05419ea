"""The bugs that a vector function's record shows, each on its line inside the function."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ascendsim.check.log import refer
from ascendsim.errors import Kind
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import accesses, arithmetic, lanes
from ascendsim.isa.reg.analysis import Analysis, Span
from ascendsim.isa.reg.modes import LoadDist, MemType, StoreDist
from ascendsim.isa.reg.program import (
    ALL_BYTES,
    UNWRITTEN,
    RegisterInstruction,
    Role,
    maker_of,
    value_of,
)
from ascendsim.source import Location

_PLAIN_STORES = (
    StoreDist.DIST_NORM,
    StoreDist.DIST_NORM_B8,
    StoreDist.DIST_NORM_B16,
    StoreDist.DIST_NORM_B32,
)
_UNALIGNED_STORES = (
    accesses.store_unaligned,
    accesses.store_mask_unaligned,
    accesses.store_squeezed,
)


class Suspicion(NamedTuple):
    kind: Kind
    message: str
    sites: tuple[Location, ...]


def review(function: Analysis) -> list[Suspicion]:
    """Once for each kind and line, however many turns of a loop show it."""
    checks = (_unwritten, _wiped, _wrong_masks, _used_up, _skipped_elements, _streams)
    found = [
        *unordered(function, function.spans),
        *(x for check in checks for x in check(function)),
    ]
    return list({(each.kind, each.sites): each for each in reversed(found)}.values())[::-1]


def unordered(function: Analysis, spans: Mapping[int, Span]) -> Iterator[Suspicion]:
    """Only a barrier or a register orders two accesses. Sets of accesses are bits of an integer."""
    program = function.program
    after = [0] * value_of(len(program))  # the accesses that each value waits for
    readers = [0] * len(
        after
    )  # and those that must have read it before its register is written again
    issued, held = (
        [0] * 4,
        [0] * 4,
    )  # by MemType: the accesses so far, and those that a barrier waits for
    in_block: defaultdict[int, list[tuple[int, int, Span, bool]]] = defaultdict(list)
    bit, seen = 1, set()
    for index, each in enumerate(program):
        operation, value = each.form.operation, value_of(index)
        if operation is accesses.barrier:
            first, second = (MemType(x).kinds for x in each.form.options[:2])
            for kind in second:
                held[kind] |= issued[first[0]] | issued[first[-1]]
            continue
        before = (
            after[each.old[0]] | readers[each.old[0]] | after[each.old[1]] | readers[each.old[1]]
        )
        for source in each.inputs:
            before |= after[source]
        if (span := spans.get(index)) is not None and span.bits:
            kind, is_store = accesses.kind_of(operation), operation.role is Role.STORE
            before |= held[kind] | (issued[2] | issued[3]) * (kind >= MemType.SCALAR_STORE)
            for block in span.blocks():
                others = in_block[block]
                for other, other_bit, other_span, other_stores in others:
                    is_free = (is_store or other_stores) and not before & other_bit
                    pair = each.site, program[other].site
                    if is_free and pair not in seen and span.meets(other_span):
                        seen.add(pair)
                        yield _race(each, program[other], max(span.address, other_span.address))
                # What it has in common with an earlier access of its line tells nothing new.
                others[:] = [x for x in others if x[2] != span or program[x[0]].site != each.site]
                others.append((index, bit, span, is_store))
            before |= bit
            issued[kind] |= before
            bit <<= 1
            stored = each.sources[:1] if operation is accesses.scatter else each.sources
            for source in stored if is_store else ():
                readers[source] |= before * bool(source)
        after[value] = after[value + 1] = before


def _race(later: RegisterInstruction, earlier: RegisterInstruction, address: int) -> Suspicion:
    first, second = (accesses.kind_of(each.form.operation).name for each in (earlier, later))
    does, did = (
        "writes" if x.form.operation.role is Role.STORE else "reads" for x in (later, earlier)
    )
    message = (
        f"{later.form.operation.name} {does} UB byte {address}, which "
        f"{earlier.form.operation.name} ({refer(earlier.site, later.site)}) {did}, and the Vector "
        f"unit may run them in either order. Put `LocalMemBar<MemType::{first}, "
        f"MemType::{second}>()` between them"
    )
    return Suspicion(Kind.RACE, message, tuple(dict.fromkeys([later.site, earlier.site])))


def _matters(function: Analysis, index: int) -> int:
    """The bytes of an instruction's results that reach a store; all, if it is one."""
    if function.program[index].form.operation.role is Role.STORE:
        return ALL_BYTES
    return function.needed[value_of(index)] | function.needed[value_of(index) + 1]


def _unwritten(function: Analysis) -> Iterator[Suspicion]:
    """A shuffle may take any register for the half that it does not need, so it is left out."""
    for index, each in enumerate(function.program):
        operation, running = each.form.operation, function.running(each)
        if UNWRITTEN not in each.inputs or not (matters := _matters(function, index)):
            continue
        if each.mask == UNWRITTEN:
            what = "a MaskReg that nothing in this function has set"
        elif (
            operation.role is not Role.SHUFFLE
            and running
            and (UNWRITTEN in each.sources or (operation.reads_old and not each.old[0]))
        ):
            what = "a register that nothing in this function has written"
        elif (
            each.form.merges
            and not each.old[0]
            and each.mask in function.constants
            and matters & ~running
        ):
            what = "its destination under MERGING, although nothing in this function has written it"
        else:
            continue
        message = (
            f"{operation.name} reads {what}. On a device it may hold anything: give it a value "
            "first"
        )
        yield Suspicion(Kind.UNINITIALISED, message, (each.site,))


def _wiped(function: Analysis) -> Iterator[Suspicion]:
    """The last turn of an accumulation, under a shorter mask than the turns before."""
    for index, each in enumerate(function.program):
        old = each.old[0]
        if (
            each.form.operation.role is not Role.LANEWISE
            or each.form.merges
            or not old
            or not (old in each.sources or each.form.operation.reads_old)
        ):
            continue
        earlier = function.program[maker_of(old)]
        lost = function.running(earlier) & ~function.running(each) & _matters(function, index)
        if (
            lost
            and earlier.site == each.site
            and earlier.form is each.form
            and each.mask in function.constants
        ):
            message = (
                f"{each.form.operation.name} accumulates under a tail mask, and so sets "
                f"{lost.bit_count() // each.form.width} lanes of the earlier iterations to 0. Use "
                "MaskMergeMode::MERGING, or a full mask on a source whose tail is neutral"
            )
            yield Suspicion(Kind.STATE, message, (each.site,))


def _wrong_masks(function: Analysis) -> Iterator[Suspicion]:
    """A plain store shows it: its mask leaves gaps, or counts other elements than it stores."""
    for each in function.program:
        if (
            each.form.operation is not accesses.store
            or each.form.options[0] not in _PLAIN_STORES
            or each.mask not in function.constants
        ):
            continue
        mask, source = (function.program[maker_of(x or 2)] for x in (each.mask, each.sources[0]))
        assert each.form.operation.pattern is not None
        bits = each.form.operation.pattern(each.form, 0).mask_bits
        assert bits is not None
        width, made_for = int(bits[bits > 0].min()), mask.form.width
        is_narrowed = (
            source.form.operation is arithmetic.cast
            and source.form.source_type.bits > source.form.dtype.bits
        )
        if function.bound(each.mask).bit_count() < 2:
            continue
        if is_narrowed and source.form.width > width:
            message = (
                "store_align stores the result of a narrowing cast "
                f"({refer(source.site, each.site)}) unpacked, with a gap after each element. "
                "Store it with a StoreDist::DIST_PACK mode"
            )
            yield Suspicion(Kind.STATE, message, (each.site, source.site))
        elif made_for > width or (
            made_for < width
            and mask.form.operation is lanes.update_mask
            and not function.runs_all(each)
        ):
            message = (
                f"store_align stores elements of {8 * width} bits under a mask that was made for "
                f"{8 * made_for} ({refer(mask.site, each.site)}), so it leaves some out. Make the "
                "mask for the stored type"
            )
            yield Suspicion(Kind.STATE, message, (each.site, mask.site))


def _used_up(function: Analysis) -> Iterator[Suspicion]:
    """The `address` of an update_mask is that of its count."""
    last: dict[int, RegisterInstruction] = {}
    starts_loop = False
    for each in function.program:
        starts_loop |= each.form.operation is accesses.loop
        if each.form.operation is lanes.update_mask:
            earlier = last.get(each.address)
            if (
                starts_loop
                and not each.amount
                and earlier
                and 0 < earlier.amount <= 256 // earlier.form.width
            ):
                message = (
                    "this loop starts with a count that update_mask "
                    f"({refer(earlier.site, each.site)}) has already lowered to 0, so no lane "
                    "runs. Set the count again before the loop"
                )
                yield Suspicion(
                    Kind.STATE, message, tuple(dict.fromkeys([each.site, earlier.site]))
                )
            last[each.address], starts_loop = each, False


def _skipped_elements(function: Analysis) -> Iterator[Suspicion]:
    """A plain load whose only use is one widening cast, which takes one slot of each lane."""
    uses = defaultdict(list)
    for index, each in enumerate(function.program):
        for source in each.sources:
            uses[source].append(index)
    for source, (index, *others) in uses.items():
        cast, load = function.program[index], function.program[maker_of(source or 2)]
        is_widening = (
            cast.form.operation is arithmetic.cast
            and cast.form.dtype.bits > cast.form.source_type.bits
        )
        is_plain = (
            source
            and load.form.operation is accesses.load
            and load.form.options[0] == LoadDist.DIST_NORM
        )
        lanes_used = (
            _matters(function, index) & function.running(cast)
        ).bit_count() // cast.form.width
        if (
            is_widening
            and is_plain
            and not others
            and lanes_used > 1
            and load.form.dtype.bits < cast.form.dtype.bits
        ):
            message = (
                "this widening cast takes one element of each wide lane, and the others of the "
                f"load ({refer(load.site, cast.site)}) are never used. Load with a "
                "LoadDist::DIST_UNPACK mode"
            )
            yield Suspicion(Kind.STATE, message, (cast.site, load.site))


def _streams(function: Analysis) -> Iterator[Suspicion]:
    """An unalign register carries the block at which its last access stopped. `old[1]` is its
    value."""
    open_stores: dict[int, RegisterInstruction] = {}  # by the value of their unalign register
    squeezed: RegisterInstruction | None = None
    for index, each in enumerate(function.program):
        operation, stream = each.form.operation, each.old[1]
        if operation is accesses.load_unaligned and not stream and each.address % BLOCK_BYTES:
            message = (
                "load_un_align takes its first bytes from an unalign register that is empty. "
                "Call `LoadUnAlignPre` first"
            )
            yield Suspicion(Kind.STATE, message, (each.site,))
        if operation in _UNALIGNED_STORES or operation is accesses.drain:
            earlier = open_stores.pop(stream, None)
            if (
                earlier
                and operation is accesses.store_unaligned
                and earlier.address + earlier.amount != each.address
            ):
                open_stores[-index] = earlier
            if operation is not accesses.drain:
                open_stores[value_of(index) + 1] = each
        is_squeeze = operation is lanes.squeeze and each.form.options[0]
        if (is_squeeze and squeezed) or (operation is accesses.store_squeezed and not squeezed):
            message = "a squeeze with STORE_REG and its store_un_align have to alternate"
            yield Suspicion(Kind.STATE, message, (each.site,))
        if is_squeeze or operation is accesses.store_squeezed:
            squeezed = each if is_squeeze else None
    for each in open_stores.values():
        if (
            each.form.operation is not accesses.store_unaligned
            or (each.address + each.amount) % BLOCK_BYTES
        ):
            message = (
                "store_un_align keeps the bytes after its last whole block in the unalign "
                "register, and a device never stores them. Call `StoreUnAlignPost` at the end of "
                "the stream"
            )
            yield Suspicion(Kind.STATE, message, (each.site,))
