"""Which values a compiler must keep in the UB, where a function has more than there are registers.

It gives up the value that is needed latest, which is the best that a compiler can do.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.isa.reg.program import Program, maker_of, value_of


class Spill(NamedTuple):
    """Before the instruction at `before`, a value is given up or fetched again."""

    before: int
    value: int
    is_reload: bool


def spills(program: Program, letter: str, capacity: int) -> Iterator[Spill]:
    """Of the registers that `Operation.results` calls by this letter."""
    uses: defaultdict[int, list[int]] = defaultdict(list)  # the latest first
    for index in reversed(range(len(program))):
        for value in set(program[index].inputs):
            if value and program[maker_of(value)].form.operation.results.startswith(
                letter, value % 2
            ):
                uses[value].append(index)
    held: set[int] = set()
    for index, each in enumerate(program):
        wanted = [value for value in dict.fromkeys(each.inputs) if value in uses]
        for value in wanted:
            if value not in held:
                yield from _make_room(index, held, uses, capacity)
                yield Spill(index, value, True)
                held.add(value)
        for value in wanted:
            uses[value].pop()
            if not uses[value]:
                held.remove(value)
        for value in (value_of(index), value_of(index) + 1):
            if value in uses:
                yield from _make_room(index, held, uses, capacity)
                held.add(value)


def _make_room(
    index: int, held: set[int], uses: dict[int, list[int]], capacity: int
) -> Iterator[Spill]:
    if len(held) >= capacity:
        latest = max((x for x in held if maker_of(x) != index), key=lambda x: (uses[x][-1], x))
        held.remove(latest)
        yield Spill(index, latest, False)
