"""The size of an estimate is known before it starts."""

import io

import pytest

import ascendsim
from ascendsim.core.context import LaunchContext, Progress
from ascendsim.operators.call import Call
from ascendsim.views.progress import ProgressLine
from tests.support import COUPLED, SPLIT

A2 = "Ascend910B1"
LLM = {"m": 16384, "n": 28672, "k": 8192}


@pytest.mark.parametrize(
    ("op", "soc", "sizes"),
    [
        *((op, soc, LLM) for op in ("matmul", "quant_matmul") for soc in COUPLED + SPLIT),
        ("gemm", "Ascend910A", LLM),
        *(("flash_attention", soc, {"shape": "1x64x32768x128", "causal": True}) for soc in SPLIT),
    ],
)
def test_the_shapes_of_large_models_are_admitted(monkeypatch, op, soc, sizes):
    def started(call):
        raise TimeoutError

    monkeypatch.setattr(Call, "launch", started)
    with pytest.raises(TimeoutError):
        ascendsim.estimate(op, soc=soc, **sizes)


@pytest.mark.parametrize(
    ("op", "soc", "sizes"),
    [
        *(("matmul", soc, {"m": 256, "n": 512, "k": 4096}) for soc in COUPLED + SPLIT),
        ("matmul", A2, {"m": 1, "n": 1, "k": 70_000}),
        ("matmul", A2, {"m": 5000, "n": 1, "k": 1}),
        ("quant_matmul", A2, {"m": 512, "n": 512, "k": 256}),
        ("flash_attention", A2, {"shape": "1x1x128x128", "shape_b": "1x1x4000x128"}),
    ],
)
def test_the_count_beforehand_is_not_too_low(monkeypatch, op, soc, sizes):
    counts = []
    monkeypatch.setattr(
        LaunchContext,
        "finish",
        lambda launch: counts.extend([launch.instructions, launch.settings.expected_instructions]),
    )
    ascendsim.estimate(op, soc=soc, block_dim=1, **sizes)
    issued, expected = counts
    assert 0.98 * issued <= expected <= 4 * issued


def test_a_long_estimate_says_once_how_long_it_will_take(monkeypatch):
    log = io.StringIO()
    line = ProgressLine(log, 80)
    for second in range(20):
        monkeypatch.setattr("time.monotonic", lambda second=second: second)
        line(Progress("matmul", 1000 * second, 0, 0, 24, expected_instructions=606_000))
    assert log.getvalue() == "simulating matmul: about 10 min left\n"
