"""Output from inside a kernel, and the hardware's watchpoints."""

from typing import NoReturn

from ascendsim.api.debug import dumps, printing, traps
from ascendsim.api.debug.traps import CheckLocalMemoryIAParam
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Int, run_time
from ascendsim.asc.language.core.shapes import ShapeInfo
from ascendsim.asc.language.core.tensor import BaseTensor, GlobalAddress, pointer_of

__all__ = [
    "CheckLocalMemoryIAParam",
    "check_local_memory_ia",
    "dump_acc_chk_point",
    "dump_tensor",
    "metrics_prof_start",
    "metrics_prof_stop",
    "print_time_stamp",
    "printf",
    "trap",
]


def printf(desc: str, *params: object) -> None:
    """C's printf, to standard output."""
    desc = desc.replace("\\n", "\n")  # pyasc pastes the format into C++ as it stands
    printing.printf(current_core(), desc, *map(_printable, params))


def _printable(param: object) -> str | printing.Typed:
    if isinstance(param, str):
        return param.replace("\\n", "\n")
    number = run_time(param.pointer.address if isinstance(param, GlobalAddress) else param)
    return number.value, number.dtype


def dump_tensor(
    tensor: BaseTensor, desc: Int, dump_size: Int, shape_info: ShapeInfo | None = None
) -> None:
    shape = () if shape_info is None else shape_info.dims
    dumps.dump_shaped(current_core(), pointer_of(tensor, "tensor"), desc, dump_size, shape)


def dump_acc_chk_point(tensor: BaseTensor, index: Int, count_off: Int, dump_size: Int) -> None:
    core = current_core()
    dumps.dump_acc_chk_point(core, pointer_of(tensor, "tensor"), index, count_off, dump_size)


def print_time_stamp(desc_id: Int) -> None:
    printing.print_time_stamp(current_core(), desc_id)


def metrics_prof_start() -> None:
    traps.metrics_prof_start(current_core())


def metrics_prof_stop() -> None:
    traps.metrics_prof_stop(current_core())


def check_local_memory_ia(check_params: CheckLocalMemoryIAParam) -> None:
    traps.check_local_memory_ia(current_core(), check_params)


def trap() -> NoReturn:
    traps.trap(current_core())
