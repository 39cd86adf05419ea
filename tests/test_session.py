"""Which simulation a launch belongs to, and the warnings that it accepts."""

import gc
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.allowances import Allowance
from ascendsim.errors import WARNINGS, Finding, Kind
from ascendsim.gc_tuning import rare_collections
from ascendsim.source import Called, Location


@asc.jit
def idle():
    asc.get_block_idx()


@asc.jit
def truncated(x):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(x)
    asc.data_copy(asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64), tensor, 9)


def launch_truncated(blocks=1):
    truncated[blocks](np.zeros(64, np.float32))


def in_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_a_worker_thread_launches_into_the_innermost_open_simulation():
    with ascendsim.simulate() as outer, ascendsim.simulate("Ascend950PR") as inner:
        in_a_thread(idle[1])
    assert (outer.launches, [x.soc for x in inner.launches]) == ([], ["Ascend950PR"])


def test_a_thread_has_to_choose_among_the_simulations_of_several():
    def launch_into(simulation):
        with simulation:
            idle[1]()

    def open_another():
        with ascendsim.simulate() as second:
            with pytest.raises(ascendsim.InputError, match="with sim:"):
                in_a_thread(idle[1])
            in_a_thread(lambda: launch_into(first))
        return second

    with ascendsim.simulate() as first:
        second = in_a_thread(open_another)
    assert (len(first.launches), len(second.launches)) == (1, 0)


def test_threads_leave_the_collector_as_they_found_it():
    before, entered, may_leave = gc.get_threshold(), threading.Event(), threading.Event()

    def outlast():
        with rare_collections():
            entered.set()
            may_leave.wait()

    later = threading.Thread(target=outlast)
    with rare_collections():
        later.start()
        entered.wait()
    may_leave.set()
    later.join()
    assert gc.get_threshold() == before


def test_an_allowed_warning_is_reported_and_fails_nothing():
    with ascendsim.simulate(strict=True, allow=["truncated_copy:test_session.py"]) as sim:
        launch_truncated()
    [finding] = sim.launches[0].findings
    assert "allowed warning: truncated_copy" in str(finding)
    assert sim.launches[0].to_dict()["findings"][0]["allowed"] is True
    with (
        pytest.raises(ascendsim.KernelError, match="strict"),
        ascendsim.simulate(strict=True, allow=["truncated_copy:other.py", "race"]),
    ):
        launch_truncated()


def test_a_kernel_with_an_allowed_warning_can_be_tuned():
    options = {"space": {"blocks": [1, 48]}, "jobs": 1, "cache": False}
    with pytest.raises(ascendsim.InputError, match="truncated_copy"):
        ascendsim.tune(launch_truncated, **options)
    tuning = ascendsim.tune(launch_truncated, allow=["truncated_copy"], **options)
    assert tuning.best.params == {"blocks": 1}
    assert "allowed warning" in tuning.best.warnings[0]


@pytest.mark.parametrize(
    ("text", "covers"),
    [
        ("race", True),
        ("overlap", False),
        ("race:tile.h", True),
        ("race:le.h", False),
        ("race:lib/tile.h:7", True),
        ("race:./lib/tile.h:8", False),
        ("race:main.cpp:30", True),
        ("race:/my/main.cpp:31", True),
    ],
)
def test_an_allowance_names_any_line_of_a_finding_or_a_call_to_it(text, covers):
    inner = Called.within(Location("/my/lib/tile.h", 7), [Location("/my/main.cpp", 30)])
    finding = Finding(Kind.RACE, "warning", "", (inner, Location("/my/main.cpp", 31)))
    assert Allowance.parse(text).covers(finding) == covers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("overlaps", "did you mean overlap?"),
        ("deadlock", "only a warning"),
        ("race:12", "KIND:FILE:LINE"),
        ("race:", "KIND:FILE:LINE"),
        (3, "KIND:FILE:LINE"),
    ],
)
def test_a_wrong_allowance_is_refused(text, expected):
    with pytest.raises(ascendsim.InputError, match=expected):
        ascendsim.simulate(allow=[text])


@given(st.sampled_from(WARNINGS), st.text("ab:9 中", max_size=5), st.integers(1, 9999))
def test_any_file_name_can_be_allowed(kind, name, line):
    finding = Finding(kind, "warning", "", (Location(f"/src/{name}.cpp", line),))
    assert Allowance.parse(f"{kind}:{name}.cpp:{line}").covers(finding)
    assert not Allowance.parse(f"{kind}:{name}.cpp:{line + 1}").covers(finding)


def test_the_launches_of_a_long_run_are_small_and_lose_nothing(monkeypatch):
    monkeypatch.setattr("ascendsim.session._UNPACKED_LAUNCHES", 1)
    with ascendsim.simulate(explain=False) as sim:
        launch_truncated(48), launch_truncated(48)
    whole, packed = sim.launches
    assert packed == whole == pickle.loads(pickle.dumps(packed))
    assert len(pickle.dumps(packed)) < len(pickle.dumps(whole)) / 4
    first, second = json.loads(sim.to_json())["launches"]
    assert first == second == whole.to_dict()
