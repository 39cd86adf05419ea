"""The scalar side in C++: output, assertions, scalar calls, intrinsics, sync and lists."""

import numpy as np
import pytest

import ascendsim
from tests.cpp.support import HERE, launch, refusal, text_at
from tests.support import kinds

KERNELS = ascendsim.load(HERE / "system.cpp")
X = np.random.default_rng(0).integers(-8, 8, 64).astype(np.float32)


def test_output_comes_in_order(capsys):
    launch(KERNELS.print, np.arange(4, dtype=np.float32))
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == ["plain", "text -3 7 1.5 a ff", "block 0"]
    assert lines[4:] == ["[[0.000000, 1.000000],", "[2.000000, 3.000000]]"]


@pytest.mark.parametrize(
    ("how", "words", "call"),
    [
        (0, "`how != 0` failed", "assert("),
        (1, "how is 1", "ascendc_assert("),
        (2, "trapped", "Trap"),
    ],
)
def test_a_failed_assertion_stops_the_launch_on_its_line(how, words, call):
    finding = refusal(KERNELS.fail, how)
    assert words in finding.message
    assert call in text_at(finding.locations[0])


@pytest.mark.parametrize("divisor", [1, 7, 64, 1000])
def test_scalar_calls(divisor):
    out = np.zeros(8, np.int64)
    launch(KERNELS.scalars, out, 259.5, 0xF0F0F, divisor)
    assert list(out[:6]) == [259, 260, 12, 0xF0F0F // divisor, 0x220, 1]


def test_vector_intrinsics():
    y, total = np.zeros(64, np.float16), np.zeros(1, np.float32)
    assert kinds(launch(KERNELS.by_intrinsics, X, y, total)) == []
    assert (list(y), total[0]) == (list(2 * np.maximum(X, 1) + X), X.sum())


def test_intrinsics_that_compare_select_and_reduce():
    y, most = np.zeros(64, np.float32), np.zeros(9, np.float32)
    assert kinds(launch(KERNELS.chosen_by_intrinsics, X, y, most, 2.0)) == []
    assert list(y) == list(np.where(X < 2, abs(X), X * X))
    assert list(most) == [*X.reshape(8, 8).max(1), X.max()]


def test_cube_intrinsics():
    a, b = np.random.default_rng(1).integers(-3, 3, (2, 16, 16)).astype(np.float16)
    c = np.zeros((16, 16), np.float32)
    assert kinds(launch(KERNELS.product_by_intrinsics, a, b, c)) == []
    assert np.array_equal(c, a @ b.T)


@pytest.mark.parametrize("how", [1, 2])
def test_a_barrier_orders_cores(how):
    mail, out = np.zeros((2, 32), np.int32)
    assert kinds(launch(KERNELS.exchange, mail, out, how, blocks=4)) == []
    assert list(out[::8]) == [1, 2, 3, 0]
    assert "race" in kinds(launch(KERNELS.exchange, mail, out, 0, blocks=4))


def test_a_list_of_tensors():
    table = np.array([56, 2 << 32 | 2, 1, 4, 1 << 32 | 2, 2, 3, 0, 0], np.uint64)
    out = np.zeros(4, np.int64)
    launch(KERNELS.second_of_list, table, np.arange(4), np.arange(10, 16), out)
    assert list(out) == [2, 3, 6, 12]


def test_the_users_workspace_starts_after_16_mib():
    workspace = np.zeros(17 << 20, np.uint8)
    launch(KERNELS.mark_user_workspace, workspace)
    assert list(np.flatnonzero(workspace)) == [16 << 20]


def test_a_part_that_is_not_modelled_is_refused_in_one_line(tmp_path):
    source = tmp_path / "kernel.cpp"
    source.write_text("int unused;\n__simt_vf__ void lanes() { threadIdx.x; blockDim.x; }\n")
    finding = refusal(ascendsim.load(source).kernel)
    assert (finding.kind, finding.locations[0].line) == ("unsupported", 2)
    assert "SIMT" in finding.message
    assert "\n" not in finding.message
