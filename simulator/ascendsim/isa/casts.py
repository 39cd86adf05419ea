"""The cast instruction: which pairs of types each architecture converts, and in which modes."""

from functools import cache
from typing import TypeAlias

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.composite import scaled
from ascendsim.isa.vector import VectorOp, vector_op
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    Array,
    DataType,
)
from ascendsim.numerics.rounding import TO_WHOLE, RoundMode, convert, saturate
from ascendsim.soc import Arch, Soc, support
from ascendsim.soc.support import Types

Modes: TypeAlias = frozenset[RoundMode]

_FIVE = frozenset(RoundMode) - {RoundMode.CAST_NONE, RoundMode.CAST_ODD}
# The rows of the support table that list pairs of types, and the modes that each stands for.
_ROWS: dict[str, Modes] = {
    "cast in five modes": _FIVE,
    "cast in four modes": _FIVE - {RoundMode.CAST_RINT},
    "cast in CAST_NONE": frozenset({RoundMode.CAST_NONE}),
    "cast in CAST_RINT": frozenset({RoundMode.CAST_RINT}),
    "cast in CAST_TRUNC": frozenset({RoundMode.CAST_TRUNC}),
    "cast in CAST_ODD": frozenset({RoundMode.CAST_ODD}),
}


@cache
def cast_modes(arch: Arch) -> dict[Types, Modes]:
    """The pairs of types that an architecture converts without a scale, and their modes."""
    found: dict[Types, Modes] = {}
    for row, modes in _ROWS.items():
        for pair in support.row(row).get(arch, ()):
            found[pair] = found.get(pair, modes) | modes
    return found


def _cast_in(mode: RoundMode) -> VectorOp:
    @vector_op("cast", integer_cost="integer_cast", row=None)
    def cast(alu: Alu, to: DataType, src: Array) -> Array:
        """float32 to float32 rounds to a whole number, and gives +0 for -0."""
        if src.dtype == to.numpy == np.float32:
            return TO_WHOLE[mode](src) + 0
        result = convert(src, to, mode)
        return saturate(result, to) if alu.saturates and to is BFLOAT16 else result

    return cast


def _truncate_in(mode: RoundMode) -> VectorOp:
    @vector_op("cast")
    def truncate(src: Array) -> Array:
        return TO_WHOLE[mode](src.astype(np.float32))

    return truncate


CASTS = {mode: _cast_in(mode) for mode in RoundMode}
TRUNCATES = {mode: _truncate_in(mode) for mode in sorted(_FIVE)}


@vector_op("deq", name="cast", row="cast by the deq scale")
def scaling_cast(to: DataType, src: Array, deq: Array) -> Array:
    return convert(scaled(src, deq), to)


def cast_op(soc: Soc, src: DataType, dst: DataType, mode: RoundMode) -> VectorOp:
    """The instruction for a conversion, or the reason why the chip has none."""
    if support.takes(soc, "cast by the deq scale", src, dst):
        return scaling_cast
    table = cast_modes(soc.arch)
    modes = table.get((src, dst))
    if modes is None:
        targets = ", ".join(str(pair[1]) for pair in table if pair[0] is src) or "nothing"
        message = f"{soc.title} has no cast from {src} to {dst}; it casts {src} to {targets}"
        raise KernelError(Kind.UNSUPPORTED, message)
    if mode not in modes:
        names = ", ".join(each.name for each in sorted(modes))
        message = f"a cast from {src} to {dst} on {soc.title} takes {names}; not {mode.name}"
        raise KernelError(Kind.UNSUPPORTED, message)
    return CASTS[mode]


def nearest_cast(soc: Soc, src: DataType, dst: DataType) -> VectorOp:
    """The cast to nearest even, under whichever of its two names the chip knows for the pair."""
    has_none = RoundMode.CAST_NONE in cast_modes(soc.arch).get((src, dst), ())
    return cast_op(soc, src, dst, RoundMode.CAST_NONE if has_none else RoundMode.CAST_RINT)
