"""L2 contents, and the time of transfers through L2 and HBM."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.isa.move import Nd2Nz
from ascendsim.isa.operands import Allocation, Pointer, Region, Space
from ascendsim.numerics.dtypes import UINT8
from ascendsim.timing.l2 import L2Cache
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.steps import Transfer
from ascendsim.timing.transfers import transfer_of

KIB, MIB = 1024, 1024 * 1024
TENSOR = Allocation("x", 1024 * MIB)


def region(address, row_bytes, rows=1, pitch=0, bypass=False):
    base = Pointer(Space.GM, address, UINT8, TENSOR.size_bytes, TENSOR, bypass)
    return Region(base, row_bytes, rows, pitch)


def load(soc, where):
    return Transfer(where, False, soc.paths["gm_ub"], 0)


regions = st.builds(
    region,
    st.integers(0, 4000),
    st.integers(1, 600),
    st.integers(1, 5),
    st.sampled_from([0, 128, 130, 700, 1024]),
)


@given(st.lists(regions, min_size=1, max_size=30))
def test_contents_are_exact_by_sector_whatever_the_tiles(accesses):
    cache, held = L2Cache(MIB, 128), set()
    for each in accesses + accesses:
        touched = set((each.addresses() // 128).ravel().tolist())
        tile, absent, _ = cache.access(each, is_write=False)
        assert (tile.sectors, absent) == (len(touched), len(touched - held))
        held |= touched


@given(st.lists(st.tuples(regions, st.booleans()), min_size=1, max_size=40), st.booleans())
def test_renewing_the_tables_changes_nothing(accesses, in_l2):
    tensor = Allocation("x", 6 * KIB, in_l2=in_l2)
    plain, renewed = (L2Cache(8 * KIB if in_l2 else 3 * KIB, 128) for _ in range(2))
    for each, is_write in accesses:
        each = each._replace(base=each.base._replace(allocation=tensor))
        assert plain.access(each, is_write)[1:] == renewed.access(each, is_write)[1:]
        renewed._renew_tables()


@given(st.lists(st.lists(st.tuples(regions, st.integers(0, 3)), max_size=8), max_size=5))
def test_contents_are_exact_over_launches_whatever_the_views(launches):
    whole, left, held = Allocation("whole", 16 * KIB), (), set()
    for accesses in launches:
        cache = L2Cache(MIB, 128, left=left)
        views = [Allocation("view", 10 * KIB, within=(whole, i * KIB)) for i in range(4)]
        for each, view in accesses:
            touched = set(((each.addresses() + view * KIB) // 128).ravel().tolist())
            each = each._replace(base=each.base._replace(allocation=views[view]))
            assert cache.access(each, is_write=False)[1] == len(touched - held)
            held |= touched
            if view % 2:
                cache._renew_tables()
        left = cache.left()
        assert sum(tile.held for tile in left) == len(held)


@pytest.mark.parametrize(("span_mib", "hit_rate"), [(288, 0.0), (72, 0.75)])
def test_four_passes_hit_as_measured_on_a_910b1(a2, span_mib, hit_rate):
    """The vendor's data-copy study: 0.005% over 288 MiB, and 75.00% over 72 MiB."""
    memory = SharedMemory(a2)
    for address in list(range(0, span_mib * MIB, MIB)) * 4:
        memory.serve(load(a2, region(address, MIB)), 0)
    assert 1 - memory.traffic.hbm_read_bytes / memory.traffic.l2_read_bytes == hit_rate


def test_a_write_stays_in_l2_until_it_is_evicted():
    cache = L2Cache(4 * KIB, 128)
    assert cache.access(region(0, 3 * KIB), is_write=True)[2] == 0
    assert cache.access(region(KIB, KIB), is_write=False)[1:] == (0, 0)
    # The 2 KiB that were not read again are the oldest.
    assert cache.access(region(8 * KIB, 2 * KIB), is_write=False)[1:] == (16, 16)
    assert cache.access(region(16 * KIB, 2 * KIB), is_write=False)[1:] == (16, 8)


