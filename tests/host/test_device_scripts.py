"""Scripts and tests that were written for a device."""

import ctypes
import subprocess
import sys
import textwrap
from importlib import import_module

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from ascendsim.asc.lib import runtime
from ascendsim.host.device import as_device
from tests.api.system.test_scalar_side import list_table, second_of_list
from tests.support import gm, launch

KERNEL = """
import asc
from asc.runtime import config

@asc.jit
def copy(x, y, count):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    local = asc.LocalTensorAuto(x.dtype, 16)
    asc.data_copy(local, source, count)
    asc.data_copy(target, local, count)
"""
TESTS = """
import sys
import numpy as np
import asc.lib.runtime as rt

def test_truncated():
    config.set_platform(config.Backend.NPU, config.Platform.Ascend910B4)
    x, y = np.ones(16, np.float32), np.zeros(16, np.float32)
    copy[1](x, y, 12)
    assert y.sum() == 8

def test_chip():
    print("chip:", rt.current_platform(), "torch" in sys.modules)
"""


def python(folder, *args):
    command = [sys.executable, "-m", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def run_pytest(folder, source, *options):
    (folder / "test_it.py").write_text(source)
    return python(folder, "pytest", "-qs", "-p", "no:hypothesispytest", *options)


def test_a_warning_is_summed_up_and_fails_no_test(tmp_path):
    done = run_pytest(tmp_path, KERNEL + TESTS, "--ascendsim")
    assert done.returncode == 0, done.stdout
    assert "chip: Ascend910B1 False" in done.stdout
    assert "ascendsim: 1 launch, 2 findings" in done.stdout
    assert "test_it.py:11: warning: truncated_copy" in done.stdout


def test_two_test_files_may_have_one_name(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "test_it.py").write_text("def test_inner(): assert 'inner' in __file__")
    done = run_pytest(tmp_path, "def test_outer(): assert 'inner' not in __file__", "--ascendsim")
    assert "2 passed" in done.stdout


def test_the_strict_option_and_the_chip(tmp_path):
    options = "--ascendsim", "--ascendsim-strict", "--ascendsim-soc=ascend910b3"
    done = run_pytest(tmp_path, KERNEL + TESTS, *options)
    assert "1 failed, 1 passed" in done.stdout
    assert "chip: Ascend910B3" in done.stdout


def test_an_unknown_chip_is_a_usage_error(tmp_path):
    done = run_pytest(tmp_path, "", "--ascendsim", "--ascendsim-soc=Ascend1")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "Ascend1" in done.stderr
    assert "Traceback" not in done.stderr


def test_without_its_flag_the_plugin_imports_nothing(tmp_path):
    source = """
        import sys
        def test_inert():
            ours = {name for name in sys.modules if name.startswith("asc")}
            assert ours == {"ascendsim", "ascendsim.pytest_plugin"}
    """
    assert "1 passed" in run_pytest(tmp_path, textwrap.dedent(source)).stdout


def test_a_script_that_imports_torch_finds_the_npu(tmp_path):
    pytest.importorskip("torch")
    script = """
        import torch_npu, torch
        config.set_platform(config.Backend.NPU)
        x, y = torch.rand(16, device="npu:0"), torch.zeros(16).npu()
        copy[1, torch_npu.npu.current_stream()](x, y, 16)
        torch.npu.synchronize()
        print("equal:", torch.equal(x.cpu(), y.cpu()))
    """
    (tmp_path / "script.py").write_text(KERNEL + textwrap.dedent(script))
    done = python(tmp_path, "ascendsim", "run", "script.py")
    assert (done.returncode, "equal: True" in done.stdout) == (0, True), done.stderr


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    with as_device():
        yield module


def test_every_way_to_the_npu_copies_once(torch):
    npu = torch.device("npu", 0)
    moves = [
        lambda x: x.npu(),
        lambda x: x.to("npu"),
        lambda x: x.to("npu:0", torch.float32),
        lambda x: x.to(npu),
        lambda x: x.to(device=torch.device("npu:0"), non_blocking=True),
        lambda x: torch.as_tensor(x, device="npu"),
        lambda x: x.pin_memory().to(torch.npu.current_device()),
        lambda x: x.to(torch.ones(1, device=0)),
        lambda x: x.to(torch.ones(1).npu().device),
    ]
    for move in moves:
        host = torch.zeros(4)
        there = move(host)
        backs = there.cpu(), there.to(torch.device("cpu"))
        launch(lambda x: gm(x).set_value(0, 1.0), move(there[1:]))
        assert (there.sum(), host.sum(), sum(backs).sum(), there.to("cpu").sum()) == (1, 0, 0, 1)
    assert torch.nn.Linear(2, 2).npu()(torch.ones(2, device=npu)).is_npu


def test_every_function_keeps_the_side_of_its_arguments(torch):
    host, x = torch.ones(4), torch.ones(4).npu()
    layer = torch.nn.Linear(4, 2).npu()
    layer(x).sum().backward()
    there = [
        torch.cat([x, x]),
        torch.stack(tensors=(x, x)),
        *x.sort(),
        *x.split(2),
        2 * x,
        torch.tensor(2.0) * x,
        torch.where(host.sum() > 0, x, x),
        torch.zeros_like(x),
        host.type_as(x),
        x.detach().data,
        layer.weight,
        layer.weight.grad,
        *layer.state_dict().values(),
    ]
    here = [torch.zeros_like(x, device="cpu"), x.type_as(host), host.view_as(x), host.copy_(x)]
    assert all(y.is_npu and y.npu() is y and y.cpu().data_ptr() != y.data_ptr() for y in there)
    assert all(y.is_cpu and not y.is_npu and y.cpu() is y for y in here)
    assert not layer.cpu().weight.is_npu


def test_streams_and_events_have_their_usual_methods(torch):
    default, other = torch.npu.current_stream(), torch.npu.Stream(priority=-1)
    assert default == torch.npu.default_stream() == torch.npu.current_stream("npu:0") != other
    with torch.npu.stream(other):
        assert torch.npu.current_stream() == other
        other.wait_stream(default)
    assert torch.npu.current_stream() == default
    event = torch.npu.Event(enable_timing=True, interprocess=False)
    with pytest.raises(ascendsim.InputError, match="have been recorded"):
        event.elapsed_time(event)
    assert other.record_event(event) is event
    assert (other.query(), event.query(), event.elapsed_time(other.record_event())) == (1, 1, 0)
    assert torch.ones(1, device=other.device).is_npu


def test_events_measure_simulated_time(torch):
    with ascendsim.simulate("Ascend910B3") as sim, torch.npu.stream(torch.npu.Stream()):
        start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
        start.record()
        asc.jit(lambda: None)[1]()
        end.record()
        assert torch.npu.get_device_name(0) == "Ascend910B3"
        assert torch.npu.get_device_properties(0).cube_core_num == 20
        assert runtime.current_tick() == sim.launches[0].cycles
    assert start.elapsed_time(end) == sim.launches[0].time_us / 1000


def test_a_kernel_reaches_a_tensor_whose_address_the_script_took(torch):
    a, b = torch.full((4,), 7, dtype=torch.int32).npu(), torch.arange(6, dtype=torch.int32).npu()
    out = np.zeros(7, np.int32)
    launch(second_of_list, list_table(a.data_ptr(), b.data_ptr()), out)
    assert list(out[5:]) == [5, 7]


def test_the_operators_of_torch_npu_are_refused_by_name(torch):
    with pytest.raises(ascendsim.KernelError, match=r"torch_npu\.npu_rms_norm"):
        import_module("torch_npu").npu_rms_norm(torch.ones(2))


def test_everything_is_undone():
    torch, finders = pytest.importorskip("torch"), list(sys.meta_path)
    with as_device():
        assert import_module("torch_npu").npu.is_available()
    assert sys.meta_path == finders
    assert not {"asc", "torch_npu", "torch_npu.npu", "torch.npu"} & sys.modules.keys()
    assert not hasattr(torch, "npu")
    assert not hasattr(torch.Tensor, "npu")
    with pytest.raises(RuntimeError):
        torch.ones(1, device="npu")


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("asc.language.core.enums", "RoundMode"),
        ("asc.language.core.types", "DataCopyParams"),
        ("asc.language.core.tensor", "LocalTensorAuto"),
        ("asc.language.core.constexpr", "ConstExpr"),
        ("asc.language.basic.data_copy", "data_copy_pad"),
        ("asc.language.fwk.tpipe", "TQueBind"),
    ],
)
def test_pyascs_own_import_paths(module, name):
    with as_device():
        assert getattr(import_module(module), name) is getattr(asc, name)


def test_the_runtime_describes_the_chip():
    with ascendsim.simulate():
        runtime.set_soc_version(asc.runtime.config.Platform.Ascend910B4)
        assert runtime.get_soc_version().value == "Ascend910B4"
        asked = runtime.DeviceInfoType.INFO_TYPE_CORE_NUM
        assert [runtime.device_info(kind, asked) for kind in runtime.DeviceModuleType] == [20, 40]


def test_raw_device_memory():
    back = ctypes.create_string_buffer(8)
    handle = runtime.copy_data_to_device(b"abcd", 4)
    runtime.copy_data_from_device(back, handle, 4)
    assert back.value == b"abcd"
    with pytest.raises(ascendsim.InputError, match="not memory from malloc"):
        runtime.copy_data_from_device(back, handle, 5)
    runtime.free(handle)
    with pytest.raises(ascendsim.InputError, match="already been freed"):
        runtime.free(handle)
