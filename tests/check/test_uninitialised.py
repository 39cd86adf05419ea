"""Bytes that nothing wrote are a finding only where a result depends on them."""

import numpy as np
import pytest

from ascendsim import asc
from tests.check.support import F32, data, filled, flag_pair, out
from tests.support import gm, kinds, launch, source_of, ub


def store(z, tile, count):
    flag_pair("V_MTE3")
    asc.data_copy(gm(z), tile, count)


@pytest.mark.parametrize(("stored", "stale"), [(64, True), (40, False)])
def test_padding_lanes_matter_only_if_they_reach_gm(stored, stale):
    def kernel(x, z):
        a, b = ub(F32, 0, 64), ub(F32, 256, 64)
        asc.data_copy(a, gm(x), 40)
        flag_pair("MTE2_V")
        asc.adds(b, a, 1.0, 64)
        asc.mul(b, b, b, 64)
        store(z, b, stored)

    z = out()
    report = launch(kernel, data(), z)
    assert kinds(report) == ["uninitialised"] * stale
    np.testing.assert_array_equal(z[:40], (data(40) + 1) ** 2)
    for finding in report.findings:
        assert source_of(finding, 0) == "asc.data_copy(gm(z), tile, count)"
        assert source_of(finding, 1) == "asc.adds(b, a, 1.0, 64)"
        assert "bytes 160 to 255 of z" in finding.message
        assert "bytes 160 to 255 of UB" in finding.message


@pytest.mark.parametrize(
    ("dtype", "operation", "stale"),
    [
        (asc.float32, lambda t: asc.muls(t, t, 0.0, 64), True),  # the bytes may be NaN
        (asc.float32, lambda t: asc.sub(t, t, t, 64), True),
        (asc.int32, lambda t: asc.muls(t, t, 0, 64), False),
        (asc.int32, lambda t: asc.sub(t, t, t, 64), False),
        (asc.int32, lambda t: asc.sub(t, t, t[64:], 64), True),
        (asc.int32, lambda t: asc.maxs(t, t, 5, 64), True),
        (asc.int32, lambda t: asc.mins(t, t, -5, 64), True),
        (asc.float32, lambda t: asc.duplicate(t, 0.0, 64), False),
        (asc.float32, lambda t: asc.duplicate(t, 0.0, [2**64 - 2, 0], 1, 1, 8), True),
    ],
)
def test_a_result_is_stale_if_other_leftovers_would_change_it(dtype, operation, stale):
    def kernel(z):
        tile = ub(dtype, 0, 128)
        operation(tile)
        store(z, tile, 64)

    assert kinds(launch(kernel, out(64, dtype.numpy))) == ["uninitialised"] * stale


@pytest.mark.parametrize("nan", [0xFFFFFFFF, 0x7FC00000])
def test_nan_in_the_input_is_not_stale(nan):
    def kernel(x, z):
        tile = ub(F32, 0, 64)
        asc.data_copy(tile, gm(x), 32)
        flag_pair("MTE2_V")
        asc.exp(tile, tile, 64)
        store(z, tile, 32)

    assert kinds(launch(kernel, np.full(32, nan, np.uint32).view(np.float32), out())) == []


@pytest.mark.parametrize(("count", "stale"), [(64, True), (40, False)])
def test_a_reduction_over_padding_is_stale(count, stale):
    def kernel(z):
        tile, total = ub(F32, 256, 64), filled(0.0, 8)
        asc.duplicate(tile, 1.0, 40)
        asc.whole_reduce_sum(total, tile, count, 1, 1, 1, 8)
        store(z, total, 8)

    assert kinds(launch(kernel, out())) == ["uninitialised"] * stale


@pytest.mark.parametrize(
    ("then", "count", "stale"),
    [("store", 24, False), ("store", 16, True), ("load", 40, False), ("load", 48, True)],
)
def test_padding_in_gm_is_harmless_if_it_is_covered_or_left_in_a_workspace(then, count, stale):
    def kernel(z):
        filled(1.0, 40)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(z), ub(F32, 0, 64), 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if then == "store":
            asc.data_copy(gm(z)[40:], ub(F32, 0, 64), count)
        else:
            asc.data_copy(ub(F32, 256, 64), gm(z), count)

    assert kinds(launch(kernel, out())) == ["uninitialised"] * stale


