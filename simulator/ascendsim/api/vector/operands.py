"""What all vector calls ask of their operands: their memory, their lanes and their overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import TypeAlias

from ascendsim.api.fields import count_of, field
from ascendsim.api.signature import U8, U16, U32, Bool, Int, Mask, declared
from ascendsim.check.log import refer
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Footprint, Pointer, Region, Space
from ascendsim.isa.overlap import overtakes, share_bytes
from ascendsim.isa.vector import MAX_REPEATS, Lanes, Loop, works_in_registers
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.rounding import element

Strides: TypeAlias = tuple[tuple[int, int], ...]  # of each operand: block stride, repeat stride

MASK_PLACEHOLDER = 0
_MOST_LANES_PER_BYTE = 4
_COUNT_BITS = 32
_UNARY = ("dst_blk_stride", "src_blk_stride", "dst_rep_stride", "src_rep_stride")
_BINARY = (
    *("dst_blk_stride", "src0_blk_stride", "src1_blk_stride"),
    *("dst_rep_stride", "src0_rep_stride", "src1_rep_stride"),
)


@declared("UnaryRepeatParams", constructors=(_UNARY, (*_UNARY, "half_block")))
@dataclass
class UnaryRepeatParams:
    """Strides are in 32-byte blocks, from start to start. The other fields are reserved."""

    dst_blk_stride: U16 = 1
    src_blk_stride: U16 = 1
    dst_rep_stride: U8 = 8
    src_rep_stride: U8 = 8
    half_block: Bool = False
    block_number: U32 = 8
    repeat_stride_mode: Bool = False
    stride_size_mode: Bool = False


@declared("BinaryRepeatParams", constructors=(_BINARY,))
@dataclass
class BinaryRepeatParams:
    dst_blk_stride: U8 = 1
    src0_blk_stride: U8 = 1
    src1_blk_stride: U8 = 1
    dst_rep_stride: U8 = 8
    src0_rep_stride: U8 = 8
    src1_rep_stride: U8 = 8
    block_number: U32 = 8
    repeat_stride_mode: Bool = False
    stride_size_mode: Bool = False


def unary_strides(params: UnaryRepeatParams) -> Strides:
    return (
        (
            field("dst_blk_stride", params.dst_blk_stride),
            field("dst_rep_stride", params.dst_rep_stride, 255),
        ),
        (
            field("src_blk_stride", params.src_blk_stride),
            field("src_rep_stride", params.src_rep_stride, 255),
        ),
    )


def binary_strides(params: BinaryRepeatParams) -> Strides:
    steps = [field(name, getattr(params, name), 255) for name in _BINARY]
    return (steps[0], steps[3]), (steps[1], steps[4]), (steps[2], steps[5])


def in_ub(pointer: Pointer, role: str, dtypes: Sequence[DataType] = ()) -> Pointer:
    """An operand that must be in the UB and, if any are named, of one of `dtypes`."""
    if pointer.space is not Space.UB:
        message = f"the Vector unit works on the UB, but {role} is in {pointer.space.name}"
        raise KernelError(Kind.USAGE, message)
    if dtypes and pointer.dtype not in dtypes:
        wanted = " or ".join(map(str, dtypes))
        raise KernelError(Kind.USAGE, f"{role} must be {wanted}, not {pointer.dtype}")
    return pointer


def scalar_for(core: Core, name: str, dtype: DataType, value: float) -> float:
    """A scalar operand, which the call converts to the tensor's type as C does."""
    # Kernels write bit patterns with either sign, so only a loss of bits is reported.
    if dtype.kind != "float" and (value % 1 or not -(2**dtype.bits) < value < 2**dtype.bits):
        message = (
            f"{name} converts its scalar to {dtype}, so {value} acts as {element(value, dtype)}"
        )
        core.launch.warnings.add(Kind.OVERFLOW, message)
    return value


def check_masked_type(core: Core, name: str, dtype: DataType, widths: Sequence[int]) -> None:
    """On the 950, the types of these widths are for the count form only."""
    if dtype.bits in widths and works_in_registers(core.soc):
        message = f"{name} takes {dtype} only in its count form, not with a mask"
        raise KernelError(Kind.UNSUPPORTED, message)


def mask_bits(words: Sequence[Int]) -> int:
    """Words of 64 bits, the low one first."""
    if not words or not all(hasattr(word, "__index__") for word in words):
        raise KernelError(Kind.USAGE, f"a bit mask must be one or two integers, not {words!r}")
    return sum(index(word) % 2**64 << 64 * i for i, word in enumerate(words))


def loop_of(
    core: Core,
    lanes: int,
    mask: Mask,
    repeats: Int,
    is_set_mask: Bool = True,
    most: int = MAX_REPEATS,
) -> Loop:
    """The lanes of a masked call, which leaves its mask in the register."""
    registers = core.state(Registers)
    if is_set_mask and isinstance(mask, Sequence):
        registers.mask = mask_bits(mask)
    elif is_set_mask and not isinstance(mask, Sequence):
        registers.set_length(field("mask", mask, 2**64 - 1), registers.is_counter)
    repeats = field("repeat_times", repeats, most)
    loop = plausible(core, registers.loop(lanes, repeats))
    if registers.is_counter or registers.counter_ended_at:
        _check_mode(core, registers, loop, repeats, mask if is_set_mask else None)
    return loop


