"""The overloads of the high-level calls in C++, and the host's tiling functions."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from tests.api.vector.bench import run
from tests.cpp.support import launch, refusal, text_at

HERE = Path(__file__).parent
kernels = ascendsim.load(HERE / "library.cpp")
X = np.random.default_rng(0).normal(size=(8, 64)).astype(np.float32)
GROWN = np.exp(X - X.max(1, keepdims=True))

EXPECTED = {
    "tanh_whole": np.tanh(X),
    "tanh_with_work": np.tanh(X),
    "tanh_counted": np.tanh(X.flat[:100]),
    "tanh_resized": np.tanh(X.flat[:100]),
    "squared": X**2,
    "two_to": 2**X,
    "swiglu": 2 * X / (1 + np.exp(-X)),
    "softmax_by_shape_info": GROWN / GROWN.sum(1, keepdims=True),
    "flash_first_tile": GROWN,
    "row_sums_broadcast": X.sum(1).repeat(64),
    "column_maxima": X.max(0),
    "row_means": X.mean(1),
    "progression": 1 + 2 * np.arange(512),
    "requantised": np.rint(X.astype(np.float16) * 2) / 2,
    "dequantised": np.rint(X) * 2,
    "without_beta": X,  # (x - 0) / sqrt(2 + 2) * 2
    "largest": -np.sort(-X)[:, :8],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_overload_computes_its_values_and_nothing_more(name):
    y, expected = np.ones(512, np.float32), EXPECTED[name].ravel()
    assert not launch(kernels[name], y, X).findings
    expected = np.pad(expected, (0, y.size - expected.size))
    np.testing.assert_allclose(y, expected, rtol=1e-5, atol=1e-5)


def test_a_call_costs_the_same_in_both_languages():
    twin = run(lambda y, x, a, b, work: asc.adv.tanh(y, x, 512, work), X, X, X, X, X, returned=1)[1]
    both = (launch(kernels[name], X * 0, X) for name in ("tanh_with_work", "nothing"))
    with_call, without = (report.pipes["V"]["busy_cycles"] for report in both)
    assert with_call - without == twin.pipes["V"]["busy_cycles"]


def test_a_finding_names_the_call_as_cpp_spells_it():
    [finding] = launch(kernels.overlapping, X * 0, X).findings
    assert finding.kind == "overlap"
    assert finding.message.startswith("Sigmoid has a dst")
    assert "Sigmoid(t.x, t.x)" in text_at(finding.locations[0])


def test_what_is_not_modelled_is_refused_by_name():
    finding = refusal(kernels.philox, X * 0, X)
    assert finding.kind == "unsupported"
    assert "PhiloxRandom" in finding.message


def test_gm_is_filled_to_the_element():
    y = np.zeros(5000, np.float32)
    assert not launch(kernels.filled, y, 4321).findings
    assert y.tolist() == [3] * 4322 + [0] * 678


def test_the_host_is_told_sizes_and_tilings():
    command = [sys.executable, "-m", "ascendsim", "run", HERE / "tilings.cpp"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    lines = done.stdout.splitlines()
    # Sigmoid has its exponentials in dst, and one vector of ones in the work space.
    assert "sigmoid 8192 256" in lines
    assert "softmax 6 128 64 bytes" in lines
    assert "rmsnorm 2 3 64 50 0.02" in lines
