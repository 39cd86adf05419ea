"""Arrays, structs, output, caches and the other calls that the scalar unit serves alone."""

import ctypes

import numpy as np
import pytest

from ascendsim import asc
from ascendsim.asc.language.core.struct import Field, Struct, StructField
from ascendsim.asc.runtime.config import KernelType
from ascendsim.soc import support
from ascendsim.soc.schema import Arch
from tests.api.copy.support import drain, evaluated
from tests.support import gm, kinds, launch, refusal, source_of, ub

MODE = asc.RoundMode


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (asc.scalar_count_leading_zero, [0x0FFF], 52),
        (asc.scalar_count_leading_zero, [0], 64),
        (asc.scalar_get_count_of_value, [0xF0F, 1], 8),
        (asc.scalar_get_count_of_value, [0xF0F, 0], 56),
        (asc.scalar_get_sff_value, [2**60 + 256, 1], 8),
        (asc.scalar_get_sff_value, [7, 0], 3),
        (asc.scalar_get_sff_value, [0, 1], -1),
        (asc.count_bits_cnt_same_as_sign_bit, [1], 62),
        (asc.count_bits_cnt_same_as_sign_bit, [-(2**63)], 0),
        (asc.count_bits_cnt_same_as_sign_bit, [-4], 61),
        (asc.count_bits_cnt_same_as_sign_bit, [-1], -1),
        (asc.scalar_cast, [2.5, asc.int32, MODE.CAST_ROUND], 3),
        (asc.scalar_cast, [2.5, asc.int32, MODE.CAST_RINT], 2),
        (asc.scalar_cast, [-2.5, asc.int32, MODE.CAST_FLOOR], -3),
        (asc.scalar_cast, [-2.5, asc.int32, MODE.CAST_CEIL], -2),
        (asc.scalar_cast, [1.0001, asc.half, MODE.CAST_ODD], 1 + 2**-10),
        (asc.get_arch_version, [0], 0x220),
        (asc.get_icache_preload_status, [], 0),
        (asc.get_data_block_size_in_bytes, [], 32),
    ],
)
def test_scalar_functions(function, arguments, expected):
    assert evaluated(lambda: [function(*arguments)]) == [expected]


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda: asc.scalar_cast(1.0, asc.half, MODE.CAST_RINT), "unsupported"),
        (lambda: asc.get_hccl_context(0), "unsupported"),
        (lambda: asc.inline("int i;"), "unsupported"),
        (lambda: asc.pipe_barrier(asc.PipeID.PIPE_MTE4), "unsupported"),
        (lambda: asc.static_assert(test=False), "usage"),
        (lambda: asc.set_aipp_functions(), "unsupported"),
        (lambda: asc.load_image_to_local(), "unsupported"),
        (lambda: asc.array(asc.int32, 2)[2], "usage"),
        (lambda: asc.array(asc.int32, []), "usage"),
        (lambda: asc.ShapeInfo([1]).shape(1), "usage"),
        (lambda: asc.printf("%d %d", 1), "usage"),
        (lambda: asc.printf("%q", 1), "usage"),
        (lambda: asc.icache_preload(-1), "usage"),
        (lambda: asc.LocalTensor(asc.half).get_value(0), "usage"),
        (lambda: asc.TensorDesc().get_shape(0), "usage"),
        (lambda: asc.trap(), "usage"),
    ],
)
def test_refusals_name_the_users_line(call, kind):
    finding = refusal(call)
    assert (finding.kind, finding.locations[0].file) == (kind, __file__)


def test_a_function_says_which_chips_have_it():
    assert set(support.row("get_system_cycle")) == {Arch.V2201, Arch.V3510}
    assert "Ascend310P3" in refusal(lambda: asc.get_system_cycle(), soc="Ascend310P3").message


def test_arrays_and_shapes():
    def facts():
        sizes = asc.array(asc.uint8, 2, fill_value=3)
        sizes[1] = 260
        tensor = ub(asc.half, 0, 16)
        tensor.set_shape_info(asc.ShapeInfo(sizes, asc.array(asc.int32, [5, 6]), asc.DataFormat.NZ))
        info = tensor[4:].get_shape_info()
        return len(sizes), info.shape(1), info.original_shape(0), asc.get_shape_size(info)

    assert evaluated(facts) == [2, 4, 5, 12]
    assert kinds(launch(lambda: asc.array(asc.int32, 2)[0])) == ["uninitialised"]


class Tile(Struct):
    flag = Field(asc.int8, 1)
    length = Field(asc.int64, 2)


class Tiling(Struct, pack=4):
    scale = Field(asc.int16, 3)
    tile = StructField(Tile)


def test_a_struct_has_the_layout_of_c():
    class CTile(ctypes.Structure):
        _fields_ = (("flag", ctypes.c_int8), ("length", ctypes.c_int64))

    assert Tile().pack() == bytes(CTile(1, 2))
    assert Tiling().pack() == b"\3\0\0\0" + bytes(CTile(1, 2))


