import csv
import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings

import ascendsim
from ascendsim import asc
from ascendsim.cli import main
from ascendsim.operators.matmul.plan import parse_tiling
from tests.support import gm
from tests.tools.tune.support import products

SMALL = {"m": 48, "n": 80, "k": 512, "block_dim": 2}
OPTIONS = "--m 48 --n 80 --k 512 --block-dim 2 --jobs 1"


def run(options, status=0):
    result = CliRunner().invoke(main, ["tune", *options.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@settings(max_examples=6)
@given(products(32, 48, 256, blocks=(1, 2, 3)))
def test_pruning_finds_what_trying_everything_finds(product):
    soc, l2, arguments = product
    common = {"soc": soc, "l2": l2, "jobs": 1, "budget": None, **arguments}
    pruned = ascendsim.tune_matmul(**common)
    everything = ascendsim.tune_matmul(exhaustive=True, **common)
    assert pruned.best == everything.best
    assert pruned.complete
    assert (everything.legal, everything.skipped) == (pruned.legal, [])
    assert all(each.lower_bound_cycles <= each.cycles for each in everything.candidates)
    default = ascendsim.estimate(pruned.op, soc=soc, l2=l2, **arguments)
    assert pruned.best.cycles <= pruned.default.cycles == default.cycles


def test_estimate_reads_the_tilings_back_to_the_same_times():
    report = json.loads(run(f"matmul {OPTIONS} --json -").stdout)
    times = [each["time_us"] for each in report["candidates"]]
    assert report["schema_version"] == 1
    assert times == sorted(times)
    assert 1 < len(times) < report["legal"]
    for each in report["candidates"][:5]:
        launch = ascendsim.estimate("matmul", tiling=each["tiling"], **SMALL)
        assert (launch.time_us, launch.bound_by) == (each["time_us"], each["bound_by"])
        assert each["speedup"] == pytest.approx(report["default"]["time_us"] / launch.time_us)


@asc.jit(matmul_cube_only=True)
def one_item_a_block(a, b, c, workspace, t):
    """The kernel that users copy from the manual."""
    operand = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    mm = asc.adv.Matmul(operand, operand, operand)
    asc.adv.register_matmul(asc.TPipe(), workspace, mm, t)
    rows = t.m.ceildiv(t.single_core_m)
    top = asc.get_block_idx() % rows * t.single_core_m
    left = asc.get_block_idx() // rows * t.single_core_n
    mm.set_tensor_a(gm(a + top * t.k_a))
    mm.set_tensor_b(gm(b + left))
    mm.set_tail(min(t.m - top, t.single_core_m), min(t.n - left, t.single_core_n))
    mm.iterate_all(gm(c + top * t.n + left))
    mm.end()


@pytest.mark.parametrize("fixed", ["template=mdl", "base=32x32x64;split_k=2"])
def test_the_printed_fields_take_the_printed_time_in_a_plain_kernel(fixed):
    text = run(f"matmul --m 80 --n 112 --k 256 --block-dim 4 --jobs 1 --tiling {fixed}").stdout
    names = {"asc": asc}
    exec(re.search(r"tiling = asc.*?\)", text, re.DOTALL)[0], names)
    tiling, rng = names["tiling"], np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, x).astype("f2") for x in [(80, 256), (256, 112)])
    c = np.zeros((80, 112), np.float16)
    with ascendsim.simulate() as sim:
        one_item_a_block[tiling.used_core_num](a, b, c, c, tiling)
    np.testing.assert_array_equal(c, a.astype("f4") @ b.astype("f4"))
    said = re.search(r"plain TCubeTiling that was found takes (\S+) us", " ".join(text.split()))
    assert sim.launches[0].time_us == pytest.approx(float(said[1]), rel=0.02)


def test_a_batch_beyond_the_cores_has_no_plain_tiling():
    assert ascendsim.tune_matmul(batch=3, budget=0, jobs=1, **SMALL).plain is None


def test_illegal_tilings_are_counted_by_rule_and_a_budget_leaves_the_default():
    tuning = ascendsim.tune_matmul(m=1024, n=1024, k=2048, block_dim=4, budget=0, jobs=1)
    assert tuning.candidates == [tuning.default]
    assert not tuning.complete
    assert tuning.lower_bound_cycles < tuning.best.cycles
    assert {"L0C capacity", "L1 capacity"} <= tuning.illegal.keys()
    for each in tuning.skipped:
        keys = parse_tiling(each.tiling)
        m, n, k = keys["base"]
        assert m * n * 4 <= 128 * 1024
        assert (m * keys["depth_a1"] + n * keys["depth_b1"]) * k * 2 <= 512 * 1024


def test_given_keys_are_held_fixed():
    tuning = ascendsim.tune_matmul(tiling="template=norm;unit_flag=0", jobs=1, **SMALL)
    for each in [*tuning.candidates, *tuning.skipped]:
        assert {"template=norm", "unit_flag=0"} <= set(each.tiling.split(";"))


def test_a_chip_without_a_clock_is_tuned_in_cycles():
    assert "cycles" in run("matmul --m 32 --n 32 --k 64 --jobs 1 --soc KirinX90").stdout


def test_a_sweep_writes_every_search_to_every_file(tmp_path):
    files = " ".join(f"--{x} {tmp_path}/out.{x}" for x in ("json", "csv", "html"))
    run(f"batch_matmul --batch 2 --m 16,32 --n 32 --k 64 --soc 910B1,910B4 --jobs 1 {files}")
    searches = json.loads((tmp_path / "out.json").read_text())["searches"]
    assert [(x["arguments"]["m"], x["soc"]) for x in searches] == [
        (m, soc) for m in (16, 32) for soc in ("Ascend910B1", "Ascend910B4")
    ]
    page = (tmp_path / "out.html").read_text()
    assert re.findall(r'"legal">([\d,]+)<', page) == [f"{x['legal']:,}" for x in searches]

    again = CliRunner().invoke(main, ["estimate", "--cases", f"{tmp_path}/out.csv", "--jobs=1"])
    rows = list(csv.DictReader(again.stdout.splitlines()))
    assert len(rows) == sum(x["legal"] for x in searches)
    for row in (row for row in rows if row["status"] != "pruned"):
        assert float(row["estimate_us"]) == pytest.approx(float(row["time_us"]), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--m 0", 2, "m must be a whole number"),
        ("--m 16,x", 2, "not a valid integer"),
        ("--dtype float17", 2, "unknown data type"),
        ("--soc nothing", 2, "nothing"),
        ("--tiling bass=1", 2, "did you mean base"),
        ("--tiling base=512x512x64", 1, "L0C"),
        ("--dtype bfloat16 --soc Ascend310P3", 1, "bfloat16"),
        ("--budget nan", 2, "number of seconds"),
        ("--csv no/such/folder.csv", 2, "no folder"),
        ("--json - --csv -", 2, "two outputs"),
        ("--cache here --no-cache", 2, "not both"),
    ],
)
def test_bad_input_is_named(options, status, message):
    assert message in run(f"matmul {OPTIONS} {options}", status).stderr


def test_tilings_are_printed_as_one_word_for_a_shell():
    tuning = run(f"matmul {OPTIONS}").stdout
    estimate = CliRunner().invoke(main, ["estimate", "matmul", *OPTIONS.split()[:-2]]).stdout
    for text in (tuning, estimate):
        assert len(re.findall(r" 'base=[^' ]+'$", text, re.MULTILINE)) == text.count("base=") > 0
