"""What a core knows about itself."""

from typing import NoReturn

from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.numerics.dtypes import BIT, INT32
from ascendsim.runtime.core import current_core
from ascendsim.runtime.grid import CoreKind

__all__ = [
    "ascend_is_aic",
    "ascend_is_aiv",
    "get_block_idx",
    "get_block_num",
    "get_data_block_size_in_bytes",
    "get_sub_block_idx",
    "get_sub_block_num",
    "get_task_ratio",
    "trap",
]


def get_block_idx() -> Scalar:
    """In a mixed launch of n blocks, vector cores count from 0 to 2n - 1."""
    return Scalar(current_core().block_index, INT32)


def get_block_num() -> Scalar:
    return Scalar(current_core().launch.grid.blocks, INT32)


def get_sub_block_idx() -> Scalar:
    return Scalar(current_core().seat.sub_index, INT32)


def get_sub_block_num() -> Scalar:
    return Scalar(current_core().seat.ratio, INT32)


get_task_ratio = get_sub_block_num


def get_data_block_size_in_bytes() -> Scalar:
    return Scalar(BLOCK_BYTES, INT32)


def ascend_is_aic() -> Scalar:
    """True on a coupled core too, as `ascend_is_aiv` is."""
    return Scalar(int(current_core().seat.kind is not CoreKind.VECTOR), BIT)


def ascend_is_aiv() -> Scalar:
    return Scalar(int(current_core().seat.kind is not CoreKind.CUBE), BIT)


def trap() -> NoReturn:
    raise KernelError(Kind.USAGE, f"the kernel trapped in block {current_core().block_index}")
