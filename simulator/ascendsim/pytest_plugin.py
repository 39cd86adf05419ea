"""`pytest --ascendsim`: tests written for pyasc run on the simulator.

It loads in every pytest run on the user's machine, so it imports nothing until it is asked for.
"""

from contextlib import ExitStack

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascendsim")
    group.addoption("--ascendsim", action="store_true", help="make `asc` the simulator")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.ascendsim:
        from ascendsim.asc.alias import as_top_level_asc

        stack = ExitStack()
        early_config.add_cleanup(stack.close)
        stack.enter_context(as_top_level_asc())
