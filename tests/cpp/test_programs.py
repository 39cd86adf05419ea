"""Whole programs through `ascendsim run`, and the builds behind them."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim.cpp.cmake_project import PACKAGE
from ascendsim.cpp.toolchain import compiler, store
from ascendsim.kernels.add import add
from tests.cpp.support import HERE, launch, text_at

ADD = Path(__file__).parents[2] / "kernels" / "cpp" / "add.asc"
KERNEL = """#include "kernel_operator.h"
#include "value.h"
extern "C" __global__ __aicore__ void store(GM_ADDR out, int32_t more) {
    *reinterpret_cast<__gm__ int32_t*>(out) = VALUE + EXTRA + more;
}
"""
MAIN = """#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>
#include "aclrtlaunch_store.h"
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void store(GM_ADDR out, int32_t more);
struct Last { ~Last() { std::printf("end\\n"); } } last;
int main(int argc, char** argv) {
    std::string how = argc > 1 ? argv[1] : "";
    int32_t *device, value = 0;
    aclrtMalloc((void**)&device, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    ACLRT_LAUNCH_KERNEL(store)(1, nullptr, device, 1);
    aclrtMemcpy(&value, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    auto* shared = (uint8_t*)AscendC::GmAlloc(4);
    ICPU_RUN_KF(store, 1, shared, 2);
    std::printf("%d %d\\n", value, *(int32_t*)shared);
    std::vector<int> large(1 << 16);
    char* volatile small = (char*)malloc(8);
    if (how == "device") return *(volatile int32_t*)device;
    if (how == "past") for (volatile int* each = large.data();; ++each) *each = 1;
    if (how == "scribble") for (int i = 0; i < 4096; ++i) ((volatile char*)small)[i] = 1;
    if (how == "twice") { free(small); free(small); }
    if (how == "throw") throw std::runtime_error("no luck");
    if (how == "divide") return 100 / (argc - 2);
    if (how == "copy") aclrtMemcpy(device, 8, large.data(), 8, ACL_MEMCPY_HOST_TO_DEVICE);
    if (how == "exit") exit(4);
    while (how[0] == 'l') value = value + 1;
    return how == "a.cpp" ? 3 : 0;
}
"""


def run(*args, cwd=None):
    command = [sys.executable, "-m", "ascendsim", "run", *map(str, args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")


def launches(done):
    return json.loads(done.stdout)["launches"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Saved as on a Chinese Windows, in a folder whose name has a space."""
    folder = tmp_path_factory.mktemp("cpp") / "我的 project"
    (folder / "inc").mkdir(parents=True)
    (folder / "inc" / "value.h").write_text("#define VALUE 40\n")
    for name, text in (("kernel.asc", KERNEL), ("main.cpp", MAIN)):
        (folder / name).write_bytes(
            f"{text}// 注释 k<<<1>>>()\n".replace("\n", "\r\n").encode("gbk")
        )
    return folder


def run_project(project, *args):
    return run(
        "kernel.asc", "main.cpp", "-I", "inc", "-DEXTRA=100", "--json", "-", *args, cwd=project
    )


def test_a_program_of_two_files_launches_through_a_stub_and_as_on_a_cpu(project):
    done = run_project(project)
    assert (done.returncode, done.stderr.split()[-3:]) == (0, ["141", "142", "end"])
    assert [each["kernel"] for each in launches(done)] == ["store", "store"]


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("device", "only through aclrtMemcpy"),
        ("past", "segmentation fault"),
        ("twice", "aborted"),
        ("throw", "aborted"),
        ("divide", "divided an integer by zero"),
        ("copy", "bytes 0 to 8 of `device` are asked for, but it has 4"),
        ("loop", "has not ended"),
    ],
)
def test_a_failure_of_the_host_is_a_finding_after_the_earlier_launches(project, how, expected):
    done = run_project(project, "--max-instructions", 10_000, "--", how)
    first, second, [finding] = (each["findings"] for each in launches(done))
    assert (done.returncode, first, second) == (1, [], [])
    assert expected in finding["message"]
    assert (
        f'"{how}"' in (line := text_at(list(finding["locations"][0].values()))) or "while" in line
    )


@pytest.mark.parametrize(("how", "status"), [("exit", 4), ("a.cpp", 3), ("scribble", 0)])
def test_a_status_other_than_0_is_a_failure(project, how, status):
    done = run_project(project, "--", how)
    assert (done.returncode, len(launches(done))) == (bool(status), 2)
    assert (f"the program exited with {status}" in done.stderr) == bool(status)


def test_the_rarer_runtime_calls_answer_for_the_simulated_chip():
    done = run(HERE / "runtime_calls.cpp", "--json", "-")
    [report] = launches(done)
    assert (done.returncode, report["findings"]) == (0, [])
    assert float(done.stderr.split()[-1]) == pytest.approx(report["time_us"], abs=1e-3)


