"""The forms of select, which chooses between two sources by one bit for each lane."""

from enum import IntEnum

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
from ascendsim.api.vector import scratch
from ascendsim.api.vector.compares import BIT_TYPES, PACKED
from ascendsim.api.vector.flexible import Source, sources_of
from ascendsim.api.vector.operands import (
    MASK_PLACEHOLDER,
    BinaryRepeatParams,
    Strides,
    binary_strides,
    check_masked_type,
    counted_loop,
    in_ub,
    is_empty,
    loop_of,
    warn_of_overlap,
)
from ascendsim.api.vector.reserved import note_mask_copy
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.overlap import judge
from ascendsim.isa.scattered import Bits
from ascendsim.isa.selection import CompareMask, Select
from ascendsim.isa.vector import Lanes, Loop, lanes_of, works_in_registers
from ascendsim.numerics.dtypes import UINT8, UINT32
from ascendsim.soc import support


@declared("SELMODE")
class SelMode(IntEnum):
    """Mode 0 uses the same bits in every repeat. The others take new bits for each."""

    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


def _select(
    core: Core,
    dst: Pointer,
    sel_mask: Pointer | None,
    src0: Pointer,
    src1: Pointer | float | Region | CompareMask,
    mode: SelMode,
    loop: Loop,
    strides: Strides,
    swapped: bool = False,
) -> None:
    is_streaming = mode is not SelMode.VSEL_CMPMASK_SPR
    if is_streaming and not support.has(core.soc, "select with new bits in each repeat"):
        raise KernelError(Kind.UNSUPPORTED, f"select on {core.soc.title} has only VSEL_CMPMASK_SPR")
    if isinstance(src1, Pointer) == (mode is SelMode.VSEL_TENSOR_SCALAR_MODE):
        wanted = "a number" if mode is SelMode.VSEL_TENSOR_SCALAR_MODE else "a tensor"
        raise KernelError(Kind.USAGE, f"in {mode.name}, src1 of select must be {wanted}")
    if is_empty(loop):
        return
    target, dtypes = Lanes(in_ub(dst, "dst"), loop, *strides[0]), (dst.dtype,)
    sources = {"src0": Lanes(in_ub(src0, "src0", dtypes), loop, *strides[1])}
    second: Lanes | float | Region | CompareMask
    if isinstance(src1, Pointer):
        second = sources["src1"] = Lanes(in_ub(src1, "src1", dtypes), loop, *strides[2])
    else:
        second = src1
    if problem := judge(target, sources).problem:
        warn_of_overlap(core, "select", problem)
    bits: Bits | CompareMask
    if sel_mask is not None:
        in_ub(sel_mask, "sel_mask", BIT_TYPES)
        bits = Bits(sel_mask, loop, loop.lanes * is_streaming)
    elif is_streaming:
        address = int(core.state(Registers).compare_mask.data.view(UINT32.numpy)[0])
        bits = Bits(
            Pointer(Space.UB, address, UINT8, capacity_bytes(Space.UB, core.soc)), loop, loop.lanes
        )
    else:
        bits = core.state(Registers).compare_mask
    core.issue(Select(target, bits, sources["src0"], second, swapped))
    loads_register = is_streaming and sel_mask is not None and not isinstance(second, CompareMask)
    if loads_register and not works_in_registers(core.soc):
        # The library loads the compare register by way of its reserved space.
        scratch.leave_undefined(core, scratch.reserved(core).span(BLOCK_BYTES), "select")


@declared("Select")
def select(
    core: Core,
    dst: Local,
    sel_mask: LocalU,
    src0: Local,
    src1: Local,
    sel_mode: SelMode,
    count: U32,
) -> None:
    loop = counted_loop(core, lanes_of(dst.dtype), count)
    _select(core, dst, sel_mask, src0, src1, sel_mode, loop, PACKED)


@declared("Select")
def select_masked(
    core: Core,
    dst: Local,
    sel_mask: LocalU,
    src0: Local,
    src1: Local,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    check_masked_type(core, "select", dst.dtype, (8, 64))
    loop = loop_of(core, lanes_of(dst.dtype), mask, repeat_times, is_set_mask)
    _select(core, dst, sel_mask, src0, src1, sel_mode, loop, binary_strides(repeat_params))


@declared("Select")
def select_scalar(
    core: Core,
    dst: Local,
    sel_mask: LocalU,
    src0: Local,
    src1: Value,
    sel_mode: SelMode,
    count: U32,
) -> None:
    select_flexibly(core, dst, sel_mask, src0, src1, sel_mode, count)


@declared("Select")
def select_scalar_masked(
    core: Core,
    dst: Local,
    sel_mask: LocalU,
    src0: Local,
    src1: Value,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    select_flexibly_masked(
        core,
        dst,
        sel_mask,
        src0,
        src1,
        sel_mode,
        mask,
        repeat_times,
        repeat_params,
        is_set_mask=is_set_mask,
    )


def select_flexibly(
    core: Core,
    dst: Pointer,
    sel_mask: Pointer,
    src0: Source,
    src1: Source,
    sel_mode: SelMode,
    count: Int,
    *,
    scalar_index: Int = 1,
) -> None:
    src, scalar, is_first = sources_of(core, "select", src0, src1, scalar_index)
    loop = counted_loop(core, lanes_of(dst.dtype), count)
    _select(core, dst, sel_mask, src, scalar, sel_mode, loop, PACKED, is_first)


def select_flexibly_masked(
    core: Core,
    dst: Pointer,
    sel_mask: Pointer,
    src0: Source,
    src1: Source,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: Int,
    repeat_params: BinaryRepeatParams,
    *,
    is_set_mask: Bool = True,
    scalar_index: Int = 1,
) -> None:
    src, scalar, is_first = sources_of(core, "select", src0, src1, scalar_index)
    check_masked_type(core, "select", dst.dtype, (8, 64))
    loop = loop_of(core, lanes_of(dst.dtype), mask, repeat_times, is_set_mask)
    strides = binary_strides(repeat_params)
    _select(
        core,
        dst,
        sel_mask,
        src,
        scalar,
        sel_mode,
        loop,
        (strides[0], strides[1 + is_first]),
        is_first,
    )


@declared("Select")
def select_scalar_of_register(
    core: Core,
    dst: Local,
    sel_mask: LocalU,
    src0: Local,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
) -> None:
    """Mode 1 under the mask register. The compare register holds the scalar."""
    loop = loop_of(core, lanes_of(dst.dtype), MASK_PLACEHOLDER, repeat_times, is_set_mask=False)
    scalar, mode = core.state(Registers).compare_mask, SelMode.VSEL_TENSOR_SCALAR_MODE
    _select(core, dst, sel_mask, src0, scalar, mode, loop, binary_strides(repeat_params))
    note_mask_copy(core, "select")


@declared("Select")
def select_by_register(
    core: Core,
    dst: Local,
    src0: Local,
    src1: Local,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    *,
    sel_mode: SelMode,
) -> None:
    """Under the mask register. The compare register holds the bits in mode 0, and their address in
    mode 2."""
    loop = loop_of(core, lanes_of(dst.dtype), MASK_PLACEHOLDER, repeat_times, is_set_mask=False)
    _select(core, dst, None, src0, src1, sel_mode, loop, binary_strides(repeat_params))
    note_mask_copy(core, "select")
