"""`pytest --ascendsim`: tests written for pyasc run on the simulator.

It loads in every pytest run on the user's machine, so it imports nothing until it is asked for.
"""

from argparse import Namespace
from contextlib import ExitStack

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascendsim")
    group.addoption(
        "--ascendsim", action="store_true", help="make `asc` and the npu device the simulator"
    )
    group.addoption(
        "--ascendsim-soc",
        metavar="NAME",
        help="the chip: a SoC name, a product alias or a profile file; it overrides set_platform",
    )
    group.addoption(
        "--ascendsim-strict", action="store_true", help="fail a test whose kernel has a warning"
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before the first conftest.py, which may import `asc`."""
    if early_config.known_args_namespace.ascendsim:
        _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    options = config.option
    if options.ascendsim:
        _start(config, options)
    elif options.ascendsim_soc is not None or options.ascendsim_strict:
        raise pytest.UsageError("--ascendsim-soc and --ascendsim-strict need --ascendsim")


def _start(config: pytest.Config, options: Namespace) -> None:
    if config.pluginmanager.has_plugin("ascendsim-tests"):
        return
    from ascendsim.errors import InputError
    from ascendsim.jobs.device import as_device
    from ascendsim.jobs.simulated_tests import SimulatedTests

    try:
        tests = SimulatedTests(options.ascendsim_soc, options.ascendsim_strict)
    except InputError as error:
        raise pytest.UsageError(f"--ascendsim-soc: {error}") from None
    stack = ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(as_device())
    stack.enter_context(tests.simulation)
    config.pluginmanager.register(tests, "ascendsim-tests")
