"""The trace, the msprof tables, the page and comparisons, through the command line."""

import csv
import html
import json
import re
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

import ascendsim
from ascendsim import asc
from ascendsim.report.accounting import used_pipes
from ascendsim.views import trace
from ascendsim.views.msprof import write_tables
from tests.api.matmul.test_mixed import arguments, leaky_matmul
from tests.explain.support import streamed, timed
from tests.support import ub
from tests.views.support import invoke

MATMUL = "estimate matmul --m 256 --n 512 --k 256"
LANES = {"SCALAR": "S", "VECTOR": "V", "CUBE": "M", "FIXP": "FIX"}
COLUMNS = {"S": "scalar", "V": "vec", "M": "cube", "FIX": "fixpipe"}
WAITS = ("queue_full", "barrier")


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def events_of(launch, **wish):
    text, notes = trace.chrome_trace([launch], trace.Wish(**wish))
    return json.loads(text)["traceEvents"], notes


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend310P3", "Ascend950PR"])
@pytest.mark.parametrize("command", [MATMUL, "estimate add --shape 100000"])
def test_the_totals_of_all_formats_agree(folder, command, soc):
    invoke(f"{command} --soc {soc} --json r.json --trace t.json --msprof ms --html p.html")
    [launch] = json.loads((folder / "r.json").read_text())["launches"]
    active = {name: x["active_cycles"] for name, x in launch["pipes"].items() if x["active_cycles"]}
    clock_mhz = launch["cycles"] / launch["time_us"]

    cycles, microseconds, waited = Counter(), Counter(), 0
    for event in json.loads((folder / "t.json").read_text())["traceEvents"]:
        if event["tid"] == "ALL":
            assert event["dur"] == pytest.approx(launch["time_us"], abs=0.001)
        elif event["ph"] == "X" and event["name"] not in WAITS:
            cycles[LANES.get(event["tid"], event["tid"])] += event["args"]["cycles"]
            microseconds[LANES.get(event["tid"], event["tid"])] += event["dur"]
        elif (event["ph"], event["name"]) == ("B", "WAIT_FLAG"):
            waited += event["args"].get("flag_wait", 0)
    assert (cycles, waited) == (active, launch["stalls"]["flag_wait"])
    assert {x: us * clock_mhz for x, us in microseconds.items()} == pytest.approx(active, 0.05)

    [basic] = table(folder / "ms/OpBasicInfo.csv")
    assert float(basic["Task Duration(us)"]) == launch["time_us"]
    rows = table(folder / "ms/PipeUtilization.csv")
    for pipe, expected in active.items():
        names = [f"{side}_{COLUMNS.get(pipe, pipe.lower())}_time(us)" for side in ("aic", "aiv")]
        times = [next(row[x] for x in names if row.get(x, "NA") != "NA") for row in rows]
        assert sum(map(float, times)) * clock_mhz == pytest.approx(expected, 1e-4)
    read = sum(float(x["read_main_memory_datas(KB)"]) for x in table(folder / "ms/Memory.csv"))
    assert read * 1024 == pytest.approx(launch["memory"]["GM"]["read_bytes"])

    shown = re.findall(r'data-total="(\w+)">([\d,]+)<', (folder / "p.html").read_text())
    totals = {name: int(text.replace(",", "")) for name, text in shown}
    assert totals == active | {"cycles": launch["cycles"]}


def test_a_trace_nests_and_its_arrows_join_sets_to_waits():
    events, notes = events_of(timed(leaky_matmul, *arguments(), blocks=2))
    assert notes == []
    pids = {f"core{n}.{kind}" for n in (0, 1) for kind in ("cubecore0", "veccore0", "veccore1")}
    assert {event["pid"] for event in events} == pids | {"launches"}
    clocks, slices, arrows = defaultdict(float), defaultdict(list), defaultdict(dict)
    for event in events:
        lane = event["pid"], event["tid"]
        if event["ph"] in "st":
            assert event["ts"] == slices[lane][-1]["ts"]
            # An arrow ends in what a wait held up.
            arrows[event["id"]][event["ph"]] = slices[lane][-1 if event["ph"] == "s" else -2]
            continue
        assert event["ts"] >= clocks[lane] - 1e-9
        clocks[lane] = event["ts"] + event.get("dur", 0)
        slices[lane] += [event] * (event["ph"] != "E")
    assert [x["ph"] for x in events if x["ph"] in "BE"] == ["B", "E"] * sum(
        x["ph"] == "B" for x in events
    )
    for ends in arrows.values():
        assert ends["s"]["name"].replace("SET", "WAIT") == ends["t"]["name"]
        assert ends["s"]["args"]["detail"] == ends["t"]["args"]["detail"]
    assert any(ends["s"]["pid"] != ends["t"]["pid"] for ends in arrows.values())
    details = {ends["t"]["args"]["detail"] for ends in arrows.values()}
    assert "PIPE:VEC,TRIGGERPIPE:MTE3,FLAGID:0," in details
    assert all("test_mixed.py:" in x["args"]["code"] for x in events if x["name"] == "mmad")


