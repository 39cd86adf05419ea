"""Suites and baselines that cannot be used, and the samples of each version."""

import shutil
from pathlib import Path

import pytest

from tests.tools.bench.support import bench, case, edit, stored, suite, verdicts

SAMPLES = Path(__file__).parents[2] / "samples"
MATMUL = {"op": "matmul", "m": 16, "n": 16, "k": 16}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has no cases"),
        ("[[case]", "not valid TOML"),
        (case().replace("[[case]]", "[case]"), "headed [[case]]"),
        (case().replace("[[case]]", "[[cases]]"), "did you mean case?"),
        ("schema_version = 2\n" + case(), "reads version 1"),
        (case() + case(soc="atlas-a3"), "suite.toml:5: there are two cases named 'total'"),
        (case(soc=["atlas-a2", "atlas-a2"]), "two cases"),
        (case(soc=[]), "needs a soc"),
        (case(soc="Ascend1"), "unknown chip"),
        (case(soc="absent.toml"), "absent.toml"),
        (case(name=""), "needs a name"),
        (case(name=7), "name must be text"),
        (case(script="absent.py"), "there is no script"),
        (case(arg=["1"]), "did you mean args?"),
        (case(args=[True]), "args must be a list"),
        (case(m=16), "a script has no key 'm'"),
        (case() + "tolerance = nan", "percentage"),
        (case(script="total.py", **MATMUL), "either a script or an op"),
        (case(op="matmull"), "did you mean matmul?"),
        (case(op="matmul", m=16, n=16), "matmul needs k"),
        (case(**MATMUL, trans_b="false"), "true or false"),
        (case(**MATMUL, dtyp="fp16"), "did you mean dtype?"),
        (case(op="add", shape=1.5), "whole number"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_in_the_suite_is_named_before_anything_runs(project, text, words):
    suite(text)
    assert words in bench("--update", status=2).stderr
    assert not Path("base.json").exists()


@pytest.mark.parametrize("tolerance", ["nan", "inf", "-1", "1,5", ""])
def test_a_tolerance_that_would_pass_anything_or_nothing_is_refused(gated, tolerance):
    assert "percentage" in bench(f"--tolerance={tolerance}", status=2).stderr


def test_a_missing_baseline_is_an_error(project):
    assert "--update writes one" in bench(status=2).stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:200],
        lambda text: text.replace(' "model"', '<<<<<<< HEAD\n "model"'),
        lambda text: text.replace(' "model"', ' "model": "", "model"'),
        lambda text: text.replace('"cycles": [', '"cycles": [NaN, '),
        lambda text: text.replace('"cycles": [', '"cycles": [0, '),
        lambda text: text.replace('"cases"', '"cases": {}, "others"'),
    ],
)
def test_a_broken_baseline_is_an_error_until_it_is_written_anew(gated, damage):
    path, whole = Path("base.json"), Path("base.json").read_text()
    path.write_text(damage(whole))
    assert "base.json" in bench(status=2).stderr
    bench("--update")
    assert path.read_text() == whole


def test_a_baseline_of_a_newer_version_is_neither_read_nor_replaced(gated):
    edit('"schema_version": 1', '"schema_version": 2', "base.json")
    for options in ([], ["--update"]):
        assert "newer ascendsim" in bench(*options, status=2).stderr
    assert stored()["schema_version"] == 2


@pytest.mark.parametrize(
    ("baseline", "options"),
    [
        ("suite.toml", ["--update"]),
        ("suite.toml", []),
        ("total.py", ["--update"]),
        ("notes.json", ["--update"]),
        (".", ["--update"]),
        ("absent/base.json", ["--update"]),
        ("base.json", ["--json", "base.json"]),
        ("base.json", ["--update", "--junit", "./base.json"]),
        ("base.json", ["--markdown", "total.py"]),
        ("base.json", ["--markdown", "-", "--json", "-"]),
    ],
)
def test_no_other_file_is_written_over(gated, baseline, options):
    Path("notes.json").write_text('{"schema_version": 1}')
    before = {path: path.read_bytes() for path in gated.iterdir()}
    bench(*options, baseline=baseline, status=2)
    assert {path: path.read_bytes() for path in gated.iterdir()} == before


def test_a_log_that_standard_output_goes_to_is_not_replaced(gated, capfd):
    print("earlier output")
    bench("--junit", "/dev/stdout")
    assert capfd.readouterr().out.startswith("earlier output\n<?xml")


def test_version_1_of_the_suite_and_of_the_baseline_is_still_read(project):
    shutil.copy(SAMPLES / "suite_v1.toml", "suite.toml")
    shutil.copy(SAMPLES / "baseline_v1.json", "base.json")
    results = verdicts("--tolerance", 1000)
    assert list(results) == ["total[atlas-a2]", "total[kirin-x90]", "matmul", "softmax"]
    assert all(each["baseline"]["cycles"] > 0 for each in results.values())
