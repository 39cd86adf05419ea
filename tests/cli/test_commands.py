"""The commands, as a user runs them."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascendsim.cli import main

SCRIPT = """\
import sys

import numpy as np

import asc
import asc.lib.runtime as rt
from asc.runtime import config


@asc.jit
def fill(x, count):
    local = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 0, 64)
    asc.duplicate(local, 3, count)  # [bold]\x1b[31m
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    x_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    asc.data_copy(x_gm, local, 64)


if __name__ == "__main__":
    config.set_platform(config.Backend.Model, config.Platform.Ascend910B3)
    x = np.zeros(64, np.float32)
    print("about to launch")
    fill[1, rt.current_stream()](x, int(sys.argv[1]))
    assert (x == 3).all()
"""
COMMAND = [sys.executable, "-m", "ascendsim"]


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fill.py").write_text(SCRIPT)
    return tmp_path / "fill.py"


def invoke(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_run_reports_the_launch_and_leaves_no_alias(script):
    result = invoke("run fill.py -- 64")
    assert result.exit_code == 0
    assert "fill on Ascend910B3: " in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert "asc" not in sys.modules


def test_json_on_standard_output_has_it_to_itself(script):
    line = [*COMMAND, "run", "fill.py", "--soc", "atlas-a2", "--json", "-", "--", "64"]
    first, again = (subprocess.run(line, capture_output=True, text=True, check=True) for _ in "12")
    [launch] = json.loads(first.stdout)["launches"]
    assert (launch["kernel"], launch["soc"]) == ("fill", "Ascend910B1")
    assert launch["time_us"] == pytest.approx(launch["cycles"] / 1850)
    assert "about to launch" in first.stderr
    assert first.stdout == again.stdout


def test_a_warning_fails_only_under_strict_and_its_text_stays_text(script):
    result = invoke("run fill.py -- 128")
    assert result.exit_code == 0
    assert "fill.py:13: warning: bounds" in result.stdout
    assert "# [bold]\\x1b[31m" in result.stdout
    assert invoke("run fill.py --strict -- 128").exit_code == 1


def test_many_launches_are_summed_up_by_kernel(script):
    script.write_text(SCRIPT + "    for _ in range(29):\n        fill[1](x, 64)\n")
    lines = invoke("run fill.py --json all.json -- 64").stdout.splitlines()
    total = sum(x["time_us"] for x in json.loads(Path("all.json").read_text())["launches"])
    assert lines[-2].split()[:2] == ["fill", "30"]
    assert lines[-1].split() == ["all", "30", f"{total:.2f}"]


def test_an_allowed_warning_passes_strict(script):
    result = invoke("run fill.py --strict --allow bounds:fill.py -- 128")
    assert (result.exit_code, "allowed warning: bounds" in result.stdout) == (0, True)


def test_an_output_that_cannot_be_made_is_refused_before_the_run(script):
    result = invoke("run fill.py --json /proc/report.json -- 64")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot write /proc/report.json" in result.stderr


def test_a_full_disk_loses_neither_the_other_output_nor_its_cause(script):
    result = invoke("run fill.py --json /dev/full -- 64")
    assert (result.exit_code, "fill on Ascend910B3" in result.stdout) == (2, True)
    line = [*COMMAND, "estimate", "add", "--shape", "64", "--json", "kept.json"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "error: cannot write the output: No space left on device\n"
    assert (done.returncode, Path("kept.json").is_file()) == (2, True)


def test_an_error_gives_1_and_the_json_and_no_traceback(script):
    result = invoke("run fill.py --json out.json -- 100000")
    assert result.exit_code == 1
    assert "fill.py:13: error: capacity" in result.stdout
    assert "Traceback" not in result.output
    [launch] = json.loads(script.with_name("out.json").read_text())["launches"]
    assert launch["findings"][0]["locations"][0]["line"] == 13


def test_what_the_script_raises_is_shown_without_our_frames(script):
    result = invoke("run fill.py --timing-only -- 64")
    assert result.exit_code == 1
    assert "assert (x == 3).all()" in result.stderr
    assert "computes no outputs" in result.stderr
    assert "ascendsim" not in result.stderr.replace(str(script.parent), "")
    assert "fill on Ascend910B3" in result.stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run gone.py", "does not exist"),
        ("run fill.py --json fill.py", "will not write over"),
        ("run fill.py --json no/where.json", "there is no folder"),
        ("run fill.py --soc Ascend910B9", "did you mean Ascend910B"),
        ("socs gone.toml", "cannot read gone.toml"),
        ("estimate matmul --m 0 --n 1 --k 1", "m must be"),
        ("estimate add --shape 4x-4", "every size in shape"),
        ("estimate add --shape big", "must be written like 4096x7168"),
    ],
)
def test_bad_input_gives_2(script, line, expected):
    result = invoke(line)
    assert result.exit_code == 2
    assert expected in result.stderr
    assert script.read_text() == SCRIPT


def test_a_bad_tiling_gives_1_and_a_finding(script):
    result = invoke(
        "estimate matmul --m 512 --n 512 --k 512 --tiling base=256x256x64 --json o.json"
    )
    assert result.exit_code == 1
    [launch] = json.loads(script.with_name("o.json").read_text())["launches"]
    assert launch["findings"][0]["kind"] == "tiling"


def test_socs_lists_the_products_and_shows_the_evidence():
    listing = invoke("socs").stdout
    assert all(name in listing for name in ("Atlas A3", "Ascend310P3-VectorCore", "KirinX90"))
    rows = [row.split() for row in invoke("socs atlas-a2").stdout.splitlines()]
    assert ["clock_mhz", "1850", "documented", "INI"] in rows


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_and_ctrl_c_stops_it():
    ours, theirs = os.openpty()
    sizes = ["--m=30000", "--n=30000", "--k=30000"]
    with subprocess.Popen(
        [*COMMAND, "estimate", "matmul", *sizes],
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 130
    assert b"simulating matmul" in shown
    assert b"Traceback" not in shown
