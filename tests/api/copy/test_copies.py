"""Padded, sliced and format-changing copies, against the manual's index formulas."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from ascendsim.asc.entry import current_core
from tests.api.copy.support import drain, loaded_by, says, stored_by
from tests.support import SPLIT, gm, kinds, launch, refusal, ub

TYPES = st.sampled_from([np.int8, np.float16, np.int32, np.float32])


def ramp(size, dtype=np.float32):
    return (np.arange(size) % 100 + 1).astype(dtype)


def pad_in(params, *pad):
    return lambda dst, src: asc.data_copy_pad(
        dst, src, asc.DataCopyExtParams(*params), asc.DataCopyPadExtParams(src.dtype, *pad)
    )


@given(TYPES, st.integers(1, 4), st.integers(1, 40), st.tuples(*[st.integers(0, 8)] * 4))
def test_each_burst_is_padded_to_whole_blocks(dtype, bursts, length, margins):
    left, right, src_gap, dst_gap = margins
    size = np.dtype(dtype).itemsize
    block, x = 32 // size, ramp(400, dtype)
    row = -(-(left + length + right) // block) * block
    expected = np.full((bursts, row + dst_gap * block), -1, dtype)
    for i in range(bursts):
        data = x[i * (length + src_gap) :][:length]
        expected[i, :row] = -7 if left or right else data[0]
        expected[i, left : left + length] = data
    copy = pad_in((bursts, length * size, src_gap * size, dst_gap), True, left, right, -7)
    report, result = loaded_by(copy, x, expected.size)
    np.testing.assert_array_equal(result, expected.ravel())
    stores_filler = not (left or right) and row > length
    assert kinds(report) == ["padding"] * stores_filler


@given(TYPES, st.integers(1, 4), st.integers(1, 40), st.integers(0, 2), st.integers(0, 5))
def test_a_store_writes_exactly_its_bytes(dtype, bursts, length, src_gap, dst_gap):
    size = np.dtype(dtype).itemsize
    pitch = (-(-length * size // 32) + src_gap) * 32 // size
    x, expected = ramp(bursts * pitch, dtype), np.full((bursts, length + dst_gap), -1, dtype)
    expected[:, :length] = x.reshape(bursts, pitch)[:, :length]
    params = asc.DataCopyExtParams(bursts, length * size, src_gap, dst_gap * size)
    report, result = stored_by(lambda d, s: asc.data_copy_pad(d, s, params), x, expected.size)
    np.testing.assert_array_equal(result, expected.ravel())
    assert kinds(report) == []


def test_without_is_pad_the_register_fills_the_pads_but_not_the_rest():
    def copy(dst, src):
        asc.set_pad_value(9.0)
        pad_in((1, 12), False, 1, 2)(dst, src)

    report, result = loaded_by(copy, ramp(8), 8)
    np.testing.assert_array_equal(result, [9, 1, 2, 3, 9, 9, np.nan, np.nan])
    assert kinds(report) == ["uninitialised"]


def test_arbitrary_padding_is_no_bug_until_it_reaches_gm():
    def kernel(x, out):
        local = ub(asc.float32, 0, 8)
        pad_in((1, 12), False, 0, 2)(local, gm(x))
        drain()
        asc.data_copy_pad(gm(out), local, asc.DataCopyParams(1, 12, 0, 0))

    out = np.zeros(3, np.float32)
    assert kinds(launch(kernel, ramp(3), out)) == []
    assert list(out) == [1, 2, 3]


def test_is_pad_overwrites_the_register():
    def copy(dst, src):
        asc.set_pad_value(9.0)
        pad_in((1, 28), True, 0, 1, 5.0)(dst, src)
        pad_in((1, 28), False, 0, 1)(dst[8:], src)

    assert list(loaded_by(copy, ramp(8), 16)[1][[7, 15]]) == [5, 5]


def test_untyped_pad_parameters_hold_bits():
    pad = asc.DataCopyPadParams(True, 0, 1, 0x3C00)
    params = asc.DataCopyParams(1, 4, 0, 0)
    _, result = loaded_by(lambda d, s: asc.data_copy_pad(d, s, params, pad), ramp(2, "f2") + 1, 16)
    assert list(result) == [2, 3] + [1] * 14


@pytest.mark.parametrize(("is_pad", "filler"), [(True, -7), (False, 1)])
def test_the_950_fills_with_the_padding_value_without_pads_too(is_pad, filler):
    _, result = loaded_by(pad_in((1, 12), is_pad, 0, 0, -7), ramp(8), 8, soc="Ascend950PR")
    assert list(result) == [1, 2, 3] + [filler] * 5


def test_only_the_950_lets_source_bursts_overlap():
    copy = pad_in((2, 32, -28, 0))
    assert list(loaded_by(copy, ramp(9), 16, soc="Ascend950PR")[1][8:]) == list(range(2, 10))
    with pytest.raises(KernelError, match="src_stride = -28"):
        loaded_by(copy, ramp(9), 16)


@pytest.mark.parametrize(
    ("copy", "dtype", "soc", "text"),
    [
        (pad_in((1, 6)), "f4", "Ascend910B1", "not a whole number"),
        (pad_in((1, 4), True, 9), "f4", "Ascend910B1", "left_padding = 9"),
        (pad_in((4096, 4)), "f4", "Ascend910B1", "block_count = 4096"),
        (pad_in((1, 8), True, 1, 0, 3), "i8", "Ascend910B1", "only with 0"),
        (pad_in((1, 4)), "f4", "Ascend310P3", "has no data_copy_pad"),
        (
            lambda d, s: asc.data_copy_pad(d, s, asc.DataCopyExtParams()),
            "f4",
            "atlas-a2",
            "pad par",
        ),
        (lambda d, s: asc.data_copy(d, s, "all"), "f4", "Ascend910B1", "not str"),
    ],
)
def test_illegal_copies_are_refused(copy, dtype, soc, text):
    with pytest.raises(KernelError, match=text):
        loaded_by(copy, ramp(8, dtype), 8, soc=soc)


def test_a_count_of_less_than_a_block_moves_nothing():
    report, result = stored_by(lambda dst, src: asc.data_copy(dst, src, 4), ramp(8), 8)
    assert (kinds(report), list(result)) == (["truncated_copy"], [-1] * 8)


def test_enhanced_parameters_leave_a_plain_copy_as_it_is():
    params = asc.DataCopyParams(2, 1, 1, 0), asc.DataCopyEnhancedParams()
    _, result = loaded_by(lambda dst, src: asc.data_copy(dst, src, *params), ramp(24), 16)
    assert list(result) == [*range(1, 9), *range(17, 25)]


@given(TYPES, st.integers(1, 2), st.integers(1, 5), st.integers(1, 40), st.integers(1, 2))
def test_nd_to_nz_into_the_ub(dtype, matrices, rows, columns, row_stride):
    c0, pitch, group = 32 // np.dtype(dtype).itemsize, columns + 3, rows * row_stride + 1
    groups = -(-columns // c0)
    x, expected = ramp(500, dtype), np.full((matrices, groups, group, c0), -1, dtype)
    for m, r, c in np.ndindex(matrices, rows, groups * c0):
        value = x[m * 250 + r * pitch + c] if c < columns else 0
        expected[m, c // c0, r * row_stride, c % c0] = value
    params = asc.Nd2NzParams(
        matrices, rows, columns, 250, pitch, group, row_stride, expected[0].size
    )
    report, result = loaded_by(
        lambda d, s: asc.data_copy(d, s, params), x, expected.size, portability=True
    )
    np.testing.assert_array_equal(result, expected.ravel())
    assert set(kinds(report)) <= {"portability"}
    assert bool(says(report, "only for 16-bit data")) == (matrices > 1 or dtype is not np.float16)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend310P3"])
def test_nz_to_nd_out_of_the_ub(dtype, soc):
    x, expected = ramp(512, dtype), np.full(480, -1, dtype)
    for m, r, c in np.ndindex(2, 3, 32):
        expected[m * 48 + r * 160 + c] = x[256 * m + 16 * (c // 16 * 4 + r) + c % 16]
    params = asc.Nz2NdParamsFull(2, 3, 32, 1, 4, 160, 48)
    report, result = stored_by(
        lambda d, s: asc.data_copy(d, s, intri_params=params), x, 480, soc=soc
    )
    np.testing.assert_array_equal(result, expected)
    assert kinds(report) == []


def test_golden_format_changes(shared):
    lines = (shared / "reference/golden_vectors.jsonl").read_text().splitlines()
    records = [json.loads(line) for line in lines if '"data_copy"' in line]
    assert records
    for record in records:
        is_load = record["params"]["path"] == "GM->UB"
        params = (asc.Nd2NzParams if is_load else asc.Nz2NdParamsFull)(
            **record["params"]["intri_params"]
        )
        x = np.array(record["inputs"]["src"], record["dtypes"]["src"])
        run = loaded_by if is_load else stored_by
        _, result = run(lambda d, s, params=params: asc.data_copy(d, s, params), x, x.size)
        np.testing.assert_array_equal(result, record["expected"]["dst"])


SCATTERED = [asc.SliceInfo(16, 70, 7, 3, 87), asc.SliceInfo(0, 2, 1, 1, 3)]
PACKED = [asc.SliceInfo(0, 47, 0, 3, 48), asc.SliceInfo(0, 1, 0, 1, 2)]
PIECES = np.ix_([0, 2], np.r_[16:40, 47:71])


def test_slices_are_gathered_and_scattered():
    x = np.arange(3 * 87, dtype=np.float32)
    _, packed = loaded_by(lambda d, s: asc.data_copy(d, s, PACKED, SCATTERED, 2), x, 96)
    np.testing.assert_array_equal(packed, x.reshape(3, 87)[PIECES].ravel())
    named = {"slice_list1": SCATTERED, "slice_list2": PACKED, "dim_value": 2}
    _, back = stored_by(lambda d, s: asc.data_copy(d, s, **named), packed, x.size)
    expected = np.full((3, 87), -1.0)
    expected[PIECES] = packed.reshape(2, 48)
    np.testing.assert_array_equal(back, expected.ravel())


def test_slices_take_their_sizes_from_the_shape_info():
    def copy(dst, src):
        src.set_shape_info(asc.ShapeInfo(asc.array(asc.uint32, [10, 4, 3])))
        dst.set_shape_info(asc.ShapeInfo(asc.array(asc.uint32, [8, 2, 2])))
        whole = [asc.SliceInfo(0, end, 0, 1) for end in (7, 1, 1)]
        part = [asc.SliceInfo(1, 8, 0, 1), asc.SliceInfo(1, 3, 1, 1), asc.SliceInfo(1, 2, 0, 1)]
        asc.data_copy(dst, src, whole, part, 3)

    x = np.arange(120, dtype=np.int32)
    np.testing.assert_array_equal(
        loaded_by(copy, x, 32)[1], x.reshape(3, 4, 10)[1:, 1::2, 1:9].flat
    )


def test_slices_of_different_sizes_are_refused():
    with pytest.raises(KernelError, match="two sides"):
        loaded_by(
            lambda d, s: asc.data_copy(d, s, [asc.SliceInfo(0, 7, 0, 1)], PACKED[:1]), ramp(48), 8
        )


def through_l1(copy, soc, **options):
    """What the cube core finds in its L1 after its vector core has run `copy(l1, ub)`."""
    found = []

    def kernel(x):
        local, l1 = ub(asc.float16, 0, 64), asc.LocalTensor(asc.float16, asc.TPosition.A1, 64, 64)
        asc.data_copy(local, gm(x), 64)
        drain()
        copy(l1, local)
        if asc.ascend_is_aiv():
            asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_MTE3)
        else:
            asc.cross_core_wait_flag(3, 2, asc.PipeID.PIPE_MTE1)
            drain()  # the wait holds MTE1 alone
            found.extend(current_core().memory.read(l1.pointer.span(64))[0])

    mixed = asc.runtime.config.KernelType.MIX_AIC_1_1
    assert kinds(launch(kernel, ramp(64, np.float16), soc=soc, kernel_type=mixed, **options)) == []
    return found


def test_a_950_vector_core_writes_into_its_cube_cores_l1():
    assert through_l1(lambda l1, x: asc.data_copy(l1, x, 64), "Ascend950PR") == list(range(1, 65))


def test_a_padded_copy_to_l1_arrives_as_nz():
    params = asc.DataCopyExtParams(2, 40, 0, 0), asc.Nd2NzParams(1, 2, 20, 0, 20, 2, 1, 0)
    found = through_l1(lambda l1, x: asc.data_copy_pad(l1, x, *params), "Ascend950PR")
    rest = [0] * 12
    assert found == [*range(1, 17), *range(33, 49), 17, 18, 19, 20, *rest, 49, 50, 51, 52, *rest]


def test_on_a2_a_copy_to_l1_needs_a_matmul_object():
    with pytest.raises(KernelError, match="register_matmul"):
        through_l1(lambda l1, x: asc.data_copy(l1, x, 64), "Ascend910B1")


def atomic_kernel(switch_on, padded=False, switch_off=True):
    def kernel(x, out):
        local = ub(x.dtype, 0, 32)
        asc.data_copy(local, gm(x + asc.get_block_idx() * 32), 32)
        drain()
        switch_on(x.dtype)
        if padded:
            asc.data_copy_pad(gm(out), local, asc.DataCopyExtParams(1, 32 * x.dtype.sizeof()))
        else:
            asc.data_copy(gm(out), local, 32)
        if switch_off:
            asc.set_atomic_none()

    return kernel


@pytest.mark.parametrize("soc", SPLIT)
@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "float16", "float32"])
@pytest.mark.parametrize(
    ("mode", "combine"),
    [(asc.set_atomic_add, np.sum), (asc.set_atomic_max, np.max), (asc.set_atomic_min, np.min)],
)
def test_atomic_copies_combine_with_what_gm_holds(soc, dtype, mode, combine):
    data = np.random.default_rng(0).integers(-9, 9, (5, 32)).astype(dtype)
    out = data[4].copy()
    report = launch(atomic_kernel(mode, padded=soc == SPLIT[1]), data, out, blocks=4, soc=soc)
    np.testing.assert_array_equal(out, combine(data, axis=0))
    assert kinds(report) == []


def test_atomic_mode_left_on_is_reported_where_it_was_switched_on():
    x = np.ones(32, np.float32)
    report = launch(atomic_kernel(asc.set_atomic_add, switch_off=False), x, x.copy())
    assert kinds(report) == ["state"]
    assert says(report, "set_atomic_none")


def test_after_set_atomic_none_a_copy_overwrites():
    def copy(dst, src):
        asc.set_atomic_add(asc.int32)
        asc.set_atomic_type(asc.float32)
        asc.data_copy(dst, src, 8)
        asc.set_atomic_none()
        asc.data_copy(dst[8:], src, 8)

    report, result = stored_by(copy, ramp(8), 16, fill=10)
    assert (kinds(report), list(result)) == ([], [*range(11, 19), *range(1, 9)])


def test_an_atomic_type_that_is_not_the_tensors_is_reported():
    x = np.ones(32, np.float32)
    report = launch(atomic_kernel(lambda _: asc.set_atomic_add(asc.int32)), x, x.copy())
    assert says(report, "combined as int32")


@pytest.mark.parametrize(
    ("soc", "mode", "dtype"),
    [
        ("Ascend910A", asc.set_atomic_add, "float16"),
        ("Ascend310P3", asc.set_atomic_add, "int32"),
        ("Ascend310P3", asc.set_atomic_max, "float32"),
        ("Ascend910B1", asc.set_atomic_add, "uint8"),
    ],
)
def test_atomics_that_a_product_lacks(soc, mode, dtype):
    x = np.ones(32, dtype)
    assert refusal(atomic_kernel(mode), x, x.copy(), soc=soc).kind == "unsupported"


def test_resetting_the_pipe_switches_atomics_off_but_fetching_it_does_not():
    def copy(dst, src):
        pipe = asc.TPipe()
        asc.set_atomic_add(asc.float32)
        asc.get_tpipe_ptr()
        asc.data_copy(dst, src, 8)
        pipe.reset()
        asc.data_copy(dst[8:], src, 8)

    report, result = stored_by(copy, ramp(8), 16, fill=10)
    assert (kinds(report), list(result[::8])) == ([], [11, 1])


@pytest.mark.parametrize("soc", SPLIT)
def test_a_padded_copy_to_l1_feeds_a_matmul(soc):
    def kernel(a, b, c, workspace, tiling):
        position, adv = asc.TPosition, asc.adv
        mm = adv.Matmul(
            adv.MatmulType(position.TSCM, asc.CubeFormat.NZ, asc.half),
            adv.MatmulType(position.GM, asc.CubeFormat.ND, asc.half),
            adv.MatmulType(position.GM, asc.CubeFormat.ND, asc.float32),
        )
        adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
        if asc.get_sub_block_idx() == 0:
            local, l1 = ub(asc.half, 0, 512), asc.LocalTensor(asc.half, position.TSCM, 0, 512)
            asc.data_copy(local, gm(a), 512)
            drain()
            layout = asc.Nd2NzParams(1, 16, 20, 0, 20, 16, 1, 0)
            asc.data_copy_pad(l1, local, asc.DataCopyExtParams(16, 40), layout)
            mm.set_tensor_a(l1)
            mm.set_tensor_b(gm(b))
            mm.iterate_all(gm(c))
        mm.end()

    sizes = {"m": 16, "n": 16, "k": 32}
    fields = {
        f"{kind}_{name}": size for kind in ("single_core", "base") for name, size in sizes.items()
    }
    ones = dict.fromkeys(["used_core_num", "depth_a1", "depth_b1", "step_m", "step_n"], 1)
    tiling = asc.adv.TCubeTiling(m=16, n=16, k_a=32, k_b=32, **fields, **ones)
    a, b = ramp(512, np.float16).reshape(16, 32), ramp(512, np.float16).reshape(32, 16)
    c = np.zeros((16, 16), np.float32)
    assert kinds(launch(kernel, a, b, c, np.zeros(1024, np.uint8), tiling, soc=soc)) == []
    np.testing.assert_array_equal(c, a[:, :20].astype(np.float32) @ b[:20])


def test_in_counter_mode_each_repeat_of_copy_takes_the_whole_count():
    source = np.arange(1280, dtype=np.int32)

    def first_two_blocks_of_each_row(out, local):
        packed = ub(asc.int32, 8192, 320)
        asc.set_mask_count()
        asc.copy(packed, local, 160, 2, asc.CopyRepeatParams(1, 8, 20, 1))
        asc.set_mask_norm()
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(out, packed, 320)

    report, result = stored_by(first_two_blocks_of_each_row, source, 320)
    assert not report.findings
    assert (result == source.reshape(20, 8, 8)[:, :2].transpose(1, 0, 2).ravel()).all()
