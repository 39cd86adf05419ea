"""Estimates against timings of real chips, and the figures that are published of them."""

import json
import tomllib
from pathlib import Path

import pytest

import ascendsim
from ascendsim.report.accuracy import FIGURES
from ascendsim.tools.calibrate.timings import read_rows, timing_of
from ascendsim.tools.cases import case_of, simulate_case
from ascendsim.tools.error_statistics import errors_of
from benchmarks.fit_profiles import group_of, with_value
from tests.support import launch

SUBSET = Path(__file__).with_name("msopmodeling_timings.csv")


@pytest.mark.parametrize(
    ("group", "median", "mean"), [("products", 0.12, 0.18), ("vectors", 0.1, 0.19)]
)
def test_the_error_on_real_timings_is_small_and_below_tilesims(group, median, mean):
    timings = [x for x in map(timing_of, read_rows([SUBSET], ["peer_us"])) if group_of(x) == group]
    ours = errors_of((simulate_case(x.case).time_us, x.measured_us) for x in timings)
    theirs = errors_of((x.row.number("peer_us"), x.measured_us) for x in timings)
    assert ours.cases >= 15
    assert ours.median <= min(median, theirs.median)
    assert ours.mean <= min(mean, theirs.mean)


def test_every_row_of_the_public_tables_is_a_case(shared):
    rows = read_rows(shared / "measurements" / name for name in ("matmul.csv", "vector.csv"))
    assert len({case_of(row) for row in rows}) > 900


def known_error(soc, op, **sizes):
    return " ".join(ascendsim.estimate(op, soc=soc, **sizes).notes)


def test_a_report_states_a_cross_validated_error_or_says_that_it_has_none():
    figure = json.loads(FIGURES.read_text())["2201"]["add"]
    note = known_error("910B4-1", "add", shape=64)
    assert f"median {figure['median']:.0%}" in note
    assert f"{figure['cases']} timings of add on this core" in note
    assert "without its source" in note
    assert "without its family" in known_error("910B", "matmul", m=16, n=16, k=16)
    for soc, op in (("950PR", "add"), ("910B1", "softmax"), ("310P3", "add")):
        note = known_error(soc, op, shape=64)
        assert "not validated" in note
        assert "median" not in note
    assert "without its source" in launch(lambda: None).notes[0]
    assert "not validated on unseen kernels" in launch(lambda: None, soc="950PR").notes[0]


@pytest.mark.parametrize(
    "text",
    [
        'extends = "a"\n',
        'extends = "a"\nhbm.efficiency = 0.1\n',
        'extends = "a"\n\n[l2]\nefficiency = 2\n',
        'extends = "a"\n\n[l2]\nsize_mib = 2\n\n[hbm]\nsize_gib = 1\n',
        "# A comment.\n\n[hbm]\nefficiency = 0.1\nsize_gib = 1\n",
    ],
)
def test_a_fitted_value_goes_into_a_profile_and_changes_nothing_else(text):
    expected = tomllib.loads(text)
    expected.setdefault("hbm", {})["efficiency"] = 0.5
    assert tomllib.loads(with_value(text, "hbm.efficiency", "0.5")) == expected
