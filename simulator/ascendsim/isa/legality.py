"""Which types a vector instruction takes on each architecture (API reference, by product)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    DataType,
)
from ascendsim.soc import Arch, Soc

# The type of the sources, and that of the destination.
Types: TypeAlias = tuple[DataType, DataType]
Entries: TypeAlias = Sequence[DataType | Types]
Table: TypeAlias = Mapping[Arch, Entries]

FLOATS = (FLOAT16, FLOAT32)
NUMBERS = (*FLOATS, INT16, INT32)
BYTES = (INT8, UINT8)
WORDS = (INT16, UINT16, INT32, UINT32)
LONGS = (INT64, UINT64)
MOVABLE = (*FLOATS, BFLOAT16, *WORDS)

AI_CORES = frozenset(Arch) - {Arch.V2002_VECTOR}
SINCE_2002 = AI_CORES - {Arch.V1001}
SINCE_2201 = frozenset({Arch.V2201, Arch.V3002, Arch.V3510})


def on(
    archs: Iterable[Arch], *types: DataType | Types, newest: Entries = ()
) -> dict[Arch, Entries]:
    """The same types on these architectures, and `newest` on 3510 besides."""
    return {arch: (*types, *newest) if arch is Arch.V3510 else types for arch in archs}


def everywhere(*types: DataType | Types, newest: Entries = ()) -> dict[Arch, Entries]:
    return on(Arch, *types, newest=newest)


class Legal(dict[Arch, tuple[Types, ...]]):
    """The pairs of types on each architecture that has the instruction."""

    def __init__(self, table: Table):
        super().__init__(
            (arch, tuple(each if isinstance(each, tuple) else (each, each) for each in entries))
            for arch, entries in table.items()
            if entries
        )

    def require(self, name: str, soc: Soc, src: DataType, dst: DataType | None = None) -> None:
        legal, given = self.get(soc.arch, ()), (src, dst or src)
        if given in legal:
            return
        if not legal:
            raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no {name}")
        raise KernelError(
            Kind.UNSUPPORTED,
            f"{name} on {soc.title} takes {', '.join(map(_describe, legal))}; "
            f"not {_describe(given)}",
        )


def _describe(types: Types) -> str:
    src, dst = types
    return str(src) if src is dst else f"{src} to {dst}"
