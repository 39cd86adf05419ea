"""The platform class and host tiling, for C++ host code."""

import warnings
from functools import cache

from ascendsim.api.tensor import Space
from ascendsim.api.tiling import platform, tiler
from ascendsim.api.tiling.platform import CoreMemType
from ascendsim.api.tiling.spec import FIELDS, TilingFields
from ascendsim.cpp.dialect import CPP
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import DataType
from ascendsim.session import KernelWarning, current_simulation
from ascendsim.soc import Soc

_TILERS = {"one core": tiler.Tiler, "multi-core": tiler.MultiCoreTiler, "batch": tiler.BatchTiler}
# By the numbers of matmul_tiling::DataType.
_TYPES = {
    0: "float32", 1: "float16", 2: "int8", 3: "int32", 4: "uint8", 27: "bfloat16", 29: "int4",
    33: "bfloat16", 35: "float8_e4m3fn", 36: "float8_e5m2",
}  # fmt: skip
_UNMODELLED_TYPES = {
    6: "int16", 7: "uint16", 8: "uint32", 9: "int64", 10: "uint64", 11: "double", 12: "bool",
    16: "complex64", 30: "uint1", 31: "int2", 32: "uint2", 34: "hifloat8", 37: "float4_e2m1",
    38: "float8_e8m0", 39: "float4_e1m2",
}  # fmt: skip
# By the numbers of matmul_tiling::TPosition.
_SPACES = [Space[x] for x in "GM L1 L0A L1 L0B L1 BIAS L0C UB UB UB UB L1 L1".split()]  # noqa: SIM905


def _chip() -> Soc:
    return current_simulation().chip


def architecture() -> int:
    return int(_chip().arch.partition("-")[0])


def cube_cores() -> int:
    return _chip().cores.cube


def vector_cores() -> int:
    return _chip().cores.with_vector_unit


def core_mem_size(memory: int) -> int:
    return platform.core_mem_size(_chip(), _memory(memory))


def core_mem_bandwidth(memory: int) -> int:
    return platform.core_mem_bandwidth(_chip(), _memory(memory))


def library_workspace_bytes() -> int:
    return platform.library_workspace_bytes(_chip())


def group_workspace_bytes() -> int:
    return platform.group_workspace_bytes(_chip())


def make_tiler(kind: str) -> tiler.Tiler:
    return _TILERS[kind](_chip(), always_as_vendor=True)


def set_operand(
    owner: tiler.Tiler, name: str, position: int, form: int, dtype: int, is_trans: bool
) -> int:
    if dtype not in _TYPES:
        given = _UNMODELLED_TYPES.get(dtype, f"the DataType with the number {dtype}")
        raise KernelError(Kind.UNSUPPORTED, f"a Matmul of {given} is not modelled")
    if position >= len(_SPACES):
        return tiler.FAILED
    return owner.set_operand(name, _SPACES[position], form, DataType(_TYPES[dtype]), is_trans)


def get_tiling(owner: tiler.Tiler, names: str, tiling: memoryview) -> int:
    """Programs often go on after a failure, so it also warns."""
    try:
        fields = owner.compute()
    except KernelError as error:
        message = f"GetTiling failed: {CPP.spell_message(error.finding.message)}"
        warnings.warn(message, KernelWarning, stacklevel=1)
        return tiler.FAILED
    words = tiling.cast("B").cast("i")
    for name, place in _places(names).items():
        words[place] = fields[name]
    return tiler.OK


def get_single_shape(owner: tiler.MultiCoreTiler) -> tuple[int, ...]:
    return _with_status(owner.get_single_shape())


def get_core_num(owner: tiler.MultiCoreTiler | tiler.BatchTiler) -> tuple[int, ...]:
    return _with_status(owner.get_core_num())


def read_tiling(names: str, tiling: memoryview | None) -> TilingFields | None:
    """A TCubeTiling, whose fields have these names in C++."""
    if tiling is None:
        return None
    words = tiling.cast("B").cast("i")
    return {name: words[place] for name, place in _places(names).items()}


@cache
def _places(names: str) -> dict[str, int]:
    theirs = names.lower().split()
    return {name: theirs.index(name.replace("_", "")) for name in FIELDS}


def _with_status(numbers: tuple[int, ...] | None) -> tuple[int, ...]:
    return (tiler.FAILED,) if numbers is None else (tiler.OK, *numbers)


def _memory(number: int) -> CoreMemType:
    if number not in tuple(CoreMemType):
        raise KernelError(Kind.USAGE, f"{number} is not the CoreMemType of any memory")
    return CoreMemType(number)
