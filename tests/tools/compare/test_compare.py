"""msprof's tables, with the quirks that its versions have."""

import json

import pytest

import ascendsim
from ascendsim.errors import InputError
from ascendsim.tools.calibrate.timings import timing_of
from ascendsim.tools.cases import read_cases
from ascendsim.tools.compare.calls import call_of
from ascendsim.tools.compare.tensors import tensors
from tests.tools.support import as_csv, invoke, rows_of

KERNEL_DETAILS = {
    "OP Type": "Type",
    "Task Type": "Accelerator Core",
    "Task Duration(us)": "Duration(us)",
    "Block Dim": "Block Num",
}


def launch(kind, shapes, out, duration, blocks=20, **more):
    count = shapes.count(";") + 1
    return {
        "OP Type": kind,
        "Task Type": "AI_CORE",
        "Task Start Time(us)": "1736413971411629.128\t",
        "Task Duration(us)": duration,
        "Block Dim": blocks,
        "Input Shapes": f'"{shapes}"',
        "Input Data Types": ";".join(["FLOAT16"] * count),
        "Input Formats": ";".join(["FORMAT_ND"] * count),
        "Output Shapes": f'"{out}"',
        "Output Data Types": "FLOAT16",
        "Output Formats": "ND",
    } | more


# 20 blocks x 1650 MHz x 10 us, which is 80% of 20 cores over 12.5 us.
COUNTERS = {"aicore_time(us)": 10, "aic_total_cycles": 330000, "cube_utilization(%)": 80}
COUNTERS |= {"aic_mac_time(us)": 4.5, "aiv_mte2_time(us)": 0}
PRODUCT = launch("MatMulV2", "640,256;1024,256", "640,1024", 12.5, **COUNTERS)
NETWORK = [
    PRODUCT,
    PRODUCT | {"Task Duration(us)": 13.5, "cube_utilization(%)": 74.07},
    PRODUCT | {"Task Duration(us)": 50, "cube_utilization(%)": 20},
    launch("Add", "8,512;8,512", "8,512", 2.5, 4, **{"aiv_mte2_time(us)": 0.75}),
    launch("Conv2D", "1,3,8,8;4,3,3,3", "1,4,6,6", 7),
    launch("MatMulV2", "64,32;48,16", "64,16", 3),
    launch("Add", "4;4", "4", 40, **{"Task Type": "AI_CPU"}),
    launch("Add", "4;4", "4", "N/A"),
]


def compared(folder, rows, options="--soc 910B4"):
    (folder / "op_summary_1.csv").write_text(as_csv(rows))
    result = invoke(f"compare op_summary_1.csv --json - --jobs 1 {options}")
    assert result.exit_code == 0
    return json.loads(result.stdout)


def test_launches_are_pooled_simulated_and_the_rest_is_listed(folder):
    result = compared(folder, NETWORK)
    product, add = result["cases"]
    direct = ascendsim.estimate(
        "matmul", m=640, n=1024, k=256, trans_b=True, block_dim=20, soc="910B4", l2="activations"
    )
    assert (product["launches"], product["measured_us"]) == (3, 13.5)
    assert product["simulated_us"] == direct.time_us
    assert product["pipes"]["M"]["measured_us"] == 4.5
    at_peak_us = 640 * 1024 * 256 / 4096 / 20 / 1650
    assert at_peak_us <= product["pipes"]["M"]["simulated_us"] < direct.time_us
    assert add["pipes"]["MTE2"]["measured_us"] == 0.75
    assert result["measured_total_us"] == 78.5
    assert [(x["type"], x["reason"], x["first"][-5:]) for x in result["skipped"]] == [
        ("Add", "ran on AI_CPU", "row 8"),
        ("Conv2D", "not in the library", "row 6"),
        ("MatMulV2", "the shapes cannot be multiplied", "row 7"),
        ("Add", "no duration was recorded", "row 9"),
    ]
    assert not any("another chip" in note for note in result["notes"])


def unary(kind, shape, duration=50):
    return launch(kind, shape, shape, duration, 2)


