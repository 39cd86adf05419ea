"""The Cube instructions, against the layouts that the manual draws."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.isa.operands import Space
from ascendsim.kernels import matmul_by_hand
from ascendsim.runtime.core import current_core
from tests.cube.support import (
    A2,
    A310B,
    A310P,
    A950,
    BF16,
    CUBE,
    KIRIN,
    ints,
    pack4,
    product,
    refused,
    run,
    to_nz,
    word,
)

P, Q, A910 = asc.TPosition, asc.QuantModes, "Ascend910A"
A, B = ints(32, 48), ints(48, 48)
C = product(A, B)


def to_zz(matrix):
    groups = to_nz(matrix)
    return groups.reshape(len(groups), -1, 16, groups.shape[2]).transpose(1, 0, 2, 3).copy()


def local(position, dtype, address=0, size_bytes=32768):
    return asc.LocalTensor(dtype, position, address, size_bytes * 8 // dtype.bits)


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def loaded(load, stored, position, soc=A2, dtype=None, **options):
    """What an L0 buffer holds after `load(l0, l1)`, with `stored` in L1. Bytes are 255 at first."""
    seen = []

    def body(source):
        l1, l0 = local(P.A1, source.dtype), local(position, source.dtype)
        asc.data_copy(l1, source, stored.size)
        settle()
        load(*(x.reinterpret_cast(dtype or x.dtype) for x in (l0, l1)))
        space = Space.L0A if position == P.A2 else Space.L0B
        seen.append(current_core().memory.local(space).view(stored.dtype).copy())

    run(body, stored, soc=soc, **CUBE | options)
    return seen[0]


def assert_starts_with(buffer, expected):
    np.testing.assert_array_equal(buffer[: expected.size], expected.ravel())


def operands(a, b):
    """A in L0A and B in L0B, from GM, where they are in those layouts already."""
    tensors = []
    for source, position, address in ((a, P.A2, 0), (b, P.B2, 32768)):
        fractals = source.pointer.limit // 512
        l1, l0 = local(P.A1, source.dtype, address), local(position, source.dtype)
        asc.data_copy(l1, source, asc.DataCopyParams(1, 16 * fractals))
        settle()
        asc.load_data(l0, l1, asc.LoadData2DParams(0, fractals, 1))
        tensors.append(l0)
    settle()
    return tensors


def after_mmad(take, c, *more, dtype=np.float16, soc=A2, **options):
    """`take(c, l0c, ...)` gets C out of L0C."""

    def body(a, b, *rest):
        total = local(P.CO1, asc.float32 if a.dtype.is_float() else asc.int32)
        asc.mmad(total, *operands(a, b), asc.MmadParams(32, 48, 48))
        settle()
        take(rest[0], total, *rest[1:])

    a = (to_nz if soc == A950 else to_zz)(A.astype(dtype))
    run(body, a, to_nz(B.T.astype(dtype)), c, *more, soc=soc, **CUBE | options)
    return c


@pytest.mark.parametrize("soc", [A2, A950, KIRIN])
def test_the_hand_written_matmul_is_right_and_clean(soc):
    with ascendsim.simulate(soc) as sim:
        matmul_by_hand.main()
    assert sim.launches[0].findings == []


def test_nd_to_nz_places_matrices_groups_and_rows():
    x, out = ints(2, 5, 24), np.ones((2, 2, 12, 16), np.float16)

    def body(x, out):
        l1 = local(P.A1, x.dtype)
        asc.init_const_value(l1, asc.InitConstValueParams(1, 48, 0, 9))
        settle()
        asc.data_copy(l1, x, asc.Nd2NzParams(2, 5, 20, 120, 24, 12, 2, 384))
        settle()
        asc.data_copy(out, l1, 768)

    run(body, x, out, **CUBE)
    expected = np.full_like(out, 9)
    expected[:, :, 0:10:2] = [to_nz(each[:, :20])[:, :5] for each in x]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("params", "sources", "places"),
    [
        ((1, 3, 2, 0, 1), [1, 3, 5], [0, 2, 4]),
        ((2, 2, 0), [2, 2], [0, 1]),
        ((5, 3, 2, 0, 0, False, 1), [5, 3, 1], [0, 1, 2]),
        ((0, 2, 1, 0, 0, True), [0, 1], [0, 1]),
    ],
)
def test_the_2d_load_moves_fractals(params, sources, places):
    fractals, how = ints(6, 16, 16), asc.LoadData2DParams(*params)
    l0 = loaded(lambda l0, l1: asc.load_data(l0, l1, how), fractals, P.B2).reshape(-1, 16, 16)
    expected = fractals[sources].transpose(0, 2, 1) if how.if_transpose else fractals[sources]
    np.testing.assert_array_equal(l0[places], expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize("transpose", [False, True])
def test_the_2d_v2_load_cuts_a_window(dtype, transpose):
    x, width = ints(64, 96, dtype=dtype), 32 // np.dtype(dtype).itemsize
    window = x[16:48, 32:96].T if transpose else x[16:48, 32:96]
    stride = len(window) // 16 + 1
    how = asc.LoadData2DParamsV2(1, 32 // width, 2, 64 // width, 4, stride, transpose)
    l0, expected = loaded(lambda *x: asc.load_data(*x, how), to_nz(x), P.A2, A950), to_nz(window)
    groups = l0[: len(expected) * stride * 16 * width].reshape(len(expected), -1, width)
    np.testing.assert_array_equal(groups[:, : len(window)], expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, "int4"])
def test_the_transposing_load_turns_squares(dtype):
    side = {np.int8: 32, "int4": 64}.get(dtype, 16)
    squares = ints(3, side, side, dtype=np.int8 if dtype == "int4" else dtype)

    def fractals(square):
        return to_zz(pack4(square) if dtype == "int4" else square).reshape(
            -1, 512 // square.itemsize
        )

    how = asc.LoadData2dTransposeParams(1, 2, 1, 0, 1)
    stored, as_type = (
        np.array([fractals(x) for x in squares]),
        asc.int4 if dtype == "int4" else None,
    )
    l0 = loaded(lambda *x: asc.load_data_with_transpose(*x, how), stored, P.B2, dtype=as_type)
    assert_starts_with(l0, np.stack([fractals(x.T) for x in squares[1:]], axis=1))


def test_the_950_joins_fractals_that_lie_apart():
    x, how = ints(4, 16, 32, dtype=np.int8), asc.LoadData2dTransposeParamsV2(0, 2, 1, 1, 0, 1)
    l0 = loaded(lambda *x: asc.load_data_with_transpose(*x, how), x, P.B2, A950)
    assert_starts_with(l0, np.array([np.vstack(x[i::2]).T for i in range(2)]))


def test_the_950_transposes_a_float_matrix_that_is_in_nz():
    """The two halves of a square lie a column group apart, on both sides."""
    b = ints(32, 48, dtype=np.float32)

    def load(l0, l1):
        for i in range(2):
            how = asc.LoadData2dTransposeParamsV2(i, 3, 4, 0, dst_frac_gap=2, src_frac_gap=1)
            asc.load_data_with_transpose(l0[i * 16 * 48 :], l1, how)

    assert_starts_with(loaded(load, to_nz(b), P.B2, A950), to_nz(b.T))


def unrolled(image, pads, taps, stride, dilation, padding):
    """The left matrix of a convolution over an H x W x C image, by plain loops."""
    padded = np.pad(image, (pads[2:], pads[:2], (0, 0)), constant_values=padding)
    reach, width = dilation * (taps - 1) + 1, 32 // image.itemsize
    return np.array([
        np.concatenate([
            padded[y : y + reach : dilation, x : x + reach : dilation, c : c + width].ravel()
            for c in range(0, image.shape[2], width)
        ])
        for y in range(0, padded.shape[0] - reach + 1, stride)
        for x in range(0, padded.shape[1] - reach + 1, stride)
    ])  # fmt: skip


def in_groups(image):
    width = 32 // image.itemsize
    flat = np.concatenate(
        [image[..., c : c + width].ravel() for c in range(0, image.shape[2], width)]
    )
    return np.pad(flat, (0, -flat.size % width))


@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(5, 7), st.integers(5, 7), st.sampled_from([4, 16, 24, 32])),
    pads=st.tuples(*[st.integers(0, 1)] * 4),
    sliding=st.tuples(st.integers(1, 2), st.integers(1, 2), st.integers(1, 2)),
    where=st.sampled_from(
        [(A2, P.A2, 0), (A2, P.A2, 1), (A2, P.B2, 0), (A950, P.A2, 0), (A310P, P.A2, 0)]
    ),
)
def test_the_3d_load_unrolls_a_feature_map(size, pads, sliding, where):
    image, (taps, stride, dilation), (soc, position, transpose) = ints(*size), sliding, where
    matrix = unrolled(image, pads, *sliding, 7)
    window = *matrix.shape[::-1], 0, 0, stride, stride, taps, taps, dilation, dilation
    how = asc.LoadData3DParamsV2(pads, *size, *window, transpose, 7)
    l0 = loaded(lambda *x: asc.load_data(*x, how), in_groups(image), position, soc)
    layout = to_zz if position == P.A2 and soc != A950 else to_nz
    assert_starts_with(l0, layout(matrix.T if transpose or position == P.B2 else matrix))


def test_the_3d_pro_load_reads_its_registers_and_repeats():
    image = ints(8, 8, 32, dtype=np.int8)

    def load(l0, l1):
        asc.set_fmatrix(8, 8, (1, 1, 1, 1))
        asc.set_load_data_padding_value(5)
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(2, 2, 0))
        window, sliding = 16 << 48 | 64 << 32 | 16 << 16 | 96, 0x010103030101
        asc.load_data(
            l0, l1, asc.LoadData3DParamsV2Pro(32, ext_config=window, filter_config=sliding)
        )

    matrix = unrolled(image, (1, 1, 1, 1), 3, 1, 1, 5)
    expected = np.vstack([matrix[16:32], matrix[48:64]])[:, 64:160]
    assert_starts_with(loaded(load, in_groups(image), P.A2), to_zz(expected))


def test_the_3d_load_wraps_at_the_boundary():
    rows = ints(64, 16)

    def load(l0, l1):
        asc.set_load_data_boundary(48 * 32)
        asc.load_data(l0, l1[32 * 16 :], asc.LoadData3DParamsV2((0,) * 4, 1, 32, 16, 16, 32))

    assert_starts_with(loaded(load, rows, P.A2), np.vstack([rows[32:48], rows[:16]]))


@pytest.mark.parametrize("downwards", [0, 1])
def test_the_3d_v1_load_takes_a_fractal_a_repeat(downwards):
    image = ints(8, 8, 32)
    how = asc.LoadData3DParamsV1((1,) * 4, 8, 8, 0, 2, 2, -1, 0, 1, 1, 3, 3, 1, 1, 2, downwards, 3)
    l0 = loaded(lambda *x: asc.load_data(*x, how), in_groups(image), P.A2, A910).reshape(-1, 256)
    matrix = unrolled(image, (1,) * 4, 3, 1, 1, 0)[8:, 8 * 16 :]
    assert_starts_with(
        l0[0:6:2].ravel(), to_zz(matrix[:48, :16] if downwards else matrix[:16, :48])
    )


def test_a_constant_fills_fractals_of_l0():
    how = asc.InitConstValueParams(2, 1, 1, 1.5)
    l0 = loaded(lambda l0, l1: asc.init_const_value(l0, how), ints(16), P.A2).reshape(-1, 256)
    assert [(fractal == 1.5).all() for fractal in l0[:4]] == [True, False, True, False]


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32, np.int8])
@pytest.mark.parametrize("soc", [A2, A950, A310B])
def test_mmad_and_fixpipe_give_the_product(soc, dtype):
    def take(c, total):
        asc.fixpipe(c, total, asc.FixpipeParamsV220(41, 30, 32, 50))

    c = np.zeros((30, 50), np.int32 if dtype is np.int8 else np.float32)
    after_mmad(take, c, dtype=dtype, soc=soc)
    np.testing.assert_array_equal(c, np.pad(C[:30, :41], ((0, 0), (0, 9))))


@pytest.mark.parametrize(("dtype", "mode"), [(np.float32, Q.NoQuant), (np.float16, Q.F322F16)])
def test_only_the_950_stores_column_by_column(dtype, mode):
    def take(c, total):
        how = asc.FixpipeParamsV220(48, 30, 32, 40, mode, relu_en=True)
        asc.fixpipe(c, total, how, asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR))

    c = after_mmad(take, np.zeros((48, 40), dtype), soc=A950)
    np.testing.assert_array_equal(c, np.pad(np.maximum(C[:30].T, 0), ((0, 0), (0, 10))))
    with pytest.raises(ascendsim.KernelError, match="has no column-major fixpipe"):
        after_mmad(take, c)


def mmad_case(a, b, steps, *more, m=32, soc=A2, **options):
    """C after `steps(l0c, l0a, l0b, ...)`."""
    c = np.zeros((m, 48), np.float32)

    def body(a, b, c, *rest):
        total = local(P.CO1, asc.float32)
        steps(total, *operands(a, b), *rest)
        settle()
        asc.fixpipe(c, total, asc.FixpipeParamsV220(48, m, max(m, 16), 48))

    run(body, a, to_nz(b.T), c, *more, soc=soc, **CUBE | options)
    return c


@pytest.mark.parametrize("passes_tensor", [False, True])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_mmad_starts_from_the_bias_table_then_accumulates(passes_tensor, dtype):
    def steps(total, a, b, bias):
        table = local(P.C2, asc.float32, 0, 1024)
        staged = local(P.C1, bias.dtype, 65536)
        asc.data_copy(staged, bias, 64)
        settle()
        asc.data_copy(table, staged, asc.DataCopyParams(1, bias.dtype.sizeof()))
        settle()
        how = asc.MmadParams(32, 48, 48, cmatrix_source=not passes_tensor, cmatrix_init_val=False)
        asc.mmad(total, a, b, *[table] * passes_tensor, how)
        settle()
        asc.mmad(total, a, b, asc.MmadParams(32, 48, 48, True))

    bias = ints(64, dtype=dtype)
    np.testing.assert_array_equal(mmad_case(to_zz(A), B, steps, bias), 2 * C + bias[:48])


def test_the_a2_ignores_the_fields_of_older_chips():
    how = asc.MmadParams(32, 48, 48, fm_offset=3, en_winograd_a=True)
    np.testing.assert_array_equal(mmad_case(to_zz(A), B, lambda *x: asc.mmad(*x, how)), C)
    with pytest.raises(ascendsim.KernelError, match="en_winograd is not modelled"):
        mmad_case(to_zz(A), B, lambda *x: asc.mmad(*x, how), soc=A310P)


def test_one_row_is_read_as_a_vector():
    c = mmad_case(
        np.pad(A[0], (0, 208)), B, lambda *x: asc.mmad(*x, asc.MmadParams(1, 48, 48)), m=1
    )
    np.testing.assert_array_equal(c, C[:1])
    how = asc.MmadParams(1, 48, 48, disable_gemv=True)
    c = mmad_case(to_nz(A[:1]), B, lambda *x: asc.mmad(*x, how), m=1, soc=A950)
    np.testing.assert_array_equal(c, C[:1])


def test_k_direction_align_pads_float_rows_to_16():
    a, b, how = (
        A.astype(np.float32),
        B.astype(np.float32),
        asc.MmadParams(32, 48, 36, k_direction_align=True),
    )
    c = mmad_case(to_zz(a), b, lambda *x: asc.mmad(*x, how))
    np.testing.assert_array_equal(c, product(a[:, :36], b[:36]))


@pytest.mark.parametrize("away", [False, True])
def test_hf32_mode_rounds_ties(away):
    def steps(*tensors):
        asc.set_hf32_mode(True)
        asc.set_hf32_trans_mode(away)
        asc.set_mm_layout_transform(True)
        asc.mmad(*tensors, asc.MmadParams(32, 48, 48))

    c = mmad_case(
        to_zz(np.full((32, 48), 1 + 2**-12, np.float32)), np.eye(48, dtype=np.float32), steps
    )
    assert (c == 1 + away * 2**-11).all()


@pytest.mark.parametrize("parts", [1, 3])
def test_the_unit_flag_stands_in_for_the_flags_between_mmad_and_fixpipe(parts):
    def case(last_mmad=3, fixpipe=3):
        def body(a, b, c):
            total, tensors, n = local(P.CO1, asc.float32), operands(a, b), 48 // parts
            for turn in range(2):
                asc.mmad(total, *tensors, asc.MmadParams(32, 48, 48, unit_flag=2))
                asc.pipe_barrier(asc.PipeID.PIPE_M)
                how = asc.MmadParams(32, 48, 48, unit_flag=last_mmad, cmatrix_init_val=False)
                asc.mmad(total, *tensors, how)
                for left in range(0, 48, n):
                    how = asc.FixpipeParamsV220(n, 32, 32, 48, unit_flag=fixpipe)
                    asc.fixpipe(c[turn * C.size + left :], total[left * 32 :], how)

        return body, to_zz(A), to_nz(B.T), np.zeros((2, 32, 48), np.float32)

    arguments = case()
    run(*arguments, **CUBE)
    np.testing.assert_array_equal(arguments[-1], [2 * C, 2 * C])
    assert refused(*case(last_mmad=2), **CUBE).startswith("deadlock: this fixpipe")
    assert refused(*case(fixpipe=2), **CUBE).startswith("deadlock: this mmad")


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


def test_fixpipe_writes_several_matrices_under_the_atomic_mode():
    def take(c, total):
        asc.set_atomic_add(asc.float32)
        how = asc.FixpipeParamsV220(16, 32, 32, 16, nd_num=3, src_nd_stride=2, dst_nd_stride=512)
        asc.fixpipe(c, total, params=how)
        asc.set_atomic_none()

    np.testing.assert_array_equal(
        after_mmad(take, np.ones((3, 32, 16), np.float32)), to_nz(C, 16) + 1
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


def tensors(dtype=asc.half, wide=asc.float32):
    return local(P.CO1, wide), local(P.A2, dtype), local(P.B2, dtype)


SIZE = asc.MmadParams(16, 16, 16)


@pytest.mark.parametrize(
    ("soc", "misuse", "complaint"),
    [
        (A2, lambda c: asc.mmad(*tensors()[::-1], SIZE), "usage: dst must be in L0C"),
        (A2, lambda c: asc.mmad(*tensors(wide=asc.half), SIZE), "does not sum float16 times"),
        (A2, lambda c: asc.mmad(tensors()[0][16:], *tensors()[1:], SIZE), "multiple of 1024"),
        (A2, lambda c: asc.mmad(*tensors(), asc.MmadParams(16, 16, 4096)), "k = 4096 is outside"),
        (A2, lambda c: asc.mmad_with_sparse(*tensors(), SIZE), "unsupported: 4:2 sparsity"),
        (
            A2,
            lambda c: asc.fixpipe(c, tensors()[0], asc.FixpipeParamsV220(16, 16, 16, 16)),
            "use F322F16",
        ),
        (
            A2,
            lambda c: asc.load_data(tensors()[1], c, asc.LoadData2DParamsV2()),
            "has no load_data with",
        ),
        (A310P, lambda c: asc.fixpipe(c, tensors()[0], None), "has no fixpipe"),
        (
            A310P,
            lambda c: asc.mmad(*tensors(), asc.MmadParams(16, 16, 16, unit_flag=3)),
            "no unit flag",
        ),
        (A950, lambda c: asc.load_data(tensors()[1], c, asc.LoadData2DParams()), "no path from GM"),
    ],
)
def test_misuse_is_named(soc, misuse, complaint):
    assert complaint in refused(misuse, ints(256), soc=soc, **CUBE)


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
