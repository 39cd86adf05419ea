"""aclnnGemm: values, precision modes, special cases and status codes."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascendsim
from ascendsim.aclnn import aclGetRecentErrMsg, aclnnGemm, aclnnGemmGetWorkspaceSize

F16, F32, BF16 = np.float16, np.float32, ml_dtypes.bfloat16
A2, A3, INFERENCE, TRAINING = "atlas-a2", "atlas-a3", "atlas-inference", "atlas-training"
NULL, INVALID = 161001, 161002


def call(a, b, c, out, alpha=1.0, beta=1.0, trans=(0, 0), mode=0, soc=A2):
    """The status, and the names of the kernels that ran."""
    with ascendsim.simulate(soc, strict=True) as sim:
        status, size, executor = aclnnGemmGetWorkspaceSize(a, b, c, alpha, beta, *trans, out, mode)
        if status == 0:
            status = aclnnGemm(np.full(size, 0xFF, np.uint8), size, executor, None)
    return status, [launch.kernel for launch in sim.launches]


def ones(*shape, dtype=F32):
    return np.ones(shape, dtype)


LAYOUTS = {
    "dense": lambda x: x,
    "transposed": lambda x: np.ascontiguousarray(x.T).T,
    "pitched": lambda x: np.pad(x, ((1, 0), (3, 2)))[1:, 3:-2],
    "every other": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "upside down": lambda x: x[::-1].copy()[::-1],
}
SIZES = st.sampled_from([1, 2, 15, 16, 17, 37])


@pytest.mark.parametrize("soc", [A2, INFERENCE, TRAINING])
@given(
    shape=st.tuples(SIZES, SIZES, SIZES),
    trans=st.tuples(st.sampled_from([0, 1]), st.sampled_from([0, -7])),
    full_c=st.tuples(st.booleans(), st.booleans()),
    factors=st.tuples(*[st.sampled_from([0.0, 1.0, -2.0])] * 2),
    types=st.tuples(*[st.sampled_from([F16, F32, BF16])] * 4),
    layouts=st.tuples(*[st.sampled_from(["dense", "dense", *LAYOUTS])] * 4),
)
def test_small_integers_come_out_exact(soc, shape, trans, full_c, factors, types, layouts):
    (m, n, k), (alpha, beta) = shape, factors
    types = [F32 if dtype is BF16 and soc != A2 else dtype for dtype in types]
    rng = np.random.default_rng(0)
    c_shape = m if full_c[0] else 1, n if full_c[1] else 1
    a, b, c = (rng.integers(-1, 2, each) for each in ((m, k), (k, n), c_shape))
    stored = a.T if trans[0] else a, b.T if trans[1] else b, c, np.full((m, n), 99)
    tensors = [
        LAYOUTS[layout](np.ascontiguousarray(x).astype(dtype))
        for x, dtype, layout in zip(stored, types, layouts, strict=True)
    ]
    assert call(*tensors, alpha, beta, trans, mode=1, soc=soc)[0] == 0
    np.testing.assert_array_equal(tensors[3].astype(F32), alpha * a @ b + beta * c)


@pytest.mark.parametrize("soc", [A2, TRAINING])
def test_many_tiles_on_many_cores(soc):
    rng = np.random.default_rng(0)
    a, b, c = (rng.standard_normal(each).astype(F16) for each in ((300, 150), (150, 333), (1, 333)))
    with ascendsim.simulate(soc, strict=True):
        out = ascendsim.gemm(a, b, c, alpha=0.25, beta=3.0)
    exact = 0.25 * a.astype(float) @ b.astype(float) + 3 * c.astype(float)
    assert out.dtype == F16
    np.testing.assert_allclose(out, exact, atol=0.02)


def test_a_strided_out_keeps_what_lies_between():
    whole = np.full((20, 50), 7, F32)
    call(ones(20, 4), ones(4, 21), ones(1, 1), whole[:, 3:24])
    assert (whole[:, 3:24] == 5).all()
    assert (np.delete(whole, slice(3, 24), axis=1) == 7).all()


def test_out_may_be_c():
    c = ones(3, 21)
    call(ones(3, 4), ones(4, 21), c, c)
    assert (c == 5).all()


# 1 + 2^-11 + 2^-13 fits float32. HF32's 11 bits keep 1 + 2^-11, and float16's 10 round it up.
X = 1 + 2**-11 + 2**-13
SEEN_AS = {"fp32": X, "hf32": 1 + 2**-11, "fp16": 1 + 2**-10, "bf16": 1.0}
NEWER = {
    F32: ["fp32", "hf32", "fp16", "hf32"],
    F16: ["fp16"] * 4,
    BF16: ["bf16", "bf16", None, "bf16"],
}
OLDER = {F32: [None, "fp16", "fp16", None], F16: ["fp16", "fp16", "fp16", None], BF16: [None] * 4}
ABSENT = dict.fromkeys(NEWER, [None] * 4)
TABLE = {A2: NEWER, A3: NEWER, INFERENCE: OLDER, TRAINING: OLDER} | dict.fromkeys(
    ["atlas-200i-a2", "atlas-inference-vector-core", "Ascend950PR", "KirinX90"], ABSENT
)


@pytest.mark.parametrize("soc", TABLE)
@pytest.mark.parametrize("dtype", NEWER)
@pytest.mark.parametrize("mode", range(4))
def test_what_the_cube_multiplies_in(soc, dtype, mode):
    a, out = np.full((2, 2), X).astype(dtype), np.zeros((2, 2), F32)
    status, _ = call(a, np.eye(2, dtype=dtype), out.copy(), out, beta=0.0, mode=mode, soc=soc)
    expected = TABLE[soc][dtype][mode]
    assert status == (0 if expected else INVALID)
    assert (out == SEEN_AS.get(expected, 0)).all()


def test_hf32_rounds_a_tie_away_from_zero_but_not_for_k_of_1():
    tie = np.full((2, 2), 1 + 2**-12, F32)
    assert ascendsim.gemm(tie, np.eye(2, dtype=F32), cube_math_type=3)[0, 0] == 1 + 2**-11
    assert ascendsim.gemm(tie[:, :1], ones(1, 2), cube_math_type=3)[0, 0] == 1 + 2**-12


def test_the_product_is_rounded_to_the_promoted_type_of_a_and_b():
    a, out = np.array([[2048, 1]], F16), np.zeros((1, 1), F32)
    assert ascendsim.gemm(a, ones(2, 1, dtype=F16), out=out)[0, 0] == 2048
    assert ascendsim.gemm(a, ones(2, 1, dtype=BF16), out=out)[0, 0] == 2049


@pytest.mark.parametrize(
    ("alpha", "beta", "kernels"),
    [
        (1.0, 0.0, ["matmul"]),
        (2.0, 0.0, ["matmul", "muls"]),
        (1.0, 1.0, ["matmul", "add"]),
        (0.5, 2.0, ["muls", "matmul", "axpy"]),
    ],
)
def test_steps_with_nothing_to_do_are_left_out(alpha, beta, kernels):
    assert call(*(ones(32, 32, dtype=F16) for _ in range(4)), alpha, beta) == (0, kernels)
    estimate = ascendsim.estimate("gemm", m=32, n=32, k=32, alpha=alpha, beta=beta)
    assert [part.kernel for part in estimate.parts] == kernels
    assert estimate.cycles == sum(part.cycles for part in estimate.parts)


def test_special_values():
    nan, out = np.full((2, 2), np.nan, F32), np.zeros((2, 2), F32)
    call(ones(2, 3), ones(3, 2), nan, out, beta=0.0)
    assert (out == 3).all()
    call(nan, ones(2, 2), ones(2, 2), out, alpha=0.0)
    assert np.isnan(out).all()
    call(ones(2, 0), ones(0, 2), ones(1, 2, dtype=F16), out, beta=4.0)
    assert (out == 4).all()
    call(ones(2, 0), ones(0, 2), nan, out, beta=0.0)
    assert np.isnan(out).all()
    assert call(ones(0, 3), ones(3, 2), ones(1, 2), ones(0, 5)) == (0, [])


@pytest.mark.parametrize(
    ("change", "status", "reason"),
    [
        ({"c": None, "beta": 0.0}, NULL, "C is None"),
        ({"a": ones(2, 3, dtype=np.int32), "b": None}, NULL, "B is None"),
        ({"a": ones(2, 3, dtype=np.float64)}, INVALID, "A is float64"),
        ({"a": [[1.0]]}, INVALID, "not list"),
        ({"b": ones(3)}, INVALID, "B must have two dimensions"),
        ({"trans": (1, 0)}, INVALID, "their K differ"),
        ({"c": ones(2, 3), "beta": 0.0}, INVALID, "does not broadcast"),
        ({"out": ones(4, 2)}, INVALID, "out is 4 x 2"),
        ({"mode": 4}, INVALID, "cubeMathType must be 0, 1, 2 or 3"),
        ({"soc": "atlas-200i-a2"}, INVALID, "Atlas 200I/500 A2) has no aclnnGemm"),
    ],
)
def test_bad_arguments_give_a_status_and_leave_out_alone(change, status, reason):
    arguments = {"a": ones(2, 3), "b": ones(3, 4), "c": ones(2, 4), "out": ones(2, 4)} | change
    assert call(**arguments) == (status, [])
    assert reason in aclGetRecentErrMsg()
    assert (arguments["out"] == 1).all()


def test_the_second_phase_checks_its_workspace_and_runs_once():
    out = ones(2, 2)
    _, size, executor = aclnnGemmGetWorkspaceSize(*[ones(2, 2)] * 3, 1.0, 1.0, 0, 0, out, 0)
    assert aclnnGemm(None, size, executor, None) == NULL
    assert aclnnGemm(bytearray(size), size, None, None) == NULL
    assert aclnnGemm(bytearray(size), size - 1, executor, None) == INVALID
    assert aclnnGemm(bytearray(size - 1), size, executor, None) == INVALID
    assert (out == 1).all()
    assert aclnnGemm(bytearray(size), size, executor, None) == 0
    assert aclnnGemm(bytearray(size), size, executor, None) == INVALID
    assert (out == 3).all()


def test_the_one_call_form_raises():
    with pytest.raises(ascendsim.InputError, match="their K differ"):
        ascendsim.gemm(ones(2, 3), ones(2, 3))


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    a = torch.arange(12, dtype=torch.bfloat16).reshape(3, 4)
    assert torch.equal(ascendsim.gemm(a, a.T, a[:, :1]), a @ a.T + a[:, :1])


@pytest.mark.parametrize("factors", [(np.nan, 0.0), (np.nan, 1.0), (1.0, np.nan)])
def test_a_nan_factor_is_not_mistaken_for_one(factors):
    out = ones(2, 2)
    assert call(ones(2, 2), ones(2, 2), ones(2, 2), out, *factors)[0] == 0
    assert np.isnan(out).all()


def test_a_factor_beyond_float32_is_infinite():
    assert ascendsim.gemm(ones(1, 1), ones(1, 1), alpha=-(10**400)) == -np.inf


@pytest.mark.parametrize("trans", [(None, 0), (0, "T"), (ones(2), 0)])
def test_a_transpose_flag_is_an_integer(trans):
    assert call(ones(2, 2), ones(2, 2), ones(2, 2), ones(2, 2), trans=trans) == (INVALID, [])
    assert "must be an integer" in aclGetRecentErrMsg()


def test_strides_of_part_of_an_element_are_refused():
    packed = np.ones((2, 2), [("tag", np.uint8), ("value", F32)])["value"]
    assert call(packed, ones(2, 2), ones(2, 2), ones(2, 2)) == (INVALID, [])
    assert "not whole elements" in aclGetRecentErrMsg()


def test_a_torch_tensor_without_plain_memory_is_refused():
    x = pytest.importorskip("torch").ones(2, 2)
    for a in (x.to("meta"), x.to_sparse()):
        assert call(a, x, x, x.clone()) == (INVALID, [])
        assert "dense tensor on the CPU" in aclGetRecentErrMsg()


def test_the_second_phase_returns_a_status_for_a_bad_size_and_for_too_little_memory():
    huge, row = ascendsim.placeholder((1 << 18, 1 << 18)), ascendsim.placeholder((1 << 18, 16))
    with ascendsim.simulate(A2, timing_only=True):
        _, size, executor = aclnnGemmGetWorkspaceSize(huge, row, row, 1, 0, 0, 0, row, 0)
        assert aclnnGemm(None, None, executor, None) == INVALID
        assert aclnnGemm(None, size, executor, None) == 361001
    assert "GiB of memory" in aclGetRecentErrMsg()


def test_a_factor_may_be_any_kind_of_scalar():
    torch = pytest.importorskip("torch")
    ones = np.ones((2, 2), F32)
    for factor in (np.array(3.0), torch.tensor(3), ml_dtypes.bfloat16(3)):
        assert (ascendsim.gemm(ones, ones, ones, factor, factor) == 9).all()


def test_a_view_whose_memory_holds_other_values_is_refused():
    torch = pytest.importorskip("torch")
    negated = torch.ones(2, 2, dtype=torch.complex64).conj().imag
    with pytest.raises(ascendsim.InputError, match="resolve_neg"):
        ascendsim.gemm(negated, torch.ones(2, 2))


@pytest.mark.parametrize(("mode", "size", "warns"), [(2, 1e5, 1), (0, 1e5, 0), (2, 100, 0)])
def test_a_value_that_only_a_narrowed_type_loses_is_an_overflow_warning(mode, size, warns):
    with ascendsim.simulate(A2) as sim:
        out = ascendsim.gemm(ones(2, 2) * F32(size), ones(2, 2), cube_math_type=mode)
    assert (out == (np.inf if warns else 2 * size)).all()
    found = [each for launch in sim.launches for each in launch.findings]
    assert [(x.kind, x.locations[0].file) for x in found] == [("overflow", __file__)] * warns


def test_strict_stops_at_that_overflow_unless_it_is_allowed():
    large = np.full((2, 2), 300, np.float16)  # each sum is 180000
    with ascendsim.simulate(A2, strict=True, allow=["overflow"]):
        ascendsim.gemm(large, large, out=ones(2, 2))
    with ascendsim.simulate(A2, strict=True), pytest.raises(ascendsim.KernelError, match="A B in"):
        ascendsim.gemm(large, large, out=ones(2, 2))