def test_an_input_is_in_l2_from_its_producer_until_other_traffic_pushes_it_out(folder):
    flush = unary("Conv2D", "1024,1024,256", 900)  # 512 MiB in, and as much out
    lookup = launch("GatherV2", "1024,1024,256;4", "4,256", 2)  # too short to read its table
    add = launch("Add", "64,1024;64,1024", "64,1024", 9, 2)
    producer = unary("Conv2D", "65536")
    rows = [flush, add, flush, producer, lookup, add, flush, producer, producer, add]
    cases = compared(folder, rows, "--soc 910B4 --out t.csv")["cases"]
    assert [case["in_l2"] for case in cases] == ["none", "a", "ab"]
    times = [case["simulated_us"] for case in cases]
    assert times[0] > times[1] > times[2]
    again = rows_of(invoke("estimate --cases t.csv --jobs 1").stdout)
    assert [float(row["estimate_us"]) for row in again] == pytest.approx(times, abs=1e-4)

    [case] = compared(folder, rows, "--soc 910B4 --l2 cold")["cases"]
    direct = ascendsim.estimate("add", shape="64x1024", block_dim=2, soc="910B4", l2="cold")
    assert (case["launches"], case["simulated_us"]) == (3, direct.time_us)


def test_attention_moves_and_functions_are_simulated_and_assumptions_are_said(folder):
    rows = [
        launch("PromptFlashAttention", "1,2,64,64;1,1,64,64;1,1,64,64;;64,64", "1,2,64,64", 30, 2),
        launch("Slice", "8,512;2;2", "8,128", 4, 1),
        launch("BroadcastTo", "8,1;2", "8,128", 3, 1),
        unary("ZerosLike", "8,64", 2),
        unary("Exp", "8,64", 1),
    ]
    result = compared(folder, rows, "--out t.csv")
    assert [(x["op"], x["inputs"]) for x in result["cases"]] == [
        ("flash_attention", "1x2x64x64, 1x1x64x64 causal float16"),
        ("cast", "8x128 float16"),
        ("broadcast_to", "8x128, 8x1 float16"),
        ("broadcast_to", "8x64, 1 float16"),
        ("exp", "8x64 float16"),
    ]
    assert "the mask is causal" in invoke("compare op_summary_1.csv --jobs 1").stdout
    with pytest.raises(InputError, match=r"it assumes that .* the mask is causal"):
        timing_of(read_cases(folder / "t.csv").rows[0])


def test_kernel_details_in_a_folder_give_the_same(folder):
    renamed = [{KERNEL_DETAILS.get(key, key): x for key, x in row.items()} for row in NETWORK]
    (folder / "run" / "OUTPUT").mkdir(parents=True)
    (folder / "run/OUTPUT/kernel_details.csv").write_text(as_csv(renamed), encoding="utf-8-sig")
    result = json.loads(invoke("compare run --soc 910B4 --json - --jobs 1").stdout)
    assert result["cases"] == compared(folder, NETWORK)["cases"]


def test_a_second_export_of_a_run_adds_nothing_but_a_second_run_does(folder):
    once = compared(folder, NETWORK)
    (folder / "op_summary_2.csv").write_text(as_csv(NETWORK))
    twice = compared(folder, NETWORK, "op_summary_2.csv --soc 910B4")
    assert twice["cases"] == once["cases"]
    assert "8 rows repeat" in " ".join(twice["notes"])
    later = [row | {"Task Start Time(us)": "1736413999999999.5"} for row in NETWORK]
    (folder / "op_summary_2.csv").write_text(as_csv(later))
    assert compared(folder, NETWORK, "op_summary_2.csv")["measured_total_us"] == 2 * 78.5


def test_a_coupled_chip_has_all_its_pipes_under_aic(folder):
    counters = {"aic_vec_time(us)": 0.5, "aic_mte2_time(us)": 0.75}
    rows = [launch("Add", "8,512;8,512", "8,512", 2.5, 4, **counters)]
    pipes = compared(folder, rows, "--soc 310P")["cases"][0]["pipes"]
    assert (pipes["V"]["measured_us"], pipes["MTE2"]["measured_us"]) == (0.5, 0.75)


def test_another_chip_is_recognised_and_gets_its_own_blocks(folder):
    result = compared(folder, NETWORK, "--soc 910B1 --out t.csv")
    assert "20 cube cores at 1650 MHz, such as Ascend910B4" in " ".join(result["notes"])
    direct = ascendsim.estimate(
        "matmul", m=640, n=1024, k=256, trans_b=True, soc="910B1", l2="activations"
    )
    assert result["cases"][0]["simulated_us"] == direct.time_us
    row = rows_of((folder / "t.csv").read_text())[0]
    assert (row["soc"], row["block_dim"], row["estimate_soc"]) == (
        "Ascend910B4",
        "20",
        "Ascend910B1",
    )


