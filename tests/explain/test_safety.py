"""Advice keeps a kernel's values, or says what it assumes.

Each kernel has a harmless form, which gets the advice, and one in which it would be wrong.
"""

import pytest

from ascendsim import asc
from tests.explain.support import advice_of, advised, halves, streamed, timed
from tests.support import gm, ub

F16, N = asc.float16, 4096


def order(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def kinds(kernel, form, **options):
    return advised(timed(asc.jit(kernel), halves(1 << 18), halves(1 << 18), form, **options))


@pytest.mark.parametrize("form", ["harmless", "other data", "changed", "needed later"])
def test_only_copies_of_the_same_data_are_merged(form):
    def kernel(x, z, form: asc.ConstExpr[str]):
        a, b, total = ub(F16, 0, 4 * N), ub(F16, 65792, 4 * N), ub(F16, 1 << 17, 4 * N)
        asc.data_copy(a, gm(x), 4 * N)
        asc.data_copy(total, gm(x)[16 * (form == "other data") :], 4 * N)
        if form == "changed":
            asc.abs(a[N:], a[N:], 16)
        asc.mul_add_dst(total, a, b, 4 * N)
        if form == "needed later":
            asc.data_copy(gm(z), a, 16)

    assert ("port_stall" in kinds(kernel, form)) == (form == "harmless")


@pytest.mark.parametrize("form", ["harmless", "reads a result", "one place"])
def test_passes_that_meet_in_gm_stay_on_their_core(form):
    def kernel(x, z, form: asc.ConstExpr[str]):
        tile = ub(F16, 0, N)
        for i in range(1, 33):
            asc.data_copy(tile, gm(z)[(i - (form == "reads a result")) * N :], N)
            drain()
            asc.abs(tile, tile, N)
            drain()
            asc.data_copy(
                gm(x if form == "one place" else z)[i * N * (form != "one place") :], tile, N
            )
            drain()

    assert ("cores" in kinds(kernel, form)) == (form == "harmless")


def test_tiles_whose_halves_are_paired_do_not_grow():
    def gate(z, x, y, count):
        asc.add(z, x, y, count)
        asc.mul(z, z, z[count // 2 :], count // 2)

    def scale(z, x, y, count):
        asc.add(z, x, y, count)
        asc.muls(z, z, 2, count)

    assert not any("Make the tiles" in x["change"] for x in streamed(tile=512, body=gate).advice)
    change = advice_of(streamed(tile=512, body=scale), "small_copies")["change"]
    assert change.startswith("Make the tiles")
    assert "assumes that every tile has the same scalar" in change


@pytest.mark.parametrize("form", ["harmless", "running sum", "set up once"])
def test_a_twin_must_hold_what_the_buffer_would(form):
    def kernel(x, z, form: asc.ConstExpr[str]):
        total, term = ub(F16, 0, 4 * N), ub(F16, 65792, 4 * N)
        if form == "set up once":
            asc.duplicate(total, 0, 4 * N)
        for i in range(16):
            asc.exp(total, total if form == "running sum" else term, 4 * N - 128)
            order(asc.HardEvent.V_MTE3)
            asc.data_copy(gm(z)[i * 4 * N :], total, 4 * N)
            order(asc.HardEvent.MTE3_V)

    launch = timed(kernel, halves(1), halves(1 << 18), form)
    assert ("double_buffer" in advised(launch)) == (form != "running sum")
    if form != "running sum":
        change = advice_of(launch, "double_buffer")["change"]
        assert ("assumes that both buffers get" in change) == (form == "set up once")


@pytest.mark.parametrize("form", ["harmless", "stored between", "partly overwritten"])
def test_a_value_that_is_used_is_not_fused_away(form):
    def kernel(x, z, form: asc.ConstExpr[str]):
        a, b, t, result = (ub(F16, at, 4 * N) for at in (0, 33024, 1 << 16, 131328))
        for _ in range(8):
            asc.add(t, a, b, 4 * N)
            drain()
            asc.data_copy(gm(z), t if form == "stored between" else a, 16)
            drain()
            asc.relu(result, t, 4 * N)
            if form == "partly overwritten":
                asc.duplicate(t, 0, 16)
                asc.data_copy(gm(z), t, 32)

    assert ("composite" in kinds(kernel, form)) == (form == "harmless")


def test_a_multiply_add_that_rounds_once_says_so():
    def kernel():
        a, b = ub(F16, 0, N), ub(F16, 65792, N)
        for _ in range(40):
            asc.muls(b, b, 3, N)
            asc.add(a, a, b, N)
            asc.exp(b, a, N)

    for soc, rounds_once in (("Ascend910B1", False), ("Ascend950PR", True)):
        change = advice_of(timed(kernel, soc=soc), "composite")["change"]
        assert ("the last bit may change" in change) == rounds_once


@pytest.mark.parametrize("form", [0, 256])
def test_calls_that_feed_later_ones_are_not_joined(form):
    def kernel(x, z, back: asc.ConstExpr[int]):
        row = ub(F16, 0, 4 * N)
        for at in range(256, 4 * N, 128):
            asc.abs(row[at:], row[at - back :], 128)

    joined = [x["change"] for x in timed(kernel, halves(1), halves(1), form).advice]
    assert any("up to 126 calls" in change for change in joined) == (form == 0)
