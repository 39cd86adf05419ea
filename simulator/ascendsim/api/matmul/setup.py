"""The setters of a Matmul object, and the job that they add up to."""

from ascendsim.api.matmul import constraints, support
from ascendsim.api.matmul.items import Items
from ascendsim.api.matmul.job import Input, Job, OrgShape
from ascendsim.api.matmul.registry import Registry
from ascendsim.api.tiling.rules import broken_rules, check_tiling, check_whole_k
from ascendsim.api.tiling.spec import Operand, Spec, Tiling
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import hf32_mantissa_bits
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Pointer, Space, c0
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT4, INT8, UINT8, UINT64
from ascendsim.numerics.hf32 import Hf32
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc.support import has

_LONGEST_PITCH = 65535  # that the ND-to-NZ copy has room for


class Setup:
    """`version` goes up whenever a setter restarts the iteration."""

    def __init__(self, core: Core, spec: Spec):
        support.check_spec(spec, core.soc)
        self.spec = spec
        self.version = 0
        self._core = core
        self._tiling: Tiling | None = None
        self._org = OrgShape(0, 0, 0, 0, 0, 0)
        self._org_is_set = self._defers_bias = False
        self._after_org: str | None = None  # a call since the last iteration that follows it
        self._single = (0, 0, 0)
        self._inputs: dict[str, Input] = {}
        self._hf32: Hf32 | None = None
        self._scale: int | Pointer | None = None

    def init(self, tiling: Tiling, is_static: bool) -> None:
        """A static tiling allows a bias unless told otherwise, and needs room only to use one."""
        self._defers_bias = bool(
            is_static and tiling.is_bias and any(broken_rules(tiling, self.spec, self._core.soc))
        )
        if self._defers_bias:
            tiling = tiling._replace(is_bias=0)
        check_tiling(tiling, self.spec, self._core.soc)
        self._core.launch.state(Items).check(tiling)
        self._tiling = tiling
        self._org = OrgShape(tiling.m, tiling.n, tiling.k_a, tiling.k_b, tiling.n, tiling.m)
        self._single = tiling.single_core_m, tiling.single_core_n, tiling.single_core_k
        self._org_is_set, self._after_org = False, None
        if not tiling.is_bias:
            self.disable_bias()
        self.version += 1

    def set_org_shape(self, m: int, n: int, k_a: int, k_b: int, k_c: int) -> None:
        if self._after_org:
            raise KernelError(
                Kind.USAGE,
                f"set_org_shape (SetOrgShape) comes after {self._after_org}. Call it before "
                "set_tensor_a, set_tensor_b, set_bias and set_single_shape",
            )
        if min(m, n, k_a, k_b) < 1 or k_c < 0:
            message = (
                "every size of the org shape must be above 0, and org_kc may be 0 to mean org_n; "
            )
            raise KernelError(Kind.USAGE, f"{message}not {m, n, k_a, k_b, k_c}")
        self._org, self._org_is_set = OrgShape(m, n, k_a, k_b, k_c or n, m), True

    def set_single_shape(self, m: int, n: int, k: int) -> None:
        self.set_tail(m, n, k)
        self._after_org = "set_single_shape"

    def set_tail(self, m: int, n: int, k: int) -> None:
        """A size of -1 keeps its value."""
        if any(size < 1 and size != -1 for size in (m, n, k)):
            message = (
                f"every size of the single shape must be above 0, or -1 to keep it; not {(m, n, k)}"
            )
            raise KernelError(Kind.USAGE, message)
        pairs = zip(self._single, (m, n, k), strict=True)
        m, n, k = (old if new == -1 else new for old, new in pairs)
        self._single = m, n, k
        self.version += 1

    def set_tensor(self, name: str, tensor: Pointer | float, transpose: bool) -> None:
        """`name` is A or B. A number stands for a matrix full of it."""
        operand = self.spec.a if name == "A" else self.spec.b
        transpose ^= operand.column_major
        if transpose and not operand.transposed:
            message = f"{name} is passed as transposed, so its MatmulType needs is_trans=True"
            if operand.dtype.bits != 16:
                raise KernelError(Kind.USAGE, message)
            # Fractals of 16 bits are square, so L1 has the same room for both orientations.
            self._core.launch.warnings.add(Kind.USAGE, message, subject=name)
        if isinstance(tensor, Pointer):
            if operand.transposed and not transpose and operand.dtype.bits < 16:
                message = f"{name} is {operand.dtype} with is_trans=True, so it must be transposed"
                raise KernelError(Kind.USAGE, message)
            self._inputs[name] = Input(checked(name, operand, tensor), transpose)
        else:
            support.require(self._core.soc, "Matmul scalar input", f"scalar {name}")
            if operand.dtype not in (FLOAT16, FLOAT32):
                message = f"a scalar {name} must be float16 or float32, not {operand.dtype}"
                raise KernelError(Kind.UNSUPPORTED, message)
            self._inputs[name] = Input(Pointer(Space.L1, 0, operand.dtype, 0), constant=tensor)
        self._after_org = f"set_tensor_{name.lower()}"
        self.version += 1

    def set_bias(self, tensor: Pointer) -> None:
        support.check_bias(self.spec, self._core.soc)
        constraints.warn(self._core, constraints.of_bias(self.spec, self._core.soc))
        bias = Input(checked("the bias", self.spec.bias, tensor))
        if self._defers_bias:
            check_tiling(self.tiling._replace(is_bias=1), self.spec, self._core.soc)
        if not self.tiling.is_bias:
            message = "set_bias needs a tiling with is_bias = 1: call enable_bias(True) on the host"
            raise KernelError(Kind.TILING, message)
        self._inputs["bias"], self._after_org = bias, "set_bias"

    def disable_bias(self) -> None:
        self._inputs.pop("bias", None)

    def set_hf32(self, enable: bool, mode: int) -> None:
        if mode not in tuple(Hf32):
            raise KernelError(Kind.USAGE, f"the HF32 rounding mode must be 0 or 1, not {mode}")
        if enable:
            hf32_mantissa_bits(self._core.soc)
        self._hf32 = Hf32(mode) if enable and self.spec.a.dtype is FLOAT32 else None

    def set_scale(self, scale: int | Pointer) -> None:
        spec = self.spec
        if not spec.is_quantised:
            message = f"a Matmul of {spec.a.dtype} into {spec.c.dtype} takes no quantisation scale"
            raise KernelError(Kind.USAGE, message)
        if isinstance(scale, Pointer):
            if scale.space is not Space.GM or scale.dtype.bits != 64 or scale.dtype.is_float():
                message = "the quantisation vector must be a GlobalTensor of uint64 words"
                raise KernelError(Kind.USAGE, message)
            scale, self.spec = scale.as_type(UINT64), spec._replace(scales_by_column=True)
            check_tiling(self.tiling, self.spec, self._core.soc)
        self._scale = scale

    def forget(self) -> None:
        """Start the iteration afresh, and let nothing that L1 holds be used again."""
        self._inputs = {name: tensor.at(0) for name, tensor in self._inputs.items()}
        self._after_org = None
        self.version += 1

    @property
    def tiling(self) -> Tiling:
        if self._tiling is None:
            message = "the Matmul object has no tiling: pass one to register_matmul or init"
            raise KernelError(Kind.USAGE, message)
        return self._tiling

    def job(self) -> Job:
        """What an iteration that starts now computes."""
        spec, tiling, inputs = self.spec, self.tiling, self._inputs
        if "A" not in inputs or "B" not in inputs:
            raise KernelError(Kind.USAGE, "call set_tensor_a and set_tensor_b before iterating")
        if self._scale is None and spec.is_quantised:
            raise KernelError(
                Kind.USAGE,
                f"a Matmul of {spec.a.dtype} into {spec.c.dtype} needs a scale: call "
                "set_quant_scalar or set_quant_vector before iterating",
            )
        if not self._org_is_set and self._single[2] == tiling.single_core_k:
            check_whole_k(tiling)
        self._after_org = None
        tensors = inputs["A"], inputs["B"], inputs.get("bias")
        job = Job(spec, tiling, self._org, *self._single, *tensors, self._hf32, self._scale)
        if spec.a.space is not Space.GM or spec.b.space is not Space.GM:
            job = job._replace(org=self._local_pitches(job))
        if job.n % BLOCK_BYTES:
            constraints.warn(self._core, constraints.of_rows(job, self._core.soc))
        if spec.a.dtype is INT4 or max(job.org) > _LONGEST_PITCH:
            self._check_rows("A", spec.a, job.a_shape[1], job.a_pitch)
            self._check_rows("B", spec.b, job.b_shape[1], job.b_pitch)
        return job

    def for_output(self, job: Job) -> Job:
        """The pitch of C is read when a block is fetched, which may be after a new org shape."""
        org = self._org
        return job._replace(org=job.org._replace(c_row=org.c_row, c_rows=org.c_rows))

    def _check_rows(self, name: str, operand: Operand, length: int, pitch: int) -> None:
        if operand.is_nz:
            return
        if operand.dtype is INT4 and (length % 2 or pitch % 2):
            message = (
                f"an int4 {name} must have rows of whole bytes, not {length} of {pitch} elements"
            )
            raise KernelError(Kind.USAGE, message)
        can_copy = self.spec.long_rows or has(self._core.soc, "Matmul long rows")
        if pitch * min(operand.dtype.bits, 8) // 8 > _LONGEST_PITCH and not can_copy:
            self._core.launch.warnings.add(
                Kind.PORTABILITY,
                f"the rows of {name} are {pitch} elements long, and a device copies the wrong "
                f"elements if a row is longer than {_LONGEST_PITCH}. Give the MatmulConfig "
                "intrinsics_check=True",
                subject=name,
            )

    def _local_pitches(self, job: Job) -> OrgShape:
        """A local input has the single shape; but in L1, under MDL on the 950, the org shape."""
        spec, org = job.spec, job.org
        by_org = spec.template == "mdl" and has(self._core.soc, "Matmul L1 pitch by org shape")
        if spec.a.space is Space.L1 and by_org:
            self._check_l1_pitch("A", job.a, job.a_shape, org.k_a if job.a.transposed else org.m)
        elif spec.a.space is not Space.GM:
            m, k = self._local_sizes(spec.a, job.m, job.k, not job.a.transposed)
            org = org._replace(m=m, k_a=k)
        if spec.b.space is Space.L1 and by_org:
            self._check_l1_pitch("B", job.b, job.b_shape, org.n if job.b.transposed else org.k_b)
        elif spec.b.space is not Space.GM:
            n, k = self._local_sizes(spec.b, job.n, job.k, job.b.transposed)
            org = org._replace(n=n, k_b=k)
        return org

    def _local_sizes(self, operand: Operand, outer: int, k: int, k_major: bool) -> tuple[int, int]:
        if operand.is_nz or not has(self._core.soc, "Matmul aligned rows in UB"):
            return outer, k
        unit = c0(operand.dtype)
        return (outer, round_up(k, unit)) if k_major else (round_up(outer, unit), k)

    def _check_l1_pitch(self, name: str, tensor: Input, shape: tuple[int, int], rows: int) -> None:
        """Warn if the tiling's org shape cannot be that of the matrix in L1."""
        base, pitch = tensor.base, round_up(rows, FRACTAL_ROWS)
        groups = ceil_div(shape[1], c0(base.dtype))
        if self._org_is_set or tensor.constant is not None or groups == 1:
            return
        end = base.address + ((groups - 1) * pitch + shape[0]) * BLOCK_BYTES
        written = self._core.state(Registry).l1_pitches.get(base.limit, pitch)
        if written != pitch or pitch < shape[0] or end > base.limit:
            self._core.launch.warnings.add(
                Kind.STATE,
                f"under MDL on {self._core.soc.name}, {name} in L1 is read with the org shape, "
                f"which is still the tiling's and has {rows} rows. The tensor has another shape, "
                "so the wrong addresses are read. Call set_org_shape (SetOrgShape) with the shape "
                "in L1 first",
                subject=name,
            )


def checked(name: str, operand: Operand, tensor: Pointer) -> Pointer:
    """The tensor in the operand's type. Packed int4 may come as bytes."""
    if operand.dtype is INT4 and tensor.dtype in (INT8, UINT8):
        tensor = tensor.as_type(INT4)
    if (tensor.dtype, tensor.space) != (operand.dtype, operand.space):
        raise KernelError(
            Kind.USAGE,
            f"the MatmulType of {name} says {operand.dtype} in {operand.space.name}, but the "
            f"tensor is {tensor.dtype} in {tensor.space.name}",
        )
    return tensor
