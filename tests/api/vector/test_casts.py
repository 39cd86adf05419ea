import numpy as np
import pytest
from hypothesis import given, settings

from ascendsim import KernelError, asc
from ascendsim.isa.casts import cast_modes
from ascendsim.numerics.rounding import convert
from ascendsim.soc import Arch
from tests.api.vector import exact
from tests.api.vector.bench import A2, A950, assert_same, barrier, result, run

RINT, NONE = asc.RoundMode.CAST_RINT, asc.RoundMode.CAST_NONE
PAIRS = [
    pytest.param(soc, src.name, dst.name, modes, id=f"{soc}-{src}-{dst}")
    for soc, arch in ((A2, Arch.V2201), (A950, Arch.V3510))
    for (src, dst), modes in cast_modes(arch).items()
    if asc.int4 not in (src, dst) and dst is not asc.fp8_e4m3fn
    if arch is Arch.V2201 or (src, dst) not in cast_modes(Arch.V2201)
]


def cast(values, dtype, mode, **options):
    dst = np.zeros(len(values), asc.DataType(dtype).numpy)
    return result(lambda y, x: asc.cast(y, x, mode, len(values)), dst, values, **options)


@pytest.mark.parametrize(("soc", "src", "dst", "modes"), PAIRS)
@settings(max_examples=3)
@given(seed=exact.SEEDS)
def test_every_pair_in_every_mode_is_the_exact_value_rounded_once(soc, src, dst, modes, seed):
    values = exact.samples(np.random.default_rng(seed), src)
    for mode in modes:
        name, numbers = mode.name.removeprefix("CAST_"), map(exact.exact, values)
        if src == dst:
            expected = [x if isinstance(x, float) else exact.to_whole(x, name) for x in numbers]
        else:
            expected = [exact.rounded(x, dst, name) for x in numbers]
        exact.assert_equal(cast(values, dst, mode, soc=soc), expected)


def test_the_950_takes_cast_none_as_nearest_even():
    values = np.array([2.5, -2.5, 3.5, 300], np.float16)
    assert list(cast(values, "int8", NONE, soc=A950)) == [2, -2, 4, 127]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("RINT", [2, -2, 4]),
        ("FLOOR", [2, -3, 3]),
        ("CEIL", [3, -2, 4]),
        ("ROUND", [3, -3, 4]),
        ("TRUNC", [2, -2, 3]),
    ],
)
def test_the_modes_differ_on_ties(mode, expected):
    assert_same(
        cast(np.float32([2.5, -2.5, 3.5]), "int32", asc.RoundMode[f"CAST_{mode}"]), expected
    )


def test_int64_does_not_go_through_float64():
    just_above_a_tie = np.int64([2**60 + 2**36 + 1])
    assert int(cast(just_above_a_tie, "float32", RINT)[0]) == 2**60 + 2**37
    assert int(convert(np.uint64([2**64 - 1]), asc.float64, asc.RoundMode.CAST_FLOOR)[0]) == (
        2**64 - 2**11
    )


def test_float_to_float_gives_plus_zero():
    assert_same(cast(np.float32([-0.0, -0.25]), "float32", RINT), [0.0, 0.0])


def test_float8_e4m3_has_no_infinity():
    values = cast(np.float32([1.0625, 1.1875, 448, 1e4]), "float8_e4m3fn", RINT, soc=A950)
    assert_same(values, [1, 1.25, 448, np.nan])


@pytest.mark.parametrize(
    ("soc", "overflow", "expected"),
    [
        (A2, None, [np.inf, np.nan]),
        (A2, "saturate", [65504, 0]),
        ("Ascend310P3", None, [65504, 0]),
        ("Ascend310P3", "ieee", [np.inf, np.nan]),
    ],
)
def test_half_overflow_follows_the_mode(soc, overflow, expected):
    assert_same(
        cast(np.float32([1e5, np.nan]), "float16", NONE, soc=soc, overflow=overflow), expected
    )


def test_int4_packs_two_to_a_byte_and_clamps():
    def there_and_back(packed, back, x):
        asc.cast(packed.reinterpret_cast(asc.int4), x, RINT, 256)
        barrier()
        params = asc.UnaryRepeatParams(1, 1, 8, 2)
        asc.cast(back, packed.reinterpret_cast(asc.int4), NONE, 126, 2, params)

    x = np.resize(np.float16([1, -2, 100, -100, 2.5, 3.5]), 256)
    (packed, back, _), _ = run(there_and_back, np.zeros(128, np.uint8), np.zeros_like(x), x)
    assert packed[:3].tolist() == [0xE1, 0x87, 0x42]
    assert_same(back, np.rint(x).clip(-8, 7) * (np.arange(256) % 128 < 126) + 0)


def test_int4_needs_an_even_count():
    with pytest.raises(KernelError, match="in pairs"):
        run(
            lambda y, x: asc.cast(y.reinterpret_cast(asc.int4), x, RINT, 7),
            np.zeros(32, np.uint8),
            np.zeros(16, np.float16),
        )


def test_int32_to_half_uses_the_deq_scale():
    def body(y, x):
        asc.set_deq_scale(0.25)
        asc.cast(y, x, asc.RoundMode.CAST_FLOOR, 2)

    assert_same(result(body, np.zeros(2, np.float16), np.int32([10, -100000])), [2.5, -24992])


@pytest.mark.parametrize(
    ("soc", "src", "dst", "mode", "words"),
    [
        (A2, "float32", "int8", RINT, "no cast from float32 to int8; it casts float32 to int32"),
        (A2, "float32", "int32", NONE, "CAST_TRUNC; not CAST_NONE"),
        (A2, "float16", "bfloat16", RINT, "no cast"),
        (A950, "float16", "int16", NONE, "not CAST_NONE"),
        ("Ascend310P3", "float32", "float16", RINT, "takes CAST_NONE, CAST_ODD"),
        ("Ascend910A", "float32", "bfloat16", RINT, "no cast"),
    ],
)
def test_a_pair_or_mode_that_the_product_lacks_is_refused(soc, src, dst, mode, words):
    with pytest.raises(KernelError, match=words) as raised:
        cast(np.zeros(8, src), dst, mode, soc=soc)
    assert raised.value.finding.kind == "unsupported"
    assert raised.value.finding.locations[0].file == __file__
