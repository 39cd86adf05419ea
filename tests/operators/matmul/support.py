"""Runs a product on data, under the plan and with the kernel that `estimate` uses."""

import numpy as np

from ascendsim.kernels.library.matmul_nz import to_nz
from ascendsim.operators.matmul.call import Tensors, matmul_call
from ascendsim.operators.matmul.operators import MatmulRequest, plan_matmul
from ascendsim.soc import load_profile
from tests.support import launch

ACTIVATIONS = {
    "": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "silu": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
}


def plan_of(soc="Ascend910B1", **keywords):
    return plan_matmul(MatmulRequest(**keywords), load_profile(soc).soc).plan


def stored(matrices, operand, group):
    matrices = matrices.astype(operand.dtype.numpy)
    if operand.transposed:
        matrices = matrices.swapaxes(1, 2)
    return to_nz(matrices, group) if operand.is_nz else np.ascontiguousarray(matrices)


def check_values(soc, **keywords):
    """Small whole numbers and powers of two keep all but the activations exact."""
    product, chip = MatmulRequest(**keywords), load_profile(soc).soc
    plan, cores, _ = plan_matmul(product, chip)
    spec, (m, n, k) = plan.spec, plan.tiling[1:4]
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, (plan.batch, *shape)) for shape in ((m, k), (k, n)))
    bias = rng.integers(-4, 5, n)
    scale, tokens = (2.0 ** rng.integers(-2, 2, shape) for shape in (n, (plan.batch, m, 1)))

    expected = a.astype(float) @ b + bias * product.bias
    factors = {"": 1, "tensor": scale[0], "channel": scale, "channel+token": scale * tokens}
    expected = ACTIVATIONS[product.activation](expected * factors[product.scale])
    expected = stored(expected, spec.c, 16)

    c, group = np.full_like(expected, 77), 256 // spec.a.dtype.bits
    tensors = Tensors(
        *(stored(a, spec.a, group), stored(b, spec.b, group), c),
        *(bias.astype(spec.bias.dtype.numpy), scale.astype(np.float32), tokens.astype(np.float32)),
    )
    call = matmul_call(
        *(plan, tensors, chip, product.scale, product.activation, product.is_hf32, cores),
        scratch=lambda shape, dtype: np.full(shape, 99, dtype.numpy),
    )
    report = launch(call.kernel, *call.arguments, blocks=cores, soc=soc, portability=True)
    assert report.findings == []
    tolerance = 1e-3 * bool(product.activation)
    np.testing.assert_allclose(c.astype(float), expected.astype(float), tolerance, tolerance / 10)
    return report
