"""`data_copy` and its parameters."""

from typing import Any

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.bursts import DataCopyParams, issue_copy
from ascendsim.asc.language.basic.cube_copies import (
    Nd2NzParams,
    cube_copy,
    is_cube_copy,
)
from ascendsim.asc.language.basic.fields import check_same_type, count_of
from ascendsim.asc.language.basic.library_copies import (
    Nz2NdParamsFull,
    SliceInfo,
    nd_to_nz,
    nz_to_nd,
    slices,
)
from ascendsim.asc.language.basic.to_l1 import l1_target
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import BaseTensor, pointer_of
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space

__all__ = ["DataCopyParams", "Nz2NdParamsFull", "SliceInfo", "data_copy"]

_UB_AND_L1 = {Space.UB, Space.L1}


def data_copy(
    dst: BaseTensor,
    src: BaseTensor,
    count: Any = None,
    enhanced_params: Any = None,
    dim_value: Int = 1,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: Any = None,
    slice_list1: list[SliceInfo] | None = None,
    slice_list2: list[SliceInfo] | None = None,
) -> None:
    """The third argument chooses the form: a count, parameters, or the slices of `dst`.

    Enhanced parameters act only on copies to and from L0C; the device ignores them elsewhere.
    """
    core = current_core()
    target, source = pointer_of(dst, "dst"), pointer_of(src, "src")
    how: Any = repeat_params or intri_params or slice_list1 or count
    if isinstance(how, Nd2NzParams) and (source.space, target.space) == (Space.GM, Space.UB):
        check_same_type(target, source)
        nd_to_nz(core, target, source, how)
        return
    if {source.space, target.space} == _UB_AND_L1 and not core.soc.cores.coupled:
        if source.space is Space.L1:
            message = f"on {core.soc.title}, data_copy does not go from L1 to the UB"
            raise KernelError(Kind.UNSUPPORTED, message)
        if core.id.kind is CoreKind.CUBE and core.launch.grid.is_mixed:
            return  # the vector cores make this copy
        target = l1_target(core, target, source)
    if is_cube_copy(target, source, how):
        cube_copy(core, target, source, how, enhanced_params)
        return
    check_same_type(target, source)
    if hasattr(how, "__index__"):
        _counted(core, target, source, count_of(how))
    elif isinstance(how, DataCopyParams):
        _in_bursts(core, target, source, how)
    elif isinstance(how, Nz2NdParamsFull):
        nz_to_nd(core, target, source, how)
    elif isinstance(how, list | tuple):
        slices(core, dst, src, list(how), list(slice_list2 or enhanced_params or ()), dim_value)
    else:
        raise KernelError(
            Kind.USAGE,
            "data_copy takes a count, DataCopyParams, Nd2NzParams, Nz2NdParamsFull or two lists "
            f"of SliceInfo, not {type(how).__name__}",
        )


def _counted(core: Core, dst: Pointer, src: Pointer, count: int) -> None:
    wanted = count * src.dtype.bits // 8
    moved = wanted - wanted % BLOCK_BYTES
    if moved != wanted:
        core.launch.warnings.add(
            Kind.TRUNCATED_COPY,
            f"data_copy moves whole blocks of {BLOCK_BYTES} bytes, so of {count} {src.dtype} "
            f"elements ({wanted} bytes) the last {wanted - moved} bytes are not copied. Round the "
            "count up, or use data_copy_pad",
        )
    if moved:
        issue_copy(core, Copy(Region(dst, moved), Region(src, moved)))


def _in_bursts(core: Core, dst: Pointer, src: Pointer, params: DataCopyParams) -> None:
    bursts, length, src_gap, dst_gap = params.checked()

    def region(base: Pointer, gap: int) -> Region:
        return Region(base, length * BLOCK_BYTES, bursts, (length + gap) * BLOCK_BYTES)

    if bursts and length:
        issue_copy(core, Copy(region(dst, dst_gap), region(src, src_gap)))
