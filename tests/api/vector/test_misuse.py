"""Calls that a device would run in silence to a wrong result, each beside its correct twin."""

import numpy as np
import pytest

from ascendsim import asc
from tests.api.vector.bench import A950, assert_same, result, run
from tests.support import gm, kinds, launch, refusal, source_of, ub

UNARY = asc.UnaryRepeatParams()


def findings_of(body, dtype=asc.float16, **options):
    """The kinds found by a call on two tensors that lie apart."""
    tensors = (0, 8192)
    return kinds(
        launch(lambda: body(*(ub(dtype, at, 2048) for at in tensors)), timing_only=True, **options)
    )


def bits(tensor):
    return tensor.reinterpret_cast(asc.uint8)


NARROWING = {
    "whole": lambda dst, x, y: asc.whole_reduce_sum(dst, x, 128, 4, 1, 1, 8),
    "block": lambda dst, x, y: asc.block_reduce_max(dst, x, 4, 128, 1, 1, 8),
    "pair": lambda dst, x, y: asc.pair_reduce_sum(dst, x, 4, 128, 1, 1, 8),
    "compare": lambda dst, x, y: asc.compare(bits(dst), y, x, asc.CMPMODE.LT, 512),
    "gather_mask": lambda dst, x, y: asc.gather_mask(
        dst, x, 1, False, 0, asc.GatherMaskParams(1, 4, 8, 0)
    ),
    "transpose": lambda dst, x, y: asc.transpose(dst, x),
}


@pytest.mark.parametrize("call", NARROWING.values(), ids=NARROWING)
def test_results_may_trail_their_source_but_not_run_ahead_of_it(call):
    assert findings_of(lambda x, y: call(x, x, y)) == []
    assert findings_of(lambda x, y: call(x[128:], x, y)) == ["overlap"]
    assert findings_of(lambda x, y: call(x[512:], x, y)) == []


@pytest.mark.parametrize(("repeats", "expected"), [(1, []), (2, ["overlap"])])
def test_records_sorted_in_place_overwrite_the_next_scores(repeats, expected):
    def body(x, y):
        asc.sort32(x, x, y.reinterpret_cast(asc.uint32), repeats)

    assert findings_of(body) == expected


@pytest.mark.parametrize(("name", "expected"), [("tanh", ["overlap"]), ("trunc", [])])
def test_most_library_functions_do_not_work_in_place(name, expected):
    function = getattr(asc.adv, name)
    assert findings_of(lambda x, y: function(x, x, 64)) == expected
    assert findings_of(lambda x, y: function(x[64:], x, 64)) == []


@pytest.mark.parametrize(
    ("scalar", "expected"),
    [(0.5, ["overflow"]), (65536, ["overflow"]), (2.0, []), (0xFFFF, []), (-32768, [])],
)
def test_a_scalar_that_an_integer_tensor_cannot_hold(scalar, expected):
    assert findings_of(lambda x, y: asc.muls(x, y, scalar, 64), asc.int16) == expected
    assert findings_of(lambda x, y: asc.duplicate(x, scalar, 64), asc.int16) == expected


@pytest.mark.parametrize(("count", "expected"), [(128, []), (0, []), (300, ["state"])])
def test_a_count_that_the_mask_register_overrules(count, expected):
    assert findings_of(lambda x, y: asc.adds(x, y, 1, count, is_set_mask=False)) == expected


@pytest.mark.parametrize(
    ("scale", "expected"), [(1e-9, ["overflow"]), (-1e5, ["overflow"]), (1e-4, []), (0.0, [])]
)
def test_a_deq_scale_that_a_half_cannot_hold(scale, expected):
    assert findings_of(lambda x, y: asc.set_deq_scale(scale)) == expected


def test_a_negative_index_may_not_leave_its_tensor():
    assert findings_of(lambda x, y: asc.abs(y[16:][-16:], x, 16)) == []
    assert findings_of(lambda x, y: asc.abs(y[-16:], x, 16)) == ["bounds"]


