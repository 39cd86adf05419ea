"""The registers that copies between GM and the UB read."""

from ascendsim.core.state import Piece
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.rounding import element


class CopyRegisters(Piece):
    def __init__(self, core: object):
        # A number, the bytes of an element, or None before anything has set it.
        self.pad_value: float | bytes | None = None
        # The loop mode, by source and destination: the byte offsets of both in each iteration.
        self.loops: dict[tuple[Space, Space], list[tuple[int, int]]] = {}

    def pad_element(self, dtype: DataType) -> bytes | None:
        if isinstance(self.pad_value, bytes):
            return self.pad_value.ljust(8, b"\0")[: dtype.size_bytes]
        return None if self.pad_value is None else element(self.pad_value, dtype).tobytes()
