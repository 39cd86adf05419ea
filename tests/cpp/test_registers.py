"""The register language of the Ascend 950: values, time, and each finding beside its cure."""

import numpy as np
import pytest

import ascendsim
from tests.cpp.support import HERE, launch, refusal, text_at

SOC = "Ascend950PR"
kernels = ascendsim.load(HERE / "registers.cpp")
X = np.random.default_rng(0).integers(-50, 50, 1024).astype(np.float32)


def run(name, option=0, x=X, **settings):
    y = np.zeros_like(x)
    return y, launch(kernels[name], x, y, option, soc=SOC, **settings)


def values(name, option=0, x=X):
    y, report = run(name, option, x)
    assert not report.findings
    return y


@pytest.mark.parametrize("way", [0, 1])
def test_a_plain_call_and_asc_vf_call_start_a_function(way):
    assert (values("started", way) == np.pad(3 * X[:200], (0, 824))).all()


def test_the_modes_of_loads_and_stores():
    y = values("load_modes")
    assert (y[:64] == X[5]).all()
    assert (y[64:128] == np.tile(X[8:16], 8)).all()
    assert (y[128:192] == X[8:16].repeat(8)).all()
    assert (y[192:256] == X[:128].reshape(8, 16)[:, :8].ravel()).all()
    assert (y[256:384] == X[:128].reshape(64, 2)[:, ::-1].ravel()).all()
    assert y[384:391].tolist() == [0, *X[3:8], 0]


def test_reductions_leave_their_results_in_the_first_lanes():
    y = values("reductions").reshape(-1, 64)
    assert (y[0, 0], y[1, 0], y[1].view(np.uint32)[1]) == (
        X[:32].sum(),
        X[:32].max(),
        X[:32].argmax(),
    )
    assert (y[2] == np.pad(X[:64].reshape(8, 8).min(axis=1), (0, 56))).all()
    assert (y[3] == np.pad(X[:64].reshape(32, 2).sum(axis=1), (0, 32))).all()


def test_a_cast_takes_the_slot_that_its_trait_names():
    x = np.random.default_rng(1).standard_normal(2048).astype(np.float16)
    expected = (x[:128:2].astype(np.float32) - x[1:128:2]).astype(np.float16)
    assert (values("casts", x=x) == np.pad(expected, (0, 1984))).all()


def test_a_pair_of_registers_holds_64_long_integers():
    x = np.arange(512) - 20
    assert (values("pairs", x=x) == np.pad(np.where(x < 10, x, x << 33)[:50], (0, 462))).all()


def test_squeezed_elements_are_stored_one_after_another():
    kept = X[:192][X[:192] > 0]
    assert (values("not_cleared", 1) == np.pad(kept, (0, 1024 - len(kept)))).all()


def test_scatter_follows_its_indices():
    assert (values("same_index", 1)[:64] == X[63::-1]).all()


def test_without_a_barrier_a_loop_s_gathers_pass_its_scatters():
    """A case of the vendor's bank study checks for this result on a device."""
    y, report = run("counting")
    assert ((y[:64] == 1).all(), {each.kind for each in report.findings}) == (True, {"race"})
    assert (values("counting", 1)[:64] == 4).all()


def test_an_add_waits_three_cycles_for_the_one_before():
    """The vendor's bank study measures this on a device."""
    (_, short), (y, long) = run("chain", 100), run("chain", 300)
    assert (y[:64] == X[:64] + 300).all()
    assert long.cycles - short.cycles == 200 * 3
    assert run("chain", 300, timing_only=True)[1].cycles == long.cycles


def vector_cycles(report):
    return report.pipes["V"]["active_cycles"]


def lines_losing(report, cause):
    return [text_at((x["file"], x["line"])) for x in report.lines if x["stalls"].get(cause)]


def test_a_call_on_tensors_takes_as_long_as_its_loop_in_registers():
    call, loop = (launch(kernels.added, way, soc=SOC, timing_only=True) for way in (False, True))
    assert vector_cycles(call) == vector_cycles(loop)


def test_the_wait_for_a_result_is_charged_to_the_line_that_makes_it():
    report = run("doubling", timing_only=True)[1]
    line = max(report.lines, key=lambda x: x["stalls"].get("dependency", 0))
    assert text_at((line["file"], line["line"])).endswith("// dependency")
    assert line["stalls"]["dependency"] == pytest.approx(100 * (3 - 0.5), rel=0.1)


