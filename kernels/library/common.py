"""Small functions that many kernels need."""

from ascendsim import asc

SIDE = 16  # the rows of a fractal
# GELU in its tanh form is x sigmoid(GELU_SLOPE (x + GELU_CUBIC x^3)).
GELU_SLOPE, GELU_CUBIC = 1.5957691216057308, 0.044715


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


@asc.jit
def in_gm(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def smaller(one: int, other: int) -> int:
    return one if one < other else other


@asc.jit
def long(value: int) -> int:
    """Offsets pass 2^31, and the leftmost operand sets the type of a product."""
    return asc.number(value, asc.int64)  # type: ignore[return-value]


def whole_tile(rows: asc.RuntimeInt, columns: asc.RuntimeInt) -> "asc.LoadData3DParamsV2":
    """With a 1 x 1 filter, the 3D load only reorders an NZ tile. Into L0B it transposes too."""
    return asc.LoadData3DParamsV2(
        l1_h=1, l1_w=rows, channel_size=columns, k_extension=columns, m_extension=rows
    )
