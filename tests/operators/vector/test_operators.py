"""The vector operators as `estimate` offers them: keywords, chips and refusals."""

import pytest

import ascendsim
from ascendsim import estimate
from tests.support import SPLIT

ELEMENTWISE = ["add", "mul", "cast", "swiglu"]
ROWWISE = ["softmax", "rms_norm", "add_rms_norm", "layer_norm"]
ALL = [*ELEMENTWISE, *ROWWISE, "dynamic_quant"]
OFFERED = dict.fromkeys([*SPLIT, "Ascend310B1", "KirinX90"], ALL) | {
    "Ascend310P3": ELEMENTWISE + ROWWISE,
    "Ascend910A": ELEMENTWISE,
    "Ascend310P3-VectorCore": ELEMENTWISE,
}


@pytest.mark.parametrize("soc", OFFERED)
@pytest.mark.parametrize("op", ALL)
def test_a_product_runs_an_operator_or_says_what_it_lacks(op, soc):
    if op in OFFERED[soc]:
        launch = estimate(op, shape="3x64", soc=soc)
        assert (launch.kernel, launch.findings) == (op, [])
    else:
        with pytest.raises(ascendsim.KernelError) as raised:
            estimate(op, shape="3x64", soc=soc)
        assert raised.value.finding.kind == "unsupported"


@pytest.mark.parametrize(
    ("op", "arguments", "read", "written"),
    [
        ("add", {"dtype": "float32", "dtype_b": "bfloat16"}, 6 * 1024, 4 * 1024),
        ("mul", {"broadcast": "scalar"}, 2 * 1024, 2 * 1024),
        ("mul", {"broadcast": "tensor"}, 2 * (1024 + 256), 2 * 1024),
        ("add", {"shape_b": "3x1x1"}, 2 * 1024, 3 * 2 * 1024),
        ("cast", {"out_dtype": "int8"}, 2 * 1024, 1024),
        ("swiglu", {}, 2 * 1024, 1024),
        ("rms_norm", {"shape_b": "4x256"}, 2 * 2 * 1024, 2 * 1024),
        ("add_rms_norm", {"shape_b": "4x256"}, 2 * (2 * 1024 + 256), 2 * 2 * 1024),
        ("layer_norm", {"dtype_b": "float32"}, 2 * 1024 + 2 * 4 * 256, 2 * 1024),
        ("dynamic_quant", {}, 2 * 1024, 1024 + 4 * 4),
    ],
)
def test_the_bytes_that_the_keywords_imply(op, arguments, read, written):
    launch = estimate(op, shape="4x256", block_dim=1, **arguments)
    assert (launch.path_bytes["GM->UB"], launch.path_bytes["UB->GM"]) == (read, written)


@pytest.mark.parametrize("op", ALL)
def test_block_dim_is_honoured_and_shares_the_work(op):
    one, four = (estimate(op, shape="32x2048", block_dim=blocks) for blocks in (1, 4))
    busy = [core["pipes"]["V"]["busy_cycles"] for core in four.cores]
    assert (len(one.cores), len(busy)) == (1, 4)
    assert max(busy) < 0.4 * one.pipes["V"]["busy_cycles"]


@pytest.mark.parametrize(
    ("op", "shape", "soc", "blocks"),
    [
        ("add", "8x2048", "910B4", 16),
        ("add", "8x7168", "910B4", 38),
        ("cast", "129280", "910B1", 46),
        ("rms_norm", "8x8x128", "910B4", 32),
        ("swiglu", "32x4608", "910B4", 16),
    ],
)
def test_the_default_blocks_are_those_in_the_vendors_profiles(op, shape, soc, blocks):
    assert len(estimate(op, shape=shape, soc=soc).cores) == blocks


@pytest.mark.parametrize(
    ("op", "arguments", "expected"),
    [
        ("add", {"shape_b": "4x3"}, "4x256 and 4x3 do not broadcast"),
        ("add", {"broadcast": "rows"}, "none, scalar or tensor"),
        ("mul", {"shape_b": 256, "broadcast": "none"}, "does not fit"),
        ("mul", {"shape_b": 256, "broadcast": "scalar"}, "does not fit"),
        ("swiglu", {"shape": "4x255"}, "must be even"),
        ("layer_norm", {"shape_b": 128}, "the end of shape"),
        ("softmax", {"block_dim": 0}, "block_dim must be a whole number"),
        ("cast", {"shape": "1000000x1000000"}, "GiB"),
        ("rms_norm", {"shape": "3000000x2048"}, "raise the limit"),
        ("mul", {"shape": "100000000x2", "shape_b": "100000000x1"}, "raise the limit"),
    ],
)
def test_bad_arguments(op, arguments, expected):
    with pytest.raises(ascendsim.InputError, match=expected):
        estimate(op, **{"shape": "4x256"} | arguments)


@pytest.mark.parametrize(
    ("op", "arguments", "expected"),
    [
        ("softmax", {"dtype": "int32"}, "softmax takes float16, bfloat16 or float32"),
        ("add", {"dtype_b": "int32"}, "add of mixed types"),
        ("add", {"dtype": "int64"}, "not int64"),
        ("cast", {"out_dtype": "int4"}, "do not take int4"),
        ("dynamic_quant", {"out_dtype": "int16"}, "gives int8"),
        ("rms_norm", {"shape": "4x100", "soc": "310P3"}, "data_copy_pad"),
    ],
)
def test_what_is_unsupported(op, arguments, expected):
    with pytest.raises(ascendsim.KernelError, match=expected) as raised:
        estimate(op, **{"shape": "4x256"} | arguments)
    assert raised.value.finding.kind == "unsupported"
