"""An instruction is checked and priced once, but every turn of a loop still counts."""

import numpy as np

from ascendsim import asc
from tests.support import gm, launch, ub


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
