"""Kernels from `ascendsim.load`: arguments, places, the scalar unit, and failures."""

import ctypes
import pickle

import numpy as np
import pytest

import ascendsim
from tests.cpp.support import HERE, launch, refusal, text_at
from tests.support import kinds

kernels = ascendsim.load(HERE / "scalar_side.cpp")


class Span(ctypes.Structure):
    _fields_ = [
        ("first", ctypes.c_int32),
        ("count", ctypes.c_int32),
        ("scale", ctypes.c_float),
        ("unused", ctypes.c_int64 * 3),
    ]


def words(count=1):
    return np.zeros(count, np.int32)


@pytest.mark.parametrize("name", ["by_value", "by_pointer"])
@pytest.mark.parametrize("form", [lambda span: span, bytes])
def test_a_struct_reaches_the_kernel(name, form):
    out = np.zeros(6, np.float32)
    assert not launch(kernels[name], out, form(Span(2, 3, 0.5))).findings
    assert out.tolist() == [0, 0, 0, 0.5, 1, 0]


def test_numbers_take_the_types_of_the_parameters():
    out = np.zeros(4, np.float32)
    with ascendsim.simulate():
        kernels.numbers[1](out, -3, 2**63, d=True, c=1.00390625)
    assert out.tolist() == [-3, 8, 1, 1]  # bfloat16 rounds the tie to even


def test_templates_and_macros_make_kernels():
    out, one = np.zeros(1, np.int16), np.zeros(1, np.float32)
    assert launch(kernels["constant<int16_t, 7>"], out).kernel == "constant"
    launch(kernels.one_float, one)
    assert (out[0], one[0]) == (7, 1)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("divide", (), "no kernel `divide`; did you mean divides?"),
        ("divides", (words(),), "`divides(out, by)` takes 2 arguments, not 1"),
        ("divides", (words(), 2**31), "argument by = 2147483648 does not fit int32"),
        ("divides", (words(), 0.5), "argument by is an integer, not float"),
        ("divides", (np.zeros(1, np.float32), 1), "argument out points to int32, not to float32"),
        ("divides", ([1], 1), "argument out is an array, a tensor, a struct or None, not list"),
        ("by_value", (np.zeros(1, np.float32), b"123"), "argument span takes 40 bytes, not 3"),
    ],
)
def test_bad_arguments_are_refused_on_the_line_of_the_launch(name, arguments, expected):
    finding = refusal(kernels[name], *arguments)
    assert expected in finding.message
    assert text_at(finding.locations[0]) == "kernel[blocks](*args)"


def test_each_core_of_a_mixed_kernel_knows_its_place_and_has_its_own_statics():
    out = words(96)
    assert not launch(kernels.places, out, blocks=2).findings
    assert out[::16].tolist() == [11, 111, 1011, 1111, -2, -2]


def test_raw_pointers_reach_the_ub():
    out = words(8)
    assert not launch(kernels.raw_ub, out).findings
    assert out.tolist() == [256 + 9, 1, 4, 9, 16, 25, 36, 49]


def test_scalar_arithmetic_takes_time(a2):
    """A turn multiplies, shifts, xors, counts and compares, and branches back."""
    out = np.zeros(1, np.uint32)
    short, long = (launch(kernels.arithmetic, out, turns).cycles for turns in (1000, 3000))
    turn = 5 * a2.scalar.operation_cycles + a2.scalar.turn_cycles
    assert long - short == pytest.approx(2000 * turn, abs=1)


def test_a_division_and_an_array_on_the_stack_take_time(a2):
    """A turn masks an index, loads, divides, stores, counts and compares, and branches back."""
    out, scalar = np.zeros(1, np.float32), a2.scalar
    short, long = (launch(kernels.divides_in_array, out, turns).cycles for turns in (1000, 3000))
    turn = 4 * scalar.operation_cycles + 2 * scalar.stack_access_cycles + scalar.divide_cycles
    assert long - short == pytest.approx(2000 * (turn + scalar.turn_cycles), abs=1)


def test_raw_stores_are_checked():
    assert "race" in kinds(launch(kernels.same_word, words(), blocks=2))
    [finding] = launch(kernels.past_the_end, words()).findings
    assert finding.kind == "bounds"
    assert "out[1 << 20] = 1" in text_at(finding.locations[0])


def test_a_division_by_zero_is_a_warning_as_the_device_does_not_trap():
    out = words()
    assert not launch(kernels.divides, out, 7).findings
    assert out[0] == 14
    assert kinds(launch(kernels.divides, out, 0)) == ["overflow"]


@pytest.mark.parametrize(
    ("how", "expected", "line"),
    [
        (0, "null pointer", "nullptr"),
        (1, "aborted", "abort()"),
        (2, "called exit(3)", "exit(3)"),
        (3, "`how != 3` failed", "assert"),
        (4, "overflowed its stack", "Deep"),
        (5, "no memory of the device", "stdout"),
        (6, "trapped", "__builtin_trap"),
    ],
)
def test_a_failure_is_a_finding_on_its_line_and_the_process_lives_on(how, expected, line):
    finding = refusal(kernels.fails, how)
    assert expected in finding.message
    assert line in text_at(finding.locations[0])
    assert launch(kernels.fails, 8).completed


def test_an_endless_loop_is_stopped_on_its_line():
    finding = refusal(kernels.spins, 0)
    assert (finding.kind, text_at(finding.locations[0])[:3]) == ("limit", "for")
    assert launch(kernels.spins, 1).completed


def test_loaded_kernels_can_be_sent_to_another_process():
    out = np.zeros(1, np.float32)
    launch(pickle.loads(pickle.dumps(kernels)).one_float, out)
    assert out[0] == 1
