"""`data_copy`, in each of its forms."""

from collections.abc import Sequence
from itertools import product
from operator import index

from ascendsim.api.copy import slices
from ascendsim.api.copy.params import (
    DataCopyEnhancedParams,
    DataCopyMVType,
    DataCopyParams,
    Dn2NzParams,
    LoopModeParams,
    Nd2NzParams,
    Nz2NdParamsFull,
    SliceInfo,
)
from ascendsim.api.copy.routes import issue_copy, ub_target
from ascendsim.api.cube import fixpipe, fractal_copies
from ascendsim.api.cube.params import DataCopyCO12DstParams
from ascendsim.api.fields import check_same_type, count_of, field, forbidden, located
from ascendsim.api.matmul.registry import Registry
from ascendsim.api.signature import U8, U32, Global, Int, Local, LocalU, Tensor, TensorU, declared
from ascendsim.api.vector import reserved, scratch
from ascendsim.core.core import Core
from ascendsim.core.registers.copies import CopyRegisters
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube_loads import LoadBias
from ascendsim.isa.move import Copy, Dn2Nz, Nd2Nz, PaddedCopy
from ascendsim.isa.nd_copy import Dimension, NdCopy
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Pointer, Region, Space, c0
from ascendsim.isa.scalar import ScalarWork
from ascendsim.numerics.dtypes import INT4, INT8
from ascendsim.numerics.integers import round_up
from ascendsim.soc import support

_CUBE_SIDE = frozenset({Space.L0C, Space.BIAS, Space.FIXPIPE})
_FIXPIPE_BURST_BYTES = 128
_MOST_DIMENSIONS = 5


@declared("DataCopy")
def counted(core: Core, dst: Tensor, src: Tensor, count: U32) -> None:
    size = _whole_blocks(core, src, count)
    if dst.space in _CUBE_SIDE or src.space in _CUBE_SIDE:
        _on_cube_side(core, dst, src, 1, size, 0, 0)
        return
    check_same_type(dst, src)
    if size:
        issue_copy(core, Copy(Region(dst, size), Region(src, size)))


@declared("DataCopy")
def in_bursts(core: Core, dst: Tensor, src: TensorU, params: DataCopyParams) -> None:
    bursts, length, src_gap, dst_gap = params.checked()
    if dst.space in _CUBE_SIDE or src.space in _CUBE_SIDE:
        unit = _burst_unit(core, dst)
        if unit == BLOCK_BYTES and length % 2 and dst.space is Space.BIAS:
            forbidden(core, f"into the bias table of {core.soc.title}, block_len must be even")
        _on_cube_side(core, dst, src, bursts, length * unit, src_gap * BLOCK_BYTES, dst_gap * unit)
        return
    check_same_type(dst, src)
    if bursts and length:
        size = length * BLOCK_BYTES
        target = Region(dst, size, bursts, size + dst_gap * BLOCK_BYTES)
        issue_copy(core, Copy(target, Region(src, size, bursts, size + src_gap * BLOCK_BYTES)))


@declared("DataCopy")
def enhanced(
    core: Core, dst: Tensor, src: TensorU, params: DataCopyParams, how: DataCopyEnhancedParams
) -> None:
    """Enhanced parameters act only on copies to and from L0C; the device ignores them elsewhere."""
    if Space.L0C in (dst.space, src.space):
        fractal_copies.copy(core, dst, src, params, how)
    else:
        in_bursts(core, dst, src, params)


@declared("DataCopy")
def out_of_l0c(core: Core, dst: Tensor, src: LocalU, params: DataCopyCO12DstParams) -> None:
    fixpipe.by_registers(core, dst, src, params)


