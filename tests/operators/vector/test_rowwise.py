"""softmax, the norms and dynamic_quant compute their definitions, for rows of any length."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8
from ascendsim.operators.vector import rowwise
from ascendsim.operators.vector.rowwise import rowwise_call
from tests.operators.support import (
    assert_rounded,
    blank,
    block_counts,
    chip,
    floats,
    launch_on,
    like,
    normal,
)
from tests.support import SPLIT

A2 = "Ascend910B1"


def run(method, arrays, soc, blocks):
    return launch_on(rowwise_call(method, like(*arrays), chip(soc), blocks), arrays, soc)


def wide(*arrays):
    return [each.astype(np.float64) for each in arrays]


def rms(x, epsilon=1e-6):
    return np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)


def softmax(shape, dtype, soc, blocks):
    # Without the maximum taken off first, exp would overflow.
    x, y = normal(shape, dtype, spread=3) + dtype.numpy.type(100), blank(shape, dtype)
    run(rowwise.SOFTMAX, (x, y), soc, blocks)
    powers = np.exp(*wide(x))
    assert_rounded(y, powers / powers.sum(-1, keepdims=True), dtype)


def rms_norm(shape, dtype, soc, blocks):
    x, gamma, y = normal(shape, dtype), normal(shape[1], dtype, 1), blank(shape, dtype)
    run(rowwise.RMS_NORM, (x, gamma, y), soc, blocks)
    x, gamma = wide(x, gamma)
    assert_rounded(y, x / rms(x) * gamma, dtype)


def add_rms_norm(shape, dtype, soc, blocks):
    x, residual, gamma = normal(shape, dtype), normal(shape, dtype, 1), normal(shape[1], dtype, 2)
    y, total = blank(shape, dtype), blank(shape, dtype)
    run(rowwise.ADD_RMS_NORM, (x, residual, gamma, y, total), soc, blocks)
    x, residual, gamma = wide(x, residual, gamma)
    assert_rounded(total, x + residual, dtype)
    assert_rounded(y, (x + residual) / rms(x + residual) * gamma, dtype)


def layer_norm(shape, dtype, soc, blocks):
    x, y = normal(shape, dtype) + dtype.numpy.type(5), blank(shape, dtype)
    gamma, beta = normal((2, shape[1]), FLOAT32, 1)
    run(rowwise.LAYER_NORM, (x, gamma, beta, y), soc, blocks)
    centred = wide(x)[0] - wide(x)[0].mean(-1, keepdims=True)
    assert_rounded(y, centred / rms(centred, 1e-5) * gamma + beta, dtype)


def dynamic_quant(shape, dtype, soc, blocks):
    x, y, scales = normal(shape, dtype), blank(shape, INT8), blank((shape[0], 1), FLOAT32)
    run(rowwise.DYNAMIC_QUANT, (x, y, scales), soc, blocks)
    [x] = wide(x)
    np.testing.assert_allclose(scales, np.abs(x).max(-1, keepdims=True) / 127, rtol=1e-6)
    np.testing.assert_allclose(y, x / scales, rtol=0, atol=0.5001)


CHECKS = [softmax, rms_norm, add_rms_norm, layer_norm, dynamic_quant]


@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=12)
@given(
    rows=st.integers(1, 12),
    columns=st.integers(1, 200) | st.sampled_from([1000, 2032, 2033, 2500]),
    dtype=floats,
    soc=st.sampled_from(SPLIT),
    blocks=block_counts,
)
def test_any_shape(check, rows, columns, dtype, soc, blocks):
    check((rows, columns), dtype, soc, blocks)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    ("shape", "soc", "blocks"),
    [
        pytest.param((1, 1), A2, None, id="one element"),
        pytest.param((2, 50_003), A2, 1, id="rows longer than the UB"),
        pytest.param((260, 9), A2, 1, id="more rows than repeats"),
        pytest.param((2, 40), A2, 5, id="idle blocks"),
    ],
)
def test_extremes(check, shape, soc, blocks):
    check(shape, BFLOAT16, soc, blocks)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("soc", ["Ascend310B1", "KirinX90"])
def test_ragged_rows_on_the_coupled_chips_with_a_padded_copy(check, soc):
    check((5, 131), FLOAT16, soc, 2)


@pytest.mark.parametrize("check", CHECKS[:-1])
def test_rows_of_whole_blocks_on_the_310p(check):
    check((5, 144), FLOAT16, "Ascend310P3", 2)


def test_a_row_of_zeros_quantises_to_zeros():
    x, y, scales = np.zeros((1, 40), np.float16), blank((1, 40), INT8), blank(1, FLOAT32)
    run(rowwise.DYNAMIC_QUANT, (x, y, scales), A2, None)
    assert not y.any()
    assert 0 < scales[0] < 1e-20


@pytest.mark.parametrize(("columns", "reads"), [(4096, 1), (40_000, 3)])
def test_softmax_reads_a_row_again_only_if_it_does_not_fit(columns, reads):
    x = normal((2, columns), FLOAT32)
    report = run(rowwise.SOFTMAX, (x, blank(x.shape, FLOAT32)), A2, None)
    assert report.path_bytes == {"GM->UB": reads * x.nbytes, "UB->GM": x.nbytes}


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("shape", [(300, 9), (70, 130), (3, 4100), (2, 50_003)])
def test_several_tiles_in_registers_and_rows_too_long_for_that(check, shape):
    check(shape, BFLOAT16, "Ascend950PR", 1)


@pytest.mark.parametrize("op", [check.__name__ for check in CHECKS])
def test_short_rows_cost_little_more_than_long_ones(op):
    short, long = (ascendsim.estimate(op, shape=x).time_us for x in ("16384x78", "640x2000"))
    assert short < 1.5 * long


@pytest.mark.parametrize("op", [check.__name__ for check in CHECKS])
def test_in_registers_the_950_keeps_up_with_its_memory(op):
    assert ascendsim.estimate(op, shape="4096x2048", soc="Ascend950PR").hbm_peak_share > 0.6
