"""compare, select and gather_mask."""

from dataclasses import dataclass
from enum import IntEnum

from ascendsim.api.signature import Bool, Int
from ascendsim.api.vector import compares, gathers, selection
from ascendsim.api.vector.compares import CMPMODE
from ascendsim.api.vector.selection import SelMode
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.asc.language.core.tensor import LocalTensor, pointer_of
from ascendsim.asc.language.overloads import Overload, of_type, overloaded
from ascendsim.numerics.dtypes import UINT64

__all__ = [
    "CMPMODE", "GatherMaskMode", "GatherMaskParams", "SelMode", "compare", "compare_scalar",
    "gather_mask", "get_cmp_mask", "get_gather_mask_remain_count", "select", "set_cmp_mask",
]  # fmt: skip


class GatherMaskMode(IntEnum):
    DEFAULT = 0


@dataclass
class GatherMaskParams(gathers.GatherMaskParams):
    """With pyasc's defaults."""

    repeat_times: Int = 1
    src0_repeat_stride: Int = 0
    src1_repeat_stride: Int = 0


compare = overloaded(
    "compare",
    Overload(compares.compare, is_set_mask=True),
    compares.compare_masked,
    compares.compare_into_register,
)
compare_scalar = overloaded(
    "compare_scalar",
    Overload(compares.compare_scalar, is_set_mask=True),
    compares.compare_scalar_masked,
    compares.compare_flexibly,
    compares.compare_flexibly_masked,
)
get_cmp_mask = overloaded("get_cmp_mask", compares.get_cmp_mask)
set_cmp_mask = overloaded("set_cmp_mask", compares.set_cmp_mask)
select = overloaded(
    "select",
    Overload(selection.select, is_set_mask=True),
    Overload(selection.select_scalar, is_set_mask=True),
    selection.select_masked,
    selection.select_scalar_masked,
    selection.select_scalar_of_register,
    selection.select_by_register,
    selection.select_flexibly,
    selection.select_flexibly_masked,
)


def gather_mask(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: LocalTensor | Int,
    reduce_mode: Bool,
    mask: Int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> Scalar:
    """Returns how many elements it kept."""
    tensors = pointer_of(dst, "dst"), pointer_of(src0, "src0")
    pattern = src1_pattern.pointer if isinstance(src1_pattern, LocalTensor) else src1_pattern
    params = of_type(params, GatherMaskParams, "params")
    return Scalar(
        gathers.gather_mask(current_core(), *tensors, pattern, reduce_mode, mask, params), UINT64
    )


def get_gather_mask_remain_count() -> Scalar:
    return Scalar(gathers.get_gather_mask_remain_count(current_core()), UINT64)
