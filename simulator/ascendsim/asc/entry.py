"""The way from a Python kernel into the core that runs it."""

from ascendsim.core.core import Core, running_core
from ascendsim.errors import KernelError, Kind
from ascendsim.source import caller


def current_core() -> Core:
    """The core, now told which line of the kernel is calling. Every API call starts here."""
    if (core := running_core()) is None:
        raise KernelError(
            Kind.USAGE,
            "this call works only inside a kernel: mark the function @asc.jit and launch it "
            "with kernel[blocks](...)",
        )
    core.site = caller()
    return core
