"""Which values a compiler must keep in the UB, where a function has more than there are registers.

It gives up the value that is needed latest, which is the best that a compiler can do.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ascendsim.isa.reg.program import Program, maker_of, value_of


class Spill(NamedTuple):
    """Before the instruction at `before`, a value is given up or fetched again."""

    before: int
    value: int
    is_reload: bool


def spills(program: Program, capacities: Mapping[str, int]) -> Iterator[Spill]:
    """`capacities` has the number of registers for each letter of `Operation.results`."""
    inputs = [set(each.inputs) for each in program]
    uses: defaultdict[int, list[int]] = defaultdict(list)  # the latest first
    for index in reversed(range(len(program))):
        for value in inputs[index]:
            uses[value].append(index)
    files: dict[str, set[int]] = {letter: set() for letter in capacities}
    letters: dict[int, str] = {}
    for index, each in enumerate(program):
        wanted = letters.keys() & inputs[index]
        for value in sorted(wanted):
            if value not in (held := files[letters[value]]):
                if len(held) >= capacities[letters[value]]:
                    yield _give_up(index, held, uses)
                yield Spill(index, value, True)
                held.add(value)
        for value in wanted:
            uses[value].pop()
            if not uses[value]:
                files[letters[value]].remove(value)
        for value, letter in enumerate(each.form.operation.results, value_of(index)):
            if value in uses and letter in files:
                if len(files[letter]) >= capacities[letter]:
                    yield _give_up(index, files[letter], uses)
                files[letter].add(value)
                letters[value] = letter


def _give_up(index: int, held: set[int], uses: Mapping[int, list[int]]) -> Spill:
    latest = max((x for x in held if maker_of(x) != index), key=lambda x: (uses[x][-1], x))
    held.remove(latest)
    return Spill(index, latest, False)
