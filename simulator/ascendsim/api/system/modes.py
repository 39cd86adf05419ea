"""The modes of a core that outlast an instruction."""

from ascendsim.api.fields import field
from ascendsim.api.signature import I32, declared
from ascendsim.api.system.atomics import set_atomic_none
from ascendsim.api.vector.masks import reset_registers
from ascendsim.core.core import Core
from ascendsim.isa.scalar import ScalarWork
from ascendsim.isa.sync import Barrier
from ascendsim.soc import support


@declared("InitSocState")
def init_soc_state(core: Core) -> None:
    """Normal mask mode with all lanes on, no atomic mode, and the deq scale as at launch."""
    reset_registers(core)
    set_atomic_none(core)


@declared("SetNextTaskStart", "pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false")
@declared("WaitPreTaskEnd", "bool = false")
def mark_task_boundary(core: Core) -> None:
    """These act only inside a fused SuperKernel. A kernel that is launched alone passes them by."""
    core.operations += 1


@declared("Nop")
def nop(core: Core, *, count: I32 = 1) -> None:
    """Drains every pipe, and then idles for `count` cycles."""
    support.require(core.soc, "nop")
    core.issue_all([Barrier(), ScalarWork(field("count", count, 2**31 - 1)), Barrier()])
