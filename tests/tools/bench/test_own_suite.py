"""benchmarks/kernels.toml leaves out only what a product cannot run."""

from dataclasses import replace
from pathlib import Path

from ascendsim.soc import load_profile, shipped_names
from ascendsim.tools.bench.measure import measure
from ascendsim.tools.bench.suite import read_suite

ROOT = Path(__file__).parents[3]


def test_every_script_is_gated_on_every_product_that_can_run_it():
    cases = [case for case in read_suite(ROOT / "benchmarks" / "kernels.toml") if case.script]
    scripts = {x.resolve() for x in (ROOT / "kernels").rglob("*.py") if "__main__" in x.read_text()}
    assert {case.script.resolve() for case in cases} == scripts
    chips = {load_profile(case.soc).soc.product: case.soc for case in cases}
    assert chips.keys() == {load_profile(name).soc.product for name in shipped_names()}

    gated = {(case.script, case.soc) for case in cases}
    left_out = [
        replace(case, soc=soc)
        for case in {case.script: case for case in cases}.values()
        for soc in chips.values()
        if (case.script, soc) not in gated
    ]
    names = [f"{case.script.name} on {case.soc}" for case in left_out]
    results = dict(zip(names, measure(left_out, jobs=1), strict=True))
    assert [name for name, x in results.items() if not (x.error or x.findings)] == []
