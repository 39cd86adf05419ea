"""Python that runs here, and that pyasc would refuse or compile differently."""

# ruff: noqa: E501 (each kernel stands on one line, beside its twin)

import itertools
import linecache
import math
import textwrap

import pytest

from ascendsim import asc
from ascendsim.core.context import Settings
from ascendsim.session import Simulation
from tests.support import launch, refusal, source_of

_numbers = itertools.count()
SUBROUTINE = "@asc.jit\ndef scaled(x, by: asc.ConstExpr[int]):\n    return x * by\n"


def kernel_of(body):
    """`n` is a run-time 3 in it, and `c` a compile-time 3."""
    source = f"{SUBROUTINE}def kernel(n, c: asc.ConstExpr[int]):\n{textwrap.indent(body, '    ')}\n"
    file, names = f"<kernel {next(_numbers)}>", {"asc": asc, "math": math, "SIZES": (8, 16)}
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), names)
    return names["kernel"]


def findings(body):
    return launch(kernel_of(body), 3, 3, blocks=2, portability=True).findings


# A kernel whose line at fault ends in "#", a word of its warning, and its corrected twin.
CASES = [
    ("for i in range(n):\n  if i > 7:\n    break #", "break", "if c > 7:\n  for i in range(n):\n    break"),
    ("for i in range(n):\n  continue #", "continue", "for i in range(n):\n  pass"),
    ("if n > 7:\n  return #", "return", "if c > 1:\n  return\nmin(1, 2)"),
    ("for i in range(n):\n  if c:\n    return #", "return", "for i in asc.static_range(c):\n  return"),
    ("for i in range(n): #\n  pass\nelse:\n  pass", "else", "for i in range(n):\n  pass"),
    ("def f(): #\n  pass\nf()", "nested", "scaled(n, 2)"),
    ("f = lambda: 1 #", "lambda", "f = scaled"),
    ("x = [i for i in (1, 2)] #", "comprehension", "x = [1, 2]"),
    ("x = 0 < n < 5 #", "chained", "x = 0 < n and n < 5"),
    ("x = n > 0 or n > 1 or n > 2 #", "two operands", "x = (n > 0 or n > 1) or n > 2"),
    ("x = n ** 2 #", "**", "x = c ** 2"),
    ("x = ~n #", "~", "x = ~c"),
    ("x = min(n, 2) #", "min", "x = n if n < 2 else 2"),
    ("if n > 7:\n  x = abs(c) #", "abs", "x = len((int(c), float(c)))"),
    ("for x in (1, 2): #\n  pass", "static_range", "for x in asc.static_range(2):\n  pass"),
    ("assert n > 0 #", "assert", "assert c > 0"),
    ("if n:\n  x = n\nelse:\n  x = -n\ny = x #", "forgets", "if c:\n  x = n\nelse:\n  x = -n\ny = x"),
    ("for i in range(n):\n  pass\nx = i #", "forgets", "for i in range(n):\n  pass\nfor i in range(n):\n  x = i"),
    ("for i in range(n):\n  if i:\n    y = x #\n  x = i", "beforehand", "x = n\nfor i in range(n):\n  y = x\n  x = i"),
    ("s = 0\nfor i in range(n):\n  s += i #", "constant int", "s = asc.number(0, asc.int32)\nfor i in range(n):\n  s += i"),
    ("s = n + 1\nif n > 7:\n  s = 0 #", "constant int", "s = n + 1\nif n > 7:\n  s = n * 0"),
    ("s = c\nif n > 7:\n  s = n #", "run-time value", "s = 0\nif n > 7:\n  s = 1\nif n:\n  s = s + n"),
    ("s = 0\nfor i in range(n):\n  s = 1 - s #", "first value", "s = 0\nfor i in asc.static_range(c):\n  s = s + n"),
    ("while n > 0: #\n  n -= 1", "never ends", "for i in range(n):\n  n -= 1"),
    ("scaled(n, 2)\nscaled(n, 3) #", "by=2 in place of 3", "scaled(n, 3)\nscaled(n + 1, c)"),
    ("x = asc.adv.get_mdl_config() #", "Norm", "x = asc.adv.MatmulConfig(False, False, True)"),
    ("x = [n, n + 1]\nfor i in range(n):\n  y = x[i % 2] #", "run-time index", "x = [n, n + 1]\nfor i in asc.static_range(c):\n  y = x[i % 2]"),
    ("y = SIZES[n - 2] #", "list or tuple", "y = SIZES[c - 2]"),
    ("y = (1, 2)[n - 2] #", "tuple", "SIZES = asc.array(asc.int32, 2, 0)\ny = SIZES[n - 2]"),
    ("y = float(n + 1) #", "float of", "y = float(c) + n.cast(asc.float32)"),
    ("y = math.ceil(n / 2) #", "math.ceil", "y = n.ceildiv(math.ceil(c / 2))"),
    ("x = n * 2.5 #", "fraction", "x = n.cast(asc.float32) * 2.5"),
]  # fmt: skip


@pytest.mark.parametrize(("broken", "word", "cured"), CASES, ids=[case[1] for case in CASES])
def test_a_warning_names_the_line_and_its_cure_is_clean(broken, word, cured):
    [finding] = findings(broken)
    assert finding.kind == "portability"
    assert word in finding.message
    assert source_of(finding).endswith("#")
    assert findings(cured) == []


def test_closure_variables_are_not_visible():
    size = 4

    def kernel():
        asc.number(size, asc.int32)

    [finding] = launch(kernel, portability=True).findings
    assert "closure variable size" in finding.message


def test_a_parameter_cannot_have_the_name_of_an_option():
    def kernel(core_num):
        pass

    [finding] = launch(kernel, 8, portability=True).findings
    assert "keeps the name core_num" in finding.message


def test_the_manuals_names_and_the_simulators_additions_are_not_warned_about():
    assert findings("x = asc.GetBlockIdx()\ny = asc.bfloat16") == []


def test_variadic_kernels_are_refused():
    assert "*args" in refusal(lambda *args: None).message


def test_nothing_is_checked_when_checking_is_off():
    kernel = asc.jit(kernel_of("x = min(~n, 2)\nasc.set_flag(asc.HardEvent.V_MTE2, 0)"))
    for check, count in ((True, 3), (False, 0)):
        with Simulation(None, Settings(check=check)) as sim:
            kernel[1](3, 3)
        assert len(sim.launches[0].findings) == count


def test_annotations_that_are_strings():
    def kernel(count: "asc.ConstExpr[int]"):
        pass

    [finding] = launch(kernel, 3, portability=True).findings
    assert "from __future__ import annotations" in finding.message
