"""The Matmul object, on the core that calls it: shapes, tensors, and the place in the iteration."""

from collections.abc import Iterator

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import hf32_mantissa_bits
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.hf32 import Hf32
from ascendsim.runtime.core import Core
from ascendsim.runtime.matmul.link import Link, Message
from ascendsim.runtime.matmul.lowering import Lowering
from ascendsim.runtime.matmul.output import Target
from ascendsim.runtime.matmul.rules import check_spec, check_tiling
from ascendsim.runtime.matmul.spec import Block, Input, Job, Operand, OrgShape, Spec, Tiling
from ascendsim.source import caller


class MatmulObject:
    def __init__(self, core: Core, spec: Spec):
        check_spec(spec, core.soc)
        self._core = core
        self._spec = spec
        self._link: Link | None = None
        self._tiling: Tiling | None = None
        self._org = OrgShape(0, 0, 0, 0, 0)
        self._single = (0, 0, 0)
        self._a: Input | None = None
        self._b: Input | None = None
        self._bias: Pointer | None = None
        self._hf32: Hf32 | None = None
        self._blocks: Iterator[Block] | None = None
        self._current: tuple[Job, Block] | None = None

    def register(self, tiling: Tiling | None) -> None:
        if tiling is not None:
            check_tiling(tiling, self._spec, self._core.soc)
        self._link = self._core.state(Link)
        if tiling is not None:
            self.init(tiling)

    def init(self, tiling: Tiling) -> None:
        check_tiling(tiling, self._spec, self._core.soc)
        self._tiling = tiling
        self._org = OrgShape(tiling.m, tiling.n, tiling.k_a, tiling.k_b, tiling.n)
        self._single = tiling.single_core_m, tiling.single_core_n, tiling.single_core_k
        self._blocks = None

    def set_org_shape(self, org: OrgShape) -> None:
        if min(org) < 1:
            raise KernelError(Kind.USAGE, f"every size of the org shape is above 0, not {org[:4]}")
        self._org = org

    def set_single_shape(self, m: int, n: int, k: int) -> None:
        """A size of -1 keeps its value."""
        if any(size < 1 and size != -1 for size in (m, n, k)):
            message = f"every size of the single shape is above 0, or -1 to keep it; not {m, n, k}"
            raise KernelError(Kind.USAGE, message)
        m, n, k = (
            old if new == -1 else new for old, new in zip(self._single, (m, n, k), strict=True)
        )
        self._single, self._blocks = (m, n, k), None

    def set_tensor_a(self, tensor: Pointer, transpose: bool) -> None:
        self._a = self._input("A", self._spec.a, tensor, transpose)

    def set_tensor_b(self, tensor: Pointer, transpose: bool) -> None:
        self._b = self._input("B", self._spec.b, tensor, transpose)

    def set_bias(self, tensor: Pointer | None) -> None:
        if tensor is not None:
            _check_operand("the bias", self._spec.bias, tensor)
            if self._tiling is None or not self._tiling.is_bias:
                message = (
                    "set_bias needs a tiling with is_bias = 1: call enable_bias(True) on the host"
                )
                raise KernelError(Kind.TILING, message)
        self._bias = tensor

    def set_hf32(self, enable: bool, mode: int) -> None:
        if mode not in tuple(Hf32):
            raise KernelError(Kind.USAGE, f"the HF32 rounding mode is 0 or 1, not {mode}")
        if enable:
            hf32_mantissa_bits(self._core.soc)
        self._hf32 = Hf32(mode) if enable and self._spec.a.dtype is FLOAT32 else None

    def iterate(self, partial_sum: bool) -> bool:
        """Compute the next base block into L0C. False if there is none."""
        link, job = self._ready()
        if partial_sum and (job.m > job.tiling.base_m or job.n > job.tiling.base_n):
            message = f"a partial sum needs a single shape of one base block, not {job.m} x {job.n}"
            raise KernelError(Kind.USAGE, message)
        if self._blocks is None:
            self._blocks = job.blocks()
        if (block := next(self._blocks, None)) is None:
            return False
        self._current, site = (job, block), caller()
        link.send(
            Message(job, lambda x: x.compute(job, block, partial_sum, site), site, holds=True)
        )
        return True

    def get_tensor_c(self, tensor: Pointer, sequential: bool) -> None:
        link, site = self._ready()[0], caller()
        _check_operand("C", self._spec.c, tensor)
        if self._current is None:
            raise KernelError(Kind.USAGE, "get_tensor_c has no block to fetch: call iterate first")
        (job, block), self._current = self._current, None
        with link.receiving(tensor, site) as base:
            target = Target(base, sequential)
            link.send(
                Message(job, lambda x: x.store(job, block, target, site), site, wants_reply=True)
            )

    def iterate_all(self, tensor: Pointer) -> None:
        (link, job), site = self._ready(), caller()
        _check_operand("C", self._spec.c, tensor)
        with link.receiving(tensor, site) as base:

            def all_blocks(lowering: Lowering) -> None:
                for block in job.blocks():
                    lowering.compute(job, block, False, site)
                    lowering.store(job, block, Target(base), site)

            link.send(Message(job, all_blocks, site, wants_reply=True))
        self._forget()

    def end(self) -> None:
        self._registered().send(Message(None, None, caller()))
        self._forget()

    def _forget(self) -> None:
        """Start the iteration afresh, and let nothing that L1 holds be used again."""
        self._blocks = self._current = None
        self._a = self._a and Input(self._a.base, self._a.transposed)
        self._b = self._b and Input(self._b.base, self._b.transposed)

    def _input(self, name: str, operand: Operand, tensor: Pointer, transpose: bool) -> Input:
        _check_operand(name, operand, tensor)
        if transpose and not operand.transposed:
            message = f"{name} is passed as transposed, so its MatmulType needs is_trans=True"
            raise KernelError(Kind.USAGE, message)
        self._blocks = None
        return Input(tensor, transpose)

    def _registered(self) -> Link:
        if self._link is None:
            raise KernelError(Kind.USAGE, "call register_matmul before using a Matmul object")
        return self._link

    def _ready(self) -> tuple[Link, Job]:
        link = self._registered()
        if self._tiling is None:
            message = "the Matmul object has no tiling: pass one to register_matmul or init"
            raise KernelError(Kind.USAGE, message)
        if self._a is None or self._b is None:
            raise KernelError(Kind.USAGE, "call set_tensor_a and set_tensor_b before iterating")
        job = Job(
            self._spec,
            self._tiling,
            self._org,
            *self._single,
            self._a,
            self._b,
            self._bias,
            self._hf32,
        )
        return link, job


def _check_operand(name: str, operand: Operand, tensor: Pointer) -> None:
    if (tensor.dtype, tensor.space) != (operand.dtype, operand.space):
        raise KernelError(
            Kind.USAGE,
            f"the MatmulType of {name} says {operand.dtype} in {operand.space.name}, but the "
            f"tensor is {tensor.dtype} in {tensor.space.name}",
        )
