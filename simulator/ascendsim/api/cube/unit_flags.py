"""The unit flag of hand-written kernels.

The chip keeps a bit for each piece of L0C. An Mmad with a unit flag waits for it to be clear and a
Fixpipe for it to be set; the value 2 leaves the bit as it is, and 3 flips it. Here the bits are
followed as the instructions issue, a fractal at a time, and each result gets flags of its own.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from ascendsim.api.fields import field
from ascendsim.api.signature import Int
from ascendsim.core.core import Core
from ascendsim.core.state import Part, Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import layouts
from ascendsim.isa.cube import Fixpipe, Mmad, UnitFlags
from ascendsim.isa.operands import FRACTAL_ROWS, Region
from ascendsim.isa.sync import SetFlag, WaitFlag
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import support

OFF, KEEP, FLIP = 0, 2, 3
_FRACTAL_BYTES = FRACTAL_ROWS * FRACTAL_ROWS * 4


def unit_flag_mode(core: Core, value: Int) -> int:
    mode = field("unit_flag", value, FLIP)
    if mode not in (OFF, KEEP, FLIP):
        raise KernelError(Kind.USAGE, f"unit_flag must be 0, 2 or 3, not {mode}")
    if mode:
        support.require(core.soc, "unit flag in mmad and fixpipe")
    return mode


@dataclass(eq=False)
class _Result(Part):
    flags: UnitFlags
    fractals: frozenset[int]
    full: frozenset[int]
    awaited: bool = False


class UnitFlagBits(Piece):
    def __init__(self, core: Core):
        self._core = core
        self._results: list[_Result] = []
        core.at_exit(self.clear)

    def mmad(self, mmad: Mmad, mode: int) -> None:
        fractals, flags = _fractals(layouts.fractals(mmad.c, mmad.m, mmad.n)), UnitFlags.of(mmad.c)
        earlier = [result for result in self._results if result.fractals & fractals]
        if any(result.full & fractals for result in earlier):
            raise KernelError(
                Kind.DEADLOCK,
                "this mmad waits for ever for the unit flag: an earlier mmad with unit_flag=3 has "
                "filled this part of L0C, and no fixpipe with unit_flag=3 has emptied it",
            )
        for result in earlier:
            if result.full:  # only a part of it has been taken out
                self._core.issue(SetFlag(result.flags.emptied))
                result.fractals = result.full
            else:
                self._results.remove(result)
            if result.flags != flags:
                self._core.issue(WaitFlag(result.flags.emptied))
        if earlier or mode == FLIP:
            follows = any(result.flags == flags for result in earlier)
            mmad = replace(mmad, after_fixpipe=follows, before_fixpipe=mode == FLIP)
        self._core.issue(mmad)
        if mode == FLIP:
            self._results.append(_Result(flags, fractals, fractals))

    def fixpipe(self, fixpipe: Fixpipe, mode: int, flagged: Region) -> None:
        fractals = _fractals(flagged)
        results = [result for result in self._results if result.full & fractals]
        if fractals.difference(*(result.full for result in results)):
            raise KernelError(
                Kind.DEADLOCK,
                "this fixpipe waits for ever for the unit flag: no mmad with unit_flag=3 has "
                "filled this part of L0C. Give the last mmad of each sum unit_flag=3",
            )
        begun = [result.flags for result in results if not result.awaited]
        for result in results:
            result.awaited = True
            if mode == FLIP:
                result.full -= fractals
        emptied = [result.flags for result in results if not result.full]
        after, before = begun.pop() if begun else None, emptied.pop() if emptied else None
        self._core.issue_all(WaitFlag(flag) for flags in begun for flag in flags[:2])
        self._core.issue(replace(fixpipe, after_mmad=after, before_mmad=before))
        self._core.issue_all(SetFlag(flags.emptied) for flags in emptied)

    def clear(self) -> None:
        for result in self._results:
            if not result.awaited:
                self._core.issue_all(map(WaitFlag, result.flags[:2]))
            if not result.full:
                self._core.issue(WaitFlag(result.flags.emptied))
        self._results.clear()


@lru_cache(maxsize=256)
def _fractals(region: Region) -> frozenset[int]:
    starts = (region.base.address + row * region.pitch_bytes for row in range(region.rows))
    return frozenset(
        fractal
        for start in starts
        for fractal in range(
            start // _FRACTAL_BYTES, ceil_div(start + region.row_bytes, _FRACTAL_BYTES)
        )
    )
