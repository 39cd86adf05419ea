"""A subroutine that only feeds the Cube is run once, and no report can tell."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.studies import matmul
from ascendsim.runtime.core import Core

CALLS = 6
runs = []


def with_and_without(launch):
    """What `launch` gives with calls recalled, and with every call made."""
    recalled = launch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Core, "recall", lambda core, name, call, is_intact: call())
        return recalled, launch()


def figures(launch):
    busy = {name: pipe["busy_cycles"] for name, pipe in launch.pipes.items()}
    counts = [(x.kind, x.count) for x in launch.findings]
    return launch.cycles, busy, launch.stalls, launch.path_bytes, launch.cube_peak_share, counts


def product(rows, l0c_size=1 << 14):
    l0a = asc.LocalTensor(asc.float32, asc.TPosition.A2, 0, 1 << 13)
    l0b = asc.LocalTensor(asc.float32, asc.TPosition.B2, 0, 1 << 13)
    l0c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, l0c_size)
    asc.mmad(l0c, l0a, l0b, asc.MmadParams(rows, 64, 64))


@asc.jit
def plain(tensor, rows):
    runs.append(rows)
    product(rows + 0)


@asc.jit
def by_block(tensor, rows):
    product(rows * (1 + asc.get_block_idx()))


@asc.jit
def overrunning(tensor, rows):
    product(rows, l0c_size=16)


@asc.jit
def shrinking(tensor, rows):
    product(tensor.get_size())
    tensor.set_size(tensor.get_size() // 2)


@asc.jit
def switching(tensor, rows):
    product(rows)
    asc.set_hf32_mode(True)


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def loop(subroutine: asc.ConstExpr[object]):
    for turn in range(CALLS):
        tensor = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 64)
        subroutine(tensor, 32)
        product(tensor.get_size())
        asc.set_hf32_mode(turn == 3)


def timed(subroutine, **settings):
    with ascendsim.simulate(timing_only=True, check=False, **settings) as sim:
        loop[2](subroutine)
    return figures(sim.launches[0])


def test_a_recurring_call_is_not_made_every_time():
    runs.clear()
    timed(plain)
    assert 0 < len(runs) <= CALLS  # of twice as many


@pytest.mark.parametrize("subroutine", [plain, by_block, overrunning, shrinking, switching])
def test_what_a_call_depends_on_or_changes_is_not_lost(subroutine):
    recalled, made = with_and_without(lambda: timed(subroutine))
    assert recalled == made


def test_recalled_calls_count_toward_the_limit():
    # On each of two cores, a turn is a loop step, two products and a change of mode.
    timed(plain, max_instructions=2 * CALLS * 4)
    with pytest.raises(ascendsim.KernelError, match="has not ended"):
        timed(plain, max_instructions=2 * CALLS * 4 - 1)


@settings(max_examples=8)
@given(st.integers(1, 700), st.integers(1, 700), st.integers(1, 3000), st.booleans())
def test_first_generation_products_take_the_same_time(m, n, k, trans_b):
    def launch():
        sizes = {"m": m, "n": n, "k": k, "trans_b": trans_b, "block_dim": 3}
        return figures(ascendsim.estimate("matmul", soc="atlas-training", **sizes))

    recalled, made = with_and_without(launch)
    assert recalled == made


def test_unit_flags_and_the_feature_map_are_followed():
    def launch():
        square = [placeholder((2048, 2048)) for _ in range(3)]
        with ascendsim.simulate(timing_only=True, check=False) as sim:
            matmul.by_hand[2](*square, matmul.Case(2048, core_m=256, core_n=512))
        return figures(sim.launches[0])

    recalled, made = with_and_without(launch)
    assert recalled == made
