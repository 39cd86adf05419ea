"""How an element-wise instruction is called: with a count, or with a mask and repeats.

`pointers` are always dst and then the sources. The factories make the two functions of a call.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import TypeAlias, TypeVar

from ascendsim.api.signature import (
    I32,
    U8,
    Bool,
    CountByReference,
    Int,
    Local,
    LocalU,
    Mask,
    Value,
    declared,
)
from ascendsim.api.vector.operands import (
    BinaryRepeatParams,
    Strides,
    UnaryRepeatParams,
    binary_strides,
    counted_loop,
    in_ub,
    is_empty,
    loop_of,
    loop_of_register,
    scalar_for,
    unary_strides,
    warn_of_overlap,
)
from ascendsim.api.vector.reserved import note_mask_copy
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Region, Space
from ascendsim.isa.overlap import Verdict, judge, share_bytes
from ascendsim.isa.vector import (
    EVEN_LANES,
    Elementwise,
    Half,
    Lanes,
    Loop,
    VectorOp,
    lanes_of,
)
from ascendsim.numerics.dtypes import INT4
from ascendsim.soc import support

Pointers: TypeAlias = tuple[Pointer, ...]
Function: TypeAlias = Callable[..., None]
Named = TypeVar("Named", bound=Function)

# For tensors of a TensorTrait, the manual names the scalar's type as well.
WITH_SCALAR_TYPE = "typename T, typename U, bool isSetMask = true"
# The lanes of a repeat, for each instruction, architecture and pair of types that has passed.
_LEGAL: dict[Hashable, int] = {}


def _lanes(core: Core, op: VectorOp, pointers: Pointers) -> int:
    """The lanes of a repeat, if the instruction takes these operands."""
    for pointer in pointers:
        if pointer.space is not Space.UB:
            in_ub(pointer, ("dst", *op.sources)[pointers.index(pointer)])
    dtype, dst_type = pointers[-1].dtype, pointers[0].dtype
    if op.sources and pointers[1].dtype is not dtype:
        message = (
            f"the sources of {op.name} must have the same type, not {pointers[1].dtype} and {dtype}"
        )
        raise KernelError(Kind.USAGE, message)
    key = op, core.soc.arch, dtype, dst_type
    if (lanes := _LEGAL.get(key)) is None:
        op.require(core.soc, dtype, dst_type)
        lanes = _LEGAL[key] = lanes_of(dst_type, dtype)
    return lanes


def by_count(
    core: Core, op: VectorOp, pointers: Pointers, count: Int, is_set_mask: Bool = True
) -> Loop:
    lanes = _lanes(core, op, pointers)
    if is_set_mask or not support.has(core.soc, "count forms that heed is_set_mask"):
        return counted_loop(core, lanes, count)
    return loop_of_register(core, op.name, lanes, count)


def by_mask(
    core: Core, op: VectorOp, pointers: Pointers, mask: Mask, repeats: Int, is_set_mask: Bool
) -> Loop:
    lanes, dtype = _lanes(core, op, pointers), pointers[-1].dtype
    if dtype.bits in (8, 64) and op.name != "cast":
        message = f"{op.name} takes {dtype} only in its count form, not with a mask"
        raise KernelError(Kind.UNSUPPORTED, message)
    return loop_of(core, lanes, mask, repeats, is_set_mask)


@lru_cache(maxsize=4096)
def _operands(
    op: VectorOp, pointers: Pointers, loop: Loop, strides: Strides, half: Half | None
) -> tuple[Lanes, tuple[Lanes, ...], Verdict]:
    """The checked operands of a call. Kernels make the same few calls again and again."""
    has_int4 = any(pointer.dtype is INT4 for pointer in pointers)
    if has_int4 and any((mask ^ mask >> 1) & EVEN_LANES for mask in loop[2:4]):
        message = "each byte holds two int4 values, so a count or a mask must take them in pairs"
        raise KernelError(Kind.USAGE, message)
    if strides:
        dst, *sources = (Lanes(p, loop, *s) for p, s in zip(pointers, strides, strict=True))
        dst = dst._replace(half=half)
    else:
        dst = Lanes.packed(pointers[0], loop, half)
        sources = [Lanes.packed(pointer, loop) for pointer in pointers[1:]]
    by_name = dict(zip(op.sources, sources, strict=True))
    return dst, tuple(sources), judge(dst, by_name, "dst" in op.parameters, op.accumulates)


def build(
    core: Core,
    op: VectorOp,
    pointers: Pointers,
    loop: Loop,
    strides: Strides = (),
    scalar: float | Region = 0,
    half: Half | None = None,
) -> Elementwise | None:
    """The instruction, or None if no lane runs. Without strides, the operands lie end to end."""
    if is_empty(loop):
        return None
    written, sources, verdict = _operands(op, pointers, loop, strides, half)
    if verdict.problem:
        warn_of_overlap(core, op.name, verdict.problem)
    elif type(scalar) is Region and sources and share_bytes(written, scalar):
        warn_of_overlap(core, op.name, "has a dst that overlaps the tensor with its scalar")
    ieee_casts = core.launch.settings.overflow == "ieee"
    return Elementwise(op, written, sources, scalar, verdict.in_order, ieee_casts)


def issue_counted(
    core: Core,
    op: VectorOp,
    pointers: Pointers,
    count: Int,
    scalar: float | Region = 0,
    is_set_mask: Bool = True,
    half: Half | None = None,
) -> None:
    loop = by_count(core, op, pointers, count, is_set_mask)
    if (call := build(core, op, pointers, loop, (), scalar, half)) is not None:
        core.issue(call)


def issue_masked(
    core: Core,
    op: VectorOp,
    pointers: Pointers,
    mask: Mask,
    repeats: Int,
    strides: Strides,
    is_set_mask: Bool,
    scalar: float | Region = 0,
    half: Half | None = None,
) -> None:
    loop = by_mask(core, op, pointers, mask, repeats, is_set_mask)
    if (call := build(core, op, pointers, loop, strides, scalar, half)) is not None:
        core.issue(call)
        note_mask_copy(core, op.name)


def named(function: Named, name: str, *titles: str) -> Named:
    """Gives a function that a factory made its name here, and its names in the manual."""
    function.__name__ = function.__qualname__ = name
    for title in reversed(titles):
        declared(title)(function)
    return function


def _both(
    op: VectorOp, counted: Function, masked: Function, *titles: str
) -> tuple[Function, Function]:
    return named(counted, op.name, *titles), named(masked, f"{op.name}_masked", *titles)


def unary(op: VectorOp, title: str) -> tuple[Function, Function]:
    def counted(core: Core, dst: Local, src: Local, count: CountByReference) -> None:
        issue_counted(core, op, (dst, src), count)

    def masked(
        core: Core,
        dst: Local,
        src: Local,
        mask: Mask,
        repeat_times: U8,
        repeat_params: UnaryRepeatParams,
        *,
        is_set_mask: Bool = True,
    ) -> None:
        strides = unary_strides(repeat_params)
        issue_masked(core, op, (dst, src), mask, repeat_times, strides, is_set_mask)

    return _both(op, counted, masked, title)


def binary(op: VectorOp, *titles: str) -> tuple[Function, Function]:
    def counted(core: Core, dst: Local, src0: Local, src1: Local, count: CountByReference) -> None:
        issue_counted(core, op, (dst, src0, src1), count)

    def masked(
        core: Core,
        dst: Local,
        src0: Local,
        src1: Local,
        mask: Mask,
        repeat_times: U8,
        repeat_params: BinaryRepeatParams,
        *,
        is_set_mask: Bool = True,
    ) -> None:
        strides = binary_strides(repeat_params)
        issue_masked(core, op, (dst, src0, src1), mask, repeat_times, strides, is_set_mask)

    return _both(op, counted, masked, *titles)


def converting(op: VectorOp, *titles: str) -> tuple[Function, Function]:
    """Two sources, whose type need not be that of dst."""

    def counted(core: Core, dst: Local, src0: LocalU, src1: LocalU, count: I32) -> None:
        issue_counted(core, op, (dst, src0, src1), count)

    def masked(
        core: Core,
        dst: Local,
        src0: LocalU,
        src1: LocalU,
        mask: Mask,
        repeat_times: U8,
        repeat_params: BinaryRepeatParams,
        *,
        is_set_mask: Bool = True,
    ) -> None:
        strides = binary_strides(repeat_params)
        issue_masked(core, op, (dst, src0, src1), mask, repeat_times, strides, is_set_mask)

    return _both(op, counted, masked, *titles)


def with_scalar(op: VectorOp, title: str) -> tuple[Function, Function]:
    @declared(title, WITH_SCALAR_TYPE)
    def counted(
        core: Core, dst: Local, src: Local, scalar: Value, count: I32, *, is_set_mask: Bool = True
    ) -> None:
        value = scalar_for(core, op.name, src.dtype, scalar)
        issue_counted(core, op, (dst, src), count, value, is_set_mask)

    @declared(title, WITH_SCALAR_TYPE)
    def masked(
        core: Core,
        dst: Local,
        src: Local,
        scalar: Value,
        mask: Mask,
        repeat_times: U8,
        repeat_params: UnaryRepeatParams,
        *,
        is_set_mask: Bool = True,
    ) -> None:
        value, strides = scalar_for(core, op.name, src.dtype, scalar), unary_strides(repeat_params)
        issue_masked(core, op, (dst, src), mask, repeat_times, strides, is_set_mask, value)

    return _both(op, counted, masked, title)