@pytest.mark.parametrize("is_write", [False, True])
def test_earlier_kernels_writes_go_to_hbm_as_new_lines_take_their_place(is_write):
    cache = L2Cache(MIB, 128, dirty_share=0.25)
    tiles = [region(i * 64 * KIB, 64 * KIB) for i in range(16)]
    assert sum(cache.access(tile, is_write)[2] for tile in 2 * tiles) == MIB // 4 // 128
    # None of theirs is left now.
    assert cache.access(region(MIB, MIB), is_write=False)[2] == is_write * MIB // 128


def test_results_are_evicted_before_an_operand_that_is_read_again():
    cache = L2Cache(4 * KIB, 128)
    for _ in range(2):
        cache.access(region(0, 2 * KIB), is_write=False)
    written_back = [cache.access(region((8 + i) * KIB, KIB), is_write=True)[2] for i in range(4)]
    assert written_back == [0, 0, 8, 8]
    assert cache.access(region(0, 2 * KIB), is_write=False)[1] == 0


def test_a_long_stream_evicts_earlier_kernels_writes_only_once():
    cache = L2Cache(100 * KIB, 128, dirty_share=0.5)
    tiles = (region(i * 8 * KIB, (3 + i % 5) * KIB) for i in range(120))
    written_back = sum(cache.access(tile, is_write=False)[2] for tile in tiles)
    assert written_back * 128 == pytest.approx(50 * KIB, abs=7 * KIB)


def test_a_read_waits_for_the_write_that_makes_room_for_it(a2):
    dirty = a2.model_copy(update={"l2": a2.l2.model_copy(update={"dirty_share": 1.0})})
    times = [SharedMemory(x).serve(load(a2, region(0, 64 * KIB)), 0)[0] for x in (a2, dirty)]
    assert times[1] == pytest.approx(2 * times[0], abs=2)


def test_a_share_of_a_tensor_in_l2_is_scattered_over_all_of_it():
    partly = Allocation("partly", 32 * MIB, in_l2=0.25)
    cache, base = L2Cache(64 * MIB, 128), Pointer(Space.GM, 0, UINT8, 32 * MIB, partly)
    for address in range(0, 32 * MIB, 8 * MIB):
        absent = cache.access(Region(base.at(address), 8 * MIB), is_write=False)[1]
        assert absent * 128 / (8 * MIB) == pytest.approx(0.75, abs=0.05)


def test_a_tensor_that_an_earlier_kernel_left_in_l2_hits_as_far_as_it_fits():
    warm = Allocation("warm", 3 * MIB, in_l2=True)
    cache, base = L2Cache(MIB, 128), Pointer(Space.GM, 0, UINT8, 3 * MIB, warm)
    assert cache.access(Region(base.at(2 * MIB), MIB), is_write=False)[1] == 0
    assert cache.access(Region(base.at(MIB), KIB), is_write=False)[1] == KIB // 128


def conversion_cycles(soc, row_bytes, pitch_bytes):
    """Of 256 rows from L2 into L1, as NZ."""
    source = region(0, row_bytes)._replace(rows=256, pitch_bytes=pitch_bytes)
    transfer = transfer_of(Nd2Nz.of(Pointer(Space.L1, 0, UINT8, 0), source, 256), soc)
    memory = SharedMemory(soc)
    memory.serve(transfer, 0)
    return memory.serve(transfer, 100_000)[0] - transfer.path.nd2nz_setup_cycles


def test_converting_a_row_to_nz_costs_time_only_if_the_row_is_narrow(a2):
    path = a2.paths["gm_l1"]
    narrow, wide = (conversion_cycles(a2, size, 7 * 512) for size in (128, 512))
    assert narrow == pytest.approx(256 * path.nd2nz_row_cycles, abs=1)
    assert wide == pytest.approx(256 * 512 / path.bytes_per_cycle, abs=1)


def test_rows_a_large_power_of_two_apart_crowd_the_banks_of_l2(a2):
    times = [conversion_cycles(a2, 512, pitch) for pitch in (63 * 512, 16 * KIB, 32 * KIB, MIB)]
    assert times[0] < times[1] < times[2] == times[3]
    assert times[2] / times[0] == pytest.approx(1 + a2.l2.bank_conflict_cost, rel=0.01)


def test_a_bypassing_read_leaves_nothing_behind(a2):
    memory = SharedMemory(a2)
    for bypass in (True, True, False, False):
        memory.serve(load(a2, region(0, KIB, bypass=bypass)), 0)
    assert memory.traffic.hbm_read_bytes == 3 * KIB


