"""The compares, which make one bit for each lane, and the compare register."""

from ascendsim.api.fields import count_of, forbidden
from ascendsim.api.signature import (
    U8,
    U32,
    Bool,
    Int,
    Local,
    LocalU,
    Mask,
    Value,
    declared,
)
from ascendsim.api.vector.flexible import Source, sources_of
from ascendsim.api.vector.operands import (
    BinaryRepeatParams,
    Strides,
    UnaryRepeatParams,
    binary_strides,
    check_masked_type,
    counted_loop,
    in_ub,
    is_empty,
    keep_behind,
    loop_of,
    unary_strides,
)
from ascendsim.api.vector.reserved import note_mask_copy
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import Kind
from ascendsim.isa.operands import Pointer, Region
from ascendsim.isa.scattered import Bits
from ascendsim.isa.selection import CMPMODE as CMPMODE
from ascendsim.isa.selection import Compare, CompareMask, MoveCompareMask
from ascendsim.isa.vector import Lanes, Loop, lanes_of
from ascendsim.numerics.dtypes import (
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
)
from ascendsim.numerics.integers import round_down
from ascendsim.soc import support

PACKED: Strides = ((1, 8),) * 3
# The manual asks for bytes from a compare and for unsigned types in a select. Devices take these.
BIT_TYPES = (UINT8, INT8, UINT16, INT16, UINT32, INT32, UINT64, INT64)
_MIRRORED = {
    CMPMODE.LT: CMPMODE.GT,
    CMPMODE.GT: CMPMODE.LT,
    CMPMODE.LE: CMPMODE.GE,
    CMPMODE.GE: CMPMODE.LE,
}


def _whole_repeats(core: Core, src0: Pointer, count: Int) -> Loop:
    lanes, count = lanes_of(src0.dtype), count_of(count)
    if count % lanes:
        message = (
            f"compare takes whole repeats of {lanes} elements, so the last {count % lanes} of "
            f"these {count} get no bit. Round the count up"
        )
        core.launch.warnings.add(Kind.BOUNDS, message)
    return counted_loop(core, lanes, round_down(count, lanes))


def _compared_lanes(core: Core, src0: Pointer, mask: Mask, repeats: Int, is_set_mask: Bool) -> Loop:
    check_masked_type(core, "compare", src0.dtype, (8, 64))
    loop = loop_of(core, lanes_of(src0.dtype), mask, repeats, is_set_mask)
    is_masked = support.has(core.soc, "compare under a mask")
    return loop if is_masked else Loop.masked(loop.lanes, loop.repeats)


def _compare(
    core: Core,
    dst: Pointer | None,
    src0: Pointer,
    src1: Pointer | float | Region,
    mode: CMPMODE,
    loop: Loop,
    strides: Strides = PACKED,
) -> None:
    """Without a dst, the bits go to the compare register."""
    sources = [Lanes(in_ub(src0, "src0"), loop, *strides[1])]
    second: Lanes | float | Region
    if isinstance(src1, Pointer):
        sources.append(second := Lanes(in_ub(src1, "src1", (src0.dtype,)), loop, *strides[2]))
    else:
        second = src1
        if src0.dtype is FLOAT64 and mode is not CMPMODE.EQ:
            forbidden(core, f"compare_scalar of float64 has only EQ, not {CMPMODE(mode).name}")
    if is_empty(loop):
        return
    bits: Bits | CompareMask = core.state(Registers).compare_mask
    if dst is not None:
        bits = Bits(in_ub(dst, "dst", BIT_TYPES), loop, loop.lanes)
    call = Compare(bits, sources[0], second, mode)
    if dst is not None:
        row_bytes = loop.lanes // 8
        keep_behind(core, call.name, Region(dst, row_bytes, loop.repeats, row_bytes), *sources)
    core.issue(call)


@declared("Compare")
def compare(
    core: Core, dst: LocalU, src0: Local, src1: Local, cmp_mode: CMPMODE, count: U32
) -> None:
    _compare(core, dst, src0, src1, cmp_mode, _whole_repeats(core, src0, count))


@declared("Compare")
def compare_masked(
    core: Core,
    dst: LocalU,
    src0: Local,
    src1: Local,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    loop = _compared_lanes(core, src0, mask, repeat_times, is_set_mask)
    _compare(core, dst, src0, src1, cmp_mode, loop, binary_strides(repeat_params))


@declared("Compare")
def compare_into_register(
    core: Core,
    src0: Local,
    src1: Local,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    """One repeat, into the register that `get_cmp_mask` reads."""
    support.require_types(core.soc, "compare into the register", src0.dtype)
    loop = _compared_lanes(core, src0, mask, 1, is_set_mask)
    _compare(core, None, src0, src1, cmp_mode, loop, binary_strides(repeat_params))
    note_mask_copy(core, "compare")


@declared("Compares")
@declared("CompareScalar")
def compare_scalar(
    core: Core, dst: LocalU, src0: Local, src1_scalar: Value, cmp_mode: CMPMODE, count: U32
) -> None:
    compare_flexibly(core, dst, src0, src1_scalar, cmp_mode, count)


@declared("Compares")
@declared("CompareScalar")
def compare_scalar_masked(
    core: Core,
    dst: LocalU,
    src0: Local,
    src1_scalar: Value,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    compare_flexibly_masked(
        core,
        dst,
        src0,
        src1_scalar,
        cmp_mode,
        mask,
        repeat_times,
        repeat_params,
        is_set_mask=is_set_mask,
    )


def compare_flexibly(
    core: Core,
    dst: Pointer,
    src0: Source,
    src1: Source,
    cmp_mode: CMPMODE,
    count: Int,
    *,
    scalar_index: Int = 1,
) -> None:
    src, scalar, is_first = sources_of(core, "compare_scalar", src0, src1, scalar_index)
    mode = _MIRRORED.get(cmp_mode, cmp_mode) if is_first else cmp_mode
    _compare(core, dst, src, scalar, mode, _whole_repeats(core, src, count))


def compare_flexibly_masked(
    core: Core,
    dst: Pointer,
    src0: Source,
    src1: Source,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: Int,
    repeat_params: UnaryRepeatParams,
    *,
    is_set_mask: Bool = True,
    scalar_index: Int = 1,
) -> None:
    src, scalar, is_first = sources_of(core, "compare_scalar", src0, src1, scalar_index)
    mode = _MIRRORED.get(cmp_mode, cmp_mode) if is_first else cmp_mode
    loop = _compared_lanes(core, src, mask, repeat_times, is_set_mask)
    _compare(core, dst, src, scalar, mode, loop, unary_strides(repeat_params))


@declared("GetCmpMask")
def get_cmp_mask(core: Core, dst: Local) -> None:
    core.issue(MoveCompareMask(core.state(Registers).compare_mask, in_ub(dst, "dst"), False))


@declared("SetCmpMask")
def set_cmp_mask(core: Core, src: Local) -> None:
    core.issue(MoveCompareMask(core.state(Registers).compare_mask, in_ub(src, "src"), True))