def test_each_core_has_its_own_nested_struct():
    def kernel(tiling, out):
        tiling.tile.length += asc.get_block_idx()
        made = Tiling(scale=tiling.tile.length, tile=Tile(length=tiling.scale))
        twin = made.create_local()
        twin.tile.length = 0
        gm(out).set_value(asc.get_block_idx() * 16, made.scale * 10 + made.tile.length)

    tiling, out = Tiling(), np.zeros(48, np.int32)
    launch(kernel, tiling, out, blocks=3)
    assert (list(out[::16]), tiling.tile.length) == ([23, 33, 43], 2)


def test_printf(capsys):
    def kernel(x):
        asc.printf(
            "%s %ld: %.2f %x %u%%\n", "core", asc.get_block_idx(), gm(x).get_value(0), 255, -1
        )

    x = np.full(1, 1.5, np.float16)
    launch(kernel, x)
    launch(kernel, x, timing_only=True)
    assert capsys.readouterr().out.splitlines() == [
        "core 0: 1.50 ff 4294967295%",
        "core 0: <not computed> ff 4294967295%",
    ]


def test_dumps_wait_for_the_data(capsys, tmp_path):
    def kernel(x):
        local = ub(asc.int32, 64, 16)
        asc.dump_tensor(gm(x), 1, 1)
        asc.data_copy(local, gm(x), 16)
        asc.dump_tensor(local, 5, 3, asc.ShapeInfo(asc.array(asc.int32, [2, 2])))
        asc.adds(local, local, 1, 16)
        local.print(10)
        local.to_file(str(tmp_path / "local.bin"))
        asc.data_copy(gm(x), local, 16)
        asc.dump_acc_chk_point(gm(x), 6, 8, 2)

    x = np.arange(16, dtype=np.int32)
    assert kinds(launch(kernel, x, auto_sync=False)) == []
    assert capsys.readouterr().out.splitlines()[2:] == [
        "DumpTensor: desc=5, addr=40, data_type=int32, position=UB, dump_size=3",
        "[[0, 1],",
        "[2, -]]",
        "0000: 1 2 3 4 5 6 7 8",
        "0008: 9 10",
        "DumpTensor: desc=6, addr=20, data_type=int32, position=GM, dump_size=2",
        "[9, 10]",
    ]
    np.testing.assert_array_equal(np.fromfile(tmp_path / "local.bin", np.int32), x)


@pytest.mark.parametrize(("soc", "ticks_per_us"), [("Ascend910B1", 50), ("Ascend950PR", 1000)])
def test_the_system_counter_has_its_own_rate(soc, ticks_per_us, capsys):
    def work():
        asc.metrics_prof_start()
        for _ in asc.range(100):
            asc.duplicate(ub(asc.half, 0, 32000), 0.0, 32000)
        drain()
        asc.metrics_prof_stop()
        asc.print_time_stamp(7)
        return [asc.get_system_cycle()]

    [ticks] = evaluated(work, soc=soc)
    assert ticks / ticks_per_us == pytest.approx(launch(work, soc=soc).time_us, rel=0.01)
    assert capsys.readouterr().out.startswith("descId is 7, timeStamp is ")


def test_the_program_counter_follows_the_source():
    def counters():
        yield asc.get_program_counter()
        yield asc.get_program_counter()

    first, second = evaluated(counters)
    assert second == first + 1


def test_the_store_atomic_register():
    def fields():
        yield from asc.get_store_atomic_config()
        asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_F16, asc.AtomicOp.ATOMIC_SUM)
        yield from asc.get_store_atomic_config()

    assert evaluated(fields) == [0, 0, 2, 0]


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend310P3"])
def test_addresses_that_a_kernel_leaves_for_itself(soc):
    def kernel(workspace, context):
        asc.set_sys_workspace(workspace)
        asc.set_hccl_context(1, context)
        gm(asc.get_sys_workspace()).set_value(1, gm(asc.get_hccl_context(1)).get_value(0))

    workspace = np.zeros(2, np.uint8)
    launch(kernel, workspace, np.full(1, 7, np.uint8), soc=soc)
    assert list(workspace) == [0, 7]


def test_an_l2_hint_that_no_product_has_changes_nothing():
    def kernel(x, mode: asc.ConstExpr):
        source = gm(x)
        source.set_l2_cache_hint(mode, asc.CacheRwMode.RW)
        for _ in range(2):
            asc.data_copy(ub(x.dtype, 0, 4096), source, 4096)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    normal, bypassed, *others = (
        launch(kernel, np.zeros(4096, np.float32), mode, portability=True) for mode in asc.CacheMode
    )
    assert bypassed.cycles > normal.cycles
    for report in others:
        assert report.cycles == normal.cycles
        assert "cached as usual" in report.findings[0].message