@declared("DataCopy")
def nd_to_nz(
    core: Core, dst: Local, src: Tensor, params: Nd2NzParams, *, enable_small_c0: bool = False
) -> None:
    """It moves int4 as bytes, and so its parameters count pairs of them."""
    check_same_type(dst, src)
    _refuse_small_c0(enable_small_c0)
    if src.dtype is INT4:
        dst, src = dst.as_type(INT8), src.as_type(INT8)
    most = 2**40 - 1 if support.has(core.soc, "wide fields in Nd2NzParams") else 65535
    matrices, rows = field("nd_num", params.nd_num, 4095), field("n_value", params.n_value, 16384)
    columns = field("d_value", params.d_value, most)
    pitch = field("src_d_value", params.src_d_value, most)
    group_stride = field("dst_nz_c0_stride", params.dst_nz_c0_stride, 16384)
    row_stride = field("dst_nz_n_stride", params.dst_nz_n_stride, 16384)
    src_step = field("src_nd_matrix_stride", params.src_nd_matrix_stride, most)
    dst_step = field("dst_nz_matrix_stride", params.dst_nz_matrix_stride, most)
    by_library = dst.space is Space.UB and src.space is Space.GM
    if matrices and rows and columns:
        _check_nd_to_nz(core, dst, src, params)
    if by_library:
        _check_nd_to_nz_library(core, dst, matrices)
    elif core.soc.cube is None or not core.soc.cube.nd2nz:
        raise KernelError(Kind.UNSUPPORTED, f"{core.soc.title} has no ND-to-NZ copy")
    else:
        core.state(Registry).l1_pitches[dst.limit] = group_stride
    for i in range(matrices if rows and columns else 0):
        target, matrix = dst.at(i * dst_step), src.at(i * src_step).matrix(rows, columns, pitch)
        if by_library:
            _group_by_group(core, target, matrix, group_stride, row_stride)
        else:
            issue_copy(core, Nd2Nz.of(target, matrix, group_stride, row_stride))
        if support.has(core.soc, "ND-to-NZ copy by way of the UB"):
            size = min(rows * round_up(matrix.row_bytes, BLOCK_BYTES), scratch.RESERVED_BYTES)
            reserved.note_use(core, "the ND-to-NZ copy", size)


def dn_to_nz(
    core: Core, dst: Local, src: Global, params: Dn2NzParams, *, enable_small_c0: bool = False
) -> None:
    support.require(core.soc, "DN-to-NZ copy")
    check_same_type(located(dst, "dst", Space.L1), located(src, "src", Space.GM))
    _refuse_small_c0(enable_small_c0)
    n, d = field("n_value", params.n_value, 16384), field("d_value", params.d_value, 2**21 - 1)
    pitch = field("src_d_value", params.src_d_value, 2**40 - 1)
    group_stride = field("dst_nz_c0_stride", params.dst_nz_c0_stride, 16384)
    row_stride = field("dst_nz_n_stride", params.dst_nz_n_stride, 16384)
    src_step = field("src_dn_matrix_stride", params.src_dn_matrix_stride, 2**40 - 1)
    dst_step = field("dst_nz_matrix_stride", params.dst_nz_matrix_stride, 2**32 - 1)
    for i in range(field("dn_num", params.dn_num, 4095) if n and d else 0):
        matrix = src.at(i * src_step).matrix(d, n, pitch)
        issue_copy(core, Dn2Nz.of(dst.at(i * dst_step), matrix, group_stride, row_stride))


@declared("DataCopy")
def nz_to_nd(core: Core, dst: Global, src: Local, params: Nz2NdParamsFull) -> None:
    """Library code: one copy for each group of 16 columns."""
    check_same_type(dst, src)
    support.require(core.soc, "NZ-to-ND copy out of the UB")
    if (src.space, dst.space) != (Space.UB, Space.GM):
        raise KernelError(Kind.USAGE, "Nz2NdParamsFull is for copies from the UB to GM")
    if src.dtype.bits < 16:
        support.require(core.soc, "NZ-to-ND copy of 8-bit data")
    _check_long(core, src)
    width = FRACTAL_ROWS
    rows, columns = field("n_value", params.n_value, 8192), field("d_value", params.d_value, 8192)
    if columns % width:
        raise KernelError(Kind.USAGE, f"d_value = {columns} is not a multiple of {width}")
    matrices = field("nd_num", params.nd_num, 4095)
    src_step = field("src_nd_matrix_stride", params.src_nd_matrix_stride, 512) * width * width
    group_rows = field("src_n_stride", params.src_n_stride, 4096)
    pitch = field("dst_d_stride", params.dst_d_stride)
    dst_step = field("dst_nd_matrix_stride", params.dst_nd_matrix_stride)
    src_pitch = max(width, c0(src.dtype))  # each row starts on a block
    for matrix, column in product(range(matrices if rows else 0), range(0, columns, width)):
        group = src.at(matrix * src_step + column * group_rows).matrix(rows, width, src_pitch)
        issue_copy(core, Copy(dst.at(matrix * dst_step + column).matrix(rows, width, pitch), group))


