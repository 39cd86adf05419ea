"""Getting scores into the form that `asc.sort` takes, and out of the records that it gives."""

from ascendsim.api.adv import sorts
from ascendsim.api.vector.scratch import in_turn
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.adv.math import library_call
from ascendsim.asc.language.basic.call_forms import supported_on, ub_pointer
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.basic.sorting import MERGE_TYPES, optional_indices, proposal_concat
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.isa.sorting import ProposalField, sorts_proposals
from ascendsim.isa.vector import MAX_REPEATS
from ascendsim.numerics.dtypes import UINT32

__all__ = ["concat", "extract"]


@supported_on(MERGE_TYPES)
def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: Int) -> None:
    """`dst` becomes another name for `src` or, where proposals are sorted, for those in `tmp`."""
    soc = current_core().soc
    MERGE_TYPES.require("adv.concat", soc, ub_pointer(src, "src").dtype)
    if sorts_proposals(soc):
        proposal_concat(tmp, src, repeat_time, ProposalField.SCORE)
        src = tmp
    own_buffer = dst.buffer
    dst.set_addr_with_offset(src, 0)
    dst.buffer = own_buffer


@supported_on(MERGE_TYPES)
def extract(
    dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: Int
) -> None:
    """Each repeat splits 32 records, or 16 proposals, into their scores and their indices."""
    scores, records = ub_pointer(dst_value, "dst_value"), ub_pointer(src, "src")
    core = library_call("extract", MERGE_TYPES, scores, records)
    if not (repeats := field("repeat_time", repeat_time, MAX_REPEATS)):
        return
    if sorts_proposals(core.soc):
        labels = optional_indices(dst_index, "dst_index")
        in_turn(core, sorts.split_proposals(scores, labels, records, repeats))
    else:
        indices = ub_pointer(dst_index, "dst_index", (UINT32,))
        in_turn(core, sorts.split_records(scores, indices, records, repeats))
