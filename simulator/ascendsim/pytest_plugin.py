"""`pytest --ascendsim`, which runs pyasc's tests on the simulator, and a regression fixture.

It loads in every pytest run on the user's machine, so it imports nothing until it is asked for.
"""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import pytest

_NEEDS_BASELINE = "needs --ascendsim-baseline=FILE, or the setting ascendsim_baseline"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascendsim")
    group.addoption(
        "--ascendsim", action="store_true", help="make `asc` and the npu device the simulator"
    )
    group.addoption(
        "--ascendsim-soc",
        metavar="NAME",
        help="the chip: a SoC name, an alias such as atlas-a2 or a profile file; it overrides "
        "set_platform",
    )
    group.addoption(
        "--ascendsim-strict", action="store_true", help="fail a test whose kernel has a warning"
    )
    group.addoption(
        "--ascendsim-allow",
        action="append",
        default=[],
        metavar="KIND[:FILE[:LINE]]",
        help="accept a reviewed warning",
    )
    baseline_help = "the baseline of the fixture ascendsim_bench"
    parser.addini("ascendsim_baseline", baseline_help)
    group.addoption("--ascendsim-baseline", metavar="FILE", help=baseline_help)
    group.addoption(
        "--ascendsim-update",
        action="store_true",
        help="write the baseline from passing tests",
    )
    group.addoption(
        "--ascendsim-tolerance", metavar="PCT", help="the slowdown that still passes (default: 1)"
    )


@pytest.fixture
def ascendsim_bench(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """`with ascendsim_bench(name=None, *, soc, tolerance, timing_only, max_instructions, allow,
    l2)` simulates the launches inside it, and holds their times and findings to the baseline."""
    tests = request.config.pluginmanager.get_plugin("ascendsim-bench")
    if tests is None:
        pytest.fail(f"ascendsim_bench {_NEEDS_BASELINE}", pytrace=False)
    return partial(tests.case, request.node)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before the first conftest.py, which may import `asc`."""
    if early_config.known_args_namespace.ascendsim:
        _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    options = config.option
    if options.ascendsim:
        _start(config, options)
    elif options.ascendsim_soc is not None or options.ascendsim_strict or options.ascendsim_allow:
        raise pytest.UsageError(
            "--ascendsim-soc, --ascendsim-strict and --ascendsim-allow need --ascendsim"
        )
    _start_bench(config, options)


def _start_bench(config: pytest.Config, options: Namespace) -> None:
    if options.ascendsim_baseline:
        path = config.invocation_params.dir / options.ascendsim_baseline
    elif setting := config.getini("ascendsim_baseline"):
        path = (config.inipath.parent if config.inipath else config.rootpath) / setting
    elif options.ascendsim_update or options.ascendsim_tolerance is not None:
        option = "update" if options.ascendsim_update else "tolerance"
        raise pytest.UsageError(f"--ascendsim-{option} {_NEEDS_BASELINE}")
    else:
        return
    from ascendsim.errors import InputError
    from ascendsim.tools.bench.fixture import BenchTests

    try:
        tests = BenchTests(
            path, options.ascendsim_update, options.ascendsim_tolerance, options.ascendsim_soc
        )
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(tests, "ascendsim-bench")


def _start(config: pytest.Config, options: Namespace) -> None:
    if config.pluginmanager.has_plugin("ascendsim-tests"):
        return
    from ascendsim.errors import InputError
    from ascendsim.host.device import as_device
    from ascendsim.host.simulated_tests import SimulatedTests

    try:
        tests = SimulatedTests(
            options.ascendsim_soc, options.ascendsim_strict, options.ascendsim_allow
        )
    except InputError as error:
        raise pytest.UsageError(f"--ascendsim: {error}") from None
    stack = ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(as_device())
    stack.enter_context(tests.simulation)
    config.pluginmanager.register(tests, "ascendsim-tests")
