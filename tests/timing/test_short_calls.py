"""Short vector calls and Mmads: what overlaps, what waits, and what the scalar unit pays."""

import csv
import re

import pytest

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.support import launch, ub

A3 = "Ascend910_9382"
ROWS = asc.BinaryRepeatParams()


@asc.jit(auto_sync=False)
def reduce_rows(rows: asc.ConstExpr[int], width: asc.ConstExpr[int], way: asc.ConstExpr[int]):
    src = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16384)
    tmp = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 65536 + 256, 16384)
    dst = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 132096, 4096)
    if way == 0:
        if width > 64:  # columns of 64 are folded one by one, with a barrier after each
            for i in range((width - 1) // 64):
                for row in asc.static_range(rows):
                    asc.max(
                        tmp[row * 64 :],
                        src[row * width + i * 64 :],
                        src[row * width + i * 64 + 64 :],
                        64,
                        1,
                        asc.BinaryRepeatParams(),
                    )
                asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.whole_reduce_max(dst, tmp, 64, rows, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE)
        else:
            for start in asc.static_range(0, rows, 255):
                count = 255 if rows - start > 255 else rows - start
                asc.whole_reduce_max(
                    dst[start // 255 * 256 :],
                    src[start * width :],
                    width,
                    count,
                    1,
                    1,
                    width // 8,
                    asc.ReduceOrder.ORDER_ONLY_VALUE,
                )
                asc.pipe_barrier(asc.PipeID.PIPE_V)
    if way == 1:
        if width == 8:
            asc.block_reduce_max(dst, src, 64, 64, 1, 1, 8)
        if width == 16:
            asc.max(tmp, src, src[8:], 64, 32, asc.BinaryRepeatParams(1, 2, 2, 8, 16, 16))
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.block_reduce_max(dst, tmp, 32, 64, 1, 1, 8)
        if width == 64:
            asc.block_reduce_max(tmp, src, rows, 64, 1, 1, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.block_reduce_max(dst, tmp, 16, 64, 1, 1, 8)
        if width == 8192:
            asc.block_reduce_max(tmp, src, 128, 64, 1, 1, 8)
            asc.block_reduce_max(tmp[1024:], src[8192:], 128, 64, 1, 1, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.block_reduce_max(dst, tmp, 32, 64, 1, 1, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.block_reduce_max(tmp, dst, 4, 64, 1, 1, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.whole_reduce_max(dst, tmp, 16, 2, 1, 1, 2, asc.ReduceOrder.ORDER_ONLY_VALUE)


@pytest.mark.parametrize(
    ("case", "measured_ns", "tolerance"),
    [
        ((511, 8, 0), 1980, {"rel": 0.03}),
        ((255, 16, 0), 1000, {"abs": 20}),
        ((127, 64, 0), 520, {"abs": 20}),
        ((2, 8192, 0), 1620, {"rel": 0.25}),
        ((7, 2056, 0), 640, {"rel": 0.25}),
        # The instructions of the second way are a guess, and the timer ticks every 20 ns.
        ((511, 8, 1), 80, {"abs": 40}),
        ((255, 16, 1), 80, {"abs": 40}),
        ((127, 64, 1), 140, {"abs": 40}),
        ((2, 8192, 1), 220, {"abs": 20}),
    ],
)
def test_row_reductions_take_what_pto_isa_measured(case, measured_ns, tolerance):
    report = launch(reduce_rows, *case, soc=A3, timing_only=True)
    assert busy(report) / 1.8 == pytest.approx(measured_ns, **tolerance)


def busy(report):
    return report.cycles - report.launch_cycles


def active(body, pipe="V", soc=A3, **options):
    def kernel():
        body()

    return launch(kernel, soc=soc, timing_only=True, **options).pipes[pipe]["active_cycles"]


def add(dst, mask=64, src=0):
    """Eight repeats without a bank conflict: 8 cycles, and 22 more until the last result."""
    asc.add(dst, ub(asc.float32, src, 512), ub(asc.float32, 0x10100, 512), mask, 8, ROWS)


def tensor(number):
    return ub(asc.float32, 0x20000 + 2048 * number, 512)


@pytest.mark.parametrize("soc", [A3, "Ascend310P3", "Ascend310B1", "Ascend910A"])
@pytest.mark.parametrize("auto_sync", [False, True])
def test_independent_calls_under_one_mask_overlap(soc, auto_sync):
    def body():
        for number in range(4):
            add(tensor(number))

    assert active(body, soc=soc, auto_sync=auto_sync) == 4 * 8 + 22


@pytest.mark.parametrize(
    "second",
    [
        lambda: (asc.pipe_barrier(asc.PipeID.PIPE_V), add(tensor(1))),
        lambda: add(tensor(1), mask=63),
        lambda: asc.add(tensor(1), ub(asc.float32, 0, 512), ub(asc.float32, 0x10100, 512), 512),
    ],
    ids=["barrier", "another mask", "count form"],
)
def test_what_drains_the_pipeline(second):
    assert active(lambda: (add(tensor(0)), second()), auto_sync=False) == 2 * (8 + 22)


@pytest.mark.parametrize(
    "options",
    [{"auto_sync": True}, {"insert_sync": True}, {"auto_sync": False, "soc": "Ascend310B1"}],
)
def test_a_dependent_call_pays_for_the_barrier_that_the_kernel_need_not_write(options):
    assert active(lambda: (add(tensor(0)), add(tensor(1), src=0x20000)), **options) == 2 * (8 + 22)


@pytest.mark.parametrize(("auto_sync", "cycles"), [(False, 2 * 8 + 22), (True, 2 * (8 + 22))])
def test_the_compiler_does_not_tell_the_rows_of_a_tensor_apart(auto_sync, cycles):
    def body():
        rows = ub(asc.float32, 0x20000, 1024)
        add(rows)
        add(rows[512:])

    assert active(body, auto_sync=auto_sync) == cycles


def per_turn(body, pipe, **options):
    def loop(turns):
        return active(lambda: [body() for _ in asc.range(turns)], pipe, **options)

    return (loop(40) - loop(20)) / 20


def test_a_loop_of_count_form_adds_takes_what_vtriton_measured():
    def body():
        asc.add(*(ub(asc.half, address, 256) for address in (1024, 0, 512)), 256)

    assert per_turn(body, "V") == 26
    assert per_turn(body, "S") == pytest.approx(13, abs=0.5)


def measured(shared, pattern):
    """The match of each case, with its cycles."""
    with (shared / "measurements" / "known_kernels.csv").open() as table:
        rows = [(re.match(pattern, x["case"]), x["measured_us"]) for x in csv.DictReader(table)]
    return [(match.groups(), float(time_us) * 1800) for match, time_us in rows if match]


def test_the_measured_single_calls(shared):
    names = "abs|relu|exp|ln|sqrt|rsqrt|add|sub|mul|max|div|adds|muls|maxs|madd"
    cases = measured(shared, rf"v({names}) (half|float), independent")
    assert len(cases) == 30
    for (name, dtype), cycles in cases:

        def body(name=name, dtype=asc.half if dtype == "half" else asc.float32):
            x, y, z = (ub(dtype, address, 256) for address in (0, 1024, 2048))
            if name in ("add", "sub", "mul", "max", "div"):
                getattr(asc, name)(z, x, y, 256)
            elif name in ("adds", "muls", "maxs", "madd"):
                getattr(asc, name.replace("madd", "axpy"))(z, x, 2, 256)
            else:
                getattr(asc, name)(z, x, 256)

        assert active(body) == pytest.approx(cycles, abs=1.6), (name, dtype)


def mmad_cycles(dtype, m, n, k):
    """Of one in a stream."""

    def stream(calls):
        a = asc.LocalTensor(dtype, asc.TPosition.A2, 0, 4096)
        b = asc.LocalTensor(dtype, asc.TPosition.B2, 0, 4096)
        sums = asc.int32 if dtype is asc.int8 else asc.float32
        for call in range(calls):
            c = asc.LocalTensor(sums, asc.TPosition.CO1, call * 16384, 4096)
            asc.mmad(c, a, b, asc.MmadParams(m, n, k))

    short, long = (
        active(lambda calls=calls: stream(calls), "M", kernel_type=KernelType.AIC_ONLY)
        for calls in (4, 8)
    )
    return (long - short) / 4


@pytest.mark.parametrize(
    ("shape", "cycles"), [((32, 32, 32), 8), ((64, 16, 16), 4), ((16, 16, 64), 2 * 4)]
)
def test_a_stream_of_mmads_has_no_fixed_cost_but_a_lone_fractal_waits_for_its_sum(shape, cycles):
    assert mmad_cycles(asc.half, *shape) == cycles


def test_the_measured_mmads(shared):
    dtypes = {"f16": asc.half, "bf16": asc.bfloat16, "f32": asc.float32, "s8": asc.int8}
    cases = measured(shared, r"Mmad (\w+) m=(\d+) n=(\d+) k=(\d+)")
    assert len(cases) == 24
    for (dtype, *shape), cycles in cases:
        simulated = mmad_cycles(dtypes[dtype], *map(int, shape))
        assert simulated == pytest.approx(cycles, abs=0.8), (dtype, shape)
