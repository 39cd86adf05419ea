"""Flags that are set twice, left set, or never set."""

import pytest

from ascendsim import asc
from tests.check.support import F32, data
from tests.support import gm, kinds, launch, refusal, source_of

EVENT = asc.HardEvent.MTE2_V
HARD_SYNC = asc.runtime.config.KernelType.MIX_AIV_1_0


@pytest.mark.parametrize(("second", "twice"), [(0, True), (1, False)])
def test_a_flag_is_one_bit(second, twice):
    def kernel():
        asc.set_flag(EVENT, 0)
        asc.set_flag(EVENT, second)
        asc.wait_flag(EVENT, 0)
        asc.wait_flag(EVENT, second)

    report = launch(kernel)
    assert kinds(report) == ["flag"] * twice
    if twice:
        assert source_of(report.findings[0], 0) == "asc.set_flag(EVENT, second)"
        assert source_of(report.findings[0], 1) == "asc.set_flag(EVENT, 0)"


@pytest.mark.parametrize("waits", [True, False])
def test_a_flag_outlives_the_kernel(waits):
    def kernel():
        asc.set_flag(EVENT, 2)
        if waits:
            asc.wait_flag(EVENT, 2)

    report = launch(kernel, blocks=3, timing_only=True)
    assert [(each.kind, each.count) for each in report.findings] == ([] if waits else [("flag", 3)])


@pytest.mark.parametrize("literal", [True, False])
def test_a_literal_id_collides_with_a_queues(literal):
    def kernel(x):
        pipe, inputs = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(inputs, 1, 256)
        tile = inputs.alloc_tensor(F32)
        asc.data_copy(tile, gm(x), 64)
        inputs.enque(tile)
        event_id = 0 if literal else pipe.fetch_event_id(EVENT)
        asc.set_flag(EVENT, event_id)
        asc.wait_flag(EVENT, event_id)
        inputs.free_tensor(inputs.deque(F32))

    report = launch(kernel, data())
    assert kinds(report) == ["flag"] * literal
    assert not literal or source_of(report.findings[0], 1) == "inputs.enque(tile)"


@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize(
    ("event", "event_id", "hint"),
    [
        ("MTE2_V", 1, "is the id wrong?"),
        ("V_MTE2", 0, "is the direction wrong?"),
        ("V_MTE3", 0, "Nothing has set V_MTE3 id 0"),
    ],
)
def test_a_wait_that_nobody_meets_is_a_deadlock(event, event_id, hint, timing_only):
    def kernel(event: asc.ConstExpr, event_id):
        asc.set_flag(EVENT, 0)
        asc.wait_flag(event, event_id)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    finding = refusal(kernel, asc.HardEvent[event], event_id, timing_only=timing_only)
    assert finding.kind == "deadlock"
    assert source_of(finding, 0) == "asc.wait_flag(event, event_id)"
    assert source_of(finding, 1) == "asc.pipe_barrier(asc.PipeID.PIPE_ALL)"
    assert f"{event.partition('_')[2]} of aiv0 waits for {event} id {event_id}" in finding.message
    assert hint in finding.message
    assert kinds(launch(kernel, EVENT, 0)) == []


def test_waits_in_a_cycle_are_a_deadlock():
    def kernel():
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.V_MTE2, 0)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.set_flag(asc.HardEvent.V_MTE2, 0)

    finding = refusal(kernel)
    assert (finding.kind, len(finding.locations)) == ("deadlock", 2)
    assert "is itself behind a wait on MTE2" in finding.message


def test_a_barrier_that_one_core_skips_names_that_core():
    def kernel(skipper):
        if asc.get_block_idx() != skipper:
            asc.sync_all()

    finding = refusal(kernel, 2, blocks=4, kernel_type=HARD_SYNC)
    assert finding.kind == "deadlock"
    assert "aiv2 ended without" in finding.message
    assert kinds(launch(kernel, -1, blocks=4, kernel_type=HARD_SYNC)) == []
