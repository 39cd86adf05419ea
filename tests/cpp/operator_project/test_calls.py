"""Both forms of project: clip_rows registers its functions, and accumulate's OpDef names them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ascendsim
from ascendsim.cli import main
from tests.cpp.support import text_at

CLIP_ROWS = Path(__file__).parents[3] / "kernels/cpp/clip_rows"
ACCUMULATE = Path(__file__).parent / "accumulate"


@pytest.fixture(scope="module")
def clip():
    return ascendsim.load_operator(CLIP_ROWS)


@pytest.fixture(scope="module")
def accumulate():
    return ascendsim.load_operator(ACCUMULATE)


def halves(*shape):
    return np.random.default_rng(0).integers(-8, 8, shape).astype(np.float16) / 4


def command(*words):
    return CliRunner().invoke(main, ["op", *map(str, words)])


@pytest.mark.parametrize(("shape", "blocks"), [((5, 33), 5), ((100, 7), 34), ((2, 1, 5000), 2)])
def test_the_tiling_function_decides_the_launch(clip, shape, blocks):
    x = halves(*shape)
    with ascendsim.simulate("Ascend910B1", strict=True) as sim:
        y = clip(x=x, limit=0.5)
    np.testing.assert_array_equal(y, np.clip(x, -0.5, 0.5), strict=True)
    assert [(each.kernel, each.blocks) for each in sim.launches] == [("ClipRows", blocks)]


def test_an_attribute_has_its_default_and_a_given_output_is_written(clip):
    x, y = halves(3, 40), np.zeros((3, 40), np.float16)
    assert clip(x=x, y=y) is y
    np.testing.assert_array_equal(y, np.clip(x, -1, 1))


def test_torch_tensors_give_a_torch_tensor(clip):
    torch = pytest.importorskip("torch")
    x = torch.from_numpy(halves(40, 3)).t()
    assert torch.equal(clip(x=x, limit=0.25), x.clamp(-0.25, 0.25))


def test_a_timing_only_run_takes_the_same_time(clip):
    with ascendsim.simulate() as full:
        clip(x=halves(4, 6000))
    with ascendsim.simulate(timing_only=True) as timed:
        y = pickle.loads(pickle.dumps(clip))(x=ascendsim.placeholder((4, 6000)))
    assert y.shape == (4, 6000)
    assert timed.launches[0].cycles == full.launches[0].cycles


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "ClipRows needs the input x"),
        ({"x": np.zeros(4, np.int32)}, "takes x as float16, float32; not int32"),
        ({"x": [1, 2]}, "x is an array or a tensor, not list"),
        ({"x": halves(4), "limt": 1}, "did you mean limit"),
        ({"x": halves(4), "limit": "high"}, "limit is a number; not 'high'"),
        ({"x": halves(4), "y": np.zeros(4, np.float32)}, r"not \(float16, float32\)"),
        ({"x": halves(4), "limit": -2}, r"tiling.cpp:\d+: limit must not be negative, but is -2"),
    ],
)
def test_bad_input_is_explained(clip, arguments, message):
    with pytest.raises(ascendsim.InputError, match=message):
        clip(**arguments)


def test_a_chip_that_the_definition_leaves_out_is_refused(clip):
    with (
        ascendsim.simulate("Ascend310P3"),
        pytest.raises(ascendsim.InputError, match=r'no AddConfig\("ascend310p"\)'),
    ):
        clip(x=halves(4))


@pytest.mark.parametrize("bias", [None, np.full(32, 3, np.float16)])
def test_optional_dynamic_and_in_place_tensors(accumulate, bias):
    total, *terms = halves(4, 32)
    old = total.copy()
    with ascendsim.simulate(strict=True):
        result, before = accumulate(total=total, bias=bias, terms=terms)
    assert result is total
    added = 2 * terms[0] + 4 * terms[1] + terms[2] + (0 if bias is None else bias)
    np.testing.assert_array_equal(total, old + added)
    # The OpDef allows float32 too, so this type is the one that was inferred.
    np.testing.assert_array_equal(before, old[None], strict=True)


def test_a_key_that_has_no_kernel_is_refused(accumulate):
    with pytest.raises(ascendsim.InputError, match=r"key 513 \(T=1, room=512\), which no"):
        accumulate(total=halves(128), terms=[halves(128)])


def test_a_tiling_function_that_fails_in_silence(accumulate):
    with pytest.raises(ascendsim.InputError, match="failed, and logged no error"):
        accumulate(total=halves(16), terms=[halves(16)], mode="silent")


@pytest.mark.parametrize(
    ("mode", "message"), [("crash", "bad pointer"), ("missing", "calls `DefinedNowhere`")]
)
def test_a_fault_in_host_code_is_a_finding_on_its_line(accumulate, mode, message):
    with pytest.raises(ascendsim.KernelError, match=message) as raised:
        accumulate(total=halves(16), terms=[halves(16)], mode=mode)
    assert f'mode == "{mode}"' in text_at(raised.value.finding.locations[0])


def test_json_is_the_real_library_or_refused_unless_it_is_empty(accumulate):
    with pytest.raises((ascendsim.KernelError, ascendsim.InputError), match=r"nlohmann|logged no"):
        accumulate(total=halves(16), terms=[halves(16)], mode="json")


def test_the_command_runs_from_shapes_alone(tmp_path):
    terms = ["--input", "terms=fp16:16"] * 2
    report = tmp_path / "report.json"
    result = command(
        ACCUMULATE, "--input", "total=half:16:1", *terms, "--attr", "weights=1,2", "--json", report
    )
    assert result.exit_code == 0, result.output
    [launch] = json.loads(report.read_text())["launches"]
    assert (launch["kernel"], launch["findings"]) == ("Accumulate", [])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs the input x"),
        (["--input", "x"], "NAME=VALUE"),
        (["--input", "z=half:4"], "has no input z; it has x"),
        (["--input", "x=half:4", "--input", "x=half:4"], "given twice"),
        (["--input", "x=half:4", "--attr", "limit=-1"], "limit must not be negative"),
    ],
)
def test_the_command_exits_with_2_for_bad_input(words, message):
    result = command(CLIP_ROWS, *words)
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_the_command_reports_a_crash_of_host_code():
    inputs = ["--input", "total=half:16", "--input", "terms=half:16"]
    result = command(ACCUMULATE, *inputs, "--attr", "mode=crash")
    assert (result.exit_code, "accumulate.cpp:" in result.output) == (1, True)
