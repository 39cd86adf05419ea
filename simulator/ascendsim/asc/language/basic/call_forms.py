"""The call forms that element-wise instructions share: a count, or a mask with repeats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any

from ascendsim.asc.language.basic.fields import count_of, field
from ascendsim.asc.language.core.scalar import Int, data_value
from ascendsim.asc.language.core.tensor import pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.vector import MAX_REPEATS, REPEAT_BYTES, Elementwise, Lanes, Loop, VectorOp
from ascendsim.runtime.core import current_core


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


def api_function(op: VectorOp) -> Callable[..., None]:
    """The function by which a kernel calls an instruction, in all of its forms."""
    tensors = ("dst", *op.sources)
    operands = (*tensors, "scalar") if "scalar" in op.parameters else tensors
    strides = ("repeat_params",) if op.sources else ("dst_block_stride", "dst_repeat_stride")
    counted = (*operands, "count")
    masked = (*operands, "mask", "repeat_times", *strides)

    def call(*args: Any, **kwargs: Any) -> None:
        is_masked = "mask" in kwargs or len(args) + len(kwargs) > len(counted) + 1
        names = masked if is_masked else counted
        given = dict(zip((*names, "is_set_mask"), args, strict=False), **kwargs)
        is_set_mask = given.pop("is_set_mask", True)
        if given.keys() != set(names) or len(args) > len(names) + 1:
            forms = f"({', '.join(counted)}) or ({', '.join(masked)})"
            raise KernelError(Kind.USAGE, f"{op.name} takes {forms}, not ({', '.join(given)})")
        pointers = [pointer_of(given[name], name) for name in tensors]
        _check_operands(op, pointers)
        lanes = REPEAT_BYTES * 8 // max(pointer.dtype.bits for pointer in pointers)
        if is_masked:
            if not is_set_mask:
                raise KernelError(Kind.UNSUPPORTED, "is_set_mask=False is not modelled")
            repeats = field("repeat_times", given["repeat_times"], MAX_REPEATS)
            loop = Loop.masked(lanes, repeats, _mask_bits(given["mask"], lanes))
            steps = _strides(op, [given[name] for name in strides])
            dst, *sources = (Lanes(p, loop, *s) for p, s in zip(pointers, steps, strict=True))
        else:
            loop = Loop.counted(lanes, count_of(given["count"]))
            dst, *sources = (Lanes.packed(pointer, loop) for pointer in pointers)
        if loop.repeats and loop.mask:
            scalar = data_value(given.get("scalar", 0))
            current_core().issue(Elementwise(op, dst, tuple(sources), scalar))

    call.__name__ = call.__qualname__ = op.name
    call.__doc__ = f"{op.name}({', '.join(counted)})\n{op.name}({', '.join(masked)})"
    return call


def _check_operands(op: VectorOp, pointers: Sequence[Pointer]) -> None:
    for name, pointer in zip(("dst", *op.sources), pointers, strict=True):
        if pointer.space is not Space.UB:
            message = f"{op.name} works on the UB, but {name} is in {pointer.space.name}"
            raise KernelError(Kind.USAGE, message)
    if len({pointer.dtype for pointer in pointers[1:]}) > 1:
        types = " and ".join(str(pointer.dtype) for pointer in pointers[1:])
        raise KernelError(Kind.USAGE, f"the sources of {op.name} have one type, not {types}")


def _mask_bits(mask: Int | Sequence[Int], lanes: int) -> int:
    """A count of leading lanes, or words of bits with the low word first."""
    if isinstance(mask, Sequence):
        return sum(index(word) % 2**64 << 64 * i for i, word in enumerate(mask))
    return (1 << min(field("mask", mask, 2**64 - 1), lanes)) - 1


def _strides(op: VectorOp, given: list[Any]) -> list[tuple[int, int]]:
    """The block stride and the repeat stride of each operand."""
    if not op.sources:
        return [(field("dst_block_stride", given[0]), field("dst_repeat_stride", given[1], 255))]
    params, kind = given[0], (BinaryRepeatParams if len(op.sources) == 2 else UnaryRepeatParams)
    if not isinstance(params, kind):
        message = f"{op.name} takes {kind.__name__}, not {type(params).__name__}"
        raise KernelError(Kind.USAGE, message)
    widest = 255 if kind is BinaryRepeatParams else 65535
    return [
        (
            field(f"{name}_blk_stride", getattr(params, f"{name}_blk_stride"), widest),
            field(f"{name}_rep_stride", getattr(params, f"{name}_rep_stride"), 255),
        )
        for name in ("dst", *op.sources)
    ]
