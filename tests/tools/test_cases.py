"""`estimate` for each operator and for a table."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ascendsim
from ascendsim.numerics.dtypes import INT8
from ascendsim.operators import OPERATORS
from ascendsim.operators.keywords import parameters
from ascendsim.operators.run import Run
from ascendsim.tools.tables.writer import write_table
from tests.tools.support import invoke, rows_of

TABLE = """\
Name,OP,SoC,dtype,M,N,K,trans_b,shape_a,batch,setting
=1+1,MatMul,910b4,DT_BF16,64,256,512,1,,1,standalone
zero,matmul,,fp16,0,256,512,,,,
,add,atlas-a2,float,,,,0,"8,512",1,
typo,matmull,,,1,1,1,,,,
chip,add,910B9,,,,,,64,,
flag,add,,,,,,1,64,,
blank,matmul,,,64,,64,,,,
how,add,,,,,,,64,,somehow
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_rows_get_their_error_and_the_others_run(folder, jobs):
    (folder / "in.csv").write_text(TABLE)
    result = invoke(f"estimate --cases in.csv --out out.csv --jobs {jobs}")
    assert result.exit_code == 1
    assert "in.csv, row 3: m must be a whole number" in result.stderr
    rows = rows_of((folder / "out.csv").read_text())
    assert list(rows[0]) == [*TABLE.split("\n")[0].split(","), "estimate_us", "error"]
    assert (rows[0]["Name"], rows[2]["shape_a"]) == ("'=1+1", "8,512")
    product = {"m": 64, "n": 256, "k": 512, "trans_b": True, "dtype": "bf16", "l2": "cold"}
    direct = [
        ascendsim.estimate("matmul", soc="910B4", **product),
        ascendsim.estimate("add", shape=(8, 512), dtype="float32"),
    ]
    estimates = [float(row["estimate_us"]) for row in rows if not row["error"]]
    assert estimates == [round(launch.time_us, 4) for launch in direct]
    causes = ["m must be", "did you mean matmul", "unknown chip", "add does not take trans_b"]
    causes += ["needs n, which is blank", "setting must be one of"]
    for row, cause in zip((row for row in rows if not row["estimate_us"]), causes, strict=True):
        assert cause in row["error"]


def test_an_output_can_be_estimated_again_and_a_near_heading_is_pointed_out(folder):
    (folder / "in.csv").write_text("op,shape,blok_dim\nadd,64,4\n")
    first = invoke("estimate --cases in.csv")
    assert first.exit_code == 0
    assert "did you mean block_dim" in first.stderr
    (folder / "in.csv").write_text(first.stdout)
    assert invoke("estimate --cases in.csv").stdout == first.stdout
    assert invoke("estimate --cases in.csv --soc 910B4").stdout != first.stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--cases in.csv --out in.csv", "will not write over"),
        ("--cases in.csv --out no/out.csv", "there is no folder"),
        ("--cases gone.csv", "cannot read gone.csv"),
        ("--cases in.csv --soc 910B9", "unknown chip"),
        ("--cases in.csv add --shape 4", "not both"),
        ("--soc 910B4 add --shape 4", "--soc goes after the operator"),
        ("--jobs 2", "give a table with --cases"),
        ("matmull", "did you mean matmul"),
    ],
)
def test_bad_usage_gives_2(folder, line, expected):
    (folder / "in.csv").write_text(TABLE)
    result = invoke(f"estimate {line}")
    assert (result.exit_code, expected in result.stderr) == (2, True)
    assert (folder / "in.csv").read_text() == TABLE


@pytest.mark.parametrize("op", OPERATORS)
def test_every_operator_has_a_command_that_agrees_with_python(op):
    needed = [name for name, each in parameters(OPERATORS[op]).items() if each.required]
    arguments = {name: "1x2x32x64" if name == "shape" else 64 for name in needed}
    options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in arguments.items())
    launches = json.loads(invoke(f"estimate {op} {options} --l2 warm --json -").stdout)["launches"]
    direct = ascendsim.estimate(op, l2="warm", **arguments)
    assert sum(launch["cycles"] for launch in launches) == direct.cycles


