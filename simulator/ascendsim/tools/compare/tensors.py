"""The tensors that msprof lists for a launch, and the library call that is recovered from them."""

import math
from typing import NamedTuple, TypeAlias

from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import lookup

Arguments: TypeAlias = dict[str, object]
_ABSENT = ("", "UNDEFINED", "DT_UNDEFINED")
NZ = "FRACTAL_NZ"


class Tensor(NamedTuple):
    """An optional input that was left out has no `dtype`. A scalar has no sizes."""

    shape: tuple[int, ...]
    dtype: str
    format: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def size_bytes(self) -> int:
        dtype = lookup(self.dtype)
        return self.size * (dtype.bits if dtype else 8) // 8 if self.dtype else 0

    @property
    def written(self) -> str:
        return "x".join(map(str, self.shape)) or "1"

    @property
    def matrices(self) -> tuple[int, ...]:
        """As (..., rows, columns), which NZ stores as (..., columns/c0, rows/16, 16, c0)."""
        if self.format == NZ and len(self.shape) >= 4:
            *batch, across, down, rows, columns = self.shape
            return (*batch, down * rows, across * columns)
        if len(self.shape) < 2 or self.format.startswith("FRACTAL_Z"):
            raise InputError(f"an operand of shape {self.written} in {self.format} is not a matrix")
        return self.shape


def tensors(shapes: str, dtypes: str, formats: str) -> list[Tensor]:
    """From cells such as `2048,1024;512,1024`, `DT_BF16;DT_BF16` and `ND;ND`."""
    kinds, found = [name.strip().upper() for name in dtypes.split(";")], []
    layouts = [x.strip().upper().removeprefix("FORMAT_") for x in formats.split(";")]
    texts = shapes.split(";")
    for index, kind in enumerate(kinds):
        sizes = texts[index].strip("[]() \"'").split(",") if index < len(texts) else []
        if not all(size.strip().isdecimal() for size in sizes if size.strip()):
            raise InputError("the shapes are dynamic or cannot be read")
        shape = tuple(int(size[:30]) for size in sizes if size.strip())
        dtype = "" if kind in _ABSENT else str(lookup(kind) or kind.lower())
        found.append(Tensor(shape, dtype, layouts[index] if index < len(layouts) else "ND"))
    return found


class Attributes(NamedTuple):
    """What a profile does not record about attention, as far as the user has said it."""

    causal: bool | None = None
    head_dim: int | None = None
    kv_length: int | None = None


class LibraryCall(NamedTuple):
    """`arguments` are the cells of a row of cases. `operands` are the operator's large inputs, in
    its own order. `assumed` says what the tensors left open."""

    arguments: Arguments
    operands: tuple[Tensor, ...]
    assumed: tuple[str, ...] = ()
