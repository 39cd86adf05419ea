"""The functions of one float32 tile. Each writes z, which is apart from x, and may overwrite x."""

from collections.abc import Callable

from ascendsim import asc
from ascendsim.asc import LocalTensor as Tile
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.common import GELU_CUBIC, GELU_SLOPE


def _reciprocal(z: Tile, x: Tile, count: Int) -> None:
    """By a division, since the instruction of this name gives only an approximation."""
    asc.duplicate(z, 1.0, count)
    asc.div(z, z, x, count)


def _rsqrt(z: Tile, x: Tile, count: Int) -> None:
    asc.sqrt(x, x, count)
    _reciprocal(z, x, count)


def _one_plus_exp(x: Tile, count: Int) -> None:
    asc.exp(x, x, count)
    asc.adds(x, x, 1.0, count)


def _sigmoid(z: Tile, x: Tile, count: Int) -> None:
    asc.muls(x, x, -1.0, count)
    _one_plus_exp(x, count)
    _reciprocal(z, x, count)


def _silu(z: Tile, x: Tile, count: Int) -> None:
    asc.muls(z, x, -1.0, count)
    _one_plus_exp(z, count)
    asc.div(z, x, z, count)


def _gelu(z: Tile, x: Tile, count: Int) -> None:
    asc.mul(z, x, x, count)
    asc.muls(z, z, -GELU_SLOPE * GELU_CUBIC, count)
    asc.adds(z, z, -GELU_SLOPE, count)
    asc.mul(z, z, x, count)
    _one_plus_exp(z, count)
    asc.div(z, x, z, count)


FUNCTIONS: dict[str, Callable[[Tile, Tile, Int], None]] = {
    "neg": lambda z, x, count: asc.muls(z, x, -1.0, count),
    "abs": asc.abs,
    "square": lambda z, x, count: asc.mul(z, x, x, count),
    "sqrt": asc.sqrt,
    "rsqrt": _rsqrt,
    "reciprocal": _reciprocal,
    "exp": asc.exp,
    "log": asc.ln,
    "relu": asc.relu,
    "sigmoid": _sigmoid,
    "silu": _silu,
    "gelu": _gelu,
    "tanh": lambda z, x, count: asc.adv.tanh(z, x, count=count),
    "sin": lambda z, x, count: asc.adv.sin(z, x, count=count),
    "cos": lambda z, x, count: asc.adv.cos(z, x, count=count),
}
