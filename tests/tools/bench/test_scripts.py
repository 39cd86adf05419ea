"""Scripts that print, fail or meddle with the process."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.tools.bench.support import CONFLICT, KERNEL, bench, case, edit, stored, suite, verdicts

MAIN = "\n    launch()\n"


def ends_with(code):
    edit(MAIN, f"\n    import os, sys; {code}\n")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("pass", "no kernel was launched"),
        ("sys.exit(0)", "no kernel was launched"),
        ("os._exit(0)", "no kernel was launched"),
        ("launch(); os._exit(3)", "the script exited with 3"),
        ("launch(); os.kill(os.getpid(), 9)", "its process was killed"),
        ("launch(); sys.exit(3)", "the script exited with 3"),
        ("launch(); assert 0, 'wrong values'", "AssertionError: wrong values"),
        ("input()", "EOFError"),
        ("total[1](np.ones(4096, np.float32))", "error: usage"),
        ("import pytest; pytest.skip('no device')", "Skipped: no device"),
        ("def", "SyntaxError"),
    ],
)
def test_a_script_that_fails_is_an_error_and_an_update_loses_nothing(gated, code, words):
    before = Path("base.json").read_bytes()
    suite(case(), case("other", op="add", shape="4096"))
    ends_with(code)
    text = bench("--junit", "junit.xml", status=1).output
    assert words in text
    assert "tools/bench" not in text
    assert words in ElementTree.parse("junit.xml").find(".//error").text
    assert "left as it is" in bench("--update", status=1).output
    assert Path("base.json").read_bytes() == before


def test_an_error_that_the_script_swallows_still_counts(gated):
    edit("65536, 4096", "1 << 20, 4096")
    edit(MAIN, "\n    try:\n        launch()\n    except Exception:\n        pass\n")
    assert "capacity" in verdicts(status=1)["total"]["error"]


def test_what_a_script_prints_is_shown_only_if_it_fails(gated):
    ends_with("print('from Python'); os.system('echo from a child'); launch(); sys.exit(0)")
    assert "from" not in bench().output
    assert verdicts()["total"]["status"] == "ok"
    edit("sys.exit(0)", "sys.stdout.close(); sys.exit('giving up')")
    assert "from Python\n    from a child" in bench(status=1).output


def test_launches_count_although_the_script_ends_its_process(gated):
    ends_with("launch(); os._exit(0)")
    assert verdicts()["total"]["change_percent"] == 0


def test_ctrl_c_writes_nothing(gated):
    before = Path("base.json").read_bytes()
    ends_with("launch(1); raise KeyboardInterrupt")
    bench("--update", "--markdown", "pr.md", status=130)
    assert Path("base.json").read_bytes() == before
    assert sorted(x.name for x in gated.iterdir()) == ["base.json", "suite.toml", "total.py"]


def test_scripts_get_their_arguments_and_the_suites_folder(project, monkeypatch):
    Path("calls.txt").write_text("3")
    ends_with("launch(int(np.loadtxt(sys.argv[1])) * int(sys.argv[2]))")
    suite(case("list", args=["calls.txt", 2]), case("text", args="calls.txt '2'"))
    monkeypatch.chdir(project.parent)
    results = verdicts("--update", suite="project/suite.toml")
    assert results["list"]["now"] == results["text"]["now"]


def test_one_script_leaves_nothing_for_the_next(project):
    meddling = "assert 'MARK' not in os.environ; os.environ['MARK'] = '1'; os.chdir('..'); launch()"
    for folder, gap in zip("ab", CONFLICT, strict=True):
        Path(folder).mkdir()
        Path(folder, "layout.py").write_text(gap)
        Path(folder, "total.py").write_text(KERNEL.replace("GAP = 256", "from layout import GAP"))
        edit(MAIN, f"\n    import os; {meddling}\n", f"{folder}/total.py")
    suite(case("a", script="a/total.py"), case("b", script="b/total.py"))
    bench("--update")
    figures = [each["kernels"]["total"]["figures"] for each in stored()["cases"].values()]
    assert ["V ub_bank" in each for each in figures] == [False, True]
    assert Path.cwd() == project
    assert "layout" not in sys.modules


def test_timing_only_gives_the_same_time(gated):
    suite(case(timing_only=True))
    assert verdicts()["total"]["change_percent"] == 0


def test_an_operator_that_the_chip_refuses_is_an_error(project):
    suite(case(soc="atlas-inference-vector-core", op="matmul", m=16, n=16, k=16))
    assert "unsupported" in bench("--update", status=1).output
    assert not Path("base.json").exists()
