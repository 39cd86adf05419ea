"""The buffers of a launch, as its instructions show them: footprints that overlap are one."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ascendsim.dialect import Dialect
from ascendsim.isa.instruction import Instruction, Move, Pipe
from ascendsim.isa.operands import Footprint, Space
from ascendsim.isa.vector import Elementwise
from ascendsim.source import Location
from ascendsim.timing.recording import Recording

Mention = tuple[Location, str, str]


@dataclass(eq=False)
class Buffer:
    """`writer` is the first instruction that writes it, with its line. `mentions` has the call
    and the role in which each line takes it, those that write it first."""

    space: Space
    start: int
    end: int
    dialect: Dialect
    readers: set[Pipe] = field(default_factory=set)
    writers: set[Pipe] = field(default_factory=set)
    writer: tuple[Instruction, Location] | None = None
    mentions: dict[Mention, None] = field(default_factory=dict)
    neighbours: Sequence["Buffer"] = field(default=(), repr=False)  # all of its memory

    @property
    def size_bytes(self) -> int:
        return self.end - self.start

    @cached_property
    def _lines_by_name(self) -> Counter[str]:
        mentions = sorted(self.mentions, key=lambda mention: mention[2] != "dst")
        return Counter(filter(None, (self.dialect.operand(*each) for each in mentions)))

    @cached_property
    def names(self) -> list[str]:
        """All that the kernel calls it, the most telling first. A helper's parameter stands for
        many buffers, and a tensor's own name for few."""

        def rank(name: str) -> tuple[int, int]:
            sharers = sum(name in each._lines_by_name for each in self.neighbours)
            return sharers, -self._lines_by_name[name]

        return sorted(self._lines_by_name, key=rank)

    @property
    def name(self) -> str | None:
        return self.names[0] if self.names else None


def _source_roles(instruction: Instruction) -> Sequence[str]:
    """Of its first reads."""
    if isinstance(instruction, Elementwise):
        return instruction.op.sources
    return ("src",) if isinstance(instruction, Move) else ()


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
                roles = ("dst",) if writes else _source_roles(instruction)
                for i, footprint in enumerate(footprints):
                    if not is_local(footprint):
                        continue
                    key = footprint.base.space, footprint.base.address, footprint.end
                    piece = pieces.get(key) or pieces.setdefault(key, Buffer(*key, dialect))
                    (piece.writers if writes else piece.readers).add(Pipe(step.pipe))
                    if writes and piece.writer is None:
                        piece.writer = instruction, step.site
                    if i < len(roles):
                        piece.mentions[step.site, instruction.name.split()[0], roles[i]] = None
        self.by_space: defaultdict[Space, list[Buffer]] = defaultdict(list)
        for _, piece in sorted(pieces.items()):
            self._add(piece)
        self._starts = {space: [x.start for x in each] for space, each in self.by_space.items()}

    def _add(self, piece: Buffer) -> None:
        buffers = self.by_space[piece.space]
        if not buffers or piece.start >= buffers[-1].end:
            buffers.append(piece)
            piece.neighbours = buffers
            return
        last = buffers[-1]
        last.end = max(last.end, piece.end)
        last.readers |= piece.readers
        last.writers |= piece.writers
        last.writer = last.writer or piece.writer
        last.mentions |= piece.mentions

    def at(self, space: Space, address: int) -> Buffer:
        return self.by_space[space][bisect_right(self._starts[space], address) - 1]

    def of(self, footprint: Footprint) -> Buffer:
        return self.at(footprint.base.space, footprint.base.address)

    def used_bytes(self, space: Space) -> int:
        return sum(buffer.size_bytes for buffer in self.by_space[space])
