"""A chip with more of something is never slower, and is faster where that was the limit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.soc import load_profile
from ascendsim.soc.changes import changed, value_at

TILE = 32768  # float16 elements
NOISE = 0.03  # cores meet in another order
RESOURCES = ["hbm.peak_gb_per_s", "l2.bytes_per_cycle", "l2.size_mib", "clock_mhz"]


@asc.jit
def stream(source, target, tiles: int, passes: int, stores: int):
    """Each block reads its own tiles again and again, and stores after the first `stores`."""
    x, y = asc.GlobalTensor(), asc.GlobalTensor()
    x.set_global_buffer(source)
    y.set_global_buffer(target)
    loaded = asc.LocalTensor(source.dtype, asc.TPosition.VECIN, 0, TILE)
    stored = asc.LocalTensor(source.dtype, asc.TPosition.VECOUT, 2 * TILE, TILE)
    for _ in range(passes):
        for tile in range(tiles):
            start = (asc.get_block_idx() * tiles + tile) * TILE
            asc.data_copy(loaded, x[start:], TILE)
            if tile < stores:
                asc.data_copy(y[start:], stored, TILE)


def run(soc, blocks, tiles, passes=1, stores=0, l2="cold"):
    with ascendsim.simulate(timing_only=True, check=False, explain=False, l2=l2) as sim:
        sim.chip = changed(soc, {"launch.base_cycles": 0, "launch.block_cycles": 0})
        size = blocks * tiles * TILE
        stream[blocks](placeholder(size), placeholder(size), tiles, passes, stores)
    return sim.launches[0]


def raised(soc, key, factor):
    return changed(soc, {key: float(value_at(soc, key) * factor)})


@settings(max_examples=25)
@given(
    st.sampled_from(["Ascend910B1", "Ascend910B4", "Ascend950PR", "Ascend310P3"]),
    st.sampled_from(RESOURCES),
    st.sampled_from([1.25, 2, 10]),
    st.tuples(st.sampled_from([1, 8, 40]), st.integers(2, 4), st.integers(1, 3), st.integers(0, 2)),
)
def test_more_of_a_resource_never_slows_a_kernel(name, key, factor, work):
    soc = changed(load_profile(name).soc, {"l2.size_mib": 4.0})
    assert run(raised(soc, key, factor), *work).time_us <= run(soc, *work).time_us * (1 + NOISE)


@pytest.mark.parametrize(
    ("key", "work", "limit"),
    [
        ("hbm.peak_gb_per_s", (48, 8), "HBM bandwidth is used up"),
        ("l2.bytes_per_cycle", (48, 8, 1, 0, "warm"), "L2 bandwidth is used up"),
        ("l2.size_mib", (48, 12, 3), "HBM bandwidth is used up"),
        ("hbm.peak_gb_per_s", (48, 4, 4), "are the limit together"),
        ("clock_mhz", (1, 8), "how fast one core copies"),
    ],
)
def test_the_report_names_the_limit_and_raising_that_helps(a2, key, work, limit):
    soc = changed(a2, {"l2.size_mib": 32.0})
    before, after = run(soc, *work), run(raised(soc, key, 2), *work)
    assert limit in before.verdict
    assert after.time_us < 0.8 * before.time_us


def test_a_faster_hbm_speeds_up_a_product_that_streams_its_weights(tmp_path):
    (tmp_path / "fast.toml").write_text('extends = "Ascend910B1"\nhbm.peak_gb_per_s = 17590')
    usual, fast = (
        ascendsim.estimate("matmul", m=16, n=7168, k=7168, soc=soc)
        for soc in ("Ascend910B1", tmp_path / "fast.toml")
    )
    assert fast.time_us < 0.65 * usual.time_us
    assert "HBM bandwidth is used up" in usual.verdict
    assert "how fast one core copies" in fast.verdict


def test_the_950dt_reads_as_fast_as_measured_and_adds_faster_than_the_950pr():
    """triton_chip_benchmarks: reads reach 3937 GB/s."""
    launch = run(load_profile("Ascend950DT").soc, 64, 8)
    assert launch.memory["HBM"]["read_bytes"] / launch.time_us / 1000 == pytest.approx(
        3937, rel=0.1
    )
    pr, dt = (ascendsim.estimate("add", shape="4096x8192", soc=x) for x in ("950PR", "950DT"))
    assert pr.time_us >= 1.7 * dt.time_us


@pytest.mark.parametrize(
    ("soc", "dtype", "n", "k", "gb_per_s"),
    [("Ascend310P1", "float16", 2048, 4096, 150), ("Ascend310B4", "int8", 1536, 2048, 12.7)],
)
def test_the_small_chips_stream_weights_as_measured(soc, dtype, n, k, gb_per_s):
    launch = ascendsim.estimate("matmul", m=2, n=n, k=k, dtype=dtype, b_format="NZ", soc=soc)
    size_bytes = n * k * np.dtype(dtype).itemsize
    assert size_bytes / launch.time_us / 1000 == pytest.approx(gb_per_s, rel=0.1)
