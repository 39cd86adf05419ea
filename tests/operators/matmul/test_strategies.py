"""The plans are those of the vendor's library: MatMulV3's host code, and profiled block counts."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ascendsim import asc
from ascendsim.api.tiling.rules import check_tiling
from ascendsim.kernels.library.matmul import locate, share_out
from ascendsim.soc import load_profile
from tests.operators.matmul.support import plan_of
from tests.support import COUPLED, SPLIT, launch


def base(plan):
    return plan.tiling.base_m, plan.tiling.base_n, plan.tiling.base_k


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, (128, 256, 64, 8, 4)),
        ({"bias": True}, (128, 256, 64, 4, 4)),
        ({"k": 6144}, (128, 256, 64, 4, 4)),
        ({"dtype": "float32"}, (128, 256, 32, 8, 4)),
        ({"trans_a": True, "trans_b": True}, (256, 128, 64, 4, 8)),
        ({"trans_b": True, "n": 2048}, (256, 128, 64, 4, 8)),
        ({"soc": "Ascend950PR"}, (256, 256, 64, 4, 4)),
    ],
)
def test_the_base_block_and_its_steps(keywords, expected):
    plan = plan_of(**{"m": 4096, "n": 4096, "k": 4096} | keywords)
    assert (*base(plan), plan.tiling.step_k_a, plan.tiling.step_k_b) == expected


def test_blocks_are_lowered_to_fill_the_last_round():
    plan = plan_of(m=256, n=4096, k=4096)  # 2 x 16 full blocks would leave 16 of 24 cores idle
    assert (plan.tiling.base_m, plan.items) == (96, 48)


@pytest.mark.parametrize(
    ("m", "n", "blocks"),
    [(8, 64, 4), (8, 512, 16), (8, 2112, 19), (8, 7168, 19), (8, 2560, 20), (128, 432, 18)],
)
def test_few_rows_take_the_blocks_that_a_910b4_was_seen_to(m, n, blocks):
    assert plan_of("Ascend910B4", m=m, n=n, k=2048, trans_b=True).items == blocks


@pytest.mark.parametrize(
    ("m", "n", "blocks"), [(12000, 16, 30), (16000, 16, 25), (64, 112, 28), (1280, 21136, 20)]
)
def test_even_shares_take_the_blocks_that_a_910b_was_seen_to(m, n, blocks):
    assert plan_of("Ascend910B", m=m, n=n, k=768).items == blocks


def test_k_is_split_from_384_for_each_core():
    assert plan_of(m=256, n=256, k=384 * 24).slices == 24
    assert plan_of(m=256, n=256, k=384 * 24 - 128).slices == 1
    assert plan_of(m=256, n=256, k=384 * 24, trans_b=True).slices == 1
    assert plan_of("Ascend310P3", m=128, n=128, k=384 * 24).slices == 1


@pytest.mark.parametrize(
    ("n", "k", "expected"), [(1024, 192, ""), (1024, 144, "a"), (1000, 1024, "b"), (1000, 8, "ab")]
)
def test_ragged_rows_are_rewritten(n, k, expected):
    assert plan_of(m=1024, n=n, k=k).to_nz == expected


def test_a_super_tile_is_one_round_until_l2_overflows():
    small, large = (plan_of(m=size, n=size, k=size) for size in (4096, 8192))
    assert (small.band, small.span) == (4, 6)
    rows, columns = large.band * 128, large.span * 256
    assert 50 << 20 < 2 * ((rows + columns) * 8192 + rows * columns) <= 100 << 20


@settings(max_examples=25)
@given(*[st.integers(1, 7)] * 4)
def test_every_item_is_visited_once(rows, columns, band, span):
    tiling = asc.adv.TCubeTiling(single_core_m=1, single_core_n=1)
    visited = []

    def kernel(tiling, work):
        for item in range(work.items):
            visited.append(tuple(map(int, locate(item, tiling, work))))

    launch(kernel, tiling, share_out(rows, columns, min(band, rows), min(span, columns), batch=2))
    assert sorted(visited) == [
        (i, j, k) for i in range(2) for j in range(rows) for k in range(columns)
    ]


sizes = st.sampled_from([1, 16, 100, 144, 256, 384, 1000, 4096, 12288, 70000])


@settings(max_examples=150)
@given(
    soc=st.sampled_from(SPLIT + COUPLED),
    keywords=st.fixed_dictionaries(
        dict.fromkeys("mnk", sizes)
        | dict.fromkeys(("trans_a", "trans_b", "bias"), st.booleans())
        | {"dtype": st.sampled_from(["float16", "int8"]), "batch": st.sampled_from([1, 1, 5])}
    ),
)
def test_every_plan_is_valid_and_reads_back(soc, keywords):
    assume(not (soc == "Ascend910A" and keywords["dtype"] == "int8" and keywords["trans_a"]))
    plan = plan_of(soc, **keywords)
    check_tiling(plan.tiling, plan.spec, load_profile(soc).soc)
    assert plan_of(soc, **keywords, tiling=str(plan)) == plan
