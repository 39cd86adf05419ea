"""The Matmul object, with pyasc's signatures."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple, NoReturn

from ascendsim.api.matmul import interface
from ascendsim.api.matmul.config import MatmulConfig, MatmulPolicy
from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.adv.matmul_type import MatmulType, get_matmul_api_tiling, operands
from ascendsim.asc.language.adv.tiling import MatmulApiStaticTiling, TCubeTiling, fields_of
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
            "`with matmul.iterate()` becomes a loop only when it is written exactly like this, in "
            "an @asc.jit function whose source is in a file. `for i in matmul.iterate():` works "
            "anywhere",
        )

    def __exit__(self, *exception: object) -> None:
        """Never reached, but `with` asks for it."""


class Matmul(ApiObject):
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: int = 0,
    ):
        core, config, static = current_core(), matmul_config or MatmulConfig(), None
        if isinstance(config, MatmulApiStaticTiling):
            config, static = config.cfg, fields_of(config)
        if not isinstance(config, MatmulConfig):
            message = f"matmul_config must be a MatmulConfig, not {type(config).__name__}"
            raise KernelError(Kind.USAGE, message)
        policy = member(matmul_policy or 0, MatmulPolicy, "matmul_policy")
        is_direct = core.launch.kernel.matmul_cube_only and core.launch.grid.is_mixed
        types = operands(a, b, c, bias)
        self._made = interface.Matmul(core, types, config, policy, static, is_direct)

    @property
    def _object(self) -> interface.Matmul:
        """Every call goes through here, so that the core learns the caller's line."""
        current_core()
        return self._made

    def init(self, tiling: TCubeTiling) -> None:
        self._object.init(fields_of(tiling))

    def set_org_shape(
        self,
        org_m: Int,
        org_n: Int,
        org_ka: Int,
        org_kb: Int | None = None,
        org_kc: Int | None = None,
    ) -> None:
        k_b = org_ka if org_kb is None else org_kb
        self._object.set_org_shape(org_m, org_n, org_ka, k_b, org_kc or 0)

    def set_single_shape(self, single_m: Int, single_n: Int, single_k: Int) -> None:
        self._object.set_single_shape(single_m, single_n, single_k)

    def set_tail(self, tail_m: Int = -1, tail_n: Int = -1, tail_k: Int = -1) -> None:
        self._object.set_tail(tail_m, tail_n, tail_k)

    def set_tensor_a(
        self, tensor: object = None, transpose: object = False, *, scalar: Number | None = None
    ) -> None:
        self._object.set_tensor_a(_input(tensor, scalar, "A"), transpose)

    def set_tensor_b(
        self, tensor: object = None, transpose: object = False, *, scalar: Number | None = None
    ) -> None:
        self._object.set_tensor_b(_input(tensor, scalar, "B"), transpose)

    def set_bias(self, tensor: BaseTensor) -> None:
        self._object.set_bias(pointer_of(tensor, "the bias"))

    def disable_bias(self) -> None:
        self._object.disable_bias()

    def set_hf32(self, enable_hf32: object = False, trans_mode: Int = 0) -> None:
        self._object.set_hf32(enable_hf32, trans_mode)

    def set_quant_scalar(self, quant_scalar: Int) -> None:
        self._object.set_quant_scalar(int(data_value(quant_scalar)))

    def set_quant_vector(self, quant_vector: GlobalTensor) -> None:
        self._object.set_quant_vector(pointer_of(quant_vector, "quant_vector"))

    def set_workspace(self, addr: GlobalTensor | GlobalAddress, size: Int | None = None) -> None:
        is_address = isinstance(addr, GlobalAddress)
        self._object.set_workspace(addr.pointer if is_address else pointer_of(addr, "addr"))

    def set_local_workspace(self, tmp_buffer: LocalTensor) -> None:
        self._object.set_local_workspace(pointer_of(tmp_buffer, "tmp_buffer"))

    def iterate(
        self, en_partial_sum: object = False, sync: bool = True, local_c_matrix: object = None
    ) -> MatmulIterator:
        return MatmulIterator(self, en_partial_sum, sync, local_c_matrix)

    def iterate_once(
        self, en_partial_sum: object = False, sync: bool = True, local_c_matrix: object = None
    ) -> bool:
        """The manual's `Iterate`: compute the next base block, and say if there was one."""
        return self._object.iterate(
            en_partial_sum, sync, _optional(local_c_matrix, "local_c_matrix")
        )

    def get_tensor_c(
        self,
        tensor: BaseTensor | Int | None = None,
        en_atomic: Int = 0,
        en_sequential_write: object = False,
        sync: bool = True,
        optional_tensor: BaseTensor | None = None,
    ) -> GlobalTensor | None:
        """Without a tensor, gives the next block of an asynchronous iterate in the workspace."""
        if tensor is None or isinstance(tensor, int | Scalar):
            atomic = en_atomic if tensor is None else tensor
            return _tensor_over(self._object.get_tensor_c_in_workspace(atomic))
        c, in_ub = pointer_of(tensor, "C"), _optional(optional_tensor, "optional_tensor")
        self._object.get_tensor_c(c, en_atomic, en_sequential_write, sync, in_ub)
        return None

    def async_get_tensor_c(self, c: LocalTensor) -> None:
        self._object.async_get_tensor_c(pointer_of(c, "C"))

    def wait_get_tensor_c(self) -> None:
        self._object.wait_get_tensor_c()

    def get_offset_c(self) -> MatrixOffset:
        return MatrixOffset(*(Scalar(value, INT32) for value in self._object.get_offset_c()))

    def iterate_all(
        self,
        tensor: BaseTensor,
        en_atomic: Int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        options = en_atomic, en_sequential_write, sync, wait_iterate_all, fake_msg
        self._object.iterate_all(pointer_of(tensor, "C"), *options)

    def wait_iterate_all(self) -> None:
        self._object.wait_iterate_all()

    def set_batch_num(self, batch_a: Int, batch_b: Int) -> None:
        self._object.set_batch_num(batch_a, batch_b)

    def iterate_batch(self, tensor: BaseTensor, *args: Any, **kwargs: Any) -> None:
        """Has the arguments of `_counted_batch`, or in a cube-only kernel of `_preset_batch`."""
        first = args[0] if args else kwargs.get("batch_a", False)
        is_count = isinstance(first, int | Scalar) and not isinstance(first, bool)
        is_flag = isinstance(first, Scalar) and first.dtype.bits <= 8
        counted = is_count and not is_flag and (bool(first) or not self._made.has_batch_num)
        (self._counted_batch if counted else self._preset_batch)(tensor, *args, **kwargs)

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
        strides = matrix_stride_a, matrix_stride_b, matrix_stride_c
        options = en_sequential_write, sync, wait_iterate_batch
        self._object.iterate_n_batch(batch_loop, (batch_a, batch_b), strides, *options)

    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> GlobalTensor | None:
        """Has the arguments of `_next_batch`, of which the tensor may be left out."""
        if "tensor" in kwargs or (args and isinstance(args[0], BaseTensor)):
            return self._next_batch(*args, **kwargs)
        return self._next_batch(None, *args, **kwargs)

    get_batch_c = get_batch_tensor_c

    def wait_iterate_batch(self) -> None:
        self._object.wait_iterate_batch()

    def end(self) -> None:
        self._object.end()

    def set_sparse_index(self, *args: object, **kwargs: object) -> None:
        self._object.set_sparse_index()

    def set_self_define_data(self, *args: object, **kwargs: object) -> NoReturn:
        raise KernelError(Kind.UNSUPPORTED, "data for C++ callbacks is not modelled")

    set_user_def_info = set_self_define_data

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
        strides = matrix_stride_a, matrix_stride_b, matrix_stride_c
        options = en_sequential_write, en_partial_sum, en_atomic or 0, sync, wait_iterate_batch
        self._object.iterate_batch(pointer_of(tensor, "C"), (batch_a, batch_b), strides, *options)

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
        strides = matrix_stride_a, matrix_stride_b, matrix_stride_c
        options = en_sequential_write, en_partial_sum, en_atomic or 0, sync, False
        self._object.iterate_batch(pointer_of(tensor, "C"), None, strides, *options)

    def _next_batch(
        self,
        tensor: BaseTensor | None,
        batch_a: Int,
        batch_b: Int,
        en_sequential_write: object = False,
        sync: bool = False,
    ) -> GlobalTensor | None:
        if tensor is None:
            return _tensor_over(self._object.get_batch_in_workspace(batch_a, batch_b))
        self._object.get_batch_tensor_c(pointer_of(tensor, "C"), batch_a, batch_b)
        return None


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
    matmul._object.register(None if tiling is None else fields_of(tiling))
    if more:
        register_matmul(pipe, workspace, *more)


def _input(tensor: object, scalar: Number | None, name: str) -> Pointer | float:
    given = tensor if scalar is None else scalar
    return data_value(given) if isinstance(given, int | float | Scalar) else pointer_of(given, name)


def _optional(tensor: object, role: str) -> Pointer | None:
    return None if tensor is None else pointer_of(tensor, role)


def _tensor_over(pointer: Pointer) -> GlobalTensor:
    tensor, elements = GlobalTensor(), (pointer.limit - pointer.address) // pointer.dtype.size_bytes
    tensor.set_global_buffer(GlobalAddress(pointer), elements)
    return tensor
