"""The splits that programs written against the vendor's tiling library rely on."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.api.tiling import platform
from ascendsim.api.tiling.platform import CoreMemType
from ascendsim.api.tiling.spec import CubeFormat
from ascendsim.api.tiling.tiler import MultiCoreTiler
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import FLOAT16
from ascendsim.soc import load_profile

A2 = load_profile("Ascend910B1").soc


def request(shape, cores, as_vendor=True, trans=(False, False), form=CubeFormat.ND):
    tiler = MultiCoreTiler(A2, as_vendor)
    for name, is_trans in zip("ab", trans, strict=True):
        tiler.set_operand(name, Space.GM, form, FLOAT16, is_trans)
    tiler.set_dim(cores)
    tiler.set_shape(*shape)
    return tiler


@pytest.mark.parametrize("as_vendor", [True, False])
@pytest.mark.parametrize(
    ("shape", "base", "single"),
    [
        ((512, 512, 128), (), (256, 512, 128)),
        ((512, 128, 128), (128, 64, 128), (512, 64, 128)),
        ((1024, 640, 256), (256, 128), (512, 640, 256)),
    ],
)
def test_two_cores_split_as_the_introductory_examples_assume(shape, base, single, as_vendor):
    tiler = request(shape, 2, as_vendor)
    tiler.set_fix_split(*base)
    assert tiler.compute()["used_core_num"] == 2
    assert tiler.get_single_shape() == single


def test_rows_of_b_are_not_cut_below_256_elements():
    tiler = request((640, 1024, 512), 48)
    assert tiler.compute()["single_core_n"] == 256


def test_a_few_fractals_stay_on_one_core():
    assert request((32, 64, 64), 24).compute()["used_core_num"] == 1


def test_a_given_single_shape_need_not_cover_the_matmul():
    tiler = request((8192, 8192, 8192), 24)
    tiler.set_single_shape(1024, 1536, 8192)
    assert tiler.compute()["used_core_num"] == 24
    assert tiler.get_single_shape() == (1024, 1536, 8192)


@given(
    shape=st.tuples(*[st.integers(1, 5000)] * 3),
    cores=st.integers(1, 48),
    trans=st.tuples(st.booleans(), st.booleans()),
    form=st.sampled_from([CubeFormat.ND, CubeFormat.NZ]),
    split_k=st.booleans(),
)
def test_the_cores_cover_the_matmul(shape, cores, trans, form, split_k):
    tiler = request(shape, cores, True, trans, form)
    tiler.enable_multi_core_split_k(split_k)
    used = tiler.compute()["used_core_num"]
    strips = [math.ceil(x / y) for x, y in zip(shape, tiler.get_single_shape(), strict=True)]
    assert math.prod(strips) == used <= cores
    assert split_k or strips[2] == 1


@pytest.mark.parametrize(
    ("soc", "memory", "size_bytes"),
    [
        ("Ascend910B1", CoreMemType.UB, 192 * 1024 - 256),
        ("Ascend950PR", CoreMemType.UB, 248 * 1024),
        ("Ascend910B1", CoreMemType.L0_C, 128 * 1024),
        ("Ascend910B1", CoreMemType.L2, 192 * 2**20),
        ("Ascend310P3", CoreMemType.L1, 2**20),
    ],
)
def test_the_platform_gives_the_sizes_that_a_kernel_may_use(soc, memory, size_bytes):
    assert platform.core_mem_size(load_profile(soc).soc, memory) == size_bytes


@pytest.mark.parametrize(("slices", "blocks"), [(5, 3), (48, 24), (49, 0)])
def test_two_slices_share_a_block(slices, blocks):
    assert platform.blocks_for(slices, 24, 48) == blocks


@pytest.mark.parametrize(("k", "single_k"), [(512, 512), (1024, 512), (720, 240), (592, 592)])
def test_a_small_matmul_cuts_a_long_k_into_the_fewest_equal_parts(k, single_k):
    tiler = request((16, 16, k), 24)
    tiler.enable_multi_core_split_k(True)
    assert tiler.compute()["used_core_num"] == k // single_k
    assert tiler.get_single_shape() == (16, 16, single_k)
