"""The buffers of a launch, as its instructions show them: footprints that overlap are one."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

from ascendsim.dialect import Dialect
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Footprint, Space
from ascendsim.source import Location
from ascendsim.timing.recording import Recording


@dataclass(eq=False)
class Buffer:
    """`writer` is the first instruction that writes it, with its line."""

    space: Space
    start: int
    end: int
    dialect: Dialect
    readers: set[Pipe] = field(default_factory=set)
    writers: set[Pipe] = field(default_factory=set)
    writer: tuple[Instruction, Location] | None = None

    @property
    def size_bytes(self) -> int:
        return self.end - self.start

    @property
    def name(self) -> str | None:
        """What the kernel calls it where it writes it."""
        if self.writer is None:
            return None
        instruction, site = self.writer
        return self.dialect.operand(site, instruction.name.split()[0], "dst")


def is_local(footprint: Footprint) -> bool:
    return footprint.base.allocation is None and footprint.base.space is not Space.GM


class BufferMap:
    """One map for all cores, which lay out their memories alike."""

    def __init__(self, recording: Recording, dialect: Dialect):
        pieces: dict[tuple[Space, int, int], Buffer] = {}
        for step in recording.distinct_steps:
            if (instruction := step.instruction) is None or not step.is_work:
                continue
            for footprints, writes in ((instruction.reads, False), (instruction.writes, True)):
                for footprint in filter(is_local, footprints):
                    key = footprint.base.space, footprint.base.address, footprint.end
                    piece = pieces.get(key) or pieces.setdefault(key, Buffer(*key, dialect))
                    (piece.writers if writes else piece.readers).add(Pipe(step.pipe))
                    if writes and piece.writer is None:
                        piece.writer = instruction, step.site
        self.by_space: defaultdict[Space, list[Buffer]] = defaultdict(list)
        for _, piece in sorted(pieces.items()):
            self._add(piece)
        self._starts = {space: [x.start for x in each] for space, each in self.by_space.items()}

    def _add(self, piece: Buffer) -> None:
        buffers = self.by_space[piece.space]
        if not buffers or piece.start >= buffers[-1].end:
            buffers.append(piece)
            return
        last = buffers[-1]
        last.end = max(last.end, piece.end)
        last.readers |= piece.readers
        last.writers |= piece.writers
        last.writer = last.writer or piece.writer

    def at(self, space: Space, address: int) -> Buffer:
        return self.by_space[space][bisect_right(self._starts[space], address) - 1]

    def of(self, footprint: Footprint) -> Buffer:
        return self.at(footprint.base.space, footprint.base.address)

    def used_bytes(self, space: Space) -> int:
        return sum(buffer.size_bytes for buffer in self.by_space[space])
