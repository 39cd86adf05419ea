"""The library's mathematical functions, as formulas over basic instructions on float32.

They are of the vendor's kind (range reduction, then a polynomial) but not the vendor's own, so
their last bits and their exact number of instructions differ from a device's.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ascendsim.api.adv.programs import Value
from ascendsim.isa import elementwise
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT16, UINT8, UINT16
from ascendsim.numerics.rounding import RoundMode

# Pi in parts so short that their products with a count of half turns are exact (Cody and Waite).
_PI_PARTS = (3.140625, 0.0009670257568359375, 6.2771141529083251953e-07, 1.2154201256553420762e-10)
_SINE_TERMS = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
_ARCTANGENT_TERMS = [(-1) ** k / (2 * k + 1) for k in range(8)]
_GAMMA_SHIFT = 4  # Stirling's series is good enough for float32 from here on
_ERF_IS_ONE = 4.0
_TANH_IS_ONE = 10.0
_GELU_CUBIC = 0.044715


def _polynomial(x: Value, terms: Sequence[float]) -> Value:
    """Horner's rule; the constant term comes first."""
    total = x * terms[-1] + terms[-2]
    for term in reversed(terms[:-2]):
        total = total * x + term
    return total


@cache
def _fitted(
    function: Callable[[float], float], low: float, high: float, degree: int
) -> list[float]:
    """The polynomial that meets the function at the Chebyshev nodes of an interval."""
    curve = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, (low, high))
    return [float(term) for term in curve.convert(kind=np.polynomial.Polynomial).coef]


def _with_sign_of(magnitude: Value, x: Value) -> Value:
    return (-magnitude).where(x < 0, magnitude)


def floor(x: Value) -> Value:
    return x.whole(RoundMode.CAST_FLOOR)


def ceil(x: Value) -> Value:
    return x.whole(RoundMode.CAST_CEIL)


def trunc(x: Value) -> Value:
    return x.whole(RoundMode.CAST_TRUNC)


def round_(x: Value) -> Value:
    return x.whole(RoundMode.CAST_RINT)


def frac(x: Value) -> Value:
    return x - trunc(x)


def sign(x: Value) -> Value:
    """0 for NaN."""
    if x.dtype.is_int():
        return x.at_least(-1).at_most(1)
    one = x.constant(1)
    return one.where(x > 0, 0) - one.where(x < 0, 0)


def exp(x: Value, terms: int) -> Value:
    """With `terms`, only the whole part goes through the instruction, and the rest is a series."""
    if not terms:
        return x.exp()
    whole = floor(x := x.at_least(-200).at_most(200))
    return whole.exp() * _polynomial(x - whole, [1 / math.factorial(k) for k in range(terms + 1)])


def _is_odd(whole: Value) -> Value:
    """1 or 0."""
    return whole - floor(whole * 0.5) * 2


def _sine_near_zero(angle: Value) -> Value:
    return angle * _polynomial(angle * angle, _SINE_TERMS)


def _sine(x: Value, half_turns: Value, parity: Value) -> Value:
    for part in _PI_PARTS:
        x = x - half_turns * part
    return _sine_near_zero(x) * (_is_odd(parity) * -2 + 1)


def sin(x: Value) -> Value:
    half_turns = round_(x * (1 / math.pi))
    return _sine(x, half_turns, half_turns)


def cos(x: Value) -> Value:
    half_turns = round_(x * (1 / math.pi) + 0.5)
    return _sine(x, half_turns - 0.5, half_turns)


def tan(x: Value) -> Value:
    return sin(x) / cos(x)


def _arctangent_to_one(x: Value) -> Value:
    """The angle is halved first, so that the series converges fast."""
    half = x / ((x * x + 1).sqrt() + 1)
    return half * _polynomial(half * half, [2 * term for term in _ARCTANGENT_TERMS])


def atan(x: Value) -> Value:
    size = abs(x)
    angle = _arctangent_to_one(size.at_most(1 / size))
    return _with_sign_of((math.pi / 2 - angle).where(size > 1, angle), x)


