"""Runs a C++ program that has a `main` of its own."""

import ctypes
import os
from collections.abc import Sequence

from ascendsim.cpp.host import Host
from ascendsim.cpp.native import native
from ascendsim.cpp.toolchain.sources import Program
from ascendsim.errors import InputError
from ascendsim.session import Simulation


def run_program(
    program: Program, args: Sequence[str], simulation: Simulation
) -> BaseException | None:
    """Why the program did not end well, if it did not. Its launches are in `simulation`."""
    if program.soc is not None:
        simulation.choose_chip(program.soc)
    with simulation:
        try:
            _run(Host(program.sources, simulation.chip, auto_sync=program.auto_sync), program, args)
        except SystemExit as request:
            return request if request.code else None
        except (Exception, KeyboardInterrupt) as error:
            return error
    return None


def _run(host: Host, program: Program, args: Sequence[str]) -> None:
    path = program.sources[0].path
    if (main := host.library.symbols.get("@main")) is None:
        raise InputError(
            f"{path.name} has no main function. Name the file that has it too, or launch its "
            "kernels from Python with ascendsim.load"
        )
    words = [os.fsencode(each) for each in (str(path.with_suffix("")), *args)]
    argv = (ctypes.c_char_p * (len(words) + 1))(*words)
    native().ascendsim_forget_destructors()
    status = host.construct().call(main, len(words), ctypes.addressof(argv))
    exit_function = ctypes.cast(native().ascendsim_exit, ctypes.c_void_p).value
    host.call(exit_function or 0, status & 0xFF)
