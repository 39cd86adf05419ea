"""The operators that run on the Vector unit.

In a network, only one input of an operator comes from the kernel just before. The other one, a
residual or an accumulated gradient, is older, so for L2 it counts as a weight. So does the input of
a cast or of a multiplication by a scalar, which profiles show on parameters and their gradients.
"""

import math
from collections.abc import Callable, Sequence
from itertools import dropwhile
from typing import TypeAlias

from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.arguments import Placeholder
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.isa import elementwise as instructions
from ascendsim.isa.operands import c0
from ascendsim.isa.vector import VectorOp
from ascendsim.kernels.library import elementwise
from ascendsim.kernels.library.elementwise import Layout, View
from ascendsim.kernels.library.rowwise import RowPlan
from ascendsim.kernels.library.tiles import Tiles
from ascendsim.numerics.dtypes import FLOAT32, INT8, DataType
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.operators.call import Call
from ascendsim.operators.run import Run
from ascendsim.operators.sizes import check_memory, data_type, positive, shape_of
from ascendsim.operators.vector import rowwise
from ascendsim.operators.vector.elementwise import (
    binary_call,
    broadcast_call,
    broadcast_shape,
    cast_call,
    check_floats,
    function_call,
    swiglu_call,
)
from ascendsim.operators.vector.rowwise import Method, rowwise_call

Shape: TypeAlias = str | int | Sequence[int]
Operator: TypeAlias = Callable[..., None]

_PER_TILE = 11  # instructions: a load, a call and a store, with their flags


def _binary(kernel: JitFunction, instruction: VectorOp, summary: str) -> Operator:
    def operator(
        run: Run,
        *,
        shape: Shape,
        shape_b: Shape | None = None,
        dtype: object = "float16",
        dtype_b: object = None,
        out_dtype: object = None,
        broadcast: str | None = None,
        block_dim: int | None = None,
    ) -> None:
        a, first = shape_of("shape", shape), _element(dtype)
        b, second = _second_shape(a, shape_b, broadcast), _element(dtype_b, first)
        result = _element(out_dtype, first if first is second else FLOAT32)
        c = broadcast_shape(a, b)
        is_flat = {math.prod(a), math.prod(b)} <= {1, math.prod(c)}
        scales = math.prod(b) == 1 < math.prod(a)
        if is_flat:
            flat = _padded(c, first, second, result)
            a, b, c = (flat if math.prod(each) == math.prod(c) else each for each in (a, b, c))
        x = run.weight(a, first) if scales else run.activation(a, first)
        tensors = x, run.weight(b, second), run.result(c, result)
        call = binary_call(kernel, instruction, tensors, run.soc, _blocks(block_dim))
        _launch(run, "elementwise" if is_flat else _broadcast_kind(call), call, tensors)

    operator.__doc__ = summary
    return operator


def _function(name: str, summary: str) -> Operator:
    def operator(
        run: Run,
        *,
        shape: Shape,
        dtype: object = "float16",
        out_dtype: object = None,
        block_dim: int | None = None,
    ) -> None:
        source = _element(dtype)
        target = _element(out_dtype, source)
        flat = _padded(shape_of("shape", shape), source, target)
        x, z = run.activation(flat, source), run.result(flat, target)
        _launch(run, "elementwise", function_call(name, x, z, run.soc, _blocks(block_dim)), (x, z))

    operator.__doc__ = summary
    return operator


def broadcast_to(
    run: Run,
    *,
    shape: Shape,
    shape_b: Shape = 1,
    dtype: object = "float16",
    block_dim: int | None = None,
) -> None:
    """A tensor of `shape`, filled by repeating one of `shape_b`."""
    whole, part, element = shape_of("shape", shape), shape_of("shape_b", shape_b), _element(dtype)
    if math.prod(broadcast_shape(whole, part)) != math.prod(whole):
        raise InputError(f"shape_b {part} does not broadcast to shape {whole}")
    fills = math.prod(part) == 1
    x = run.activation(part, element)
    z = run.result(_padded(whole, element) if fills else whole, element)
    call = broadcast_call(x, z, run.soc, _blocks(block_dim))
    _launch(run, "elementwise" if fills else _broadcast_kind(call), call, (x, z))


