"""The Matmul object, with pyasc's signatures. `runtime/matmul` does the work."""

from collections.abc import Iterator
from itertools import count
from operator import index
from typing import Any, NamedTuple, NoReturn

from ascendsim.api.matmul.batch import Batch
from ascendsim.api.matmul.object import Destination, MatmulObject, Waiting
from ascendsim.api.matmul.setup import Setup
from ascendsim.api.matmul.support import (
    SPLIT,
    WITH_ASYNC,
    WITH_BATCH,
    WITH_MATMUL,
    lacking,
    require,
)
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.adv.matmul_config import UNTIMED_OPTIONS, MatmulConfig
from ascendsim.asc.language.adv.matmul_type import MatmulType, get_matmul_api_tiling, make_spec
from ascendsim.asc.language.adv.tiling import (
    MatmulApiStaticTiling,
    TCubeTiling,
    read_layouts,
    read_tiling,
)
from ascendsim.asc.language.basic.call_forms import of_type
from ascendsim.asc.language.basic.cube_support import located, not_modelled
from ascendsim.asc.language.basic.fields import field, only_on
from ascendsim.asc.language.core.cube_enums import IterateMode, IterateOrder, MatmulPolicy
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import Int, Number, Scalar, data_value
from ascendsim.asc.language.core.tensor import (
    BaseTensor,
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    pointer_of,
)
from ascendsim.asc.language.fwk import TPipe
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Region, Space
from ascendsim.numerics.dtypes import INT32

__all__ = ["Matmul", "MatmulType", "MatrixOffset", "get_matmul_api_tiling", "register_matmul"]


class MatrixOffset(NamedTuple):
    """A base block: its first element in a row-major C, its indices, and its size."""

    offset: Scalar
    row: Scalar
    col: Scalar
    height: Scalar
    width: Scalar


class MatmulIterator:
    """`with matmul.iterate() as i:` is a loop over base blocks; `jit` rewrites it into a `for`."""

    def __init__(self, matmul: "Matmul", *arguments: Any):
        self._matmul = matmul
        self._arguments = arguments

    def __iter__(self) -> Iterator[Scalar]:
        for i in count():
            if not self._matmul.iterate_once(*self._arguments):
                return
            yield Scalar(i, INT32)

    def __enter__(self) -> NoReturn:
        raise KernelError(
            Kind.UNSUPPORTED,
            "`with matmul.iterate()` becomes a loop only when written just so, in an @asc.jit "
            "function whose source is in a file. `for i in matmul.iterate():` works anywhere",
        )

    def __exit__(self, *exception: object) -> None:
        """Never reached, but `with` asks for it."""


