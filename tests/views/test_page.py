"""What the page says, where no browser is needed to see it."""

import re
from dataclasses import replace

import numpy as np
import pytest

import ascendsim
from ascendsim.errors import Finding, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.kernels import ub_stalls
from ascendsim.views import html
from ascendsim.views.packed_timeline import pack
from ascendsim.views.selection import Wish
from tests.explain.support import streamed, timed
from tests.views.support import invoke


@pytest.fixture(scope="module")
def launch():
    return streamed(length=1 << 14, blocks=1)


def test_thousands_of_launches_are_all_listed_and_the_failed_one_comes_first(launch, monkeypatch):
    monkeypatch.setattr(html, "_ROOM_BYTES", 800_000)
    error = Finding(Kind.CAPACITY, "error", "too big", ())
    launches = [replace(launch, cycles=launch.cycles + n % 500, time_us=None) for n in range(1500)]
    stopped = ascendsim.Launch("late", launch.soc, 1, findings=[error])
    page = html.Page([[*launches, *launches[-1:] * 1000, stopped]], Wish())
    text = page.text()
    assert len(text) < 900_000
    assert len(re.findall('<tr id="row-', text)) == 1501
    assert re.search(r"<td>1500.2500<", text)
    assert re.search(r'id="row-2501" data-section="2501" class="error"', text)
    assert text.index("too big") < text.index("2,501 launches")
    total = sum(each.cycles for each in launches) + 1000 * launches[-1].cycles
    assert f'data-total="all">{total:,} cycles' in text
    assert re.findall(r'data-number="(\d+)"', text)[:3] == ["2501", "1", "500"]
    assert "of 501 different launches" in page.notes[-1]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("x = 1\n{}['k']", ["k.py failed before any launch", "k.py:2", "KeyError"]),
        ("import sys\nsys.exit(3)", ["k.py failed before any launch", "k.py:2", "exited with 3"]),
        ("x = (", ["k.py failed before any launch", "SyntaxError", "line 1"]),
    ],
)
def test_a_script_that_fails_before_a_launch_says_so(folder, script, expected):
    (folder / "k.py").write_text(script)
    invoke("run k.py --html p.html", status=1)
    assert [x for x in expected if x not in (folder / "p.html").read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("window", ["100:200", "0:0.1"])
def test_a_window_that_selects_nothing_says_so(folder, window):
    result = invoke(f"estimate add --shape 4000 --html p --trace t --trace-window {window}")
    message = "--trace-window selects nothing: the cores run from"
    assert result.stderr.count(message) == 2
    assert message in (folder / "p").read_text(encoding="utf-8")


def test_cores_that_only_another_launch_has(launch):
    page = html.Page([[launch, streamed(blocks=2)]], Wish(cores=("aiv1",)))
    assert page.notes == ["stream: --trace-cores selects nothing: this launch runs on aiv0."]


def test_a_timeline_too_big_for_its_room_is_cut_and_says_so():
    launch = streamed(length=1 << 20, blocks=8)
    whole = pack(launch, Wish(), 10**7)
    cut = pack(launch, Wish(), len(whole.data) // 2)
    assert (whole.note, len(cut.data) <= len(whole.data) // 2) == ("", True)
    assert "of 8 cores" in cut.note


def test_a_buffer_has_the_name_that_advice_gives_it():
    """Both inputs are loaded by a helper, whose parameter is `local`."""
    x = np.zeros(ub_stalls.LENGTH, np.float32)
    text = html.page([[timed(ub_stalls.bank_conflict, x, x.copy(), x.copy(), False)]])
    assert re.findall(r"<td><code>(\w+)</code> <span", text) == ["x_ub", "y_ub", "z_ub"]


def test_the_two_shares_of_the_launch_are_told_apart():
    launch = streamed(
        length=8192 * 4, blocks=3, buffers=1
    )  # the first core has two tiles, and ends last
    own, last = launch.critical_path["launch_cycles"], launch.launch_cycles
    assert own < last
    expected = f"until aiv0 starts; the last core starts at {last / launch.cycles:.0%}"
    assert expected in html.page([[launch]])


def test_an_mmad_that_the_unit_flag_splits_is_one_instruction():
    launch = ascendsim.estimate("matmul", m=256, n=512, k=256, block_dim=1, explain=True)
    lane = launch.timeline.cores[0].lanes[Pipe.M]
    pieces = {}
    for span in (each for each in lane.spans() if not each.cause):
        pieces.setdefault(lane.whole(span.place), []).append(span)
    [mmad] = {lane.steps[each[0].place].instruction.padded_macs for each in pieces.values()}
    assert len(pieces) == 256 * 512 * 256 // mmad
    assert max(map(len, pieces.values())) > 1