def test_mindstudio_insight_keeps_every_flag_and_finds_its_arrow():
    """It pairs B and E by name and id, drops other names, and looks for the arrow of that id on
    the slice's own track (EventParser.cpp, TextTraceDatabase.cpp)."""
    events, _ = events_of(timed(leaky_matmul, *arguments(), blocks=2))
    ends = {ph: [(x["name"], x["id"]) for x in events if x["ph"] == ph] for ph in "BE"}
    assert ends["B"] == ends["E"]
    assert len(set(ends["B"])) == len(ends["B"])
    assert {name for name, _ in ends["B"]} == {"SET_FLAG", "WAIT_FLAG"}
    flags = {(x["name"], x["id"]): x for x in events if x["ph"] == "B"}
    assert any("cross_core" in each["args"] for each in flags.values())
    for arrow in (x for x in events if x["ph"] in "st"):
        first, last = flags["SET_FLAG", arrow["id"]], flags["WAIT_FLAG", arrow["id"]]
        own = first if arrow["ph"] == "s" else last
        assert (arrow["pid"], arrow["tid"]) == (own["pid"], own["tid"])
        assert arrow["cat"] == f"{first['tid']}To{last['tid']}"


def test_no_slice_is_empty_and_arrows_point_forward():
    """Perfetto sorts an end before all else of its nanosecond: it would lose an empty slice."""
    events, _ = events_of(timed(leaky_matmul, *arguments(), blocks=2))
    assert all(event["dur"] > 0 for event in events if event["ph"] == "X")
    assert all(before["ts"] < end["ts"] for before, end in pairwise(events) if end["ph"] == "E")
    starts = {event["id"]: event["ts"] for event in events if event["ph"] == "s"}
    assert all(starts[event["id"]] < event["ts"] for event in events if event["ph"] == "t")
    assert len(starts) > 0.8 * sum(x["ph"] == "B" and "WAIT" in x["name"] for x in events)


def test_the_pipes_of_a_mixed_launch_are_shown_by_kind_of_core():
    launch = timed(leaky_matmul, *arguments(), blocks=2)
    pipes = used_pipes(launch)
    assert pipes["MTE2 aic"]["total_cycles"] == 2 * launch.cycles
    assert pipes["MTE2 aiv"]["total_cycles"] == 4 * launch.cycles
    busy = pipes["MTE2 aic"]["busy_cycles"] + pipes["MTE2 aiv"]["busy_cycles"]
    assert busy == launch.pipes["MTE2"]["busy_cycles"]