def test_the_output_feeds_estimate_and_calibrate(folder):
    more = [launch("Add", f"{n},64;{n},64", f"{n},64", 9, 2) for n in (4, 8)]
    compared(folder, NETWORK + more, "--soc 910B4 --out t.csv")
    again = rows_of(invoke("estimate --cases t.csv --jobs 1").stdout)
    first = rows_of((folder / "t.csv").read_text())
    assert [row["estimate_us"] for row in again] == [row["estimate_us"] for row in first]
    assert invoke("calibrate t.csv --fit launch.base_cycles --jobs 1").exit_code == 0
    assert "compare op_summary_1.csv --out" in invoke("calibrate op_summary_1.csv").stderr


def test_the_terminal_shows_pipes_and_keeps_names_as_text(folder):
    (folder / "p.csv").write_text(as_csv([*NETWORK, launch("[bold]\x1b[31m", "1", "1", 99)]))
    lines = [line.split() for line in invoke("compare p.csv --jobs 1").stdout.splitlines()]
    assert ["M", "4.50"] in [line[:2] for line in lines]
    assert ["[bold]\\x1b[31m"] in [line[:1] for line in lines]


@pytest.mark.parametrize(
    ("text", "status", "expected"),
    [
        ("Op Name,Op Type,Task Duration(us),\nadd,vector,3,\n", 2, "no column 'Input Shapes'"),
        ("OP Type,Count\nAdd,3\n", 2, "no column 'Task Duration(us)'"),
        ("Type,Duration(us),Input Shapes\nAdd,3,N/A\n", 1, "no shapes were recorded"),
    ],
)
def test_a_profile_without_shapes(folder, text, status, expected):
    (folder / "p.csv").write_text(text)
    result = invoke("compare p.csv")
    assert result.exit_code == status
    assert expected in result.output


NZ = "FRACTAL_NZ"


@pytest.mark.parametrize(
    ("kind", "shapes", "formats", "out", "expected"),
    [
        ("MatMulV3", "32,8;32,16", "", "8,16", {"k": 32, "trans_a": 1, "trans_b": 0, "bias": 0}),
        ("MatMulV2", "8,32;32,32;32", "", "8,32", {"trans_a": 0, "trans_b": None, "bias": 1}),
        ("MatMul", "2,4,16,16;8,2,16,16", f"{NZ};{NZ}", "64,128", {"k": 32, "b_format": "NZ_all"}),
        ("BatchMatMulV2", "2,3,8,32;2,3,32,16", "", "2,3,8,16", {"batch": 6, "m": 8}),
        ("BatchMatMulV2", "6,8,32;32,16", "", "6,8,16", {"op": "matmul", "m": 48}),
        ("TransposeBatchMatMul", "1,8,64;8,64,32", "", "1,8,32", {"batch": 8, "m": 1, "k": 64}),
        (
            "QuantBatchMatmulV3",
            "8,7168;16,448,16,32;512;;;8",
            f"ND;{NZ}",
            "8,512",
            {"n": 512, "k": 7168, "b_format": "NZ", "scale": "channel+token", "bias": 0},
        ),
        ("QuantBatchMatmulV3", "8,64;64,32;1;;32", "", "8,32", {"scale": "tensor", "bias": 1}),
        ("Mul", ";4,8", "", "4,8", {"shape": "4x8", "shape_b": "1", "broadcast": "scalar"}),
        ("Add", "4,8;4,1", "", "4,8", {"shape_b": "4x1", "broadcast": "tensor"}),
        ("RealDiv", "4,8;4,1", "", "4,8", {"op": "div", "shape_b": "4x1"}),
        ("Mul", "4,1;1,8", "", "4,8", {"shape": "1x8", "shape_b": "4x1", "broadcast": "tensor"}),
        ("Muls", "4,8", "", "4,8", {"op": "mul", "broadcast": "scalar"}),
        ("Swish", "4,8", "", "4,8", {"op": "silu", "shape": "4x8"}),
        ("Pows", "4,8;", "", "4,8", {"op": "square"}),
        ("LayerNormV3", "4,8,16;8,16;8,16", "", "4,8,16", {"op": "layer_norm", "shape": "4x128"}),
        ("AddRmsNorm", "4,8;4,8;8", "", "4,8", {"op": "add_rms_norm", "shape": "4x8"}),
    ],
)
def test_arguments_follow_from_the_tensors(kind, shapes, formats, out, expected):
    inputs = tensors(shapes, ";".join(["DT_BF16"] * (shapes.count(";") + 1)), formats)
    arguments = call_of(kind, inputs, tensors(out, "FLOAT", "ND")).arguments
    assert (arguments["dtype"], arguments["out_dtype"]) == ("bfloat16", "float32")
    assert {key: arguments[key] for key in expected} == expected
