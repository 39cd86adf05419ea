"""Makes the Matmul object of a C++ kernel from its template arguments."""

from collections.abc import Iterable
from typing import Any

from ascendsim.api.matmul.config import LayoutMode, MatmulConfig, MatmulPolicy
from ascendsim.api.matmul.interface import Matmul
from ascendsim.api.matmul.types import Operands, matmul_type
from ascendsim.api.memory.buffers import TPosition
from ascendsim.api.tiling.spec import CubeFormat, Operand
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.cpp.tiling import read_tiling
from ascendsim.numerics.dtypes import DataType

# C++ numbers them otherwise than pyasc does.
_LAYOUTS = tuple(LayoutMode[name] for name in ("NONE", "BSNGD", "SBNGD", "BNGS1S2", "NORMAL"))


def make(
    core: Core,
    types: Iterable[tuple[Any, ...]],
    options: Iterable[tuple[str, Any]],
    policy: int,
    is_direct: bool,
    names: str,
    static: memoryview | None,
) -> Matmul | None:
    if is_direct and lacks_cube(core):
        return None
    operands = Operands(*(_operand(core, *each) for each in types))
    config, fields = MatmulConfig(**dict(options)), read_tiling(names, static)
    return Matmul(core, operands, config, MatmulPolicy(policy), fields, is_direct)


def lacks_cube(core: Core) -> bool:
    return core.id.kind is CoreKind.VECTOR


def register(matmul: Matmul, names: str, tiling: memoryview | None) -> None:
    matmul.register(read_tiling(names, tiling))


def init(matmul: Matmul, names: str, tiling: memoryview | None) -> None:
    matmul.init(read_tiling(names, tiling))


def _operand(
    core: Core, position: int, form: int, dtype: DataType, is_trans: bool, layout: int, shared: bool
) -> Operand:
    place = TPosition(position), CubeFormat(form)
    return matmul_type(core, *place, dtype, is_trans, _LAYOUTS[layout], shared)
