"""The Matmul object as kernels see it: one method for each of the manual's overloads."""

from collections import defaultdict
from operator import index
from typing import NoReturn

from ascendsim.api.fields import field, forbidden, located
from ascendsim.api.matmul import constraints
from ascendsim.api.matmul.batch import Batch
from ascendsim.api.matmul.config import (
    REFUSED_OPTIONS,
    UNTIMED_OPTIONS,
    IterateMode,
    IterateOrder,
    MatmulConfig,
    MatmulPolicy,
)
from ascendsim.api.matmul.object import Destination, MatmulObject, Waiting
from ascendsim.api.matmul.output import LocalWorkspace
from ascendsim.api.matmul.support import lacking, require
from ascendsim.api.matmul.types import Operands, get_matmul_api_tiling, make_spec
from ascendsim.api.signature import Bool, Int
from ascendsim.api.tiling.spec import TilingFields, read_fields
from ascendsim.core.core import BlockEnd, Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Region, Space
from ascendsim.soc import support

# In a static tiling these are upper bounds, so a tiling that comes at run time goes first.
_SHAPE_FIELDS = ("m", "n", "k_a", "k_b", "single_core_m", "single_core_n", "single_core_k")
_OPEN = -1  # a field of a static tiling that is left to run time


class Matmul:
    """A direct object, the manual's MatmulImpl, is called on the cube core even in a mixed
    kernel. Any other is called on the vector cores there."""

    def __init__(
        self,
        core: Core,
        operands: Operands,
        config: MatmulConfig,
        policy: MatmulPolicy = MatmulPolicy.MatmulPolicy,
        static: TilingFields | None = None,
        is_direct: bool = False,
    ):
        self._core, self._config, self._is_direct = core, config, is_direct
        self._static = {name: x for name, x in (static or {}).items() if x != _OPEN}
        self._batches: tuple[int, int] | None = None
        self._operands = operands
        self._matmuls_per_turn = 0  # of the last iterate_n_batch
        self._object = MatmulObject(core, make_spec(operands, config, policy))
        self._setup = self._object.setup
        self._policy, spec = policy, self._setup.spec
        self._has_clients = has_clients = core.launch.grid.is_mixed and not is_direct
        may_share = has_clients or config.enable_mix_dual_master
        constraints.warn(core, constraints.of_types(spec, core.soc, may_share))
        constraints.warn(core, constraints.of_options(config, policy, spec, core.soc, has_clients))
        for name in REFUSED_OPTIONS:
            if getattr(config, name):
                raise lacking(name, core.soc)
        untimed = [name for name in UNTIMED_OPTIONS if getattr(config, name)]
        if is_direct and config.enable_mix_dual_master:  # it sends no messages anyway
            untimed.remove("enable_mix_dual_master")
        if policy is MatmulPolicy.NBuffer33MatmulPolicy:
            untimed.append("NBuffer33MatmulPolicy")
        if config.do_ib_share_norm and operands.a.is_shared != operands.b.is_shared:
            untimed.append("IBShare")
        if untimed:
            names = " and ".join(untimed)
            message = f"the effect of {names} on time is not modelled; the values are right"
            core.launch.warnings.add(Kind.PORTABILITY, message, subject=names)

    @property
    def has_batch_num(self) -> bool:
        return self._batches is not None

    def register(self, tiling: TilingFields | None) -> None:
        """In a mixed kernel, the cube core serves its vector cores from here on. A direct object
        has no server, and it is the vector cores that go no further."""
        if self._is_direct and self._core.kind is CoreKind.VECTOR:
            raise BlockEnd
        if tiling is None and not self._static and min(self._config.shapes) > 0:
            self._static = {**get_matmul_api_tiling(self._core, self._operands, self._config)}
        if tiling is not None or "single_core_m" in self._static:
            self.init(tiling)
        self._object.register(self._is_direct)

    def init(self, tiling: TilingFields | None) -> None:
        if self._is_direct and self._core.kind is CoreKind.VECTOR:
            message = "with matmul_cube_only=True, use a Matmul object only under ascend_is_aic"
            raise KernelError(Kind.USAGE, message)
        read, layouts = read_fields(self._with_static(tiling))
        config = self._config
        for axis in "mnk":
            fixed, base = getattr(config, f"basic_{axis}"), getattr(read, f"base_{axis}")
            if fixed and fixed != base:
                message = f"the configuration has basic_{axis} = {fixed}, the tiling base_{axis} = "
                raise KernelError(Kind.TILING, f"{message}{base}; they must be equal")
        if config.iterate_order != IterateOrder.UNDEF:
            read = read._replace(iterate_order=int(config.iterate_order))
        self._setup.init(read, is_static="is_bias" in self._static)
        constraints.warn(self._core, constraints.of_tiling(config, self._policy, read))
        self._object.layouts, self._batches = layouts, None
        if self._is_direct:
            self._object.register(is_direct=True)

    def set_org_shape(self, m: Int, n: Int, k_a: Int, k_b: Int, k_c: Int = 0) -> None:
        self._enabled("enable_set_org_shape")
        sizes = (field("an org size", x, 2**31 - 1) for x in (m, n, k_a, k_b, k_c))
        self._setup.set_org_shape(*sizes)

    def set_single_shape(self, m: Int, n: Int, k: Int) -> None:
        self._setup.set_single_shape(index(m), index(n), index(k))

    def set_tail(self, m: Int, n: Int, k: Int) -> None:
        self._enabled("enable_set_tail")
        self._setup.set_tail(index(m), index(n), index(k))

    def set_tensor_a(self, tensor: Pointer | float, transpose: Bool = False) -> None:
        self._setup.set_tensor("A", tensor, bool(transpose))

    def set_tensor_b(self, tensor: Pointer | float, transpose: Bool = False) -> None:
        self._setup.set_tensor("B", tensor, bool(transpose))

    def set_bias(self, tensor: Pointer) -> None:
        self._enabled("enable_set_bias")
        self._setup.set_bias(tensor)

    def disable_bias(self) -> None:
        self._setup.disable_bias()

    def set_hf32(self, enable: Bool, trans_mode: Int) -> None:
        self._require("set_hf32")
        self._setup.set_hf32(bool(enable), index(trans_mode))

    def set_quant_scalar(self, word: int) -> None:
        self._enabled("enable_quant_vector")
        self._setup.set_scale(word % 2**64)

    def set_quant_vector(self, words: Pointer) -> None:
        self._enabled("enable_quant_vector")
        self._setup.set_scale(words)

    def set_workspace(self, workspace: Pointer) -> None:
        """The end of the tensor bounds the workspace, so its size is not needed."""
        self._require("set_workspace")
        self._object.workspace = located(workspace, "addr", Space.GM)

    def set_local_workspace(self, workspace: Pointer) -> None:
        self._core.state(LocalWorkspace).tensor = located(workspace, "the workspace", Space.UB)

    def set_sparse_index(self) -> NoReturn:
        raise KernelError(Kind.UNSUPPORTED, "4:2 sparsity is not modelled")

    def iterate(self, partial_sum: Bool, sync: Bool, l0c: Pointer | None = None) -> bool:
        self._iterates_by(IterateMode.ITERATE_MODE_NORMAL)
        spec = self._setup.spec
        if spec.a.is_shared and spec.b.is_shared and self._object.staging.link.is_client:
            raise KernelError(Kind.USAGE, "with IBShare for both A and B, use iterate_all")
        return self._object.iterate(bool(partial_sum), bool(sync), l0c)

    def get_tensor_c(
        self, c: Pointer, atomic: Int, sequential: Bool, sync: Bool, in_ub: Pointer | None = None
    ) -> None:
        """With `in_ub`, the block goes to both tensors."""
        self._enabled("enable_get_tensor_c")
        destinations = [Destination(c, index(atomic), bool(sequential))]
        if self._config.enable_mix_dual_master and self._has_clients:
            forbidden(self._core, "with enable_mix_dual_master, only iterate_all gives C")
        if in_ub is not None:
            located(c, "with an optional_tensor, the first tensor", Space.GM)
            located(in_ub, "optional_tensor", Space.UB)
            require(self._core.soc, "Matmul result in GM and UB", "result in GM and the UB at once")
            destinations.append(Destination(in_ub, 0, bool(sequential)))
        self._object.get_tensor_c(destinations, bool(sync))

    def get_tensor_c_in_workspace(self, atomic: Int) -> Pointer:
        """The next block of an asynchronous iterate."""
        self._enabled("enable_get_tensor_c")
        if atomic:
            raise KernelError(Kind.USAGE, "a block in the workspace takes no en_atomic")
        return _bounded(self._object.next_in_workspace())

    def async_get_tensor_c(self, c: Pointer) -> None:
        self._require("async_get_tensor_c")
        self._object.fetch(c)

    def wait_get_tensor_c(self) -> None:
        self._require("wait_get_tensor_c")
        self._object.wait_for_fetch()

    def get_offset_c(self) -> tuple[int, int, int, int, int]:
        """The latest block: its first element in a row-major C, its indices, and its size."""
        job, block = self._object.latest_block()
        rows, columns = job.extent(block)
        return rows.start * job.org.c_row + columns.start, *block[:2], len(rows), len(columns)

    def iterate_all(
        self, c: Pointer, atomic: Int, sequential: Bool, sync: Bool, joined: Bool, is_fake: Bool
    ) -> None:
        """A `joined` call is waited for by wait_iterate_all. A fake one only sends its message."""
        self._iterates_by(IterateMode.ITERATE_MODE_ALL)
        soc = self._core.soc
        if c.space is Space.UB and not support.has(soc, "Matmul iterate_all into the UB"):
            forbidden(self._core, f"iterate_all on {soc.title} writes only to GM")
        to = Destination(c, index(atomic), bool(sequential))
        self._object.iterate_all(None if is_fake else to, _waiting(sync, joined))

    def wait_iterate_all(self) -> None:
        self._require("wait_iterate_all")
        self._object.join("iterate_all")

    def set_batch_num(self, batch_a: Int, batch_b: Int) -> None:
        self._require("set_batch_num")
        if self._has_clients:
            forbidden(self._core, "set_batch_num is only for cube-only kernels")
        self._batches = index(batch_a), index(batch_b)

    def iterate_batch(
        self,
        c: Pointer,
        counts: tuple[Int, Int] | None,
        strides: tuple[Int, Int, Int],
        sequential: Bool,
        partial_sum: Bool,
        atomic: Int,
        sync: Bool,
        joined: Bool,
    ) -> None:
        """Without `counts` of A and B, those of set_batch_num hold, or else the tiling's."""
        self._require("iterate_batch")
        self._iterates_by(IterateMode.ITERATE_MODE_BATCH)
        if sequential and c.space is Space.GM:
            raise KernelError(Kind.USAGE, "iterate_batch into GM takes en_sequential_write=False")
        a, b, _ = self._object.layouts
        batch = self._batch(counts or self._batches or (a.matrices, b.matrices), strides)
        to = Destination(c, index(atomic))
        self._object.iterate_batch(to, batch, bool(partial_sum), _waiting(sync, joined))

    def iterate_n_batch(
        self,
        turns: Int,
        counts: tuple[Int, Int],
        strides: tuple[Int, Int, Int],
        sequential: Bool,
        sync: Bool,
        joined: Bool,
    ) -> None:
        self._require("iterate_n_batch")
        self._enabled("is_n_batch")
        self._iterates_by(IterateMode.ITERATE_MODE_N_BATCH)
        batch = self._batch(counts, strides)
        self._matmuls_per_turn = batch.matmuls
        self._object.iterate_n_batch(index(turns), batch, bool(sequential), _waiting(sync, joined))

    def get_batch_tensor_c(self, c: Pointer, batch_a: Int, batch_b: Int) -> None:
        self._check_turn(batch_a, batch_b)
        self._object.fetch(c)
        self._object.wait_for_fetch()

    def get_batch_in_workspace(self, batch_a: Int, batch_b: Int) -> Pointer:
        self._check_turn(batch_a, batch_b)
        return _bounded(self._object.next_in_workspace())

    def wait_iterate_batch(self) -> None:
        self._require("wait_iterate_batch")
        self._object.join("iterate_batch")

    def end(self) -> None:
        self._object.end()

    def _with_static(self, tiling: TilingFields | None) -> TilingFields:
        if tiling is None:
            if "single_core_m" not in self._static:
                message = "a Matmul object needs a tiling, unless its static tiling has all shapes"
                raise KernelError(Kind.USAGE, message)
            return defaultdict(int, self._static)
        if "single_core_m" not in self._static:
            return tiling
        return {**tiling, **self._static, **{name: tiling[name] for name in _SHAPE_FIELDS}}

    def _check_turn(self, batch_a: Int, batch_b: Int) -> None:
        self._require("get_batch_tensor_c")
        wanted, stored = max(index(batch_a), index(batch_b)), self._matmuls_per_turn
        if stored and wanted != stored:
            message = f"iterate_n_batch gives {stored} results at a time, not {wanted}"
            raise KernelError(Kind.USAGE, message)

    def _batch(self, counts: tuple[Int, Int], strides: tuple[Int, Int, Int]) -> Batch:
        a, b, stride_a, stride_b, stride_c = map(index, (*counts, *strides))
        if stride_c:
            raise KernelError(Kind.USAGE, "matrix_stride_c is reserved, and must be 0")
        return Batch(a, b, stride_a, stride_b, bool(self._config.is_bias_batch))

    def _require(self, call: str) -> None:
        support.require(self._core.soc, call)

    def _enabled(self, option: str) -> None:
        if not getattr(self._config, option):
            raise KernelError(Kind.USAGE, f"this call needs a MatmulConfig with {option}=True")

    def _iterates_by(self, mode: IterateMode) -> None:
        if not self._config.iterate_mode & mode:
            message = f"this call needs a MatmulConfig whose iterate_mode includes {mode.name}"
            raise KernelError(Kind.USAGE, message)


def _bounded(result: Region) -> Pointer:
    return result.base._replace(limit=result.end)


def _waiting(sync: Bool, joined: Bool) -> Waiting:
    if sync and joined:
        raise KernelError(Kind.USAGE, "wait_iterate_all and wait_iterate_batch need sync=False")
    return "now" if sync else "later" if joined else "never"
