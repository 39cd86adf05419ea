"""What native code reports when it goes wrong. Each becomes a finding on the user's line."""

import signal
from typing import NoReturn

from ascendsim.core.core import running_core
from ascendsim.cpp.bridge import Bridge
from ascendsim.errors import KernelError, Kind
from ascendsim.session import current_simulation

_HOST_TURNS_PER_INSTRUCTION = 500  # a turn of native code takes that much less time
_FAULTS = {
    signal.SIGABRT: "aborted, as it does on a failed assert, an uncaught exception or a bad free",
    signal.SIGFPE: "made a division that overflows, or one by zero",
    signal.SIGILL: "trapped",
    signal.SIGTRAP: "trapped",
}


def _who() -> str:
    return "the kernel" if running_core() else "the program"


def crashed(number: int, stack_overflowed: bool) -> NoReturn:
    what = _FAULTS.get(signal.Signals(number), "followed a bad pointer (a segmentation fault)")
    if stack_overflowed:
        what = "overflowed its stack: a recursion does not end, or a local array is too large"
    elif number == signal.SIGSEGV and not running_core():
        what += ". The host reaches the device's memory only through aclrtMemcpy"
    raise KernelError(Kind.USAGE, f"{_who()} {what}")


def went_astray() -> NoReturn:
    raise KernelError(Kind.USAGE, f"{_who()} did something here that C++ leaves undefined")


def exited(status: int) -> NoReturn:
    if running_core():
        raise KernelError(Kind.USAGE, f"the kernel called exit({status}), which a device cannot")
    raise SystemExit(status)


def divided_by_zero() -> None:
    if (core := running_core()) is None:
        raise KernelError(Kind.USAGE, "the program divided an integer by zero")
    message = (
        "an integer is divided by zero. The device does not trap, but its result is not defined"
    )
    core.launch.warnings.add(Kind.OVERFLOW, message)


def looped(bridge: Bridge, turns: int) -> None:
    """Loops have turned this often without a call."""
    if core := running_core():
        core.launch.instructions += turns
        core.loop_step()
        return
    bridge.turns += turns
    if bridge.turns > current_simulation().settings.max_instructions * _HOST_TURNS_PER_INSTRUCTION:
        raise KernelError(
            Kind.LIMIT,
            f"the program has not ended after {bridge.turns:,} loop iterations. If it really is "
            "that long, raise the limit with --max-instructions",
        )


def too_large(size_bytes: int) -> NoReturn:
    refuse(f"an argument of {size_bytes} bytes, passed by value from the device's memory,")


def refuse(name: str) -> NoReturn:
    raise KernelError(Kind.UNSUPPORTED, f"{name} is not modelled")