def in_slices(
    core: Core,
    dst: Tensor,
    src: Tensor,
    dst_slices: Sequence[SliceInfo],
    src_slices: Sequence[SliceInfo],
    dim_value: U32 = 1,
    dst_shape: Sequence[Int] = (),
    src_shape: Sequence[Int] = (),
) -> None:
    """Library code: one copy for each index of the outer dimensions.

    The shapes are those of the tensors' ShapeInfo, which serve where `shape_value` is 0.
    """
    check_same_type(dst, src)
    support.require(core.soc, "copy of slices")
    _check_long(core, src)
    if {dst.space, src.space} != {Space.GM, Space.UB}:
        raise KernelError(Kind.USAGE, "slices are copied between GM and the UB only")
    dims = field("dim_value", dim_value, 8)
    if not 1 <= dims == len(dst_slices) == len(src_slices):
        raise KernelError(
            Kind.USAGE,
            f"dim_value = {dims} needs as many SliceInfo on each side, not {len(dst_slices)} "
            f"and {len(src_slices)}",
        )
    targets = slices.rows(dst, dst_slices, dst_shape)
    sources = slices.rows(src, src_slices, src_shape)
    slices.check_alike(targets, sources)
    for target, source in zip(targets, sources, strict=True):
        issue_copy(core, Copy(target, source))


def in_dimensions(
    core: Core,
    dst: Local,
    src: Global,
    loop_size: Sequence[Int],
    loop_src_stride: Sequence[Int],
    loop_dst_stride: Sequence[Int],
    loop_lp_size: Sequence[Int],
    loop_rp_size: Sequence[Int],
    constant_value: float,
    is_nearest_value_mode: object,
) -> None:
    """The lists are in elements, with the innermost dimension first. The padding is
    `constant_value` or, in nearest value mode, the element next to it."""
    support.require(core.soc, "N-dimensional copy")
    check_same_type(located(dst, "dst", Space.UB), located(src, "src", Space.GM))
    count = len(loop_size)
    lists = (
        [field("loop_size", size, 2**20 - 1) for size in loop_size],
        [field("loop_src_stride", stride, 2**40 - 1) for stride in loop_src_stride],
        [field("loop_dst_stride", stride, 2**20 - 1) for stride in loop_dst_stride],
        [field("loop_lp_size", size, 255) for size in loop_lp_size or [0] * count],
        [field("loop_rp_size", size, 255) for size in loop_rp_size or [0] * count],
    )
    if not 1 <= count <= _MOST_DIMENSIONS or any(len(each) != count for each in lists):
        message = (
            f"the lists of NdDmaLoopInfo must have the same length, from 1 to {_MOST_DIMENSIONS}"
        )
        raise KernelError(Kind.USAGE, message)
    pads = any(lists[3] + lists[4])
    if src.dtype.bits == 64 and pads and (is_nearest_value_mode or constant_value):
        raise KernelError(Kind.USAGE, f"{src.dtype} data can be padded only with the constant 0")
    if all(lists[0]):
        padding = None if is_nearest_value_mode else constant_value
        core.issue(NdCopy.of(dst, src, tuple(map(Dimension, *lists)), padding, core.soc))


@declared("DataCopyL1ToUB")
def l1_to_ub_counted(
    core: Core, dst: Local, src: Local, count: U32, *, sub_block_id: U8 = 0
) -> None:
    blocks = _whole_blocks(core, src, count) // BLOCK_BYTES
    l1_to_ub(core, dst, src, DataCopyParams(1, blocks), sub_block_id=sub_block_id)


