"""The bytes of a kernel's arguments, for a launch by name."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendsim.core.arguments import is_tensor
from ascendsim.cpp.addresses import DeviceMemory
from ascendsim.cpp.library import Parameter
from ascendsim.cpp.native import memory_at
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import UINT8, lookup
from ascendsim.numerics.rounding import element


def pack(
    kernel: str, parameters: Sequence[Parameter], values: Sequence[Any], device: DeviceMemory
) -> bytes:
    """From Python. Tensors, and structs that go by pointer, are put into `device`."""
    _check_count(kernel, parameters, values)
    pieces = []
    for parameter, value in zip(parameters, values, strict=True):
        if parameter.kind == "pointer":
            pieces.append(_address(parameter, value, device).to_bytes(8, "little"))
        else:
            pieces.append((_number if parameter.kind == "number" else _struct)(parameter, value))
    return b"".join(pieces)


def pack_from_stub(kernel: str, parameters: Sequence[Parameter], values: Sequence[Any]) -> bytes:
    """From C++, where a pointer is a number, and a struct may be given by its address."""
    _check_count(kernel, parameters, values)
    pieces = []
    for parameter, value in zip(parameters, values, strict=True):
        if parameter.kind == "pointer":
            pieces.append((value or 0).to_bytes(8, "little"))
        elif parameter.kind == "number":
            pieces.append(element(value, parameter.dtype).tobytes())
        else:
            pieces.append(
                _struct(
                    parameter,
                    memory_at(value, parameter.size_bytes)
                    if value and isinstance(value, int)
                    else value,
                )
            )
    return b"".join(pieces)


def _check_count(kernel: str, parameters: Sequence[Parameter], values: Sequence[Any]) -> None:
    if len(values) != len(parameters):
        names = ", ".join(each.name for each in parameters)
        message = f"`{kernel}({names})` takes {len(parameters)} arguments, not {len(values)}"
        raise KernelError(Kind.USAGE, message)


def _address(parameter: Parameter, value: Any, device: DeviceMemory) -> int:
    if value is None:
        return 0
    if (data := _bytes_of(value)) is not None:
        return device.add(parameter.name, np.frombuffer(bytearray(data), np.uint8))
    if not is_tensor(value):
        raise _mismatch(parameter, "an array, a tensor, a struct or None", value)
    if parameter.dtype not in (UINT8, given := lookup(value.dtype)) and given is not UINT8:
        message = f"argument {parameter.name} points to {parameter.dtype}, not to {value.dtype}"
        raise KernelError(Kind.USAGE, message)
    return device.add(parameter.name, value)


def _number(parameter: Parameter, value: Any) -> bytes:
    dtype, value = parameter.dtype, value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, int | float if dtype.is_float() else int):
        raise _mismatch(parameter, "a number" if dtype.is_float() else "an integer", value)
    if dtype.is_int() and not dtype.integer_range[0] <= int(value) <= dtype.integer_range[1]:
        raise KernelError(Kind.USAGE, f"argument {parameter.name} = {value} does not fit {dtype}")
    return element(value, dtype).tobytes()


def _struct(parameter: Parameter, value: Any) -> bytes:
    data = value.tobytes() if isinstance(value, np.ndarray) else _bytes_of(value)
    if data is None:
        raise _mismatch(parameter, "a struct, such as a ctypes.Structure or its bytes", value)
    if len(data) != parameter.size_bytes:
        message = f"argument {parameter.name} takes {parameter.size_bytes} bytes, not {len(data)}"
        raise KernelError(Kind.USAGE, message)
    return data


def _bytes_of(value: Any) -> bytes | None:
    """Of bytes, a ctypes or NumPy struct, or a struct of pyasc such as a TCubeTiling."""
    if isinstance(value, bytes | bytearray | memoryview | ctypes.Structure):
        return bytes(value)
    if isinstance(value, np.void | np.ndarray):
        return value.tobytes() if value.dtype.names else None
    packed: bytes | None = value.pack() if hasattr(value, "pack") else None
    return packed


def _mismatch(parameter: Parameter, wanted: str, value: object) -> KernelError:
    return KernelError(
        Kind.USAGE, f"argument {parameter.name} is {wanted}, not {type(value).__name__}"
    )