def test_one_core_reads_at_its_ports_rate(a2):
    memory, path, size = SharedMemory(a2), a2.paths["gm_ub"], 64 * KIB
    cycles, lost, latency = memory.serve(load(a2, region(0, size)), 0)
    assert cycles == pytest.approx(size / path.miss_bytes_per_cycle, abs=1)
    assert (lost, latency) == (0, path.latency_cycles + a2.hbm.latency_cycles)
    cycles, lost, latency = memory.serve(load(a2, region(0, size)), 10_000)
    assert cycles == pytest.approx(size / path.bytes_per_cycle, abs=1)
    assert (lost, latency) == (0, path.latency_cycles)


def test_all_cores_together_read_at_the_rate_of_hbm(a2):
    memory, size = SharedMemory(a2), 64 * KIB
    served = [memory.serve(load(a2, region(core * size, size)), 0, core) for core in range(48)]
    cycles, lost, _ = served[-1]
    terabytes_per_s = 48 * size / cycles * a2.clock_mhz / 1e6
    assert terabytes_per_s == pytest.approx(1208 / 828, rel=0.02)  # the vendor's 1208 MB in 828 us
    assert lost == cycles - served[0][0]


def test_reading_what_is_still_on_its_way_waits_for_it(a2):
    memory = SharedMemory(a2)
    first, second = (memory.serve(load(a2, region(0, 64 * KIB)), now)[0] for now in (0, 10))
    assert second == first - 10


def test_a_hit_does_not_overtake_the_misses_before_it(a2):
    memory, size = SharedMemory(a2), 64 * KIB
    memory.serve(load(a2, region(0, size)), 0)
    misses = [memory.serve(load(a2, region(i * size, size)), 10_000, i)[0] for i in range(1, 48)]
    hit = memory.serve(load(a2, region(0, size)), 10_000)[0]
    assert hit == pytest.approx(misses[-1], rel=0.02)


def test_stores_take_no_time_from_reads_that_wait_for_hbm(a2):
    """The vendor's add, with its inputs past L2, takes only the time of its reads."""
    alone, mixed, size = SharedMemory(a2), SharedMemory(a2), 64 * KIB
    for core in range(48):
        read = load(a2, region(core * size, size))
        assert mixed.serve(read, 0, core) == alone.serve(read, 0, core)
        mixed.serve(
            Transfer(region(64 * MIB + core * size, size), True, a2.paths["ub_gm"], 0), 0, core
        )


def test_the_loads_and_stores_of_one_vector_core_take_turns_on_its_port(a2):
    memory, size = SharedMemory(a2), 110 * KIB
    memory.serve(load(a2, region(0, size)), 0)
    store = Transfer(region(MIB, size), True, a2.paths["ub_gm"], 0)
    assert memory.serve(load(a2, region(0, size)), 10_000, 0)[:2] == (1024, 0)
    assert memory.serve(store, 10_000, 1)[:2] == (1024, 0)
    assert memory.serve(store, 10_000, 0)[:2] == (2048, 1024)


@pytest.mark.parametrize(
    ("size", "measured_us"), [(32, 0.151), (4 * KIB, 0.174), (32 * KIB, 0.294)]
)
def test_an_awaited_store_takes_as_long_as_on_an_a3(a2, size, measured_us):
    """ascend-kernel-lab, at 1800 MHz."""
    store = Transfer(region(0, size), True, a2.paths["ub_gm"], 0)
    cycles, _, latency = SharedMemory(a2).serve(store, 0)
    assert (cycles + latency) / 1800 == pytest.approx(measured_us, rel=0.15)


@pytest.mark.parametrize(
    ("core", "address", "now", "waits"),
    [(1, 32, 50, True), (0, 32, 50, False), (1, 512, 50, False), (1, 32, 1000, False)],
)
def test_only_stores_of_two_cores_into_one_line_take_turns(a2, core, address, now, waits):
    memory, path = SharedMemory(a2), a2.paths["ub_gm"]
    memory.serve(Transfer(region(0, 32), True, path, 0), 0, core=0)
    _, lost, _ = memory.serve(Transfer(region(address, 32), True, path, 0), now, core)
    assert lost == waits * path.shared_row_cycles
