"""Every kernel gives the product, for any shape, and the checker finds nothing in it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.kernels.library.epilogue import ACTIVATIONS, SCALES
from tests.operators.matmul.support import check_values
from tests.support import COUPLED, SPLIT

TILINGS = [
    "",
    "",
    "base=32x48x32",
    "base=16x32x32;band=2;span=3",
    "base=32x32x16;single=96x64;step_ka=4;step_kb=2;unit_flag=0;band=1",
    "base=16x32x32;single=64x96;template=norm;depth_a1=4;depth_b1=2;order=n",
    "base=32x16x16;single=64x64;template=norm;step_n=2;step_ka=1;step_kb=1;db_l0a=1",
    "base=32x32x64;single=128x128;step_m=2;step_n=2;step_ka=4;step_kb=4",
    "base=32x32x64;single=128x128;step_ka=4;step_kb=1;order=n",
]
few = settings(max_examples=10)


def products(**more):
    sizes = dict.fromkeys("mnk", st.integers(1, 150))
    flags = dict.fromkeys(("trans_a", "trans_b", "bias"), st.booleans())
    usual = {"batch": st.sampled_from([1, 1, 2]), "block_dim": st.integers(1, 3)}
    choices = {"b_format": ["ND", "NZ"], "out_dtype": ["float16", "float32"]} | more
    drawn = {name: st.sampled_from(values) for name, values in choices.items()}
    return st.fixed_dictionaries(sizes | flags | usual | drawn)


@pytest.mark.parametrize("soc", SPLIT + COUPLED)
@settings(max_examples=20)
@given(products(tiling=TILINGS, b_format=["ND", "NZ", "NZ_all"]))
def test_matmul(soc, keywords):
    check_values(soc, **keywords)


@pytest.mark.parametrize("soc", SPLIT)
@few
@given(products(dtype=["bfloat16", "float32", "hfloat32"], out_dtype=[None]))
def test_other_floating_types(soc, keywords):
    check_values(soc, **keywords)


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend910A"])
@few
@given(products(dtype=["int8"], out_dtype=[None], trans_a=[False]))
def test_whole_numbers(soc, keywords):
    check_values(soc, **keywords)


@pytest.mark.parametrize("soc", SPLIT)
@few
@given(
    products(b_format=["ND"], dtype=["float16", "float32"]),
    st.sampled_from(["split_k=3", "to_nz=a", "to_nz=b", "to_nz=ab;split_k=2;single=64x96"]),
)
def test_stages(soc, keywords, tiling):
    check_values(soc, **keywords, tiling=f"base=32x32x16;{tiling}")


@pytest.mark.parametrize("soc", SPLIT + COUPLED)
@few
@given(products(dtype=["int8"], scale=SCALES, trans_a=[False], tiling=["", "base=32x32x32"]))
def test_quant_matmul(soc, keywords):
    check_values(soc, **keywords)


@pytest.mark.parametrize("soc", SPLIT + COUPLED)
@few
@given(products(activation=ACTIVATIONS, tiling=["", "base=32x32x32"]))
def test_matmul_activation(soc, keywords):
    check_values(soc, **keywords)


@pytest.mark.parametrize(
    ("soc", "keywords", "kernel"),
    [
        ("Ascend910B1", {"m": 1100, "n": 64, "k": 48}, "matmul"),
        ("Ascend910B1", {"m": 300, "n": 384, "k": 256, "trans_b": True}, "matmul"),
        ("Ascend910B1", {"m": 40, "n": 64, "k": 2048}, "matmul_staged"),
        ("Ascend910B1", {"m": 270, "n": 290, "k": 300, "bias": True}, "matmul_staged"),
        ("Ascend910B1", {"m": 3, "n": 2500, "k": 64, "activation": "relu"}, "matmul_fused"),
        ("Ascend910A", {"m": 600, "n": 1100, "k": 200, "bias": True}, "matmul_nz"),
    ],
)
def test_the_strategies_of_larger_shapes(soc, keywords, kernel):
    assert check_values(soc, block_dim=4, **keywords).kernel == kernel


def test_per_token_scales_to_bfloat16():
    types = {"dtype": "int8", "out_dtype": "bfloat16", "scale": "channel+token"}
    check_values("Ascend910B1", m=300, n=520, k=64, b_format="NZ", block_dim=2, **types)
