"""Leftovers and filler in C++, through the tensor API and through registers."""

import numpy as np
import pytest

import ascendsim
from tests.cpp.support import HERE, launch
from tests.support import kinds

kernels = ascendsim.load(HERE / "tails.cpp")


@pytest.mark.parametrize("in_registers", [False, True])
@pytest.mark.parametrize(
    ("tail", "taken", "kind", "cure"),
    [
        (40, 40, None, ""),
        (37, 37, None, ""),
        (40, 64, "leftover", "fill the rest with Duplicate"),
        (37, 40, "padding", "isPad and rightPadding"),
    ],
)
def test_a_tail_must_be_taken_at_its_own_length(in_registers, tail, taken, kind, cure):
    x, z = np.arange(1, 129 + tail, dtype=np.float32), np.zeros(64, np.float32)
    report = launch(kernels.add_tiles, x, z, x.size, taken, in_registers, soc="Ascend950PR")
    assert kinds(report) == [kind] * bool(kind)
    assert (z.sum() == x.sum()) == (kind is None)
    assert all(cure in finding.message for finding in report.findings)
