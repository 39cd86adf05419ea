"""Register instructions that move data between lanes: reductions, rearrangements, and masks."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import arithmetic
from ascendsim.isa.reg.modes import MaskPattern
from ascendsim.isa.reg.program import (
    REGISTER_BYTES,
    Form,
    Operands,
    Operation,
    Role,
    as_bits,
    as_flags,
)
from ascendsim.numerics.alu import maximum, minimum
from ascendsim.numerics.dtypes import Array

_SUM, _MAX = 0, 1  # of ReduceType


def _padded(values: Array) -> Array:
    """A register that starts with these, and ends in zeros."""
    result = np.zeros((len(values), REGISTER_BYTES // values.itemsize), values.dtype)
    result[:, : values.shape[1]] = values
    return result


def _bits(batch: Operands, number: int = 0) -> Array:
    return batch.sources[number].view(f"u{batch.form.source_type.size_bytes}")


def _reduction(group_bytes: int | None) -> Callable[[Operands], Array]:
    def compute(batch: Operands) -> Array:
        """Neighbours are combined level by level. A whole register also gives the first index."""
        form, kind = batch.form, batch.form.options[0]
        size, source = form.source_type.size_bytes, form.source_type
        least, greatest = (-np.inf, np.inf) if source.is_float() else source.integer_range
        neutral = np.array((0, least, greatest)[kind], source.numpy)
        values = np.where(batch.lanes(size), batch.typed(0), neutral)
        groups = values.reshape(len(values), -1, group_bytes // size if group_bytes else 2)
        if kind == _SUM:
            return _padded(batch.alu.tree_sum(groups.astype(form.dtype.numpy)))
        while groups.shape[-1] > 1:
            groups = (maximum if kind == _MAX else minimum)(
                groups[..., 0::2].copy(), groups[..., 1::2].copy()
            )
        result = _padded(groups[..., 0])
        if group_bytes == REGISTER_BYTES:
            is_best = (values == groups[..., 0]) | (values != values)
            result.view(f"u{size}")[:, 1] = (is_best & batch.lanes(size)).argmax(axis=1)
        return result

    return compute


def _histogram(batch: Operands) -> Array:
    """The options are the half of the 256 bins, and whether counts accumulate from bin 0."""
    half, accumulates = batch.form.options[:2]
    counts = np.array(
        [
            np.bincount(row[runs], minlength=256)
            for row, runs in zip(batch.sources[0], batch.lanes(1), strict=True)
        ]
    )
    counts = counts.cumsum(axis=1) if accumulates else counts
    assert batch.old is not None
    return batch.old.view(np.uint16) + counts[:, 128 * half : 128 * half + 128].astype(np.uint16)


def _broadcast(batch: Operands) -> Array:
    values = _bits(batch)
    spread = values[:, [-batch.form.options[0]]].repeat(values.shape[1], axis=1)
    old = batch.old.view(values.dtype) if batch.old is not None else 0
    return np.where(batch.lanes(values.itemsize), spread, old).astype(values.dtype)


def _interleave(batch: Operands) -> list[Array]:
    return np.hsplit(
        np.stack([_bits(batch, 0), _bits(batch, 1)], axis=2).reshape(len(batch.scalars), -1), 2
    )


def _deinterleave(batch: Operands) -> list[Array]:
    both = np.hstack([_bits(batch, 0), _bits(batch, 1)])
    return [both[:, 0::2], both[:, 1::2]]


def _pack(batch: Operands) -> Array:
    low_halves = _bits(batch).astype(f"u{batch.form.dtype.size_bytes}")
    return np.roll(_padded(low_halves), batch.form.options[0] * low_halves.shape[1], axis=1)


def _unpack(batch: Operands) -> Array:
    return np.hsplit(batch.typed(0), 2)[batch.form.options[0]].astype(batch.form.dtype.numpy)


def _squeeze(batch: Operands) -> tuple[Array, Array]:
    """The second result, which no register holds, is the mask: a store counts its lanes."""
    values, runs = _bits(batch), batch.lanes(batch.form.width)
    order = np.argsort(~runs, axis=1, kind="stable")
    return np.take_along_axis(values * runs, order, axis=1), runs.repeat(batch.form.width, axis=1)


def _unsqueeze(batch: Operands) -> Array:
    runs = batch.lanes(batch.form.width)
    return (runs.cumsum(axis=1) - runs).astype(batch.form.dtype.numpy)


def _permute(batch: Operands) -> Array:
    values = _bits(batch)
    return np.take_along_axis(values, _bits(batch, 1).astype(np.intp) % values.shape[1], axis=1)


reduce = Operation("reduce", Role.REDUCE, "reduce", compute=_reduction(REGISTER_BYTES))
reduce_blocks = Operation(
    "reduce_data_block", Role.REDUCE, "reduce", compute=_reduction(BLOCK_BYTES)
)
reduce_pairs = Operation("pair_reduce_elem", Role.REDUCE, "shuffle", compute=_reduction(None))
histogram = Operation("histograms", Role.REDUCE, "reduce", compute=_histogram, reads_old=True)
squeeze = Operation("squeeze", Role.REDUCE, "squeeze", compute=_squeeze)
unsqueeze = Operation("unsqueeze", Role.REDUCE, "squeeze", compute=_unsqueeze, kinds="int uint")
broadcast = Operation("duplicate", Role.SHUFFLE, "broadcast", compute=_broadcast)
interleave = Operation("interleave", Role.SHUFFLE, "shuffle", "rr", _interleave)
deinterleave = Operation("de_interleave", Role.SHUFFLE, "shuffle", "rr", _deinterleave)
# These take a pair of registers apart into whole elements, and back. The hardware has no need to.
split_pair, join_pair = (replace(each, cost="regroup") for each in (interleave, deinterleave))
pack = Operation("pack", Role.SHUFFLE, "shuffle", compute=_pack)
unpack = Operation("un_pack", Role.SHUFFLE, "shuffle", compute=_unpack, kinds="int uint")
permute = Operation("gather", Role.SHUFFLE, "permute", compute=_permute)

# Masks. A bit is held as a byte, so most of their operations are those of registers of bytes.


@lru_cache(maxsize=4096)
def constant_mask(form: Form, count: int) -> int:
    """Of `create_mask`, or of `update_mask` for so many elements."""
    lane = np.arange(REGISTER_BYTES // form.width)
    pattern = MaskPattern(form.options[0]).name if form.operation is create_mask else f"VL{count}"
    if pattern.startswith("VL"):
        runs = lane < int(pattern[2:])
    elif pattern.startswith("M"):
        runs = lane % int(pattern[1]) == 0
    else:
        runs = lane < len(lane) // {"ALL": 1, "H": 2, "Q": 4, "ALLF": REGISTER_BYTES + 1}[pattern]
    flags = np.zeros(REGISTER_BYTES, np.bool_)
    flags[:: form.width] = runs
    return as_bits(flags)


def _constant(batch: Operands) -> Array:
    counts, which = np.unique(batch.counts, return_inverse=True)
    return np.array([as_flags(constant_mask(batch.form, int(each))) for each in counts])[which]


def _mask_from_bits(batch: Operands) -> Array:
    """The option says which piece of the register holds a bit for each lane."""
    width = batch.form.width
    bits = np.unpackbits(batch.sources[0], axis=1, bitorder="little")
    return np.hsplit(bits, 8 * width)[batch.form.options[0]].repeat(width, axis=1)


def _mask_from_words(batch: Operands) -> Array:
    """The scalar is 64 bits of the mask register; the option says whether they are the high
    ones."""
    bits = np.unpackbits(batch.scalars[:, None].view(np.uint8), axis=1, bitorder="little")
    return np.roll(
        _padded(bits.repeat(batch.form.width, axis=1)), 128 * batch.form.options[0], axis=1
    )


def _of_masks(operation: Operation) -> Operation:
    return replace(operation, results="m" * len(operation.results), cost="move")


create_mask = Operation("create_mask", Role.SHUFFLE, "move", "m", _constant)
update_mask = Operation("update_mask", Role.SHUFFLE, "move", "m", _constant)
mask_from_bits = Operation(
    "mask_gen_with_reg_tensor", Role.SHUFFLE, "permute", "m", _mask_from_bits
)
mask_from_words = Operation("move_mask", Role.SHUFFLE, "move", "m", _mask_from_words)
mask_not = Operation("bitwise_not", Role.LANEWISE, "move", "m", lambda batch: batch.sources[0] ^ 1)
mask_and, mask_or, mask_xor, mask_move, mask_select = map(
    _of_masks,
    (arithmetic.and_, arithmetic.or_, arithmetic.xor_, arithmetic.move, arithmetic.select),
)
mask_interleave, mask_deinterleave, mask_pack, mask_unpack = map(
    _of_masks, (interleave, deinterleave, pack, unpack)
)
