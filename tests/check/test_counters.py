"""A counter between cores holds 15, and only the order of flags can keep it there."""

import pytest

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.check.support import F32, data, flag_pair, out
from tests.support import SPLIT, gm, kinds, launch, refusal, source_of, ub

FIX, V, MTE2 = asc.PipeID.PIPE_FIX, asc.PipeID.PIPE_V, asc.PipeID.PIPE_MTE2
MTE3 = asc.PipeID.PIPE_MTE3
MIXED = {"kernel_type": KernelType.MIX_AIC_1_2}


def producer_and_consumers(turns, answer_every=0, work=0):
    """The cube core is slow, unless the vector cores have `work`."""

    def kernel():
        for turn in range(1, turns + 1):
            answers = answer_every and turn % answer_every == 0
            if asc.ascend_is_aic():
                l1 = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 16384)
                asc.init_const_value(l1, asc.InitConstValueParams(1, 1024, 0, 0))
                asc.pipe_barrier(MTE2)
                asc.cross_core_set_flag(0, 2, MTE2)
                if answers:
                    asc.cross_core_wait_flag(1, 2, MTE2)
            else:
                asc.cross_core_wait_flag(0, 2, V)
                for _ in range(work):
                    asc.duplicate(ub(F32, 0, 4096), 1.0, 4096)
                if answers:
                    asc.cross_core_set_flag(1, 2, V)

    return kernel


@pytest.mark.parametrize("soc", SPLIT)
@pytest.mark.parametrize(
    ("turns", "answer_every", "unbounded"),
    [(15, 0, False), (16, 0, True), (40, 1, False), (40, 15, False), (40, 16, True)],
)
def test_a_lead_that_nothing_bounds_is_reported_although_the_others_keep_up(
    soc, turns, answer_every, unbounded
):
    report = launch(producer_and_consumers(turns, answer_every), soc=soc, timing_only=True, **MIXED)
    assert kinds(report) == ["flag"] * unbounded
    for finding in report.findings:
        assert source_of(finding) == "asc.cross_core_set_flag(0, 2, MTE2)"


def test_a_counter_that_does_overflow_stops_the_launch():
    finding = refusal(producer_and_consumers(40, work=40), timing_only=True, **MIXED)
    assert source_of(finding) == "asc.cross_core_set_flag(0, 2, MTE2)"


def test_each_block_of_a_core_has_its_own_lead():
    assert launch(producer_and_consumers(10), blocks=25, timing_only=True, **MIXED).findings == []


def test_a_barrier_bounds_the_lead():
    def kernel():
        for _ in range(20):
            if asc.ascend_is_aic():
                asc.cross_core_set_flag(0, 2, FIX)
            else:
                asc.cross_core_wait_flag(0)
            asc.sync_all(is_aiv_only=False)

    assert launch(kernel, blocks=2, **MIXED).findings == []


@pytest.mark.parametrize(("mode", "hangs"), [(4, False), (2, True)])
def test_mode_4_has_its_own_counters(mode, hangs):
    def kernel():
        if asc.ascend_is_aiv():
            asc.cross_core_set_flag(12, 4, V)
        else:
            asc.cross_core_wait_flag(12, mode, MTE2)
            asc.cross_core_wait_flag(28, 4, MTE2)
        if not hangs:
            asc.sync_all(is_aiv_only=False)  # it takes id 12 of the other modes

    if hangs:
        finding = refusal(kernel, soc="Ascend950PR", **MIXED)
        assert finding.kind == "deadlock"
        assert "but cross-core flag 12 of mode 4 is set" in finding.message
    else:
        assert launch(kernel, soc="Ascend950PR", **MIXED).findings == []


def relay(waits_on, order=None):
    """Block 1 is slow to store what block 0 then copies on."""

    def kernel(x, middle, z):
        tile = ub(F32, 0, 64)
        if asc.get_block_idx() == 1:
            for _ in range(20):
                asc.data_copy(tile, gm(x), 64)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(gm(middle), tile, 64)
        asc.cross_core_set_flag(0, 0, MTE3)
        asc.cross_core_wait_flag(0, 0, waits_on)
        if asc.get_block_idx() == 0:
            flag_pair(order)
            asc.data_copy(tile, gm(middle), 64)
            flag_pair("MTE2_MTE3")
            asc.data_copy(gm(z), tile, 64)

    return kernel


@pytest.mark.parametrize(
    ("soc", "waits_on", "order", "races"),
    [
        ("Ascend950PR", MTE2, None, False),
        ("Ascend950PR", V, None, True),
        ("Ascend950PR", V, "V_MTE2", False),
        ("Ascend950PR", V, "V_S", False),
        ("Ascend950PR", asc.PipeID.PIPE_S, None, False),
        ("Ascend910B1", V, None, False),
    ],
)
def test_a_wait_on_the_950_holds_only_the_pipe_that_it_names(soc, waits_on, order, races):
    z, options = out(), {"blocks": 2, "soc": soc, "kernel_type": KernelType.MIX_AIV_1_0}
    report = launch(relay(waits_on, order), data(), out(), z, **options)
    assert kinds(report) == ["race"] * races
    assert (z == data()).all() == (not races)


def test_the_values_behind_a_wait_on_one_pipe_are_right_without_the_checker():
    z = out()
    with ascendsim.simulate("Ascend950PR", check=False):
        asc.jit(relay(MTE2))[2](data(), out(), z, kernel_type=KernelType.MIX_AIV_1_0)
    assert (z == data()).all()


def test_another_pipe_may_give_the_signal_that_a_held_one_waits_for():
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(0, 2, FIX)
            asc.cross_core_set_flag(1, 2, FIX)
        else:
            asc.cross_core_wait_flag(1, 2, V)
            asc.cross_core_set_flag(0, 2, MTE3)

    assert launch(kernel, soc="Ascend950PR", **MIXED).findings == []
    assert refusal(kernel, soc="Ascend910B1", **MIXED).kind == "deadlock"
