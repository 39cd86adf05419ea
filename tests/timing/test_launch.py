"""What a launch costs before its first copy: dispatch, cold code, the TPipe, and the library."""

import statistics

import pytest
from click.testing import CliRunner

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.asc.runtime.config import KernelType
from ascendsim.cli import main
from ascendsim.soc import shipped_names
from tests.support import gm, launch, ub


@asc.jit
def empty():
    pass


@asc.jit
def two_lines(turns: int):
    tile = ub(asc.half, 0, 128)
    for _ in range(turns):
        asc.relu(tile, tile, 128)
    if turns > 5:
        asc.abs(tile, tile, 128)


def launch_cycles(l2, *kernels):
    with ascendsim.simulate(timing_only=True, l2=l2) as sim:
        for kernel in kernels:
            kernel[40]()
    return [each.launch_cycles for each in sim.launches]


def test_blocks_start_sooner_once_their_code_is_cached():
    other = asc.jit(lambda: None)
    cold, cached = 900 + 40 * 185, 900 + 40 * 45
    assert launch_cycles("cold", empty, empty) == [cold, cold]
    assert launch_cycles("warm", empty, empty) == [cached, cached]
    assert launch_cycles("kept", empty, other, empty) == [cold, cold, cached]


def test_only_code_that_runs_is_fetched_and_only_once():
    one, five, more = (launch(two_lines, n, auto_sync=False).launch_cycles for n in (1, 5, 6))
    assert (one, five, more) == (1085 + 5 * 8, 1085 + 5 * 8, 1085 + 2 * 5 * 8)


def test_a_mixed_kernel_takes_longer_to_launch():
    """vTriton: task time less core time is 1.04 us on a 910B3, against 0.54 us."""
    with ascendsim.simulate("Ascend910B3", l2="warm") as sim:
        empty[1]()
        empty[1](kernel_type=KernelType.MIX_AIC_1_1)
    assert [x.time_us for x in sim.launches] == pytest.approx([0.54, 1.04], abs=0.03)


@asc.jit
def stream(x: asc.GlobalAddress, y: asc.GlobalAddress, each: int, tiles: int):
    pipe, size, first = asc.TPipe(), 8192, asc.get_block_idx() * each
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 2, 2 * size)
    pipe.init_buffer(outputs, 2, 2 * size)
    for tile in range(first, min(first + each, tiles)):
        a, b = inputs.alloc_tensor(asc.half), outputs.alloc_tensor(asc.half)
        asc.data_copy(a, gm(x)[tile * size :], size)
        inputs.enque(a)
        asc.relu(b, inputs.deque(asc.half), size)
        outputs.enque(b)
        inputs.free_tensor(a)
        asc.data_copy(gm(y)[tile * size :], outputs.deque(asc.half), size)
        outputs.free_tensor(b)


def back_to_back(tiles):
    each, (x, y) = -(-tiles // min(20, tiles)), (placeholder((tiles * 8192,)) for _ in "xy")
    with ascendsim.simulate("Ascend910_9362", timing_only=True, l2="kept") as sim:
        for _ in range(2):
            stream[-(-tiles // each)](x, y, each, tiles)
    return sim.launches[1]


def test_a_relu_that_is_launched_back_to_back_takes_what_was_measured():
    """BobbyWeng/cannbot-ascendc-vs-pypto, medians of 700 launches."""
    measured_us = {12: 1.94, 24: 2.16, 48: 2.46, 96: 2.96, 192: 3.96, 384: 5.861, 768: 9.48}
    errors = [abs(back_to_back(tiles).time_us / us - 1) for tiles, us in measured_us.items()]
    assert statistics.median(errors) <= 0.1
    assert max(errors) <= 0.25


def test_the_queues_keep_the_scalar_unit_as_busy_as_was_measured():
    short, long = back_to_back(192), back_to_back(768)
    more = long.pipes["S"]["active_cycles"] - short.pipes["S"]["active_cycles"]
    assert more / 20 / 1650 == pytest.approx(5.329 - 1.895, rel=0.1)
    assert "loads and stores take turns" in long.verdict


def test_the_start_up_of_the_library_is_not_counted_as_the_launch():
    report = ascendsim.estimate("softmax", shape="1x128")
    start = report.cores[0]["start_cycle"]
    assert report.launch_cycles + report.library_startup_cycles == start
    assert report.launch_cycles < 2500 < report.library_startup_cycles
    assert "the library's start-up" in report.verdict
    said = CliRunner().invoke(main, ["estimate", "softmax", "--shape", "1x128"]).stdout
    assert f"Library start-up: {report.library_startup_cycles:,} cycles" in said
    assert launch(empty).library_startup_cycles == 0


@pytest.mark.parametrize("soc", shipped_names())
def test_every_chip_has_a_library_start_up(soc):
    costs = ascendsim.soc.load_profile(soc).soc.launch.startup_cycles
    assert min(costs["rms_norm"], costs["elementwise"], costs["quant_matmul"]) > 0
