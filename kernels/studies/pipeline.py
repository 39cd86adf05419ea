"""The flags of the standard vector pipeline. Each set of buffers has its own event id.

Loads wait for the last compute on their set. The compute waits for the loads, and for the last
store from its set. The store waits for the compute.
"""

from ascendsim import asc


@asc.jit
def open_sets(sets: int) -> None:
    for i in range(sets):
        asc.set_flag(asc.HardEvent.V_MTE2, i)
        asc.set_flag(asc.HardEvent.MTE3_V, i)


@asc.jit
def before_loads(i: int) -> None:
    asc.wait_flag(asc.HardEvent.V_MTE2, i)


@asc.jit
def before_compute(i: int) -> None:
    asc.set_flag(asc.HardEvent.MTE2_V, i)
    asc.wait_flag(asc.HardEvent.MTE2_V, i)
    asc.wait_flag(asc.HardEvent.MTE3_V, i)


@asc.jit
def before_store(i: int) -> None:
    asc.set_flag(asc.HardEvent.V_MTE2, i)
    asc.set_flag(asc.HardEvent.V_MTE3, i)
    asc.wait_flag(asc.HardEvent.V_MTE3, i)


@asc.jit
def after_store(i: int) -> None:
    asc.set_flag(asc.HardEvent.MTE3_V, i)


@asc.jit
def close_sets(sets: int) -> None:
    for i in range(sets):
        asc.wait_flag(asc.HardEvent.V_MTE2, i)
        asc.wait_flag(asc.HardEvent.MTE3_V, i)


def in_gm(address: asc.GlobalAddress, bypass_l2: bool = False) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    if bypass_l2:
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    return tensor
