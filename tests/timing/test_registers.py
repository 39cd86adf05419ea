"""The pipeline of vector functions, in terms of its own parameters."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.isa.reg import accesses, arithmetic, lanes
from ascendsim.isa.reg.analysis import Analysis
from ascendsim.isa.reg.modes import MemType
from ascendsim.isa.reg.program import Form, Operation, RegisterInstruction, value_of
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.soc import load_profile
from ascendsim.soc.changes import changed
from ascendsim.source import Location
from ascendsim.timing.registers.assembler import Assembler, banks_of, cost_of
from ascendsim.timing.registers.functions import function_cost
from ascendsim.timing.registers.pipeline import schedule

SOC = load_profile("Ascend950PR").soc
PIPELINE = SOC.registers
LOW, HIGH = banks_of(range(8), 8), banks_of(range(8, 16), 8)


def pace(turn):
    """The cycles of one more turn of a long loop."""

    def cycles(turns):
        code, state = Assembler(PIPELINE), []
        for _ in range(turns):
            state = turn(code, state)
        return schedule(code.ops, PIPELINE).cycles

    return (cycles(200) - cycles(100)) / 100


def cost(name):
    return cost_of(name, "", PIPELINE)


@pytest.mark.parametrize(
    ("name", "cycles"),
    [("mul", 0.5), ("mul_integer", 1), ("exp", 2), ("exp_half", 4), ("reduce", 1), ("squeeze", 5)],
)
def test_independent_instructions_run_at_the_manual_s_rates(name, cycles):
    assert pace(lambda code, _: code.add(cost(name))) == cycles


@pytest.mark.parametrize(("name", "cycles"), [("add", 3), ("mul", 4), ("div", 14)])
def test_a_chain_runs_at_the_measured_distance(name, cycles):
    assert pace(lambda code, last: code.add(cost(name), last)) == cycles


def test_other_arithmetic_runs_while_a_unit_divides():
    assert pace(lambda code, _: [code.add(cost(x)) for x in ("div", "mul", "mul", "mul")]) == 2


@pytest.mark.parametrize(
    ("accesses", "cycles"),
    [
        ([("load", LOW, 1), ("load", HIGH, 2)], 1),
        ([("load", LOW, 1), ("load", LOW, 2)], 2),
        ([("load", LOW, 1), ("load", LOW, 1)], 1),
        ([("load_blocks", LOW, 1), ("load_blocks", HIGH, 2)], 2),
        ([("load_blocks", LOW, 1), ("store", HIGH, 2)], 1),
        ([("load_blocks", LOW, 1), ("store", LOW, 2)], 2),
        ([("store", LOW, 1), ("store", HIGH, 2)], 2),
        ([("store", banks_of(range(0, 64, 8), 8), 1)], 8),
    ],
)
def test_the_guide_s_rules_for_banks(accesses, cycles):
    def turn(code, _):
        for name, banks, address in accesses:
            code.add(cost(name), (), "", banks, address + 4 * (len(code.ops) // 2))

    assert pace(turn) == cycles


@pytest.mark.parametrize("first", [MemType.VEC_STORE, MemType.VEC_LOAD])
def test_a_barrier_holds_only_the_kind_that_it_names(first):
    def turn(code, _):
        code.add(cost("store"), (), "")
        code.barrier(first, MemType.VEC_STORE)

    wait = cost("store").latency + PIPELINE.barrier_cycles
    assert pace(turn) == (wait if first is MemType.VEC_STORE else 1)


def test_loops_start_a_fixed_time_apart():
    assert pace(lambda code, _: (code.loop(), code.add(cost("mul")))) == PIPELINE.loop_cycles


def test_every_operation_has_a_class_in_the_profile():
    found = (each for module in (accesses, arithmetic, lanes) for each in vars(module).values())
    assert {x.cost for x in found if isinstance(x, Operation)} - {""} <= set(PIPELINE.cycles)


FORMS = [
    Form(operation, FLOAT32, FLOAT32, options=options)
    for operation, options in [
        (accesses.load, (0,)),
        (accesses.store, (2,)),
        (accesses.store_blocks, (0,)),
        (arithmetic.add, (0,)),
        (arithmetic.div, (0,)),
        (arithmetic.compare, (0,)),
        (lanes.interleave, (0,)),
        (accesses.barrier, (4, 4)),
        (accesses.loop, ()),
    ]
]


@st.composite
def programs(draw):
    program, values = [], [0]
    for index, form in enumerate(draw(st.lists(st.sampled_from(FORMS), min_size=40, max_size=80))):
        operation = form.operation
        count = 0 if operation is accesses.load or not operation.cost else 2
        sources = tuple(draw(st.sampled_from(values)) for _ in range(count))
        address, stride = 32 * draw(st.integers(0, 40)), draw(st.integers(1, 8))
        site = Location("kernel.cpp", index % 5 + 1)
        program.append(RegisterInstruction(form, site, sources, address=address, amount=stride))
        values += range(value_of(index), value_of(index) + len(operation.results))
    return program


@given(programs())
def test_any_function_ends_with_few_registers_and_loses_less_than_it_takes(program):
    sizes = {"data_registers": 8, "mask_registers": 4, "rename_registers": 12}
    soc = changed(SOC, {f"registers.{name}": size for name, size in sizes.items()})
    cycles, losses = function_cost(Analysis(program), {}, soc)
    assert sum(each.cycles for each in losses) <= cycles - PIPELINE.call_cycles
    assert all(each.cycles > 0 and each.site.line for each in losses)
