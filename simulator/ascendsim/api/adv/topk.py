"""The sorting calls of the library: the forms that `sort` takes and gives, and top-k."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Annotated

from ascendsim.api.adv import rows, sorts
from ascendsim.api.adv.calls import (
    LocalInt32,
    Work,
    check_rows,
    enter,
    expect,
    not_modelled,
    size,
    typed,
)
from ascendsim.api.adv.fills import progression
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.tilings import TopkTiling
from ascendsim.api.fields import field, located
from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import I32, Bool, Local, declared
from ascendsim.api.vector.scratch import buffers, check_operands, in_turn
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import elementwise
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Pointer, Space, c0
from ascendsim.isa.sorting import (
    SORT_LANES,
    MoveField,
    ProposalField,
    Sort32,
    record_elements,
    sorts_proposals,
)
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import MAX_REPEATS
from ascendsim.numerics.dtypes import INT32, UINT8, UINT32
from ascendsim.numerics.integers import round_up
from ascendsim.soc import support

_MAX_INNER = 4096


def concat(core: Core, src: Local, temp_buffer: Work, repeat_time: I32) -> bool:
    """Whether the scores have been put into proposals in the buffer. If not, sort `src` itself."""
    support.require_types(core.soc, "adv.concat", located(src, "src", Space.UB).dtype)
    if sorts_proposals(core.soc) and (repeats := field("repeat_time", repeat_time, MAX_REPEATS)):
        if temp_buffer is None:
            raise KernelError(
                Kind.USAGE, "adv.concat needs a tmp tensor, in which it builds the proposals"
            )
        core.issue(MoveField(temp_buffer, src, repeats, ProposalField.SCORE))
    return sorts_proposals(core.soc)


@declared("Extract")
def extract(
    core: Core,
    dst_value: Local,
    dst_index: Annotated[Pointer | None, "LocalTensor<uint32_t>"],
    src: Local,
    repeat_time: I32,
) -> None:
    """Each repeat splits 32 records, or 16 proposals, into their scores and their indices.
    Proposals need no indices."""
    enter(core, "adv.extract", dst_value, src)
    if not (repeats := field("repeat_time", repeat_time, MAX_REPEATS)):
        return
    indices = dst_index and typed(dst_index, "dst_index", UINT32)
    if sorts_proposals(core.soc):
        is_empty = indices is None or indices.limit <= indices.address
        in_turn(core, sorts.split_proposals(dst_value, None if is_empty else indices, src, repeats))
    else:
        in_turn(core, sorts.split_records(dst_value, indices, src, repeats * SORT_LANES))


@declared("TopKMode")
class TopKMode(IntEnum):
    TOPK_NORMAL = 0
    TOPK_NSMALL = 1


@declared("TopKInfo", aggregate=True)
@dataclass
class TopKInfo:
    """`outter` rows of `inner` elements, of which those from `n` on are padding."""

    outter: I32 = 1
    inner: I32 = 0
    n: I32 = 0


def topk(
    core: Core,
    dst_value: Local,
    dst_index: LocalInt32,
    src: Local,
    src_index: Annotated[Pointer | None, "LocalTensor<int32_t>"],
    finish: Annotated[Pointer | None, "LocalTensor<bool>"],
    temp_buffer: Work,
    k: I32,
    tiling: TopkTiling,
    info: TopKInfo,
    is_largest: Bool = True,
    *,
    is_init_index: Bool = False,
    is_has_finish: Bool = False,
    mode: TopKMode = TopKMode.TOPK_NORMAL,
) -> None:
    """Each row is sorted whole. Its results start at a block; in the small mode, where a row has
    32 elements, they lie end to end. A row that is marked in `finish` gets the index n."""
    enter(
        core, name := "adv.topk", dst_value, src, typed(dst_index, "dst_index", INT32), temp_buffer
    )
    if sorts_proposals(core.soc):
        raise not_modelled(f"{name} on region proposals")
    is_small, dtype = mode == TopKMode.TOPK_NSMALL, src.dtype
    expect(core, not (is_small and is_has_finish), f"the small mode of {name} takes no finish")
    height = size("outter", info.outter)
    inner = field("inner", info.inner, SORT_LANES if is_small else _MAX_INNER)
    check_rows(name, height, inner, n := size("n", info.n), SORT_LANES)
    check_rows(name, height, n, k := size("k", k), 1)
    pitches = [k if is_small else round_up(k, c0(each)) for each in (dtype, INT32)]
    for result, pitch in zip((dst_value, dst_index), pitches, strict=True):
        check_operands(core, name, result.matrix(height, k, pitch), src.span(height * inner))
    count = height * inner if is_small else inner  # of one sort
    width = record_elements(dtype, of_proposals=False)
    given = src_index if is_init_index else None
    sizes = (dtype, count * width), (dtype, count * width), (INT32, 0 if given else count)
    with buffers(core, name, temp_buffer, *sizes) as (records, spare, counted):
        if not given:
            progression(core, counted, 0, 1, inner)
            others = Rows(counted.at(inner), count // inner - 1, inner, inner)
            if others.rows:
                rows.convert(core, others, others.per_column(counted))
        indices = (given or counted).as_type(UINT32)
        for row in range(1 if is_small else height):
            scores = Rows.line(src.at(row * inner), count)
            values, places = dst_value.at(row * pitches[0]), dst_index.at(row * pitches[1])
            runs = Sort32(records, scores.base, indices, count // SORT_LANES)
            first, *merges = [runs] if is_small else sorts.full_sort(runs, spare)
            assert isinstance(first, Sort32)
            if not is_largest:  # into the buffer that the first step does not write
                negated = spare if first.dst == records else records
                rows.apply(core, elementwise.muls, scores.like(negated), scores, scalar=-1)
                first = replace(first, scores=negated)
            in_turn(core, [first, *merges])
            if is_small:
                ranks = Rows(spare.as_type(INT32).at(count), height, k, inner)
                in_turn(core, sorts.split_records(spare, ranks.base, records, count))
                rows.pack(core, values, ranks.like(spare))
                rows.pack(core, places, ranks)
            else:
                in_turn(core, sorts.split_records(values, places, records, k))
            if not is_largest:
                line = Rows.line(values, k * count // inner)
                rows.apply(core, elementwise.muls, line, line, scalar=-1)
    if is_has_finish and finish:
        core.issue_all(flag_pair(Pipe.V, Pipe.S))
        for row in range(height):
            if scalar_access.load(core, finish.as_type(UINT8).at(row)):
                rows.fill(core, Rows.line(dst_index.at(row * pitches[1]), k), n)
        core.issue_all(flag_pair(Pipe.S, Pipe.V))
