"""The screen lets a launch pass only if the checker would find nothing in it."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.check.checker import CoreChecker
from ascendsim.core.context import Settings
from ascendsim.core.shortcuts import Shortcuts
from ascendsim.session import Simulation
from tests.support import gm, ub

TILE, TURNS = 64, 6
FREES = asc.HardEvent.V_MTE2, asc.HardEvent.MTE3_V
SYNCS = ["loaded", "read", "computed", "stored", "barrier", "scalar", "written", "last"]


@asc.jit
def pipeline(x, y, omitted: asc.ConstExpr[tuple], step: int, gap: int):
    """It is right if nothing is `omitted`, and tiles are at least TILE apart in GM and the UB."""

    def order(name, event, turn):
        if (name, int(turn)) != omitted:
            asc.set_flag(event, 2)
            asc.wait_flag(event, 2)

    gm(x).get_value(0)
    for event in FREES:
        for half in range(2):
            asc.set_flag(event, half)
    for turn in range(TURNS):
        half, place = turn % 2, (asc.get_block_idx() * TURNS + turn) * step
        a, b = (ub(asc.float32, 4 * gap * (2 * n + half), TILE) for n in range(2))
        if ("read", int(turn)) != omitted:
            asc.wait_flag(FREES[0], half)
        asc.data_copy(a, gm(x)[place:], TILE)
        order("loaded", asc.HardEvent.MTE2_V, turn)
        if ("stored", int(turn)) != omitted:
            asc.wait_flag(FREES[1], half)
        asc.abs(b, a, TILE)
        if ("barrier", int(turn)) != omitted:
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.exp(b, b, TILE)
        asc.set_flag(FREES[0], half)
        if turn % 3 == 2:
            order("scalar", asc.HardEvent.V_S, turn)
            b.set_value(0, 1.0)
            order("written", asc.HardEvent.S_MTE3, turn)
        order("computed", asc.HardEvent.V_MTE3, turn)
        asc.data_copy(gm(y)[place:], b, TILE)
        asc.set_flag(FREES[1], half)
    for event in FREES[omitted == ("last", 0) :]:
        for half in range(2):
            asc.wait_flag(event, half)


def findings(screen, omitted=(), step=TILE, gap=TILE, blocks=2, in_place=False, auto_sync=False):
    x, y = (placeholder((1 << 16,), "float32") for _ in "xy")
    options = Settings(timing_only=True, shortcuts=Shortcuts(screen=screen))
    with Simulation("Ascend910B1", options) as simulation, suppress(ascendsim.KernelError):
        pipeline[blocks](x, x if in_place else y, omitted, step, gap, auto_sync=auto_sync)
    return [x for x in simulation.launches[0].findings if x.kind != "portability"]


@settings(max_examples=80)
@given(
    omitted=st.just(()) | st.tuples(st.sampled_from(SYNCS), st.integers(0, TURNS - 1)),
    step=st.sampled_from([TILE, TILE, 2 * TILE, TILE - 8]),
    gap=st.sampled_from([TILE, TILE, TILE - 8]),
    blocks=st.sampled_from([1, 2, 50]),
    in_place=st.sampled_from([False, False, True]),
    auto_sync=st.booleans(),
)
def test_the_findings_are_the_same_without_it(**case):
    assert findings(True, **case) == findings(False, **case)


@pytest.mark.parametrize("name", SYNCS)
def test_it_doubts_every_missing_sync(name):
    assert findings(True, (name, {"last": 0, "computed": 3}.get(name, 2))) != []


@pytest.mark.parametrize("auto_sync", [False, True])
def test_a_plain_pipeline_never_reaches_the_checker(monkeypatch, auto_sync):
    seen = []
    monkeypatch.setattr(CoreChecker, "retire", lambda *arguments: seen.append(arguments) or True)
    found = findings(True, blocks=50, auto_sync=auto_sync)
    assert (seen, found) == ([], [])
