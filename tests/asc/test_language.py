"""Where pyasc differs from plain Python, and how kernels are launched."""

import sys
import traceback

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.asc.language.core.struct import Field, Struct, StructField
from ascendsim.asc.runtime.config import Backend, KernelType, Platform, set_platform
from ascendsim.session import KernelWarning
from tests.support import gm, kinds, launch, refusal, source_of, ub

INT32 = st.integers(-(2**15), 2**15)


def evaluate(expression, *args, **options):
    """What `expression` gives on each core, for run-time arguments; and the report."""
    results = []

    def kernel(a=0, b=0, c=0, d=0):
        results.append(expression(*(a, b, c, d)[: len(args)]))

    return results, launch(kernel, *args, **options)


@given(INT32, INT32.filter(bool))
def test_run_time_division_is_cs(a, b):
    [(quotient, floor, remainder)], _ = evaluate(lambda a, b: (a / b, a // b, a % b), a, b)
    assert int(quotient) == int(floor) == int(a / b)
    assert int(remainder) == a - int(a / b) * b


def test_constants_follow_python_and_floats_do_not_floor():
    results = []

    def kernel(a: asc.ConstExpr[int], b: int, c: float):
        results.extend([a // 2, int(b // 2), float(c // 2), int(b.ceildiv(2))])

    launch(kernel, -7, -7, 7.0)
    assert results == [-4, -3, 3.5, -3]


def test_int32_overflow_wraps_and_is_reported():
    [product], report = evaluate(lambda a: a * 65536, 65536 + 1)
    assert int(product) == 65536
    assert "overflow" in kinds(report)
    [product], report = evaluate(lambda a: a.cast(asc.int64) * 65536, 65536)
    assert int(product) == 2**32
    assert "overflow" not in kinds(report)


@pytest.mark.parametrize("expression", [lambda a: a * 2.5, lambda a: 2.5 * a])
def test_the_leftmost_run_time_operand_sets_the_type(expression):
    [product], report = evaluate(expression, 3, portability=True)
    assert (product.dtype, int(product)) == (asc.int32, 6)
    assert any("loses its fraction" in finding.message for finding in report.findings)


def test_argument_types():
    [types], _ = evaluate(lambda *values: [x.dtype for x in values], 1, 1.0, True, np.uint64(1))
    assert types == [asc.int32, asc.float32, asc.int8, asc.uint64]


def test_a_subroutine_takes_and_gives_run_time_values():
    @asc.jit
    def halve(plain, constant: asc.ConstExpr[int]):
        return plain // 2, constant // 2

    [(plain, constant)], _ = evaluate(lambda: halve(-7, constant=-7))
    assert (int(plain), int(constant), constant.dtype) == (-3, -4, asc.int32)


def test_range_is_a_c_loop():
    seen = []

    def kernel():
        for i in range(-3, 0):
            seen.append(int(i // 2))
        for i in range(3, 0, -1):
            seen.append(i)
        for i in asc.static_range(3, 1, -1):
            seen.append(i)

    report = launch(kernel, portability=True)
    assert seen == [-1, -1, 0, 3, 2]
    assert any("never runs" in finding.message for finding in report.findings)


def test_and_evaluates_both_sides_and_gives_one_bit():
    seen = []

    @asc.jit
    def noted(value):
        seen.append(int(value))
        return value

    def kernel(zero, five):
        seen.append(int(zero and noted(five)))
        seen.append(int(five or noted(zero)))

    launch(kernel, 0, 5)
    assert seen == [5, 0, 0, 1]


class Inner(Struct):
    count = Field(asc.int32, default=7)


class Outer(Struct):
    inner = StructField(Inner)


def test_each_core_gets_its_own_copy_of_a_struct():
    def bump(struct):
        struct.inner.count += asc.get_block_idx()
        return int(struct.inner.count.ceildiv(1))

    struct = Outer()
    assert evaluate(bump, struct, blocks=3)[0] == [7, 8, 9]
    assert struct.inner.count == 7


def test_block_indices_of_a_mixed_kernel():
    def identity():
        facts = asc.ascend_is_aic(), asc.get_block_idx(), asc.get_block_num(), asc.get_task_ratio()
        return tuple(map(int, facts))

    seen, _ = evaluate(identity, blocks=2, kernel_type=KernelType.MIX_AIC_1_2)
    assert sorted(seen) == [(0, i, 2, 2) for i in range(4)] + [(1, i, 2, 1) for i in range(2)]


def test_more_blocks_than_cores_run_in_rounds():
    seen, report = evaluate(lambda: int(asc.get_block_idx()), blocks=100)
    assert sorted(seen) == list(range(100))
    assert len(report.cores) == 48


def test_a_tensor_index_is_a_view_and_a_stop_is_refused():
    x = np.arange(8, dtype=np.int32)
    [values], _ = evaluate(lambda x: [int(t.get_value(1)) for t in (gm(x)[2], gm(x)[2:])], x)
    assert values == [3, 3]
    assert "start only" in refusal(lambda x: gm(x)[2:4], x).message


@asc.jit
def double(x, y):
    local = ub(x.dtype, 0, 64)
    asc.data_copy(local, gm(x), 64)
    asc.set_flag(asc.HardEvent.MTE2_V)
    asc.wait_flag(asc.HardEvent.MTE2_V)
    asc.add(local, local, local, 64)
    asc.set_flag(asc.HardEvent.V_MTE3)
    asc.wait_flag(asc.HardEvent.V_MTE3)
    asc.data_copy(gm(y), local, 64)


def test_a_strided_array_is_seen_in_c_order_and_written_back():
    x, whole = np.arange(64, dtype=np.float32).reshape(8, 8).T, np.zeros((8, 16), np.float32)
    launch(double, x, whole[:, ::2])
    np.testing.assert_array_equal(whole[:, ::2], 2 * x)
    assert not whole[:, 1::2].any()


def test_torch_tensors_are_written_in_place():
    torch = pytest.importorskip("torch")
    x, y = torch.arange(64, dtype=torch.bfloat16), torch.zeros(64, dtype=torch.bfloat16)
    launch(double, x, y, soc="Ascend950PR")
    assert torch.equal(y, 2 * x)


def test_a_wait_issued_before_its_set_holds_back_the_values_too():
    def kernel(x, y):
        local = ub(x.dtype, 0, 64)
        asc.wait_flag(asc.HardEvent.MTE2_MTE3)
        asc.data_copy(gm(y), local, 64)
        asc.data_copy(local, gm(x), 64)
        asc.set_flag(asc.HardEvent.MTE2_MTE3)

    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    assert launch(kernel, x, y).findings == []
    np.testing.assert_array_equal(y, x)


def test_cores_run_at_the_same_time():
    def kernel(mail):
        if asc.get_block_idx() == 1:
            gm(mail).set_value(0, 42)
        while gm(mail).get_value(0) == 0:
            pass

    assert launch(kernel, np.zeros(1, np.int32), blocks=2).completed


def test_timing_only_takes_placeholders_and_gives_the_same_time():
    x, y = np.ones(64, np.float32), np.zeros(64, np.float32)
    timed = launch(double, x, y, timing_only=True)
    assert not y.any()
    huge = ascendsim.placeholder((1 << 16, 1 << 16), "float32")
    assert launch(double, huge, y, timing_only=True).cycles == timed.cycles
    assert launch(double, x, y).cycles == timed.cycles
    assert "timing_only" in refusal(double, huge, y).message


def test_timing_only_lets_data_flow_but_not_steer():
    def flows(x):
        asc.duplicate(ub(x.dtype, 0, 8), gm(x).get_value(0) * 2 + 1, 8)

    def steers(x):
        if gm(x).get_value(0) + 1 > 0:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    x = np.ones(8, np.float32)
    assert launch(flows, x, timing_only=True).completed
    finding = refusal(steers, x, timing_only=True)
    assert "depends on tensor data" in finding.message
    assert source_of(finding) == "if gm(x).get_value(0) + 1 > 0:"


def test_a_traceback_ends_on_the_users_line_and_has_none_of_ours():
    def kernel():
        for _ in range(2):
            raise LookupError("mine")

    with pytest.raises(LookupError) as raised:
        launch(kernel)
    frames = traceback.extract_tb(raised.tb)
    assert frames[-1].line == 'raise LookupError("mine")'
    assert not any("engine" in frame.filename or "simpy" in frame.filename for frame in frames)


def test_a_breakpoint_sees_the_users_line_and_variables(monkeypatch):
    stops = []

    def debugger():
        frame = sys._getframe(1)
        stops.append((traceback.extract_stack(frame)[-1].line, int(frame.f_locals["i"])))

    def kernel():
        for i in range(2):  # noqa: B007
            breakpoint()

    monkeypatch.setattr(sys, "breakpointhook", debugger)
    launch(kernel)
    assert stops == [("breakpoint()", 0), ("breakpoint()", 1)]


@pytest.mark.parametrize(
    ("soc", "expected"), [(None, "Ascend910B4-1"), ("atlas-a2", "Ascend910B1")]
)
def test_set_platform_gives_way_to_a_chip_that_the_user_named(soc, expected):
    with ascendsim.simulate(soc) as sim:
        set_platform(Backend.Model, Platform.Ascend910B4_1)
        double[1](np.ones(64, np.float32), np.zeros(64, np.float32))
    assert sim.launches[0].soc == expected


def test_outside_a_simulation_a_kernel_computes_and_warns():
    y = np.zeros(64, np.float32)
    with pytest.warns(KernelWarning) as warned:
        double[1](np.ones(60, np.float32), y)
    assert any("bounds" in str(warning.message) for warning in warned)
    assert y.tolist() == [2] * 60 + [0] * 4


def test_the_manuals_names_mean_pyascs():
    assert (asc.MulAddDst, asc.DataCopy, asc.And) == (
        asc.mul_add_dst,
        asc.data_copy,
        asc.bitwise_and,
    )
    assert (asc.SetHF32Mode, asc.GetSysWorkSpacePtr) == (asc.set_hf32_mode, asc.get_sys_workspace)
    [size], _ = evaluate(lambda: ub(asc.half, 0, 16).GetSize())
    assert size == 16