def asin(x: Value) -> Value:
    return _arctangent_to_one(x / (((1 - x) * (x + 1)).sqrt() + 1)) * 2


def acos(x: Value) -> Value:
    return math.pi / 2 - asin(x)


def _half_exponentials(x: Value) -> tuple[Value, Value]:
    """Halved in the exponent, so that they overflow no sooner than their sum."""
    return (x - math.log(2)).exp(), (-math.log(2) - x).exp()


def sinh(x: Value) -> Value:
    rising, falling = _half_exponentials(x)
    return rising - falling


def cosh(x: Value) -> Value:
    rising, falling = _half_exponentials(x)
    return rising + falling


def tanh(x: Value) -> Value:
    grown = (x.at_most(_TANH_IS_ONE).at_least(-_TANH_IS_ONE) * 2).exp()
    return (grown - 1) / (grown + 1)


def asinh(x: Value) -> Value:
    size = abs(x)
    near = (size + (x * x + 1).sqrt()).ln()
    return _with_sign_of(near.where(size < 2.0**20, size.ln() + math.log(2)), x)


def acosh(x: Value) -> Value:
    return (x + (x - 1).sqrt() * (x + 1).sqrt()).ln()


def atanh(x: Value) -> Value:
    return ((x + 1) / (1 - x)).ln() * 0.5


def _erf_exponent(square: float) -> float:
    tail = math.erfc(math.sqrt(square))
    return math.log(square * tail * (2 - tail) / (1 - tail) ** 2)


def erf(x: Value) -> Value:
    """x / sqrt(x^2 + h), where h falls off so smoothly that its logarithm is a polynomial."""
    x = x.at_most(_ERF_IS_ONE).at_least(-_ERF_IS_ONE)
    square = x * x
    return (
        x / (square + _polynomial(square, _fitted(_erf_exponent, 0, 9, 8)).at_most(0).exp()).sqrt()
    )


def _erfc_exponent(t: float) -> float:
    size = 2 / t - 2
    return math.log(math.erfc(size) / t) + size * size


def erfc(x: Value) -> Value:
    t = 2 / (abs(x) + 2)
    tail = t * (_polynomial(t, _fitted(_erfc_exponent, 0.15, 1, 8)) - x * x).exp()
    return (2 - tail).where(x < 0, tail)


def _reflected(x: Value) -> tuple[Value, Value]:
    """x or else 1 - x, whichever is positive; and x as an angle within a quarter turn."""
    return (1 - x).where(x < 0, x), (x - round_(x)) * math.pi


def lgamma(x: Value) -> Value:
    z, angle = _reflected(x)
    is_small, shifted = z < _GAMMA_SHIFT, z + _GAMMA_SHIFT
    skipped = (z * (z + 1) * (z + 2) * (z + 3)).ln().where(is_small, 0)
    z = shifted.where(is_small, z)
    inverse = 1 / z
    series = inverse * _polynomial(inverse * inverse, (1 / 12, -1 / 360, 1 / 1260))
    direct = (z - 0.5) * (z.ln() - 1) + (math.log(2 * math.pi) - 1) / 2 + series - skipped
    return (math.log(math.pi) - abs(_sine_near_zero(angle)).ln() - direct).where(x < 0, direct)


def digamma(x: Value) -> Value:
    z, angle = _reflected(x)
    skipped = 1 / z
    for step in range(1, _GAMMA_SHIFT):
        skipped = skipped + 1 / (z + step)
    z = z + _GAMMA_SHIFT
    inverse = 1 / z
    square = inverse * inverse
    series = square * _polynomial(square, (1 / 12, -1 / 120, 1 / 252, -1 / 240))
    direct = z.ln() - inverse * 0.5 - series - skipped
    sine = _sine_near_zero(angle)
    cotangent = _sine_near_zero(math.pi / 2 - abs(angle)) / sine.where(abs(sine) > 0, math.nan)
    return (direct - cotangent * math.pi).where(x < 0, direct)


