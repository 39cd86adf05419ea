"""The call forms that vector instructions share: a count, or a mask with repeats."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import index
from typing import Any, NoReturn, TypeAlias, TypeVar

from ascendsim.api.vector.registers import Registers
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import count_of, field
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.tensor import pointer_of
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Footprint, Pointer, Region, Space
from ascendsim.isa.overlap import Verdict, judge, overtakes, share_bytes
from ascendsim.isa.vector import (
    EVEN_LANES,
    MAX_REPEATS,
    Elementwise,
    Half,
    Lanes,
    Loop,
    VectorOp,
    lanes_of,
)
from ascendsim.numerics.dtypes import INT4, DataType
from ascendsim.numerics.rounding import element
from ascendsim.soc import Arch

Given: TypeAlias = dict[str, Any]
Mask: TypeAlias = Int | Sequence[Int]
Strides: TypeAlias = tuple[tuple[int, int], ...]  # of each operand: block stride, repeat stride
Function = TypeVar("Function", bound=Callable[..., Any])
T = TypeVar("T")

MASK_PLACEHOLDER = 0
_MOST_LANES_PER_BYTE = 4


@dataclass
class UnaryRepeatParams:
    """Strides are in 32-byte blocks, from start to start."""

    dst_blk_stride: Int = 1
    src_blk_stride: Int = 1
    dst_rep_stride: Int = 8
    src_rep_stride: Int = 8


@dataclass
class BinaryRepeatParams:
    dst_blk_stride: Int = 1
    src0_blk_stride: Int = 1
    src1_blk_stride: Int = 1
    dst_rep_stride: Int = 8
    src0_rep_stride: Int = 8
    src1_rep_stride: Int = 8


class Form:
    """One overload of a function: its parameters in order, those with a default last."""

    def __init__(self, *required: str, **defaults: object):
        self.required = required
        self.defaults = defaults
        self.names = (*required, *defaults)
        self._name_set = frozenset(self.names)

    def __str__(self) -> str:
        optional = (f"{name}={value}" for name, value in self.defaults.items())
        return f"({', '.join((*self.required, *optional))})"

    def bind(self, args: tuple[Any, ...], kwargs: Given) -> Given | None:
        if not kwargs and len(args) == len(self.required):
            return dict(zip(self.required, args, strict=False), **self.defaults)
        given = dict(zip(self.names, args, strict=False), **kwargs)
        if len(given) != len(args) + len(kwargs):
            return None
        given = self.defaults | given
        return given if given.keys() == self._name_set else None


def bind(name: str, forms: Sequence[Form], args: tuple[Any, ...], kwargs: Given) -> Given:
    """The arguments by name, under the first form that they fit."""
    for form in forms:
        if (given := form.bind(args, kwargs)) is not None:
            return given
    passed = ", ".join((*(type(arg).__name__ for arg in args), *(f"{key}=" for key in kwargs)))
    raise KernelError(Kind.USAGE, f"{name} takes {' or '.join(map(str, forms))}, not ({passed})")


def elementwise_forms(*operands: str) -> tuple[Form, Form]:
    return (
        Form(*operands, "count", is_set_mask=True),
        Form(*operands, "mask", "repeat_times", "repeat_params", is_set_mask=True),
    )


def supported_on(archs: Iterable[Arch]) -> Callable[[Function], Function]:
    """Note on a function of the API where it exists."""

    def mark(function: Function) -> Function:
        vars(function)["supported_on"] = frozenset(archs)
        return function

    return mark


def named(function: Function, name: str, forms: Sequence[Form] = ()) -> Function:
    """Give a function that a factory made its name in the API, and its forms as its help."""
    function.__name__ = function.__qualname__ = name
    if forms:
        function.__doc__ = "\n".join(f"{name}{form}" for form in forms)
    return function


def refused(name: str, reason: str) -> Callable[..., NoReturn]:
    """A name of the API that is not modelled on any chip."""

    @supported_on(())
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise KernelError(Kind.UNSUPPORTED, f"{name} {reason}")

    return named(refuse, name)


def of_type(value: object, kind: type[T], role: str) -> T:
    if not isinstance(value, kind):
        raise KernelError(
            Kind.USAGE, f"{role} must be a {kind.__name__}, not {type(value).__name__}"
        )
    return value


def ub_pointer(tensor: object, role: str, dtypes: Sequence[DataType] = ()) -> Pointer:
    """The pointer of a tensor that must be in the UB and, if any are named, of one of `dtypes`."""
    pointer = pointer_of(tensor, role)
    if pointer.space is not Space.UB:
        message = f"the Vector unit works on the UB, but {role} is in {pointer.space.name}"
        raise KernelError(Kind.USAGE, message)
    if dtypes and pointer.dtype not in dtypes:
        wanted = " or ".join(map(str, dtypes))
        raise KernelError(Kind.USAGE, f"{role} must be {wanted}, not {pointer.dtype}")
    return pointer


def mask_bits(words: Sequence[Int]) -> int:
    """Words of 64 bits, the low one first."""
    if not words or not all(hasattr(word, "__index__") for word in words):
        raise KernelError(Kind.USAGE, f"a bit mask is one or two integers, not {words!r}")
    return sum(index(word) % 2**64 << 64 * i for i, word in enumerate(words))


def loop_of(
    core: Core,
    lanes: int,
    mask: Mask,
    repeats: Int,
    is_set_mask: bool = True,
    most: int = MAX_REPEATS,
) -> Loop:
    """The lanes of a masked call, which leaves its mask in the register.

    A mask is a count of leading lanes, or words of bits with the low word first.
    """
    registers = core.state(Registers)
    if is_set_mask and isinstance(mask, Sequence):
        registers.mask = mask_bits(mask)
    elif is_set_mask and not isinstance(mask, Sequence):
        registers.set_length(field("mask", mask, 2**64 - 1), registers.is_counter)
    return plausible(core, registers.loop(lanes, field("repeat_times", repeats, most)))


def counted_loop(core: Core, lanes: int, count: Int) -> Loop:
    core.state(Registers).reset()
    return plausible(core, Loop.counted(lanes, count_of(count)))


def _loop_of_register(core: Core, name: str, lanes: int, count: Int) -> Loop:
    """Of the count forms, only those with a source and a scalar heed `is_set_mask=False`."""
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
        if core.state(Registers).is_counter:
            message += ". In counter mode the mask is that number"
        raise KernelError(Kind.CAPACITY, message)
    return loop


def is_empty(loop: Loop) -> bool:
    return not (loop.repeats and loop.mask)


def strides_of(params: object, operands: Sequence[str]) -> Strides:
    """The strides of dst and of one or two sources."""
    kind, widest = (BinaryRepeatParams, 255) if len(operands) == 3 else (UnaryRepeatParams, 65535)
    of_type(params, kind, "repeat_params")
    return tuple(
        (
            field(f"{name}_blk_stride", getattr(params, f"{name}_blk_stride"), widest),
            field(f"{name}_rep_stride", getattr(params, f"{name}_rep_stride"), 255),
        )
        for name in operands
    )


def warn_of_overlap(core: Core, name: str, problem: str) -> None:
    message = (
        f"{name} {problem}. The device's result is not defined; here all sources are read before "
        "anything is written"
    )
    core.launch.warnings.add(Kind.OVERLAP, message)


def keep_apart(core: Core, name: str, dst: Footprint, *sources: Footprint) -> None:
    """For the instructions that allow no overlap at all."""
    if any(share_bytes(dst, src) for src in sources):
        warn_of_overlap(core, name, "has a dst that overlaps a source, which it never allows")


def keep_behind(core: Core, name: str, results: Region, *sources: Lanes) -> None:
    """For instructions whose results, a row for each repeat, are not laid out as the sources."""
    if any(overtakes(results, src) for src in sources):
        warn_of_overlap(core, name, "reads what an earlier repeat wrote to dst")


def scalar_for(tensor: Pointer, scalar: Number, name: str) -> float:
    """The value of a scalar operand, which the call converts to the tensor's type as C does."""
    value, dtype = data_value(scalar), tensor.dtype
    # Kernels write bit patterns with either sign, so only a loss of bits is reported.
    if dtype.is_int() and (value % 1 or not -(2**dtype.bits) < value < 2**dtype.bits):
        message = (
            f"{name} converts its scalar to {dtype}, so {value} acts as {element(value, dtype)}"
        )
        current_core().launch.warnings.add(Kind.OVERFLOW, message)
    return value


