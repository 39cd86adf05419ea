"""The loads and stores of a vector function. Each mode is a table of where its bytes lie."""

from functools import lru_cache

import numpy as np

from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg.modes import LoadDist, MaskDist, MemType, StoreDist
from ascendsim.isa.reg.program import REGISTER_BYTES, Form, Operands, Operation, Pattern, Role
from ascendsim.numerics.dtypes import Array

_BYTES = np.arange(REGISTER_BYTES)
_MASK_BYTES = REGISTER_BYTES // 8


def _split(name: str, default_width: int) -> tuple[str, int]:
    """`DIST_PACK_B32` is PACK on lanes of 4 bytes."""
    kind, _, bits = name.removeprefix("DIST_").rpartition("_B")
    return (kind, int(bits) // 8) if bits.isdigit() else (name.removeprefix("DIST_"), default_width)


@lru_cache(maxsize=256)
def _load(form: Form, count: int) -> Pattern:
    kind, width = _split(LoadDist(form.options[0]).name, 1)
    lane, byte = np.divmod(_BYTES, width)
    if kind.startswith("UNPACK"):
        lane, byte = np.divmod(_BYTES, width * (4 if kind == "UNPACK4" else 2))
        return Pattern(np.where(byte < width, lane * width + byte, -1), BLOCK_BYTES)
    if kind == "DINTLV":
        return Pattern(
            np.concatenate([2 * lane, 2 * lane + 1]) * width + np.tile(byte, 2), BLOCK_BYTES
        )
    elements, alignment = {
        "NORM": (lane, BLOCK_BYTES),
        "BRC": (0 * lane, width),
        "BLK": (lane % BLOCK_BYTES, BLOCK_BYTES),
        "US": (lane // 2, BLOCK_BYTES),
        "DS": (lane * 2, BLOCK_BYTES),
        "E2B": (_BYTES // BLOCK_BYTES, width * REGISTER_BYTES // BLOCK_BYTES),
    }[kind]
    return Pattern(elements * width + byte, alignment)


@lru_cache(maxsize=256)
def _store(form: Form, count: int) -> Pattern:
    kind, width = _split(StoreDist(form.options[0]).name, form.dtype.size_bytes)
    lane, byte = np.divmod(_BYTES, width)
    if kind == "FIRST_ELEMENT":
        return Pattern(np.where(lane == 0, byte, -1), width)
    if kind == "INTLV":
        return Pattern(
            np.concatenate([2 * lane, 2 * lane + 1]) * width + np.tile(byte, 2), BLOCK_BYTES
        )
    kept = width // {"NORM": 1, "PACK": 2, "PACK4": 4}[kind]
    return Pattern(np.where(byte < kept, lane * kept + byte, -1), BLOCK_BYTES, lane * width)


@lru_cache(maxsize=256)
def _load_blocks(form: Form, stride: int) -> Pattern:
    """A block is loaded whole, if the mask enables its first element."""
    block, byte = np.divmod(_BYTES, BLOCK_BYTES)
    return Pattern(block * stride * BLOCK_BYTES + byte, BLOCK_BYTES, block * BLOCK_BYTES)


@lru_cache(maxsize=256)
def _store_blocks(form: Form, stride: int) -> Pattern:
    return _load_blocks(form, stride)._replace(mask_bits=_BYTES - _BYTES % form.dtype.size_bytes)


@lru_cache(maxsize=1024)
def _first_bytes(form: Form, size_bytes: int) -> Pattern:
    return Pattern(np.where(size_bytes > _BYTES, _BYTES, -1), 1)


def _mask_step(form: Form) -> float:
    """Bits of the mask for each bit in the UB."""
    if form.operation is store_mask_unaligned:
        return form.dtype.size_bytes
    return {MaskDist.DIST_NORM: 1, MaskDist.DIST_US: 2, MaskDist.DIST_DS: 0.5}[
        MaskDist(form.options[0])
    ]


@lru_cache(maxsize=64)
def _mask_bytes(form: Form, count: int) -> Pattern:
    size = int(_MASK_BYTES / _mask_step(form))
    return _first_bytes(form, size)._replace(alignment_bytes=min(size, BLOCK_BYTES))


def _unpacked(loaded: Operands) -> Array:
    bits = np.unpackbits(loaded.sources[0], axis=1, bitorder="little")
    return bits[:, (_BYTES / _mask_step(loaded.form)).astype(int)]


def _packed(mask: Operands) -> Array:
    bits = mask.sources[0][:, :: int(_mask_step(mask.form))]
    data = np.zeros_like(mask.sources[0])
    data[:, : bits.shape[1] // 8] = np.packbits(bits, axis=1, bitorder="little")
    return data


def _scalar_bytes(store: Operands) -> Array:
    return np.tile(store.scalars[:, None], REGISTER_BYTES // 8).view(np.uint8)


# `compute` turns what is loaded into the result, or the source into what is stored.
load = Operation("load_align", Role.LOAD, "load", pattern=_load)
load_two = Operation("load_align", Role.LOAD, "load_wide", "rr", pattern=_load)
load_blocks = Operation("load_align", Role.LOAD, "load_blocks", pattern=_load_blocks)
load_mask = Operation("load_align", Role.LOAD, "load", "m", _unpacked, _mask_bytes)
load_unaligned = Operation("load_un_align", Role.LOAD, "load", "ru", pattern=_first_bytes)
prime = Operation("load_un_align_pre", Role.LOAD, "load", "u", pattern=_first_bytes)
gather = Operation("gather", Role.LOAD, "gather")
gather_blocks = Operation("gather_b", Role.LOAD, "gather")
scalar_load = Operation("a scalar load", Role.LOAD, "load_scalar", "", pattern=_first_bytes)

store = Operation("store_align", Role.STORE, "store", "", pattern=_store)
store_blocks = Operation("store_align", Role.STORE, "store_blocks", "", pattern=_store_blocks)
store_mask = Operation("store_align", Role.STORE, "store", "", _packed, _mask_bytes)
store_unaligned = Operation("store_un_align", Role.STORE, "store", "u", pattern=_first_bytes)
store_mask_unaligned = Operation("store_un_align", Role.STORE, "store", "u", _packed, _mask_bytes)
# As many bytes as the last squeeze kept, at the offset in the AR register, which moves on.
store_squeezed = Operation("store_un_align", Role.STORE, "store", "u")
drain = Operation("store_un_align_post", Role.STORE, "store", "u", pattern=_first_bytes)
scatter = Operation("scatter", Role.STORE, "scatter", "")
scalar_store = Operation(
    "a scalar store", Role.STORE, "store_scalar", "", _scalar_bytes, _first_bytes
)

barrier = Operation("local_mem_bar", Role.CONTROL, "", "")  # its options are two MemTypes
clear_offset = Operation("clear_spr", Role.CONTROL, "move", "")
loop = Operation("a loop", Role.CONTROL, "", "")
turn = Operation("a software loop", Role.CONTROL, "", "")  # its amount is 0 where the loop ends


def kind_of(operation: Operation) -> MemType:
    """Of a load or a store, as a barrier names it."""
    if operation in (scalar_load, scalar_store):
        return MemType.SCALAR_LOAD if operation is scalar_load else MemType.SCALAR_STORE
    return MemType.VEC_LOAD if operation.role is Role.LOAD else MemType.VEC_STORE
