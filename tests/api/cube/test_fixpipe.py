"""The ways out of L0C: conversions, layouts and destinations."""

import numpy as np
import pytest

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.api.cube.by_hand import (
    A910,
    A,
    B,
    C,
    P,
    Q,
    after_mmad,
    local,
    operands,
    settle,
    to_zz,
)
from tests.api.cube.support import (
    A2,
    A310P,
    A950,
    BF16,
    CUBE,
    ints,
    refused,
    run,
    to_nz,
    word,
)

SCALES = np.arange(1, 49) / 8
CONVERSIONS = [
    (Q.F322F16, np.float16, np.float16, C),
    (Q.F322BF16, np.float16, BF16, C),
    (Q.DEQF16, np.int8, np.float16, C * 0.75),
    (Q.VDEQF16, np.int8, np.float16, C * SCALES),
    (Q.QF322B8_PRE, np.float16, np.int8, np.rint(C * 0.75) - 3),
    (Q.VQF322B8_PRE, np.float16, np.uint8, np.rint(C * SCALES).clip(-256, 255) - 3),
    (Q.REQ8, np.int8, np.uint8, np.rint(C * 0.75) - 3),
    (Q.VREQ8, np.int8, np.int8, np.rint(C * SCALES) - 3),
]


@pytest.mark.parametrize(("mode", "dtype", "result", "exact"), CONVERSIONS)
@pytest.mark.parametrize("by_data_copy", [False, True])
def test_fixpipe_converts(mode, dtype, result, exact, by_data_copy):
    signed = result is not np.uint8
    scalar = int(word(0.75, -3, signed))

    def take(c, total, words):
        staged, buffer = local(P.C1, words.dtype, 65536), local(P.C2PIPE2GM, words.dtype, 0, 2048)
        asc.data_copy(staged, words, 48)
        settle()
        if not by_data_copy:
            asc.fixpipe(c, total, staged, asc.FixpipeParamsV220(48, 32, 32, 48, mode, scalar))
            return
        asc.data_copy(buffer, staged, asc.DataCopyParams(1, 3))
        settle()
        asc.set_fix_pipe_config(buffer)
        asc.set_fix_pipe_pre_quant_flag(scalar)
        asc.set_fixpipe_nz2nd_flag(1, 0, 0)
        asc.data_copy(c, total, asc.DataCopyCO12DstParams(48, 32, 48, 32, mode, nz2nd_en=True))

    c = after_mmad(take, np.zeros(C.shape, result), word(SCALES, -3, signed), dtype=dtype)
    if np.issubdtype(result, np.integer):
        exact = exact.clip(np.iinfo(result).min, np.iinfo(result).max)
    np.testing.assert_array_equal(c, exact.astype(result))


