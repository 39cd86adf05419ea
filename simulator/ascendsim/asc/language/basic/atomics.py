"""The atomic mode of copies to GM."""

from ascendsim.api.system import atomics
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import AtomicDtype, AtomicOp, member
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.asc.language.core.tensor import data_type
from ascendsim.numerics.dtypes import INT16, DataType

__all__ = [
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
