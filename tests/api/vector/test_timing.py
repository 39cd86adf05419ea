"""Banks, ports and the cost tables."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascendsim
from ascendsim import KernelError, asc
from ascendsim.explain.advice.change import Reworked
from ascendsim.isa import casts, composite, elementwise
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.rearrange import Transpose
from ascendsim.isa.vector import Access, VectorOp, Workload
from ascendsim.soc import load_profile
from ascendsim.timing.vector import vector_cost
from tests.api.vector.bench import A2, A950, barrier, run
from tests.support import launch, ub

PROFILES = sorted(
    path.stem for path in (Path(ascendsim.__file__).parent / "soc_profiles").glob("*.toml")
)
THREE_READS = ["mul_add_dst", "fused_mul_add", "fused_mul_add_relu"]


def timed(body, soc=A2):
    """The Vector pipe's cycles, and its port and bank stalls."""

    def kernel():
        body()

    report = launch(kernel, soc=soc, timing_only=True)
    stalls = report.stalls
    return report.pipes["V"]["active_cycles"], stalls["ub_port"], stalls["ub_bank"]


def floats(*addresses, size=4096):
    return [ub(asc.float32, address, size) for address in addresses]


def add(src0, src1, dst, block_stride=1, repeat_stride=8):
    params = asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8)
    asc.add(*floats(dst, src0, src1), 64, 64, params)


def rows(shared, table):
    with (shared / "measurements" / f"{table}.csv").open() as file:
        return list(csv.DictReader(file))


def addresses(row):
    return [int(row[name], 16) for name in ("src0", "src1", "dst")]


def test_the_eight_measured_layouts_to_the_cycle(shared):
    cases = rows(shared, "study_bank_conflict_ub")
    assert len(cases) == 8
    for row in cases:
        layout = (*addresses(row), int(row["src0_blk_stride"]), int(row["src0_rep_stride"]))
        measured = int(row["derived_cycles_per_call"])
        assert timed(lambda layout=layout: add(*layout)) == (measured, 0, measured - 86), row["id"]


@pytest.mark.parametrize(
    ("layout", "lost"),
    [
        ((0, 0x10100, 0x20000), 0),
        ((0, 0x4000, 0x10000), 64),  # both sources in the same groups
        ((0, 0x10000, 0x14100), 64),  # other banks of those groups are no better
        ((0, 0, 0x10000), 0),  # one address is read once
        ((0, 0x10100, 0x4020), 64 - 15),  # from the first write on, one block meets a read
    ],
)
def test_reads_conflict_by_group_and_with_writes_by_bank(a2, layout, lost):
    assert timed(lambda: add(*layout)) == (64 + a2.vector.call_cycles["add"] + lost, 0, lost)


@pytest.mark.parametrize(("stride", "cycles"), [(1, 1), (2, 1), (4, 2), (8, 4), (16, 8), (17, 1)])
def test_blocks_of_one_operand_in_one_group_take_turns(stride, cycles):
    for strides in ((stride, 1), (1, stride)):
        params = asc.UnaryRepeatParams(*strides, 1, 1)
        lost = timed(lambda params=params: asc.abs(*floats(0, 0x10000), 64, 10, params))[2]
        assert lost == 10 * (cycles - 1)


def test_the_study_of_strides_144_and_145(shared):
    for row in rows(shared, "study_bank_conflict_nd2nz"):
        stride, height = int(row["dst_blk_stride"]), int(row["tile_rows"])

        def copy(stride=stride, height=height):
            dst, src = ub(asc.half, 0x12000, 128 * stride), ub(asc.half, 0, 128 * height)
            asc.copy(dst, src, 128, height, asc.CopyRepeatParams(stride, 1, 1, 8))

        tiles = int(row["rows"]) * int(row["cols"]) / (height * 128 * int(row["cores"]))
        time_us = timed(copy, f"Ascend{row['chip']}")[0] * tiles / int(row["clock_mhz"])
        assert time_us == pytest.approx(float(row["aiv_vec_us"]), rel=0.1), row["id"]


