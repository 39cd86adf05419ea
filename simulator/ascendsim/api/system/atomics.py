"""The atomic mode of copies to GM."""

from typing import Literal

from ascendsim.api.enums import AtomicDtype, AtomicOp
from ascendsim.api.signature import TypeT, declared
from ascendsim.core.core import Core
from ascendsim.core.registers.atomics import AtomicMode, StoreAtomicConfig
from ascendsim.isa.operands import Atomic
from ascendsim.numerics.dtypes import DataType
from ascendsim.soc import support


@declared("SetAtomicAdd")
def set_atomic_add(core: Core, *, dtype: TypeT) -> None:
    """Every later copy to GM is added to what GM holds, until `set_atomic_none`."""
    _switch_on(core, "add", dtype)


@declared("SetAtomicMax")
def set_atomic_max(core: Core, *, dtype: TypeT) -> None:
    _switch_on(core, "max", dtype)


@declared("SetAtomicMin")
def set_atomic_min(core: Core, *, dtype: TypeT) -> None:
    _switch_on(core, "min", dtype)


@declared("DisableDmaAtomic")
@declared("SetAtomicNone")
def set_atomic_none(core: Core) -> None:
    core.operations += 1
    core.state(AtomicMode).switch(None)


@declared("SetAtomicType")
def set_atomic_type(core: Core, *, dtype: TypeT) -> None:
    """Changes the type of the mode that is on. Switching a mode on names its type anew."""
    mode = _mode_for(core, "set_atomic_type", dtype)
    if mode.current is not None:
        mode.switch(mode.current._replace(dtype=dtype))


@declared("SetStoreAtomicConfig")
def set_store_atomic_config(core: Core, *, atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    support.require(core.soc, "set_store_atomic_config")
    core.operations += 1
    config = core.state(StoreAtomicConfig)
    config.atomic_type, config.atomic_op = int(atomic_type), int(atomic_op)


def get_store_atomic_config(core: Core) -> tuple[int, int]:
    support.require(core.soc, "get_store_atomic_config")
    config = core.state(StoreAtomicConfig)
    return config.atomic_type, config.atomic_op


def _switch_on(core: Core, operation: Literal["add", "max", "min"], dtype: DataType) -> None:
    _mode_for(core, f"set_atomic_{operation}", dtype).switch(Atomic(operation, dtype))


def _mode_for(core: Core, call: str, dtype: DataType) -> AtomicMode:
    support.require_types(core.soc, call, dtype)
    core.operations += 1
    return core.state(AtomicMode)