@declared("DataCopyL1ToUB")
def l1_to_ub(
    core: Core, dst: Local, src: Local, params: DataCopyParams, *, sub_block_id: U8 = 0
) -> None:
    """The cube core writes to the UB of one of its vector cores."""
    support.require(core.soc, "data_copy_l1_to_ub")
    check_same_type(located(dst, "dst", Space.UB), located(src, "src", Space.L1))
    if core.launch.grid.cores_per_block != 3:
        forbidden(core, "data_copy_l1_to_ub needs two vector cores to a block: use MIX_AIC_1_2")
    bursts, length, src_gap, dst_gap = params.checked()
    dst, size = ub_target(core, dst, field("sub_block_id", sub_block_id, 1)), length * BLOCK_BYTES
    if bursts and size:
        target = Region(dst, size, bursts, size + dst_gap * BLOCK_BYTES)
        core.issue(Copy(target, Region(src, size, bursts, size + src_gap * BLOCK_BYTES)))


class _LoopModeExit:
    def __init__(self, core: Core):
        self._core = core
        core.at_exit(self._check)

    def _check(self) -> None:
        if self._core.state(CopyRegisters).loops:
            message = (
                "the kernel ends with a loop mode on, so the copies of the next kernel on this "
                "core would use it too. Call reset_loop_mode_para when done"
            )
            self._core.launch.warnings.add(Kind.STATE, message)


@declared("SetLoopModePara")
def set_loop_mode_para(core: Core, loop_params: LoopModeParams, type: DataCopyMVType) -> None:
    """Every later copy in this direction runs once for each iteration of the two loops."""
    support.require(core.soc, "set_loop_mode_para")
    inner, outer = (
        field(f"loop{i}_size", getattr(loop_params, f"loop{i}_size"), 2**21 - 1) for i in (1, 2)
    )
    names = "loop1_src_stride", "loop1_dst_stride", "loop2_src_stride", "loop2_dst_stride"
    src1, dst1, src2, dst2 = (field(name, getattr(loop_params, name), 2**40 - 1) for name in names)
    into_ub = _direction(type)[1] is Space.UB
    for turns, step in ((inner, dst1 if into_ub else src1), (outer, dst2 if into_ub else src2)):
        if turns > 1 and field("a loop's stride in the UB", step, 2**21 - 1) % BLOCK_BYTES:
            message = f"a loop's stride in the UB must be whole blocks, not {step} bytes"
            raise KernelError(Kind.ALIGNMENT, message)
    if inner * outer > core.launch.settings.max_instructions:
        message = f"a loop mode of {inner} x {outer} iterations is more than a launch may issue"
        raise KernelError(Kind.LIMIT, message)
    offsets = [
        (i * src2 + j * src1, i * dst2 + j * dst1) for i in range(outer) for j in range(inner)
    ]
    core.state(CopyRegisters).loops[_direction(type)] = offsets
    core.state(_LoopModeExit)
    core.issue(ScalarWork(core.soc.scalar.issue_cycles))


@declared("ResetLoopModePara")
def reset_loop_mode_para(core: Core, type: DataCopyMVType) -> None:
    support.require(core.soc, "reset_loop_mode_para")
    core.state(CopyRegisters).loops.pop(_direction(type), None)
    core.issue(ScalarWork(core.soc.scalar.issue_cycles))


@declared("NdDmaDci")
def nd_dma_dci(core: Core) -> None:
    """The cache of the N-dimensional copy is not modelled: that copy always sees what GM holds."""
    support.require(core.soc, "nd_dma_dci")
    core.issue(ScalarWork(core.soc.scalar.issue_cycles))


def _direction(kind: DataCopyMVType) -> tuple[Space, Space]:
    return (Space.GM, Space.UB) if index(kind) == DataCopyMVType.OUT_TO_UB else (Space.UB, Space.GM)


def _whole_blocks(core: Core, src: Pointer, count: Int) -> int:
    """The bytes that a counted copy moves."""
    wanted = count_of(count) * src.dtype.bits // 8
    if lost := wanted % BLOCK_BYTES:
        core.launch.warnings.add(
            Kind.TRUNCATED_COPY,
            f"data_copy moves whole blocks of {BLOCK_BYTES} bytes, so of {index(count)} "
            f"{src.dtype} elements ({wanted} bytes) the last {lost} bytes are not copied. Round "
            "the count up, or use data_copy_pad",
        )
    return wanted - lost


def _burst_unit(core: Core, dst: Pointer) -> int:
    """The bytes in which a burst and the destination's gap count, before any widening."""
    if dst.space is Space.FIXPIPE:
        return _FIXPIPE_BURST_BYTES
    return BLOCK_BYTES if support.has(core.soc, "bias bursts of one block") else 2 * BLOCK_BYTES


