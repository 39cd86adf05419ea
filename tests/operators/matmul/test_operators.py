"""The products as `estimate` runs them."""

import pytest

import ascendsim
from ascendsim import estimate
from tests.support import COUPLED, SPLIT

SHAPE = {"m": 130, "n": 272, "k": 200}


@pytest.mark.parametrize("soc", SPLIT + COUPLED)
@pytest.mark.parametrize(
    ("op", "more"),
    [("batch_matmul", {"batch": 3}), ("quant_matmul", {}), ("matmul_activation", {"bias": True})],
)
def test_the_printed_tiling_gives_the_same_report(soc, op, more):
    first = estimate(op, soc=soc, **SHAPE, **more)
    assert first.findings == []
    assert estimate(op, soc=soc, **SHAPE, **more, tiling=first.tiling) == first


def test_block_dim_is_what_is_launched():
    few, many = (estimate("matmul", m=1024, n=1024, k=1024, block_dim=x) for x in (2, 16))
    assert (few.blocks, many.blocks) == (2, 16)
    assert few.cycles > 1024**3 / 4096 / 2 > 2 * many.cycles


def test_a_resident_b_is_loaded_once_by_each_core():
    launch = estimate("matmul", m=8192, n=128, k=256, block_dim=4)
    assert launch.path_bytes["GM->L1"] == 2 * (8192 * 256 + 4 * 256 * 128)


def test_splitting_k_pays_when_c_is_small():
    shape = {"m": 128, "n": 128, "k": 32768}
    assert (
        estimate("matmul", **shape).cycles
        < estimate("matmul", **shape, tiling="base=128x128x128").cycles / 2
    )


def test_the_activation_hides_behind_the_cube():
    launch = estimate("matmul_activation", m=1024, n=1024, k=2048, block_dim=2, l2="warm")
    cube, vector = (launch.pipes[pipe]["busy_cycles"] / 2 for pipe in "MV")
    assert cube < launch.cycles < cube + vector


@pytest.mark.parametrize(
    ("op", "keywords", "expected"),
    [
        ("matmul", {"b_format": "ZN"}, "b_format must be one of ND, NZ, NZ_all"),
        ("matmul", {"m": 2_000_000_000, "n": 1, "k": 1}, "raise the limit"),
        ("batch_matmul", {"batch": 0}, "batch must be a whole number"),
        ("quant_matmul", {"scale": "row"}, "scale must be one of"),
        ("quant_matmul", {"dtype": "fp16"}, "takes int8"),
        ("matmul_activation", {"activation": "tanh"}, "activation must be one of"),
        ("matmul_activation", {"dtype": "int8"}, "takes a floating type"),
    ],
)
def test_bad_keywords(op, keywords, expected):
    with pytest.raises(ascendsim.InputError, match=expected):
        estimate(op, **SHAPE | keywords)


@pytest.mark.parametrize(
    ("op", "keywords", "expected"),
    [
        ("matmul", {"dtype": "int8", "out_dtype": "fp16"}, "quant_matmul dequantises"),
        ("matmul", {"tiling": "split_k=2", "soc": "310P3"}, "no split_k or to_nz"),
        ("matmul", {"tiling": "to_nz=b", "b_format": "NZ"}, "NZ already"),
        ("matmul", {"tiling": "single=64x40", "b_format": "NZ"}, "not a multiple of 16"),
        ("quant_matmul", {"out_dtype": "bf16", "soc": "310P3"}, "not bfloat16"),
        ("quant_matmul", {"trans_a": True, "soc": "910A"}, "cannot transpose int8"),
        ("matmul_activation", {"b_format": "NZ_all"}, "writes ND"),
    ],
)
def test_what_is_refused(op, keywords, expected):
    with pytest.raises(ascendsim.KernelError, match=expected):
        estimate(op, **SHAPE | keywords)
