"""The element-wise operators compute what NumPy does."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.isa import elementwise as instructions
from ascendsim.kernels.library import elementwise
from ascendsim.kernels.library.functions import FUNCTIONS
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT32
from ascendsim.operators.vector.elementwise import (
    binary_call,
    broadcast_call,
    cast_call,
    cast_route,
    function_call,
    swiglu_call,
)
from tests.operators.support import (
    assert_rounded,
    blank,
    block_counts,
    chip,
    floats,
    launch_on,
    like,
    normal,
)
from tests.support import COUPLED, SPLIT, VECTOR_ONLY

A2 = "Ascend910B1"
NUMPY = {"add": np.add, "mul": np.multiply, "sub": np.subtract, "div": np.divide}
NUMPY |= {"maximum": np.maximum, "minimum": np.minimum}
INSTRUCTIONS = {"maximum": "max_", "minimum": "min_"}
EXACT = {
    **{
        name: getattr(np, name)
        for name in ("abs", "square", "sqrt", "exp", "log", "tanh", "sin", "cos")
    },
    "neg": np.negative,
    "rsqrt": lambda x: x**-0.5,
    "reciprocal": np.reciprocal,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "gelu": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
}


@st.composite
def broadcastable(draw):
    axes = draw(st.lists(st.sampled_from([1, 2, 3, 5]), max_size=3))
    axes.append(draw(st.sampled_from([1, 7, 16, 130, 700])))
    pair = [tuple(size if draw(st.booleans()) else 1 for size in axes) for _ in "ab"]
    return pair[0], pair[1][draw(st.integers(0, len(axes) - 1)) :]


def check_binary(name, shapes, dtypes, blocks, soc):
    x, y = (normal(shapes[i], dtypes[i], seed=i, spread=9) for i in range(2))
    z = blank(np.broadcast_shapes(*shapes), dtypes[2])
    y[abs(y.astype(np.float32)) < 0.01] = 1  # a quotient must not overflow
    kernel = getattr(elementwise, name)
    instruction = getattr(instructions, INSTRUCTIONS.get(name, name))
    call = binary_call(kernel, instruction, like(x, y, z), chip(soc), blocks)
    report = launch_on(call, (x, y, z), soc)
    exact = NUMPY[name](x.astype(np.float32), y.astype(np.float32))
    np.testing.assert_array_equal(z, exact.astype(z.dtype))
    return report


@given(
    name=st.sampled_from(list(NUMPY)),
    shapes=broadcastable(),
    dtypes=st.tuples(floats, floats, floats) | floats.map(lambda dtype: (dtype,) * 3),
    blocks=block_counts,
    soc=st.sampled_from(SPLIT),
)
@example("add", ((1,), (1,)), (FLOAT16,) * 3, None, A2)
@example("add", ((77,), (1,)), (INT32,) * 3, 2, A2)
@example("mul", ((1,), (50001,)), (BFLOAT16,) * 3, 1, A2)
@example("add", ((3, 20011), (20011,)), (BFLOAT16,) * 3, 2, A2)
@example("mul", ((3, 1), (1, 20011)), (FLOAT32,) * 3, 2, A2)
@example("add", ((9000, 3), (3,)), (FLOAT16,) * 3, 1, A2)
@example("mul", ((130,), (500, 130)), (FLOAT32, BFLOAT16, FLOAT16), 1, A2)
@example("mul", ((2, 1, 5, 1, 9), (3, 1, 4, 1)), (FLOAT16,) * 3, 5, A2)
@example("sub", ((1,), (5, 130)), (BFLOAT16,) * 3, 2, A2)
@example("div", ((5, 130), (5, 1)), (FLOAT32,) * 3, 2, A2)
@example("maximum", ((5, 130), (130,)), (FLOAT16,) * 3, 2, A2)
@example("minimum", ((5, 130), (1,)), (INT32,) * 3, 2, A2)
def test_binary_operators_broadcast_as_numpy_does(name, shapes, dtypes, blocks, soc):
    check_binary(name, shapes, dtypes, blocks, soc)


@pytest.mark.parametrize("soc", COUPLED + VECTOR_ONLY)
@pytest.mark.parametrize("other", [(40, 48), (48,), (40, 1), (1,)])
def test_rows_of_whole_blocks_broadcast_on_every_product(soc, other):
    check_binary("add", ((40, 48), other), (FLOAT16,) * 3, 2, soc)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("dtype", "length", "soc"), [(BFLOAT16, 20011, A2), (FLOAT32, 777, "Ascend950PR")]
)
def test_functions_of_one_tensor(name, dtype, length, soc):
    x, z = normal(length, dtype, spread=2), blank(length, dtype)
    if name in ("sqrt", "rsqrt", "log"):
        x = abs(x)
    launch_on(function_call(name, *like(x, z), chip(soc), 1), (x, z), soc)
    assert_rounded(z, EXACT[name](x.astype(np.float64)), dtype, slack=2e-6)


@pytest.mark.parametrize("part", [(1,), (130,), (5, 1), (3, 1, 130), (3, 5, 130)])
@pytest.mark.parametrize("dtype", [BFLOAT16, INT32])
def test_broadcast_to(part, dtype):
    x, z = normal(part, dtype, spread=9), blank((3, 5, 130), dtype)
    launch_on(broadcast_call(*like(x, z), chip(A2), 2), (x, z), A2)
    np.testing.assert_array_equal(z, np.broadcast_to(x, z.shape))


def test_a_row_that_every_tile_shares_is_read_once_for_each_tile():
    # Three double buffers in 180 KiB hold tiles of 30 rows, so there are 20 tiles.
    report = check_binary("add", ((600, 512), (512,)), (FLOAT16,) * 3, 2, A2)
    assert report.path_bytes["GM->UB"] == (600 + 20) * 512 * 2


@given(
    rows=st.sampled_from([1, 3, 10]),
    half=st.sampled_from([1, 8, 33, 1024, 2304]),
    dtype=floats,
    blocks=block_counts,
    soc=st.sampled_from([*SPLIT, "Ascend310B1"]),
)
@example(2, 20001, BFLOAT16, 1, A2)
@example(40, 64, FLOAT16, 2, "Ascend310P3")
@example(40, 64, FLOAT16, 2, "Ascend910A")
def test_swiglu(rows, half, dtype, blocks, soc):
    dtype = FLOAT16 if dtype is BFLOAT16 and soc not in SPLIT else dtype
    x, z = normal((rows, 2 * half), dtype, spread=4), blank((rows, half), dtype)
    launch_on(swiglu_call(*like(x, z), chip(soc), blocks), (x, z), soc)
    gate, up = np.split(x.astype(np.float64), 2, axis=-1)
    assert_rounded(z, gate / (1 + np.exp(-gate)) * up, dtype, slack=1e-6)


CAST_TYPES = ["float16", "bfloat16", "float32", "int8", "uint8", "int16", "int32", "int64"]


@pytest.mark.parametrize("soc", SPLIT)
@pytest.mark.parametrize("source", CAST_TYPES)
def test_cast_between_any_two_types(source, soc):
    values = np.concatenate([[2.9999, 100.999], np.random.default_rng(0).uniform(0, 127, 299)])
    for target in CAST_TYPES:
        signs = 1 if "uint8" in (source, target) else (-1) ** np.arange(values.size)
        x = (values * signs).astype(np.float32).astype(asc.DataType(source).numpy)
        z = blank(x.shape, asc.DataType(target))
        launch_on(cast_call(*like(x, z), chip(soc), 2), (x, z), soc)
        np.testing.assert_array_equal(z, x.astype(np.float32).astype(z.dtype), err_msg=target)


@given(length=st.integers(1, 100_000), blocks=block_counts)
def test_cast_of_any_length(length, blocks):
    x, z = normal(length, FLOAT32), blank(length, BFLOAT16)
    launch_on(cast_call(*like(x, z), chip(A2), blocks), (x, z), A2)
    np.testing.assert_array_equal(z, x.astype(z.dtype))


def test_a_route_keeps_what_the_result_can_hold():
    x = np.array([2**40, -(2**33), 5], np.int64)
    z = blank(3, BFLOAT16)
    launch_on(cast_call(*like(x, z), chip(A2)), (x, z), A2)
    assert z.astype(np.float64).tolist() == [2**40, -(2**33), 5]
    with pytest.raises(ascendsim.KernelError, match="no casts that lead from float32 to bfloat16"):
        cast_route(FLOAT32, BFLOAT16, chip("Ascend310P3"))