def _check_mode(
    core: Core, registers: Registers, loop: Loop, repeats: int, mask: Mask | None
) -> None:
    """Warns of a call that is written for the other mask mode. `mask` is one that it sets."""
    site, began, ended = core.site, registers.counter_site, registers.counter_ended_at
    assert began is not None
    if ended is not None:
        registers.counter_ended_at = None
        if mask is None:
            message = (
                f"this call runs {loop.running} elements under a bit mask, and ignores the count. "
                f"set_mask_count ({refer(began, site)}) had turned counter mode on, but a later "
                f"call ({refer(ended, site)}) has turned it off again. Set the mode and the count "
                "after that call"
            )
            core.launch.warnings.add(Kind.STATE, message, *dict.fromkeys([site, ended, began]))
        return
    # The first call after set_mask_count is surely meant for counter mode, if it takes the count.
    is_first, count = registers.unused_repeats is None, registers.mask
    if is_first:
        registers.unused_repeats = repeats if mask is None else 1
    looks_like_bits = isinstance(mask, Sequence) and count > loop.lanes and not count & count + 1
    if repeats not in (0, 1, loop.repeats, registers.unused_repeats):
        problem = f"ignores repeat_times = {repeats}"
    elif count >> _COUNT_BITS or (looks_like_bits and not is_first):
        problem = "reads a bit mask as a count"
    else:
        return
    message = (
        f"this call {problem}, and runs {loop.running} elements in all. {_in_counter_mode(core)}"
    )
    core.launch.warnings.add(Kind.STATE, message, site, began)


def _in_counter_mode(core: Core) -> str:
    began = core.state(Registers).counter_site
    assert began is not None
    return (
        f"The mask is read as that number, since set_mask_count ({refer(began, core.site)}) has "
        "left counter mode on. Call set_mask_norm and reset_mask first"
    )


def counted_loop(core: Core, lanes: int, count: Int) -> Loop:
    core.state(Registers).reset()
    return plausible(core, Loop.counted(lanes, count_of(count), True))


def loop_of_register(core: Core, name: str, lanes: int, count: Int) -> Loop:
    """For the few count forms that heed `is_set_mask=False`."""
    loop = loop_of(core, lanes, MASK_PLACEHOLDER, 1, is_set_mask=False)
    if count_of(count) not in (MASK_PLACEHOLDER, loop.running):
        message = (
            f"with is_set_mask=False, {name} ignores its count of {count} and runs the "
            f"{loop.running} elements of the mask register. Call set_mask_count and set_vector_mask"
        )
        core.launch.warnings.add(Kind.STATE, message)
    return loop


def plausible(core: Core, loop: Loop) -> Loop:
    """Stops a wild count before its lanes are laid out. The operand check finds the lesser ones."""
    if loop.repeats * loop.lanes > core.soc.buffers.ub_kib * 1024 * _MOST_LANES_PER_BYTE:
        message = f"the call runs over {loop.running:,} elements, far more than the UB holds"
        registers = core.state(Registers)
        if registers.is_counter and registers.counter_site:
            message += f". {_in_counter_mode(core)}"
            raise KernelError(Kind.CAPACITY, message, [core.site, registers.counter_site])
        raise KernelError(Kind.CAPACITY, message)
    return loop


def check_room(core: Core, name: str, temporary: Pointer, size_bytes: int) -> None:
    if (room := temporary.limit - temporary.address) < size_bytes:
        message = (
            f"{name} needs {size_bytes} bytes in shared_tmp_buffer, which has {room}. A device "
            "would overwrite the memory after it"
        )
        core.launch.warnings.add(Kind.BOUNDS, message)


def is_empty(loop: Loop) -> bool:
    return not (loop.repeats and loop.mask)


def warn_of_overlap(core: Core, name: str, problem: str) -> None:
    message = (
        f"{name} {problem}. The device's result is not defined; here all sources are read before "
        "anything is written"
    )
    core.launch.warnings.add(Kind.OVERLAP, message)


def keep_apart(core: Core, name: str, dst: Footprint, *sources: Footprint) -> None:
    """For the instructions that allow no overlap at all."""
    if any(share_bytes(dst, src) for src in sources):
        warn_of_overlap(
            core, name, "has a dst that overlaps a source, which this call does not allow"
        )


def keep_behind(core: Core, name: str, results: Region, *sources: Lanes) -> None:
    """For instructions whose results, a row for each repeat, are not laid out as the sources."""
    if any(overtakes(results, src) for src in sources):
        warn_of_overlap(core, name, "reads what an earlier repeat wrote to dst")
