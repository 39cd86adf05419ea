"""Getting scores into the form that `asc.sort` takes and out of its records, and top-k."""

from ascendsim.api.adv import topk as sorting
from ascendsim.api.adv.tilings import TopkTiling
from ascendsim.api.adv.topk import TopKInfo, TopKMode
from ascendsim.asc.language.adv.forwarding import forwarded, shape_of
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.memoised import memoised

__all__ = ["TopKInfo", "TopKMode", "TopkTiling", "concat", "extract", "topk"]

topk = forwarded(sorting.topk)
_concat, _extract = forwarded(sorting.concat), forwarded(sorting.extract)


@memoised
def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: Int) -> None:
    """`dst` becomes another name for `src` or, where proposals are sorted, for those in `tmp`."""
    own_buffer = dst.buffer_name
    dst.set_addr_with_offset(tmp if _concat(src, repeat_time, _unless_empty(tmp)) else src, 0)
    dst.buffer_name = own_buffer


@memoised
def extract(
    dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: Int
) -> None:
    """Each repeat splits 32 records, or 16 proposals, into their scores and their indices."""
    _extract(dst_value, _unless_empty(dst_index), src, repeat_time)


def _unless_empty(tensor: LocalTensor) -> LocalTensor | None:
    return None if isinstance(tensor, LocalTensor) and not shape_of(tensor).size else tensor
