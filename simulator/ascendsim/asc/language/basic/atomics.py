"""The atomic mode of copies to GM."""

from collections.abc import Callable, Mapping
from typing import Literal

from ascendsim.api.copy.atomics import AtomicMode
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import A2_AND_950, only_on
from ascendsim.asc.language.core.enums import AtomicDtype, AtomicOp, member
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Atomic
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT16, INT32, DataType
from ascendsim.soc.schema import Arch

__all__ = [
    "get_store_atomic_config",
    "set_atomic_add",
    "set_atomic_max",
    "set_atomic_min",
    "set_atomic_none",
    "set_atomic_type",
    "set_store_atomic_config",
]

_Types = Mapping[Arch, tuple[DataType, ...]]
_COMPARES: _Types = dict.fromkeys(A2_AND_950, (INT8, INT16, INT32, FLOAT16, BFLOAT16, FLOAT32))
_ADDS: _Types = {
    **_COMPARES,
    Arch.V3002: (INT16, INT32, FLOAT16, FLOAT32),
    Arch.V2002: (INT16, FLOAT16, FLOAT32),
    Arch.V1001: (FLOAT32,),
}


def _mode_for(call: str, dtype: DataType, types: _Types) -> AtomicMode:
    core = current_core()
    legal = types[core.soc.arch]
    if dtype not in legal:
        message = f"on {core.soc.title}, {call} takes {', '.join(map(str, legal))}; not {dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    core.operations += 1
    return core.state(AtomicMode)


def _setter(operation: Literal["add", "max", "min"], types: _Types) -> Callable[[DataType], None]:
    def switch_on(dtype: DataType) -> None:
        """Every later copy to GM is combined with what GM holds, until `set_atomic_none`."""
        _mode_for(switch_on.__name__, dtype, types).switch(Atomic(operation, dtype))

    switch_on.__name__ = switch_on.__qualname__ = f"set_atomic_{operation}"
    return only_on(types)(switch_on)


set_atomic_add = _setter("add", _ADDS)
set_atomic_max = _setter("max", _COMPARES)
set_atomic_min = _setter("min", _COMPARES)


def set_atomic_none() -> None:
    core = current_core()
    core.operations += 1
    core.state(AtomicMode).switch(None)


@only_on(_ADDS.keys() - {Arch.V1001})
def set_atomic_type(dtype: DataType) -> None:
    """Changes the type of the mode that is on. Switching a mode on names its type anew."""
    mode = _mode_for("set_atomic_type", dtype, _ADDS)
    if mode.current is not None:
        mode.switch(mode.current._replace(dtype=dtype))


class StoreAtomicConfig:
    """The register for the scalar unit's atomic stores. pyasc has no call that makes one."""

    def __init__(self, core: Core):
        self.fields = AtomicDtype.ATOMIC_NONE, AtomicOp.ATOMIC_SUM


@only_on(A2_AND_950 | {Arch.V3002})
def set_store_atomic_config(atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    core = current_core()
    core.operations += 1
    core.state(StoreAtomicConfig).fields = (
        member(atomic_type, AtomicDtype, "atomic_type"),
        member(atomic_op, AtomicOp, "atomic_op"),
    )


@only_on(A2_AND_950 | {Arch.V3002})
def get_store_atomic_config() -> tuple[Scalar, Scalar]:
    atomic_type, atomic_op = current_core().state(StoreAtomicConfig).fields
    return Scalar(int(atomic_type), INT16), Scalar(int(atomic_op), INT16)
