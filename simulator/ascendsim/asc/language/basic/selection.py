"""compare, select and gather_mask."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ascendsim.api.vector import scratch
from ascendsim.api.vector.offsets import memory_with, unknown
from ascendsim.api.vector.registers import Registers
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import (
    BinaryRepeatParams,
    Form,
    Given,
    bind,
    counted_loop,
    elementwise_forms,
    is_empty,
    keep_behind,
    loop_of,
    of_type,
    plausible,
    scalar_for,
    strides_of,
    supported_on,
    ub_pointer,
    warn_of_overlap,
)
from ascendsim.asc.language.basic.fields import count_of, field, only_on
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import selection
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space, c0, capacity_bytes
from ascendsim.isa.overlap import judge
from ascendsim.isa.scattered import Bits
from ascendsim.isa.selection import (
    CMPMODE,
    Compare,
    CompareMask,
    GatherMask,
    MoveCompareMask,
    Select,
)
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import Lanes, Loop, lanes_of, works_in_registers
from ascendsim.numerics.dtypes import INT8, UINT8, UINT16, UINT32, UINT64, DataType
from ascendsim.numerics.integers import round_down, round_up
from ascendsim.soc import Arch

__all__ = [
    "CMPMODE", "GatherMaskMode", "GatherMaskParams", "SelMode", "compare", "compare_scalar",
    "gather_mask", "get_cmp_mask", "get_gather_mask_remain_count", "select", "set_cmp_mask",
]  # fmt: skip


class SelMode(IntEnum):
    """Mode 0 uses the same bits in every repeat. The others take new bits for each."""

    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


class GatherMaskMode(IntEnum):
    DEFAULT = 0


@dataclass
class GatherMaskParams:
    src0_block_stride: Int = 1
    repeat_times: Int = 1
    src0_repeat_stride: Int = 0
    src1_repeat_stride: Int = 0


_COMPARE_FORMS = elementwise_forms("dst", "src0", "src1", "cmp_mode")
_INTO_REGISTER = Form("src0", "src1", "cmp_mode", "mask", "repeat_params", is_set_mask=True)
_COMPARE_SCALAR_FORMS = elementwise_forms("dst", "src0", "src1_scalar", "cmp_mode")
_SELECT_FORMS = (
    *elementwise_forms("dst", "sel_mask", "src0", "src1", "sel_mode"),
    Form("dst", "sel_mask", "src0", "repeat_times", "repeat_params"),
    Form("dst", "src0", "src1", "repeat_times", "repeat_params", "sel_mode"),
)


@supported_on(selection.COMPARE_TYPES)
def compare(*args: Any, **kwargs: Any) -> None:
    """Without a dst, one repeat is compared into the register that `get_cmp_mask` reads."""
    tensors = sum(isinstance(arg, LocalTensor) for arg in (*args, *kwargs.values()))
    given = bind("compare", (_INTO_REGISTER,) if tensors == 2 else _COMPARE_FORMS, args, kwargs)
    src0 = ub_pointer(given["src0"], "src0")
    _compare(given, src0, ub_pointer(given["src1"], "src1", (src0.dtype,)))


@supported_on(selection.COMPARE_SCALAR_TYPES)
def compare_scalar(*args: Any, **kwargs: Any) -> None:
    given = bind("compare_scalar", _COMPARE_SCALAR_FORMS, args, kwargs)
    src0 = ub_pointer(given["src0"], "src0")
    _compare(given, src0, scalar_for(src0, given["src1_scalar"], "compare_scalar"))


def _compare(given: Given, src0: Pointer, src1: Pointer | float) -> None:
    core, lanes = current_core(), lanes_of(src0.dtype)
    if "count" in given:
        count = count_of(given["count"])
        loop = counted_loop(core, lanes, round_down(count, lanes))
        strides = [(1, 8), (1, 8)]
        if count % lanes:
            message = (
                f"compare takes whole repeats of {lanes} elements, so the last {count % lanes} of "
                f"these {count} get no bit. Round the count up"
            )
            core.launch.warnings.add(Kind.BOUNDS, message)
    else:
        repeats = given.get("repeat_times", 1)
        loop = loop_of(core, lanes, given["mask"], repeats, given["is_set_mask"])
        if core.soc.arch not in selection.COMPARE_HONOURS_MASK:
            loop = Loop.masked(lanes, loop.repeats)
        names = ("dst", "src0", "src1") if isinstance(src1, Pointer) else ("dst", "src")
        strides = list(strides_of(given["repeat_params"], names)[1:])
    if is_empty(loop):
        return
    dst: Bits | CompareMask = core.state(Registers).compare_mask
    if "dst" in given:
        dst = Bits(ub_pointer(given["dst"], "dst", (UINT8, INT8)), loop, lanes)
    second = Lanes(src1, loop, *strides[1]) if isinstance(src1, Pointer) else src1
    mode = member(given["cmp_mode"], CMPMODE, "cmp_mode")
    call = Compare(dst, Lanes(src0, loop, *strides[0]), second, mode)
    if isinstance(dst, Bits):
        rows = Region(dst.base, lanes // 8, loop.repeats, lanes // 8)
        keep_behind(core, call.name, rows, *call.reads)
    core.issue(call)


@supported_on(selection.COMPARE_TYPES)
def get_cmp_mask(dst: LocalTensor) -> None:
    core = current_core()
    core.issue(MoveCompareMask(core.state(Registers).compare_mask, ub_pointer(dst, "dst"), False))


@supported_on(selection.COMPARE_TYPES)
def set_cmp_mask(src: LocalTensor) -> None:
    core = current_core()
    core.issue(MoveCompareMask(core.state(Registers).compare_mask, ub_pointer(src, "src"), True))


@supported_on(selection.SELECT_TYPES)
def select(*args: Any, **kwargs: Any) -> None:
    """The two forms without a mask take it from the mask register. What else they lack comes from
    the compare register: the scalar in mode 1, the bits in mode 0 and their address in mode 2."""
    has_params = any(isinstance(arg, BinaryRepeatParams) for arg in (*args, *kwargs.values()))
    given = bind("select", _SELECT_FORMS[has_params:], args, kwargs)
    core = current_core()
    mode = member(given.get("sel_mode", SelMode.VSEL_TENSOR_SCALAR_MODE), SelMode, "sel_mode")
    if mode is not SelMode.VSEL_CMPMASK_SPR and core.soc.arch is Arch.V1001:
        raise KernelError(Kind.UNSUPPORTED, f"select on {core.soc.title} has only VSEL_CMPMASK_SPR")
    if isinstance(given.get("src1"), LocalTensor) == (mode is SelMode.VSEL_TENSOR_SCALAR_MODE):
        wanted = "a number" if mode is SelMode.VSEL_TENSOR_SCALAR_MODE else "a tensor"
        raise KernelError(Kind.USAGE, f"in {mode.name}, src1 of select must be {wanted}")
    _select(core, given, mode)


def _select(core: Core, given: Given, mode: SelMode) -> None:
    dtype, register = ub_pointer(given["dst"], "dst").dtype, core.state(Registers).compare_mask
    lanes, names = lanes_of(dtype), ("dst", "src0", "src1")
    if "count" in given:
        loop, strides = counted_loop(core, lanes, given["count"]), [(1, 8)] * 3
    else:
        is_set_mask = given.get("is_set_mask", False)
        loop = loop_of(core, lanes, given.get("mask", 0), given["repeat_times"], is_set_mask)
        strides = list(strides_of(given["repeat_params"], names))
    if is_empty(loop):
        return
    has_scalar = mode is SelMode.VSEL_TENSOR_SCALAR_MODE
    dst, *sources = (
        Lanes(ub_pointer(given[name], name, (dtype,)), loop, *steps)
        for name, steps in zip(names[: 3 - has_scalar], strides, strict=False)
    )
    if problem := judge(dst, dict(zip(names[1:], sources, strict=False))).problem:
        warn_of_overlap(core, "select", problem)
    repeat_bits = 0 if mode is SelMode.VSEL_CMPMASK_SPR else lanes
    bits: Bits | CompareMask = register
    if "sel_mask" in given:
        pointer = ub_pointer(given["sel_mask"], "sel_mask", (UINT8, UINT16, UINT32, UINT64))
        bits = Bits(pointer, loop, repeat_bits)
    elif repeat_bits:
        address = int(register.data.view(UINT32.numpy)[0])
        pointer = Pointer(Space.UB, address, UINT8, capacity_bytes(Space.UB, core.soc))
        bits = Bits(pointer, loop, repeat_bits)
    scalar = (
        scalar_for(dst.base, given["src1"], "select")
        if has_scalar and "src1" in given
        else register
    )
    core.issue(Select(dst, bits, sources[0], scalar if has_scalar else sources[1]))
    if repeat_bits and "is_set_mask" in given and not works_in_registers(core.soc):
        # The library loads the compare register by way of its reserved space.
        scratch.leave_undefined(core, scratch.reserved(core).span(BLOCK_BYTES), "select")


@supported_on(selection.GATHER_MASK_TYPES)
def gather_mask(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: LocalTensor | Int,
    reduce_mode: bool,
    mask: Int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> Scalar:
    """Returns how many elements it kept, for which the scalar unit waits.

    With `reduce_mode`, `mask` is the number of elements in each repeat; on 2002, in all.
    """
    core, params = current_core(), of_type(params, GatherMaskParams, "params")
    target, source = ub_pointer(dst, "dst"), ub_pointer(src0, "src0")
    lanes, repeats = lanes_of(source.dtype), field("repeat_times", params.repeat_times)
    if not reduce_mode:
        loop = Loop.masked(lanes, repeats)
    elif core.soc.arch is Arch.V2002:
        loop = Loop.counted(lanes, count_of(mask))
    else:
        count = field("mask", mask, capacity_bytes(Space.UB, core.soc))
        loop = Loop.masked(round_up(count, c0(source.dtype)), repeats, (1 << count) - 1)
    registers = core.state(Registers)
    registers.reset()
    registers.remain_count = 0
    if is_empty(loop):
        return get_gather_mask_remain_count()
    block_stride = field("src0_block_stride", params.src0_block_stride, 255)
    repeat_stride = field("src0_repeat_stride", params.src0_repeat_stride)
    src = Lanes(source, plausible(core, loop), block_stride, repeat_stride)
    pattern: int | Bits
    if isinstance(src1_pattern, LocalTensor):
        words = ub_pointer(src1_pattern, "src1_pattern", (DataType(f"uint{source.dtype.bits}"),))
        stride = field("src1_repeat_stride", params.src1_repeat_stride, 255)
        pattern = Bits(words, loop, stride * BLOCK_BYTES * 8)
        memory = memory_with(core, pattern.footprint())
        kept = unknown(core) if memory is None else int(pattern.load(memory).sum())
    else:
        pattern = count_of(src1_pattern)
        if pattern not in selection.PATTERNS:
            raise KernelError(
                Kind.USAGE, f"src1_pattern = {pattern} is outside its range of 1 to 7"
            )
        kept = int(selection.kept_by_pattern(src, pattern).sum())
    registers.remain_count = kept
    if kept and not kept % loop.repeats and isinstance(pattern, int):
        each = kept // loop.repeats
        keep_behind(core, "gather_mask", target.matrix(loop.repeats, each, each), src)
    room = (target.limit - target.address) // target.dtype.size_bytes
    core.issue(GatherMask(target, src, pattern, min(loop.running, room) if kept is None else kept))
    return get_gather_mask_remain_count()


@only_on(selection.GATHER_MASK_TYPES)
def get_gather_mask_remain_count() -> Scalar:
    """The scalar unit waits for the Vector unit to tell it."""
    core = current_core()
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    return Scalar(core.state(Registers).remain_count, UINT64)
