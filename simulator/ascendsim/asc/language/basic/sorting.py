"""Sorting and merging, of records or, on the first two generations, of region proposals."""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass

from ascendsim.api.signature import Bool, Int
from ascendsim.api.tensor import Pointer
from ascendsim.api.vector import sorting
from ascendsim.api.vector.sorting import MrgSort4Info
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Scalar, run_time
from ascendsim.asc.language.core.tensor import LocalTensor, pointer_of
from ascendsim.asc.language.overloads import overloaded
from ascendsim.core.core import Core
from ascendsim.numerics.dtypes import FLOAT32, UINT16, UINT32, DataType

__all__ = [
    "MrgSort4Info", "MrgSortSrcList", "get_mrg_sort_result", "get_sort_len", "get_sort_offset",
    "mrg_sort", "mrg_sort4", "proposal_concat", "proposal_extract", "rp_sort16", "sort", "sort32",
]  # fmt: skip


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
    word = sorting.mrg_sort_counting(core, dst, _pointers(sort_list), info)
    if is_exhausted_suspension:
        for way, count in enumerate(_counts(word)[: len(sorted_num)]):
            sorted_num[way] = count.cast(UINT32)


def _counts(word: int | None) -> tuple[Scalar, ...]:
    shifts = range(0, 64, sorting.COUNT_BITS)
    return tuple(Scalar(None if word is None else word >> at & 0xFFFF, UINT16) for at in shifts)


mrg_sort = overloaded("mrg_sort", _mrg_sort, _mrg_sort_counting)
mrg_sort4 = overloaded("mrg_sort4", _mrg_sort4)
proposal_concat = overloaded("proposal_concat", sorting.proposal_concat)
proposal_extract = overloaded("proposal_extract", sorting.proposal_extract)
rp_sort16 = overloaded("rp_sort16", sorting.rp_sort16)
sort32 = overloaded("sort32", sorting.sort32)


def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: Int,
    is_full_sort: Bool = False,
) -> None:
    """Without `is_full_sort`, each 32 elements, or 16 proposals, are sorted by themselves."""
    core, target, scores = current_core(), pointer_of(dst, "dst"), pointer_of(concat, "concat")
    is_empty = isinstance(index, LocalTensor) and not index.get_size().value
    indices, work = None if is_empty else pointer_of(index, "index"), pointer_of(tmp, "tmp")
    sorting.sort(core, target, scores, indices, work, repeat_time, is_full_sort=is_full_sort)


def get_mrg_sort_result() -> tuple[Scalar, ...]:
    """How many records the last merge took from each list."""
    return _counts(sorting.get_mrg_sort_result(current_core()))


def get_sort_len(elem_count: Int, dtype: DataType = FLOAT32) -> Scalar:
    """The size of so many records, in elements of the score's type."""
    width = sorting.get_sort_len(current_core(), 1, dtype=dtype)
    return run_time(elem_count, UINT32) * width


def get_sort_offset(elem_offset: Int, dtype: DataType = FLOAT32) -> Scalar:
    width = sorting.get_sort_offset(current_core(), 1, dtype=dtype)
    return run_time(elem_offset, UINT32) * width
