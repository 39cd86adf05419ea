"""A mask mode that is left over makes a call ignore an argument."""

import numpy as np
import pytest

from ascendsim import asc
from tests.check.support import F32, data, flag_pair, out
from tests.support import gm, kinds, launch, refusal, source_of, ub

STRIDES = asc.UnaryRepeatParams(1, 1, 8, 8)


def count_to(count):
    asc.set_mask_count()
    asc.set_vector_mask(0, count, dtype=F32, mode=asc.MaskMode.COUNTER)


def leave_counter_mode():
    asc.set_mask_norm()
    asc.reset_mask()


def doubling(mask, is_set_mask, cured):
    """Four repeats of 64 lanes, after a helper that has used counter mode."""

    def kernel(x, z):
        tile = ub(F32, 0, 256)
        asc.data_copy(tile, gm(x), 256)
        flag_pair("MTE2_V")
        count_to(32)
        asc.adds(tile, tile, 0.0, 0, 1, STRIDES, is_set_mask=False)
        if cured:
            leave_counter_mode()
        asc.muls(tile, tile, 2.0, mask, 4, STRIDES, is_set_mask=is_set_mask)
        leave_counter_mode()
        flag_pair("V_MTE3")
        asc.data_copy(gm(z), tile, 256)

    return kernel


@pytest.mark.parametrize(("mask", "is_set_mask"), [([2**64 - 1, 0], True), (64, True), (0, False)])
def test_counter_mode_that_is_left_on_is_named(mask, is_set_mask):
    x, z = data(256), out(256)
    if isinstance(mask, list):
        finding = refusal(doubling(mask, is_set_mask, cured=False), x, z)
    else:
        [finding] = launch(doubling(mask, is_set_mask, cured=False), x, z).findings
        assert finding.kind == "state"
        assert "ignores repeat_times = 4" in finding.message
    assert "counter mode" in finding.message
    assert source_of(finding, 0).startswith("asc.muls(")
    assert source_of(finding, 1) == "asc.set_mask_count()"
    assert launch(doubling(mask, is_set_mask, cured=True), x, z).findings == []
    np.testing.assert_array_equal(z, 2 * x)


@pytest.mark.parametrize("repeats", [0, 1, 4, 255])
def test_a_kernel_that_means_counter_mode_may_give_any_repeat_times(repeats):
    def kernel():
        tile = ub(F32, 0, 256)
        count_to(200)
        for _ in range(2):
            asc.adds(tile, tile, 1.0, 0, repeats, STRIDES, is_set_mask=False)
        leave_counter_mode()

    assert launch(kernel).findings == []


@pytest.mark.parametrize("sets_it_again", [False, True])
def test_a_call_with_a_count_ends_counter_mode(sets_it_again):
    def kernel():
        tile = ub(F32, 0, 256)
        count_to(200)
        asc.duplicate(tile, 1.0, 256)
        if sets_it_again:
            count_to(200)
        asc.adds(tile, tile, 1.0, 0, 1, STRIDES, is_set_mask=False)
        leave_counter_mode()

    report = launch(kernel)
    assert kinds(report) == ["state"] * (not sets_it_again)
    for finding in report.findings:
        assert source_of(finding, 1) == "asc.duplicate(tile, 1.0, 256)"


def test_a_short_bit_mask_is_read_as_a_count_too():
    def kernel():
        tile = ub(F32, 0, 256)
        count_to(32)
        asc.adds(tile, tile, 1.0, 0, 1, STRIDES, is_set_mask=False)
        asc.muls(tile, tile, 2.0, [0xFF, 0], 1, STRIDES)
        leave_counter_mode()

    [finding] = launch(kernel).findings
    assert "reads a bit mask as a count, and runs 255 elements" in finding.message
