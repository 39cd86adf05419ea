"""Each kind of advice is followed, in the kernel's source, and must save what it said."""

import linecache
import re

import pytest

import ascendsim
from ascendsim import asc
from ascendsim.kernels import ub_stalls
from ascendsim.kernels.studies import add as study
from tests.explain.support import advice_of, advised, halves, streamed, timed
from tests.support import gm, ub

F16 = asc.float16


def confirms(advice, followed, tolerance=0.03):
    assert followed.cycles == pytest.approx(advice["cycles"], rel=tolerance)
    if advice["pipe"]:
        assert followed.pipes[advice["pipe"]]["active_cycles"] == advice["pipe_cycles"]
        assert advice["pipe_cycles"] < advice["pipe_cycles_before"]
    else:
        assert advice["saved_cycles"] > 0


def number_in(advice, pattern):
    return int(re.search(pattern, advice["change"])[1])


@pytest.fixture
def small_l2(tmp_path):
    """A chip whose L2 the small tensors of a test overflow."""
    path = tmp_path / "small.toml"
    path.write_text('extends = "Ascend910B1"\n[l2]\nsize_mib = 2\n')
    return path


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR", "Ascend310P3"])
def test_a_tuned_kernel_gets_none(soc):
    blocks = {"Ascend910B1": 48, "Ascend950PR": 64, "Ascend310P3": 8}[soc]
    assert streamed(blocks * 16256 * 12, blocks, soc=soc, tile=16256).advice == []


def test_too_few_cores():
    advice = advice_of(streamed(1 << 20, blocks=2), "cores")
    confirms(advice, streamed(1 << 20, blocks=number_in(advice, r"Launch (\d+) blocks")))


def test_more_blocks_than_the_work_pays_for():
    advice = advice_of(streamed(240 << 10, blocks=48, tile=1024), "cores")
    blocks = number_in(advice, r"Launch (\d+) blocks in place of 48")
    confirms(advice, streamed(240 << 10, blocks=blocks, tile=1024))


def test_too_few_cores_under_a_matmul_that_vector_cores_call():
    def product(a, b, c, workspace, tiling):
        operand = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, F16)
        mm = asc.adv.Matmul(operand, operand, operand)
        asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
        for top in range(asc.get_block_idx() * 128, 48 * 128, tiling.used_core_num * 128):
            mm.set_tensor_a(gm(a + top * 1024))
            mm.set_tensor_b(gm(b))
            mm.iterate_all(gm(c + top * 128))
        mm.end()

    def run(blocks):
        tiling = asc.adv.TCubeTiling(
            used_core_num=2 * blocks, m=48 * 128, n=128, k_a=1024, k_b=1024
        )
        tiling.single_core_m = tiling.single_core_n = tiling.base_m = tiling.base_n = 128
        tiling.single_core_k, tiling.base_k, tiling.depth_a1, tiling.depth_b1 = 1024, 128, 2, 2
        tiling.step_m = tiling.step_n = 1
        return timed(product, *(halves(48 << 17) for _ in "abcw"), tiling, blocks=blocks)

    advice = advice_of(run(2), "cores")
    confirms(advice, run(number_in(advice, r"Launch (\d+) blocks")), tolerance=0.1)


@pytest.mark.parametrize(("inner", "rest"), [(1, 48), (3, 0)])
def test_too_few_cores_with_a_tail_or_an_inner_loop(inner, rest):
    def scale(x, z):
        factors, tile = ub(F16, 0, 4096), ub(F16, 8448, 4096)
        for row in range(asc.get_block_idx(), 64, asc.get_block_num()):
            asc.data_copy(factors, gm(x)[row * inner * 4096 :], 4096)
            for at in range(row * inner * 4096, (row + 1) * inner * 4096, 4096):
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                asc.mul(tile, factors, factors, 4096)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                asc.data_copy(gm(z)[at:], tile, 4096)
        if rest:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(gm(z)[1 << 20 :], tile, rest)

    def run(blocks):
        return timed(scale, halves(1 << 21), halves(1 << 21), blocks=blocks, soc="Ascend310P3")

    advice = advice_of(run(2), "cores")
    assert f"64 {'tiles' if rest else 'outer passes'}" in advice["change"]
    confirms(advice, run(8))


