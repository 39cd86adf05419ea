"""Output from inside a kernel, and the hardware's watchpoints."""

import math
import re
from dataclasses import dataclass
from operator import index

import numpy as np

from ascendsim.api.debug import dumps
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import A2_AND_950, SINCE_310P, field, only_on
from ascendsim.asc.language.basic.system import system_ticks
from ascendsim.asc.language.core.scalar import Int, Scalar, run_time
from ascendsim.asc.language.core.shapes import ShapeInfo
from ascendsim.asc.language.core.tensor import BaseTensor, GlobalAddress, pointer_of
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.isa.scalar import ScalarWork
from ascendsim.soc.schema import Arch
from ascendsim.source import caller

__all__ = [
    "CheckLocalMemoryIAParam",
    "check_local_memory_ia",
    "dump_acc_chk_point",
    "dump_tensor",
    "metrics_prof_start",
    "metrics_prof_stop",
    "print_time_stamp",
    "printf",
]

_CAN_PRINT = SINCE_310P | {Arch.V3002, Arch.V3003}
_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)[hlz]*(.?)")


def _pay_for_record(core: Core) -> None:
    """The scalar unit writes a record to GM, and flushes it."""
    core.issue(ScalarWork(core.soc.scalar.access_cycles + core.soc.scalar.cache_miss_cycles))


@only_on(_CAN_PRINT)
def printf(desc: str, *params: object) -> None:
    """C's printf, to standard output. Each core's lines come in order; cores interleave."""
    wanted = sum(kind != "%" for _, kind in _CONVERSION.findall(desc))
    if wanted != len(params):
        message = f"the format {desc!r} takes {wanted} values, but printf got {len(params)}"
        raise KernelError(Kind.USAGE, message)
    values = iter(params)
    text = _CONVERSION.sub(
        lambda match: "%" if match[2] == "%" else _formatted(match[1], match[2], next(values)), desc
    )
    _pay_for_record(current_core())
    print(text.replace("\\n", "\n"), end="")  # pyasc pastes the format into C++ as it stands


def _formatted(flags: str, kind: str, value: object) -> str:
    if kind == "s" and isinstance(value, str):
        return f"%{flags}s" % value
    if kind not in tuple("diuxXpfegs") or isinstance(value, str):
        raise KernelError(Kind.USAGE, f"printf cannot show {value!r} as %{flags}{kind}")
    number: Scalar = run_time(value.pointer.address if isinstance(value, GlobalAddress) else value)
    if number.value is None:
        return repr(number)
    if kind == "s" or (kind in "feg") != number.dtype.is_float():
        message = f"%{kind} does not fit a {number.dtype}, and the device would print nonsense"
        current_core().launch.warnings.add(Kind.PORTABILITY, message)
        return repr(number)
    shown = number.value % 2 ** max(number.dtype.bits, 32) if kind in "uxXp" else number.value
    return f"{shown:#x}" if kind == "p" else str(f"%{flags}{kind}" % shown)


@only_on(_CAN_PRINT)
def dump_tensor(
    tensor: BaseTensor, desc: Int, dump_size: Int, shape_info: ShapeInfo | None = None
) -> None:
    """With a shape, the values are laid out in it; `-` stands for those beyond `dump_size`."""
    start, count = pointer_of(tensor, "tensor"), index(dump_size)
    core = current_core()
    if start.space not in core.spaces:
        return
    values = dumps.inspect(core, start, count)
    words = np.array(dumps.as_text(values), object)
    if shape_info is not None and shape_info.dims and values is not None:
        size = math.prod(shape_info.dims)
        words = np.array([*words, *["-"] * size][:size], object).reshape(shape_info.dims)
    print(
        f"DumpTensor: desc={desc}, addr={start.address:x}, data_type={start.dtype}, "
        f"position={start.space.name}, dump_size={count}\n{_nested(words.tolist())}"
    )


def _nested(words: str | list[str]) -> str:
    if isinstance(words, str):
        return words
    separator = ",\n" if words and isinstance(words[0], list) else ", "
    return f"[{separator.join(map(_nested, words))}]"


@only_on(_CAN_PRINT - {Arch.V3002})
def dump_acc_chk_point(tensor: BaseTensor, index: Int, count_off: Int, dump_size: Int) -> None:
    pointer_of(tensor, "tensor")
    dump_tensor(tensor[count_off], index, dump_size)


@only_on(A2_AND_950 | {Arch.V3002})
def print_time_stamp(desc_id: Int) -> None:
    core = current_core()
    print(f"descId is {desc_id}, timeStamp is {system_ticks(core)}, core is {core.id.name}")
    _pay_for_record(core)


@only_on(A2_AND_950)
def metrics_prof_start() -> None:
    """It steers only the vendor's profiler: a report always covers the whole launch."""
    current_core().operations += 1


@only_on(A2_AND_950)
def metrics_prof_stop() -> None:
    current_core().operations += 1


@dataclass
class CheckLocalMemoryIAParam:
    """Addresses count blocks. The range leaves out `start_addr`, and includes `end_addr`."""

    enable_bit: Int = 0
    start_addr: Int = 0
    end_addr: Int = 0
    is_scalar_read: bool = False
    is_scalar_write: bool = False
    is_vector_read: bool = False
    is_vector_write: bool = False
    is_mte_read: bool = False
    is_mte_write: bool = False
    is_enable: bool = False


class _Watchpoints:
    def __init__(self, core: Core):
        self.registers: dict[int, tuple[range, set[str], str]] = {}
        core.auto_sync.watch = self._check
        core.at_exit(self.registers.clear)

    def _check(self, instruction: Instruction, pipe: Pipe) -> None:
        unit = {Pipe.S: "scalar", Pipe.V: "vector"}.get(pipe, "mte")
        for blocks, accesses, origin in self.registers.values():
            for verb, footprints in (("read", instruction.reads), ("write", instruction.writes)):
                for each in footprints if f"is_{unit}_{verb}" in accesses else ():
                    touched = each.addresses() // BLOCK_BYTES
                    hits = (touched >= blocks.start) & (touched < blocks.stop)
                    if each.base.space is Space.UB and hits.any():
                        raise KernelError(
                            Kind.USAGE,
                            f"{instruction.name} {verb}s UB block {touched[hits].min()}, which "
                            f"check_local_memory_ia watches since {origin}: the device would trap",
                        )


@only_on({Arch.V2201, Arch.V2002, Arch.V3002})
def check_local_memory_ia(check_params: CheckLocalMemoryIAParam) -> None:
    core = current_core()
    core.operations += 1
    start, end = field("start_addr", check_params.start_addr), check_params.end_addr
    blocks = range(start + 1, field("end_addr", end) + 1)
    accesses = {name for name, on in vars(check_params).items() if on and check_params.is_enable}
    register = field("enable_bit", check_params.enable_bit, 3)
    core.state(_Watchpoints).registers[register] = (blocks, accesses, str(caller()))
