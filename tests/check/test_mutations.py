"""Each wait of a working kernel is left out in turn. The checker must agree with the oracle."""

import numpy as np
import pytest

from ascendsim.core.grid import CoreKind
from ascendsim.isa.sync import Await, Barrier, WaitFlag
from ascendsim.kernels import add, matmul_by_hand
from tests.api.matmul.test_mixed import arguments, leaky_matmul
from tests.check import oracle
from tests.support import launch


def is_wait(core, instruction):
    """A cube core's Await is how it gets its next job, so it cannot go on without."""
    if isinstance(instruction, Await):
        return core.id.kind is CoreKind.VECTOR
    return isinstance(instruction, WaitFlag | Barrier)


def mutate(monkeypatch, run):
    """For each wait, whether leaving it out makes a race."""
    recorder = oracle.Recorder(monkeypatch, is_wait)
    assert run().findings == []
    assert oracle.races(recorder.trace) == set()
    verdicts = []
    for drop in range(recorder.waits):
        recorder.start(drop)
        verdicts.append(oracle.assert_agrees(run(), recorder.trace))
    return verdicts


@pytest.mark.parametrize("timing_only", [False, True])
def test_the_pipelined_add(monkeypatch, timing_only):
    x, y = np.random.default_rng(0).standard_normal((2, 5 * 64)).astype(np.float16)
    verdicts = mutate(
        monkeypatch, lambda: launch(add.add, x, y, x.copy(), x.size, 64, timing_only=timing_only)
    )
    # Each of three queues waits for five deques and five frees; then the TPipe drains the core.
    assert len(verdicts) == 3 * (5 + 5) + 1
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(("base", "size"), [(32, (64, 64, 64)), (64, (64, 64, 192))])
def test_the_hand_written_matmul(monkeypatch, base, size):
    for name in ("BASE_M", "BASE_N", "BASE_K"):
        monkeypatch.setattr(matmul_by_hand, name, base)
    m, n, k = size
    a, b = np.ones((m, k), np.float16), np.ones((k, n), np.float16)
    c = np.zeros((m, n), np.float32)
    verdicts = mutate(monkeypatch, lambda: launch(matmul_by_hand.matmul_by_hand, a, b, c, *size))
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR", "Ascend310P3"])
def test_the_fused_matmul_and_leaky_relu(monkeypatch, soc):
    *tensors, tiling = arguments()
    tiling.m = tiling.single_core_m
    tiling.n = tiling.single_core_n = 64
    tiling.k_a = tiling.k_b = tiling.single_core_k = 32
    verdicts = mutate(monkeypatch, lambda: launch(leaky_matmul, *tensors, tiling, soc=soc))
    assert set(verdicts) == {True, False}
