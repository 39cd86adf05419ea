"""A brute-force judge of races, which shares no logic with the checker.

It draws the whole happens-before graph of a launch from the rules in the manual, and compares the
byte sets of every pair of instructions.
"""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np

from ascendsim.core.core import Core
from ascendsim.core.state import State
from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Space
from ascendsim.isa.sync import Await, Barrier, Signal
from ascendsim.machine.memory import remote_name
from ascendsim.source import Location


@dataclass(eq=False)
class Issued:
    core: int
    core_name: str
    instruction: Instruction
    pipe: Pipe
    site: Location
    woken_by: str = ""


class Recorder:
    """Lists what a launch issues. It leaves out the `drop`-th instruction that `is_wait`."""

    def __init__(self, monkeypatch, is_wait=lambda core, instruction: False):
        self.start()
        issue, run = Core.issue, Core.run

        def issue_unless_dropped(core, instruction, site=None):
            if is_wait(core, instruction):
                self.waits += 1
                if self.waits - 1 == self.drop:
                    return
            first = len(self.trace)
            issue(core, instruction, site)
            if isinstance(instruction, Await) and first < len(self.trace):
                self.trace[first].woken_by = core.woken_by

        def note(core, decoded, issued):
            if decoded.count:
                self.trace.append(Issued(core.id.number, core.id.name, *issued[0]))
            run(core, decoded, issued)

        monkeypatch.setattr(State, "settle", lambda state: None)  # so no call comes from the memo
        monkeypatch.setattr(Core, "issue", issue_unless_dropped)
        monkeypatch.setattr(
            Core, "replay", lambda core, site, build, *args: core.issue_all(build(*args), site)
        )
        monkeypatch.setattr(Core, "run", note)

    def start(self, drop=None):
        self.trace, self.waits, self.drop = [], 0, drop


def graph(trace):
    """The predecessors of each event: an instruction is issued, starts, ends, and may signal."""
    before = defaultdict(set)
    earlier, sets, waits = defaultdict(list), defaultdict(list), defaultdict(list)
    signals, awaits = defaultdict(list), defaultdict(list)
    for each in trace:
        instruction, own = each.instruction, earlier[each.core]
        same_pipe = [other for other in own if other.pipe is each.pipe]
        if own:
            before["issue", each].add(("start" if own[-1].pipe is Pipe.S else "issue", own[-1]))
        before["start", each] |= {("issue", each), *(("start", x) for x in same_pipe[-1:])}
        before["end", each].add(("start", each))
        if isinstance(instruction, Barrier):
            drained = own if instruction.pipe is None else same_pipe
            before["start", each] |= {("end", other) for other in drained}
        if instruction.sets or isinstance(instruction, Signal):
            before["signal", each] |= {("end", other) for other in (*same_pipe, each)}
        for flag in instruction.sets:
            sets[each.core, flag].append(each)
        for flag in instruction.waits:
            waits[each.core, flag].append(each)
        if isinstance(instruction, Signal):
            for receiver in instruction.channel.receivers:
                signals[receiver, instruction.channel.name, each.core].append(each)
        if isinstance(instruction, Await):
            awaits[each.core, each.woken_by].append(each)
        own.append(each)
    pairs = [(sets[key], waits[key]) for key in waits]
    pairs += [(sent, awaits[key[:2]]) for key, sent in signals.items()]
    for senders, receivers in pairs:
        for sender, receiver in zip(senders, receivers, strict=False):
            before["start", receiver].add(("signal", sender))
    return before


def touched(each, footprints):
    """A bit for each byte, by memory."""
    result = defaultdict(int)
    for footprint in footprints:
        space, allocation = footprint.base.space, footprint.base.allocation
        local = allocation.name if allocation else remote_name(space, each.core_name)
        present = np.zeros(footprint.end, np.bool_)
        present[footprint.addresses()] = True
        bits = int.from_bytes(np.packbits(present, bitorder="little").tobytes(), "little")
        result[allocation if space is Space.GM else local] |= bits
    return result


def share(one, other):
    return any(one[memory] & other[memory] for memory in one.keys() & other.keys())


def ordered_by_hardware(first, second, auto_sync):
    if first.core == second.core and first.instruction.name == "get_value":
        return True
    if first.core != second.core or first.pipe is not second.pipe:
        return False
    mmad = first.instruction
    if isinstance(mmad, Mmad):
        return (mmad.m // 16) * (mmad.n // 16) >= 10
    return first.pipe is Pipe.S or (first.pipe is Pipe.V and auto_sync)


def races(trace, auto_sync=True):
    """The pairs of lines whose instructions conflict and are not ordered."""
    before = graph(trace)
    accesses = [each for each in trace if each.instruction.reads or each.instruction.writes]
    bit = {("end", each): 1 << number for number, each in enumerate(accesses)}
    done = {}
    for event in TopologicalSorter(before).static_order():
        done[event] = bit.get(event, 0)
        for cause in before.get(event, ()):
            done[event] |= done[cause]
    reads = {each: touched(each, each.instruction.reads) for each in accesses}
    writes = {each: touched(each, each.instruction.writes) for each in accesses}
    return {
        frozenset((a.site, b.site))
        for a, b in combinations(accesses, 2)
        if not (done["start", b] & bit["end", a] or done["start", a] & bit["end", b])
        and not ordered_by_hardware(a, b, auto_sync)
        and (
            share(writes[a], reads[b]) or share(writes[a], writes[b]) or share(reads[a], writes[b])
        )
    }


def assert_agrees(report, trace, auto_sync=True):
    """The checker finds a race if and only if there is one, and names no innocent lines."""
    expected = races(trace, auto_sync)
    found = {frozenset(each.locations) for each in report.findings if each.kind == "race"}
    assert found <= expected
    assert bool(found) == bool(expected)
    return bool(found)
