"""Copies and Cube calls from C++, where arguments come in other orders and forms."""

from pathlib import Path

import numpy as np
import pytest

import ascendsim
from tests.api.cube.support import A2, A950, ints, product, to_nz
from tests.cpp.support import launch, refusal

kernels = ascendsim.load(Path(__file__).with_name("cube_forms.cpp"))

A, B = ints(32, 64), ints(48, 64)
C = product(A, B.T).astype(np.float32)
X = np.arange(40, dtype=np.int32)
PADDED = np.pad(X[:14].reshape(7, 2).T, (0, 1), constant_values=-1)


@pytest.mark.parametrize(
    ("name", "soc", "inputs", "expected"),
    [
        ("relu_of_product", A2, (A, B), np.maximum(C, 0).astype(np.float16)),
        ("product_in_nz", A2, (A, B), to_nz(C, 16)),
        ("product_by_columns", A950, (A, B), C.T),
        ("gaps_and_pads", A2, (X,), np.r_[0:8, 16:24, -7, 0:5, -7, -7].astype(np.int32)),
        ("every_other_row", A2, (X,), X.reshape(5, 8)[::2]),
        (
            "padded_transpose",
            A950,
            (X,),
            PADDED,
        ),
    ],
)
def test_a_kernel_gives_what_numpy_does(name, soc, inputs, expected):
    result = np.zeros(expected.shape, expected.dtype)
    assert not launch(kernels[name], *inputs, result, soc=soc).findings
    np.testing.assert_array_equal(result, expected)


def test_what_is_not_modelled_compiles_and_is_refused_by_name():
    finding = refusal(kernels.clipped)
    assert finding.kind == "unsupported"
    assert "SetFixPipeClipRelu" in finding.message