def test_a_loop_of_short_vector_calls():
    def in_pieces(z, x, y, count):
        for at in range(0, count, 128):
            asc.add(z[at:], x[at:], y[at:], 128)

    launch = streamed(body=in_pieces)
    confirms(advice_of(launch, "short_calls"), streamed())
    # Larger tiles would leave those calls as short as they are.
    assert not any(each["change"].startswith("Make the tiles") for each in launch.advice)


def test_more_blocks_than_cores():
    advice = advice_of(streamed(9 << 16, blocks=9, soc="Ascend310P3"), "cores")
    assert advice["change"].startswith("Launch 8 blocks in place of 9")
    confirms(advice, streamed(9 << 16, blocks=8, soc="Ascend310P3"))


def test_an_adviser_that_fails_leaves_a_note(monkeypatch):
    def broken(subject):
        raise IndexError("oops")

    monkeypatch.delenv("ASCENDSIM_DEBUG", raising=False)
    monkeypatch.setattr("ascendsim.explain.advice._ADVISERS", (broken,))
    notes = ascendsim.estimate("add", shape=4096, explain=True).notes
    assert "Advice on broken is missing" in notes[0]


def test_uneven_cores():
    def copy(x, z, even: asc.ConstExpr[bool]):
        core, tile = asc.get_block_idx(), ub(F16, 0, 8192)
        first, count = (core * 5, 5) if even else (core * 4, 12 if core == 7 else 4)
        for i in range(first, first + count):
            asc.data_copy(tile, gm(x)[i * 8192 :], 8192)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(gm(z)[i * 8192 :], tile, 8192)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    def run(even):
        return timed(copy, halves(40 << 13), halves(40 << 13), even, blocks=8, soc="Ascend310P3")

    advice = advice_of(run(False), "cores")
    assert "core7 has 12, where 5 would be enough" in advice["change"]
    confirms(advice, run(True))


def test_a_loop_that_carries_a_sum_is_not_dealt_out():
    def running_sum(x, z):
        tile, total = ub(F16, 0, 4096), ub(F16, 8448, 4096)
        for i in range(32):
            asc.data_copy(tile, gm(x)[i * 4096 :], 4096)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.add(total, total, tile, 4096)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(gm(z)[i * 4096 :], total, 4096)

    assert not {"cores", "small_copies"} & set(
        advised(timed(running_sum, *map(halves, [1 << 17] * 2)))
    )


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR", "Ascend310P3"])
def test_missing_double_buffering(soc):
    advice = advice_of(streamed(buffers=1, soc=soc), "double_buffer")
    assert "`x_ub`, `y_ub` and `z`" in advice["change"]
    confirms(advice, streamed(buffers=2, soc=soc))


def test_one_flag_from_the_store_to_the_next_load():
    def negate(x, z, buffers: asc.ConstExpr[int]):
        for i in range(16):
            half = i % buffers
            source, result = ub(F16, half << 14, 8192), ub(F16, 65792 + (half << 14), 8192)
            if i >= buffers:
                asc.wait_flag(asc.HardEvent.MTE3_MTE2, half)
            asc.data_copy(source, gm(x)[i * 8192 :], 8192)
            asc.set_flag(asc.HardEvent.MTE2_V, 0)
            asc.wait_flag(asc.HardEvent.MTE2_V, 0)
            asc.muls(result, source, -1, 8192)
            asc.set_flag(asc.HardEvent.V_MTE3, 0)
            asc.wait_flag(asc.HardEvent.V_MTE3, 0)
            asc.data_copy(gm(z)[i * 8192 :], result, 8192)
            asc.set_flag(asc.HardEvent.MTE3_MTE2, half)

    advice = advice_of(timed(negate, halves(1 << 17), halves(1 << 17), 1), "double_buffer")
    assert "`source` and `result`" in advice["change"]
    confirms(advice, timed(negate, halves(1 << 17), halves(1 << 17), 2))


def test_buffers_that_leave_no_room_are_not_doubled():
    assert "double_buffer" not in advised(streamed(32640 * 8, buffers=1, tile=32640))


