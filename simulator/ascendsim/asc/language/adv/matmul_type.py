"""The types of a Matmul object's operands, and its static tiling."""

from dataclasses import dataclass
from operator import index

from ascendsim.api.matmul import types
from ascendsim.api.matmul.config import LayoutMode, MatmulConfig
from ascendsim.api.tiling.spec import CubeFormat, Operand
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.adv.tiling import MatmulApiStaticTiling
from ascendsim.asc.language.core.enums import TPosition, member
from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import DataType


@dataclass(frozen=True)
class MatmulType:
    position: TPosition
    format: CubeFormat
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False  # pyasc lacks it


def _operand(given: object) -> Operand:
    if not isinstance(given, MatmulType) or not isinstance(given.dtype, DataType):
        message = f"expected a MatmulType with a data type such as asc.float16, not {given!r}"
        raise KernelError(Kind.USAGE, message)
    return types.matmul_type(
        current_core(),
        member(given.position, TPosition, "the position of a MatmulType"),
        member(given.format, CubeFormat, "the format of a MatmulType"),
        given.dtype,
        bool(given.is_trans),
        member(given.layout, LayoutMode, "the layout of a MatmulType"),
        bool(given.ib_share),
    )


def operands(
    a: MatmulType, b: MatmulType, c: MatmulType, bias: MatmulType | None
) -> types.Operands:
    given = _operand(a), _operand(b), _operand(c)
    return types.Operands(*given, Operand(c.dtype) if bias is None else _operand(bias))


def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    a_type: MatmulType,
    b_type: MatmulType,
    c_type: MatmulType,
    bias_type: MatmulType | None = None,
    l1_size: Int | None = None,
) -> MatmulApiStaticTiling:
    """The tiling for the shapes in the configuration. The rest is left to run time."""
    given = operands(a_type, b_type, c_type, bias_type)
    fields = types.get_matmul_api_tiling(current_core(), given, mm_cfg, index(l1_size or 0))
    return MatmulApiStaticTiling(mm_cfg, **fields)
