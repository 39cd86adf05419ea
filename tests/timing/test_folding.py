"""Folding changes no cycle, and spares the pipelines most of a loop."""

import random
from functools import partial
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim.timing import engine, folding
from ascendsim.timing.pipeline import Pipeline
from tests.timing import oracle
from tests.timing.test_engine import cramped, outcome, random_streams

unfolded = partial(engine.run, folding=False)


def counting(owner, method):
    return mock.patch.object(owner, method, autospec=True, side_effect=getattr(owner, method))


def loops(seed, soc, cores, turns):
    """Each core repeats one body and then another, so that known states meet new steps."""
    rng = random.Random(seed)
    first, second = (random_streams(rng, soc, cores, 16 * cores, False) for _ in range(2))
    streams = [a * turns + b * 2 + a * turns for a, b in zip(first, second, strict=True)]
    return streams, [rng.choice([0, 13]) for _ in streams]


@settings(max_examples=80)
@given(
    seed=st.integers(0, 2**32),
    cores=st.integers(1, 3),
    depth=st.sampled_from([1, 3, 32]),
    chunk=st.sampled_from([1, 7, 512]),
    is_cramped=st.booleans(),
    most_folds=st.sampled_from([40, 6000, 6000]),
    credit=st.sampled_from([0, 10**6, 10**6]),
)
def test_folding_changes_no_cycle_of_random_loops(
    a2, seed, cores, depth, chunk, is_cramped, most_folds, credit
):
    soc = cramped(a2) if is_cramped else a2
    case = *loops(seed, soc, cores, 15), chunk, depth, soc
    with mock.patch.multiple(folding, _MOST_FOLDS=most_folds, _FIRST_CREDIT=credit):
        assert outcome(engine.run, *case) == outcome(unfolded, *case) != "deadlock"


def test_folded_loops_equal_the_oracle(a2):
    with counting(Pipeline, "restore") as restore:
        for seed in range(8):
            case = *loops(seed, a2, 2, 10), 512, 3, a2
            assert outcome(engine.run, *case) == outcome(oracle.run, *case)
    assert restore.call_count >= 8  # each is the end of a run of known folds


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("matmul", {"m": 3072, "n": 2048, "k": 4096, "l2": "warm"}),
        ("rms_norm", {"shape": (1024, 4096)}),
    ],
)
def test_most_events_of_a_regular_kernel_never_reach_a_pipeline(op, arguments):
    with counting(folding.Folder, "resume") as events, counting(Pipeline, "resume") as simulated:
        ascendsim.estimate(op, **arguments)
    assert simulated.call_count < events.call_count / 3
