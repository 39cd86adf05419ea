"""Measured times of library operators, and their split into rows to fit and rows to hold back."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.operators.l2_state import L2State
from ascendsim.tools.cases import MEASURED, OperatorCase, case_of, read_cases
from ascendsim.tools.tables import Row


@dataclass(frozen=True)
class Timing:
    case: OperatorCase
    measured_us: float
    row: Row

    @property
    def source(self) -> str:
        return self.row.text("source")


def read_rows(paths: Iterable[Path], also: Iterable[str] = ()) -> list[Row]:
    rows = []
    for path in paths:
        table = read_cases(path, ["source", "Input Shapes", *also])
        if "Input Shapes" in table.columns:
            raise InputError(
                f"{path} is an msprof profile; make a table of it with `ascendsim compare {path} "
                "--out timings.csv`"
            )
        if MEASURED not in table.columns:
            raise InputError(f"{path} has no column of measured times: median_us or {MEASURED}")
        rows += table.rows
    return rows


def timing_of(row: Row, soc: str | None = None, l2: L2State | None = None) -> Timing:
    case, measured_us = case_of(row, soc, l2), row.number(MEASURED)
    if measured_us is None or measured_us <= 0:
        raise InputError(f"the measured time must be above 0, not {row.text(MEASURED)!r}")
    if assumed := row.text("assumed"):
        raise InputError(f"it assumes that {assumed}; clear the cell `assumed` if that is true")
    return Timing(case, measured_us, row)


def families(timings: Iterable[Timing]) -> dict[str, list[Timing]]:
    """In an order that looks random, but is the same on every run."""
    members = defaultdict(list)
    for timing in timings:
        members[timing.case.family].append(timing)
    return {name: members[name] for name in sorted(members, key=lambda x: zlib.crc32(x.encode()))}


def hold_back(timings: Sequence[Timing], share: float) -> tuple[list[Timing], list[Timing]]:
    """The rows to fit, and the others: whole families, since rows of one family are so alike that
    they prove little of each other. Each operator keeps a family in the fit."""
    held: list[Timing] = []
    groups = list(families(timings).values())
    for group in groups:
        rest = (x for x in groups if x is not group and x[0] not in held)
        is_last = all(x[0].case.op != group[0].case.op for x in rest)
        nearer = len(held) + len(group) / 2 <= share * len(timings)
        if not is_last and (nearer or (share and not held)):
            held += group
    return [timing for timing in timings if timing not in held], held


def thin_out(timings: Sequence[Timing], most: int) -> list[Timing]:
    """At most so many rows, taken in turn from each family."""
    shuffled = (
        sorted(group, key=lambda x: zlib.crc32(repr(x.case.arguments).encode()))
        for group in families(timings).values()
    )
    return [x for x in chain.from_iterable(zip_longest(*shuffled)) if x is not None][:most]
