"""Short ways to run a kernel in a test."""

import dataclasses
import inspect
import linecache

import pytest

import ascendsim
from ascendsim import asc

# One product of each architecture.
COUPLED = ["Ascend910A", "Ascend310P3", "Ascend310B1", "KirinX90"]
SPLIT = ["Ascend910B1", "Ascend950PR"]
VECTOR_ONLY = ["Ascend310P3-VectorCore"]


def launch(
    kernel, *args, blocks=1, soc="Ascend910B1", timing_only=False, portability=False, **options
):
    """The report of one launch. A plain function is made a kernel first.

    Test kernels are closures and lambdas, so portability warnings are kept only on request.
    """
    if inspect.isfunction(kernel):
        kernel = asc.jit(kernel)
    with ascendsim.simulate(soc, timing_only=timing_only) as sim:
        kernel[blocks](*args, **options)
    [report] = sim.launches
    kept = [each for each in report.findings if portability or each.kind != "portability"]
    return dataclasses.replace(report, findings=kept)


def refusal(kernel, *args, **options):
    """The error that stops a launch."""
    with pytest.raises(ascendsim.KernelError) as raised:
        launch(kernel, *args, **options)
    return raised.value.finding


def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def ub(dtype, address, elements):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, elements)


def kinds(report):
    return [finding.kind for finding in report.findings]


def source_of(finding, which=0):
    """The text of a line that a finding names."""
    return linecache.getline(*finding.locations[which]).strip()
