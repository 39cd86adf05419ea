"""Why one run is faster: change one thing, and the comparison names it."""

import pytest

import ascendsim
from ascendsim.explain.difference import terms
from ascendsim.report.summary import read_report, summarise
from ascendsim.views.comparison import Comparison
from tests.explain.support import streamed

MATMUL = {"op": "matmul", "m": 512, "n": 512, "k": 2048, "block_dim": 2}
ADD = {"op": "add", "shape": (4_000_000,)}


def compared(*launches):
    return Comparison("ABC"[: len(launches)], [summarise([each]) for each in launches])


@pytest.mark.parametrize(
    ("case", "change", "cause"),
    [
        (MATMUL, "clock_mhz = 1000", "clock"),
        (MATMUL, "launch.base_cycles = 30000", "launch"),
        (MATMUL, "cube.macs_per_cycle.float16 = 2048", "M (Cube)"),
        (ADD, "hbm.peak_gb_per_s = 500", "L2 and HBM bandwidth"),
    ],
)
def test_a_slower_chip_is_slower_for_its_own_reason(tmp_path, case, change, cause):
    (tmp_path / "slow.toml").write_text(f'extends = "Ascend910B1"\nname = "slow"\n{change}')
    slow, fast = (ascendsim.estimate(**case, soc=x) for x in (tmp_path / "slow.toml", "910B1"))
    [outcome] = compared(slow, fast).outcomes
    assert outcome.verdict.startswith(f"B is {slow.time_us / fast.time_us:.2f}x as fast as A")
    assert outcome.terms[0].cause == cause
    assert outcome.terms[0].saved > 0.85 * (slow.time_us - fast.time_us)
    assert outcome.reason.startswith(f"It gains {outcome.terms[0].saved:.2f} us from {cause}")


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"blocks": 1}, "number of cores"), ({"buffers": 1}, "exposed MTE2 latency")],
)
def test_a_slower_kernel_is_slower_for_its_own_reason(change, cause):
    [outcome] = compared(streamed(), streamed(**change)).outcomes
    assert (outcome.faster, outcome.terms[0].cause) == ("A", cause)


def test_the_terms_of_any_two_runs_add_up(pytestconfig):
    launches = read_report(pytestconfig.rootpath / "tests/samples/report_v1.json")[:1]
    for soc in ("910B4", "Ascend950PR", "310p"):
        launches += summarise([ascendsim.estimate("matmul", m=96, n=512, k=256, soc=soc)])
    for one in launches:
        for other in launches:
            saved = sum(term.saved for term in terms([(one, other), (None, other)], in_us=True))
            assert saved == pytest.approx(2 * other.time_us - one.time_us, abs=1e-4)


def test_a_pipes_time_is_not_summed_over_cores():
    comparison = compared(streamed(blocks=1), streamed(blocks=4))
    [row] = [x for x in comparison.rows(comparison.groups[0]) if x.label == "V active (us)"]
    assert row.change == "-75.0%"


def test_without_a_clock_cycles_are_compared():
    comparison = compared(*(streamed(length=1 << 15, soc=x) for x in ("910B1", "KirinX90")))
    assert " cycles against " in comparison.outcomes[0].verdict
    assert any("KirinX90" in x and "no known clock" in x for x in comparison.caveats())