def test_options_can_come_from_their_classes():
    def kernel():
        x = ub(asc.float32, 0, 8)
        asc.duplicate(x, 1, 8)
        asc.adds(x, x, 1, 8)

    for auto_sync, found in ((True, []), (False, ["race"])):
        options = vars(asc.CodegenOptions()) | vars(asc.CompileOptions(auto_sync=auto_sync))
        report = launch(kernel, blocks=asc.LaunchOptions(2).core_num, **options)
        assert kinds(report) == found


@pytest.mark.parametrize(
    ("extent", "found"),
    [
        (asc.CacheLine.SINGLE_CACHE_LINE, []),
        (asc.CacheLine.ENTIRE_DATA_CACHE, []),
        (None, ["race"]),
    ],
)
def test_a_scalar_store_reaches_another_core_once_it_is_flushed(extent, found):
    def kernel(out):
        shared = gm(asc.get_sys_workspace())
        if asc.get_block_idx() == 0:
            shared.set_value(0, 9)
            if extent is not None:
                asc.data_cache_clean_and_invalid(extent, shared, asc.DcciDst.CACHELINE_OUT)
        asc.sync_all()
        if asc.get_block_idx() == 1:
            gm(out).set_value(0, shared.get_value(0))
        asc.sync_all()

    out = np.zeros(1, np.uint8)
    assert kinds(launch(kernel, out, blocks=2, kernel_type=KernelType.MIX_AIV_1_0)) == found
    assert out[0] == 9


def test_a_preloaded_line_hits_and_a_flushed_one_misses(a2):
    def kernel(x, offset, flush):
        asc.data_cache_preload(gm(x), offset)
        if flush:
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(x + 8))
        gm(x).get_value(8)

    x, miss = np.zeros(16, np.uint64), a2.scalar.cache_miss_cycles
    hit = launch(kernel, x, 64, False).cycles
    assert launch(kernel, x, 0, False).cycles == hit + miss
    assert launch(kernel, x, 64, True).cycles > hit + miss


def test_a_watchpoint_traps_the_access_that_it_is_set_for():
    def kernel(element, enabled):
        local = ub(asc.float32, 0, 64)
        watch = asc.CheckLocalMemoryIAParam(0, 1, 2, is_vector_write=True, is_enable=enabled)
        asc.check_local_memory_ia(watch)
        local.set_value(element, 1.0)
        asc.duplicate(local[element:], 1.0, 8)

    assert source_of(refusal(kernel, 16, True)).startswith("asc.duplicate")
    for element, enabled in ((8, True), (24, True), (16, False)):
        assert kinds(launch(kernel, element, enabled)) == []


@asc.jit
def second_of_list(table, out, a=0, b=0):
    tensors, desc = asc.ListTensorDesc(table, 72, 2), asc.TensorDesc(asc.int32)
    desc.set_shape_addr(0)
    tensors.get_desc(desc, 1)
    data = desc.get_data_obj()
    facts = (tensors.get_size(), desc.get_dim(), desc.get_index(), desc.get_shape(1))
    facts += (
        data.get_size(),
        data.get_value(5),
        gm(tensors.get_data_ptr(0, asc.int32)).get_value(0),
    )
    for i in asc.static_range(7):
        gm(out).set_value(i, facts[i])


def list_table(first, second):
    return np.array([56, 2, 1, 4, 2 + (1 << 32), 2, 3, first, second], np.uint64)


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR"])
def test_a_table_of_tensors(soc):
    a, b, out = np.full(4, 7, np.int32), np.arange(6, dtype=np.int32), np.zeros(7, np.int32)
    table = list_table(a.ctypes.data, b.ctypes.data)
    launch(second_of_list, table, out, a, b, soc=soc)
    assert list(out) == [2, 2, 1, 3, 6, 5, 7]
    assert "lies in no tensor" in refusal(second_of_list, table, out, a).message
    assert "not a table" in refusal(second_of_list, table[1:], out).message


def test_properties_are_the_sizes_of_the_chip():
    sizes = []
    names = (asc.DEFAULT_C0_SIZE, asc.ONE_BLK_SIZE, asc.TOTAL_L0C_SIZE, asc.TOTAL_L1_SIZE)
    launch(lambda: sizes.extend(int(asc.property(name)) for name in names))
    assert sizes == [32, 32, 128 * 1024, 512 * 1024]


def test_a_static_assertion_stops_the_launch_with_its_message():
    assert not launch(lambda: asc.static_assert(True, "unseen")).findings
    assert "too wide" in refusal(lambda: asc.static_assert(False, "too wide")).message


def test_only_the_vector_cores_of_a_mixed_kernel_count_two_sub_blocks():
    seen = []

    def kernel():
        seen.append((bool(asc.ascend_is_aiv()), int(asc.get_sub_block_num())))

    launch(kernel, kernel_type=KernelType.MIX_AIC_1_2)
    assert sorted(seen) == [(False, 1), (True, 2), (True, 2)]
