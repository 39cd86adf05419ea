"""A kernel's mistake gets its kind, its cause and the user's line."""

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from tests.support import gm, kinds, launch, refusal, source_of, ub


def test_buffers_that_overflow_the_ub_get_a_map():
    def kernel(count: asc.ConstExpr[int]):
        pipe = asc.TPipe()
        pipe.init_buffer(asc.TQue(asc.TPosition.VECOUT, 1), 1, 1000)
        pipe.init_buffer(asc.TQue(asc.TPosition.VECIN, 1), count, 100_000)

    assert launch(kernel, 1).buffers["UB"]["used_bytes"] == 1024 + 100_000
    finding = refusal(kernel, 2)
    assert (finding.kind, finding.severity) == ("capacity", "error")
    assert "need 201024 bytes of UB, but Ascend910B1 has 196608" in finding.message
    assert "VECOUT, 1 x 1024 bytes" in finding.message
    assert "100_000" in source_of(finding)


@pytest.mark.parametrize(("address", "kind"), [(192 * 1024 - 32, "capacity"), (4, "alignment")])
def test_a_local_address_that_the_device_would_trap_on(address, kind):
    def kernel(x):
        asc.data_copy(ub(x.dtype, address, 16), gm(x), 16)

    finding = refusal(kernel, np.zeros(16, np.float32))
    assert finding.kind == kind
    assert source_of(finding).startswith("asc.data_copy")


def test_running_past_a_gm_tensor_warns_and_spares_the_host():
    def kernel(x):
        local = ub(x.dtype, 0, 16)
        asc.duplicate(local, 7, 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for _ in range(3):
            asc.data_copy(gm(x), local, 16)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    host = np.zeros(32, np.float32)
    [finding] = launch(kernel, host[:10]).findings
    assert host.tolist() == [7] * 10 + [0] * 22
    assert (finding.kind, finding.severity, finding.count) == ("bounds", "warning", 3)
    assert "bytes 0 to 63 of x, which has 40 bytes" in finding.message


def overruns():
    asc.duplicate(ub(asc.half, 0, 16), 1, 32)


def test_running_past_a_local_tensor_warns_and_strict_raises():
    assert kinds(launch(overruns)) == ["bounds"]
    with (
        ascendsim.simulate(strict=True) as sim,
        pytest.raises(ascendsim.KernelError, match="bounds"),
    ):
        asc.jit(overruns)[1]()
    assert sim.launches[0].completed


@pytest.mark.parametrize("timing_only", [False, True])
def test_a_deadlock_names_each_blocked_pipe_and_its_line(timing_only):
    def kernel():
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 1)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    finding = refusal(kernel, blocks=4, timing_only=timing_only)
    assert finding.kind == "deadlock"
    assert "MTE2_V id 1" in finding.message
    assert source_of(finding, 0) == "asc.wait_flag(asc.HardEvent.MTE2_V, 1)"
    assert source_of(finding, 1) == "asc.pipe_barrier(asc.PipeID.PIPE_ALL)"


def test_a_kernel_that_never_ends_stops_at_the_limit():
    @asc.jit
    def kernel(n):
        while n > 0:
            pass

    with ascendsim.simulate(max_instructions=5000) as sim, pytest.raises(ascendsim.KernelError):
        kernel[2](1)
    [launched] = sim.launches
    finding = launched.findings[0]
    assert (finding.kind, launched.completed, launched.time_us) == ("limit", False, None)
    assert "5,000 instructions" in finding.message
    assert source_of(finding) == "while n > 0:"


def uses_unknown_function():
    asc.data_cpy()


def uses_unknown_method():
    asc.TPipe().no_such_call()


def uses_inline():
    asc.inline("x++;")


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (uses_unknown_function, "asc.data_cpy; did you mean data_copy?"),
        (uses_unknown_method, "TPipe.no_such_call"),
        (uses_inline, "asc.inline"),
    ],
)
def test_an_api_that_we_lack_is_unsupported(kernel, expected):
    finding = refusal(kernel)
    assert finding.kind == "unsupported"
    assert expected in finding.message
    assert source_of(finding).startswith("asc.")


def test_a_memory_that_the_product_lacks_is_refused_by_name():
    finding = refusal(lambda: asc.TQue(asc.TPosition.A1), soc="atlas-inference-vector-core")
    assert "Vector Core) has no L1" in finding.message


@pytest.mark.parametrize("blocks", [0, -1, 10**9])
def test_an_impossible_number_of_blocks(blocks):
    assert f"not {blocks}" in refusal(overruns, blocks=blocks).message


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ([1, 2], "argument x is a list"),
        (2**40, "does not fit int32"),
        (np.zeros(2, np.complex64), "complex64"),
    ],
)
def test_an_argument_that_a_kernel_cannot_take(argument, expected):
    assert expected in refusal(lambda x: None, argument).message


def test_a_negative_count_and_a_division_by_zero():
    assert "count = -8" in refusal(lambda: asc.duplicate(ub(asc.half, 0, 16), 1, -8)).message
    assert "by zero" in refusal(lambda n: 5 // n, 0).message


def test_the_kernel_api_works_only_in_a_kernel():
    with pytest.raises(ascendsim.KernelError, match="only inside a kernel"):
        asc.get_block_idx()
