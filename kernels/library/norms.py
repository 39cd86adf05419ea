"""rms_norm, add_rms_norm, layer_norm and dynamic_quant, as recipes for `rowwise`."""

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.rowwise import Recipe, RowPlan, Stage, Totals, by_rows

INT8_MAX = 127.0
LEAST_SCALE = 1e-30  # so that a row of zeros gives zeros


def square(dst: asc.LocalTensor, src: asc.LocalTensor, count: Int) -> None:
    asc.mul(dst, src, src, count)


def minus_mean(totals: Totals) -> None:
    asc.muls(totals.values, totals.values, -1 / totals.columns, totals.size)


def inverse_root_of_mean(totals: Totals) -> None:
    values, count = totals.values, totals.size
    asc.muls(values, values, 1 / totals.columns, count)
    asc.adds(values, values, totals.epsilon, count)
    asc.sqrt(values, values, count)
    totals.invert()


def inverse_scale(totals: Totals) -> None:
    """It leaves the scales in `spare`, from where they are stored."""
    values, scales, count = totals.values, totals.spare, totals.size
    asc.muls(scales, values, 1 / INT8_MAX, count)
    asc.maxs(scales, scales, LEAST_SCALE, count)
    asc.duplicate(values, 1.0, count)
    asc.div(values, values, scales, count)


_CENTRE = Stage(is_sum=True, finish=minus_mean, multiplies=False)
_NORMALISE = Stage(is_sum=True, finish=inverse_root_of_mean, multiplies=True, term=square)
_FILL_RANGE = Stage(is_sum=False, finish=inverse_scale, multiplies=True, term=asc.abs)

RMS_NORM = Recipe((_NORMALISE,), weights=1)
ADD_RMS_NORM = RMS_NORM._replace(adds_residual=True)
LAYER_NORM = Recipe((_CENTRE, _NORMALISE), weights=2)
# Only float16 casts to int8. Rounding to a whole number first avoids rounding twice.
DYNAMIC_QUANT = Recipe(
    (_FILL_RANGE,),
    route=(
        (asc.int16, asc.RoundMode.CAST_RINT),
        (asc.float16, asc.RoundMode.CAST_RINT),
        (asc.int8, asc.RoundMode.CAST_RINT),
    ),
)


@asc.jit
def rms_norm(
    x: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    y: asc.GlobalAddress,
    plan: asc.ConstExpr[RowPlan],
    epsilon: float = 1e-6,
) -> None:
    by_rows(x, x, gamma, gamma, y, y, epsilon, plan, RMS_NORM)


@asc.jit
def add_rms_norm(
    x: asc.GlobalAddress,
    residual: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    y: asc.GlobalAddress,
    total: asc.GlobalAddress,
    plan: asc.ConstExpr[RowPlan],
    epsilon: float = 1e-6,
) -> None:
    """total = x + residual, and y is the norm of that sum before it is rounded."""
    by_rows(x, residual, gamma, gamma, y, total, epsilon, plan, ADD_RMS_NORM)


@asc.jit
def layer_norm(
    x: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    beta: asc.GlobalAddress,
    y: asc.GlobalAddress,
    plan: asc.ConstExpr[RowPlan],
    epsilon: float = 1e-5,
) -> None:
    by_rows(x, x, gamma, beta, y, y, epsilon, plan, LAYER_NORM)


@asc.jit
def dynamic_quant(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    scales: asc.GlobalAddress,
    plan: asc.ConstExpr[RowPlan],
) -> None:
    """y is int8, and x is about y times its row's scale, which is float32."""
    by_rows(x, x, x, x, y, scales, 0.0, plan, DYNAMIC_QUANT)