class Matmul(ApiObject):
    supported_on = WITH_MATMUL

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: int = 0,
    ):
        core, given = current_core(), matmul_config or MatmulConfig()
        self._static = given if isinstance(given, MatmulApiStaticTiling) else None
        config = self._static.cfg if self._static else of_type(given, MatmulConfig, "matmul_config")
        self._config, policy = config, member(matmul_policy or 0, MatmulPolicy, "matmul_policy")
        self._batches: tuple[int, int] | None = None
        self._products_per_turn = 0  # of the last iterate_n_batch
        self._made = MatmulObject(core, make_spec(a, b, c, bias, config, policy))
        if config.intra_block_part_sum:
            raise lacking("intra_block_part_sum", core.soc)
        untimed = [name for name in UNTIMED_OPTIONS if getattr(config, name)]
        if policy is MatmulPolicy.NBuffer33MatmulPolicy:
            untimed.append("NBuffer33MatmulPolicy")
        if untimed:
            names = " and ".join(untimed)
            message = f"the effect of {names} on time is not modelled; the values are right"
            core.launch.warnings.add(Kind.PORTABILITY, message, subject=names)

    @property
    def _object(self) -> MatmulObject:
        """Every call goes through here, so that the core learns the caller's line."""
        current_core()
        return self._made

    @property
    def _setup(self) -> Setup:
        return self._object.setup

    def init(self, tiling: TCubeTiling) -> None:
        read, config = read_tiling(tiling), self._config
        for axis in "mnk":
            fixed, base = getattr(config, f"basic_{axis}"), getattr(read, f"base_{axis}")
            if fixed and fixed != base:
                message = f"the configuration has basic_{axis} = {fixed}, the tiling base_{axis} = "
                raise KernelError(Kind.TILING, f"{message}{base}; they must be equal")
        if config.iterate_order != IterateOrder.UNDEF:
            read = read._replace(iterate_order=int(config.iterate_order))
        self._setup.init(read)
        self._object.layouts, self._batches = read_layouts(tiling), None

    @only_on(WITH_MATMUL)
    def set_org_shape(
        self,
        org_m: Int,
        org_n: Int,
        org_ka: Int,
        org_kb: Int | None = None,
        org_kc: Int | None = None,
    ) -> None:
        self._enabled("enable_set_org_shape")
        sizes = org_m, org_n, org_ka, org_ka if org_kb is None else org_kb, org_kc or 0
        self._setup.set_org_shape(*(field("an org size", x, 2**31 - 1) for x in sizes))

    def set_single_shape(self, single_m: Int, single_n: Int, single_k: Int) -> None:
        self._setup.set_single_shape(index(single_m), index(single_n), index(single_k))

    def set_tail(self, tail_m: Int = -1, tail_n: Int = -1, tail_k: Int = -1) -> None:
        self._enabled("enable_set_tail")
        self._setup.set_tail(index(tail_m), index(tail_n), index(tail_k))

    def set_tensor_a(
        self, tensor: object = None, transpose: object = False, *, scalar: Number | None = None
    ) -> None:
        self._setup.set_tensor("A", _input(tensor, scalar, "A"), bool(transpose))

    def set_tensor_b(
        self, tensor: object = None, transpose: object = False, *, scalar: Number | None = None
    ) -> None:
        self._setup.set_tensor("B", _input(tensor, scalar, "B"), bool(transpose))

    def set_bias(self, tensor: BaseTensor) -> None:
        self._enabled("enable_set_bias")
        self._setup.set_bias(pointer_of(tensor, "the bias"))

    def disable_bias(self) -> None:
        self._setup.disable_bias()

    @only_on(SPLIT)
    def set_hf32(self, enable_hf32: object = False, trans_mode: Int = 0) -> None:
        self._setup.set_hf32(bool(enable_hf32), index(trans_mode))

    def set_quant_scalar(self, quant_scalar: Int) -> None:
        self._enabled("enable_quant_vector")
        self._setup.set_scale(int(data_value(quant_scalar)) % 2**64)

    def set_quant_vector(self, quant_vector: GlobalTensor) -> None:
        self._enabled("enable_quant_vector")
        self._setup.set_scale(pointer_of(quant_vector, "quant_vector"))

    @only_on(WITH_ASYNC)
    def set_workspace(self, addr: GlobalTensor | GlobalAddress, size: Int | None = None) -> None:
        """The end of the tensor bounds the workspace, so `size` is not needed."""
        is_address = isinstance(addr, GlobalAddress)
        self._object.workspace = addr.pointer if is_address else located(addr, "addr", Space.GM)

    def iterate(
        self, en_partial_sum: object = False, sync: bool = True, local_c_matrix: object = None
    ) -> MatmulIterator:
        return MatmulIterator(self, en_partial_sum, sync, local_c_matrix)

    def iterate_once(
        self, en_partial_sum: object = False, sync: bool = True, local_c_matrix: object = None
    ) -> bool:
        """The manual's `Iterate`: compute the next base block, and say if there was one."""
        self._iterates_by(IterateMode.ITERATE_MODE_NORMAL)
        l0c = None if local_c_matrix is None else pointer_of(local_c_matrix, "local_c_matrix")
        return self._object.iterate(bool(en_partial_sum), bool(sync), l0c)

    def get_tensor_c(
        self,
        tensor: BaseTensor | Int | None = None,
        en_atomic: Int = 0,
        en_sequential_write: object = False,
        sync: bool = True,
        optional_tensor: BaseTensor | None = None,
    ) -> GlobalTensor | None:
        """Without a tensor, gives the next block of an asynchronous iterate in the workspace."""
        self._enabled("enable_get_tensor_c")
        if tensor is None or isinstance(tensor, int | Scalar):
            if tensor or (tensor is None and en_atomic):
                raise KernelError(Kind.USAGE, "a block in the workspace takes no en_atomic")
            return _tensor_over(self._object.next_in_workspace())
        sequential = bool(en_sequential_write)
        destinations = [Destination(pointer_of(tensor, "C"), index(en_atomic), sequential)]
        if optional_tensor is not None:
            located(tensor, "with an optional_tensor, the first tensor", Space.GM)
            second = located(optional_tensor, "optional_tensor", Space.UB)
            require(WITH_BATCH, "result in GM and the UB at once", current_core().soc)
            destinations.append(Destination(second, 0, sequential))
        self._object.get_tensor_c(destinations, bool(sync))
        return None

    @only_on(SPLIT)
    def async_get_tensor_c(self, c: LocalTensor) -> None:
        self._object.fetch(pointer_of(c, "C"))

    @only_on(SPLIT)
    def wait_get_tensor_c(self) -> None:
        self._object.wait_for_fetch()

    def get_offset_c(self) -> MatrixOffset:
        job, block = self._object.latest_block()
        rows, columns = job.extent(block)
        values = rows.start * job.org.c_row + columns.start, *block[:2], len(rows), len(columns)
        return MatrixOffset(*(Scalar(value, INT32) for value in values))

    def iterate_all(
        self,
        tensor: BaseTensor,
        en_atomic: Int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        self._iterates_by(IterateMode.ITERATE_MODE_ALL)
        to = Destination(pointer_of(tensor, "C"), index(en_atomic), bool(en_sequential_write))
        self._object.iterate_all(None if fake_msg else to, _waiting(sync, wait_iterate_all))

    @only_on(WITH_ASYNC)
    def wait_iterate_all(self) -> None:
        self._object.join("iterate_all")

    @only_on(WITH_BATCH)
    def set_batch_num(self, batch_a: Int, batch_b: Int) -> None:
        self._batches = index(batch_a), index(batch_b)

    @only_on(WITH_BATCH)
    def iterate_batch(self, tensor: BaseTensor, *args: Any, **kwargs: Any) -> None:
        """Has the arguments of `_counted_batch`, or in a cube-only kernel of `_preset_batch`."""
        first = args[0] if args else kwargs.get("batch_a", False)
        is_count = isinstance(first, int | Scalar) and not isinstance(first, bool)
        is_flag = isinstance(first, Scalar) and first.dtype.bits <= 8
        counted = is_count and not is_flag and (bool(first) or self._batches is None)
        (self._counted_batch if counted else self._preset_batch)(tensor, *args, **kwargs)

    @only_on(SPLIT)
    def iterate_n_batch(
        self,
        batch_loop: Int,
        batch_a: Int,
        batch_b: Int,
        en_sequential_write: object,
        matrix_stride_a: Int = 0,
        matrix_stride_b: Int = 0,
        matrix_stride_c: Int = 0,
        sync: bool = True,
        wait_iterate_batch: object = False,
    ) -> None:
        self._enabled("is_n_batch")
        self._iterates_by(IterateMode.ITERATE_MODE_N_BATCH)
        batch = self._batch(batch_a, batch_b, matrix_stride_a, matrix_stride_b, matrix_stride_c)
        self._products_per_turn = batch.products
        waiting = _waiting(sync, wait_iterate_batch)
        self._object.iterate_n_batch(index(batch_loop), batch, bool(en_sequential_write), waiting)

    @only_on(SPLIT)
    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor | None:
        """Has the arguments of `_next_batch`, of which the tensor may be left out."""
        if "tensor" in kwargs or (args and isinstance(args[0], BaseTensor)):
            return self._next_batch(*args, **kwargs)
        return self._next_batch(None, *args, **kwargs)

    get_batch_c = get_batch_tensor_c

    @only_on(SPLIT)
    def wait_iterate_batch(self) -> None:
        self._object.join("iterate_batch")

    def end(self) -> None:
        self._object.end()

    set_sparse_index = not_modelled("4:2 sparsity")
    set_self_define_data = set_user_def_info = not_modelled("data for C++ callbacks")

    def _counted_batch(
        self,
        tensor: BaseTensor,
        batch_a: Int,
        batch_b: Int,
        en_sequential_write: object,
        matrix_stride_a: Int = 0,
        matrix_stride_b: Int = 0,
        matrix_stride_c: Int = 0,
        en_partial_sum: object = False,
        en_atomic: Int | None = 0,
        sync: bool = True,
        wait_iterate_batch: object = None,
    ) -> None:
        self._iterates_by(IterateMode.ITERATE_MODE_BATCH)
        to = Destination(pointer_of(tensor, "C"), index(en_atomic or 0))
        if en_sequential_write and to.tensor.space is Space.GM:
            raise KernelError(Kind.USAGE, "iterate_batch into GM takes en_sequential_write=False")
        batch = self._batch(batch_a, batch_b, matrix_stride_a, matrix_stride_b, matrix_stride_c)
        waiting = _waiting(sync, wait_iterate_batch)
        self._object.iterate_batch(to, batch, bool(en_partial_sum), waiting)

    def _preset_batch(
        self,
        tensor: BaseTensor,
        en_partial_sum: object,
        en_atomic: Int,
        en_sequential_write: object,
        matrix_stride_a: Int = 0,
        matrix_stride_b: Int = 0,
        matrix_stride_c: Int = 0,
        sync: bool = True,
    ) -> None:
        a, b, _ = self._object.layouts
        counts = self._batches or (a.matrices, b.matrices)
        options = matrix_stride_a, matrix_stride_b, matrix_stride_c, en_partial_sum, en_atomic, sync
        self._counted_batch(tensor, counts[0], counts[1], en_sequential_write, *options)

    def _next_batch(
        self,
        tensor: BaseTensor | None,
        batch_a: Int,
        batch_b: Int,
        en_sequential_write: object = False,
        sync: bool = False,
    ) -> GlobalTensor | None:
        wanted, stored = max(index(batch_a), index(batch_b)), self._products_per_turn
        if stored and wanted != stored:
            message = f"iterate_n_batch gives {stored} products at a time, not {wanted}"
            raise KernelError(Kind.USAGE, message)
        if tensor is None:
            return _tensor_over(self._object.next_in_workspace())
        self._object.fetch(pointer_of(tensor, "C"))
        self._object.wait_for_fetch()
        return None

    def _batch(self, a: Int, b: Int, stride_a: Int, stride_b: Int, stride_c: Int) -> Batch:
        if stride_c:
            raise KernelError(Kind.USAGE, "matrix_stride_c is reserved, and must be 0")
        strides = index(stride_a), index(stride_b)
        return Batch(index(a), index(b), *strides, bool(self._config.is_bias_batch))

    def _enabled(self, option: str) -> None:
        if not getattr(self._config, option):
            raise KernelError(Kind.USAGE, f"this call needs a MatmulConfig with {option}=True")

    def _iterates_by(self, mode: IterateMode) -> None:
        if not self._config.iterate_mode & mode:
            message = f"this call needs a MatmulConfig whose iterate_mode includes {mode.name}"
            raise KernelError(Kind.USAGE, message)


@only_on(WITH_MATMUL)
def register_matmul(
    pipe: TPipe,
    workspace: GlobalAddress,
    matmul: Matmul,
    tiling: TCubeTiling | None = None,
    *more: Any,
) -> None:
    """In a mixed kernel, the cube core serves its vector cores from here on. As in the manual,
    more objects may follow, each with its tiling."""
    if not isinstance(matmul, Matmul):
        raise KernelError(Kind.USAGE, f"expected a Matmul object, not {type(matmul).__name__}")
    static = matmul._static
    if tiling is None and static is not None and static.single_core_m > 0:
        tiling = static
    if tiling is not None:
        matmul.init(tiling)
    matmul._object.register()
    if more:
        register_matmul(pipe, workspace, *more)


def _input(tensor: object, scalar: Number | None, name: str) -> Pointer | float:
    given = tensor if scalar is None else scalar
    return data_value(given) if isinstance(given, int | float | Scalar) else pointer_of(given, name)


def _waiting(sync: object, joined: object) -> Waiting:
    if sync and joined:
        raise KernelError(Kind.USAGE, "wait_iterate_all and wait_iterate_batch need sync=False")
    return "now" if sync else "later" if joined else "never"


def _tensor_over(region: Region) -> GlobalTensor:
    tensor, base = GlobalTensor(), region.base
    tensor.set_global_buffer(GlobalAddress(base), region.size_bytes // base.dtype.size_bytes)
    return tensor
