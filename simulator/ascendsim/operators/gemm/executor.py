"""Plans the kernels of one aclnnGemm, and runs them. Steps with nothing to do are left out.

T = beta C                 in C's type
P = op(A) op(B)            after making A and B dense, and casting them
S = T + alpha P            in the type that T and P promote to
out = S                    cast, and copied if out is a strided view
"""

from dataclasses import replace
from typing import NamedTuple

from ascendsim.api.tiling.search import TilingProblem
from ascendsim.api.tiling.spec import Operand, Spec
from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.arguments import Placeholder
from ascendsim.errors import Finding, Kind
from ascendsim.isa.operands import FRACTAL_ROWS
from ascendsim.kernels.library import scale_add
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.numerics.integers import round_up
from ascendsim.operators.call import Call
from ascendsim.operators.gemm.calls import scale_add_call, trans_data_call
from ascendsim.operators.gemm.matrix import Matrix
from ascendsim.operators.gemm.overflow import lost_values
from ascendsim.operators.gemm.rules import Gemm, promoted
from ascendsim.operators.matmul.call import Tensors, matmul_call
from ascendsim.operators.matmul.plan import make_plan
from ascendsim.operators.matmul.size import matmul_instructions
from ascendsim.session import current_simulation
from ascendsim.soc import Soc
from ascendsim.source import caller

_EPSILON = 2**-23  # a factor this near to 0 or 1 counts as that
_ALIGNMENT_BYTES = 512


class _Scratch(NamedTuple):
    """An intermediate's place in the workspace."""

    offset_bytes: int
    elements: int
    dtype: DataType

    def within(self, workspace: Array | None) -> Array | Placeholder:
        if workspace is None:
            return Placeholder((self.elements,), self.dtype)
        end = self.offset_bytes + self.elements * self.dtype.size_bytes
        return workspace[self.offset_bytes : end].view(self.dtype.numpy)


