"""C++ under the gate: programs, operator projects, and loaded kernels in pytest."""

from pathlib import Path

import pytest

from tests.tools.bench.support import CALLS, REPEATS, bench, edit, line_of, stored, verdicts
from tests.tools.bench.test_fixture import run

CONFLICT = "GAP 256", "GAP 0", "include/layout.h"
PROGRAM = 'script = "total.asc"\ninclude = ["include"]\ndefines = { CALLS = 8 }\n'
CLIP_ROWS = Path(__file__).parents[3] / "kernels" / "cpp" / "clip_rows"
TESTS = """\
import numpy as np
import ascendsim

kernels = ascendsim.load("total.asc", defines={"CALLS": 8}, include="include")


def test_values():
    x = np.ones(4096, np.float32)
    kernels.total[1](x, 1)
    assert (x == 2).all()


def test_speed(ascendsim_bench):
    with ascendsim_bench("total"):
        kernels.total[1](np.ones(4096, np.float32), 1)


def test_race():
    kernels.total[1](np.ones(4096, np.float32), 0)
"""


def suite(keys):
    Path("suite.toml").write_text(f'[[case]]\nname = "total"\nsoc = "atlas-a2"\n{keys}')


def test_an_edited_header_is_noticed_and_the_stall_is_on_its_line(cpp_folder):
    suite(PROGRAM)
    bench("--update")
    assert stored()["cases"]["total"]["arguments"] == "-DCALLS=8"
    edit(*CONFLICT)
    result = verdicts(status=1)["total"]
    assert (result["status"], result["changed"]) == ("slower", ["kernel"])
    growth = result["slowdowns"][0]["growth"][0]
    assert (growth["cause"], growth["cycles"]) == ("ub_bank", CALLS * REPEATS)
    assert growth["location"]["line"] == line_of("Add(", "total.asc")


def test_a_program_that_fails_is_an_error_with_its_output(cpp_folder):
    suite('script = "total.asc"\ninclude = "include"\ndefines = ["CALLS=8"]\nargs = [3]')
    output = bench("--update", status=1).output
    assert "the program exited with 3" in output
    assert "launched" in output


def test_a_compile_error_names_its_line(cpp_folder):
    suite('script = "total.asc"\ninclude = "include"')
    error = verdicts("--update", status=1)["total"]["error"]
    assert f"total.asc:{line_of('< CALLS', 'total.asc')}" in error
    assert "CALLS" in error


def test_an_operator_project_is_gated_with_its_arguments(folder):
    keys = f"operator = '{CLIP_ROWS}'\nattrs = {{ limit = 0.5 }}\n"
    suite(keys + 'inputs = { x = "float16:8x256" }')
    bench("--update")
    suite(keys + 'inputs = ["x=float16:96x4096"]')
    result = verdicts(status=1)["total"]
    assert (result["status"], result["changed"]) == ("slower", ["arguments"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('script = "a.py"\ndefines = { A = 1 }', "defines is for C++, which a.py is not"),
        ('script = ["total.asc", "a.py"]', "a.py is not C++"),
        ("script = []", "names no file"),
        ('script = "total.asc"\ndefines = "A"', "defines must be a table such as"),
        ('script = "total.asc"\ndefines = { A = [1, 2] }', "A must be one number or one text"),
        ('script = "total.asc"\ndefines = { "A B" = 1 }', "not the name of a macro"),
        ('script = "total.asc"\ninclude = ["absent"]', "there is no folder"),
        ('script = "total.asc"\nauto_sync = "off"', "auto_sync must be true or false"),
        ('script = "total.asc"\noperator = "."', "either a script or an op"),
        ('operator = "matmul"', "an operator of the library is an op"),
        ('operator = "."\ninput = {}', "did you mean inputs?"),
        ('operator = "."\ninputs = { x = 4096 }', "the tensor x must be text in quotes"),
        ('operator = "."\nattrs = ["limit"]', "'limit' is not NAME=VALUE"),
    ],
)
def test_a_mistake_in_the_suite_is_refused_before_anything_is_compiled(cpp_folder, keys, words):
    Path("a.py").touch()
    suite(keys)
    assert words in bench("--update", status=2).output


def test_pytest_runs_and_gates_loaded_kernels(cpp_folder, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    Path("test_it.py").write_text(TESTS)
    Path("pytest.ini").write_text("[pytest]\nascendsim_baseline = base.json\n")
    output = run("--ascendsim-update", "--ascendsim-strict", status=1)
    assert "1 failed, 2 passed" in output
    assert f"total.asc:{line_of('Add(', 'total.asc')}: warning: race" in output
    edit(*CONFLICT)
    output = run("-k", "not race", status=1)
    assert "1 failed, 1 passed" in output
    assert "ub_bank" in output
    assert "kernel" in output
