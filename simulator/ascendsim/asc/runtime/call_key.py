"""The arguments of a subroutine call as a key, by which the core can recall the call."""

from collections.abc import Hashable, Iterable
from enum import Enum

from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.numerics.dtypes import DataType

_PLAIN = (int, float, str, Enum, DataType, type(None))


def key_of(values: Iterable[object]) -> Hashable | None:
    """None if one of them, such as a queue or a tensor in GM, lets the call have other effects."""
    keys: list[tuple[object, ...]] = []
    for value in values:
        if type(value) is Scalar:
            keys.append((value.dtype, value.value))
        elif type(value) is LocalTensor:
            keys.append((*vars(value).values(), (value.buffer or value).user_tag))
        elif isinstance(value, _PLAIN):
            keys.append((type(value), value))
        elif isinstance(value, tuple) and (inner := key_of(value)) is not None:
            keys.append((type(value), inner))
        else:
            return None
    return tuple(keys)