def test_a_word_may_shift_first():
    how = asc.FixpipeParamsV220(48, 32, 32, 48, Q.DEQF16, int(word(3)) | 1 << 36 | 1 << 32)
    c = after_mmad(lambda *x: asc.fixpipe(*x, how), np.zeros(C.shape, np.float16), dtype=np.int8)
    np.testing.assert_array_equal(c, C // 4 * 3)


@pytest.mark.parametrize(
    ("dtype", "stride", "fields", "widths"),
    [
        (np.float32, 64, {}, [16] * 3),
        (np.float32, 32, {"is_channel_split": True}, [8] * 6),
        (np.int8, 32, {"quant_pre": Q.QF322B8_PRE, "deq_scalar": int(word(1))}, [32, 16]),
    ],
)
def test_fixpipe_writes_nz_groups(dtype, stride, fields, widths):
    how = asc.FixpipeParamsV220(48, 32, 32, stride, relu_en=True, **fields)
    c = after_mmad(
        lambda *x: asc.fixpipe(*x, how, asc.FixpipeConfig.cfg_nz()), np.zeros(C.size, dtype)
    )
    groups = np.split(C.clip(0, 127 if dtype is np.int8 else None), np.cumsum(widths)[:-1], axis=1)
    np.testing.assert_array_equal(c, np.concatenate([group.ravel() for group in groups]))


@pytest.mark.parametrize(("soc", "step"), [(A2, 2), (A950, 32)])
def test_fixpipe_writes_several_matrices_under_the_atomic_mode(soc, step):
    """The matrices are 2 KiB apart: the A2 counts that in fractals, and the 950 in their rows."""

    def take(c, total):
        asc.set_atomic_add(asc.float32)
        how = asc.FixpipeParamsV220(16, 32, 32, 16, nd_num=3, src_nd_stride=step, dst_nd_stride=512)
        asc.fixpipe(c, total, params=how)
        asc.set_atomic_none()

    np.testing.assert_array_equal(
        after_mmad(take, np.ones((3, 32, 16), np.float32), soc=soc), to_nz(C, 16) + 1
    )


def test_a_result_goes_back_into_l1():
    def take(c, total):
        l1 = local(P.A1, c.dtype, 65536)
        asc.data_copy(l1, total, asc.DataCopyCO12DstParams(48, 32, 32, 32, Q.F322F16))
        settle()
        asc.data_copy(c, l1, C.size)

    np.testing.assert_array_equal(after_mmad(take, np.zeros((3, 32, 16), np.float16)), to_nz(C, 16))


D, MATRIX = asc.DeqScale, asc.BlockMode.BLOCK_MODE_MATRIX


@pytest.mark.parametrize(
    ("dtype", "result", "fields", "expected"),
    [
        (np.float16, np.float16, {"is_relu_in": True}, C.clip(0)),
        (np.int8, np.float16, {"deq_scale": D.DEQ, "deq_value_in": 0x3800}, C / 2),
        (np.int8, np.int16, {"deq_scale": D.DEQ16, "deq_value_in": 1 << 32}, C // 4),
        (np.int8, np.float16, {"deq_scale": D.VDEQ16, "deq_tensor_addr": 65536}, C * SCALES),
        (
            np.int8,
            np.int8,
            {"deq_scale": D.DEQ8, "deq_value_in": int(word(0.25)), "sid_store_mode_in": 2},
            np.rint(C / 4),
        ),
    ],
)
def test_without_a_fixpipe_results_leave_through_the_ub(dtype, result, fields, expected):
    def take(c, total, words):
        staged = local(P.CO2, c.dtype)
        asc.data_copy(local(P.VECIN, words.dtype, 65536), words, 48)
        settle()
        how = asc.DataCopyEnhancedParams(MATRIX, **fields)
        asc.data_copy(staged, total, asc.DataCopyParams(3, 2), how)
        settle()
        asc.data_copy(c, staged, C.size)

    c = after_mmad(take, np.zeros((3, 32, 16), result), word(SCALES), dtype=dtype, soc=A310P)
    np.testing.assert_array_equal(c, to_nz(expected.astype(result), 16))


def test_l0c_is_loaded_from_the_ub_and_read_in_vector_mode():
    start, c = ints(3, 32, 16, dtype=np.float32), np.zeros((6, 16), np.float32)

    def body(a, b, start, c):
        total, staged = local(P.CO1, c.dtype), local(P.CO2, c.dtype)
        asc.data_copy(staged, start, 3 * 512)
        settle()
        asc.data_copy(total, staged, asc.DataCopyParams(1, 6), asc.DataCopyEnhancedParams(MATRIX))
        asc.mmad(total, *operands(a, b), asc.MmadParams(32, 48, 48, is_bias=True))
        settle()
        first_rows = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_VECTOR)
        asc.data_copy(staged, total, asc.DataCopyParams(1, 6), first_rows)
        settle()
        asc.data_copy(c, staged, 96)

    run(body, to_zz(A), to_nz(B.T), start, c, soc=A910)
    np.testing.assert_array_equal(c, (to_nz(C, 16) + start)[:, ::16].reshape(6, 16))


def test_the_950_writes_a_result_into_the_ub_of_a_vector_core():
    def take(c, total):
        staged = local(P.VECIN, c.dtype)
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(1)
            asc.fixpipe(staged, total, asc.FixpipeParamsV220(48, 32, 32, 48))
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_V)
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_S)
            asc.data_copy(c, staged, C.size)

    c = after_mmad(
        take, np.zeros(C.shape, np.float32), soc=A950, kernel_type=KernelType.MIX_AIC_1_1
    )
    np.testing.assert_array_equal(c, C)


def test_the_950_counts_the_stride_of_nz_groups_in_elements():
    params = asc.FixpipeParamsArch3510(48, 32, 32, 32 * 16, Q.QF322F16_PRE, int(word(0.5)))
    c = after_mmad(
        lambda c, total: asc.fixpipe(c, total, params, asc.FixpipeConfig.cfg_nz()),
        np.zeros((3, 32, 16), np.float16),
        soc=A950,
    )
    np.testing.assert_array_equal(c, to_nz(C / 2, 16))


