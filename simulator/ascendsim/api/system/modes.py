"""The modes of a core that outlast an instruction."""

from ascendsim.api.signature import declared
from ascendsim.api.system.atomics import set_atomic_none
from ascendsim.api.vector.registers import Registers
from ascendsim.core.core import Core
from ascendsim.isa.scalar import ScalarWork


@declared("InitSocState")
def init_soc_state(core: Core) -> None:
    """Normal mask mode with all lanes on, no atomic mode, and the deq scale as at launch."""
    core.issue(ScalarWork(core.soc.scalar.flag_issue_cycles))
    registers = core.state(Registers)
    registers.reset()
    registers.deq = registers.deq_form = None
    set_atomic_none(core)