@lru_cache(maxsize=4096)
def _operands(
    op: VectorOp, pointers: tuple[Pointer, ...], loop: Loop, strides: Strides, half: Half | None
) -> tuple[Lanes, tuple[Lanes, ...], Verdict]:
    """The checked operands of a call. Kernels make the same few calls again and again."""
    has_int4 = any(pointer.dtype is INT4 for pointer in pointers)
    if has_int4 and any((mask ^ mask >> 1) & EVEN_LANES for mask in loop[2:]):
        message = "int4 values come two to a byte, so a count or a mask must take them in pairs"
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
    given: Given,
    scalar: float | Region = 0,
    half: Half | None = None,
    strides: Strides = (),
) -> Elementwise | None:
    """The instruction for a call in any form, or None if no lane runs."""
    dst = ub_pointer(given["dst"], "dst")
    pointers = (dst, *[ub_pointer(given[name], name) for name in op.sources])
    dtype = pointers[-1].dtype
    if op.sources and pointers[1].dtype is not dtype:
        message = f"the sources of {op.name} have one type, not {pointers[1].dtype} and {dtype}"
        raise KernelError(Kind.USAGE, message)
    op.types.require(op.name, core.soc, dtype, dst.dtype)
    lanes = lanes_of(dst.dtype, dtype)
    if "count" not in given:
        if op.name != "cast" and dtype.bits in (8, 64):
            message = f"{op.name} takes {dtype} only in its count form, not with a mask"
            raise KernelError(Kind.UNSUPPORTED, message)
        loop = loop_of(core, lanes, given["mask"], given["repeat_times"], given["is_set_mask"])
        strides = strides or strides_of(given["repeat_params"], ("dst", *op.sources))
    elif not given.get("is_set_mask", True) and op.sources and "scalar" in op.parameters:
        loop = _loop_of_register(core, op.name, lanes, given["count"])
    else:
        loop = counted_loop(core, lanes, given["count"])
    if is_empty(loop):
        return None
    written, sources, verdict = _operands(op, pointers, loop, strides, half)
    if verdict.problem:
        warn_of_overlap(core, op.name, verdict.problem)
    ieee_casts = core.launch.settings.overflow == "ieee"
    return Elementwise(op, written, sources, scalar, verdict.in_order, ieee_casts)


def issue(
    op: VectorOp,
    given: Given,
    scalar: float | Region = 0,
    half: Half | None = None,
    strides: Strides = (),
) -> None:
    core = current_core()
    if (instruction := build(core, op, given, scalar, half, strides)) is not None:
        core.issue(instruction)


def api_function(op: VectorOp, count_only: bool = False) -> Callable[..., None]:
    """The function by which a kernel calls an instruction, in all of its forms."""
    has_scalar = "scalar" in op.parameters
    operands = ("dst", *op.sources, "scalar") if has_scalar else ("dst", *op.sources)
    forms = (Form(*operands, "count"),) if count_only else elementwise_forms(*operands)

    @supported_on(op.types)
    def call(*args: Any, **kwargs: Any) -> None:
        given = bind(op.name, forms, args, kwargs)
        if has_scalar:
            issue(op, given, scalar_for(ub_pointer(given["src"], "src"), given["scalar"], op.name))
        else:
            issue(op, given)

    return named(call, op.name, forms)
