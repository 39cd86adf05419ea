"""Races within a core. Each broken kernel has a corrected twin, which is clean."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from ascendsim.asc.entry import current_core
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import Region
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.source import Location
from tests.check import oracle
from tests.check.support import F32, data, flag_pair, out
from tests.support import COUPLED, SPLIT, gm, kinds, launch, source_of, ub

either_mode = pytest.mark.parametrize("timing_only", [False, True])


def queue(position, pipe, buffers=1):
    result = asc.TQue(position, 1)
    pipe.init_buffer(result, buffers, 256)
    return result


@either_mode
@pytest.mark.parametrize("soc", SPLIT + COUPLED)
@pytest.mark.parametrize(("flag", "races"), [(None, True), ("MTE2_V", True), ("MTE2_MTE3", False)])
def test_a_vecin_queue_does_not_protect_a_copy_out(soc, flag, races, timing_only):
    def kernel(x, z):
        inputs = queue(asc.TPosition.VECIN, asc.TPipe())
        tile = inputs.alloc_tensor(F32)
        asc.data_copy(tile, gm(x), 64)
        inputs.enque(tile)
        tile = inputs.deque(F32)
        flag_pair(flag)
        asc.data_copy(gm(z), tile, 64)
        inputs.free_tensor(tile)

    report = launch(kernel, data(), out(), soc=soc, timing_only=timing_only)
    assert kinds(report) == ["race"] * races
    for finding in report.findings:
        assert source_of(finding, 0) == "asc.data_copy(gm(z), tile, 64)"
        assert source_of(finding, 1) == "asc.data_copy(tile, gm(x), 64)"
        assert "bytes 0 to 255 of UB" in finding.message
        assert "MTE2_MTE3" in finding.message


@pytest.mark.parametrize(
    ("flag", "early", "races"), [(None, False, True), ("MTE2_V", False, False), (None, True, False)]
)
def test_a_vecout_queue_does_not_protect_a_load(flag, early, races):
    """An `early` load is covered by the flag of the other queue, whose enque comes after it."""

    def kernel(x, z):
        pipe = asc.TPipe()
        inputs, outputs = queue(asc.TPosition.VECIN, pipe), queue(asc.TPosition.VECOUT, pipe)
        source, total = inputs.alloc_tensor(F32), outputs.alloc_tensor(F32)
        asc.data_copy(source, gm(x), 64)
        if early:
            asc.data_copy(total, gm(z), 64)
        inputs.enque(source)
        if not early:
            asc.data_copy(total, gm(z), 64)
        source = inputs.deque(F32)
        flag_pair(flag)
        asc.axpy(total, source, 2.0, 64)
        outputs.enque(total)
        inputs.free_tensor(source)
        asc.data_copy(gm(z), outputs.deque(F32), 64)
        outputs.free_tensor(total)

    report = launch(kernel, data(), data())
    assert set(kinds(report)) == ({"race"} if races else set())
    assert not races or "axpy" in source_of(report.findings[0])


@either_mode
@pytest.mark.parametrize(
    ("auto_sync", "taken", "races"), [(False, 0, True), (False, 1, False), (True, 0, False)]
)
def test_dependent_vector_calls_need_a_barrier_without_auto_sync(
    auto_sync, taken, races, timing_only
):
    def kernel(taken):
        a, b = ub(F32, 0, 64), ub(F32, 256, 64)
        asc.duplicate(a, 1.0, 64)
        if taken:
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.add(b, a, a, 64)

    report = launch(kernel, taken, auto_sync=auto_sync, timing_only=timing_only)
    assert kinds(report) == ["race"] * races
    assert not races or "pipe_barrier(PIPE_V)" in report.findings[0].message


@pytest.mark.parametrize("soc", ["Ascend950PR", "Ascend310B1"])
def test_newer_chips_order_their_vector_calls_themselves(soc):
    def kernel():
        a, b = ub(F32, 0, 64), ub(F32, 256, 64)
        asc.duplicate(a, 1.0, 64)
        asc.add(b, a, a, 64)

    assert kinds(launch(kernel, soc=soc, auto_sync=False)) == []


@pytest.mark.parametrize(
    ("auto_sync", "flags", "count"), [(False, (), 2), (False, ("V_S", "S_V"), 0), (True, (), 0)]
)
def test_scalar_accesses_need_flags_without_auto_sync(auto_sync, flags, count):
    def kernel():
        a, b = ub(F32, 0, 64), ub(F32, 256, 64)
        asc.duplicate(a, 1.0, 64)
        flag_pair(*flags[:1])
        b.set_value(0, a.get_value(3))
        flag_pair(*flags[1:])
        asc.duplicate(b, 2.0, 64)

    assert kinds(launch(kernel, auto_sync=auto_sync)) == ["race"] * count


def test_a_scalar_load_is_complete_before_the_next_instruction():
    def kernel():
        tile = ub(F32, 0, 64)
        asc.duplicate(tile, 2.0, 64)
        flag_pair("V_S")
        asc.muls(tile, tile, tile.get_value(0), 64)

    assert kinds(launch(kernel, auto_sync=False)) == []


@pytest.mark.parametrize(
    ("offset", "barrier", "races"), [(56, False, True), (56, True, False), (64, False, False)]
)
def test_loads_with_overlapping_destinations_need_a_barrier(offset, barrier, races):
    def kernel(x):
        asc.data_copy(ub(F32, 0, 64), gm(x), 64)
        if barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        asc.data_copy(ub(F32, 4 * offset, 64), gm(x), 64)

    report = launch(kernel, data())
    assert kinds(report) == ["race"] * races
    assert not races or "bytes 224 to 255 of UB" in report.findings[0].message


@pytest.mark.parametrize(("flag", "races"), [(None, True), ("MTE3_MTE2", False)])
def test_loading_what_was_just_stored_needs_a_flag(flag, races):
    def kernel(z):
        asc.duplicate(ub(F32, 0, 64), 1.0, 64)
        flag_pair("V_MTE3")
        asc.data_copy(gm(z), ub(F32, 0, 64), 64)
        flag_pair(flag)
        asc.data_copy(ub(F32, 256, 64), gm(z), 64)

    assert kinds(launch(kernel, out())) == ["race"] * races


@pytest.mark.parametrize("early", [True, False])
def test_a_tensor_used_after_its_free_races_with_the_next_load(early):
    def kernel(x):
        inputs = queue(asc.TPosition.VECIN, asc.TPipe())
        for _ in range(5):
            tile = inputs.alloc_tensor(F32)
            asc.data_copy(tile, gm(x), 64)
            inputs.enque(tile)
            inputs.deque(F32)
            if early:
                inputs.free_tensor(tile)
            asc.adds(ub(F32, 1024, 64), tile, 1.0, 64)
            if not early:
                inputs.free_tensor(tile)

    report = launch(kernel, data(), blocks=3)
    # Each of three cores reloads the buffer four times.
    assert [(each.kind, each.count) for each in report.findings] == [("race", 12)] * early


@pytest.mark.parametrize(("mask", "races"), [(0xFF00FF00FF00FF00, False), (0x0100FF01, True)])
def test_interleaved_operands_race_only_if_they_share_a_byte(mask, races):
    def kernel(x):
        tile = ub(F32, 0, 128)
        asc.data_copy(tile, gm(x), asc.DataCopyParams(4, 1, 0, 1))
        asc.duplicate(tile, 1.0, [mask, 0], 1, 1, 8)

    report = launch(kernel, data())
    assert kinds(report) == ["race"] * races
    assert not races or "bytes 0 to 3 of UB" in report.findings[0].message


@pytest.mark.parametrize(("row", "races"), [(0, True), (100, False)])
def test_a_race_is_found_behind_many_harmless_copies(row, races):
    def kernel(x):
        for i in range(100):
            asc.data_copy(ub(F32, 32 * i, 8), gm(x), 8)
        asc.duplicate(ub(F32, 32 * row, 8), 0.0, 8)

    assert kinds(launch(kernel, data())) == ["race"] * races


def test_a_wait_may_be_issued_before_its_set():
    def kernel(x, z):
        tile = ub(F32, 0, 64)
        asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)
        asc.data_copy(gm(z), tile, 64)
        asc.data_copy(tile, gm(x), 64)
        asc.set_flag(asc.HardEvent.MTE2_MTE3, 0)

    z = out()
    assert kinds(launch(kernel, data(), z)) == []
    np.testing.assert_array_equal(z, data())


PIPES = [Pipe.V, Pipe.MTE2, Pipe.MTE3]
flags = st.builds(Flag, st.sampled_from([*PIPES, Pipe.S]), st.sampled_from(PIPES), st.just(0))
windows = st.tuples(st.integers(0, 12), st.integers(1, 2), st.integers(1, 3), st.integers(2, 4))
actions = st.one_of(
    st.tuples(st.just("copy"), st.sampled_from(PIPES), windows, st.integers(0, 12)),
    st.tuples(st.just("pair"), flags),
    st.tuples(st.just("pair"), flags),
    st.tuples(st.sampled_from(["set", "set", "wait"]), flags),
    st.tuples(st.just("barrier"), st.sampled_from([*PIPES, None])),
)


@settings(max_examples=200)
@given(program=st.lists(actions, min_size=4, max_size=16), auto_sync=st.booleans())
def test_random_programs_are_judged_as_the_oracle_judges_them(program, auto_sync):
    def instructions(x, action):
        local = ub(F32, 0, 1024).pointer
        match action:
            case "copy", pipe, (first, blocks, rows, pitch), other:
                strided = Region(local.at(8 * first), 32 * blocks, rows, 32 * pitch)
                dense = (local if pipe is Pipe.V else x.pointer).at(8 * other)
                far = Region(dense, 32 * blocks, rows, 32 * blocks)
                return [Copy(far, strided) if pipe is Pipe.MTE3 else Copy(strided, far)]
            case "barrier", pipe:
                return [Barrier(pipe)]
            case kind, flag:
                return [SetFlag(flag)] * (kind != "wait") + [WaitFlag(flag)] * (kind != "set")

    def kernel(x):
        for line, action in enumerate(program):
            current_core().issue_all(instructions(x, action), Location("program", line))

    with pytest.MonkeyPatch.context() as monkeypatch:
        recorder = oracle.Recorder(monkeypatch)
        try:
            report = launch(kernel, data(1024), auto_sync=auto_sync, timing_only=True)
        except KernelError as error:
            kind = error.finding.kind
        else:
            oracle.assert_agrees(report, recorder.trace, auto_sync)
            return
    assert kind == "deadlock"


@pytest.mark.parametrize(
    ("side", "barrier", "races"), [(48, False, True), (48, True, False), (64, False, False)]
)
def test_only_mmads_of_fewer_than_ten_fractals_need_a_barrier(side, barrier, races):
    def kernel():
        a = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 4096)
        b = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 4096)
        c = asc.LocalTensor(F32, asc.TPosition.CO1, 0, 8192)
        asc.mmad(c[4096:], a, b, asc.MmadParams(16, 16, 16))  # short, but on other bytes
        for step in range(2):
            asc.mmad(c, a, b, asc.MmadParams(side, side, 16, cmatrix_init_val=step == 0))
            if barrier:
                asc.pipe_barrier(asc.PipeID.PIPE_M)

    report = launch(kernel, kernel_type=asc.runtime.config.KernelType.AIC_ONLY)
    assert kinds(report) == ["race"] * races
