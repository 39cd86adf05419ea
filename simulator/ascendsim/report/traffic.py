"""Counts the bytes and the multiply-adds of a launch, as its instructions issue."""

from collections import Counter

from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Instruction, Move
from ascendsim.isa.operands import Space


class Tally:
    def __init__(self) -> None:
        self.read_bytes: Counter[Space] = Counter()
        self.write_bytes: Counter[Space] = Counter()
        self.path_bytes: Counter[str] = Counter()
        self.macs: Counter[str] = Counter()  # by input type, without the padding to fractals

    def add(self, instruction: Instruction, times: int = 1) -> None:
        for footprint in instruction.reads:
            self.read_bytes[footprint.base.space] += footprint.size_bytes * times
        for footprint in instruction.writes:
            self.write_bytes[footprint.base.space] += footprint.size_bytes * times
        if isinstance(instruction, Move):
            from_gm = instruction.src.base.space is Space.GM
            for far_end in (instruction.src,) if from_gm else instruction.writes:
                self.path_bytes[instruction.path] += far_end.size_bytes * times
        elif isinstance(instruction, Mmad):
            macs = instruction.m * instruction.n * instruction.k
            self.macs[instruction.rate_class] += macs * times