def test_on_the_950_a_store_waits_for_each_pair_of_loads():
    def cycles(count, src1):
        return timed(lambda: asc.add(*floats(0x20000, 0, src1, size=count), count), A950)[0]

    assert cycles(8192, 0x8100) - cycles(4096, 0x8100) == pytest.approx(2 * 64, rel=0.1)
    assert cycles(8192, 0) - cycles(4096, 0) == 64  # a shared operand is loaded once


def test_the_950_s_measured_loops_take_as_long_as_a_call(shared):
    for row in rows(shared, "study_bank_conflict_3510")[1:6]:
        call = timed(lambda row=row: add(*addresses(row)), A950)[0]
        assert call == pytest.approx(int(row["derived_cycles_per_call"]), rel=0.07), row["id"]


@pytest.mark.parametrize("name", THREE_READS)
def test_on_the_950_too_a_third_read_stalls_unless_two_operands_overlap(name):
    def cost(src0):
        call = getattr(asc, name)
        return timed(lambda: call(*floats(0x20000, src0, 0x8100, size=8192), 8192), A950)

    (three, port, _), (two, no_port, _) = cost(0), cost(0x20000)
    assert (three > two, port > 0, no_port) == (True, True, 0)


@pytest.mark.parametrize("call", [asc.abs, asc.relu, lambda z, x, n: asc.adds(z, x, 1, n)])
def test_on_the_950_a_dst_conflicts_with_a_source_in_its_bank(call):
    """Table 1 of the guide on bank conflicts."""
    same, other = (
        timed(lambda dst=dst: call(*floats(dst, 0), 4096), A950) for dst in (0x4000, 0x4100)
    )
    assert (same[0] > other[0], same[2] > 0, other[2]) == (True, True, 0)


@pytest.mark.parametrize(("stride", "cycles"), [(4, 4), (8, 8), (144, 8)])
def test_on_the_950_a_store_takes_as_long_as_its_fullest_group(stride, cycles):
    def call(repeats):
        params = asc.UnaryRepeatParams(stride, 1, 1, 8)
        asc.abs(ub(asc.float32, 0x8000, 16384), *floats(0), 64, repeats, params)

    short, long = (timed(lambda n=n: call(n), A950)[0] for n in (20, 40))
    assert cycles <= (long - short) / 20 <= cycles + 1  # the load cannot run beside it


@pytest.mark.parametrize(
    ("indices", "lost"),
    [
        (np.arange(256), 0),
        (np.zeros(256), 0),
        (np.arange(256) % 2 * 128, 8),
        (np.arange(256) % 5 * 128, 32),
    ],
)
def test_on_the_950_gathers_and_scatters_take_turns_on_the_rows_of_a_sub_bank(indices, lost):
    """The vendor's study of the first and the third case has them 10 cycles apart."""

    def body(table, lanes, offsets):
        asc.gather(lanes, table, offsets, 0, 256)
        barrier()
        asc.scatter(table, lanes, offsets, 0, 256)

    arrays = np.zeros(1024, np.float32), np.zeros(256, np.float32), indices.astype(np.uint32) * 4
    assert run(body, *arrays, soc=A950)[1].stalls["ub_bank"] == lost


@pytest.mark.parametrize("name", THREE_READS)
def test_three_reads_run_at_half_rate_at_best_and_overlap_restores_the_full_rate(a2, name):
    def cycles(*at):
        total, port, bank = timed(lambda: getattr(asc, name)(*floats(*at), 4096))
        return total - a2.vector.call_cycles["fma"], port, bank

    shifts = itertools.product((0, 0x80, 0x100), repeat=2)
    layouts = [cycles(0, 0x10000 + first, 0x20000 + second) for first, second in shifts]
    assert min(layouts) == (128, 64, 0)
    assert {port for _, port, _ in layouts} == {64}
    assert cycles(0, 0x10000, 0x20000) == (192, 64, 64)
    assert cycles(0, 0, 0x10100) == cycles(0, 0x10100, 0) == (64, 0, 0)
    assert cycles(0, 0x10100, 0x10100) == (64, 0, 0)


