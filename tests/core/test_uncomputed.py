"""The record of what timing-only launches have left uncomputed."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.core.uncomputed import Stretches, Uncomputed

spans = st.tuples(st.integers(0, 12), st.integers(1, 6)).map(lambda x: (x[0], sum(x)))


@given(st.lists(st.tuples(st.booleans(), spans), max_size=10))
def test_stretches_are_a_set_of_addresses(changes):
    stretches, plain = Stretches(), set()
    for adds, span in changes:
        (stretches.add if adds else stretches.remove)(*span)
        (plain.update if adds else plain.difference_update)(range(*span))
    for start in range(20):
        for end in range(start + 1, start + 4):
            assert stretches.meets(start, end) == bool(plain.intersection(range(start, end)))


def test_views_share_a_record_and_a_new_array_has_its_own():
    uncomputed, array = Uncomputed(), np.zeros(8)
    uncomputed.of(array[2:]).add(0, 1)
    assert uncomputed.of(array).meets(0, 1)
    del array
    assert not uncomputed.of(np.zeros(8)).meets(0, 1)
