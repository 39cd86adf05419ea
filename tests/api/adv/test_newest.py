"""The functions that only the 950's library has."""

import numpy as np
import pytest

from ascendsim import KernelError, asc
from tests.api.vector.bench import A950, assert_same, result, run

RNG = np.random.default_rng(0)
adv = asc.adv
SPECIAL = np.float32([0, -0.0, 1.5, -2, np.inf, -np.inf, np.nan, 2.5] * 10)


def on_950(call, *arrays):
    return result(call, *arrays, soc=A950)


@pytest.mark.parametrize("name", ["finite", "inf", "nan"])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_tests_of_floats(name, dtype):
    y = on_950(getattr(adv, f"is_{name}"), np.zeros(80, dtype), SPECIAL)
    assert_same(y, getattr(np, f"is{name}")(SPECIAL))


@pytest.mark.parametrize("name", ["and", "or", "xor"])
def test_logic_and_bits(name):
    a, b = RNG.integers(-2, 3, (2, 100)).astype("i4")
    for kind, dtype in (("logical", "u1"), ("bitwise", "i4")):
        y = on_950(getattr(adv, f"{kind}_{name}"), np.zeros(100, dtype), a, b)
        assert_same(y, getattr(np, f"{kind}_{name}")(a, b))


def test_scalars_stand_for_tensors():
    x, holds = RNG.normal(size=100).astype("f4"), RNG.integers(0, 2, 100).astype("u1")
    assert_same(on_950(lambda y, x: adv.clamp(y, x, -1, 0.5), x * 0, x), x.clip(-1, 0.5))
    y = on_950(lambda y, x, holds: adv.where(y, 7, x, holds, 100), x * 0, x, holds)
    assert_same(y, np.where(holds, 7, x))


def test_fma_rounds_once():
    a, c = np.float32([1 + 2**-12]), np.float32([-1])
    assert on_950(adv.fma, c * 0, a, a, c) == 2**-11 + 2**-24


def test_hypot_does_not_overflow():
    a, b = np.float32([3e30, 0, np.inf, -5]), np.float32([4e30, 0, np.inf, 12])
    np.testing.assert_allclose(
        on_950(adv.hypot, np.zeros_like(a), a, b), [5e30, 0, np.inf, 13], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("policy", "k_dim", "shape"),
    [("CHANNEL", 1, (1, 64)), ("TOKEN", 1, (64, 1)), ("GROUP", 0, (2, 64)), ("GROUP", 1, (64, 2))],
)
def test_each_policy_shares_its_factors(policy, k_dim, shape):
    x = RNG.integers(-9, 9, (64, 64)).astype("i1")
    scale, offset = RNG.integers(1, 9, (2, *shape)).astype("f2")
    scales, offsets = (
        a.repeat(64 // shape[0], 0).repeat(64 // shape[1], 1) for a in (scale, offset)
    )
    policy, params = adv.QuantizePolicy[f"PER_{policy}"], adv.QuantizeParams(64, 64, 32)
    config = adv.DequantizeConfig(policy, True, k_dim)
    y = on_950(lambda *t: adv.antiquantize(*t, params, config), scales * 0, x, scale, offset)
    assert_same(y, (x + offsets) * scales)
    config = adv.QuantizeConfig(policy, True, k_dim=k_dim)
    y = on_950(lambda *t: adv.quantize(*t, params, config), x * 0, x.astype("f2"), scale, offset)
    assert_same(y, x * scales + offsets)


def test_other_chips_refuse_them_by_name():
    with pytest.raises(KernelError, match=r"has no adv\.rint"):
        run(adv.rint, SPECIAL, SPECIAL)
