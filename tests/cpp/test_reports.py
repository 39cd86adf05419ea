"""What a C++ kernel's user reads: findings, stalls and advice in C++, on lines of their own."""

import io
import json
import pickle

import numpy as np
import pytest

import ascendsim
from ascendsim.report.model import site_of
from ascendsim.source import callers_of
from ascendsim.views.html import page
from ascendsim.views.terminal import print_launches
from ascendsim.views.text import make_console
from ascendsim.views.trace import chrome_trace
from tests.cpp.support import HERE, launch, refusal, text_at
from tests.support import kinds

kernels = ascendsim.load(HERE / "reports.cpp")
SECOND_FETCH = "tiles::Fetch(right, Gm(src_stride), n, wait);"


def floats(count=64):
    return np.arange(1, count + 1, dtype=np.float32)


def printed(report):
    print_launches([report], make_console(text := io.StringIO()))
    return text.getvalue()


@pytest.fixture(scope="module")
def stalling():
    x, z = floats(15360), floats(15360)
    return launch(kernels.sum, x, z, x.size, True, explain=True, timeline=True)


def test_a_race_in_a_library_is_told_in_cpp_with_the_calls_that_led_to_it():
    report = launch(kernels.sum, floats(), floats(), 64, False)
    [race] = report.findings
    assert "Add (V) reads what DataCopy (MTE2, tiles.h:10) may still be writing" in race.message
    assert "SetFlag<HardEvent::MTE2_V> and WaitFlag<HardEvent::MTE2_V>" in race.message
    chain = ["Mover<T>{}(to, from, n);", SECOND_FETCH]
    assert [text_at(each) for each in callers_of(race.locations[1])] == chain
    own, library = report.to_dict()["findings"][0]["locations"]
    assert "callers" not in own
    assert [text_at((each["file"], each["line"])) for each in library["callers"]] == chain
    assert f"reports.cpp:21: {SECOND_FETCH}" in printed(report)
    assert "reports.cpp:21" in page([[report]])
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_a_tensor_keeps_its_name_though_the_api_has_one_like_it():
    [bounds] = launch(kernels.sum, floats(8), floats(), 64, True).findings
    assert bounds.message.startswith("DataCopy reads bytes 0 to 255 of src_stride,")


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        (0, "DeQue on an empty queue: an EnQue is missing"),
        (1, "Cast writes UB at byte 2, which is not a multiple of 32. Offset a half tensor"),
        (2, "blockCount"),
        (3, "this DataCopy needs a cube core"),
        (3, "KERNEL_TYPE_MIX_AIC_1_2 (__mix__(1, 2))"),
        (4, "V of aiv0 waits for HardEvent::MTE2_V id 3"),
    ],
)
def test_an_error_is_told_in_cpp(how, expected):
    error = refusal(kernels.misuses, floats(), how)
    assert expected in error.message
    assert f"how == {how}" in text_at(error.locations[0])


def test_a_library_line_that_stalls_is_charged_to_the_call_that_stalls_most(stalling):
    """Both fetches wait on one line of the library. The second copies far more."""
    [wait] = [x for x in stalling.lines if x["pipe"] == "V" and "flag_wait" in x["stalls"]]
    assert text_at(site_of(wait)) == "AscendC::WaitFlag<event>(EVENT_ID0);"
    assert text_at(wait["callers"][-1]) == SECOND_FETCH
    copies = [x for x in stalling.critical_path["lines"] if x["pipe"] == "MTE2"]
    assert {text_at(each["callers"][-1]) for each in copies} == {SECOND_FETCH}
    assert " from reports.cpp:21" in printed(stalling)


def test_advice_and_the_buffer_map_name_the_kernels_own_tensors(stalling):
    [advice] = [each["change"] for each in stalling.advice if each["kind"] == "bank_conflict"]
    assert "the operands of Add on line 23" in advice
    assert "`left`" in advice or "`right`" in advice
    html = page([[stalling]])
    assert all(f"<code>{name}</code>" in html for name in ("left", "right", "total"))


def test_the_trace_has_cpp_names_and_each_instructions_own_callers(stalling):
    events = json.loads(chrome_trace([stalling])[0])["traceEvents"]
    assert {"DataCopy", "Duplicate", "Add"} <= {each["name"] for each in events}
    loads = [x["args"] for x in events if (x["name"], x["tid"]) == ("DataCopy", "MTE2")]
    assert [each["code"].rpartition(":")[2] for each in loads] == ["20", "21"]


@pytest.mark.parametrize("make", [floats, lambda count: ascendsim.placeholder(count, "float32")])
def test_timing_only_reads_tiling_data_and_lets_other_values_pass_as_data(make):
    tiling, x = np.int32([3, 16]).tobytes(), make(48)
    timed = launch(kernels.normalise, x, np.zeros(3, np.int32), tiling, timing_only=True)
    computed = launch(kernels.normalise, y := floats(48), np.zeros(3, np.int32), tiling)
    assert y[::16].tolist() == [1, 1, 1]
    assert timed.to_dict() == computed.to_dict()


def test_timing_only_refuses_a_size_that_an_earlier_launch_should_have_computed():
    counts = np.int32([16, 0])
    with ascendsim.simulate(timing_only=True):
        kernels.count[1](counts)
        kernels.fill[1](counts, 0)
        with pytest.raises(ascendsim.KernelError, match="timing-only mode does not compute"):
            kernels.fill[1](counts[1:], 0)


@pytest.mark.parametrize("how", [0, 1, 6])
def test_timing_only_refuses_a_branch_an_address_or_a_size_from_data(how):
    error = refusal(kernels.reads, floats(), 0, how, timing_only=True)
    assert "timing-only mode does not compute" in error.message
    assert f"how == {how}" in text_at(error.locations[0])


@pytest.mark.parametrize("index", [7, 8])
@pytest.mark.parametrize(("how", "matters"), [(0, 1), (2, 1), (3, 1), (4, 0), (5, 0)])
def test_an_uninitialised_scalar_matters_if_it_steers_or_reaches_gm(how, matters, index):
    report = launch(kernels.reads, floats(), index, how)
    assert kinds(report) == ["uninitialised"] * (matters and index == 8)
    for finding in report.findings:
        assert "bytes 32 to 35 of UB, which nothing had written when GetValue" in finding.message
        assert f"how == {how}" in text_at(finding.locations[-1])


@pytest.mark.parametrize(("how", "waits"), [(0, True), (1, True), (2, False), (3, True)])
def test_a_loop_that_polls_a_word_orders_the_cores(how, waits):
    report = launch(kernels.polls, floats(), np.zeros(16, np.int32), how, blocks=2)
    assert set(kinds(report)) == (set() if waits else {"race"})
