"""Library operators: measured times, peaks, and the accounting of every cycle."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascendsim
from ascendsim.core.runner import Runner
from ascendsim.soc import load_profile, shipped_names
from tests.support import COUPLED, SPLIT, VECTOR_ONLY

WITH_CUBE = [name for name in shipped_names() if load_profile(name).soc.cores.cube]
TUNED = "base=128x256x64;step_ka=8;step_kb=4;template=mdl;single=1024x1536"


def test_the_tuned_matmul_of_the_vendors_study():
    """asc-devkit, matmul_high_performance: 4012 to 4121 us on a 910B1, with MTE2 the busiest."""
    launch = ascendsim.estimate("matmul", m=8192, n=8192, k=8192, trans_b=True, tiling=TUNED)
    assert 4121 * 0.9 <= launch.time_us <= 4012 * 1.1
    assert launch.bound_by == "MTE2"
    mte1_us = launch.pipes["MTE1"]["active_cycles"] / 24 / 1850
    assert mte1_us == pytest.approx(2534, rel=0.05)  # 2167 where the loads have L1 to themselves


def test_the_add_of_the_vendors_study():
    """asc-devkit, add_high_performance: 264 us on a 910B1, with MTE2 the busiest."""
    launch = ascendsim.estimate("add", shape="8192x8192")
    assert launch.time_us == pytest.approx(264, rel=0.15)
    assert launch.bound_by == "MTE2"
    assert "HBM bandwidth is used up" in launch.verdict


def assert_within_peaks(launch, soc, m, n, k):
    assert launch.cycles >= m * n * k / soc.cube.macs_per_cycle["float16"] / soc.cores.cube
    assert launch.cycles >= 2 * (m * k + k * n) / soc.hbm_peak_bytes_per_cycle
    assert 0 <= launch.cube_peak_share < 1
    assert 0 < launch.hbm_peak_share < 1


def assert_cycles_add_up(launch):
    for core in launch.cores:
        for pipe in core["pipes"].values():
            parts = pipe["busy_cycles"], pipe["stalled_cycles"], pipe["idle_cycles"]
            assert min(parts) >= 0
            assert sum(parts) == pipe["total_cycles"] == launch.cycles
            assert pipe["idle_cycles"] >= core["start_cycle"] + launch.cycles - core["end_cycle"]
    for cause, cycles in launch.stalls.items():
        assert cycles == sum(line["stalls"].get(cause, 0) for line in launch.lines)


@pytest.mark.parametrize("name", WITH_CUBE)
def test_matmul_runs_on_every_product_with_a_cube(name):
    launch = ascendsim.estimate("matmul", m=500, n=700, k=900, soc=name, l2="cold")
    assert_within_peaks(launch, load_profile(name).soc, 500, 700, 900)
    assert launch.findings == []
    assert (launch.time_us is None) == (name == "KirinX90")


@given(
    shape=st.tuples(*[st.sampled_from([1, 17, 128, 257, 1000])] * 3),
    transposes=st.tuples(st.booleans(), st.booleans()),
    name=st.sampled_from(SPLIT + COUPLED),
)
def test_no_matmul_beats_a_peak_or_loses_a_cycle(shape, transposes, name):
    arguments = dict(zip(("m", "n", "k", "trans_a", "trans_b"), shape + transposes, strict=True))
    launch = ascendsim.estimate("matmul", soc=name, l2="cold", **arguments)
    assert_within_peaks(launch, load_profile(name).soc, *shape)
    assert_cycles_add_up(launch)


@pytest.mark.parametrize("name", SPLIT + COUPLED + VECTOR_ONLY)
@pytest.mark.parametrize("length", [1, 100_003])
def test_add_moves_each_byte_once(name, length):
    launch = ascendsim.estimate("add", shape=length, dtype="fp32", soc=name)
    size = -(-length * 4 // 32) * 32
    assert launch.path_bytes == {"GM->UB": 2 * size, "UB->GM": size}
    assert launch.findings == []
    assert_cycles_add_up(launch)


def test_the_bytes_of_a_matmul_by_hand():
    launch = ascendsim.estimate("matmul", m=256, n=512, k=1024, tiling="base=128x256x64", l2="cold")
    a, b, c = 256 * 1024 * 2, 1024 * 512 * 2, 256 * 512 * 2
    expected = {"GM->L1": 2 * (a + b), "L1->L0A": 2 * a, "L1->L0B": 2 * b, "L0C->GM": c}
    assert launch.path_bytes == expected
    assert launch.memory["HBM"] == {"read_bytes": a + b, "write_bytes": 0}
    assert launch.l2_hit_rate == 0.5
    assert launch.buffers["L0C"] == {"used_bytes": 128 * 1024, "capacity_bytes": 128 * 1024}


def test_mdl_beats_an_unbuffered_norm():
    shape = {"m": 1024, "n": 1536, "k": 2048}
    norm = ascendsim.estimate(
        "matmul", **shape, tiling="base=128x256x64;template=norm;depth_a1=1;depth_b1=1"
    )
    assert (
        norm.cycles > 1.5 * ascendsim.estimate("matmul", **shape, tiling="base=128x256x64").cycles
    )


def test_a_printed_tiling_gives_the_same_report():
    first = ascendsim.estimate("matmul", m=700, n=900, k=1100)
    assert ascendsim.estimate("matmul", m=700, n=900, k=1100, tiling=first.tiling) == first


def test_a_small_skew_between_cores_changes_little(monkeypatch):
    usual, program = ascendsim.estimate("matmul", m=2048, n=2048, k=2048), Runner.program

    def skewed(runner):
        plain = program(runner)
        return plain._replace(start_cycle=plain.start_cycle + 500 * (runner.core.id.group % 2))

    monkeypatch.setattr(Runner, "program", skewed)
    shifted = ascendsim.estimate("matmul", m=2048, n=2048, k=2048)
    assert shifted.cores != usual.cores
    assert shifted.cycles == pytest.approx(usual.cycles, rel=0.02)


def test_reports_say_what_to_beware_of():
    def notes(soc):
        return " ".join(ascendsim.estimate("add", shape=64, soc=soc).notes)

    assert "first-generation" in notes("Ascend910B")
    assert "not validated" in notes("Ascend310B1")
    assert "not validated" not in notes("Ascend910B1")
    assert "not validated" in notes("Ascend910A")
    assert "is not validated" not in notes("Ascend910B")  # its profile is, by matmuls


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"m": 0}, "m must be a whole number from 1"),
        ({"k": -4}, "k must be a whole number from 1"),
        ({"n": 1.5}, "n must be a whole number from 1"),
        ({"m": 10**6, "n": 10**6}, "GiB, but Ascend910B1 has 64 GiB"),
        ({"m": 1, "n": 1, "k": 10**9}, "raise the limit"),
        ({"dtype": "flaot16"}, "did you mean float16"),
        ({"tiling": "bse=16x16x16"}, "did you mean base"),
        ({"tiling": "base=16x16"}, "must be written MxNxK"),
        ({"tiling": "step_ka=0"}, "step_ka must be a whole number"),
        ({"depth": 3}, "unexpected keyword argument 'depth'"),
    ],
)
def test_bad_arguments(arguments, expected):
    with pytest.raises(ascendsim.InputError, match=expected):
        ascendsim.estimate("matmul", **{"m": 64, "n": 64, "k": 64} | arguments)


@pytest.mark.parametrize(
    ("arguments", "kind", "expected"),
    [
        ({"tiling": "base=256x256x64"}, "tiling", "262144 bytes of L0C"),
        ({"tiling": "base=100x256x64"}, "tiling", "not a multiple of 16"),
        ({"tiling": "base=512x512x64", "soc": "910A"}, "tiling", "bytes of L0C"),
        ({"tiling": "template=mdl", "soc": "310B1"}, "unsupported", "no MDL template"),
        ({"dtype": "float32", "soc": "310P3"}, "unsupported", "but not float32"),
        ({"soc": VECTOR_ONLY[0]}, "unsupported", "has no Cube"),
    ],
)
def test_what_the_chip_refuses(arguments, kind, expected):
    with pytest.raises(ascendsim.KernelError, match=expected) as raised:
        ascendsim.estimate("matmul", m=512, n=512, k=512, **arguments)
    assert raised.value.finding.kind == kind


def keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, prefix)}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{prefix}.{name}")}
    return {prefix}


def test_a_report_has_every_key_of_version_1():
    sample = json.loads((Path(__file__).parents[1] / "samples" / "report_v1.json").read_text())
    assert keys(sample["launches"]) <= keys(ascendsim.estimate("add", shape=64).to_dict())