def power(base: Value, exponent: Value) -> Value:
    """A negative base needs a whole exponent. Anything to the 0, and 1 to anything, is 1."""
    logarithm = abs(base).ln()
    product, zero = logarithm * exponent, base.constant(0)
    size = zero.where(exponent.equals(0), zero.where(logarithm.equals(0), product)).exp()
    signed = (size * (_is_odd(exponent) * -2 + 1)).where(floor(exponent).equals(exponent), math.nan)
    return signed.where(base < 0, size)


def whole_power(base: Value, exponent: Value, bits: int, has_negative: bool) -> Value:
    """Square and multiply, from bit `bits - 1` of the exponent down. It needs no shift or select,
    which some chips lack for integers. Below an exponent of 0, only 1 and -1 give more than 0."""
    if base.dtype.bits == 8:
        wide = UINT16 if base.dtype is UINT8 else INT16
        result = whole_power(base.cast(wide), exponent.cast(wide), bits, has_negative)
        if wide is UINT16:
            return result.then(elementwise.bitwise_and, result.constant(255))
        low_byte = (result + 128).then(elementwise.bitwise_and, result.constant(255)) - 128
        return low_byte.cast(FLOAT16)
    result = one = base.constant(1)
    # x ** -n is (1 / x) * x ** (n - 1) for these two, and n - 1 cannot overflow.
    rest = exponent.at_least(base.constant(-1) - exponent) if has_negative else exponent
    for place in reversed(range(bits)):
        below = base.constant(2**place - 1)
        bit = (rest.at_least(below) - below).at_most(1)
        rest = rest - bit * (below + one)
        result = result * result * (bit * base + (one - bit))
    if not has_negative:
        return result
    small = base.at_least(-2).at_most(2)
    inverse = small * (2 - small * small).at_least(0)
    return result * (one + exponent.at_most(0).at_least(-1) * (one - inverse))


def xor(a: Value, b: Value) -> Value:
    both = a.then(elementwise.bitwise_and, b).then(elementwise.bitwise_not)
    return a.then(elementwise.bitwise_or, b).then(elementwise.bitwise_and, both)


def log2(x: Value) -> Value:
    return x.cast(FLOAT32).ln() * (1 / math.log(2))


def log10(x: Value) -> Value:
    return x.ln() * (1 / math.log(10))


def fmod(a: Value, b: Value) -> Value:
    """a - trunc(a / b) * b. Like the device's, it is only as exact as that product."""
    return a - trunc(a / b) * b


def hypot(a: Value, b: Value) -> Value:
    """The smaller is divided by the larger first, so that no square overflows."""
    a, b = abs(a), abs(b)
    larger = a.at_least(b)
    ratio = a.at_most(b) / larger
    ratio = ratio.where(ratio < 1, 1)  # also for 0 / 0 and inf / inf
    return larger * (ratio * ratio + 1).sqrt()


def sigmoid(x: Value) -> Value:
    return 1 / ((-x).exp() + 1)


def swish(x: Value, beta: float = 1) -> Value:
    return x / ((x * -beta).exp() + 1)


def gelu(x: Value) -> Value:
    """The approximation by tanh, written as a sigmoid."""
    return x / (((x * x * _GELU_CUBIC + 1) * x * -math.sqrt(8 / math.pi)).exp() + 1)


def faster_gelu(x: Value) -> Value:
    return swish(x, 1.702)


def faster_gelu_v2(x: Value) -> Value:
    """erf as a clipped parabola, with the manual's coefficients."""
    size = abs(x)
    rest = (size * 0.7071).at_most(1.769) - 1.769
    return size * (rest * rest * -0.1444 + 0.5) + x * 0.5


def swiglu(up: Value, gate: Value, beta: float) -> Value:
    return swish(gate, beta) * up


def geglu(up: Value, gate: Value) -> Value:
    return gelu(gate) * up


def reglu(up: Value, gate: Value) -> Value:
    return gate.at_least(0) * up
