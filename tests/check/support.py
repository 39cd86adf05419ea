"""What the checker's test kernels share."""

import numpy as np

from ascendsim import asc
from tests.support import ub

F32 = asc.float32


def data(size=64):
    return np.arange(1, size + 1, dtype=np.float32)


def out(size=64, dtype=np.float32):
    return np.zeros(size, dtype)


def flag_pair(event=None, event_id=3):
    """A set and its wait, or nothing."""
    if event:
        asc.set_flag(asc.HardEvent[event], event_id)
        asc.wait_flag(asc.HardEvent[event], event_id)


def filled(value, count=64, dtype=F32):
    """A tensor in the UB that is ready to be stored."""
    tile = ub(dtype, 0, count)
    asc.duplicate(tile, value, count)
    flag_pair("V_MTE3")
    return tile
