"""Computes a vector function's values, many instructions to a NumPy call.

An instruction's level is one more than that of anything that it depends on, through a register or
through the UB. Those of one level and one form make a batch. So the turns of a loop run side by
side without the loop being known, and an accumulation only makes the batches smaller.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import accesses, lanes
from ascendsim.isa.reg.analysis import Analysis
from ascendsim.isa.reg.arithmetic import slot_bytes
from ascendsim.isa.reg.program import (
    ALL_BYTES,
    REGISTER_BYTES,
    UNWRITTEN,
    Form,
    Operands,
    Role,
    value_of,
)
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import Array
from ascendsim.source import Location

_UNWRITTEN_BYTE = 0xFF  # NaN, as in memory


class Batch(NamedTuple):
    """The arrays have an entry for each instruction; those of registers hold rows of the file."""

    form: Form
    indices: Array
    results: list[Array]
    sources: list[Array]
    old: Array | None
    mask: Array | None
    addresses: Array
    counts: Array
    is_whole: bool  # each of its accesses moves one whole register, as it lies


@dataclass
class Outcome:
    """What only values can tell: the bytes of each access whose addresses are data, and AR."""

    offset_register: int
    addresses: dict[int, Array] = field(default_factory=dict)


def batches_of(analysis: Analysis) -> tuple[list[Batch], dict[int, int]]:
    """The batches in order, and the row of each value in the register file."""
    program, groups = analysis.program, defaultdict(list)
    for index, level in enumerate(_levels(analysis)):
        each = program[index]
        if each.form.operation.cost:
            shape = each.amount if each.form.operation.pattern else 0
            groups[level, each.form, len(each.sources), each.mask is None, shape].append(index)
    rows: defaultdict[int, int] = defaultdict(lambda: len(rows), {UNWRITTEN: 0})
    batches = []
    for (_, form, *_), indices in sorted(groups.items(), key=lambda group: group[0][0]):
        members, operation = [program[index] for index in indices], form.operation
        count = 2 if operation.cost == "squeeze" else len(operation.results.replace("u", ""))
        results = [np.array([rows[value_of(i) + k] for i in indices]) for k in range(count)]
        sources = [
            np.array([rows[x] for x in column])
            for column in zip(*(each.sources for each in members), strict=True)
        ]
        old = np.array([rows[each.old[0]] for each in members])
        masks = np.array([rows[each.mask or UNWRITTEN] for each in members])
        is_plain = operation.role is not Role.STORE and all(map(analysis.runs_all, members))
        is_whole = _moves_whole_registers(analysis, indices)
        is_unmasked = members[0].mask is None or is_whole or (is_plain and not operation.pattern)
        batches.append(
            Batch(
                form,
                np.array(indices),
                results,
                sources,
                old if form.merges or operation.reads_old else None,
                None if is_unmasked else masks,
                np.array([each.address for each in members]),
                np.array([each.amount for each in members]),
                is_whole,
            )
        )
    return _without_unread_masks(batches), dict(rows)


def _moves_whole_registers(analysis: Analysis, indices: list[int]) -> bool:
    form, amount = analysis.program[indices[0]].form, analysis.program[indices[0]].amount
    if form.operation not in (accesses.load, accesses.store):
        return False
    assert form.operation.pattern is not None
    return np.array_equal(
        form.operation.pattern(form, amount).offsets, range(REGISTER_BYTES)
    ) and all(
        analysis.spans[i].bits == ALL_BYTES and analysis.program[i].mask in analysis.constants
        for i in indices
    )


def _without_unread_masks(batches: list[Batch]) -> list[Batch]:
    """A mask that enables every lane is known in advance, and no batch looks at it."""
    inputs = (rows for each in batches for rows in (*each.sources, each.old, each.mask))
    read = {row for rows in inputs if rows is not None for row in rows.tolist()}
    return [
        each
        for each in batches
        if each.form.operation not in (lanes.create_mask, lanes.update_mask)
        or not read.isdisjoint(each.results[0].tolist())
    ]


def _levels(analysis: Analysis) -> list[int]:
    """An access whose addresses are data keeps its place among all stores, or among all
    accesses. But the loads of a loop's later turns pass its scatters, as they do on a device (the
    vendor's bank study expects it), unless they fill the register that was scattered."""
    levels: list[int] = []
    read: defaultdict[int, int] = defaultdict(int)  # the last level to read each block
    written: defaultdict[int, int] = defaultdict(int)
    last_read = last_write = reads_after = writes_after = 0
    settled = 0  # the last level to write, without the scatters of this loop
    seen: set[Location] = set()
    scattered: set[int] = set()
    for index, each in enumerate(analysis.program):
        level = max([levels[value // 2 - 1] for value in each.inputs if value], default=0) + 1
        role = each.form.operation.role
        is_store = role is Role.STORE or each.form.operation is accesses.clear_offset
        passes = bool(scattered) and each.site in seen and each.old[0] not in scattered
        if (span := analysis.spans.get(index)) is not None:
            blocks = span.blocks()
            earlier = [written[x] for x in blocks] + [read[x] for x in blocks if is_store]
            after = (
                writes_after if is_store else min(reads_after, settled) if passes else reads_after
            )
            level = max(level, max(earlier, default=0) + 1, after + 1)
            for block in blocks:
                (written if is_store else read)[block] = max(level, read[block])
        elif is_store:
            level = reads_after = writes_after = max(level, last_read + 1, last_write + 1)
        elif role is Role.LOAD:
            level = max(level, (settled if passes else last_write) + 1)
            writes_after = max(writes_after, level)
        last_write = max(last_write, level * is_store)
        last_read = max(last_read, level * (role is Role.LOAD))
        if each.form.operation is accesses.scatter:
            scattered.add(each.sources[0])
        elif role is Role.LOAD:
            seen.add(each.site)
        elif is_store or each.form.operation in (accesses.barrier, accesses.loop):
            settled, seen, scattered = last_write, set(), set()
        levels.append(level)
    return levels


class Machine:
    """One run of a function's batches on the UB."""

    def __init__(
        self,
        ub: Array,
        rows: dict[int, int],
        scalars: Array,
        alu: Alu,
        heeds_traits: bool,
        offset: int,
    ):
        self.file = np.empty((len(rows), REGISTER_BYTES), np.uint8)
        self._rows = rows
        self.file[0] = _UNWRITTEN_BYTE
        self.outcome = Outcome(offset)
        self.ub, self._scalars, self._alu, self._heeds_traits = ub, scalars, alu, heeds_traits
        # Row i is the register's worth of the UB from byte i on.
        self._windows = np.ndarray(
            (len(ub) - REGISTER_BYTES + 1, REGISTER_BYTES), np.uint8, ub, 0, (1, 1)
        )

    def register(self, value: int) -> Array:
        row: Array = self.file[self._rows.get(value, 0)]
        return row

    def run(self, batch: Batch) -> None:
        file, operation = self.file, batch.form.operation
        if batch.is_whole and operation.role is Role.LOAD:
            file[batch.results[0]] = self._windows[batch.addresses]
            return
        if batch.is_whole:
            self._windows[batch.addresses] = file[batch.sources[0]]
            return
        old = None if batch.old is None else file[batch.old]
        mask = None if batch.mask is None else file[batch.mask] & 1
        sources, scalars = [file[rows] for rows in batch.sources], self._scalars[batch.indices]
        operands = Operands(
            batch.form, sources, old, mask, scalars, batch.counts, self._alu, self._heeds_traits
        )
        if operation is accesses.clear_offset:
            self.outcome.offset_register = 0
            return
        if operation.role is Role.STORE:
            self._store(batch, operands)
            return
        if operation.role is Role.LOAD:
            results = np.hsplit(self._load(batch, operands), max(len(batch.results), 1))
            operands = operands._replace(sources=results)
        if operation.compute is not None:
            computed = operation.compute(operands)
            results = [computed] if isinstance(computed, np.ndarray) else list(computed)
        for rows, result in zip(batch.results, results, strict=False):
            file[rows] = self._masked(np.ascontiguousarray(result).view(np.uint8), operands)

    def _masked(self, result: Array, batch: Operands) -> Array:
        if batch.mask is None or batch.form.operation.role is not Role.LANEWISE:
            return result
        width = batch.form.width
        runs = batch.mask[:, slot_bytes(batch.form) :: width].repeat(width, axis=1)
        return (
            np.where(runs, result, batch.old)
            if batch.form.merges and batch.old is not None
            else result * runs
        )

    def _load(self, batch: Batch, operands: Operands) -> Array:
        addresses, moves = self._addresses(batch, operands)
        values: Array = self.ub.take(addresses, mode="clip")
        return values if moves.all() else values * moves

    def _store(self, batch: Batch, operands: Operands) -> None:
        operation = batch.form.operation
        if operation is accesses.drain:
            return
        addresses, moves = self._addresses(batch, operands)
        if operation.compute is not None:
            data = np.asarray(operation.compute(operands))
        else:
            data = np.hstack(operands.sources[: addresses.shape[1] // REGISTER_BYTES])
        if moves.all():
            self.ub[addresses] = data
        else:
            moves = np.broadcast_to(moves, addresses.shape)
            self.ub[addresses[moves]] = data[moves]

    def _addresses(self, batch: Batch, operands: Operands) -> tuple[Array, Array]:
        """The address of each byte of the registers, and whether it is moved."""
        form, starts = batch.form, batch.addresses[:, None]
        if form.operation.pattern is not None:
            offsets, _, mask_bits = form.operation.pattern(form, int(batch.counts[0]))
            moves = offsets >= 0
            if mask_bits is not None and operands.mask is not None:
                moves = moves & operands.mask[:, mask_bits].view(np.bool_)
            return starts + offsets, moves
        offsets, moves = self._from_data(form, operands)
        for index, each, kept in zip(batch.indices, starts + offsets, moves, strict=True):
            self.outcome.addresses[int(index)] = touched = each[kept]
            if touched.size and not 0 <= touched.min() <= touched.max() < len(self.ub):
                raise StrayIndexError(int(index), int(touched.max()))
        return starts + offsets, moves

    def _from_data(self, form: Form, operands: Operands) -> tuple[Array, Array]:
        """The form's source type is that of the indices, and its option the size in the UB."""
        byte = np.arange(REGISTER_BYTES)
        if form.operation is accesses.store_squeezed:  # one to a batch
            start, size = self.outcome.offset_register, int((operands.sources[1] == 1).sum())
            self.outcome.offset_register += size
            return (start + byte)[None], (byte < size)[None]
        indices = operands.typed(-1).astype(np.int64)
        if form.operation is accesses.gather_blocks:
            block = byte // BLOCK_BYTES
            return indices[:, block] + byte % BLOCK_BYTES, operands.lanes(4)[:, block]
        size = form.options[0]
        width = max(form.dtype.size_bytes, 2)
        lane, within = np.divmod(byte, width)
        return indices[:, lane] * size + within, operands.lanes(width)[:, lane] & (within < size)


class StrayIndexError(KernelError):
    def __init__(self, index: int, address: int):
        message = f"an index of this access leads to byte {address}, outside the UB"
        super().__init__(Kind.CAPACITY, message)
        self.index = index