@pytest.mark.parametrize(
    ("l2", "expected"),
    [
        ("cold", [False] * 5),
        ("activations", [True, False, True, False, False]),
        ("warm", [True] * 5),
    ],
)
def test_what_l2_holds(l2, expected):
    """Of a 910B1's 192 MiB, activations may fill 96."""
    run = Run(ascendsim.simulate("Ascend910B1"), l2)
    inputs = [run.activation((mib, 2**20), INT8) for mib in (64, 33, 32)]
    inputs += [run.weight((mib, 2**20), INT8) for mib in (28, 27)]
    assert [tensor.in_l2 for tensor in inputs] == expected
    assert (run.soc.l2.dirty_share > 0) == (l2 == "activations")


@pytest.mark.parametrize(("mib", "least", "most"), [(8, 1, 1), (32, 0.4, 0.6), (64, 0, 0)])
def test_a_replay_finds_half_of_six_copies_of_the_weights_that_just_fill_l2(mib, least, most):
    run = Run(ascendsim.simulate("Ascend910B1"), "replay")
    assert least <= run.weight((mib, 2**20), INT8).in_l2 <= most


@pytest.mark.parametrize(("rows", "share"), [(4, 1 / 1025), (4096, 0.5), (65536, 0.6)])
def test_a_network_leaves_l2_as_dirty_as_its_layers_write(rows, share):
    run = Run(ascendsim.simulate("Ascend910B1"), "activations")
    run.weight((4096, 4096), INT8)
    run.result((rows, 4096), INT8)
    assert run.soc.l2.dirty_share == pytest.approx(share)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_ctrl_c_stops_the_workers_and_leaves_the_old_output(folder):
    (folder / "in.csv").write_text("op,m,n,k\n" + "matmul,30000,30000,30000\nmatmul,16,16,16\n")
    (folder / "out.csv").write_text("old")
    ours, theirs = os.openpty()
    line = [sys.executable, "-m", "ascendsim", "estimate", "--cases", "in.csv", "--out", "out.csv"]
    with subprocess.Popen(
        [*line, "--jobs", "2"],
        stderr=theirs,
        cwd=folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        while b"1 of 2 cases" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert (folder / "out.csv").read_text() == "old"


def test_cells_cannot_steer_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table(Path("-"), ["name"], [["\x1b[2Jadd"]])
    assert capsys.readouterr().out == "name\n\\x1b[2Jadd\n"


def test_count_gives_a_total_for_each_chip(folder):
    rows = [
        "add,64,3,",
        "add,4.096E+03,,",
        "mul,64,0,",
        "add,64,2,910B4",
        "add,64,-1,",
        "add,64,1.5,",
    ]
    (folder / "in.csv").write_text("\n".join(["op,shape,Count,soc", *rows]))
    result = invoke("estimate --cases in.csv --jobs 1")
    small, large = (ascendsim.estimate("add", shape=size).time_us for size in (64, 4096))
    out = rows_of(result.stdout)
    totals = [float(row["estimate_total_us"]) for row in out[:3]]
    assert totals == pytest.approx([3 * small, large, 0], abs=1e-4)
    assert ["count" in row["error"] for row in out] == [False] * 4 + [True] * 2
    total = f"Total on Ascend910B1: {3 * small + large:.2f} us for 4 calls, without the 2 of 6 rows"
    assert total in result.stderr
    assert "Total on Ascend910B4" in result.stderr


def test_western_names_come_out_as_typed(folder):
    text = "name;op;shape\r\nGröße für;add;64\r\nCouche cachée;add;64\r\n"
    (folder / "in.csv").write_bytes(text.encode("cp1252"))
    rows = rows_of(invoke("estimate --cases in.csv --jobs 1").stdout)
    assert [row["name"] for row in rows] == ["Größe für", "Couche cachée"]