def test_stalls_are_charged_to_the_line_of_the_call():
    def kernel():
        x, y, z = floats(0, 0x10100, 0x20000)
        asc.add(z, x, y, 4096)
        asc.add(y, x, z, 4096)
        asc.mul_add_dst(z, x, y, 4096)

    first = kernel.__code__.co_firstlineno
    charged = {
        (entry["file"], entry["line"] - first, cause): cycles
        for entry in launch(kernel, timing_only=True).lines
        for cause, cycles in entry["stalls"].items()
        if cause.startswith("ub_") and cycles
    }
    assert charged == {(__file__, 3, "ub_bank"): 64, (__file__, 4, "ub_port"): 64}


ACCESSES = st.builds(
    lambda first, block, repeat: Access(first, block, repeat, tuple(range(8)), (0, 1)),
    st.integers(0, 4000),
    st.integers(0, 20),
    st.integers(0, 20),
)


@given(st.lists(ACCESSES, max_size=3), ACCESSES, st.integers(1, 40), st.sampled_from([A2, A950]))
def test_no_layout_gains_time_and_only_a_third_read_costs_a_port(reads, write, repeats, soc):
    call = Reworked(Workload("fma", repeats, 32, tuple(reads), write))
    work, port, bank = vector_cost(call, load_profile(soc).soc)
    assert work >= repeats
    assert min(port, bank) >= 0
    if len(set(reads)) < 3:
        assert port == 0
    elif soc == A2:
        assert port == repeats


@pytest.mark.parametrize(
    ("call", "cycles"),
    [
        (lambda d, x, n: asc.exp(d, x, 64 * n), 2),
        (lambda d, x, n: asc.whole_reduce_max(d, x, 64, n, 1, 1, 8), 7),
        (lambda d, x, n: asc.block_reduce_sum(d, x, n, 64, 1, 1, 8), 1),
        (lambda d, x, n: asc.gather(d, x, x.reinterpret_cast(asc.uint32), 0, 64 * n), 64 / 5),
        (lambda d, x, n: asc.sort32(d, x, x.reinterpret_cast(asc.uint32), n), 32 / 2),
    ],
)
def test_a_repeat_takes_what_the_manual_s_table_of_rates_says(call, cycles):
    short, long = (timed(lambda n=n: call(*floats(0, 0x10100), n))[0] for n in (10, 20))
    assert long - short == pytest.approx(10 * cycles)


def cost_classes():
    """Those of the element-wise instructions, and those that the others name."""
    ops = [op for module in (elementwise, composite, casts) for op in vars(module).values()]
    ops = [op for op in (*ops, *casts.CASTS.values()) if isinstance(op, VectorOp)]
    reductions = ["pair_sum", "block_sum", "block_extreme", "repeat_sum", "repeat_extreme"]
    others = ["compare", "select", "brcb", "transpose", "gather_mask", "gather", "gather_blocks"]
    return {cost for op in ops for cost in (op.cost, op.integer_cost)} | {
        *reductions,
        *others,
        "sort",
    }


@pytest.mark.parametrize("name", PROFILES)
def test_every_profile_prices_exactly_the_classes_that_instructions_have(name):
    soc = load_profile(name).soc
    unit, pipeline = soc.vector, soc.registers
    assert (
        set(unit.repeat_cycles) == set(unit.call_cycles) == (set() if pipeline else cost_classes())
    )
    if pipeline:
        assert cost_classes() <= set(pipeline.loops)
        assert set(itertools.chain(*pipeline.loops.values())) <= set(pipeline.cycles)


def test_a_missing_class_is_an_error_and_not_zero_cycles(a2):
    tile = Pointer(Space.UB, 0, asc.half, 512)
    lacking = a2.model_copy(update={"vector": a2.vector.model_copy(update={"call_cycles": {}})})
    with pytest.raises(KernelError, match=r"vector\.call_cycles\.transpose, which transpose needs"):
        vector_cost(Transpose(tile, tile), lacking)