def test_a_big_trace_is_cut_and_says_so(monkeypatch):
    launch = streamed(blocks=4)
    steps = len(launch.timeline.cores[0].scalar.steps)
    monkeypatch.setattr(trace, "_LEAST_STEPS", 0)
    monkeypatch.setattr(trace, "_MOST_STEPS", steps * 2)
    events, [note] = events_of(launch)
    assert "2 of 4 cores" in note
    assert "core3.veccore0" in {event["pid"] for event in events}  # the last to start and end
    monkeypatch.setattr(trace, "_MOST_STEPS", steps // 2)
    assert re.search(r"1 of 4 cores and 0.00 to [\d.]+ of", events_of(launch)[1][0])


def test_a_trace_of_chosen_cores_and_times():
    events, [note] = events_of(streamed(blocks=4), cores=("1", "aiv2"), window_us=(2, 3))
    assert "2 of 4 cores and 2.00 to 3.00 of" in note
    assert {x["pid"] for x in events[1:]} == {"core1.veccore0", "core2.veccore0"}
    assert min(x["ts"] for x in events[1:]) == 2
    assert max(x["ts"] + x.get("dur", 0) for x in events[1:]) == pytest.approx(3)


def test_msprof_counts_by_hand(folder):
    launch = streamed(length=1 << 16, gap=0)
    write_tables([launch], folder)
    row = {k: v for path in folder.glob("*.csv") for k, v in table(path)[0].items()}
    assert (row["Op Type"], row["sub_block_id"], row["Rated Freq"]) == ("vector", "vector0", "1850")
    assert (row["aiv_vec_fops"], row["aiv_mte2_instructions"]) == (str(1 << 15), "8")
    assert (float(row["GM_to_UB_datas(KB)"]), float(row["UB_to_GM_datas(KB)"])) == (128, 64)
    seconds = float(row["aiv_time(us)"]) * 1e-6
    assert float(row["aiv_ub_read_bw_vector(GB/s)"]) == pytest.approx(2**17 / 2**30 / seconds, 1e-4)
    bank_cycles = float(row["aiv_vec_bank_cflt_ratio"]) * int(row["aiv_total_cycles"])
    assert bank_cycles == pytest.approx(256, 1e-3)  # one for each repeat
    assert row["aiv_vec_fp16_ratio"] == row["aiv_vec_ratio"]
    assert {row[x] for x in ("aic_time(us)", "aiv_icache_miss_rate", "GM_to_L1_datas(KB)")} == {
        "NA"
    }


@pytest.mark.parametrize(
    ("dtype", "fp", "integer"), [("float16", 2048, 0), ("bfloat16", 2048, 0), ("int8", 0, 1024)]
)
def test_msprof_counts_the_cubes_steps(folder, dtype, fp, integer):
    """A step is 16x16x16, or 16x16x32 on int8. Every float type is under fp16."""
    invoke(f"estimate matmul --m 128 --n 256 --k 256 --block-dim 1 --dtype {dtype} --msprof ms")
    row = table(folder / "ms/ArithmeticUtilization.csv")[0]
    assert [int(row[f"aic_cube_{x}_instr_number"]) for x in ("fp", "int")] == [fp, integer]
    assert int(row["aic_cube_fops"]) == 8192 * fp + 16384 * integer
    assert row[f"aic_cube_{'fp16' if fp else 'int8'}_ratio"] == row["aic_cube_ratio"]
    assert table(folder / "ms/PipeUtilization.csv")[0]["aic_mte3_active_bw(GB/s)"] == "NA"


def test_msprof_counts_whole_repeats_once_whatever_they_compute(folder):
    def kernel():
        x, y, z = (ub(asc.float32, 1024 * i, 128) for i in range(3))
        asc.mul_add_dst(z, x, y, 70)

    write_tables([timed(kernel)], folder)
    assert table(folder / "ArithmeticUtilization.csv")[0]["aiv_vec_fops"] == str(2 * 64)


def test_msprof_of_a_mixed_kernel_launched_twice(folder):
    launch = timed(leaky_matmul, *arguments(), blocks=2)
    write_tables([launch, launch], folder)
    [basic] = table(folder / "leaky_matmul/1/OpBasicInfo.csv")
    assert (basic["Op Type"], basic["Block Dim"], basic["Mix Block Dim"]) == ("mix", "2", "4")
    rows = table(folder / "leaky_matmul/0/ArithmeticUtilization.csv")
    assert [row["sub_block_id"] for row in rows] == ["cube0", "vector0", "vector1"] * 2
    assert sum(int(row["aic_cube_fops"]) for row in rows[::3]) == 2 * 128 * 96 * 80
    # Here the vendor takes a ratio over the task's duration, not over the core's own time.
    cube = table(folder / "leaky_matmul/0/PipeUtilization.csv")[0]
    share = float(cube["aic_cube_time(us)"]) / launch.time_us
    assert float(cube["aic_cube_ratio"]) == pytest.approx(share, 1e-3)


def test_a_chip_without_a_clock_has_no_microseconds(folder):
    result = invoke("estimate add --shape 5000 --soc KirinX90 --msprof ms --trace t --html p")
    assert table(folder / "ms/OpBasicInfo.csv")[0]["Task Duration(us)"] == "NA"
    assert "a cycle is drawn as 1 ns" in result.stderr


def test_the_terminal_report_fits_and_has_no_trailing_blanks():
    lines = invoke("estimate add --shape 400000 --block-dim 2").stdout.splitlines()
    assert all(len(line) <= 80 and line == line.rstrip() for line in lines if "tiling" not in line)
    assert any(line.startswith("Critical path") for line in lines[:24])
    assert "give --explain" in invoke("estimate add --shape 4000 --no-explain").stdout


def test_a_notebook_view_is_small_unless_it_has_a_timeline():
    small = ascendsim.estimate("gemm", m=64, n=64, k=64)._repr_html_()
    assert "<script" not in html.unescape(small)
    assert "MTE2" in small
    assert "<canvas" in html.unescape(streamed()._repr_html_())


def test_diff_shows_the_change(folder):
    invoke("estimate add --shape 400000 --block-dim 1 --json a.json")
    invoke("estimate add --shape 400000 --block-dim 4 --json b.json")
    a, b = (json.loads((folder / x).read_text())["launches"][0] for x in ("a.json", "b.json"))
    rows = [line.split() for line in invoke("diff a.json b.json").stdout.splitlines()]
    change = f"{b['cycles'] / a['cycles'] - 1:+.1%}"
    assert ["Cycles", f"{a['cycles']:,}", f"{b['cycles']:,}", change] in rows


def test_diff_pairs_kernels_by_name_and_takes_the_least_of_reports(folder):
    def report(name, **times):
        launches = [{"kernel": k, "soc": "x", "cycles": t, "time_us": t} for k, t in times.items()]
        (folder / name).write_text(json.dumps({"schema_version": 1, "launches": launches}))

    report("a.json", cast=2, mul=10)
    report("b.json", mul=9)
    rows = [line.split() for line in invoke("diff a.json b.json").stdout.splitlines()]
    assert ["cast", "2.00", "-"] in rows
    assert ["mul", "10.00", "9.00", "-10.0%"] in rows
    assert ["all", "12.00", "9.00", "-25.0%"] in rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is not a report"),
        ("[1]", "should be an object"),
        ('{"schema_version": 1, "candidates": []}', "launches: Field required"),
        ('{"schema_version": 9}', "needs a newer ascendsim"),
        ('{"schema_version": 1, "launches": [{"kernel": 1}]}', "launches.0.kernel"),
    ],
)
def test_diff_refuses_what_is_no_report(folder, text, expected):
    (folder / "a.json").write_text(text)
    assert expected in invoke("diff a.json a.json", status=2).stderr


