"""The atomic mode of copies to GM, and the scalar unit's atomic accesses."""

from collections.abc import Callable

from ascendsim.api.system import atomics, uncached
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.system import address_of
from ascendsim.asc.language.core.enums import AtomicDtype, AtomicOp, member
from ascendsim.asc.language.core.scalar import Number, Scalar, run_time
from ascendsim.asc.language.core.tensor import GlobalAddress, data_type
from ascendsim.numerics.dtypes import INT16, DataType

__all__ = [
    "atomic_add",
    "atomic_cas",
    "atomic_exch",
    "atomic_max",
    "atomic_min",
    "get_store_atomic_config",
    "set_atomic_add",
    "set_atomic_max",
    "set_atomic_min",
    "set_atomic_none",
    "set_atomic_type",
    "set_store_atomic_config",
]


def set_atomic_add(dtype: DataType) -> None:
    atomics.set_atomic_add(current_core(), dtype=data_type(dtype))


def set_atomic_max(dtype: DataType) -> None:
    atomics.set_atomic_max(current_core(), dtype=data_type(dtype))


def set_atomic_min(dtype: DataType) -> None:
    atomics.set_atomic_min(current_core(), dtype=data_type(dtype))


def set_atomic_none() -> None:
    atomics.set_atomic_none(current_core())


def set_atomic_type(dtype: DataType) -> None:
    atomics.set_atomic_type(current_core(), dtype=data_type(dtype))


def set_store_atomic_config(atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    atomics.set_store_atomic_config(
        current_core(),
        atomic_type=member(atomic_type, AtomicDtype, "atomic_type"),
        atomic_op=member(atomic_op, AtomicOp, "atomic_op"),
    )


def get_store_atomic_config() -> tuple[Scalar, Scalar]:
    atomic_type, atomic_op = atomics.get_store_atomic_config(current_core())
    return Scalar(atomic_type, INT16), Scalar(atomic_op, INT16)


def atomic_add(address: GlobalAddress, value: Number) -> Scalar:
    return _update(uncached.atomic_add, address, value)


def atomic_max(address: GlobalAddress, value: Number) -> Scalar:
    return _update(uncached.atomic_max, address, value)


def atomic_min(address: GlobalAddress, value: Number) -> Scalar:
    return _update(uncached.atomic_min, address, value)


def atomic_exch(address: GlobalAddress, value: Number) -> Scalar:
    return _update(uncached.atomic_exch, address, value)


def atomic_cas(address: GlobalAddress, value1: Number, value2: Number) -> Scalar:
    return _update(uncached.atomic_cas, address, value1, value2)


def _update(call: Callable[..., float | None], address: GlobalAddress, *values: Number) -> Scalar:
    core, word = current_core(), address_of(address, "address")
    operands = (run_time(value, word.dtype).as_data() for value in values)
    return Scalar(call(core, word, *operands), word.dtype)
