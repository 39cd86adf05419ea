"""The search is exact only while no simulation beats its bound."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.operators.matmul.plan import parse_tiling
from tests.tools.tune.support import products, space_of


@settings(max_examples=15)
@given(products(300, 400, 700), st.integers(0, 999))
def test_no_simulation_beats_its_bound(product, seed):
    space = space_of(*product)
    legal = space.all()
    for each in [space.default, *legal[:1], *random.Random(seed).sample(legal, min(len(legal), 2))]:
        assert 0 < each.bound.cycles <= space.case.launch(each.tiling).cycles, each.tiling


def bound_and_time(tiling, l2="warm", **arguments):
    space = space_of("Ascend910B1", l2, {"m": 256, "n": 512, "k": 8192, **arguments})
    each = space.bounded(space.admit(parse_tiling(tiling)))
    return each.bound.cycles, space.case.launch(each.tiling).cycles


@pytest.mark.parametrize(
    ("limit", "tiling", "arguments"),
    [
        ("the Cube", "base=128x256x64;step_ka=4;step_kb=4", {"b_format": "NZ"}),
        ("the rows that MTE2 copies", "base=128x256x64;step_ka=4;step_kb=4", {}),
        ("the scalar unit", "base=64x64x32;step_ka=2;step_kb=2", {"k": 1024}),
        ("a lone L0 buffer", "base=128x256x64;db_l0a=1;db_l0b=1", {"b_format": "NZ"}),
        ("the store", "base=128x256x64;unit_flag=0", {"m": 4096, "k": 64}),
    ],
)
def test_the_bound_is_close_whatever_limits_one_core(limit, tiling, arguments):
    bound, cycles = bound_and_time(tiling, block_dim=1, **arguments)
    assert 0.85 * cycles < bound <= cycles


def test_the_bound_is_close_where_hbm_limits_the_chip():
    bound, cycles = bound_and_time("base=16x256x64", "cold", m=16, n=6144, b_format="NZ")
    assert 0.85 * cycles < bound <= cycles


@pytest.mark.parametrize(
    "tiling",
    [
        "base=64x64x64;single=256x256;step_m=2;step_n=2;step_ka=4;step_kb=4",
        "base=64x64x64;single=256x256;step_m=4;step_ka=4;step_kb=2;order=n",
        "base=64x64x64;single=256x256;step_n=2;step_ka=1;step_kb=2;template=norm",
        "base=64x64x64;single=64x512;step_ka=4;depth_a1=4;step_kb=1;depth_b1=1;template=norm",
        "base=64x64x64;single=100x200;step_ka=1;depth_a1=1;step_kb=2;depth_b1=2;unit_flag=0",
        "base=128x128x64;split_k=3;to_nz=ab",
    ],
)
def test_the_bound_holds_for_keys_that_only_a_user_gives(tiling):
    bound, cycles = bound_and_time(tiling, k=256)
    assert 0 < bound <= cycles


def test_few_tilings_of_a_large_product_can_beat_the_default():
    space = space_of("Ascend910B1", "cold", {"m": 4096, "n": 4096, "k": 4096})
    bounds = [each.bound.cycles for each in space.all()]
    assert len(bounds) >= 1000
    assert bounds == sorted(bounds)
    assert bounds[0] >= 4096**3 / 16**3 / 24  # every Cube at its peak
    assert bounds[len(bounds) // 5] > space.default.bound.cycles