def test_several_chips_side_by_side(folder, pytestconfig):
    chips = "--soc atlas-a2 --soc Ascend310P3"
    for command in (f"run {pytestconfig.rootpath}/kernels/matmul_by_hand.py", MATMUL):
        fails = command.startswith("run")  # the 310P has no Fixpipe
        result = invoke(f"{command} {chips} --json r.json --html p.html", status=int(fails))
        assert re.search(r"^\w+ +Ascend910B1 +Ascend310P3", result.stdout, re.MULTILINE)
        assert re.search(r"^Profile +validated +not validated", result.stdout, re.MULTILINE)
        assert "Ascend910B1 is also called atlas-a2." in result.stdout
        assert result.stdout.startswith("Ascend910B1 is ") != fails
        assert ("On Ascend310P3:" in result.stdout) == fails
        launches = json.loads((folder / "r.json").read_text())["launches"]
        assert [x["soc"] for x in launches] == ["Ascend910B1", "Ascend310P3"]
        assert "on 2 chips" in (folder / "p.html").read_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--trace same --html same", "two outputs"),
        ("--html no/page.html", "there is no folder"),
        ("--msprof no/tables", "there is no folder"),
        ("--msprof taken", "not a folder"),
        ("--trace-cores 0", "need --trace or --html"),
        ("--trace t --trace-cores vector", "cores must be written like"),
        ("--trace t --trace-cores aiv99", "no launch has the core aiv99"),
        ("--trace t --trace-window 5:1", "START:END"),
        ("--trace t --trace-window nan:3", "START:END"),
    ],
)
def test_bad_outputs_give_2(folder, options, expected):
    (folder / "taken").write_text("")
    assert expected in invoke(f"estimate add --shape 4000 {options}", status=2).stderr
