"""Recovers an operator's arguments from the tensors that msprof lists for a launch.

The profile records no attributes. Transposes follow from the shapes, and norms and softmax are
taken to reduce the last axis.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple, TypeAlias

from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import lookup
from ascendsim.tools.tables import column_key

Arguments: TypeAlias = dict[str, object]
_ABSENT = ("", "UNDEFINED", "DT_UNDEFINED")
_NZ = "FRACTAL_NZ"
_WIDEST_FRACTAL = 32


class Tensor(NamedTuple):
    """An optional input that was left out has no `dtype`. A scalar has no sizes."""

    shape: tuple[int, ...]
    dtype: str
    format: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def written(self) -> str:
        return "x".join(map(str, self.shape)) or "1"

    @property
    def matrices(self) -> tuple[int, ...]:
        """As (..., rows, columns), which NZ stores as (..., columns/c0, rows/16, 16, c0)."""
        if self.format == _NZ and len(self.shape) >= 4:
            *batch, across, down, rows, columns = self.shape
            return (*batch, down * rows, across * columns)
        if len(self.shape) < 2 or self.format.startswith("FRACTAL_Z"):
            raise InputError(f"an operand of shape {self.written} in {self.format} is no matrix")
        return self.shape


def tensors(shapes: str, dtypes: str, formats: str) -> list[Tensor]:
    """From cells such as `2048,1024;512,1024`, `DT_BF16;DT_BF16` and `ND;ND`."""
    kinds, found = [name.strip().upper() for name in dtypes.split(";")], []
    layouts = [x.strip().upper().removeprefix("FORMAT_") for x in formats.split(";")]
    texts = shapes.split(";")
    for index, kind in enumerate(kinds):
        sizes = texts[index].strip("[]() \"'").split(",") if index < len(texts) else []
        if not all(size.strip().isdecimal() for size in sizes if size.strip()):
            raise InputError("the shapes are dynamic or cannot be read")
        shape = tuple(int(size[:30]) for size in sizes if size.strip())
        dtype = "" if kind in _ABSENT else str(lookup(kind) or kind.lower())
        found.append(Tensor(shape, dtype, layouts[index] if index < len(layouts) else "ND"))
    return found


def is_known(kernel_type: str) -> bool:
    return column_key(kernel_type) in _READERS


def call_of(kernel_type: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Arguments:
    """The cells of a row of cases."""
    if not inputs[0].dtype or not outputs[0].dtype:
        raise InputError("no shapes were recorded")
    if any(x.size == 0 for x in (inputs[0], outputs[0])):
        raise InputError("a tensor is empty")
    padded = [*inputs, *[Tensor((), "", "ND")] * 6]
    types = {"dtype": inputs[0].dtype, "out_dtype": outputs[0].dtype}
    return types | _READERS[column_key(kernel_type)](padded, outputs[0])


def _matmul(inputs: Sequence[Tensor], out: Tensor, bias: int = 2) -> Arguments:
    a, b = inputs[:2]
    if a.dtype != b.dtype:
        raise InputError("A and B differ in type")
    *batch, m, n = out.matrices
    count = math.prod(batch)
    slack = _WIDEST_FRACTAL - 1 if _NZ in (a.format, b.format, out.format) else 0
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
    return {
        "op": "matmul" if count == 1 else "batch_matmul",
        "batch": count,
        "m": m,
        "n": n,
        "k": k,
        # A square operand hides its transpose.
        "trans_a": trans_a if len({fit[1] for fit in closest}) == 1 else None,
        "trans_b": trans_b if len({fit[2] for fit in closest}) == 1 else None,
        "bias": int(bool(inputs[bias].shape)),
        "b_format": "ND" if b.format != _NZ else "NZ_all" if a.format == _NZ else "NZ",
    }


def _quant_matmul(inputs: Sequence[Tensor], out: Tensor) -> Arguments:
    """The inputs are x1, x2, scale, offset, bias and the scale of each token."""
    scale = "channel+token" if inputs[5].shape else "channel" if inputs[2].size > 1 else "tensor"
    return _matmul(inputs, out, bias=4) | {"op": "quant_matmul", "scale": scale}


def _transposed_matmul(inputs: Sequence[Tensor], out: Tensor) -> Arguments:
    """The batch may be the middle axis of A and of the result."""
    batch = inputs[1].matrices[0]

    def batch_first(x: Tensor) -> Tensor:
        middle = len(x.shape) == 3 and x.shape[0] != batch
        return x._replace(shape=(x.shape[1], x.shape[0], x.shape[2])) if middle else x

    return _matmul([batch_first(inputs[0]), *inputs[1:]], batch_first(out))


def _binary(op: str, inputs: Sequence[Tensor], out: Tensor) -> Arguments:
    if not inputs[1].dtype:
        raise InputError("the second input is missing")
    a, b = sorted(inputs[:2], key=lambda x: -x.size)
    if a.size != out.size:
        raise InputError("neither input has the size of the result")
    broadcast = "none" if b.size == a.size else "scalar" if b.size == 1 else "tensor"
    return {
        "op": op,
        "dtype": a.dtype,
        "dtype_b": b.dtype,
        "shape": a.written,
        "shape_b": a.written if broadcast == "none" else b.written,
        "broadcast": broadcast,
    }


def _unary(op: str, inputs: Sequence[Tensor], out: Tensor) -> Arguments:
    return {"op": op, "shape": inputs[0].written}


def _norm(op: str, gamma_index: int, inputs: Sequence[Tensor], out: Tensor) -> Arguments:
    """gamma may span several axes, which then count as one."""
    x, gamma = inputs[0], inputs[gamma_index]
    if gamma.shape and x.size % max(gamma.size, 1) == 0 and (gamma.size,) != x.shape[-1:]:
        x = x._replace(shape=(x.size // max(gamma.size, 1), gamma.size))
    return {"op": op, "shape": x.written}


_BY_TYPES: dict[str, Callable[[Sequence[Tensor], Tensor], Arguments]] = {
    "MatMul MatMulV2 MatMulV3 BatchMatMul BatchMatMulV2 BatchMatMulV3": _matmul,
    "TransposeBatchMatMul": _transposed_matmul,
    "QuantBatchMatmulV3": _quant_matmul,
    "Add AddV2": partial(_binary, "add"),
    "Mul": partial(_binary, "mul"),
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