@pytest.mark.parametrize("by_table", [False, True])
@pytest.mark.parametrize(("dtype", "expected"), [(asc.int8, []), (asc.uint8, ["state"])])
def test_the_sign_mode_goes_with_the_type_of_dst(by_table, dtype, expected):
    def body(x, y):
        if by_table:
            info = asc.VdeqInfo([1.0] * 16, [0] * 16, [True] * 16)
            asc.set_deq_scale(y[1024:].reinterpret_cast(asc.uint64), info)
        else:
            asc.set_deq_scale(1.0, 0, True)
        asc.cast_deq(y.reinterpret_cast(dtype), x, 64, is_vec_deq=by_table)

    assert findings_of(body, asc.int16) == expected


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda x: asc.cast(x, x, asc.CMPMODE.LT, 64), "usage", "a RoundMode, not CMPMODE.LT"),
        (lambda x: asc.pipe_barrier(asc.HardEvent.MTE2_V), "usage", "not HardEvent.MTE2_V"),
        (lambda x: asc.set_flag(asc.PipeID.PIPE_V), "usage", "a HardEvent, not PipeID.PIPE_V"),
        (lambda x: asc.set_flag(asc.HardEvent.M_V), "usage", "set_flag needs a cube core"),
        (lambda x: asc.TQue(asc.Hardware.UB), "usage", "a TPosition, not Hardware.UB"),
        (lambda x: asc.abs(x, x, [], 1, UNARY), "usage", "a bit mask must be"),
        (lambda x: asc.abs(x, x, [0.5, 0], 1, UNARY), "usage", "a bit mask must be"),
        (lambda x: asc.abs_sub(x, x, x, 0), "unsupported", "has no abs_sub"),
        (lambda x: asc.mul_cast(x[16:], x, x, 64), "unsupported", "float16 to int8"),
        (lambda x: asc.adv.tanh(x, x, 2**32 - 1), "capacity", "of UB"),
        (lambda x: asc.gather(x, x[512:], ub(asc.uint32, 8192, 8), 0, 8), "usage", "nothing has"),
        (lambda x: asc.adv.tanh(x[1:], x[512:], 8), "alignment", "adv.tanh writes"),
        (lambda x: asc.add_deq_relu(x[1:], *[ub(asc.int32, 0, 8)] * 2, 8), "alignment", "add_deq"),
        (lambda x: x.set_value(3), "usage", "an index and a value"),
        (lambda x: ub(asc.half, 0, -4), "usage", "tile_size"),
    ],
)
def test_refusals_name_the_rule(call, kind, words):
    finding = refusal(lambda: call(ub(asc.float16, 0, 1024)))
    assert (finding.kind, words in finding.message) == (kind, True), finding
    assert finding.locations


@pytest.mark.parametrize(
    "set_mask",
    [
        lambda: asc.set_vector_mask(3, asc.half, asc.MaskMode.NORMAL),
        lambda: asc.set_vector_mask(0, 0b111, asc.half, asc.MaskMode.NORMAL),
        lambda: asc.set_vector_mask(mask_low=0b111, mask_high=0, dtype=asc.half),
    ],
)
def test_the_mask_may_be_set_as_the_stubs_of_pyasc_spell_it(set_mask):
    def kernel(out):
        x = ub(asc.half, 0, 128)
        asc.duplicate(x, 0, 128)
        set_mask()
        asc.adds(x, x, 1, 0, 1, UNARY, is_set_mask=False)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(out), x, 128)

    out = np.zeros(128, np.float16)
    launch(kernel, out)
    assert_same(out, np.arange(128) < 3)


def test_printing_an_address_as_a_string_is_a_warning():
    @asc.jit
    def kernel(x):
        asc.printf("%s", x)

    [finding] = launch(kernel, np.zeros(1), portability=True).findings
    assert (finding.kind, source_of(finding)) == ("portability", 'asc.printf("%s", x)')


def test_a_compare_reaches_all_256_lanes_of_8_bit_data():
    def body(dst, x):
        asc.compare_scalar(dst, x, 199, asc.CMPMODE.GT, 256)

    x = np.arange(256, dtype=np.uint8)
    packed = result(body, np.zeros(32, np.uint8), x, soc=A950)
    assert_same(np.unpackbits(packed, bitorder="little"), x > 199)


def test_the_scalar_of_muls_cast_may_be_any_element():
    x = np.arange(8, dtype=np.float32)
    (out, _), _ = run(lambda z, x: asc.muls_cast(z, x, x[3], 8), x.astype(np.float16), x, soc=A950)
    assert_same(out, x * 3)


@pytest.mark.parametrize(
    ("overflow", "expected"),
    [("ieee", [np.inf, -np.inf, np.nan]), ("saturate", [255 * 2.0**120, -255 * 2.0**120, 0])],
)
def test_saturation_mode_covers_casts_to_bfloat16(overflow, expected):
    def body(dst, src):
        asc.cast(dst, src, asc.RoundMode.CAST_RINT, 3)

    src = np.array([3.4e38, -np.inf, np.nan], np.float32)
    assert_same(result(body, np.zeros(3, asc.bfloat16.numpy), src, overflow=overflow), expected)