@pytest.mark.parametrize("buffers", [1, 2])
def test_small_tiles(buffers):
    advice = advice_of(streamed(tile=512, buffers=buffers), "small_copies")
    factor = number_in(advice, r"(\d+) times")
    confirms(advice, streamed(tile=512 * factor, buffers=buffers))


@pytest.mark.parametrize("stores", [False, True])
def test_small_copies_around_a_reduction(stores):
    """Rows are dealt in turn, so a batch of them is a strided copy."""

    def sums(x, z, rows: asc.ConstExpr[int]):
        pipe, total = asc.TPipe(), ub(F16, 1 << 17, 128)
        inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(inputs, 2, rows * 512)
        pipe.init_buffer(outputs, 2, rows * 512)
        for first in range(asc.get_block_idx(), 512, 2 * rows):
            tile = inputs.alloc_tensor(F16)
            asc.data_copy(tile, gm(x)[first * 256 :], asc.DataCopyParams(rows, 16, 16, 0))
            inputs.enque(tile)
            tile, result = inputs.deque(F16), outputs.alloc_tensor(F16)
            for row in range(rows):
                asc.whole_reduce_sum(total, tile[row * 256 :], 128, 2, 1, 1, 8)
                asc.relu(result[row * 256 :], tile[row * 256 :], 256)
            outputs.enque(result)
            inputs.free_tensor(tile)
            result = outputs.deque(F16)
            if stores:
                asc.data_copy(gm(z)[first * 256 :], result, asc.DataCopyParams(rows, 16, 0, 16))
            outputs.free_tensor(result)

    def run(rows):
        return timed(sums, halves(1 << 17), halves(1 << 17), rows, blocks=2)

    advice = advice_of(run(1), "small_copies")
    confirms(advice, run(number_in(advice, r"Copy (\d+) tiles with each call")))


def test_copies_row_by_row():
    def gather(x, strided: asc.ConstExpr[bool]):
        tile = ub(F16, 0, 4096)
        if strided:
            asc.data_copy(tile, gm(x), asc.DataCopyParams(128, 2, 14, 0))
        for row in range(0 if strided else 128):
            asc.data_copy(tile[row * 32 :], gm(x)[row * 256 :], 32)

    advice = advice_of(timed(gather, halves(1 << 15), False), "small_copies")
    assert "up to 128" in advice["change"]
    confirms(advice, timed(gather, halves(1 << 15), True))


