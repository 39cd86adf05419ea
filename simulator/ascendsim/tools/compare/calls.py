"""Recovers an operator's arguments from the tensors that msprof lists for a launch.

The profile records no attributes. Transposes follow from the shapes, and norms and softmax are
taken to reduce the last axis.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product

from ascendsim.errors import InputError
from ascendsim.tools.compare.attention import MASK_INDEX, attention
from ascendsim.tools.compare.tensors import NZ, Arguments, Attributes, LibraryCall, Tensor
from ascendsim.tools.tables import column_key

_WIDEST_FRACTAL = 32
_NO_ATTRIBUTES = Attributes()


def is_known(kernel_type: str) -> bool:
    return _key(kernel_type) in _READERS or _key(kernel_type) in _ATTENTION


def call_of(
    kernel_type: str,
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    attributes: Attributes = _NO_ATTRIBUTES,
) -> LibraryCall:
    if not inputs[0].dtype or not outputs[0].dtype:
        raise InputError("no shapes were recorded")
    if any(x.size == 0 for x in (inputs[0], outputs[0])):
        raise InputError("a tensor is empty")
    key, padded = _key(kernel_type), [*inputs, *[Tensor((), "", "ND")] * 6]
    if key in _ATTENTION:
        return attention(padded, outputs, _ATTENTION[key], attributes)
    call = _READERS[key](padded, outputs[0])
    types = {"dtype": inputs[0].dtype, "out_dtype": outputs[0].dtype}
    return call._replace(arguments=types | call.arguments)


@lru_cache(maxsize=1024)
def _key(kernel_type: str) -> str:
    """The versions of attention share their first inputs."""
    return re.sub(r"(attention|score)v\d$", r"\1", column_key(kernel_type))


def _matmul(inputs: Sequence[Tensor], out: Tensor, bias: int = 2) -> LibraryCall:
    a, b = inputs[:2]
    if a.dtype != b.dtype:
        raise InputError("A and B differ in type")
    *batch, m, n = out.matrices
    count = math.prod(batch)
    slack = _WIDEST_FRACTAL - 1 if NZ in (a.format, b.format, out.format) else 0
    fits = []
    for trans_a, trans_b in product((0, 1), repeat=2):
        rows, k = a.matrices[-2:][:: -1 if trans_a else 1]
        depth, columns = b.matrices[-2:][:: -1 if trans_b else 1]
        gap = max(abs(rows - m), abs(depth - k), abs(columns - n))
        fits.append((gap, trans_a, trans_b, k))
    closest = [fit for fit in fits if fit[0] == min(fits)[0] <= slack]
    if not closest or max(math.prod(x.matrices[:-2]) for x in (a, b)) != count:
        raise InputError("the shapes cannot be multiplied")
    _, trans_a, trans_b, k = closest[0]
    if math.prod(b.matrices[:-2]) == 1 and not trans_a:  # one B for the batch: a taller A
        m, count = m * count, 1
    arguments: Arguments = {
        "op": "matmul" if count == 1 else "batch_matmul",
        "batch": count,
        "m": m,
        "n": n,
        "k": k,
        # A square operand hides its transpose.
        "trans_a": trans_a if len({fit[1] for fit in closest}) == 1 else None,
        "trans_b": trans_b if len({fit[2] for fit in closest}) == 1 else None,
        "bias": int(bool(inputs[bias].shape)),
        "b_format": "ND" if b.format != NZ else "NZ_all" if a.format == NZ else "NZ",
    }
    is_hidden = None in (arguments["trans_a"], arguments["trans_b"])
    return LibraryCall(arguments, (a, b), ("a square operand is not transposed",) * is_hidden)


def _quant_matmul(inputs: Sequence[Tensor], out: Tensor) -> LibraryCall:
    """The inputs are x1, x2, scale, offset, bias and the scale of each token."""
    scale = "channel+token" if inputs[5].shape else "channel" if inputs[2].size > 1 else "tensor"
    call = _matmul(inputs, out, bias=4)
    return call._replace(arguments=call.arguments | {"op": "quant_matmul", "scale": scale})


def _transposed_matmul(inputs: Sequence[Tensor], out: Tensor) -> LibraryCall:
    """The batch may be the middle axis of A and of the result."""
    batch = inputs[1].matrices[0]

    def batch_first(x: Tensor) -> Tensor:
        middle = len(x.shape) == 3 and x.shape[0] != batch
        return x._replace(shape=(x.shape[1], x.shape[0], x.shape[2])) if middle else x

    return _matmul([batch_first(inputs[0]), *inputs[1:]], batch_first(out))


def _binary(op: str, inputs: Sequence[Tensor], out: Tensor) -> LibraryCall:
    """The larger input comes first. That changes the values of sub and div, but not their time."""
    if not inputs[1].dtype:
        raise InputError("the second input is missing")
    a, b = sorted(inputs[:2], key=lambda x: -x.size)
    is_alike = a.size == b.size == out.size
    broadcast = "none" if is_alike else "scalar" if b.size == 1 else "tensor"
    if a.size != out.size and not (a.size < out.size <= a.size * b.size):
        raise InputError("the inputs do not broadcast to the result")
    arguments: Arguments = {
        "op": op,
        "dtype": a.dtype,
        "dtype_b": b.dtype,
        "shape": a.written,
        "shape_b": a.written if is_alike else b.written,
        "broadcast": broadcast,
    }
    return LibraryCall(arguments, (a, b))


def _with_scalar(op: str, inputs: Sequence[Tensor], out: Tensor) -> LibraryCall:
    """The scalar is an attribute."""
    return _binary(op, [inputs[0], inputs[0]._replace(shape=())], out)


def _unary(op: str, inputs: Sequence[Tensor], out: Tensor, assumed: str = "") -> LibraryCall:
    arguments: Arguments = {"op": op, "shape": inputs[0].written}
    return LibraryCall(arguments, (inputs[0],), (assumed,) if assumed else ())


def _power(inputs: Sequence[Tensor], out: Tensor) -> LibraryCall:
    if inputs[1].size > 1:
        raise InputError("the library has no power with a tensor of exponents")
    return _unary("square", inputs, out, "the exponent is 2")


def _copy(inputs: Sequence[Tensor], out: Tensor, assumed: str = "") -> LibraryCall:
    """A cast that changes nothing is a copy."""
    source = next((x for x in inputs if x.dtype == out.dtype), out)
    arguments = {"op": "cast", "shape": out.written} | _moved_as(out)
    return LibraryCall(arguments, (source,), (assumed,) if assumed else ())


def _broadcast(inputs: Sequence[Tensor], out: Tensor, fills: bool = False) -> LibraryCall:
    part = Tensor((), out.dtype, "ND") if fills else inputs[0]
    arguments = {"op": "broadcast_to", "shape": out.written, "shape_b": part.written}
    return LibraryCall(arguments | _moved_as(out), (part,))


def _moved_as(tensor: Tensor) -> Arguments:
    dtype = "uint8" if tensor.dtype in ("bool", "int1") else tensor.dtype
    return {"dtype": dtype, "out_dtype": dtype}


def _norm(op: str, gamma_index: int, inputs: Sequence[Tensor], out: Tensor) -> LibraryCall:
    """gamma may span several axes, which then count as one."""
    x, gamma = inputs[0], inputs[gamma_index]
    if gamma.shape and x.size % max(gamma.size, 1) == 0 and (gamma.size,) != x.shape[-1:]:
        x = x._replace(shape=(x.size // max(gamma.size, 1), gamma.size))
    return LibraryCall({"op": op, "shape": x.written}, tuple(inputs[: 1 + (op == "add_rms_norm")]))


_FUNCTIONS = "neg abs square sqrt rsqrt reciprocal exp log relu sigmoid silu gelu tanh sin cos"
_BY_TYPES: dict[str, Callable[[Sequence[Tensor], Tensor], LibraryCall]] = {
    "MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3": _matmul,
    "TransposeBatchMatMul": _transposed_matmul,
    "QuantBatchMatmulV3": _quant_matmul,
    "Add AddV2": partial(_binary, "add"),
    "Mul": partial(_binary, "mul"),
    "Sub": partial(_binary, "sub"),
    "Div RealDiv": partial(_binary, "div"),
    "Maximum": partial(_binary, "maximum"),
    "Minimum": partial(_binary, "minimum"),
    "Adds": partial(_with_scalar, "add"),
    "Muls": partial(_with_scalar, "mul"),
    "Pow Pows": _power,
    **{op: partial(_unary, op) for op in _FUNCTIONS.split()},
    "Swish": partial(_unary, "silu"),
    "GeluV2 FastGelu": partial(_unary, "gelu"),
    "TensorMove Identity": _copy,
    "Slice SliceD StridedSlice StridedSliceD Concat ConcatD ConcatV2 ConcatV2D": partial(
        _copy, assumed="a slice or a concatenation is as fast as a plain copy of its result"
    ),
    "BroadcastTo BroadcastToD Expand ExpandD": _broadcast,
    "Fill FillD Fills ZerosLike OnesLike": partial(_broadcast, fills=True),
    "Cast DtypeCast": partial(_unary, "cast"),
    "SwiGlu": partial(_unary, "swiglu"),
    "Softmax SoftmaxV2": partial(_unary, "softmax"),
    "DynamicQuant": partial(_unary, "dynamic_quant"),
    "RmsNorm": partial(_norm, "rms_norm", 1),
    "AddRmsNorm InplaceAddRmsNorm": partial(_norm, "add_rms_norm", 2),
    "LayerNorm LayerNormV3": partial(_norm, "layer_norm", 1),
    "LayerNormV4": partial(_norm, "layer_norm", 2),
}
_READERS = {column_key(x): reader for types, reader in _BY_TYPES.items() for x in types.split()}
_ATTENTION = {column_key(x): index for x, index in MASK_INDEX.items()}