def test_merging_is_a_second_instruction():
    zeroing, merging = (run("doubling", way, timing_only=True)[1] for way in (0, 1))
    assert vector_cycles(merging) - vector_cycles(zeroing) == 100 * 2


@pytest.mark.parametrize(("in_pairs", "cycles"), [(0, 289), (1, 386)])
def test_a_division_of_long_integers_takes_what_the_vendor_measured(in_pairs, cycles):
    report = run("long_division", in_pairs, timing_only=True)[1]
    assert vector_cycles(report) / 8 == pytest.approx(cycles, rel=0.06)


@pytest.mark.parametrize(
    ("kind", "cause", "expected"),
    [
        ("software_loop", "loop_control", "with a `uint16_t`"),
        ("local_barrier", "local_barrier", "Delete `LocalMemBar`"),
        ("spill", "spill", "32 registers"),
        ("idle_lanes", None, "25% of the lanes"),
        ("bank_conflict", "ub_bank", "such as 9"),
    ],
)
def test_slow_code_gets_advice_on_its_line_and_its_cure_gains_as_much(kind, cause, expected):
    slow, cured = (run(kind, cure, x=abs(X), explain=True)[1] for cure in (0, 1))
    [advice] = [each for each in slow.advice if each["kind"] == kind]
    assert expected in advice["change"]
    assert [text_at(each).endswith(f"// {kind}") for each in advice["locations"]] == [True]
    assert not cause or any(x.endswith(f"// {kind}") for x in lines_losing(slow, cause))
    assert vector_cycles(cured) < vector_cycles(slow)
    assert 0.85 * vector_cycles(cured) < advice["pipe_cycles"] < vector_cycles(slow)
    # Shorter loops do more than spare the spills: they also leave more registers to rename.
    assert kind == "spill" or advice["pipe_cycles"] < 1.15 * vector_cycles(cured)
    assert kind not in [each["kind"] for each in cured.advice]
    assert not slow.findings + cured.findings


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("unordered", "race", "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>"),
        ("wrong_barrier", "race", "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>"),
        ("unwritten", "uninitialised", "a register that nothing in this function has written"),
        ("merged", "uninitialised", "under MERGING"),
        ("wiped", "state", "sets 28 lanes of the earlier iterations to 0"),
        ("wide_mask", "state", "elements of 16 bits under a mask that was made for 32"),
        ("used_up", "state", "already lowered to 0"),
        ("not_packed", "state", "DIST_PACK"),
        ("not_unpacked", "state", "DIST_UNPACK"),
        ("not_primed", "state", "LoadUnAlignPre"),
        ("not_drained", "state", "StoreUnAlignPost"),
        ("same_index", "overlap", "the same index twice"),
        ("not_cleared", "state", "ClearSpr"),
        ("not_alternating", "state", "have to alternate"),
        ("unset_mask", "uninitialised", "a MaskReg that nothing in this function has set"),
        ("tail", "race", "MTE2"),
    ],
)
def test_a_bug_is_found_on_its_line_and_its_cure_is_clean(name, kind, expected):
    [finding] = run(name)[1].findings
    assert (finding.kind, expected in finding.message) == (kind, True), finding.message
    assert text_at(finding.locations[0]).endswith(f"// {name}")
    assert not run(name, 1)[1].findings


@pytest.mark.parametrize(
    ("how", "kind", "line"),
    [
        (0, "alignment", "LoadAlign(a, x +"),
        (1, "capacity", "StoreAlign"),
        (2, "usage", "PipeBarrier"),
        (3, "usage", "&indices"),
        (4, "unsupported", "NO_LAYOUT"),
        (5, "capacity", "Gather"),
        (6, "capacity", "LoadUnAlignPre"),
        (8, "unsupported", "Abs(indices"),
        (9, "unsupported", "MERGING"),
    ],
)
def test_what_a_device_would_not_run_is_an_error_on_its_line(how, kind, line):
    finding = refusal(kernels.fails, X, X.copy(), how, soc=SOC)
    assert (finding.kind, line in text_at(finding.locations[0])) == (kind, True), finding
    assert run("fails", 7)[1].completed


def test_a_register_call_needs_a_function():
    assert "only inside" in refusal(kernels.outside, soc=SOC).message
