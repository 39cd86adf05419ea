"""Changes of layout: between NZ and ND with axes swapped, and between NCDHW and the Cube's."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ascendsim.api.adv import rows
from ascendsim.api.adv.calls import Work, enter, not_modelled, size
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.tilings import ConfusionTransposeTiling
from ascendsim.api.enums import DataFormat
from ascendsim.api.signature import Int, Local, declared
from ascendsim.api.vector.operands import keep_apart
from ascendsim.api.vector.scratch import buffers, check_operands, in_turn
from ascendsim.api.vector.transposes import TransposeType
from ascendsim.core.core import Core
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, c0
from ascendsim.isa.rearrange import TILE_BLOCKS, TransDataTo5Hd
from ascendsim.numerics.dtypes import UINT16
from ascendsim.numerics.integers import ceil_div, round_up

TILE = TILE_BLOCKS


def transpose_rows(core: Core, dst: Rows, src: Rows, zeros: Pointer, spare: Pointer) -> None:
    """In tiles of 16 rows by a block. A tile reads the rows that `src` lacks from the block of
    `zeros`, and writes the blocks that `dst` lacks to the `spare` one."""
    in_turn(core, _tiles(dst, src, zeros.as_type(src.dtype), spare.as_type(src.dtype)))


def _tiles(dst: Rows, src: Rows, zeros: Pointer, spare: Pointer) -> Iterator[TransDataTo5Hd]:
    width = c0(src.dtype)
    whole, rest = divmod(dst.rows, width)
    runs = [run for run in ((0, whole, width), (whole * width, 1, rest)) if run[1] * run[2]]
    for top, (left, repeats, height) in product(range(0, dst.columns, TILE), runs):
        read = tuple(
            src.base.at(row * src.pitch + left).matrix(repeats, width, width)
            if row < src.rows
            else Region(zeros, BLOCK_BYTES, repeats)
            for row in range(top, top + TILE)
        )
        written = tuple(
            dst.base.at((left + row) * dst.pitch + column).matrix(repeats, width, width * dst.pitch)
            if row < height and column < dst.columns
            else Region(spare, BLOCK_BYTES, repeats)
            for row, column in product(range(width), range(top, top + TILE, width))
        )
        yield TransDataTo5Hd(written, read)


class _Strides(NamedTuple):
    """Elements from one batch, head, row and strip of 16 columns to the next."""

    batch: int
    head: int
    row: int
    strip: int


def _layouts(n: int, s: int, d: int) -> dict[str, _Strides]:
    """Of B batches of N heads of S rows of D columns, by the order of the axes."""
    tall, wide = round_up(s, TILE), round_up(n, TILE)
    return {
        "NZ bnsd": _Strides(n * tall * d, tall * d, TILE, tall * TILE),
        "NZ bsnd": _Strides(s * wide * d, TILE, wide * d, wide * TILE),
        "ND bnsd": _Strides(n * s * d, s * d, d, TILE),
        "ND bsnd": _Strides(n * s * d, d, n * d, TILE),
    }


# The layout of the result. Every source is in NZ, where heads that are joined lie as if apart.
_RESULTS = {1: "ND bsnd", 2: "NZ bsnd", 3: "NZ bnsd", 4: "ND bnsd", 5: "ND bsnd", 6: "NZ bnsd"}


@declared("ConfusionTranspose")
@declared("Transpose")
def transpose(
    core: Core,
    dst: Local,
    src: Local,
    temp_buffer: Work,
    transpose_type: TransposeType,
    tiling: ConfusionTransposeTiling,
) -> None:
    """The tiling has B, N, S and H / N; or for a plain transpose, the height and the width."""
    enter(core, name := "adv.transpose", dst, src, temp_buffer)
    dims = tiling.param0, tiling.param1, tiling.param2, tiling.param3
    b, n, s, d = (size("the shape", each) for each in dims)
    if transpose_type == TransposeType.TRANSPOSE_ND2ND_ONLY and not (b % TILE or n % TILE):
        check_operands(core, name, dst.span(b * n), src.span(b * n))
        transpose_rows(core, Rows(dst, n, b, b), Rows(src, b, n, n), src, dst)
        return
    if transpose_type not in _RESULTS:
        raise not_modelled(f"{name} of type {TransposeType(transpose_type).name} and this shape")
    if d % TILE:
        raise not_modelled(f"{name} of heads whose {d} columns are not a multiple of {TILE}")
    layouts = _layouts(n, s, d)
    sides = (dst, layouts[_RESULTS[transpose_type]]), (src, layouts["NZ bnsd"])
    check_operands(core, name, *(base.span(b * strides.batch) for base, strides in sides))
    for batch, head in product(range(b), range(n)):
        written, read = (
            Rows(base.at(batch * at.batch + head * at.head), s, d, at.row, strip_pitch=at.strip)
            for base, at in sides
        )
        rows.convert(core, written, read)


def trans_data(
    core: Core,
    dst: Local,
    src: Local,
    temp_buffer: Work,
    ncdhw: Sequence[Int],
    *,
    src_format: DataFormat,
    dst_format: DataFormat,
) -> None:
    """In NCDHW, each plane of H by W is padded to whole blocks. Missing channels become zeros."""
    enter(core, name := "adv.trans_data", dst, src, temp_buffer)
    n, c, d, h, w = (size("the shape", each) for each in ncdhw)
    to_cube = src_format == DataFormat.NCDHW
    cube_format, plain_format = (dst_format, src_format) if to_cube else (src_format, dst_format)
    is_fractal = cube_format == DataFormat.FRACTAL_Z_3D
    if plain_format != DataFormat.NCDHW or not (is_fractal or cube_format == DataFormat.NDC1HWC0):
        raise not_modelled(f"{name} from {src_format.name} to {dst_format.name}")
    plain, cube = (each.as_type(UINT16) for each in ((src, dst) if to_cube else (dst, src)))
    groups, plane = ceil_div(c, TILE), round_up(h * w, TILE)
    images = round_up(n, TILE) if is_fractal else n
    spans = plain.span(n * c * d * plane), cube.span(images * d * groups * h * w * TILE)
    check_operands(core, name, *(spans[::-1] if to_cube else spans))
    keep_apart(core, name, *spans)
    if to_cube and images > n:
        rows.fill(core, Rows.line(cube, spans[1].size_bytes // 2), 0)
    with buffers(core, name, temp_buffer, (UINT16, TILE), (UINT16, TILE)) as (zeros, spare):
        rows.fill(core, Rows.line(zeros, TILE), 0)
        for image, depth, group in product(range(n), range(d), range(groups)):
            first, count = group * TILE, min(TILE, c - group * TILE)
            channels = Rows(
                plain.at(((image * c + first) * d + depth) * plane), count, h * w, d * plane
            )
            start = (depth * groups + group) * h * w
            if is_fractal:
                pixels = Rows(cube.at((start * images + image) * TILE), h * w, TILE, images * TILE)
            else:
                pixels = Rows(
                    cube.at((image * d * groups * h * w + start) * TILE), h * w, TILE, TILE
                )
            transpose_rows(
                core, *((pixels, channels) if to_cube else (channels, pixels)), zeros, spare
            )