def test_a_compile_error_is_on_the_users_line_without_our_headers(tmp_path):
    source = tmp_path / "bad.asc"
    source.write_text(
        '#include "kernel_operator.h"\n'
        "__global__ void k(AscendC::LocalTensor<half> x, AscendC::LocalTensor<float> y) {\n"
        "    x.SetValue(0, y);\n"
        "    AscendC::DataCopy(x);\n"
        "}\n"
    )
    done = run(source, "--json", "-")
    [finding] = launches(done)[0]["findings"]
    assert done.returncode == 1
    assert "does not compile" in finding["message"]
    assert "x.SetValue(0, y);" in finding["message"]
    assert "no matching function for call to 'DataCopy'" in finding["message"]
    assert finding["locations"][0]["file"] == str(source)
    assert ".h" not in finding["message"]


def test_a_missing_file_is_named_by_what_it_defines(project):
    done = run("main.cpp", cwd=project)
    assert done.returncode == 1
    assert "`store` is used, but no file defines it" in " ".join(done.stdout.split())


def test_an_edited_header_is_noticed_even_if_a_macro_names_it(tmp_path):
    source, out = tmp_path / "k.cpp", np.zeros(1, np.int32)
    source.write_text(KERNEL.replace('"value.h"', "HEADER"))
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        launch(ascendsim.load(source, defines={"EXTRA": 10, "HEADER": '"value.h"'}).store, out, 0)
        assert out[0] == 10 + value


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_an_unchanged_cmake_project_runs_on_the_architecture_that_it_names(project, tmp_path):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\n"
        "find_package(ASC REQUIRED)\n"
        "project(demo LANGUAGES ASC CXX)\n"
        "add_library(kernels STATIC kernel.asc)\n"
        "target_include_directories(kernels PRIVATE inc)\n"
        'math(EXPR EXTRA "2 * 100")\n'
        "target_compile_definitions(kernels PRIVATE EXTRA=${EXTRA})\n"
        "target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-3510>)\n"
        "add_executable(demo main.cpp)\n"
        "target_link_libraries(demo PRIVATE kernels tiling_api m)\n"
    )
    folder = subprocess.check_output([sys.executable, "-m", "ascendsim", "c++", "--cmake-dir"])
    for command in (["cmake", f"-DASC_DIR={os.fsdecode(folder).strip()}", project], ["make"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    done = run("./demo", "--json", "-", cwd=tmp_path)
    assert "241 242" in done.stderr.splitlines()
    assert launches(done)[0]["soc"] == "Ascend950PR"


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_an_older_project_takes_our_folder_for_cann_and_gets_the_users_workspace(tmp_path):
    files = {
        "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
            project(older CXX)
            include($ENV{ASCEND_TOOLKIT_HOME}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
            ascendc_library(kernels SHARED mark.cpp)
            ascendc_compile_definitions(kernels PRIVATE -DHAVE_WORKSPACE HAVE_TILING)
            add_executable(demo main.cpp)
            target_link_libraries(demo PRIVATE host_intf_pub kernels)
            install(TARGETS demo)""",
        "mark.cpp": """#include "kernel_operator.h"
            extern "C" __global__ __aicore__ void mark(GM_ADDR workspace, GM_ADDR tiling) {
                *workspace = 7;
                *GetSysWorkSpacePtr() = 9;
            }""",
        "main.cpp": """#include <cstdio>
            #include "aclrtlaunch_mark.h"
            int main() {
                char *workspace, system = 0, user = 0;
                aclrtMalloc((void**)&workspace, 17 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
                aclrtlaunch_mark(1, nullptr, workspace, nullptr);
                aclrtMemcpy(&system, 1, workspace, 1, ACL_MEMCPY_DEVICE_TO_HOST);
                aclrtMemcpy(&user, 1, workspace + (16 << 20), 1, ACL_MEMCPY_DEVICE_TO_HOST);
                std::printf("%d %d\\n", system, user);
            }""",
        "run.sh": """set -e
            source "$1/bin/setenv.bash"
            cmake -B build -DSOC_VERSION=ascend910b3 -DCMAKE_INSTALL_PREFIX=out
            cmake --build build
            cmake --install build""",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["bash", "run.sh", PACKAGE], cwd=tmp_path, check=True, capture_output=True)
    done = run("out/bin/demo", "--json", "-", cwd=tmp_path)
    assert "9 7" in done.stderr.splitlines()
    assert launches(done)[0]["soc"] == "Ascend910B3"


def test_a_kernel_and_its_pyasc_twin_take_the_same_cycles():
    x, y = np.random.default_rng(0).standard_normal((2, 1 << 17)).astype(np.float16)
    z = np.zeros_like(x)
    ours = launch(ascendsim.load(ADD).add, x, y, z, x.size, 8192, blocks=4)
    assert (z == x + y).all()
    twin = launch(add, x, y, z, x.size, 8192, blocks=4)
    for pipe in ("V", "MTE2", "MTE3"):
        assert ours.pipes[pipe]["busy_cycles"] == twin.pipes[pipe]["busy_cycles"]


def test_a_bank_stall_is_the_same_in_both_languages_each_on_its_own_line(monkeypatch):
    monkeypatch.setattr("ascendsim.kernels.add.BANK_GAP_BYTES", 512)
    x = np.ones(1 << 16, np.float16)
    kernels = ascendsim.load(ADD, defines={"BANK_GAP_BYTES": 512}).add, add
    stalls = {}
    for kernel in kernels:
        report = launch(kernel, x, x.copy(), x.copy(), x.size, 8192)
        [line] = (each for each in report.lines if "ub_bank" in each["stalls"])
        stalls[text_at((line["file"], line["line"]))] = line["stalls"]["ub_bank"]
    # Both sources start in one bank group, so each of the 512 repeats takes a second cycle.
    assert stalls == {"Add(zUb, xUb, yUb, count);": 512, "asc.add(z_ub, x_ub, y_ub, count)": 512}


def test_a_compiler_that_was_first_used_in_its_own_folder_works_in_any_other(tmp_path, monkeypatch):
    """As in a project that holds its venv."""
    zig = Path(compiler.find_spec("ziglang").origin).with_name("zig")
    monkeypatch.setenv("ASCENDSIM_BUILD_CACHE", str(tmp_path))
    monkeypatch.chdir(zig.parent.parent)
    found = compiler._zig(str(zig))
    monkeypatch.chdir(tmp_path)
    Path("a.cpp").write_text("#include <climits>\nint most = INT_MAX;\n")
    assert "2147483647" in found.compile("-E", "a.cpp")


def test_the_kernel_types_are_constants_too(tmp_path):
    path = tmp_path / "k.cpp"
    path.write_text(
        '#include "kernel_operator.h"\n'
        "__global__ __vector__ void k(__gm__ int* x) { *x = KERNEL_TYPE_MIX_AIC_1_1; }\n"
    )
    launch(ascendsim.load(path).k, x := np.zeros(8, np.int32))
    assert x[0] == 4


def test_sync_all_needs_no_mixed_type_under_the_vector_attribute(tmp_path):
    path = tmp_path / "k.cpp"
    path.write_text(
        '#include "kernel_operator.h"\n'
        "__global__ __vector__ void marked() { AscendC::SyncAll(); }\n"
        "__global__ __aicore__ void typed() {\n"
        "    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);\n"
        "    AscendC::SyncAll();\n"
        "}\n"
    )
    kernels = ascendsim.load(path)
    assert launch(kernels.marked, blocks=2).findings == []
    assert [each.kind for each in launch(kernels.typed, blocks=2).findings] == ["flag"]


def test_a_layout_gives_the_offset_of_a_coordinate(tmp_path):
    path = tmp_path / "k.cpp"
    path.write_text(
        '#include "kernel_operator.h"\n'
        "using namespace AscendC;\n"
        "__global__ __vector__ void k(__gm__ int* x) {\n"
        "    auto rows = MakeLayout(MakeShape(4, 6), MakeStride(6, 1));\n"
        "    auto tiled = MakeLayout(MakeShape(MakeShape(2, 2), 6),\n"
        "                            MakeStride(MakeStride(1, 50), 2));\n"
        "    x[0] = rows(MakeCoord(2, 3)), x[1] = Crd2Idx(MakeCoord(3, 4), tiled);\n"
        "    x[2] = tiled.GetSize();\n"
        "}\n"
    )
    launch(ascendsim.load(path).k, x := np.zeros(8, np.int32))
    assert x[:3].tolist() == [2 * 6 + 3, 1 + 50 + 4 * 2, 24]


def test_without_a_compiler_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(compiler, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ascendsim.InputError, match=r"ascendsim\[cpp\]"):
        compiler._find.__wrapped__("")


def test_of_parallel_builds_one_does_the_work_and_a_failed_one_leaves_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ASCENDSIM_BUILD_CACHE", str(tmp_path))
    with pytest.raises(ZeroDivisionError):
        store.entry("unit", ["a"], lambda into: 1 / 0)
    assert not list(tmp_path.iterdir())
    made = []

    def make(into):
        made.append(into)
        (into / "result").write_text("whole" * 100_000)

    with ThreadPoolExecutor(4) as pool:
        folders = list(pool.map(lambda _: store.entry("unit", ["a"], make), range(8)))
    assert len(made) == 1
    assert all((each / "result").read_text().endswith("whole") for each in folders)
