"""Reductions of pairs, blocks, repeats and whole tensors."""

from collections.abc import Callable
from typing import Any

from ascendsim.api.enums import SoftmaxMode
from ascendsim.api.vector import reductions
from ascendsim.api.vector.elementwise import Function
from ascendsim.api.vector.reductions import ReduceOrder, ReduceType
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.asc.language.core.tensor import data_type
from ascendsim.asc.language.overloads import Overload, overloaded
from ascendsim.numerics.dtypes import FLOAT32, UINT32, DataType

__all__ = [
    "ReduceOrder", "ReduceType", "SoftmaxMode", "block_reduce_max", "block_reduce_min",
    "block_reduce_sum", "get_acc_val", "get_reduce_max_min_count", "pair_reduce_sum",
    "reduce_data_block", "reduce_max", "reduce_min", "reduce_pair_elem", "reduce_repeat",
    "reduce_sum", "repeat_reduce_sum", "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip


def _of_blocks(function: Function) -> Callable[..., Any]:
    return overloaded(function.__name__, Overload(function, {"repeat_time": "repeat"}))


block_reduce_max = _of_blocks(reductions.block_reduce_max)
block_reduce_min = _of_blocks(reductions.block_reduce_min)
block_reduce_sum = _of_blocks(reductions.block_reduce_sum)
pair_reduce_sum = overloaded("pair_reduce_sum", reductions.pair_reduce_sum)
repeat_reduce_sum = overloaded("repeat_reduce_sum", reductions.repeat_reduce_sum)
whole_reduce_max = overloaded("whole_reduce_max", reductions.whole_reduce_max)
whole_reduce_min = overloaded("whole_reduce_min", reductions.whole_reduce_min)
whole_reduce_sum = overloaded("whole_reduce_sum", reductions.whole_reduce_sum)
reduce_data_block = overloaded("reduce_data_block", reductions.reduce_data_block)
reduce_pair_elem = overloaded("reduce_pair_elem", reductions.reduce_pair_elem)
reduce_repeat = overloaded("reduce_repeat", reductions.reduce_repeat)
reduce_max = overloaded("reduce_max", reductions.reduce_max, reductions.reduce_max_masked)
reduce_min = overloaded("reduce_min", reductions.reduce_min, reductions.reduce_min_masked)
reduce_sum = overloaded("reduce_sum", reductions.reduce_sum, reductions.reduce_sum_masked)


def get_acc_val(dtype: DataType = FLOAT32) -> Scalar:
    """The result of the last `reduce_sum` with a count."""
    bits = reductions.acc_val_bits(current_core(), data_type(dtype))
    return Scalar(reductions.from_bits(bits, dtype), dtype)


def get_reduce_max_min_count(
    dtype: DataType = FLOAT32, with_index: bool = True
) -> tuple[Scalar, Scalar]:
    """The extreme of all repeats of the last reduction, and its index."""
    bits = reductions.max_min_count_bits(current_core(), data_type(dtype), with_index)
    index = None if bits is None else bits >> reductions.INDEX_SHIFT
    return Scalar(reductions.from_bits(bits, dtype), dtype), Scalar(index, UINT32)