def test_misaligned_copies():
    def columns(x, pitch: asc.ConstExpr[int]):
        for i in range(16):
            rows = asc.DataCopyParams(64, 16, pitch // 16 - 16, 0)
            asc.data_copy(ub(F16, 0, 16384), gm(x)[i // 4 * 64 * pitch + i % 4 * 256 :], rows)

    advice = advice_of(timed(columns, halves(256 * 1040), 1040), "misaligned_copies")
    assert "`x` to 512 B" in advice["change"]
    confirms(advice, timed(columns, halves(256 * 1280), 1280))


def test_a_needless_barrier():
    advice = advice_of(streamed(barrier=True), "barrier")
    assert advice["change"].startswith("Delete the barrier on line")
    confirms(advice, streamed())


def scaled_rows(between_rows: asc.ConstExpr[bool], between_passes: asc.ConstExpr[bool] = True):
    rows = ub(F16, 0, 16 * 256)
    for _ in range(8):
        for row in range(16):
            asc.muls(rows[row * 256 :], rows[row * 256 :], 2, 128, 1, asc.UnaryRepeatParams())
            if between_rows:
                asc.pipe_barrier(asc.PipeID.PIPE_V)  # between rows
        if between_passes:
            asc.pipe_barrier(asc.PipeID.PIPE_V)


def test_a_barrier_between_independent_vector_calls():
    kernel = asc.jit(auto_sync=False)(scaled_rows)
    advice = advice_of(timed(kernel, True), "vector_barrier")
    assert [linecache.getline(*each).strip()[-12:] for each in advice["locations"]] == [
        "between rows"
    ]
    followed = timed(kernel, False, check=True)
    # The barrier's own code is no longer fetched, which takes 5 cycles.
    confirms(advice | {"cycles": advice["cycles"] - 5}, followed, tolerance=0)
    assert "race" not in [each.kind for each in followed.findings]
    assert "vector_barrier" not in advised(followed)


def test_a_vector_barrier_stays_if_it_orders_data_or_the_compiler_would_put_it_back():
    alone = timed(asc.jit(auto_sync=False)(scaled_rows), True, False)
    assert "vector_barrier" not in advised(alone) + advised(timed(scaled_rows, True))


def test_barriers_that_flags_would_replace():
    def negate(x, z, flags: asc.ConstExpr[bool]):
        def order(event):
            if flags:
                asc.set_flag(event, 0)
                asc.wait_flag(event, 0)
            else:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)

        source, result = ub(F16, 0, 8192), ub(F16, 1 << 16, 8192)
        for i in range(16):
            asc.data_copy(source, gm(x)[i * 8192 :], 8192)
            order(asc.HardEvent.MTE2_V)
            if i:
                order(asc.HardEvent.MTE3_V)
            asc.muls(result, source, -1, 8192)
            order(asc.HardEvent.V_MTE3)
            order(asc.HardEvent.V_MTE2)
            asc.data_copy(gm(z)[i * 8192 :], result, 8192)
            if not flags:
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    advice = advice_of(timed(negate, halves(1 << 17), halves(1 << 17), False), "barrier")
    assert set(re.findall(r"flag (\w+)", advice["change"])) == {
        "MTE2_V",
        "V_MTE3",
        "V_MTE2",
        "MTE3_V",
    }
    followed = timed(negate, halves(1 << 17), halves(1 << 17), True, check=True)
    assert "race" not in [finding.kind for finding in followed.findings]
    confirms(advice, followed)


def test_a_barrier_between_stores_to_the_same_place_stays():
    def overwrite(z):
        for i in range(12):
            asc.data_copy(gm(z)[i % 3 * 64 :], ub(F16, 0, 64), 64)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    advice = advice_of(timed(overwrite, halves(192)), "barrier")
    assert advice["change"].endswith("needs: pipe_barrier(PIPE_MTE3).")


def test_operands_in_one_bank_group():
    advice = advice_of(streamed(gap=0), "bank_conflict")
    assert advice["change"].startswith("Move `y` by 256 B")
    assert "as a whole gains less" in advice["effect"]
    confirms(advice, streamed(gap=256))


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR"])
def test_a_stride_that_stays_in_one_bank_group(soc):
    def transpose(stride: asc.ConstExpr[int]):
        nd, nz = ub(F16, 0, 4096), ub(F16, 1 << 16, 4096)
        for _ in range(50):
            asc.adds(nz, nd, 0, 128, 16, asc.UnaryRepeatParams(stride, 1, 1, 8))

    advice = advice_of(timed(transpose, 16, soc=soc), "bank_conflict")
    assert advice["change"].startswith("Give `nz` a block stride of 17")
    confirms(advice, timed(transpose, 17, soc=soc))


def test_three_reads_on_two_ports():
    x, y, z = (ascendsim.placeholder(ub_stalls.LENGTH, "float32") for _ in "xyz")
    stalled, cured = (timed(ub_stalls.port_stall, x, y, z, cured) for cured in (False, True))
    advice = advice_of(stalled, "port_stall")
    assert set(re.search(r"let `(\w+)` and `(\w+)` be one", advice["change"]).groups()) == {
        "x_ub",
        "z_ub",
    }
    assert cured.stalls["ub_port"] == 0
    assert cured.pipes["V"]["active_cycles"] == advice["pipe_cycles"]


N = 4096
SEQUENCES = {
    "add_relu": (
        lambda z, x, y, t: (asc.add(t, x, y, N), asc.relu(z, t, N)),
        lambda z, x, y, t: asc.add_relu(z, x, y, N),
    ),
    "axpy": (
        lambda z, x, y, t: (asc.muls(t, x, 2, N), asc.add(z, z, t, N)),
        lambda z, x, y, t: asc.axpy(z, x, 2, N),
    ),
    "fused_mul_add_relu": (
        lambda z, x, y, t: (asc.mul(z, z, x, N), asc.add(z, z, y, N), asc.relu(z, z, N)),
        lambda z, x, y, t: asc.fused_mul_add_relu(z, x, y, N),
    ),
    "abs_sub": (
        lambda z, x, y, t: (asc.sub(z, x, y, N), asc.abs(z, z, N)),
        lambda z, x, y, t: asc.abs_sub(z, x, y, N),
    ),
}


def repeated(body, soc):
    def kernel():
        tensors = [ub(F16, address, N) for address in (1 << 16, 0, 8448, 131328)]
        for _ in range(40):
            body(*tensors)

    return timed(kernel, soc=soc)


@pytest.mark.parametrize("name", SEQUENCES)
def test_a_sequence_that_is_one_instruction(name):
    soc = "Ascend950PR" if name == "abs_sub" else "Ascend910B1"
    apart, fused = (repeated(body, soc) for body in SEQUENCES[name])
    advice = advice_of(apart, "composite")
    assert advice["change"].endswith(f"by {name}.")
    confirms(advice, fused)


def test_nothing_is_fused_that_the_chip_lacks_or_whose_middle_is_read():
    def reuses(z, x, y, t):
        asc.add(t, x, y, N)
        asc.relu(z, t, N)
        asc.sub(z, z, t, N)

    for body in (SEQUENCES["abs_sub"][0], reuses):
        assert "composite" not in advised(repeated(body, "Ascend910B1"))


def test_inputs_that_push_the_output_out_of_l2(tmp_path):
    chip = tmp_path / "chip.toml"
    chip.write_text('extends = "Ascend910B1"\n[l2]\nsize_mib = 13\n')
    advice = advice_of(streamed(48 << 17, 48, soc=chip), "l2_bypass")
    confirms(advice, streamed(48 << 17, 48, soc=chip, bypass=True))


def test_no_hint_is_advised_on_a_chip_that_refuses_it():
    assert "l2_bypass" not in advised(streamed(8 << 20, 8, soc="Ascend310P3", tile=16384))
    with pytest.raises(ascendsim.KernelError, match="has no set_l2_cache_hint"):
        streamed(soc="Ascend310P3", bypass=True)


def test_l2_thrashing(small_l2):
    def reread(x, in_pieces: asc.ConstExpr[bool]):
        for i in range(4 * 128):
            tile = i // 4 if in_pieces else i % 128
            asc.data_copy(ub(F16, 0, 16384), gm(x)[tile * 16384 :], 16384)

    advice = advice_of(timed(reread, halves(1 << 21), False, soc=small_l2), "l2_thrashing")
    assert "16 MiB come from HBM for 4 MiB" in advice["change"]
    confirms(advice, timed(reread, halves(1 << 21), True, soc=small_l2))


def test_an_unbuffered_matmul_is_told_of_its_missing_overlap():
    def matmul(depth):
        tiling = f"base=128x256x64;step_ka=1;step_kb=1;depth_a1={depth};depth_b1={depth}"
        return ascendsim.estimate("matmul", m=768, n=1024, k=1024, tiling=tiling, explain=True)

    advice = advice_of(matmul(1), "double_buffer")
    assert "MTE2 waits for MTE1" in advice["change"]
    assert "double depth_a1 and depth_b1" in advice["change"]
    confirms(advice, matmul(2))


def test_the_advice_leads_up_the_add_study(tmp_path):
    """At an eighth of the study's size, with an eighth of its L2."""
    chip = tmp_path / "chip.toml"
    chip.write_text('extends = "Ascend910B1"\n[l2]\nsize_mib = 24\n')
    cases = study.ladder()

    def run(case, rows=1056):
        tensors = (halves(rows * study.COLUMNS) for _ in "xyz")
        return timed(study.add, *tensors, rows, case, blocks=case.cores, soc=chip)

    first = {each["kind"]: each["change"] for each in run(cases[1], 384).advice}
    assert first["cores"].startswith("Launch 48 blocks")  # case 2
    assert first["small_copies"].startswith("Make the tiles 4 times")  # case 3
    assert "double_buffer" in first  # case 4
    fourth, fifth, sixth = map(run, cases[4:])
    assert advised(fourth)[0] == "l2_bypass"
    confirms(fourth.advice[0], fifth)
    assert advised(fifth) == ["bank_conflict"]
    assert "The UB is full" in fifth.advice[0]["change"]
    assert sixth.pipes["V"]["active_cycles"] == pytest.approx(fifth.advice[0]["pipe_cycles"], 0.03)
    assert sixth.advice == []
