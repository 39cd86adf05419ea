"""A list of tensors, described by a table of 64-bit words in GM.

The first word is the byte offset of the addresses. Then each tensor has a word with its number of
dimensions in the low half, followed by its sizes. The high half is the tensor's index, but in the
first tensor's word it may be the count. The addresses come last.
"""

from operator import index

from ascendsim.api.fields import field
from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import Int
from ascendsim.core.arguments import known_bytes
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.dtypes import UINT64
from ascendsim.soc import support

UNCHECKED = 0xFFFFFFFF


class TensorList:
    """Without `data` it is empty. `length`, in bytes, and `shape_size`, the count, are only
    compared with the table."""

    def __init__(
        self,
        core: Core,
        data: Pointer | None = None,
        length: Int = UNCHECKED,
        shape_size: Int = UNCHECKED,
    ):
        support.require(core.soc, "ListTensorDesc")
        self._core, self._table = core, data and data.as_type(UINT64)
        self._count = self._dims = self._addresses = 0
        if data is not None:
            self._read_header((index(length), index(shape_size)))

    def size(self) -> int:
        return self._count

    def dims(self) -> int:
        if not self._dims:
            raise KernelError(Kind.USAGE, "the table holds addresses only, and no shapes")
        return self._dims

    def address(self, position: Int) -> int:
        return self._word(self._addresses + field("index", position, self._count - 1))

    def extent(self, position: Int, dim: int) -> int:
        return self._word(2 + index(position) * (1 + self._dims) + dim)

    def _read_header(self, given: tuple[int, int]) -> None:
        self._addresses = self._word(0) // 8
        self._count, self._dims = divmod(self._word(1), 2**32)
        words = 1 + max(self._dims, 1)
        if not self._count and self._addresses > words:
            self._count = (self._word(self._addresses - words) >> 32) + 1
        described = self._count if self._dims else 1
        if self._addresses != 1 + described * words:
            message = "the data is not a table that describes a list of tensors"
            raise KernelError(Kind.USAGE, message)
        found = (8 * (self._addresses + self._count), self._count)
        if UNCHECKED not in given and given != found:
            message = f"length and shape_size are {given}, but the table has {found}"
            raise KernelError(Kind.USAGE, message)

    def _word(self, position: int) -> int:
        assert self._table is not None
        word = scalar_access.load(self._core, place := self._table.at(position))
        if word is None and (data := known_bytes(place, place.dtype.size_bytes)) is not None:
            word = int.from_bytes(data, "little")
        if word is None:
            raise KernelError(
                Kind.USAGE,
                "a list of tensors depends on tensor data, which timing-only mode does not "
                "compute. Run the kernel with values",
            )
        return int(word)
