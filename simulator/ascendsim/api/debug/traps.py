"""Ways to stop a kernel, and the marks for the vendor's profiler."""

from dataclasses import dataclass
from itertools import product
from typing import NoReturn

from ascendsim.api.debug.printing import Typed, formatted
from ascendsim.api.fields import field
from ascendsim.api.signature import U8, U32, Bool, declared
from ascendsim.core.core import Core
from ascendsim.core.registers.watchpoints import Watchpoint, Watchpoints
from ascendsim.errors import KernelError, Kind
from ascendsim.soc import support


def trap(core: Core) -> NoReturn:
    raise KernelError(Kind.USAGE, f"the kernel trapped in block {core.block_index}")


def assertion_failed(core: Core, test: str, desc: str = "", *params: str | Typed) -> NoReturn:
    detail = formatted(core, desc, *params).strip()
    message = f"the assertion `{test}` failed in block {core.block_index}"
    raise KernelError(Kind.USAGE, f"{message}: `{detail}`" if detail else message)


@dataclass
class CheckLocalMemoryIAParam:
    """Addresses count blocks. The range leaves out `start_addr`, and includes `end_addr`."""

    enable_bit: U8 = 0
    start_addr: U32 = 0
    end_addr: U32 = 0
    is_scalar_read: Bool = False
    is_scalar_write: Bool = False
    is_vector_read: Bool = False
    is_vector_write: Bool = False
    is_mte_read: Bool = False
    is_mte_write: Bool = False
    is_enable: Bool = False


@declared("CheckLocalMemoryIA")
def check_local_memory_ia(core: Core, check_params: CheckLocalMemoryIAParam) -> None:
    support.require(core.soc, "check_local_memory_ia")
    core.operations += 1
    start = field("start_addr", check_params.start_addr)
    blocks = range(start + 1, field("end_addr", check_params.end_addr) + 1)
    accesses = frozenset(
        (unit, verb)
        for unit, verb in product(("scalar", "vector", "mte"), ("read", "write"))
        if getattr(check_params, f"is_{unit}_{verb}") and check_params.is_enable
    )
    register = field("enable_bit", check_params.enable_bit, 3)
    core.state(Watchpoints).registers[register] = Watchpoint(blocks, accesses, core.site)


def mark_stamp(core: Core) -> None:
    core.operations += 1


@declared("MetricsProfStart")
def metrics_prof_start(core: Core) -> None:
    """It steers only the vendor's profiler: a report always covers the whole launch."""
    support.require(core.soc, "metrics_prof_start")
    core.operations += 1


@declared("MetricsProfStop")
def metrics_prof_stop(core: Core) -> None:
    support.require(core.soc, "metrics_prof_stop")
    core.operations += 1
