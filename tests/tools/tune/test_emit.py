"""What `tune --emit` writes must run as it is, and take the time of the tuned kernel."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascendsim.cli import main
from ascendsim.soc import load_profile

SMALL = "matmul --m 48 --n 80 --k 128 --block-dim 2"
# Between them, the first few take every branch of the templates. Only they are compiled.
IN_BOTH_LANGUAGES = {
    "ragged, in several bands": (
        "matmul --m 150 --n 170 --k 100 --bias --trans-b --block-dim 3"
        " --tiling base=32x32x64;band=2;span=4;to_nz=none;split_k=1"
    ),
    "every stage": (
        "batch_matmul --batch 2 --m 50 --n 70 --k 300 --bias --trans-a --block-dim 4"
        " --tiling base=32x48x64;split_k=3;to_nz=ab"
    ),
    "int8 in NZ, on a coupled core": (
        "matmul --m 64 --n 96 --k 200 --dtype int8 --bias --b-format NZ_all --soc 310P3"
    ),
    "slices in hf32": (
        "matmul --m 33 --n 20 --k 512 --dtype hf32 --b-format NZ --soc 950PR --block-dim 4"
        " --tiling split_k=4"
    ),
    "scalar-bound": "batch_matmul --batch 60 --m 16 --n 16 --k 16 --block-dim 1",
    "bfloat16": "matmul --m 40 --n 24 --k 4000 --dtype bfloat16 --block-dim 2 --tiling split_k=2",
}
IN_PYASC = {
    "searched": "matmul --m 64 --n 96 --k 512 --budget inf",
    "slices of NZ": "matmul --m 40 --n 40 --k 256 --b-format NZ_all --tiling split_k=2",
    "long rows": "matmul --m 2 --n 2 --k 66000 --trans-b --tiling to_nz=none;split_k=1",
    "warm": f"{SMALL} --l2 warm --soc 910_9382",
    "no MDL": "matmul --m 33 --n 47 --k 70 --trans-a --bias --soc 310B1",
    "no float32 bias": "matmul --m 33 --n 48 --k 70 --bias --soc KirinX90",
}


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def emit(options, folder, *more, status=0):
    command, *options = options.split()
    arguments = "tune", command, "--budget=0", "--jobs=1", *options, "--emit", folder, *more
    return invoke(*arguments, status=status)


def printed_commands(text):
    return [shlex.split(x)[1:] for x in text.splitlines() if x.startswith("  ascendsim run")]


@pytest.mark.parametrize("name", IN_BOTH_LANGUAGES | IN_PYASC)
def test_the_printed_commands_give_right_values_in_the_tuned_time(name, tmp_path):
    options = (IN_BOTH_LANGUAGES | IN_PYASC)[name]
    result = emit(options, tmp_path / "new folder", "--json", "-")
    tuning, commands = json.loads(result.stdout), printed_commands(result.stderr)
    start_up = tuning["candidates"][0]["cycles"] - tuning["emitted"]["cycles"]
    chip = load_profile(tuning["soc"]).soc
    assert -chip.scalar.pipe_cycles <= start_up <= chip.launch.startup_cycles["quant_matmul"]
    assert len(commands) == (1 if name == "bfloat16" else 2)
    for command in commands[name in IN_PYASC :]:
        assert "ascendsim" not in Path(command[1]).read_text()
        assert "--strict" in command
        invoke(*command, "--json", tmp_path / "run.json")
        [launch] = json.loads((tmp_path / "run.json").read_text())["launches"]
        assert launch["findings"] == []
        assert launch["cycles"] == pytest.approx(tuning["emitted"]["cycles"], rel=0.02)


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("matmul.py", "bias_gm[left:]", "bias_gm"),
        ("matmul.asc", "i < work.items", "i < work.items - 1"),
    ],
)
def test_the_programs_notice_a_wrong_result(file, right, wrong, tmp_path):
    emit(IN_BOTH_LANGUAGES["ragged, in several bands"], tmp_path)
    path = tmp_path / file
    path.write_text(path.read_text().replace(right, wrong))
    result = invoke("run", path, status=1)
    assert re.search("Arrays are not equal|the program exited with 1", result.stderr)


def test_the_script_uses_only_names_that_pyasc_has(tmp_path):
    emit(IN_BOTH_LANGUAGES["every stage"], tmp_path)
    script = (tmp_path / "batch_matmul.py").read_text()
    names = tomllib.loads((Path(__file__).parents[3] / "docs/pyasc_names.toml").read_text())
    for owner, prefix in (("asc", "asc"), ("asc.adv", "asc.adv"), ("asc.adv.Matmul", "mm")):
        used = set(re.findall(rf"(?<!from )\b{prefix}\.(\w+)", script)) - {"adv"}
        assert used <= set(names[owner].split())


def test_the_script_chooses_its_chip(tmp_path):
    emit(f"{SMALL} --soc 950PR", tmp_path)
    assert " on Ascend950PR: " in invoke("run", tmp_path / "matmul.py").stdout


def test_a_sweep_names_its_files_apart(tmp_path):
    emit("matmul --m 16,32 --n 32 --k 64 --dtype float16,bfloat16", tmp_path)
    assert {each.name for each in tmp_path.iterdir()} == {
        f"matmul_{m}x32x64_{dtype}_Ascend910B1.{suffix}"
        for m in (16, 32)
        for dtype, suffix in (("float16", "asc"), ("float16", "py"), ("bfloat16", "asc"))
    }


def test_only_its_own_unchanged_files_are_replaced(tmp_path):
    emit(SMALL, tmp_path)
    emit(f"{SMALL} --bias", tmp_path)
    program, script = tmp_path / "matmul.asc", tmp_path / "matmul.py"
    assert "SetBias" in program.read_text()
    for text in (script.read_text().replace("rng(0)", "rng(1)"), "print('mine')\n", ""):
        script.write_text(text)
        assert "will not write over" in emit(SMALL, tmp_path, status=2).stderr
        assert script.read_text() == text
        assert "SetBias" in program.read_text()
    assert "is not a folder" in emit(SMALL, script / "below", status=2).stderr
    assert "two outputs" in emit(SMALL, tmp_path / "x", "--csv", tmp_path / "x", status=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--soc 910B1,910A", "has no Matmul object"),
        ("--dtype int4", "not int4"),
        ("--soc 310P3 --n 17", "Make n a multiple of 16"),
        ("--soc KirinX90 --out-dtype float32", "no float32 result"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_search(
    options, message, tmp_path, monkeypatch
):
    monkeypatch.setattr("ascendsim.tools.tune.matmul.search", None)
    assert message in emit(f"{SMALL} {options}", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()