class Executor:
    def __init__(self, gemm: Gemm, soc: Soc):
        self.soc = soc
        self.workspace_bytes = 0
        self.instructions = 0  # of the matmul, which is the longest kernel
        self.has_run = False
        self._gemm = gemm
        self._calls: list[Call] = []
        if gemm.out.rows * gemm.out.columns and gemm.c.rows * gemm.c.columns:
            self._plan()

    def run(self, workspace: Array | None) -> None:
        """`workspace` is bytes, or None if only timing is simulated."""
        self.has_run = True
        simulation, gemm, loss = current_simulation(), self._gemm, None
        if self._calls and not simulation.settings.timing_only:
            loss = lost_values(gemm, adds_c=not _is_near(gemm.beta, 0))
        for call in self._calls:
            bound = (x.within(workspace) if isinstance(x, _Scratch) else x for x in call.arguments)
            call._replace(arguments=tuple(bound)).launch()
        if loss:
            simulation.add_warning(Finding(Kind.OVERFLOW, "warning", loss, (caller(),)))

    def _plan(self) -> None:
        gemm, out = self._gemm, self._gemm.out
        if gemm.a.columns == 0:
            addend = self._dense(gemm.c)
            self._finish(self._apply(scale_add.muls, [addend], addend.dtype, gemm.beta))
            return
        scales = not _is_near(gemm.alpha, 1)
        if _is_near(gemm.beta, 0):  # C is never read, so a NaN in it goes nowhere
            product = self._product(is_last=not scales)
            if scales:
                product = self._apply(
                    scale_add.muls, [product], product.dtype, gemm.alpha, is_last=True
                )
            self._finish(product)
            return
        addend = self._dense(gemm.c)
        if not _is_near(gemm.beta, 1):
            addend = self._apply(scale_add.muls, [addend], addend.dtype, gemm.beta)
        product = self._product(is_last=False)
        dtype = promoted(addend.dtype, product.dtype)
        terms = [
            self._cast(product, dtype),
            self._cast(addend, dtype).broadcast_to(out.rows, out.columns),
        ]
        kernel = scale_add.axpy if scales else scale_add.add
        self._finish(self._apply(kernel, terms, dtype, gemm.alpha, is_last=True))

    def _product(self, is_last: bool) -> Matrix:
        gemm, soc = self._gemm, self.soc
        precision, dtype = gemm.precision, promoted(gemm.a.dtype, gemm.b.dtype)
        (a, trans_a), (b, trans_b) = self._operand(gemm.a), self._operand(gemm.b)
        left, right = (Operand(precision.operands, transposed=x) for x in (trans_a, trans_b))
        spec = Spec(left, right, Operand(precision.product), Operand(precision.product))
        m, n, k = gemm.a.rows, gemm.b.columns, gemm.a.columns
        plan = make_plan(TilingProblem(m, n, k, spec, soc), soc.cores.cube, {})
        self.instructions = matmul_instructions(plan, soc, is_fused=False)
        is_direct = is_last and precision.product is dtype
        if soc.matmul is not None:
            result = self._place(m, n, precision.product, is_direct)
            # The vendor's library does K = 1 on the Vector unit, which has no HF32.
            hf32 = precision.hf32 and k > 1
            tensors = Tensors(a.storage, b.storage, result.storage)
            self._calls.append(matmul_call(plan, tensors, soc, hf32=hf32))
        else:
            a, b, nz = self._to_nz(a), self._to_nz(b), self._nz(m, n, precision.product)
            self._calls.append(matmul_call(plan, Tensors(a.storage, b.storage, nz.storage), soc))
            padded = round_up(n, FRACTAL_ROWS)
            result = replace(self._place(m, padded, precision.product, is_direct), columns=n)
            self._calls.append(trans_data_call(result, nz, False, soc))
        return self._cast(result, dtype, is_last)

    def _operand(self, matrix: Matrix) -> tuple[Matrix, bool]:
        """A dense matrix in the Cube's type, and whether it holds the operand transposed."""
        flipped = not matrix.is_dense and abs(matrix.row_step) < abs(matrix.column_step)
        stored = self._dense(matrix.transposed() if flipped else matrix)
        return self._cast(stored, self._gemm.precision.operands), flipped

    def _to_nz(self, matrix: Matrix) -> Matrix:
        pitch = round_up(matrix.columns, FRACTAL_ROWS)
        if pitch != matrix.columns:
            padded = replace(self._place(matrix.rows, pitch, matrix.dtype), columns=matrix.columns)
            self._calls.append(scale_add_call(scale_add.contiguous, padded, [matrix], self.soc))
            matrix = padded
        nz = self._nz(matrix.rows, pitch, matrix.dtype)
        self._calls.append(trans_data_call(replace(matrix, row_step=pitch), nz, True, self.soc))
        return nz

    def _finish(self, result: Matrix) -> None:
        out = self._gemm.out
        result = self._cast(result.broadcast_to(out.rows, out.columns), out.dtype, is_last=True)
        if result.storage is not out.storage:
            self._calls.append(scale_add_call(scale_add.view_copy, out, [result], self.soc))

    def _dense(self, matrix: Matrix) -> Matrix:
        if matrix.is_dense:
            return matrix
        return self._apply(scale_add.contiguous, [matrix], matrix.dtype)

    def _cast(self, matrix: Matrix, dtype: DataType, is_last: bool = False) -> Matrix:
        if matrix.dtype is dtype:
            return matrix
        return self._apply(scale_add.cast, [matrix], dtype, is_last=is_last)

    def _apply(
        self,
        kernel: JitFunction,
        inputs: list[Matrix],
        dtype: DataType,
        alpha: float = 1,
        is_last: bool = False,
    ) -> Matrix:
        # A ragged row's end is computed twice, so no kernel may write over what it reads.
        is_last = is_last and not any(matrix.overlaps(self._gemm.out) for matrix in inputs)
        result = self._place(inputs[0].rows, inputs[0].columns, dtype, is_last)
        self._calls.append(scale_add_call(kernel, result, inputs, self.soc, alpha))
        return result

    def _nz(self, rows: int, columns: int, dtype: DataType) -> Matrix:
        return self._place(round_up(rows, FRACTAL_ROWS), round_up(columns, FRACTAL_ROWS), dtype)

    def _place(self, rows: int, columns: int, dtype: DataType, is_last: bool = False) -> Matrix:
        """Where a result goes: straight into `out` if nothing is left to do with it."""
        gemm, out = self._gemm, self._gemm.out
        fits = out.is_dense and (out.rows, out.columns, out.dtype) == (rows, columns, dtype)
        if is_last and fits and not (out.overlaps(gemm.a) or out.overlaps(gemm.b)):
            return out
        scratch = _Scratch(self.workspace_bytes, rows * columns, dtype)
        self.workspace_bytes += round_up(rows * columns * dtype.size_bytes, _ALIGNMENT_BYTES)
        return Matrix(scratch, dtype, rows, columns, columns)


def _is_near(factor: float, value: int) -> bool:
    """A NaN is near nothing, so it is multiplied in like any other factor."""
    return abs(factor - value) <= _EPSILON