def test_a_block_cannot_count_on_what_the_one_before_it_left():
    def kernel(z):
        if asc.get_block_idx() == 0:
            filled(1.0)
        if asc.get_block_idx() == 48:
            store(z, ub(F32, 0, 64), 64)

    assert kinds(launch(kernel, out(), blocks=49)) == ["uninitialised"]


@pytest.mark.parametrize(("index", "stale"), [(8, True), (7, False)])
@pytest.mark.parametrize(
    ("use", "matters"),
    [
        (lambda value, z: bool(value > 3), True),
        (lambda value, z: bool(value == 0), True),
        (lambda value, z: bool(value), True),
        (lambda value, z: bool((value == 0).logical_and(False)), False),
        (lambda value, z: bool(asc.number(3, asc.int32) < value), True),
        (lambda value, z: gm(z).get_value(value & 7), True),
        (lambda value, z: gm(z).set_value(0, 1 + value * 2), True),
        (lambda value, z: store(z, filled(value, 8, asc.int32), 8), True),
        (lambda value, z: filled(value, 8, asc.int32), False),
        (lambda value, z: bool(value * 0), False),
        (lambda value, z: value + 1, False),
    ],
)
def test_a_stale_scalar_matters_if_it_steers_or_reaches_gm(index, stale, use, matters):
    def kernel(z):
        tile = ub(asc.int32, 512, 16)
        asc.duplicate(tile, 1, 8)
        use(tile.get_value(index), z)

    assert kinds(launch(kernel, out(64, np.int32))) == ["uninitialised"] * (stale and matters)


@pytest.mark.parametrize(("bit", "stale"), [(0, False), (20, True)])
def test_the_written_half_of_a_scalar_may_be_used(bit, stale):
    def kernel():
        ub(asc.int16, 0, 16).set_value(0, 1)
        bool(ub(asc.int32, 0, 8).get_value(0) >> bit & 0xFF)

    assert kinds(launch(kernel)) == ["uninitialised"] * stale


@pytest.mark.parametrize(("is_pad", "stale"), [(False, True), (True, False)])
def test_arbitrary_pad_filler_is_stale(is_pad, stale):
    def kernel(x, z):
        tile = filled(0.0)
        flag_pair("V_MTE2")
        padding = asc.DataCopyPadExtParams(F32, is_pad, 0, 3, 0.0)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 20, 0, 0, 0), padding)
        flag_pair("MTE2_MTE3")
        store(z, tile, 8)

    assert kinds(launch(kernel, data(), out())) == ["uninitialised"] * stale


@pytest.mark.parametrize(("address", "lost"), [(184 * 1024, True), (183 * 1024, False)])
def test_the_library_scratch_does_not_keep_live_data(address, lost):
    def kernel(z):
        live, ints = ub(F32, address, 64), filled(1, 64, asc.int32)
        asc.duplicate(live, 1.0, 64)
        asc.set_deq_scale(1.0)
        asc.add_deq_relu(ub(asc.float16, 256, 64), ints, ints, 64)
        store(z, live, 64)

    report = launch(kernel, out())
    assert kinds(report) == ["uninitialised"] * lost
    assert not lost or "add_deq_relu" in source_of(report.findings[0], 1)


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend310P3"])
@pytest.mark.parametrize(("address", "lost"), [(1024, True), (2048, False)])
def test_the_temporary_buffer_of_a_reduction_does_not_keep_live_data(soc, address, lost):
    def kernel(z):
        live, values = ub(F32, 1024, 64), filled(1.0, 128)
        asc.duplicate(live, 1.0, 64)
        asc.reduce_max(ub(F32, 512, 8), values, ub(F32, address, 64), 128)
        store(z, live, 64)

    assert kinds(launch(kernel, out(), soc=soc)) == ["uninitialised"] * lost


def test_arithmetic_on_values_that_are_not_computed_takes_its_time():
    def kernel(x):
        value = gm(x).get_value(0)
        for _ in range(50):
            value = value * 2 + (value < 3)

    assert launch(kernel, data(), timing_only=True).cycles == launch(kernel, data()).cycles
