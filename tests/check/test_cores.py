"""Races in GM: between cores, between blocks, and through the scalar unit's cache."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import asc
from ascendsim.asc.entry import current_core
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import Region
from ascendsim.isa.sync import Barrier
from ascendsim.source import Location
from tests.check import oracle
from tests.check.support import F32, data, filled, flag_pair, out
from tests.support import gm, kinds, launch, source_of, ub

HARD_SYNC = asc.runtime.config.KernelType.MIX_AIV_1_0


def flush(tensor):
    asc.data_cache_clean_and_invalid(
        asc.CacheLine.SINGLE_CACHE_LINE, tensor, asc.DcciDst.CACHELINE_OUT
    )


@pytest.mark.parametrize(("share", "count", "races"), [(12, 16, True), (16, 16, False)])
def test_a_rounded_up_store_overwrites_the_neighbours_output(share, count, races):
    def kernel(z):
        block = asc.get_block_idx()
        asc.data_copy(gm(z)[block * share :], filled(block.cast(F32)), count)

    report = launch(kernel, out(), blocks=2)
    assert kinds(report) == ["race"] * races
    if races:
        assert "bytes 48 to 63 of z" in report.findings[0].message
        assert "block 1 on aiv1" in report.findings[0].message


@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize("share", [0, 12])
def test_cores_may_store_the_same_values(share, timing_only):
    def kernel(z):
        asc.data_copy(gm(z)[asc.get_block_idx() * share :], filled(7.0), 16)

    assert kinds(launch(kernel, out(), blocks=4, timing_only=timing_only)) == []


@pytest.mark.parametrize("same", [True, False])
def test_a_core_may_read_back_what_others_store_too(same):
    def kernel(z):
        asc.data_copy(gm(z), filled(7.0 if same else asc.get_block_idx().cast(F32)), 64)
        flag_pair("MTE3_MTE2")
        asc.data_copy(ub(F32, 256, 64), gm(z), 64)

    assert kinds(launch(kernel, out(), blocks=3)) == ([] if same else ["race", "race"])


@pytest.mark.parametrize(("width", "races"), [(1, False), (2, True)])
def test_column_strips_race_only_if_they_share_a_byte(width, races):
    def kernel(z):
        block = asc.get_block_idx()
        strip = asc.DataCopyParams(4, width, 0, 8 - width)
        asc.data_copy(gm(z)[block * 8 :], filled(block.cast(F32)), strip)

    assert kinds(launch(kernel, out(256), blocks=7)) == ["race"] * races


@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize("barrier", [True, False])
def test_reading_another_cores_output_needs_a_barrier(barrier, timing_only):
    def kernel(z):
        block = asc.get_block_idx()
        asc.data_copy(gm(z)[block * 8 :], filled(1.0), 8)
        if barrier:
            asc.sync_all()
        else:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(ub(F32, 256, 64), gm(z), 64)

    report = launch(kernel, out(), blocks=8, kernel_type=HARD_SYNC, timing_only=timing_only)
    assert kinds(report) == ([] if barrier else ["race"])


@pytest.mark.parametrize(("pipe", "races"), [("PIPE_MTE3", False), ("PIPE_MTE2", True)])
def test_a_cross_core_flag_covers_only_its_own_pipe(pipe, races):
    def kernel(z):
        asc.data_copy(gm(z)[asc.get_block_idx() * 8 :], filled(1.0), 8)
        asc.cross_core_set_flag(2, 0, asc.PipeID[pipe])
        asc.cross_core_wait_flag(2, 0, asc.PipeID.PIPE_S)
        asc.data_copy(ub(F32, 256, 64), gm(z), 32)

    assert kinds(launch(kernel, out(), blocks=4, kernel_type=HARD_SYNC)) == ["race"] * races


@pytest.mark.parametrize(("reader", "races"), [(48, True), (0, False)])
def test_blocks_are_not_ordered_by_sharing_a_core(reader, races):
    def kernel(z):
        if asc.get_block_idx() == 0:
            asc.data_copy(gm(z), filled(1.0), 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if asc.get_block_idx() == reader:
            asc.data_copy(ub(F32, 256, 64), gm(z), 64)

    assert kinds(launch(kernel, out(), blocks=49)) == ["race"] * races


def test_successive_blocks_may_reuse_local_memory():
    def kernel(z):
        asc.data_copy(gm(z)[asc.get_block_idx() * 8 :], filled(1.0), 8)

    assert kinds(launch(kernel, out(800), blocks=100)) == []


@pytest.mark.parametrize(
    ("cleared", "barrier", "races"),
    [(False, False, False), (True, False, True), (True, True, False)],
)
def test_atomic_stores_agree_with_each_other_but_not_with_a_plain_one(cleared, barrier, races):
    def kernel(z):
        tile = filled(1.0)
        if cleared and asc.get_block_idx() == 0:
            asc.data_copy(gm(z), tile, 64)
        if barrier:
            asc.sync_all()
        asc.set_atomic_add(F32)
        asc.data_copy(gm(z), tile, 64)
        asc.data_copy(gm(z), tile, 64)
        asc.set_atomic_none()

    report = launch(kernel, out(), blocks=4, kernel_type=HARD_SYNC)
    assert set(kinds(report)) == ({"race"} if races else set())


@pytest.mark.parametrize(("flag", "races"), [(None, True), ("MTE3_S", False)])
def test_set_value_after_a_copy_out_needs_a_flag(flag, races):
    def kernel(z):
        asc.data_copy(gm(z), filled(5, 32, asc.int32), 32)
        flag_pair(flag)
        for i in range(4):
            gm(z).set_value(i, i)

    report = launch(kernel, out(32, np.int32))
    assert [(each.kind, each.count) for each in report.findings] == [("race", 4)] * races
    if races:
        assert source_of(report.findings[0]) == "gm(z).set_value(i, i)"
        assert "MTE3_S" in report.findings[0].message


@pytest.mark.parametrize("flushed", [False, True])
@pytest.mark.parametrize(("apart", "races"), [(1, True), (15, True), (16, False), (0, False)])
def test_cores_must_not_set_values_in_one_cache_line(apart, races, flushed):
    def kernel(z):
        mine = gm(z)[asc.get_block_idx() * apart :]
        mine.set_value(0, 1.0)
        if flushed:
            flush(mine)

    report = launch(kernel, out(), blocks=2)
    assert kinds(report) == ["race"] * races
    assert not races or "bytes 0 to 63 of z" in report.findings[0].message


def test_cores_may_set_the_same_values_in_one_line():
    def kernel(z):
        for i in range(8):
            gm(z).set_value(i, i)

    assert kinds(launch(kernel, out(), blocks=3)) == []


@pytest.mark.parametrize("copy_first", [True, False])
@pytest.mark.parametrize(("index", "races"), [(8, True), (16, False)])
def test_a_set_value_may_undo_a_copy_into_its_line(index, races, copy_first):
    def kernel(z):
        if asc.get_block_idx() == int(copy_first):
            gm(z).set_value(index, 2.0)
        else:
            asc.data_copy(gm(z), filled(1.0), 8)

    assert kinds(launch(kernel, out(), blocks=2)) == ["race"] * races


@pytest.mark.parametrize(("producer", "consumer"), [(0, 1), (1, 0)])
@pytest.mark.parametrize("drained", [True, False])
def test_polling_a_word_orders_what_was_complete_before_its_store(drained, producer, consumer):
    def kernel(z, word):
        if asc.get_block_idx() == producer:
            asc.data_copy(gm(z), filled(1.0), 64)
            if drained:
                flag_pair("MTE3_S")
            gm(word).set_value(0, 1)
            flush(gm(word))
        if asc.get_block_idx() == consumer:
            while gm(word).get_value(0) == 0:
                flush(gm(word))
            asc.data_copy(ub(F32, 0, 64), gm(z), 64)

    report = launch(kernel, out(), out(16, np.int32), blocks=2)
    assert kinds(report) == ([] if drained else ["race"])
    assert drained or "of z" in report.findings[0].message


@pytest.mark.parametrize("flushed", [True, False])
def test_a_word_that_another_core_polls_must_leave_the_cache_before_its_writer_waits(flushed):
    def kernel(call, answer):
        if asc.get_block_idx() == 0:
            gm(call).set_value(0, 1)
            if flushed:
                flush(gm(call))
            while gm(answer).get_value(0) == 0:
                flush(gm(answer))
        else:
            while gm(call).get_value(0) == 0:
                flush(gm(call))
            gm(answer).set_value(0, 1)
            flush(gm(answer))

    report = launch(kernel, out(16, np.int32), out(16, np.int32), blocks=2)
    assert kinds(report) == ([] if flushed else ["race"])
    assert flushed or "may still be in that core's scalar cache" in report.findings[0].message


@pytest.mark.parametrize("flushed", [True, False])
def test_a_copy_does_not_see_a_set_value_until_it_is_flushed(flushed):
    def kernel(z):
        gm(z).set_value(0, 1.0)
        if flushed:
            flush(gm(z))
        flag_pair("S_MTE2")
        asc.data_copy(ub(F32, 0, 8), gm(z), 8)

    assert kinds(launch(kernel, out())) == ([] if flushed else ["race"])


@pytest.mark.parametrize("flushed", [True, False])
def test_get_value_does_not_see_a_copy_until_its_line_is_dropped(flushed):
    def kernel(z):
        asc.data_copy(gm(z), filled(gm(z).get_value(0) + 1), 8)
        flag_pair("MTE3_S")
        if flushed:
            flush(gm(z))
        gm(z).get_value(0)

    assert kinds(launch(kernel, data())) == ([] if flushed else ["race"])


spans = st.tuples(st.integers(0, 10), st.integers(1, 4), st.integers(1, 2))
steps = st.one_of(
    st.tuples(st.sampled_from(["load", "store"]), st.integers(0, 2), spans),
    st.tuples(st.sampled_from(["drain", "drain", "barrier"]), st.integers(0, 2), spans),
)


@settings(max_examples=150)
@given(st.lists(steps, min_size=3, max_size=14))
def test_random_programs_on_three_cores_are_judged_as_the_oracle_judges_them(program):
    def kernel(z):
        core = current_core()
        for line, (kind, block, (first, blocks, rows)) in enumerate(program):
            there = Region(z.pointer.at(8 * first), 32 * blocks, rows, 32 * 5)
            here = Region(ub(F32, 256 * line, 64).pointer, there.size_bytes)
            if kind == "barrier":
                asc.sync_all()
            elif block == core.block_index:
                copy = Copy(here, there) if kind == "load" else Copy(there, here)
                core.issue(Barrier() if kind == "drain" else copy, Location("program", line))

    with pytest.MonkeyPatch.context() as monkeypatch:
        recorder = oracle.Recorder(monkeypatch)
        report = launch(kernel, out(256), blocks=3, kernel_type=HARD_SYNC, timing_only=True)
    oracle.assert_agrees(report, recorder.trace)
