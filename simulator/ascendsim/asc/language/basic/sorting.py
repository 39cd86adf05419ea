"""Sorting and merging, of records or, on the first two generations, of region proposals."""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass

from ascendsim.api import support
from ascendsim.api.signature import Bool, Int
from ascendsim.api.tensor import Pointer
from ascendsim.api.vector import sorting
from ascendsim.api.vector.sorting import MrgSort4Info
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Scalar, run_time
from ascendsim.asc.language.core.tensor import LocalTensor, pointer_of
from ascendsim.asc.language.overloads import overloaded
from ascendsim.core.core import Core
from ascendsim.isa.legality import Legal
from ascendsim.numerics.dtypes import FLOAT32, UINT16, UINT32, DataType

__all__ = [
    "MrgSort4Info", "MrgSortSrcList", "get_mrg_sort_result", "get_sort_len", "get_sort_offset",
    "mrg_sort", "mrg_sort4", "proposal_concat", "proposal_extract", "rp_sort16", "sort", "sort32",
]  # fmt: skip

MERGE_TYPES = Legal(support.row("mrg_sort"))


@dataclass
class MrgSortSrcList:
    dtype: DataType
    src1: LocalTensor
    src2: LocalTensor
    src3: LocalTensor | None = None
    src4: LocalTensor | None = None


def _pointers(lists: MrgSortSrcList) -> sorting.Lists:
    tensors = {name: getattr(lists, name) for name in ("src1", "src2", "src3", "src4")}
    return [None if each is None else pointer_of(each, name) for name, each in tensors.items()]


def _mrg_sort4(core: Core, dst: Pointer, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    sorting.mrg_sort4(core, dst, _pointers(src), params)


def _mrg_sort(core: Core, dst: Pointer, sort_list: MrgSortSrcList, params: MrgSort4Info) -> None:
    sorting.mrg_sort(core, dst, _pointers(sort_list), params)


def _mrg_sort_counting(
    core: Core,
    dst: Pointer,
    sort_list: MrgSortSrcList,
    element_count_list: Sequence[Int],
    sorted_num: MutableSequence[Scalar],
    valid_bit: Int,
    repeat_time: Int,
    is_exhausted_suspension: Bool = False,
) -> None:
    info = MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time)
    if counts := sorting.mrg_sort_counting(core, dst, _pointers(sort_list), info):
        for way, count in enumerate(counts[: len(sorted_num)]):
            sorted_num[way] = Scalar(count, UINT32)


mrg_sort = overloaded("mrg_sort", _mrg_sort, _mrg_sort_counting)
mrg_sort4 = overloaded("mrg_sort4", _mrg_sort4)
proposal_concat = overloaded("proposal_concat", sorting.proposal_concat)
proposal_extract = overloaded("proposal_extract", sorting.proposal_extract)
rp_sort16 = overloaded("rp_sort16", sorting.rp_sort16)
sort32 = overloaded("sort32", sorting.sort32)


def optional_indices(tensor: LocalTensor, role: str) -> Pointer | None:
    """Proposals are sorted without indices if the tensor for them is empty."""
    is_empty = isinstance(tensor, LocalTensor) and not tensor.get_size().value
    return None if is_empty else pointer_of(tensor, role)


def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: Int,
    is_full_sort: Bool = False,
) -> None:
    """Without `is_full_sort`, each 32 elements, or 16 proposals, are sorted by themselves."""
    tensors = pointer_of(dst, "dst"), pointer_of(concat, "concat"), optional_indices(index, "index")
    sorting.sort(
        current_core(), *tensors, pointer_of(tmp, "tmp"), repeat_time, is_full_sort=is_full_sort
    )


def get_mrg_sort_result() -> tuple[Scalar, ...]:
    """How many records the last merge took from each list."""
    return tuple(Scalar(count, UINT16) for count in sorting.get_mrg_sort_result(current_core()))


def get_sort_len(elem_count: Int, dtype: DataType = FLOAT32) -> Scalar:
    """The size of so many records, in elements of the score's type."""
    width = sorting.get_sort_len(current_core(), 1, dtype=dtype)
    return run_time(elem_count, UINT32) * width


def get_sort_offset(elem_offset: Int, dtype: DataType = FLOAT32) -> Scalar:
    width = sorting.get_sort_offset(current_core(), 1, dtype=dtype)
    return run_time(elem_offset, UINT32) * width
