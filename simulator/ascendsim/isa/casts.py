"""The cast instruction: which pairs of types each architecture converts, and in which modes."""

from typing import TypeAlias

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.composite import HAVE_DEQ, scaled
from ascendsim.isa.legality import Types, on
from ascendsim.isa.vector import VectorOp, vector_op
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT4,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    Array,
    DataType,
)
from ascendsim.numerics.rounding import TO_WHOLE, RoundMode, convert, saturate
from ascendsim.soc import Arch, Soc

Modes: TypeAlias = frozenset[RoundMode]

_NONE = frozenset({RoundMode.CAST_NONE})
_RINT = frozenset({RoundMode.CAST_RINT})
_TRUNC = frozenset({RoundMode.CAST_TRUNC})
_ODD = frozenset({RoundMode.CAST_ODD})
_FIVE = frozenset(RoundMode) - _NONE - _ODD


def _pairs(modes: Modes, src: DataType, *dsts: DataType) -> dict[Types, Modes]:
    return {(src, dst): modes for dst in dsts}


_COMMON = (
    _pairs(_NONE, INT8, FLOAT16)
    | _pairs(_NONE, UINT8, FLOAT16)
    | _pairs(_NONE, FLOAT16, FLOAT32)
    | _pairs(_FIVE, FLOAT16, INT32)
    # For 1001 and 2002 the manual's table has int64 here, and the vendor's headers int32.
    | _pairs(_FIVE, FLOAT32, INT32)
)
_V1001 = (
    _COMMON
    | _pairs(_NONE, INT16, FLOAT16)
    | _pairs(_NONE, INT32, FLOAT32)
    | _pairs(_FIVE - _RINT | _NONE, FLOAT16, INT8, UINT8)
    | _pairs(_NONE | _ODD, FLOAT32, FLOAT16)
)
_V2002 = (
    _V1001
    | _pairs(_NONE, FLOAT16, INT4)
    | _pairs(_RINT, FLOAT16, INT16)
    | _pairs(_NONE, INT32, INT16)
)
_SINCE_2201 = (
    _COMMON
    | _pairs(_NONE, INT16, FLOAT32)
    | _pairs(_NONE, BFLOAT16, FLOAT32)
    | _pairs(_NONE, INT32, INT16, INT64)
    | _pairs(_NONE, INT64, INT32)
    | _pairs(_FIVE, FLOAT16, INT16)
    | _pairs(_FIVE, BFLOAT16, INT32)
    | _pairs(_FIVE, FLOAT32, INT16, INT64, BFLOAT16, FLOAT32)
    | _pairs(_FIVE, INT64, FLOAT32)
    | _pairs(_FIVE | _NONE | _ODD, FLOAT32, FLOAT16)
)


def _inexact(modes: Modes, *from_half: DataType) -> dict[Types, Modes]:
    return (
        _pairs(modes, INT16, FLOAT16)
        | _pairs(modes, FLOAT16, INT8, UINT8, *from_half)
        | _pairs(modes, INT32, FLOAT32)
    )


_V2201 = _SINCE_2201 | _inexact(_FIVE | _NONE, INT4) | _pairs(_NONE, INT4, FLOAT16)
_V3002 = _SINCE_2201 | _inexact(_FIVE | _NONE) | _pairs(_NONE, INT32, FLOAT16)
_V3510 = (
    _SINCE_2201
    | _inexact(_FIVE, INT4, BFLOAT16)
    | _pairs(_NONE, INT4, INT16, FLOAT16, BFLOAT16)
    | _pairs(_NONE, INT8, INT16, INT32)
    | _pairs(_NONE, UINT8, UINT16, UINT32)
    | _pairs(_NONE, INT16, INT4, UINT8, INT32, UINT32)
    | _pairs(_NONE, UINT16, UINT8, UINT32)
    | _pairs(_NONE, INT32, UINT8, UINT16)
    | _pairs(_NONE, UINT32, UINT8, INT16, UINT16)
    | _pairs(_NONE, FLOAT8_E4M3, FLOAT32)
    | _pairs(_NONE, FLOAT8_E5M2, FLOAT32)
    | _pairs(_RINT, FLOAT32, FLOAT8_E4M3, FLOAT8_E5M2)
    | _pairs(_FIVE, BFLOAT16, FLOAT16)
    | _pairs(_FIVE, INT64, FLOAT64)
    | _pairs(_FIVE, FLOAT64, BFLOAT16, FLOAT32)
    | _pairs(_TRUNC, FLOAT64, INT32, INT64)
)

# The manual has no table for 2002's Vector Core, and for 3003 only five sample pairs. Each is
# given that of its nearest relative.
MODES: dict[Arch, dict[Types, Modes]] = {
    Arch.V1001: _V1001,
    Arch.V2002: _V2002,
    Arch.V2002_VECTOR: _V2002,
    Arch.V2201: _V2201,
    Arch.V3002: _V3002,
    Arch.V3003: _V3002,
    Arch.V3510: _V3510,
}


def _cast_in(mode: RoundMode) -> VectorOp:
    types = {arch: [pair for pair in table if mode in table[pair]] for arch, table in MODES.items()}

    @vector_op("cast", types, integer_cost="integer_cast")
    def cast(alu: Alu, to: DataType, src: Array) -> Array:
        """float32 to float32 rounds to a whole number, and gives +0 for -0."""
        if src.dtype == to.numpy == np.float32:
            return TO_WHOLE[mode](src) + 0
        result = convert(src, to, mode)
        return saturate(result, to) if alu.saturates and to is BFLOAT16 else result

    return cast


CASTS = {mode: _cast_in(mode) for mode in RoundMode}


@vector_op("deq", on(HAVE_DEQ, (INT32, FLOAT16)), name="cast")
def scaling_cast(to: DataType, src: Array, deq: Array) -> Array:
    return convert(scaled(src, deq), to)


def cast_op(soc: Soc, src: DataType, dst: DataType, mode: RoundMode) -> VectorOp:
    """The instruction for a conversion, or the reason why the chip has none."""
    if (src, dst) in scaling_cast.types.get(soc.arch, ()):
        return scaling_cast
    table = MODES[soc.arch]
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
    has_none = RoundMode.CAST_NONE in MODES[soc.arch].get((src, dst), ())
    return cast_op(soc, src, dst, RoundMode.CAST_NONE if has_none else RoundMode.CAST_RINT)
