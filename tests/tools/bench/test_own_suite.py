"""benchmarks/kernels.toml leaves out only what an Atlas product cannot run."""

from dataclasses import replace
from pathlib import Path

from ascendsim.soc import load_profile, shipped_names
from ascendsim.tools.bench.measure import measure
from ascendsim.tools.bench.suite import read_suite
from ascendsim.tools.bench.workloads import Script

ROOT = Path(__file__).parents[3]


def test_every_script_is_gated_on_every_product_that_can_run_it():
    suite = read_suite(ROOT / "benchmarks" / "kernels.toml")
    cases = [case for case in suite if isinstance(case.workload, Script)]
    scripts = {x.resolve() for x in (ROOT / "kernels").rglob("*.py") if "__main__" in x.read_text()}
    assert {case.workload.path for case in cases} == scripts
    chips = {load_profile(case.soc).soc.product: case.soc for case in cases}
    assert chips.keys() == {load_profile(name).soc.product for name in shipped_names()}

    gated = {(case.workload.path, case.soc) for case in cases}
    left_out = {
        f"{path.name} on {soc}": replace(case, soc=soc)
        for path, case in {case.workload.path: case for case in cases}.items()
        for soc in chips.values()
        if (path, soc) not in gated
    }
    results = zip(left_out, measure([*left_out.values()], jobs=1), strict=True)
    assert [name for name, x in results if not (x.error or x.findings)] == []
