"""A batch as a list of single matmuls: where each finds its A, B, bias and C.

NORMAL and BNGS1S2 keep whole matrices one after another. In BSNGD and SBNGD a matrix is an S x D
slice of a larger tensor, so its neighbour starts one row length further along the same rows.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ascendsim.api.matmul import support
from ascendsim.api.matmul.job import Job, OrgShape, matrix_elements
from ascendsim.api.tiling.spec import Axes, Layouts, Operand, l0_bytes
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space, capacity_bytes
from ascendsim.numerics.dtypes import INT4
from ascendsim.numerics.integers import round_up
from ascendsim.soc import Soc


class Batch(NamedTuple):
    """The counts of one call, and the elements from matrix to matrix if not the layout's own."""

    a: int
    b: int
    stride_a: int = 0
    stride_b: int = 0
    bias_per_matmul: bool = True

    @property
    def matmuls(self) -> int:
        return max(self.a, self.b)


class BatchedMatmul(NamedTuple):
    """If it `adds`, it is one of several that are summed in C."""

    job: Job
    c_offset: int
    adds: bool


def check_batch(job: Job, layouts: Layouts, batch: Batch, soc: Soc) -> None:
    spec = job.spec
    if spec.a.layout == "NONE" or spec.a.layout != spec.b.layout:
        message = "a batch needs one LayoutMode other than NONE in the MatmulTypes of A and B"
        raise KernelError(Kind.USAGE, message)
    if spec.template != "norm" or spec.is_quantised or spec.a.dtype is INT4:
        message = "a batch needs the Norm template, and takes neither int4 nor quantised output"
        raise KernelError(Kind.UNSUPPORTED, message)
    if any(each.column_major for each in (spec.a, spec.b, spec.c)):
        raise KernelError(Kind.UNSUPPORTED, "a batch in the format COLUMN_MAJOR is not modelled")
    if min(batch.a, batch.b) < 1 or batch.matmuls % min(batch.a, batch.b):
        message = f"one batch count must be a multiple of the other, not {batch.a} and {batch.b}"
        raise KernelError(Kind.USAGE, message)
    for name, operand, axes in zip("abc", spec[:3], layouts, strict=True):
        if operand.layout in ("NONE", "NORMAL"):
            continue
        support.require(soc, "Matmul batch layouts", f"layout {operand.layout}")
        if min(axes) < 1:
            message = (
                f"the layout {operand.layout} needs its axes: call set_{name}_layout on the host"
            )
            raise KernelError(Kind.TILING, message)
        if _is_sliced(operand) and operand.is_nz:
            raise KernelError(Kind.USAGE, f"the layout {operand.layout} takes only the format ND")
    need = batch.a * l0_bytes(*job.a_shape, spec.a.dtype)
    need += batch.b * l0_bytes(*job.b_shape, spec.b.dtype)
    if spec.a.layout != "NORMAL" and need > (capacity := capacity_bytes(Space.L1, soc)):
        raise KernelError(
            Kind.TILING,
            f"a batch in the layout {spec.a.layout} must fit L1 whole, but {batch.a} matrices A "
            f"and {batch.b} B need {need} bytes, and {soc.name} has {capacity}",
        )


def result_elements(job: Job) -> int:
    """Of one matrix C without gaps."""
    if width := job.spec.c_group_width:
        return job.m * round_up(job.n, width)
    return job.m * job.spec.c.row_length(job.n)


def matmuls(job: Job, layouts: Layouts, batch: Batch, turn: int = 0) -> Iterator[BatchedMatmul]:
    """The matmuls of one batch; `turn` batches come before it."""
    spec = job.spec
    row_a = _row_length(spec.a, layouts.a, job.a_shape[1])
    row_b = _row_length(spec.b, layouts.b, job.b_shape[1])
    m, k_a = (row_a, job.k) if job.a.transposed else (job.m, row_a)
    n, k_b = (job.n, row_b) if job.b.transposed else (row_b, job.k)
    org = OrgShape(m, n, k_a, k_b, _row_length(spec.c, layouts.c, job.n), job.m)
    by_axes = spec.a.layout != "NORMAL"
    summed = max(layouts.a.g, layouts.b.g) if by_axes and layouts.c.g == 1 else 1
    size_a, size_b = matrix_elements(spec.a, *job.a_shape), matrix_elements(spec.b, *job.b_shape)
    # A matrix that serves several matmuls is one Input, so that it may stay in L1.
    matrix_a, matrix_b = cache(job.a.at), cache(job.b.at)

    for i in range(batch.matmuls):
        index_a = turn * batch.a + _member(i, batch.a, batch, layouts.a, layouts.b, by_axes)
        index_b = turn * batch.b + _member(i, batch.b, batch, layouts.b, layouts.a, by_axes)
        a = batch.stride_a * index_a or _offset(spec.a, layouts.a, index_a, job.a_shape[1], size_a)
        b = batch.stride_b * index_b or _offset(spec.b, layouts.b, index_b, job.b_shape[1], size_b)
        index_c, term = divmod(turn * batch.matmuls + i, summed)
        bias = None
        if job.bias is not None and term == 0:
            bias = job.bias.at(index_c * job.n * batch.bias_per_matmul)
        c = _offset(spec.c, layouts.c, index_c, spec.c.row_length(job.n), result_elements(job))
        own = job._replace(org=org, a=matrix_a(a), b=matrix_b(b), bias=bias)
        yield BatchedMatmul(own, c, summed > 1)


def _is_sliced(operand: Operand) -> bool:
    return operand.layout in ("BSNGD", "SBNGD") and operand.space is not Space.L1


def _row_length(operand: Operand, axes: Axes, columns: int) -> int:
    if not _is_sliced(operand):
        return columns
    heads = axes.n * axes.g if operand.layout == "BSNGD" else axes.matrices
    return heads * operand.row_length(axes.d)


def _offset(operand: Operand, axes: Axes, index: int, columns: int, elements: int) -> int:
    if not _is_sliced(operand):
        return index * elements
    outer, head = divmod(index, axes.n * axes.g) if operand.layout == "BSNGD" else (0, index)
    return outer * axes.s * _row_length(operand, axes, columns) + head * columns


def _member(matmul: int, count: int, batch: Batch, own: Axes, other: Axes, by_axes: bool) -> int:
    """Which of an operand's matrices a matmul takes. A shorter axis is broadcast."""
    if not by_axes or count == batch.matmuls or own.matrices == other.matrices:
        return matmul * count // batch.matmuls
    index, step = 0, 1
    for size, whole in ((own.g, other.g), (own.n, other.n), (own.b, other.b)):
        matmul, place = divmod(matmul, max(size, whole))
        index += place * size // max(size, whole) * step
        step *= size
    return index
