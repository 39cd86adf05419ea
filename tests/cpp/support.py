"""Short ways to run C++ in a test."""

from pathlib import Path

import pytest

import ascendsim

HERE = Path(__file__).parent


def launch(kernel, *args, blocks=1, soc="Ascend910B1", **settings):
    """The report of one launch of a kernel from `ascendsim.load`."""
    with ascendsim.simulate(soc, **settings) as sim:
        kernel[blocks](*args)
    [report] = sim.launches
    return report


def refusal(kernel, *args, **options):
    """The error that stops a launch."""
    with pytest.raises(ascendsim.KernelError) as raised:
        launch(kernel, *args, **options)
    return raised.value.finding


def text_at(location):
    """The text of the line that a finding or a stall names."""
    return Path(location[0]).read_text(errors="replace").splitlines()[location[1] - 1].strip()
