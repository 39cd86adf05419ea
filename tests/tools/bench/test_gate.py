"""What passes, what fails, and what the gate says of it."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import ascendsim
from ascendsim.tools.bench import measure
from tests.tools.bench.support import (
    CALLS,
    CONFLICT,
    RACE,
    REPEATS,
    bench,
    case,
    edit,
    line_of,
    stored,
    suite,
    verdicts,
)

MAIN = "\n    launch()\n"


def test_a_planted_bank_conflict_fails_the_gate_and_is_named(gated):
    bench()
    edit(*CONFLICT)
    text = bench(status=1).output
    assert "only the kernel's source" in text
    assert "V ub_bank: 0 -> " in text
    assert f"most at total.py:{line_of('asc.add(')}: asc.add(c, a, b, 4096)" in text
    [slowdown] = verdicts(status=1)["total"]["slowdowns"]
    first = slowdown["growth"][0]
    # Two sources in one bank group take turns, which costs a cycle for each repeat.
    assert (first["pipe"], first["cause"], first["cycles"]) == ("V", "ub_bank", CALLS * REPEATS)


def test_a_conflict_within_the_tolerance_passes_and_is_still_named(gated):
    edit(*CONFLICT)
    assert "V ub_bank: 0 -> 512" in bench("--tolerance", "50%").output


def test_more_work_is_traced_to_its_line_though_a_heavier_one_was_edited(gated):
    edit("asc.add(c, a, b, 4096)", "asc.add(c, a, b, count=4096)\n    asc.relu(c, c, 4096)")
    first = verdicts(status=1)["total"]["slowdowns"][0]["growth"][0]
    assert (first["pipe"], first["cause"]) == ("V", "busy")
    assert first["location"]["line"] == line_of("asc.relu")


def test_a_launch_too_long_to_record_names_the_pipe_and_guesses_no_line(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(measure, "_RECORDED_STEPS", 0)
        bench("--update")
    edit("calls=8", "calls=16")
    first = verdicts(status=1)["total"]["slowdowns"][0]["growth"][0]
    assert (first["pipe"], first["cause"], first["location"]) == ("V", "busy", None)


@pytest.mark.parametrize(("tolerance", "status"), [("2.5", 0), ("2.49", 1)])
def test_a_slowdown_of_just_the_tolerance_passes(project, tolerance, status):
    Path("chip.toml").write_text('extends = "Ascend910B1"\nclock_mhz = 1025.0')
    suite(case(soc="chip.toml"))
    bench("--update")
    edit('"clock_mhz": 1025.0', '"clock_mhz": 1050.625', "base.json")
    bench("--tolerance", tolerance, status=status)


def test_a_case_may_have_a_tolerance_of_its_own(project):
    suite(case(), case("lax", tolerance=50))
    bench("--update")
    edit(*CONFLICT)
    assert [x["status"] for x in verdicts(status=1).values()] == ["slower", "ok"]


def test_a_speed_up_passes_and_is_reported(gated):
    edit("calls=8", "calls=1")
    assert verdicts()["total"]["status"] == "faster"


def test_a_gain_in_one_launch_hides_no_loss_in_another(project):
    edit(MAIN, "\n    launch(4), launch(40)\n")
    bench("--update")
    edit("launch(4), launch(40)", "launch(40), launch(4)")
    bench()
    edit("launch(40), launch(4)", "launch(8), launch(20)")
    result = verdicts(status=1)["total"]
    assert result["change_percent"] < 0
    assert result["slowdowns"][0]["launch"] == 1


def test_more_launches_or_a_renamed_kernel_are_judged_by_the_sum(gated):
    edit(MAIN, "\n    launch(), launch()\n")
    assert "launches: 1 -> 2" in bench(status=1).output
    edit("launch(), launch()", "launch()")
    edit("total", "summed")
    assert "No longer launched: total" in bench().output
    edit(*CONFLICT)
    assert "summed: newly launched" in bench(status=1).output


def test_a_changed_profile_is_told_from_a_changed_kernel(project):
    Path("chip.toml").write_text('extends = "Ascend910B1"\n')
    suite(case(soc="chip.toml"))
    bench("--update")
    Path("chip.toml").write_text('extends = "Ascend910B1"\nclock_mhz = 900.0\n')
    result = verdicts(status=1)["total"]
    assert result["changed"] == ["profile"]
    assert result["now"]["cycles"] <= result["baseline"]["cycles"]  # yet each takes twice as long
    edit(*CONFLICT)
    assert verdicts(status=1)["total"]["changed"] == ["kernel", "profile"]


def test_a_changed_model_is_told_from_a_changed_kernel(gated):
    older = stored() | {"model": "0123456789ab"}
    Path("base.json").write_text(json.dumps(older))
    bench()
    older["cases"]["total"]["kernels"]["total"]["cycles"][0] -= 500
    Path("base.json").write_text(json.dumps(older))
    assert "only the model" in bench(status=1).output


def test_a_module_that_only_holds_a_constant_counts_as_the_kernel(project):
    Path("layout").mkdir()
    Path("layout/__init__.py").write_text("from .sizes import GAP\n")
    Path("layout/sizes.py").write_text("GAP = 256\n")
    edit("GAP = 256", "from layout import GAP")
    bench("--update")
    edit(*CONFLICT, "layout/sizes.py")
    assert verdicts(status=1)["total"]["changed"] == ["kernel"]


def test_a_new_finding_fails_though_the_kernel_is_faster(gated):
    edit(*RACE)
    [finding] = verdicts(status=1)["total"]["new_findings"]
    assert finding["kind"] == "race"
    assert "new warning: race" in bench("--update").output  # it is not accepted in silence
    bench()
    edit(MAIN, "\n    launch(4), launch(4)\n")
    bench("--tolerance", 1000)  # the same bug, met twice
    edit("    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # loaded\n", "")
    assert verdicts("--tolerance", 1000, status=1)["total"]["status"] == "finding"


def test_an_allowed_finding_is_listed_and_passes(gated):
    edit(*RACE)
    suite(case(allow=["race:total.py"]))
    result = verdicts()["total"]
    assert (result["new_findings"], result["allowed_findings"][0]["kind"]) == ([], "race")
    assert "allowed warning: race" in bench().output


def test_moving_the_checkout_or_shifting_lines_changes_nothing(project, monkeypatch):
    edit(*RACE)
    bench("--update")
    before = Path("base.json").read_bytes()
    edit("GAP = 256", "# The gap.\n\n\nGAP = 256")
    monkeypatch.chdir(project.parent)
    shutil.move(project, "elsewhere")
    files = {"suite": "elsewhere/suite.toml", "baseline": "elsewhere/base.json"}
    assert verdicts(**files)["total"]["changed"] == []
    bench("--update", **files)
    assert Path(files["baseline"]).read_bytes() == before
    edit("(x_gm, c, 4096)", "(\n        x_gm, c, 4096,  # out\n    )", "elsewhere/total.py")
    bench(**files)


def test_a_vanished_case_fails_and_a_new_one_passes(gated):
    suite(case(), case("second"))
    assert verdicts()["second"]["status"] == "new"
    suite(case("second"))
    assert verdicts(status=1)["total"]["status"] == "vanished"
    bench("--update")
    assert list(stored()["cases"]) == ["second"]
    edit(*RACE)
    suite(case("second"), case("third"))
    assert verdicts(status=1)["third"]["status"] == "finding"


def test_only_some_cases_run_and_the_others_are_kept(project):
    suite(case(soc=["atlas-a2", "kirin-x90"]))
    bench("--update")
    before = stored()["cases"]
    edit("calls=8", "calls=16")
    [result] = verdicts("--only", "kirin", status=1).values()
    assert (result["name"], result["now"]["time_us"]) == ("total[kirin-x90]", None)
    edit(stored()["model"], "older", "base.json")
    bench("--only", "kirin", "--update")
    after = stored()
    assert after["cases"]["total[atlas-a2]"]["kernels"] == before["total[atlas-a2]"]["kernels"]
    assert after["cases"]["total[atlas-a2]"].get("model", after["model"]) == "older"
    bench("--only", "nothing", status=2)


def test_an_operator_takes_the_arguments_and_the_time_of_estimate(project):
    calls = {
        "matmul": {"m": 64, "n": 64, "k": 256, "trans_b": True, "tiling": "base=32x32x64"},
        "rms_norm": {"shape": [8, 512], "dtype": "bf16", "l2": "warm"},
        "gemm": {"m": 32, "n": 32, "k": 32, "alpha": 2},
    }
    suite(*(case(op, op=op, **keys) for op, keys in calls.items()))
    for op, result in verdicts("--update").items():
        assert result["now"]["cycles"] == ascendsim.estimate(op, **calls[op]).cycles
    edit("32x32x64", "16x16x16", "suite.toml")
    assert verdicts(status=1)["matmul"]["changed"] == ["arguments"]


def test_the_baseline_does_not_depend_on_order_or_on_the_number_of_processes(project):
    cases = case("b"), case("a", op="add", shape="4096")
    suite(*cases)
    bench("--update")
    before = Path("base.json").read_bytes()
    suite(*reversed(cases))
    bench("--update", jobs=2)
    assert Path("base.json").read_bytes() == before
    assert list(stored()["cases"]) == ["a", "b"]


@pytest.mark.parametrize(
    "name", ["a|b `c` <img src=x> @all", "``` *x* [y](z) &amp; \\|", "]]>\x1b[2J\n\uffff 矩阵"]
)
def test_names_stay_text_in_every_output(project, name):
    suite(case(name), case("fine", op="add", shape="4096"))
    bench("--update")
    edit(*CONFLICT)
    assert "\x1b" not in bench("--markdown", "pr.md", "--junit", "junit.xml", status=1).output
    shown = name.replace("\x1b", "\\x1b").replace("\n", "\\n")
    tokens = MarkdownIt().enable("table").parse(Path("pr.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert [x.content for x in inline if x.type == "code_inline"] == [shown, "fine"]
    assert {x.type for x in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    [block] = (token.content for token in tokens if token.type == "fence")
    assert "ub_bank" in block
    [group] = ElementTree.parse("junit.xml").getroot()
    assert [group.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "0"]
    assert group[0].get("name") == shown.replace("\uffff", "\ufffd")
    assert "ub_bank" in group[0].find("failure").text
    assert list(group[1]) == []


def test_the_markdown_of_a_large_suite_fits_in_a_comment(gated):
    baseline = stored()
    baseline["cases"] |= {f"gone {i}": baseline["cases"]["total"] for i in range(1500)}
    Path("base.json").write_text(json.dumps(baseline))
    text = bench("--markdown", "-", status=1).stdout
    assert "1500 vanished" in text
    assert len(text) < 65536
