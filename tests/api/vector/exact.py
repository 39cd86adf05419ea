"""A reference in exact arithmetic. It shares no code with the simulator.

A value is a Fraction, or a float if it is infinite or NaN. Signs of zero are left out.
"""

import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from ascendsim import asc

# Significant bits, and the least and the greatest exponent of a normal number.
FLOATS = {
    "float8_e5m2": (3, -14, 15),
    "float16": (11, -14, 15),
    "bfloat16": (8, -126, 127),
    "float32": (24, -126, 127),
    "float64": (53, -1022, 1023),
}
HALF = Fraction(1, 2)


def exact(value):
    value = int(value) if isinstance(value, np.integer | int) else float(value)
    return Fraction(value) if math.isfinite(value) else value


def to_whole(x, mode):
    down, up = math.floor(x), math.ceil(x)
    inward, outward = (down, up) if x > 0 else (up, down)
    return {
        "NONE": round(x),
        "RINT": round(x),
        "FLOOR": down,
        "CEIL": up,
        "TRUNC": inward,
        "ROUND": outward if abs(x - inward) >= HALF else inward,
        "ODD": down if down % 2 else up,
    }[mode]


def limits(dtype):
    if dtype in FLOATS:
        bits, _, top = FLOATS[dtype]
        largest = (2 - Fraction(2) ** (1 - bits)) * 2**top
        return -largest, largest
    bits = int(dtype.partition("int")[2])
    return (0, 2**bits - 1) if dtype[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def clamp(x, dtype):
    least, greatest = limits(dtype)
    return 0 if x != x else min(max(x, least), greatest)


def wrap(x, dtype):
    least, greatest = limits(dtype)
    return (x - least) % (greatest - least + 1) + least


def rounded(x, dtype, mode="RINT"):
    if dtype not in FLOATS:
        return clamp(x if isinstance(x, float) else to_whole(x, mode), dtype)
    if isinstance(x, float) or x == 0:
        return x
    x, (bits, bottom, _) = Fraction(x), FLOATS[dtype]
    exponent = abs(x.numerator).bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, bottom) + 1 - bits)
    result = to_whole(x / unit, mode) * unit
    if result == clamp(result, dtype):
        return result
    stops = mode in ("TRUNC", "ODD", "FLOOR" if x > 0 else "CEIL")
    return clamp(result, dtype) if stops else math.inf if x > 0 else -math.inf


def assert_equal(actual, expected):
    got = [exact(value) for value in actual]
    wrong = [(i, a, b) for i, (a, b) in enumerate(zip(got, expected, strict=True)) if a != b]
    assert [(i, a, b) for i, a, b in wrong if a == a or b == b] == []


SEEDS = st.integers(0, 2**32 - 1)


def samples(rng, dtype, count=96, finite=False):
    """Any bit patterns; small values with few bits, which make ties; and the type's extremes."""
    numpy = asc.DataType(dtype).numpy
    anything = rng.integers(0, 256, count * numpy.itemsize, np.uint8).view(numpy)
    with np.errstate(all="ignore"):
        if dtype in FLOATS or dtype.startswith("float"):
            near = (rng.integers(-600, 600, count) * 2.0 ** rng.integers(-4, 3, count)).astype(
                numpy
            )
        else:
            shifts = rng.integers(0, numpy.itemsize * 8, count).astype(numpy)
            near = (anything >> shifts[::-1] << shifts >> shifts // 2).astype(numpy)
        values = np.where(rng.random(count) < 0.4, anything, near)
        if dtype in FLOATS or "int" in dtype:
            values[rng.integers(0, count, 2)] = [
                float(x) if dtype in FLOATS else x for x in limits(dtype)
            ]
        return np.where(np.isfinite(values), values, near) if finite else values