def cast(
    run: Run,
    *,
    shape: Shape,
    dtype: object = "float16",
    out_dtype: object = "float32",
    block_dim: int | None = None,
) -> None:
    """x in another type: to the nearest float, or toward zero to an integer."""
    source, target = _element(dtype), _element(out_dtype)
    flat = _padded(shape_of("shape", shape), source, target)
    x, z = run.weight(flat, source), run.result(flat, target)
    _launch(run, "elementwise", cast_call(x, z, run.soc, _blocks(block_dim)), (x, z))


def swiglu(
    run: Run,
    *,
    shape: Shape,
    dtype: object = "float16",
    out_dtype: object = None,
    block_dim: int | None = None,
) -> None:
    """silu(a) * b, where a and b are the halves of the last axis."""
    *rows, columns = shape_of("shape", shape)
    if columns % 2:
        raise InputError(f"swiglu halves the last axis, so it must be even, not {columns}")
    x = run.activation((*rows, columns), _element(dtype))
    z = run.result((*rows, columns // 2), _element(out_dtype, x.dtype))
    _launch(run, "swiglu", swiglu_call(x, z, run.soc, _blocks(block_dim)), (x, z))


def softmax(
    run: Run,
    *,
    shape: Shape,
    dtype: object = "float16",
    out_dtype: object = None,
    block_dim: int | None = None,
) -> None:
    """exp(x) / sum(exp(x)), over the last axis."""
    x = run.activation(shape_of("shape", shape), _element(dtype))
    y = run.result(x.shape, _element(out_dtype, x.dtype))
    check_floats("softmax", x, y)
    call = rowwise_call(rowwise.SOFTMAX, (x, y), run.soc, _blocks(block_dim))
    _launch(run, "softmax", call, (x, y))


def _norm(method: Method, summary: str) -> Operator:
    def operator(
        run: Run,
        *,
        shape: Shape,
        shape_b: Shape | None = None,
        dtype: object = "float16",
        dtype_b: object = None,
        out_dtype: object = None,
        block_dim: int | None = None,
    ) -> None:
        name, recipe, element = method.kernel.fn.__name__, method.recipe, _element(dtype)
        matrix, copies = _normalised(shape, shape_b, recipe.adds_residual), 1 + recipe.adds_residual
        tensors = (
            run.activation(matrix, element),
            *(run.weight(matrix, element) for _ in range(recipe.adds_residual)),
            *(run.weight(matrix[1:], _element(dtype_b, element)) for _ in range(recipe.weights)),
            *(run.result(matrix, _element(out_dtype, element)) for _ in range(copies)),
        )
        check_floats(name, *tensors)
        _launch(run, name, rowwise_call(method, tensors, run.soc, _blocks(block_dim)), tensors)

    operator.__doc__ = summary
    return operator


def dynamic_quant(
    run: Run,
    *,
    shape: Shape,
    dtype: object = "float16",
    out_dtype: object = "int8",
    block_dim: int | None = None,
) -> None:
    """x as int8, with a float32 scale for each row that brings its largest magnitude to 127."""
    x = run.activation(shape_of("shape", shape), _element(dtype))
    check_floats("dynamic_quant", x)
    if (levels := _element(out_dtype, INT8)) is not INT8:
        raise KernelError(Kind.UNSUPPORTED, f"dynamic_quant gives int8, not {levels}")
    tensors = x, run.result(x.shape, INT8), run.result((x.size // x.shape[-1],), FLOAT32)
    call = rowwise_call(rowwise.DYNAMIC_QUANT, tensors, run.soc, _blocks(block_dim))
    _launch(run, "dynamic_quant", call, tensors)


def _element(spelling: object, default: DataType | None = None) -> DataType:
    dtype = default if spelling is None and default else data_type(spelling)
    if dtype.bits < 8:
        raise KernelError(Kind.UNSUPPORTED, f"the vector operators do not take {dtype}")
    return dtype


def _blocks(block_dim: int | None) -> int | None:
    return None if block_dim is None else positive("block_dim", block_dim)


def _padded(shape: Sequence[int], *dtypes: DataType) -> tuple[int, ...]:
    """A device pads every allocation, so a tensor that is read as one row can end on a block."""
    return (round_up(math.prod(shape), max(map(c0, dtypes))),)


def _second_shape(
    a: tuple[int, ...], shape_b: Shape | None, broadcast: str | None
) -> tuple[int, ...]:
    """`broadcast` stands in for a missing `shape_b`, and must not contradict a given one."""
    implied = {None: a, "none": a, "scalar": (1,), "tensor": a[-1:]}
    if broadcast not in implied:
        raise InputError(f"broadcast must be none, scalar or tensor, not {broadcast!r}")
    b = implied[broadcast] if shape_b is None else shape_of("shape_b", shape_b)
    sizes = {math.prod(each) for each in (a, b, broadcast_shape(a, b))}
    if (broadcast == "none" and len(sizes) > 1) or (broadcast == "scalar" and 1 not in sizes):
        raise InputError(f"broadcast={broadcast} does not fit shape {a} and shape_b {b}")
    return b


def _normalised(shape: Shape, shape_b: Shape | None, has_residual: bool) -> tuple[int, int]:
    """The rows and columns of a norm. `shape_b` is that of the residual if any, else of gamma."""
    x = shape_of("shape", shape)
    gamma = x[-1:] if shape_b is None else shape_of("shape_b", shape_b)
    if has_residual and gamma == x:
        gamma = x[-1:]
    axes = tuple(dropwhile(lambda size: size == 1, gamma)) or (1,)
    if x[-len(axes) :] != axes:
        raise InputError(f"shape_b {gamma} is that of gamma, so it must be the end of shape {x}")
    return math.prod(x[: -len(axes)]), math.prod(axes)


def _views(layout: Layout) -> list[View]:
    return [view for view in (layout.x, layout.y) if view is not None]


def _broadcast_kind(call: Call) -> str:
    has_rows = all(view.steps[-1] for view in _views(call.arguments[-1]))
    return "row_broadcast" if has_rows else "column_broadcast"


def _least_instructions(plan: Tiles | Layout | RowPlan) -> int:
    if isinstance(plan, Tiles):
        return _PER_TILE * plan.strips
    tiles = plan.tiles
    if isinstance(plan, RowPlan):
        return 2 * _PER_TILE * ceil_div(tiles.rows, tiles.height) * tiles.strips
    fills_rows = any(not (x.steps[-1] or x.is_constant) for x in _views(plan))
    return (_PER_TILE + 2 * tiles.height * fills_rows) * plan.total


def _launch(run: Run, kind: str, call: Call, tensors: Sequence[Placeholder]) -> None:
    check_memory(run.soc, tensors)
    run.expect(_least_instructions(call.arguments[len(tensors)]))
    run.start_up(kind)
    call.launch()


add = _binary(elementwise.add, instructions.add, "x + y, with NumPy's broadcasting.")
mul = _binary(elementwise.mul, instructions.mul, "x * y, with NumPy's broadcasting.")
sub = _binary(elementwise.sub, instructions.sub, "x - y, with NumPy's broadcasting.")
div = _binary(elementwise.div, instructions.div, "x / y, with NumPy's broadcasting.")
maximum = _binary(elementwise.maximum, instructions.max_, "The larger of x and y, broadcast.")
minimum = _binary(elementwise.minimum, instructions.min_, "The smaller of x and y, broadcast.")
neg = _function("neg", "-x.")
abs = _function("abs", "|x|.")  # noqa: A001
square = _function("square", "x * x.")
sqrt = _function("sqrt", "The square root of x.")
rsqrt = _function("rsqrt", "1 / sqrt(x).")
reciprocal = _function("reciprocal", "1 / x.")
exp = _function("exp", "e to the power of x.")
log = _function("log", "The natural logarithm of x.")
relu = _function("relu", "max(x, 0).")
sigmoid = _function("sigmoid", "1 / (1 + exp(-x)).")
silu = _function("silu", "x * sigmoid(x).")
gelu = _function("gelu", "GELU, in its tanh form.")
tanh = _function("tanh", "The hyperbolic tangent of x.")
sin = _function("sin", "The sine of x.")
cos = _function("cos", "The cosine of x.")
rms_norm = _norm(rowwise.RMS_NORM, "x / sqrt(mean(x * x)) * gamma.")
add_rms_norm = _norm(rowwise.ADD_RMS_NORM, "x + residual, and the rms_norm of that sum.")
layer_norm = _norm(rowwise.LAYER_NORM, "(x - mean(x)) / std(x) * gamma + beta.")
