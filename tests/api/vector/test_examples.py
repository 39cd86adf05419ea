"""The example kernels show what their headings promise."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import ascendsim
from ascendsim.kernels import composites, ub_stalls
from ascendsim.soc import Arch, support


def launches(example, soc="Ascend910B1"):
    with ascendsim.simulate(soc) as sim:
        example.main()
    assert [launch.findings for launch in sim.launches] == [[]] * len(sim.launches)
    return sim.launches


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR", "Ascend310P3"])
def test_composites_take_less_ub_and_fewer_cycles_and_are_more_precise(soc, capsys):
    roomy, lean, slow, fast, *_ = launches(composites, soc)
    assert lean.buffers["UB"]["used_bytes"] * 4 == roomy.buffers["UB"]["used_bytes"] * 3
    assert fast.pipes["V"]["active_cycles"] < 0.6 * slow.pipes["V"]["active_cycles"]
    coarse, fine = map(float, re.findall(r"error (\S+)", capsys.readouterr().out))
    assert fine < coarse / 100


def test_each_stall_goes_with_its_cure():
    stalls = [(each.stalls["ub_bank"], each.stalls["ub_port"]) for each in launches(ub_stalls)]
    repeats = ub_stalls.LENGTH // 64
    assert stalls == [(repeats, 0), (0, 0), (0, repeats), (0, 0)]


def test_functions_say_where_they_exist():
    assert set(support.row("exp_sub")) == {Arch.V3510}
    assert set(support.row("scatter")) == {Arch.V2002, Arch.V3002, Arch.V3510}
    assert set(support.row("add")) == set(Arch)


def test_the_cpp_program_of_composites_checks_its_values_and_has_no_finding():
    program = Path(__file__).parents[3] / "kernels" / "cpp" / "composites.asc"
    command = [sys.executable, "-m", "ascendsim", "run", str(program), "--strict"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 of 8192 elements are wrong" in done.stdout
