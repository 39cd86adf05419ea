"""A small project with one kernel, in which a test can plant a fault."""

import json
from pathlib import Path

from click.testing import CliRunner

from ascendsim.cli import main

REPEATS = 64  # of each call: 4096 float32 values, 64 to a repeat
CALLS = 8

KERNEL = """\
import asc
import numpy as np

GAP = 256


@asc.jit
def total(x: asc.GlobalAddress, calls: asc.ConstExpr[int]):
    x_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    a = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 4096)
    b = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 32768 + GAP, 4096)
    c = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 65536, 4096)
    asc.data_copy(a, x_gm, 4096)
    asc.data_copy(b, x_gm, 4096)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # loaded
    for _ in range(calls):
        asc.add(c, a, b, 4096)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # computed
    asc.data_copy(x_gm, c, 4096)


def launch(calls=8):
    total[1](np.ones(4096, np.float32), calls)


if __name__ == "__main__":
    launch()
"""
CONFLICT = "GAP = 256", "GAP = 0"
RACE = "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # computed\n", ""


def case(name="total", soc="Ascend910B1", **keys):
    keys = keys if "op" in keys else {"script": "total.py"} | keys
    pairs = ({"name": name, "soc": soc} | keys).items()
    return "[[case]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in pairs)


def suite(*cases):
    Path("suite.toml").write_text("\n".join(cases))


def edit(old, new, file="total.py"):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def line_of(text, file="total.py"):
    return next(i for i, x in enumerate(Path(file).read_text().splitlines(), 1) if text in x)


def bench(*options, status=0, suite="suite.toml", baseline="base.json", jobs=1):
    arguments = ["bench", suite, "--baseline", baseline, "--jobs", jobs, *options]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def verdicts(*options, status=0, **files):
    """The cases of the JSON result, by name."""
    report = json.loads(bench("--json", "-", *options, status=status, **files).stdout)
    assert report["passed"] == (status == 0)
    return {each["name"]: each for each in report["cases"]}


def stored():
    return json.loads(Path("base.json").read_text())
