"""Broadcast, indices, gather, scatter, interleaving, bilinear interpolation and the transposes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from ascendsim.api.signature import Int
from ascendsim.api.vector import gathers, rearrange, transposes
from ascendsim.api.vector.gathers import GatherRepeatParams
from ascendsim.api.vector.rearrange import BrcbRepeatParams
from ascendsim.api.vector.transposes import TransDataTo5HDParams, TransposeParamsExt, TransposeType
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.tensor import LocalTensor, pointer_of
from ascendsim.asc.language.overloads import of_type, overloaded

__all__ = [
    "BrcbRepeatParams", "GatherRepeatParams", "TransDataTo5HDParams", "TransposeParamsExt",
    "TransposeType", "bilinear_interpolation", "brcb", "create_vec_index", "de_interleave",
    "gather", "gatherb", "interleave", "mull", "scatter", "trans_data_to_5hd", "transpose",
]  # fmt: skip

Blocks: TypeAlias = LocalTensor | Sequence[LocalTensor | Int]

bilinear_interpolation = overloaded("bilinear_interpolation", gathers.bilinear_interpolation)
brcb = overloaded("brcb", rearrange.brcb)
create_vec_index = overloaded(
    "create_vec_index", rearrange.create_vec_index, rearrange.create_vec_index_masked
)
de_interleave = overloaded("de_interleave", rearrange.de_interleave, rearrange.de_interleave_one)
gather = overloaded("gather", gathers.gather, gathers.gather_masked)
gatherb = overloaded("gatherb", gathers.gatherb)
interleave = overloaded("interleave", rearrange.interleave)
mull = overloaded("mull", rearrange.mull)
scatter = overloaded("scatter", gathers.scatter, gathers.scatter_masked)


def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor | None = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """One 16 x 16 tile or, with `params`, between the layouts NCHW and NHWC."""
    core, target, source = current_core(), pointer_of(dst, "dst"), pointer_of(src, "src")
    params = of_type(params or TransposeParamsExt(), TransposeParamsExt, "params")
    params = replace(
        params, transpose_type=member(params.transpose_type, TransposeType, "transpose_type")
    )
    work = (
        target if shared_tmp_buffer is None else pointer_of(shared_tmp_buffer, "shared_tmp_buffer")
    )
    transposes.transpose_layout(core, target, source, work, params)


def trans_data_to_5hd(
    dst_or_list: Blocks, src_or_list: Blocks, params: TransDataTo5HDParams
) -> None:
    """Each side is 16 tensors, 16 addresses, or a uint64 tensor of them."""
    core, params = current_core(), of_type(params, TransDataTo5HDParams, "params")
    transposes.trans_data_to_5hd(core, _blocks(dst_or_list), _blocks(src_or_list), params)


def _blocks(listed: Blocks) -> transposes.Blocks:
    if isinstance(listed, LocalTensor):
        return listed.pointer
    return [each.pointer if isinstance(each, LocalTensor) else each for each in listed]
