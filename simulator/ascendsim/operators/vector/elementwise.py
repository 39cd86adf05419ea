"""Chooses the blocks, tiles and types of the element-wise kernels, for a chip."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, groupby, pairwise

from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.arguments import Placeholder
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.isa import casts
from ascendsim.isa.operands import Space, c0, capacity_bytes
from ascendsim.isa.vector import VectorOp
from ascendsim.kernels.library import elementwise
from ascendsim.kernels.library.elementwise import Layout, View
from ascendsim.kernels.library.tiles import Route, Tiles
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT16,
    INT32,
    DataType,
)
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.numerics.rounding import RoundMode
from ascendsim.operators.call import Call
from ascendsim.soc import Soc, support

FLOATS = (FLOAT16, BFLOAT16, FLOAT32)
GRAIN = 256  # elements: a strip starts on a 512-byte line of GM, in 16-bit and wider types
_MOST_BURSTS = 4095
_RESERVED_BYTES = 12 * 1024  # the library's scratch, and the rounding of each buffer
_SERIES_BYTES = 16  # of an element: the work space of a function that sums a series
# The least results that the vendor's library gives a block, read off its `block_dim` in profiles.
_LEAST_SHARE = 1024
_LEAST_GATED_SHARE = 4608


def room_bytes(soc: Soc) -> int:
    return capacity_bytes(Space.UB, soc) - _RESERVED_BYTES


def fitting(soc: Soc, bytes_per_element: int) -> int:
    """The elements of the largest tile."""
    elements = round_down(room_bytes(soc) // bytes_per_element, GRAIN)
    if elements <= 0:
        raise KernelError(Kind.CAPACITY, f"the UB of {soc.name} is too small for this operator")
    return elements


def even_part(total: int, most: int, multiple: int = 1) -> int:
    """The size of the fewest equal parts that are no larger than `most`."""
    return round_up(ceil_div(total, ceil_div(total, most)), multiple)


def check_floats(name: str, *tensors: Placeholder) -> None:
    for tensor in tensors:
        if tensor.dtype not in FLOATS:
            message = f"{name} takes float16, bfloat16 or float32, not {tensor.dtype}"
            raise KernelError(Kind.UNSUPPORTED, message)


def broadcast_shape(a: Sequence[int], b: Sequence[int]) -> tuple[int, ...]:
    axes = _paired(a, b)
    if any(m != n and 1 not in (m, n) for m, n in axes):
        shapes = " and ".join("x".join(map(str, shape)) for shape in (a, b))
        raise InputError(f"the shapes {shapes} do not broadcast")
    return tuple(map(max, axes))


def binary_call(
    kernel: JitFunction,
    instruction: VectorOp,
    tensors: tuple[Placeholder, Placeholder, Placeholder],
    soc: Soc,
    blocks: int | None = None,
) -> Call:
    """z = instruction(x, y). Floats that it does not take as they are go through float32."""
    x, y, z = tensors
    wide = x.dtype
    if not (x.dtype is y.dtype is z.dtype) or wide is BFLOAT16:
        check_floats(f"{instruction.name} of mixed types", *tensors)
        is_native = x.dtype is y.dtype is z.dtype and support.takes(soc, instruction.name, wide)
        wide = wide if is_native else FLOAT32
    instruction.require(soc, wide)

    sizes, x_view, y_view = _merged_axes(x.shape, y.shape)
    blocks = blocks or _useful_blocks(z.size, _LEAST_SHARE, soc)
    cost = 2 * z.dtype.size_bytes
    for operand, view in ((x, x_view), (y, y_view)):
        cost += operand.dtype.size_bytes * (2 if any(view.steps) else 1)
        cost += wide.size_bytes * (operand.dtype is not wide)
    tiles = _cut(sizes, blocks, fitting(soc, cost), tensors)
    return Call(kernel, blocks, (*tensors, Layout(tiles, wide, x_view, y_view, sizes[:-2])))


def function_call(
    name: str, x: Placeholder, z: Placeholder, soc: Soc, blocks: int | None = None
) -> Call:
    """z = the function of this name of x, in float32."""
    check_floats(name, x, z)
    blocks = blocks or _useful_blocks(z.size, _LEAST_SHARE, soc)
    cost = sum(2 * each.dtype.size_bytes + 4 * (each.dtype is not FLOAT32) for each in (x, z))
    cost += _SERIES_BYTES * (name in ("tanh", "sin", "cos"))
    tiles = _cut((1, z.size), blocks, fitting(soc, cost), (x, z))
    layout = Layout(tiles, FLOAT32, View((z.size, 1)), None)
    return Call(elementwise.function(name), blocks, (x, z, layout))


def broadcast_call(x: Placeholder, z: Placeholder, soc: Soc, blocks: int | None = None) -> Call:
    sizes, view, _ = _merged_axes(x.shape, z.shape)
    blocks = blocks or _useful_blocks(z.size, _LEAST_SHARE, soc)
    tiles = _cut(sizes, blocks, fitting(soc, 4 * x.dtype.size_bytes), (x, z))
    layout = Layout(tiles, x.dtype, view, None, sizes[:-2])
    return Call(elementwise.broadcast_to, blocks, (x, z, layout))


def swiglu_call(x: Placeholder, z: Placeholder, soc: Soc, blocks: int | None = None) -> Call:
    check_floats("swiglu", x, z)
    columns = z.shape[-1]
    blocks = blocks or _useful_blocks(z.size, _LEAST_GATED_SHARE, soc)
    cost = 4 * x.dtype.size_bytes + 2 * z.dtype.size_bytes + 8 * (x.dtype is not FLOAT32)
    tiles = _cut((z.size // columns, columns), blocks, fitting(soc, cost), (x, z))
    gate = View((2 * columns, 1))
    layout = Layout(tiles, FLOAT32, gate, gate._replace(start=columns))
    return Call(elementwise.swiglu, blocks, (x, z, layout))


def cast_call(x: Placeholder, z: Placeholder, soc: Soc, blocks: int | None = None) -> Call:
    route = cast_route(x.dtype, z.dtype, soc)
    blocks = blocks or _useful_blocks(z.size, _LEAST_SHARE, soc)
    spare = elementwise.spare_type(route).size_bytes * (len(route) > 1)
    cost = 2 * (x.dtype.size_bytes + z.dtype.size_bytes + spare)
    tiles = _cut((1, z.size), blocks, fitting(soc, cost), (x, z))
    return Call(elementwise.cast, blocks, (x, z, tiles, route))


def cast_route(src: DataType, dst: DataType, soc: Soc) -> Route:
    """The fewest casts that round to the nearest float, or toward zero to an integer."""
    if src is dst:
        return ()
    stops = [FLOAT16] if src.bits == 8 and src.is_int() else []
    stops += [INT32, FLOAT32] if src.is_int() else [FLOAT32]
    stops += [INT16, FLOAT16] if dst.bits == 8 and dst.is_int() else []
    mode_of = _hop_modes(src, dst, soc)
    for length in range(len(stops) + 1):
        for via in combinations(stops, length):
            hops = [(to, mode_of(start, to)) for start, to in pairwise((src, *via, dst))]
            route = tuple((to, mode) for to, mode in hops if mode is not None)
            if len(route) == len(hops):
                return route
    raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no casts that lead from {src} to {dst}")


def _hop_modes(
    src: DataType, dst: DataType, soc: Soc
) -> Callable[[DataType, DataType], RoundMode | None]:
    def mode_of(start: DataType, to: DataType) -> RoundMode | None:
        # On the way, nothing may be lost that the result could hold.
        rounds_early = start.is_float() and to is FLOAT16 and to is not dst and src.bits > 8
        clips = to is INT32 and src.bits == 64 and dst.is_float()
        if rounds_early or clips or support.takes(soc, "cast by the deq scale", start, to):
            return None
        truncates = start.is_float() and not to.is_float()
        wanted = [RoundMode.CAST_TRUNC] if truncates else [RoundMode.CAST_NONE, RoundMode.CAST_RINT]
        legal = casts.cast_modes(soc.arch).get((start, to), ())
        return next((mode for mode in wanted if mode in legal and start is not to), None)

    return mode_of


def _paired(a: Sequence[int], b: Sequence[int]) -> list[tuple[int, int]]:
    rank = max(len(a), len(b))
    return list(zip(*((1,) * (rank - len(shape)) + tuple(shape) for shape in (a, b)), strict=True))


def _merged_axes(a: Sequence[int], b: Sequence[int]) -> tuple[tuple[int, ...], View, View]:
    """The sizes of the result, with neighbours that broadcast alike made one. At least two."""
    axes = [(max(m, n), (m > 1, n > 1)) for m, n in _paired(a, b) if max(m, n) > 1]
    merged = [
        (math.prod(size for size, _ in group), varies)
        for varies, group in groupby(axes or [(1, (True, True))], key=lambda axis: axis[1])
    ]
    if len(merged) == 1:
        merged.insert(0, (1, merged[0][1]))
    views = []
    for operand in range(2):
        own = [size if varies[operand] else 1 for size, varies in merged]
        steps = (math.prod(own[i + 1 :]) * varies[operand] for i, (_, varies) in enumerate(merged))
        views.append(View(tuple(steps)))
    return tuple(size for size, _ in merged), views[0], views[1]


def _useful_blocks(elements: int, least_share: int, soc: Soc) -> int:
    share = round_up(ceil_div(elements, soc.cores.with_vector_unit), GRAIN)
    return ceil_div(elements, max(share, least_share))


def _cut(sizes: Sequence[int], blocks: int, most: int, tensors: Sequence[Placeholder]) -> Tiles:
    """The largest tiles of at most `most` elements that give every block the same work."""
    *planes, rows, columns = sizes
    all_rows = math.prod(planes) * rows
    pitch = round_up(columns, max(c0(tensor.dtype) for tensor in tensors))
    share = ceil_div(all_rows * pitch, blocks)
    if pitch > min(most, max(share, GRAIN)):
        width = even_part(columns, even_part(share, most, GRAIN), GRAIN)
        return Tiles(rows, columns, 1, min(width, pitch))
    height = even_part(ceil_div(all_rows, blocks), min(most // pitch, _MOST_BURSTS))
    return Tiles(rows, columns, even_part(rows, height), pitch)
