"""Writes a vector function in Python, for the library's kernels. All arithmetic is in float32."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from ascendsim.api.reg.functions import form_of
from ascendsim.isa.operands import Pointer
from ascendsim.isa.reg.modes import LoadDist, MaskPattern, MemType, RegLayout, SatMode, StoreDist
from ascendsim.isa.reg.program import REGISTER_BYTES, UNWRITTEN, RegisterInstruction, value_of
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT8, UINT8, Array, DataType
from ascendsim.numerics.rounding import RoundMode
from ascendsim.source import Location

LANES = REGISTER_BYTES // FLOAT32.size_bytes
SUM, MAX = 0, 1  # of ReduceType
Register: TypeAlias = int

_STORES = {4: StoreDist.DIST_NORM_B32, 2: StoreDist.DIST_PACK_B32, 1: StoreDist.DIST_PACK4_B32}


class Writer:
    """Each method adds instructions under the present `mask`, and returns their result."""

    def __init__(self, site: Location):
        self.program: list[RegisterInstruction] = []
        self._site = site
        self._scalars: list[float] = []
        self.mask: Register | None = None
        self.mask = self.all_lanes = self._add("lanes:create_mask", options=(MaskPattern.ALL,))
        self._masks = {LANES: self.all_lanes}

    @property
    def scalars(self) -> Array:
        return np.array(self._scalars, np.float32).view(np.uint32).astype(np.uint64)

    def loop(self, elements: int) -> Iterator[int]:
        """The offset of each turn of a hardware loop. The last turn has the mask of the tail."""
        if (tail := elements % LANES or LANES) not in self._masks:
            self._masks[tail] = self._add("lanes:update_mask", amount=tail, is_masked=False)
        if elements > LANES:
            self._add("accesses:loop", dtype=UINT8, is_masked=False)
        for start in range(0, elements, LANES):
            self.mask = self._masks[min(elements - start, LANES)]
            yield start
        self.mask = self._masks[min(elements, LANES)]

    def compute(self, name: str, *sources: Register, scalar: float = 0) -> Register:
        return self._add(f"arithmetic:{name}", *sources, scalar=scalar)

    def accumulate(self, kind: int, total: Register, term: Register) -> Register:
        """Lanes that do not run keep their total."""
        name = "arithmetic:add" if kind == SUM else "arithmetic:max_"
        return self._add(name, total, term, old=UNWRITTEN if self.mask == self.all_lanes else total)

    def reduce(self, kind: int, source: Register, into: Pointer) -> None:
        result = self._add("lanes:reduce", source, options=(kind,))
        options = (StoreDist.DIST_FIRST_ELEMENT_B32,)
        self._add("accesses:store", result, options=options, address=into.address)

    def spread(self, at: Pointer) -> Register:
        """One float32 in all lanes."""
        return self._load(at, LoadDist.DIST_BRC_B32)

    def load(self, at: Pointer) -> Register:
        if at.dtype is FLOAT32:
            return self._load(at, LoadDist.DIST_NORM)
        return self._cast(self._load(at, LoadDist.DIST_UNPACK_B16), at.dtype, FLOAT32)

    def store(self, at: Pointer, value: Register) -> None:
        """Rounded to nearest even."""
        if at.dtype is INT8:  # only float16 casts to it, which holds a whole number exactly
            whole = self._add("arithmetic:truncate", value, options=(RoundMode.CAST_RINT,))
            value = self._cast(self._cast(whole, FLOAT32, FLOAT16), FLOAT16, INT8)
        elif at.dtype is not FLOAT32:
            value = self._cast(value, FLOAT32, at.dtype)
        options = (_STORES[at.dtype.size_bytes],)
        self._add("accesses:store", value, dtype=at.dtype, options=options, address=at.address)

    def wait_for_stores(self) -> None:
        options = MemType.VEC_STORE, MemType.VEC_LOAD
        self._add("accesses:barrier", dtype=UINT8, options=options, is_masked=False)

    def _load(self, at: Pointer, mode: LoadDist) -> Register:
        return self._add(
            "accesses:load", dtype=at.dtype, options=(mode,), address=at.address, is_masked=False
        )

    def _cast(self, value: Register, source: DataType, to: DataType) -> Register:
        options = RegLayout.ZERO, SatMode.NO_SAT, RoundMode.CAST_RINT
        return self._add("arithmetic:cast", value, dtype=to, source=source, options=options)

    def _add(
        self,
        name: str,
        *sources: Register,
        dtype: DataType = FLOAT32,
        source: DataType | None = None,
        options: tuple[int, ...] = (),
        is_masked: bool = True,
        old: Register = UNWRITTEN,
        address: int = 0,
        amount: int = 0,
        scalar: float = 0,
    ) -> Register:
        form = form_of(name, dtype, source or dtype, old != UNWRITTEN, (*options, 0, 0, 0)[:3])
        mask = self.mask if is_masked else None
        self.program.append(
            RegisterInstruction(form, self._site, sources, mask, (old, UNWRITTEN), address, amount)
        )
        self._scalars.append(scalar)
        return value_of(len(self.program) - 1)
