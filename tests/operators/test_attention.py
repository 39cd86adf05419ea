"""Flash attention gives what attention with all its scores at hand gives."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim.kernels.library.flash_attention import flash_attention
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16
from ascendsim.operators.attention import attention_of
from ascendsim.operators.call import Call
from tests.operators.support import ROUNDING, blank, launch_on, normal
from tests.support import COUPLED, SPLIT, VECTOR_ONLY

A2 = "Ascend910B1"


def reference(q, k, v, causal):
    q, k, v = (np.repeat(x, len(q) // len(x), axis=0).astype(np.float64) for x in (q, k, v))
    scores = q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1])
    if causal:
        scores += np.triu(np.full(scores.shape[1:], -np.inf), 1 + k.shape[1] - q.shape[1])
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


@settings(max_examples=14)
@given(
    heads=st.sampled_from([(1, 1), (2, 2), (4, 2)]),
    queries=st.integers(1, 150),
    extra_keys=st.integers(0, 150),
    depth=st.sampled_from([1, 40, 64, 128, 200]),
    causal=st.booleans(),
    dtype=st.sampled_from([FLOAT16, BFLOAT16]),
    blocks=st.integers(1, 3),
    soc=st.sampled_from(SPLIT),
)
@example((1, 1), 260, 130, 128, True, FLOAT16, 1, A2)
@example((2, 1), 1, 600, 256, False, BFLOAT16, 1, "Ascend950PR")
@example((8, 1), 4, 1100, 64, True, FLOAT16, 2, A2)
@example((1, 1), 70, 1003, 16, True, FLOAT16, 1, A2)
@example((3, 3), 129, -124, 24, False, FLOAT16, 2, A2)
def test_values(heads, queries, extra_keys, depth, causal, dtype, blocks, soc):
    q = normal((heads[0], queries, depth), dtype, spread=3)
    k, v = normal((2, heads[1], queries + extra_keys, depth), dtype, seed=1)
    shape = attention_of(q.shape, k.shape, causal).split_over(blocks)
    blocks, out = min(blocks, shape.items), blank(q.shape, dtype)
    by_token = (np.ascontiguousarray(x.swapaxes(0, 1)) for x in (k, v))
    s, p, o = (np.full(each, np.nan, np.float32) for each in shape.workspaces(blocks))
    launch_on(
        Call(flash_attention, blocks, (q, *by_token, out, s, p.astype(q.dtype), o, shape)), (), soc
    )
    # The weights and the result are each rounded once, and no value of V is beyond 5.
    expected = reference(q, k, v, causal)
    np.testing.assert_allclose(out.astype(np.float64), expected, rtol=0, atol=10 * ROUNDING[dtype])


def estimate(**arguments):
    return ascendsim.estimate("flash_attention", **{"shape": "1x1x1024x128"} | arguments)


def test_the_cube_works_while_the_vector_cores_do():
    launch = estimate(block_dim=1)
    cube, vector, _ = (core["pipes"] for core in launch.cores)
    in_turn = sum(cube[pipe]["busy_cycles"] for pipe in ("MTE2", "M", "FIX"))
    assert launch.cycles < 0.8 * (in_turn + vector["V"]["busy_cycles"])


def test_causal_attention_skips_the_tiles_above_the_diagonal():
    full, causal = (
        estimate(causal=flag, block_dim=8).path_bytes["L0C->GM"] for flag in (False, True)
    )
    # Squares of scores, and one of sums for every four of those in a row.
    assert (full, causal) == ((64 + 16) * 128 * 128 * 4, (36 + 12) * 128 * 128 * 4)


def test_grouped_heads_read_their_keys_once_and_a_long_cache_is_split():
    launch = estimate(shape="1x32x1x128", shape_b="1x2x16384x128")
    cache_bytes = 2 * 2 * 16384 * 128 * 2
    assert cache_bytes < launch.path_bytes["GM->L1"] < 1.1 * cache_bytes
    assert launch.blocks > 20


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"shape": "4096"}, "BxHxSxD"),
        ({"shape_b": "1x1x1024x64"}, "last axis"),
        ({"shape": "1x4x8x64", "shape_b": "1x3x8x64"}, "divides"),
        ({"shape_b": "1x1x100x128", "causal": True}, "at least 1024 keys"),
        ({"shape": "64x32x32768x64"}, "raise the limit"),
    ],
)
def test_bad_arguments(arguments, expected):
    with pytest.raises(ascendsim.InputError, match=expected):
        estimate(**arguments)


@pytest.mark.parametrize(
    "arguments",
    [{"dtype": "float32"}, {"shape": "8x512"}, *({"soc": name} for name in COUPLED + VECTOR_ONLY)],
)
def test_what_is_unsupported(arguments):
    with pytest.raises(ascendsim.KernelError, match="flash_attention") as raised:
        estimate(**arguments)
    assert raised.value.finding.kind == "unsupported"
