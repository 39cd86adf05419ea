"""The mask register and its two modes."""

from typing import Any

from ascendsim.api.signature import Int
from ascendsim.api.vector import masks
from ascendsim.api.vector.masks import MaskMode
from ascendsim.api.vector.operands import MASK_PLACEHOLDER
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.overloads import overloaded
from ascendsim.asc.memoised import memoised
from ascendsim.core.core import Core
from ascendsim.errors import Kind
from ascendsim.numerics.dtypes import DataType

__all__ = [
    "MASK_PLACEHOLDER",
    "MaskMode",
    "reset_mask",
    "set_mask_count",
    "set_mask_norm",
    "set_vector_mask",
]

reset_mask = overloaded("reset_mask", masks.reset_mask)
set_mask_count = overloaded("set_mask_count", masks.set_mask_count)
set_mask_norm = overloaded("set_mask_norm", masks.set_mask_norm)


def _length(
    core: Core, length: Int, dtype: object = None, mode: MaskMode = MaskMode.NORMAL
) -> None:
    masks.set_vector_mask(core, length, mode=mode)


def _bits(
    core: Core,
    mask_high: Int,
    mask_low: Int,
    dtype: object = None,
    mode: MaskMode = MaskMode.NORMAL,
) -> None:
    masks.set_vector_mask_bits(core, mask_high, mask_low, mode=mode)


_set_either = overloaded("set_vector_mask", _length, _bits)
_set_bits = overloaded("set_vector_mask", _bits)


@memoised
def set_vector_mask(*args: Any, **kwargs: Any) -> None:
    """`(length)` or `(mask_high, mask_low)`, and then `dtype` and `mode`."""
    if any(isinstance(arg, DataType) for arg in args):
        message = "pyasc takes the dtype and the mode of set_vector_mask only as keywords"
        current_core().launch.warnings.add(Kind.PORTABILITY, message)
    is_pair = len(args) > 1 and not isinstance(args[1], DataType)
    (_set_bits if is_pair else _set_either)(*args, **kwargs)
