"""A fit finds the values that made the timings."""

import json
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascendsim
from ascendsim.soc import load_profile
from ascendsim.tools.calibrate.solver import LeastSquares
from ascendsim.tools.calibrate.timings import hold_back, read_rows, timing_of
from tests.tools.support import as_csv, invoke

PLANTED = {"launch.base_cycles": 2500, "launch.block_cycles": 90, "hbm.efficiency": 0.55}
FIT = " ".join(f"--fit {key}" for key in PLANTED)
SHAPES = [(1, 64, 1), (8, 128, 4), (16, 256, 16), (32, 512, 24), (4, 384, 2), (64, 640, 12)]
SHAPES += [(1024, 1024, 40), (768, 2048, 40), (512, 4096, 40), (1280, 1536, 40)]


@pytest.fixture(scope="module")
def timings(tmp_path_factory):
    truth = tmp_path_factory.mktemp("truth") / "truth.toml"
    truth.write_text('extends = "910B4"\n' + "".join(f"{k} = {v}\n" for k, v in PLANTED.items()))
    cases = [{"shape": f"{a}x{b}", "block_dim": blocks, "l2": "cold"} for a, b, blocks in SHAPES]
    return [
        {"op": "add", "soc": "Ascend910B4", **case}
        | {"median_us": ascendsim.estimate("add", soc=truth, **case).time_us}
        for case in cases
    ]


def test_planted_values_are_found_despite_an_outlier_and_a_bad_row(folder, timings):
    outlier = timings[7] | {"median_us": 3 * timings[7]["median_us"]}
    (folder / "t.csv").write_text(as_csv([*timings, outlier, timings[0] | {"median_us": "-1"}]))
    result = invoke(f"calibrate t.csv {FIT} --out mine.toml --json fit.json --jobs 1")
    assert result.exit_code == 0
    assert "t.csv, row 13: the measured time must be above 0" in result.stderr
    profile = load_profile("mine.toml")
    for key, value in PLANTED.items():
        assert profile.entries[key].value == pytest.approx(value, rel=0.05)
        assert profile.entries[key].basis == "fitted"
        assert profile.entries[key].source.startswith("t.csv")
    assert profile.soc.cores.cube == 20
    held_back = json.loads((folder / "fit.json").read_text())["held_back"]
    assert held_back["after"]["median"] < 0.02 < 0.15 < held_back["before"]["median"]
    assert "held-back rows" in ascendsim.estimate("add", shape=64, soc="mine.toml").notes[0]


def test_the_default_values_explain_the_timings_too(folder, timings):
    (folder / "t.csv").write_text(as_csv(timings[:8]))
    result = json.loads(invoke("calibrate t.csv --hold-back 0 --json - --jobs 1").stdout)
    assert result["fitted"]["after"]["median"] < 0.02
    assert "cube.issue_cycles" in result["untouched"]
    assert "exists" in invoke("calibrate t.csv").stderr


def test_bounds_hold_and_a_users_profile_is_extended_from_another_folder(folder, timings):
    (folder / "t.csv").write_text(as_csv([timings[i] for i in (0, 1, 4)]))
    (folder / "base.toml").write_text('extends = "910B4"\nl2.size_mib = 77\n')
    (folder / "fits").mkdir()
    line = "calibrate t.csv --soc base.toml --fit launch.base_cycles=0:1200 --out fits/a.toml"
    assert "reached" in invoke(f"{line} --jobs 1").stdout
    os.chdir("fits")
    soc = load_profile("a.toml").soc
    assert (soc.launch.base_cycles, soc.l2.size_mib) == (1200, 77)


@pytest.mark.parametrize(
    ("options", "extra", "expected"),
    [
        ("--fit hbm.efficency", {}, "did you mean hbm.efficiency"),
        ("--fit cores.cube", {}, "not a rate or a cost"),
        ("--fit hbm.efficiency=0.5:2", {}, "hbm.efficiency cannot be 2"),
        ("--fit hbm.efficiency=1", {}, "LOW:HIGH"),
        ("--fit cube.issue_cycles", {}, "do not depend on cube.issue_cycles"),
        ("--out t.csv", {}, "will not write over"),
        ("", {"soc": "910B1"}, "Ascend910B4 (3 rows), Ascend910B1 (1 rows); choose one"),
        ("--soc 910B1", {"soc": "910B1"}, "needs 3 usable rows, and there are 1"),
    ],
)
def test_refusals(folder, timings, options, extra, expected):
    (folder / "t.csv").write_text(as_csv([*timings[:3], timings[3] | extra]))
    result = invoke(f"calibrate t.csv --jobs 1 {options}")
    assert result.exit_code == 2
    assert expected in result.stderr
    assert [path.name for path in folder.iterdir()] == ["t.csv"]


def test_whole_families_are_held_back_and_every_operator_is_fitted(folder):
    rows = [
        {"op": "matmul", "m": m, "n": n, "k": 64} for m in (1, 8, 64) for n in range(16, 144, 16)
    ]
    rows.append({"op": "add", "shape": "4x64"})
    (folder / "t.csv").write_text(as_csv([row | {"median_us": 5} for row in rows]))
    fitted, held = hold_back([timing_of(row) for row in read_rows([folder / "t.csv"])], 0.25)
    assert (len(fitted), len(held)) == (19, 6)
    assert not {x.case.family for x in fitted} & {x.case.family for x in held}
    assert {x.case.op for x in fitted} == {"matmul", "add"}


@given(seed=st.integers(0, 1000))
def test_the_solver_finds_the_best_point_of_a_linear_model_within_bounds(seed):
    random = np.random.default_rng(seed)
    slopes, truth, start = random.uniform(0, 5, (20, 4)), random.uniform(0.2, 3, 4), np.ones(4)
    times, measured = 1 + slopes @ start, 1 + slopes @ truth
    free = LeastSquares(measured, np.ones(20), start, np.zeros(4), np.full(4, 5.0), pull=1e-6)
    assert free.solve(times, slopes, start) == pytest.approx(truth, rel=1e-3)
    bounded = LeastSquares(measured, np.ones(20), start, np.full(4, 0.5), np.full(4, 2.5))
    best, clipped = bounded.solve(times, slopes, start), truth.clip(0.5, 2.5)
    assert best == pytest.approx(best.clip(0.5, 2.5))
    assert (
        bounded.loss(1 + slopes @ best, best) <= bounded.loss(1 + slopes @ clipped, clipped) + 0.01
    )
