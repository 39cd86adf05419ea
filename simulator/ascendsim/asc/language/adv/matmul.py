"""The Matmul object, with pyasc's signatures. `runtime/matmul` does the work."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from operator import index
from typing import NoReturn

from ascendsim.asc.language.adv.matmul_config import MatmulConfig
from ascendsim.asc.language.adv.tiling import TCubeTiling, read_tiling
from ascendsim.asc.language.core.cube_enums import CubeFormat, IterateOrder, LayoutMode
from ascendsim.asc.language.core.enums import TPosition
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import BaseTensor, GlobalAddress, pointer_of
from ascendsim.asc.language.fwk import TPipe
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import INT32, DataType
from ascendsim.runtime.buffers import local_space
from ascendsim.runtime.core import current_core
from ascendsim.runtime.matmul.object import MatmulObject
from ascendsim.runtime.matmul.spec import Operand, OrgShape, Spec, Tiling

__all__ = ["Matmul", "MatmulType", "register_matmul"]


@dataclass(frozen=True)
class MatmulType:
    position: TPosition
    format: CubeFormat
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE

    def operand(self) -> Operand:
        _refuse(layout=self.layout != LayoutMode.NONE)
        in_gm = self.position == TPosition.GM
        space = Space.GM if in_gm else local_space(self.position, current_core())
        return Operand(self.dtype, space, self.format == CubeFormat.NZ, bool(self.is_trans))


class MatmulIterator:
    """`with matmul.iterate() as i:` is a loop over base blocks; `jit` rewrites it into a `for`."""

    def __init__(self, matmul: MatmulObject, partial_sum: bool):
        self._matmul = matmul
        self._partial_sum = partial_sum

    def __iter__(self) -> Iterator[Scalar]:
        for i in count():
            if not self._matmul.iterate(self._partial_sum):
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
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
        matmul_policy: int = 0,
    ):
        _refuse(matmul_policy=matmul_policy)
        config = matmul_config or MatmulConfig()
        bias_operand = Operand(c.dtype) if bias is None else bias.operand()
        operands = a.operand(), b.operand(), c.operand(), bias_operand
        self._order = config.iterate_order
        self._object = MatmulObject(
            current_core(), Spec(*operands, config.template, config.en_unit_flag)
        )

    def init(self, tiling: TCubeTiling) -> None:
        self._object.init(self._tiling(tiling))

    def set_org_shape(
        self,
        org_m: Int,
        org_n: Int,
        org_ka: Int,
        org_kb: Int | None = None,
        org_kc: Int | None = None,
    ) -> None:
        k_b = org_ka if org_kb is None else org_kb
        self._object.set_org_shape(
            OrgShape(*map(index, (org_m, org_n, org_ka, k_b, org_kc or org_n)))
        )

    def set_single_shape(self, single_m: Int, single_n: Int, single_k: Int) -> None:
        self._object.set_single_shape(index(single_m), index(single_n), index(single_k))

    def set_tail(self, tail_m: Int = -1, tail_n: Int = -1, tail_k: Int = -1) -> None:
        self.set_single_shape(tail_m, tail_n, tail_k)

    def set_tensor_a(self, tensor: BaseTensor, transpose: object = False) -> None:
        self._object.set_tensor_a(pointer_of(tensor, "A"), bool(transpose))

    def set_tensor_b(self, tensor: BaseTensor, transpose: object = False) -> None:
        self._object.set_tensor_b(pointer_of(tensor, "B"), bool(transpose))

    def set_bias(self, tensor: BaseTensor) -> None:
        self._object.set_bias(pointer_of(tensor, "the bias"))

    def disable_bias(self) -> None:
        self._object.set_bias(None)

    def set_hf32(self, enable_hf32: object = False, trans_mode: Int = 0) -> None:
        self._object.set_hf32(bool(enable_hf32), index(trans_mode))

    def iterate(
        self, en_partial_sum: object = False, sync: bool = True, local_c_matrix: object = None
    ) -> MatmulIterator:
        _refuse(sync=not sync, local_c_matrix=local_c_matrix)
        return MatmulIterator(self._object, bool(en_partial_sum))

    def get_tensor_c(
        self,
        tensor: BaseTensor,
        en_atomic: Int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: BaseTensor | None = None,
    ) -> None:
        _refuse(en_atomic=en_atomic, sync=not sync, optional_tensor=optional_tensor)
        self._object.get_tensor_c(pointer_of(tensor, "C"), bool(en_sequential_write))

    def iterate_all(
        self,
        tensor: BaseTensor,
        en_atomic: Int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        _refuse(en_atomic=en_atomic, sync=not sync, en_sequential_write=en_sequential_write)
        _refuse(wait_iterate_all=wait_iterate_all, fake_msg=fake_msg)
        self._object.iterate_all(pointer_of(tensor, "C"))

    def end(self) -> None:
        self._object.end()

    def _tiling(self, tiling: TCubeTiling) -> Tiling:
        read = read_tiling(tiling)
        overrides = self._order != IterateOrder.UNDEF
        return read._replace(iterate_order=int(self._order)) if overrides else read


def register_matmul(
    pipe: TPipe, workspace: GlobalAddress, matmul: Matmul, tiling: TCubeTiling | None = None
) -> None:
    """In a mixed kernel, the cube core serves its vector cores from here on."""
    matmul._object.register(None if tiling is None else matmul._tiling(tiling))


def _refuse(**arguments: object) -> None:
    for name, is_used in arguments.items():
        if is_used:
            raise KernelError(
                Kind.UNSUPPORTED, f"this value of the Matmul's {name} is not modelled"
            )
