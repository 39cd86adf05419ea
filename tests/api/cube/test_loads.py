"""Loads into L1, L0A and L0B, against the layouts that the manual draws."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import asc
from tests.api.cube.by_hand import (
    A910,
    P,
    assert_starts_with,
    loaded,
    local,
    settle,
    to_zz,
)
from tests.api.cube.support import (
    A2,
    A310P,
    A950,
    CUBE,
    ints,
    pack4,
    run,
    to_nz,
)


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
        ((0, 2, 1, 0, 0, True), [0, 1], [0, 1]),
    ],
)
@pytest.mark.parametrize("soc", [A2, A950])
def test_the_2d_load_moves_fractals(params, sources, places, soc):
    fractals, how = ints(6, 16, 16), asc.LoadData2DParams(*params)
    l0 = loaded(lambda l0, l1: asc.load_data(l0, l1, how), fractals, P.B2, soc).reshape(-1, 16, 16)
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


def test_nd_to_nz_moves_int4_as_bytes():
    packed, out = pack4(ints(16, 128, dtype=np.int8)), np.zeros(1024, np.uint8)

    def body(source, result):
        l1 = local(P.A1, asc.int4)
        how = asc.Nd2NzParams(1, 16, 64, 0, 64, 16, 1, 0)
        asc.data_copy(l1, source.reinterpret_cast(asc.int4), how)
        settle()
        asc.data_copy(result.reinterpret_cast(asc.int4), l1, 2048)

    run(body, packed, out, **CUBE)
    np.testing.assert_array_equal(out, to_nz(packed).ravel())


def test_f_matrix_ctrl_takes_the_map_of_the_right_matrix():
    matrix = ints(32, 32)

    def load(l0, l1):
        asc.set_fmatrix(1, 32, fmatrix_mode=asc.FmatrixMode.FMATRIX_RIGHT)
        sizes = {"channel_size": 32, "k_extension": 32, "m_extension": 32}
        asc.load_data(l0, l1, asc.LoadData3DParamsV2(l1_w=16, f_matrix_ctrl=True, **sizes))

    assert_starts_with(loaded(load, to_nz(matrix), P.A2), to_zz(matrix))
