"""The folder of `msprof op`, beside a report."""

import json

import pytest

from tests.tools.support import invoke

BASIC = (
    "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,"
    "Rated Freq,\n{},vector,{},2,NA,0,77,1650,1650,\n"
)
PIPES = (
    "block_id,sub_block_id,aic_time(us),aic_cube_time(us),aiv_time(us),aiv_vec_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),\n"
    "0,vector0,NA,NA,4.0,1.0,0.5,0,\n"
    "1,vector0,NA,NA,6.0,2.0,0.5,0,\n"
)


def simulated(kernel, time_us, **more):
    """At 1650 MHz, with two vector cores that run for 2 and 4 us."""
    cores = [
        {"start_cycle": 9, "end_cycle": 9 + 3300 * n, "pipes": {"V": {"active_cycles": 1650 * n}}}
        for n in (1, 2)
    ]
    times = {"cycles": round(1650 * time_us), "time_us": time_us}
    return {"kernel": kernel, "soc": "Ascend910B4", "blocks": 2, "cores": cores} | times | more


def measure(folder, kernel, duration, stamp=""):
    folder.mkdir(parents=True)
    (folder / f"OpBasicInfo{stamp}.csv").write_text(BASIC.format(kernel, duration))
    (folder / f"PipeUtilization{stamp}.csv").write_text(PIPES)


def compare(folder, launches, line="OPPROF r.json --json -"):
    (folder / "r.json").write_text(json.dumps({"schema_version": 1, "launches": launches}))
    return invoke(f"compare {line}")


def test_task_time_and_pipes_stand_side_by_side(folder):
    measure(folder / "OPPROF", "_Z5blendPhS_", 8)
    result = compare(folder, [simulated("blend", 6)])
    [kernel] = json.loads(result.stdout)["kernels"]
    assert (kernel["measured_us"], kernel["simulated_us"], kernel["notes"]) == (8, 6, [])
    assert kernel["cube"] == {}
    assert {pipe: tuple(x.values()) for pipe, x in kernel["vector"].items()} == {
        "core": (5, 3),
        "V": (1.5, 1.5),
        "MTE2": (2.5, 0),
    }
    assert ["Task", "8.00", "6.00", "-25.0%"] in [x.split() for x in result.stderr.splitlines()]


def test_kernels_are_paired_by_name_and_their_launches_in_order(folder):
    for turn, duration in ((2, 5), (10, 7)):
        measure(folder / f"OPPROF/device0/add_norm_0/{turn}", "add_norm_0", duration, "_2026")
    for turn, duration in enumerate((3, 4, 9)):
        measure(folder / f"OPPROF/device0/Add_1f_mix_aic/{turn}", "Add_1f_mix_aic", duration)
    measure(folder / "OPPROF/device0/Cast/0", "Cast", 1)
    launches = [simulated(*x) for x in (("add", 2), ("add_norm", 4), ("add_norm", 6), ("gelu", 1))]
    result = json.loads(compare(folder, launches).stdout)
    assert [(x["kernel"], x["launches"], x["measured_us"]) for x in result["kernels"]] == [
        ("add", 3, 4),
        ("add_norm", 1, 5),
        ("add_norm", 1, 7),
    ]
    assert result["notes"] == ["Cast is not in the report.", "gelu was not measured."]


def test_what_makes_the_two_sides_unlike_is_said(folder):
    measure(folder / "OPPROF", "other", 8)
    launch = simulated("blend", 2, blocks=8, cycles=3600)
    notes = " ".join(json.loads(compare(folder, [launch]).stdout)["kernels"][0]["notes"])
    assert all(x in notes for x in ("kernel other", "2 blocks", "1650 MHz", "1800 MHz"))


@pytest.mark.parametrize(
    "operator",
    ["add --shape 8x4096", "flash_attention --shape 1x2x64x64", "add --shape 4096 --soc 310P"],
)
def test_our_own_tables_agree_with_our_own_report(folder, operator):
    assert invoke(f"estimate {operator} --msprof OPPROF --json r.json").exit_code == 0
    [kernel] = json.loads(invoke("compare OPPROF r.json --json -").stdout)["kernels"]
    assert {"core", "V", "MTE2", "MTE3"} <= kernel["vector"].keys()
    assert ("FIX" in kernel["cube"]) == ("attention" in operator)
    for times in (kernel, *kernel["cube"].values(), *kernel["vector"].values()):
        assert times["measured_us"] == pytest.approx(times["simulated_us"], abs=2e-4)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("OPPROF", "name a report"),
        ("r.json", "one report and the folder"),
        ("OPPROF r.json --soc 910B1", "--soc is for a network"),
        ("OPPROF r.json --json r.json", "it is an input"),
        ("OPPROF r.json", "no kernel is on both sides"),
        ("nowhere r.json", "cannot read nowhere"),
        ("broken r.json", "OpBasicInfo.csv, row 2: Task Duration(us) must be a number"),
    ],
)
def test_mistakes(folder, line, expected):
    measure(folder / "OPPROF", "blend", 8)
    measure(folder / "broken", "blend", "fast")
    result = compare(folder, [simulated("add", 1), simulated("mul", 1)], line)
    assert result.exit_code == 2
    assert expected in " ".join(result.stderr.split())
