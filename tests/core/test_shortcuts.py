"""A shortcut may change how long a run takes, and nothing else."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.core.context import Settings
from ascendsim.core.shortcuts import NO_SHORTCUTS, Shortcuts
from ascendsim.session import Simulation
from ascendsim.timing.recording import Detail
from tests.core import generated
from tests.support import gm, kinds, launch, ub


def outcome(script, soc, **options):
    """The report, and the results if the kernel got to its end."""
    results = None
    with Simulation(soc, Settings(**options)) as simulation, suppress(ascendsim.KernelError):
        results = generated.start(script)
    return simulation.launches[0].to_dict(), results


@settings(max_examples=120)
@given(
    st.data(),
    st.sampled_from(["Ascend910B1", "Ascend910B1", "Ascend950PR"]),
    st.fixed_dictionaries(
        {"timing_only": st.booleans(), "check": st.sampled_from([True, True, False])}
    ),
    st.sampled_from([512, 512, 2, 7, 40]),
    st.booleans(),
)
def test_no_shortcut_and_no_chunk_size_changes_a_report(data, soc, mode, chunk_steps, explain):
    script = data.draw(generated.scripts(with_values=not mode["timing_only"]))
    fast, plain = (
        outcome(script, soc, shortcuts=shortcuts, detail=Detail(explain), **mode)
        for shortcuts in (Shortcuts(chunk_steps=chunk_steps), NO_SHORTCUTS)
    )
    for finding in plain[0]["findings"]:
        event(finding["kind"] + (finding["message"][:90] if finding["severity"] == "error" else ""))
    event(f"{script.product} {plain[0]['completed']}")
    assert fast == plain


@settings(max_examples=25)
@given(generated.scripts(with_values=False))
def test_neither_values_nor_checks_change_a_time(script):
    reports = [
        outcome(script, "Ascend910B1", timing_only=timing_only, check=check)[0] | {"findings": []}
        for timing_only in (False, True)
        for check in (False, True)
    ]
    assert all(report == reports[0] for report in reports)


def test_every_turn_adds_its_bytes_and_its_time():
    def kernel(turns):
        x = ub(asc.float32, 0, 64)
        for _ in range(turns):
            asc.duplicate(x, 1.0, 64)

    one, many = (launch(kernel, turns, blocks=3) for turns in (1, 7))
    assert many.memory["UB"]["write_bytes"] == 3 * 7 * 256
    assert many.pipes["V"]["busy_cycles"] == 7 * one.pipes["V"]["busy_cycles"]


def test_more_distinct_instructions_than_are_remembered():
    def kernel():
        x = ub(asc.float32, 0, 40000)
        for i in range(4500):
            asc.duplicate(x[i * 8 :], 1.0, 8)
            asc.duplicate(x[i * 8 :], 1.0, 16)

    report = launch(kernel, timing_only=True)
    assert report.memory["UB"]["write_bytes"] == 4500 * (32 + 64)


def test_every_turn_is_warned_of():
    def kernel():
        for _ in range(5):
            asc.duplicate(ub(asc.float32, 0, 8), 1.0, 16)

    [finding] = launch(kernel, blocks=2).findings
    assert (finding.kind, finding.count) == ("bounds", 10)


def test_every_turn_computes_with_its_own_scalar():
    def kernel(z):
        x = ub(asc.float32, 0, 8)
        for i, value in enumerate((0.0, -0.0, 3.0)):
            asc.duplicate(x, value, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(gm(z)[i * 8 :], x, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    z = np.ones(24, np.float32)
    launch(kernel, z)
    assert z.tobytes() == np.repeat(np.float32([0.0, -0.0, 3.0]), 8).tobytes()


@pytest.mark.parametrize("calls", [64, 65, 300])
@pytest.mark.parametrize("distinct", [False, True])
def test_a_race_is_found_however_many_vector_calls_came_before(calls, distinct):
    """The scalar store touches other bytes, so the compiler puts no flag before it."""

    def kernel(z):
        tile, other = ub(asc.float32, 0, 8192), ub(asc.float32, 65536, 8)
        for i in asc.static_range(calls):
            asc.duplicate(tile, 1.0, 8192 - i * distinct)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        other.set_value(0, 1.0)
        asc.data_copy(gm(z), tile, 8192)

    assert kinds(launch(kernel, np.zeros(8192, np.float32))) == ["race"]


ROWS = {"m": 16}


@asc.jit
def multiply(unused):
    a = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 1 << 14)
    b = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 1 << 14)
    c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 1 << 14)
    asc.mmad(c, a, b, asc.MmadParams(ROWS["m"], 128, 128))


def test_a_subroutine_sees_a_global_change_with_and_without_checks():
    @asc.jit(kernel_type=KernelType.AIC_ONLY)
    def growing():
        tile = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 64)
        for m in asc.static_range(16, 129, 16):
            ROWS["m"] = m
            multiply(tile)

    cycles = []
    for check in (True, False):
        with ascendsim.simulate(timing_only=True, check=check, explain=False) as sim:
            growing[1]()
        cycles.append(sim.launches[0].cycles)
    assert cycles[0] == cycles[1]
