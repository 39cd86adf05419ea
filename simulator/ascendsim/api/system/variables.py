"""What a core knows about itself."""

from ascendsim.api.signature import declared
from ascendsim.core.core import Core
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.soc import support


def get_data_block_size_in_bytes() -> int:
    return BLOCK_BYTES


class _Clock:
    """So that a loop which waits for the clock is not taken for one that repeats its state."""

    def __init__(self, core: Core):
        self.last_read = 0


def system_ticks(core: Core) -> int:
    """Since the launch began. Where its rate is not known, the counter runs with the core."""
    core.operations += 1
    core.flush()
    core.state(_Clock).last_read = core.cycle
    core_mhz, counter_mhz = core.soc.clock_mhz, core.soc.system_counter_mhz
    return int(core.cycle * counter_mhz / core_mhz) if core_mhz and counter_mhz else core.cycle


@declared("GetSystemCycle")
def get_system_cycle(core: Core) -> int:
    """As the scalar unit sees it: put a barrier first in order to time another pipe."""
    support.require(core.soc, "get_system_cycle")
    return system_ticks(core)


def get_arch_version(core: Core) -> int:
    """0x220 for architecture 2201."""
    support.require(core.soc, "get_arch_version")
    return int(core.soc.arch[:3], 16)


@declared("GetProgramCounter")
def get_program_counter(core: Core) -> int:
    """There is no machine code, so the place in the program is the source line."""
    support.require(core.soc, "get_program_counter")
    return core.site.line
