"""The rows that the slices of a `data_copy` select."""

from collections.abc import Sequence
from operator import index

from ascendsim.api.copy.params import SliceInfo
from ascendsim.api.fields import field
from ascendsim.api.signature import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Region, Space, c0


def rows(base: Pointer, dims: Sequence[SliceInfo], shape: Sequence[Int]) -> list[Region]:
    """Sizes come from `shape_value` or, where that is 0, from `shape`."""
    sizes = [index(dim.shape_value) for dim in dims]
    sizes = sizes if sizes[0] else [index(size) for size in shape]
    if len(dims) > 1 and len(sizes) < len(dims):
        raise KernelError(Kind.USAGE, "a slice copy needs shape_value, or else set_shape_info")
    for dim, size in zip(dims, sizes, strict=False):
        if 0 < size <= index(dim.end_index):
            message = f"end_index = {dim.end_index} lies outside a dimension of {size} elements"
            raise KernelError(Kind.USAGE, message)
    piece = field("burst_len", dims[0].burst_len) * c0(base.dtype)
    starts = _starts(dims[0], piece)
    if base.space is Space.UB and len(starts) > 1 and starts.step % c0(base.dtype):
        message = f"in the UB a slice's stride must be whole blocks, not {dims[0].stride} elements"
        raise KernelError(Kind.ALIGNMENT, message)
    offsets, step = [starts.start], 1
    for dim, inner_size in zip(dims[1:], sizes, strict=False):
        if index(dim.burst_len) != 1:
            message = f"beyond the first dimension burst_len must be 1, not {dim.burst_len}"
            raise KernelError(Kind.USAGE, message)
        step *= inner_size
        offsets = [i * step + offset for i in _starts(dim, 1) for offset in offsets]
    return [base.at(offset).matrix(len(starts), piece, starts.step) for offset in offsets]


def _starts(dim: SliceInfo, piece: int) -> range:
    """Where the whole pieces between the two indices begin."""
    first, last, gap = (
        field(name, getattr(dim, name), 2**32 - 1)
        for name in ("start_index", "end_index", "stride")
    )
    if not 0 < piece <= last - first + 1:
        message = f"a slice from {first} to {last} holds no piece of {piece} elements"
        raise KernelError(Kind.USAGE, message)
    return range(first, last - piece + 2, piece + gap)


def check_alike(targets: list[Region], sources: list[Region]) -> None:
    dst, src = ((len(side), side[0].rows, side[0].row_bytes) for side in (targets, sources))
    if dst != src:
        raise KernelError(
            Kind.USAGE,
            "the two sides of a slice copy differ: in rows, pieces in a row and bytes in a piece, "
            f"dst has {dst} and src has {src}",
        )
