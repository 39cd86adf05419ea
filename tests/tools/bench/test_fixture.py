"""The fixture `ascendsim_bench`, in pytest runs of their own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.tools.bench.support import CONFLICT, bench, edit, stored

TESTS = """\
import pytest
from total import launch


@pytest.mark.parametrize("soc", ["atlas-a2", "kirin-x90"])
def test_chip(ascendsim_bench, soc):
    with ascendsim_bench(soc=soc) as sim:
        launch()
    assert sim.launches[0].cycles > 0


class TestNamed:
    def test_as_in_the_suite(self, ascendsim_bench):
        with ascendsim_bench("total"):
            launch()

    def test_lax(self, ascendsim_bench):
        with ascendsim_bench("lax", tolerance=100):
            launch()
"""
CHIPS = ["test_it.py::test_chip[atlas-a2]", "test_it.py::test_chip[kirin-x90]"]


@pytest.fixture(autouse=True)
def tests(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    Path("test_it.py").write_text(TESTS)
    Path("pytest.ini").write_text("[pytest]\nascendsim_baseline = base.json\n")


def run(*options, status=0):
    plugins = ["-p", "ascendsim.pytest_plugin", *["-p", "xdist.plugin"] * ("-n" in options)]
    command = [sys.executable, "-m", "pytest", "-q", "--ascendsim", *plugins, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_workers_write_one_baseline_which_a_suite_shares(gated):
    run("--ascendsim-update", "-n", "2")
    assert list(stored()["cases"]) == ["lax", *CHIPS, "total"]
    bench("--update")  # the suite neither misses nor drops the tests' cases
    edit(*CONFLICT)
    edit("test_lax", "lax", "test_it.py")
    text = run("-n", "2", status=1)
    assert "3 failed" in text
    assert "V ub_bank: 0 -> 512" in text
    assert "lax: vanished" in text


def test_an_update_keeps_what_did_not_run_or_pass_and_drops_what_is_gone():
    run("--ascendsim-update")
    before = stored()["cases"]
    edit("calls=8", "calls=4")
    edit("cycles > 0", "cycles < 0", "test_it.py")
    edit("test_lax", "lax", "test_it.py")
    assert "lax: vanished" in run("-k", "suite", status=1)
    run("--ascendsim-update", "-k", "not kirin", status=1)
    after = stored()["cases"]
    assert list(after) == [*CHIPS, "total"]
    assert [after[name] == before[name] for name in after] == [True, True, False]


def test_a_missing_baseline_fails_the_tests_that_need_it():
    Path("test_it.py").write_text(TESTS + "\n\ndef test_other(): pass\n")
    text = run(status=1)
    assert "4 failed, 1 passed" in text
    assert "--ascendsim-update writes one" in text


def test_two_tests_may_not_share_a_name():
    edit('"lax"', '"total"', "test_it.py")
    assert "both have a case 'total'" in run("--ascendsim-update", status=1)
    assert not Path("base.json").exists()


def test_an_update_refuses_to_replace_another_file():
    text = run("--ascendsim-update", "--ascendsim-baseline=total.py", status=4)
    assert "is not a baseline" in text
