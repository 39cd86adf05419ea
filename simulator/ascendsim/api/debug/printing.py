"""Text from inside a kernel. Each core's lines come in order; cores interleave."""

import re
from typing import TypeAlias

from ascendsim.api.signature import U32, declared
from ascendsim.api.system.variables import system_ticks
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.scalar import ScalarWork
from ascendsim.numerics.dtypes import DataType
from ascendsim.soc import support

_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)[hljzt]*(.?)")


# A number to print. Its value is None if a timing-only run has not computed it.
Typed: TypeAlias = tuple[float | None, DataType]


def printf(core: Core, desc: str, *params: str | Typed) -> None:
    support.require(core.soc, "printf")
    text = formatted(core, desc, *params)
    _pay_for_record(core)
    core.catch_up()
    print(text, end="")


def formatted(core: Core, desc: str, *params: str | Typed) -> str:
    wanted = sum(kind != "%" for _, kind in _CONVERSION.findall(desc))
    if wanted != len(params):
        message = f"the format {desc!r} takes {wanted} values, but printf got {len(params)}"
        raise KernelError(Kind.USAGE, message)
    values = iter(params)
    return _CONVERSION.sub(
        lambda match: "%" if match[2] == "%" else _shown(core, match[1], match[2], next(values)),
        desc,
    )


@declared("PrintTimeStamp")
def print_time_stamp(core: Core, desc_id: U32) -> None:
    support.require(core.soc, "print_time_stamp")
    print(f"descId is {desc_id}, timeStamp is {system_ticks(core)}, core is {core.id.name}")
    _pay_for_record(core)


def _shown(core: Core, flags: str, kind: str, param: str | Typed) -> str:
    if kind == "s" and isinstance(param, str):
        return f"%{flags}s" % param
    if kind not in tuple("diuoxXcpfFeEgGs") or isinstance(param, str):
        given = param if isinstance(param, str) else param[0]
        raise KernelError(Kind.USAGE, f"printf cannot show {given!r} as %{flags}{kind}")
    value, dtype = param
    if value is None:
        return "<not computed>"
    if kind == "s" or (kind in "fFeEgG") != dtype.is_float():
        message = f"%{kind} does not fit a {dtype}, and the device would print a wrong value"
        core.launch.warnings.add(Kind.PORTABILITY, message)
        return repr(value)
    wrap = 256 if kind == "c" else 2 ** max(dtype.bits, 32)
    shown = value % wrap if kind in "cuoxXp" else value
    return f"{shown:#x}" if kind == "p" else str(f"%{flags}{kind}" % shown)


def _pay_for_record(core: Core) -> None:
    """The scalar unit writes a record to GM, and flushes it."""
    core.issue(ScalarWork(core.soc.scalar.access_cycles + core.soc.scalar.cache_miss_cycles))
