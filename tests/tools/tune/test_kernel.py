import json
import subprocess
import sys
import threading
from importlib import import_module, reload

import numpy as np
import pytest

import ascendsim
from ascendsim import InputError, asc
from ascendsim.kernels.add import add

LENGTH = 1 << 15
X, Y = np.random.default_rng(0).integers(-9, 9, (2, LENGTH)).astype(np.float16)


def launch_add(blocks=4, chunk=4096, length=LENGTH):
    z = np.zeros_like(X)
    add[blocks](X, Y, z, length, chunk)
    return z


def tune(*args, **keywords):
    return ascendsim.tune(*args, **{"jobs": 1} | keywords)


@asc.jit(auto_sync=False)
def copy(x: asc.GlobalAddress, y: asc.GlobalAddress, waits: asc.ConstExpr[bool]):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    staged = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 256)
    asc.data_copy(staged, x_gm, 256)
    if waits:
        asc.set_flag(asc.HardEvent.MTE2_MTE3, 0)
        asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)
    asc.data_copy(y_gm, staged, 256)


def test_choices_are_ranked_by_their_simulated_times():
    tuning = tune(launch_add, {"blocks": [1, 4], "chunk": [1024, 4096, 65536]}, soc="Ascend910B4")
    times = []
    for trial in tuning.candidates:
        with ascendsim.simulate("Ascend910B4") as sim:
            launch_add(**trial.params)
        times.append(sim.launches[0].time_us)
    assert [trial.time_us for trial in tuning.candidates] == times == sorted(times)
    assert tuning.best.params == {"blocks": 4, "chunk": 4096}
    assert [(x.params["chunk"], x.kind) for x in tuning.rejected] == [(65536, "capacity")] * 2
    np.testing.assert_array_equal(tuning.output, X + Y)
    assert json.loads(tuning.to_json())["candidates"][0]["time_us"] == times[0]


@pytest.mark.parametrize("timing_only", [False, True])
def test_a_race_is_set_aside_although_it_is_faster(timing_only):
    def launch(waits):
        copy[1](X[:256], np.zeros(256, np.float16), waits)

    tuning = tune(launch, {"waits": [False, True]}, timing_only=timing_only)
    assert [trial.params for trial in tuning.candidates] == [{"waits": True}]
    assert tuning.rejected[0].kind == "race"
    assert "test_kernel.py" in tuning.rejected[0].reason


@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize(
    "check",
    [None, lambda z: z == X + Y, lambda z: np.testing.assert_array_equal(z, X + Y)],
    ids=["against the first", "returns", "raises"],
)
def test_a_choice_that_skips_work_does_not_win(check, timing_only):
    space = {"length": [LENGTH, LENGTH // 4]}
    tuning = tune(launch_add, space, check=check, timing_only=timing_only)
    assert tuning.best.params == {"length": LENGTH}
    assert [(x.params, x.kind) for x in tuning.rejected] == [({"length": LENGTH // 4}, "values")]


def test_the_launches_of_a_choice_add_up_and_an_exception_sets_it_aside():
    def launch(times):
        for _ in range(2 // times):
            launch_add()

    tuning = tune(launch, [{"times": x} for x in (1, 2, 0, 3)])
    assert tuning.candidates[1].cycles == 2 * tuning.best.cycles
    assert "ZeroDivisionError" in tuning.rejected[0].reason
    assert tuning.rejected[1].reason == "no kernel was launched"


def test_every_choice_starts_from_the_same_data():
    total = X.copy()

    def launch(chunk):
        add[1](total, Y, total, LENGTH, chunk)
        return total

    assert not tune(launch, {"chunk": [4096, 8192]}, check=lambda z: z == X + Y).rejected
    np.testing.assert_array_equal(total, X)


def test_what_cannot_be_pickled_is_tuned_in_this_process():
    lock = threading.Lock()

    def launch(chunk):
        with lock:
            return launch_add(chunk=chunk)

    tuning = tune(launch, {"chunk": [1024, 4096]}, jobs=2)
    assert tuning.best.params == {"chunk": 4096}
    assert "cannot be pickled" in tuning.notes[0]


def test_a_budget_leaves_choices_untried():
    assert tune(launch_add, {"chunk": [1024, 2048, 4096]}, budget=0).untried == 2


@pytest.mark.parametrize(
    ("launch", "space", "message"),
    [
        (add, {"chunk": [16]}, "plain function"),
        (launch_add, {"chunk": 16}, "list of values"),
        (launch_add, {"chunk": []}, "empty"),
        (launch_add, [16], "list of dicts"),
        (launch_add, {"chunks": [16]}, "unexpected keyword argument 'chunks'"),
        (launch_add, {"chunk": [65536]}, "none of the 1 choices(.|\n)*capacity"),
    ],
)
def test_bad_input_is_named(launch, space, message):
    with pytest.raises(InputError, match=message):
        tune(launch, space)


SCRIPT = """
import asc
import numpy as np

import ascendsim
from sizes import ELEMENTS

class Shape:
    dtype = np.float32

@asc.jit
def fill(z: asc.GlobalAddress, elements: asc.ConstExpr[int], chunk: asc.ConstExpr[int]):
    z_gm = asc.GlobalTensor()
    z_gm.set_global_buffer(z)
    ones = asc.LocalTensor(z.dtype, asc.TPosition.VECOUT, 0, chunk)
    asc.duplicate(ones, 1.0, chunk)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for start in range(0, elements, chunk):
        asc.data_copy(z_gm[start:], ones, chunk)

def launch(chunk):
    import sizes

    z = np.zeros(ELEMENTS, Shape.dtype)
    fill[1](z, ELEMENTS, chunk * sizes.SCALE)
    assert z.all()

tuning = ascendsim.tune(launch, {"chunk": [8, 64]}, jobs=2)
with ascendsim.simulate() as sim:
    launch(**tuning.best.params)
print("result", tuning.cached, tuning.best.cycles == sim.launches[0].cycles, len(tuning.candidates))
"""


def test_a_script_needs_no_guard_and_is_never_served_stale_times(tmp_path):
    def result(scale):
        (tmp_path / "sizes.py").write_text(f"ELEMENTS, SCALE = 4096, {scale}\n")
        command = [sys.executable, "-m", "ascendsim", "run", str(tmp_path / "script.py")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return [line for line in done.stdout.splitlines() if line.startswith("result")]

    (tmp_path / "script.py").write_text(SCRIPT)
    assert result(1) == ["result 0 True 2"]
    assert result(1) == ["result 2 True 2"]
    assert result(16) == ["result 0 True 2"]


def test_a_module_that_was_edited_after_its_import_gives_no_stale_times(tmp_path, monkeypatch):
    module = tmp_path / "edited_launch.py"
    source = (
        "from tests.tools.tune.test_kernel import launch_add\ndef launch(): launch_add(blocks={})\n"
    )
    module.write_text(source.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    loaded = import_module("edited_launch")
    on_one_block = tune(loaded.launch, [{}]).best.cycles

    module.write_text(source.format(4))
    assert tune(loaded.launch, [{}]).best.cycles == on_one_block  # as this process still has it
    with pytest.raises(InputError, match="another version of the module edited_launch"):
        tune(loaded.launch, [{}], jobs=2, cache=False)
    assert tune(reload(loaded).launch, [{}]).best.cycles < on_one_block
