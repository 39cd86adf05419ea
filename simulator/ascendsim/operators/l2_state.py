"""What L2 holds when an operator is launched, by the situation that it runs in."""

import math
from collections import Counter
from typing import Literal, TypeAlias, get_args

from ascendsim.errors import InputError
from ascendsim.soc.schema import L2

L2State: TypeAlias = Literal["cold", "activations", "warm", "replay"]
Role: TypeAlias = Literal["activation", "weight"]
DEFAULT_L2: L2State = "cold"
IN_NETWORK: L2State = "activations"
_WEIGHT_COPIES = 6  # that a benchmark's replay loop takes turns over


def l2_state(spelling: object) -> L2State:
    states: tuple[L2State, ...] = get_args(L2State)
    for state in states:
        if str(spelling).strip().lower() == state:
            return state
    raise InputError(f"l2 must be one of {', '.join(states)}, not {spelling!r}")


def _room(state: L2State, role: Role, l2: L2) -> float:
    """The share of L2 that the activations, or the weights, may fill and still be there.

    In a network the kernel before has just written the activations, and its own inputs went through
    L2 beside them. In a replay loop they have no producer, and need some room for the results.
    """
    if state == "replay":
        return l2.replay_share if role == "activation" else 1 / _WEIGHT_COPIES
    if state == IN_NETWORK and role == "activation":
        return l2.network_share
    return math.inf if state == "warm" else 0


def _survivors(load: float, ways: int) -> float:
    """The share of its lines that a loop finds again, if they amount to `load` times the cache.

    Addresses are hashed, so the other lines of a set are a Poisson count. A line survives if
    they are fewer than the ways.
    """
    others = load * ways
    terms = (others**count / math.factorial(count) for count in range(ways))
    return round(math.exp(-others) * sum(terms), 2)


class L2Contents:
    """Follows an operator's tensors as it declares them, in order."""

    def __init__(self, state: L2State, l2: L2):
        self._state, self._l2 = state, l2
        self._held_bytes: Counter[str] = Counter()
        self._fetched_bytes = 0.0

    def add_input(self, role: Role, size_bytes: int) -> float:
        """Returns the share of the tensor that is in L2."""
        held = self._held_bytes[role] + size_bytes
        room = _room(self._state, role, self._l2) * self._l2.size_mib * 2**20
        share = float(held <= room)
        if self._state == "replay" and room:
            share = _survivors(held / room, self._l2.ways)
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
        return min(written / (written + self._fetched_bytes), self._l2.network_dirty_share)