def _on_cube_side(
    core: Core, dst: Pointer, src: Pointer, bursts: int, size: int, src_gap: int, dst_gap: int
) -> None:
    """Into the bias table, which may widen, or into the Fixpipe's buffer. All are in bytes."""
    if Space.L0C in (dst.space, src.space):
        raise KernelError(Kind.USAGE, fractal_copies.FORMS)
    if dst.space is not Space.BIAS:
        check_same_type(dst, src)
    elif not support.takes(core.soc, "copy into the bias table", src.dtype, dst.dtype):
        message = f"the bias table of {core.soc.title} does not take {src.dtype} as {dst.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    if dst.space is Space.FIXPIPE and dst.address % _FIXPIPE_BURST_BYTES:
        message = f"dst starts at byte {dst.address}, not at a multiple of {_FIXPIPE_BURST_BYTES}"
        raise KernelError(Kind.ALIGNMENT, message)
    if bursts and size:
        widened = size * dst.dtype.bits // src.dtype.bits
        target = Region(dst, widened, bursts, widened + dst_gap)
        kind = LoadBias if dst.space is Space.BIAS else Copy
        core.issue(kind(target, Region(src, size, bursts, size + src_gap)))


def _check_long(core: Core, src: Pointer) -> None:
    if src.dtype.bits == 64:
        support.require(core.soc, "NZ-to-ND copy or copy of slices of 64-bit data")


def _refuse_small_c0(is_enabled: bool) -> None:
    if is_enabled:
        raise KernelError(Kind.UNSUPPORTED, "enable_small_c0 of data_copy is not modelled")


def _check_nd_to_nz(core: Core, dst: Pointer, src: Pointer, params: Nd2NzParams) -> None:
    if src.dtype.bits == 64:
        raise KernelError(Kind.UNSUPPORTED, f"the ND-to-NZ copy takes no {src.dtype}")
    if src.space is Space.UB:
        support.require(core.soc, "ND-to-NZ copy from the UB to L1")
        if index(params.nd_num) > 1:
            forbidden(core, f"from the UB, the ND-to-NZ copy takes nd_num = 1, not {params.nd_num}")
    if (dst.space, src.dtype.bits) == (Space.L1, 8) and support.has(
        core.soc, "ND-to-NZ copy by way of the UB"
    ):
        forbidden(core, f"the ND-to-NZ copy into L1 of {core.soc.title} takes no {src.dtype}")
    has_rows, has_groups = index(params.n_value) > 1, index(params.d_value) > c0(src.dtype)
    steps = {"src_d_value": has_rows, "dst_nz_n_stride": has_rows, "dst_nz_c0_stride": has_groups}
    for name, is_used in steps.items():
        if is_used and not getattr(params, name):
            forbidden(core, f"{name} of Nd2NzParams must be at least 1")


def _check_nd_to_nz_library(core: Core, dst: Pointer, matrices: int) -> None:
    support.require(core.soc, "ND-to-NZ copy into the UB")
    is_plain = matrices <= 1 and dst.dtype.bits == 16
    if not is_plain and support.has(core.soc, "ND-to-NZ library for one 16-bit matrix only"):
        message = (
            "into the UB, this chip's library follows the manual's ND-to-NZ layout only for "
            "16-bit data and nd_num = 1. The simulator follows the manual"
        )
        core.launch.warnings.add(Kind.PORTABILITY, message)


def _group_by_group(
    core: Core, dst: Pointer, matrix: Region, group_stride: int, row_stride: int
) -> None:
    """ND to NZ as library code does it: one padded copy for each column group."""
    zero, width = bytes(dst.dtype.size_bytes), c0(dst.dtype)
    for group, start in enumerate(range(0, matrix.row_bytes, BLOCK_BYTES)):
        size = min(BLOCK_BYTES, matrix.row_bytes - start)
        data = matrix._replace(base=matrix.base.plus_bytes(start), row_bytes=size)
        rows = dst.at(group * group_stride * width).matrix(matrix.rows, width, row_stride * width)
        core.issue(PaddedCopy(rows, data, filler=zero))
