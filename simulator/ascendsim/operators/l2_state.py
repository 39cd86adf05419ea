"""What L2 holds when an operator is launched, by the situation that it runs in."""

import math
from collections import Counter
from typing import Literal, TypeAlias

from ascendsim.errors import InputError

L2State: TypeAlias = Literal["cold", "activations", "warm", "replay"]
Role: TypeAlias = Literal["activation", "weight"]
DEFAULT_L2: L2State = "cold"
IN_NETWORK: L2State = "activations"
# The shares of L2 that the activations, and the weights, may fill and still be there at the launch.
# In a network the kernel before has just written the activations, and its own inputs went through
# L2 beside them. A benchmark's replay loop takes turns over six copies of the weights; its
# activations have no producer, and need some room for the results.
_L2_SHARES: dict[L2State, dict[str, float]] = {
    "cold": {"activation": 0, "weight": 0},
    "activations": {"activation": 1 / 2, "weight": 0},
    "warm": {"activation": math.inf, "weight": math.inf},
    "replay": {"activation": 3 / 4, "weight": 1 / 6},
}
_MOST_DIRTY = 0.6  # the share of L2 that a network leaves dirty, as kernels that mostly write show
_L2_WAYS = 16  # assumed


def l2_state(spelling: object) -> L2State:
    for state in _L2_SHARES:
        if str(spelling).strip().lower() == state:
            return state
    raise InputError(f"l2 is one of {', '.join(_L2_SHARES)}, not {spelling!r}")


def _survivors(load: float) -> float:
    """The share of its lines that a loop finds again, if they amount to `load` times the cache.

    Addresses are hashed, so the other lines of a set are a Poisson count. A line survives if
    they are fewer than the ways.
    """
    others = load * _L2_WAYS
    terms = (others**count / math.factorial(count) for count in range(_L2_WAYS))
    return round(math.exp(-others) * sum(terms), 2)


class L2Contents:
    """Follows an operator's tensors as it declares them, in order."""

    def __init__(self, state: L2State, size_bytes: float):
        self._state, self._size_bytes = state, size_bytes
        self._held_bytes: Counter[str] = Counter()
        self._fetched_bytes = 0.0

    def add_input(self, role: Role, size_bytes: int) -> float:
        """Returns the share of the tensor that is in L2."""
        held = self._held_bytes[role] + size_bytes
        room = _L2_SHARES[self._state][role] * self._size_bytes
        share = _survivors(held / room) if self._state == "replay" and room else float(held <= room)
        if share:
            self._held_bytes[role] = held
        self._fetched_bytes += size_bytes * (1 - share)
        return share

    def add_result(self, size_bytes: int) -> None:
        self._held_bytes["result"] += size_bytes

    @property
    def dirty_share(self) -> float:
        """Of L2 in a network. The kernels before are taken to be like this one, and to write
        results as large as its own or as its activations. So L2 is clean while a network decodes,
        and dirty in training."""
        written = max(self._held_bytes["result"], self._held_bytes["activation"], 1)
        return min(written / (written + self._fetched_bytes), _MOST_DIRTY)