@pytest.mark.parametrize("axis", [0, 1])
def test_each_vector_core_can_take_half_of_a_result(axis):
    halves = np.array(np.split(C[:, :32], 2, axis), np.float32)
    out, size = np.zeros_like(halves), halves[0].size

    def body(a, b, result):
        total, ub = local(P.CO1, asc.float32), local(P.VECIN, asc.float32)
        if asc.ascend_is_aic():
            asc.mmad(total, *operands(a, b), asc.MmadParams(32, 32, 48, unit_flag=3))
            width = halves.shape[2]
            params = asc.FixpipeParamsArch3510(
                32, 32, 32, width, unit_flag=3, dual_dst_ctl=axis + 1
            )
            asc.fixpipe(ub, total, params)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            asc.data_copy(result[asc.get_sub_block_idx() * size], ub, size)

    run(body, to_nz(A), to_nz(B.T[:32]), out, soc=A950, kernel_type=KernelType.MIX_AIC_1_2)
    np.testing.assert_array_equal(out, halves)


@pytest.mark.parametrize(("words", "outcome"), [(256, "not refused"), (272, "capacity")])
def test_the_fixpipes_buffer_limits_accesses_and_not_reservations(words, outcome):
    def body(source):
        buffer, l1 = asc.TBuf(P.C2PIPE2GM), local(P.A1, asc.uint64)
        asc.TPipe().init_buffer(buffer, 7 * 1024)
        asc.data_copy(l1, source, words)
        settle()
        asc.data_copy(buffer.get(asc.uint64), l1, words)

    assert refused(body, np.zeros(words, np.uint64), **CUBE).startswith(outcome)


def test_a_broadcast_fills_every_row_of_a_fractal():
    rows, out = ints(2, 16, dtype=np.float32), np.zeros((2, 16, 16), np.float32)

    def body(source, result):
        ub, l0c = local(P.VECIN, asc.float32), local(P.CO1, asc.float32)
        asc.data_copy(ub, source, rows.size)
        settle()
        asc.broad_cast_vec_to_mm(l0c, ub, 1, 2, 0, 0)
        settle()
        matrix = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
        asc.data_copy(ub, l0c, asc.DataCopyParams(1, 2), matrix)
        settle()
        asc.data_copy(result, ub, out.size)

    run(body, rows, out, soc=A310P)
    np.testing.assert_array_equal(out, rows[:, None].repeat(16, axis=1))


@pytest.mark.parametrize("layout", [asc.CO2Layout.ROW_MAJOR, asc.CO2Layout.NZ])
def test_more_columns_than_the_buffer_has_words_go_in_parts(layout):
    a, b, scales = ints(16, 32, dtype=np.int8), ints(288, 32, dtype=np.int8), 2.0 ** -ints(288)
    expected = (a.astype(int) @ b.T.astype(int) * scales).astype(np.float16)
    expected = to_nz(expected) if layout is asc.CO2Layout.NZ else expected
    out = np.zeros_like(expected)

    def body(a, b, words, c):
        total, l1 = local(P.CO1, asc.int32), local(P.C1, asc.uint64, 65536)
        asc.data_copy(l1, words, 288)
        asc.mmad(total, *operands(a, b), asc.MmadParams(16, 288, 32))
        settle()
        params = asc.FixpipeParamsV220(288, 16, 16, 288 if layout else 16, Q.VDEQF16)
        asc.fixpipe(c, total, l1, params, asc.FixpipeConfig(layout))

    run(body, to_zz(a), to_nz(b), word(scales), out, **CUBE)
    np.testing.assert_array_equal(out, expected)


def test_without_a_workspace_the_columns_words_are_those_of_the_register():
    def take(c, total, words):
        l1, buffer = local(P.C1, asc.uint64, 65536), local(P.C2PIPE2GM, asc.uint64)
        for dst, src in ((l1, words), (buffer, l1)):
            asc.data_copy(dst, src, 48)
            settle()
        asc.set_fix_pipe_config(buffer)
        asc.fixpipe(c, total, asc.FixpipeParamsV220(48, 32, 32, 48, Q.VDEQF16))

    c = after_mmad(take, np.zeros((32, 48), np.float16), word(SCALES), dtype=np.int8)
    np.testing.assert_array_equal(c, (C * SCALES).astype(np.float16))
