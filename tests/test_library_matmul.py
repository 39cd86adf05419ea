"""The shipped matmul kernels compute right values under the plans that `estimate` makes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import asc
from ascendsim.jobs.matmul_plan import make_plan, parse_tiling
from ascendsim.kernels.matmul import matmul
from ascendsim.kernels.matmul_nz import matmul_nz, to_nz
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32
from ascendsim.runtime.matmul.search import Problem
from ascendsim.runtime.matmul.spec import Operand, Spec
from ascendsim.soc import load_profile
from tests.support import launch

TILINGS = [
    "",
    "base=32x48x32",
    "base=32x32x16;single=96x64;step_ka=4;step_kb=2;unit_flag=0;band=1",
    "base=16x32x32;single=64x96;template=norm;depth_a1=4;depth_b1=2;order=n",
    "base=32x16x16;single=64x64;template=norm;step_n=2;step_ka=1;step_kb=1;db_l0a=1",
    "base=32x32x64;single=128x128;step_m=2;step_n=2;step_ka=4;step_kb=4",
]


def plan_and_inputs(soc, m, n, k, trans_a, trans_b, text):
    a, b = Operand(FLOAT16, transposed=trans_a), Operand(FLOAT16, transposed=trans_b)
    spec = Spec(a, b, Operand(FLOAT32), Operand(FLOAT32))
    plan = make_plan(Problem(m, n, k, spec, load_profile(soc).soc), 4, parse_tiling(text))
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((m, k), (k, n)))
    expected = a.astype(np.float32) @ b.astype(np.float32)
    return plan, (a.T if trans_a else a), (b.T if trans_b else b), expected


@pytest.mark.parametrize(
    "soc", ["Ascend910B1", "Ascend950PR", "Ascend310P3", "Ascend310B1", "KirinX90"]
)
@given(
    shape=st.tuples(*[st.integers(1, 200)] * 3),
    transposes=st.tuples(st.booleans(), st.booleans()),
    text=st.sampled_from(TILINGS),
)
def test_the_matmul_object_gives_the_product(soc, shape, transposes, text):
    plan, a, b, expected = plan_and_inputs(soc, *shape, *transposes, text)
    c = np.zeros_like(expected)
    tiling = asc.adv.TCubeTiling(**plan.tiling._asdict())
    options = *transposes, plan.spec.template == "mdl", plan.spec.unit_flag
    report = launch(matmul, a, b, c, np.zeros(1), tiling, plan.band, *options, blocks=4, soc=soc)
    np.testing.assert_array_equal(c, expected)
    assert report.findings == []


@given(
    shape=st.tuples(*[st.integers(1, 9).map(lambda fractals: 16 * fractals)] * 3),
    transposes=st.tuples(st.booleans(), st.booleans()),
    text=st.sampled_from(["", "base=32x48x32;step_ka=2"]),
)
def test_the_cube_instructions_give_the_product(shape, transposes, text):
    plan, a, b, expected = plan_and_inputs("Ascend910A", *shape, *transposes, text)
    c = to_nz(np.zeros_like(expected))
    tiling = asc.adv.TCubeTiling(**plan.tiling._asdict())
    arguments = to_nz(a), to_nz(b), c, tiling, plan.band, *transposes
    report = launch(matmul_nz, *arguments, blocks=4, soc="Ascend910A")
    np.testing.assert_array_equal(c, to_nz(expected))
    assert report.findings == []
