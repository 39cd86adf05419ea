"""The types and the template of a Matmul object, and its tiling."""

from collections.abc import Mapping
from enum import IntEnum
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Space, c0
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.integers import round_up
from ascendsim.soc import Soc

Template: TypeAlias = Literal["norm", "mdl"]
WORD_BYTES = 8  # of a quantisation word


class CubeFormat(IntEnum):
    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5  # for C: rows padded to 32 bytes
    SCALAR = 6
    VECTOR = 7  # for an A of one row
    COLUMN_MAJOR = 8


class Operand(NamedTuple):
    dtype: DataType
    space: Space = Space.GM
    is_nz: bool = False
    transposed: bool = False  # for the object's type: may be transposed
    aligned_rows: bool = False  # ND_ALIGN
    layout: str = "NONE"  # of a batch
    is_shared: bool = False  # IBShare: both vector cores of a cube core pass the same matrix
    column_major: bool = False  # then `transposed` is of the matrix as it is stored

    @classmethod
    def of(cls, dtype: DataType, space: Space, form: int, is_trans: bool) -> "Operand":
        """A VECTOR lies in memory as an ND matrix of one row does. A matrix in COLUMN_MAJOR lies
        as its transpose does in ND."""
        if column_major := form == CubeFormat.COLUMN_MAJOR:
            is_trans = not is_trans or dtype.bits >= 16  # wider types may be passed either way
        is_nz, aligned_rows = form == CubeFormat.NZ, form == CubeFormat.ND_ALIGN
        return cls(dtype, space, is_nz, is_trans, aligned_rows, column_major=column_major)

    def row_length(self, columns: int) -> int:
        return round_up(columns, c0(self.dtype)) if self.aligned_rows else columns


class Spec(NamedTuple):
    """The compile-time part."""

    a: Operand
    b: Operand
    c: Operand
    bias: Operand
    template: Template = "norm"
    unit_flag: bool = True
    special_mdl: bool = False  # MDL that allows step_n = 2 without all of K in L1
    channel_split: bool = False
    partial_output: bool = False  # one result for each step of K
    triangle: Literal["upper", "lower"] | None = None  # the blocks of C that are computed
    scales_by_column: bool = False  # needs room for a quantisation word for each column
    long_rows: bool = True  # intrinsics_check: copies ND rows one by one if the pitch is too long
    relu: bool = False

    @property
    def is_quantised(self) -> bool:
        """Whether C is scaled on its way out of L0C."""
        if self.a.dtype.is_float():
            return self.c.dtype.bits == 8
        return self.c.dtype.bits < 32

    @property
    def c_group_width(self) -> int:
        """Columns in an NZ group of C; 0 for ND."""
        if not self.c.is_nz:
            return 0
        if self.c.dtype.bits == 8:
            return BLOCK_BYTES
        return FRACTAL_ROWS // 2 if self.channel_split else FRACTAL_ROWS


class Tiling(NamedTuple):
    """The fields of TCubeTiling that steer a core, under pyasc's names."""

    used_core_num: int
    m: int
    n: int
    k_a: int
    k_b: int
    single_core_m: int
    single_core_n: int
    single_core_k: int
    base_m: int
    base_n: int
    base_k: int
    depth_a1: int = 1
    depth_b1: int = 1
    step_m: int = 1
    step_n: int = 1
    step_k_a: int = 1
    step_k_b: int = 1
    is_bias: int = 0
    iterate_order: int = 0
    db_l0a: int = 1
    db_l0b: int = 1
    db_l0c: int = 1


class Axes(NamedTuple):
    """The layout of one operand, as the tiling gives it."""

    b: int = 0
    s: int = 0
    n: int = 0
    g: int = 0
    d: int = 0

    @property
    def matrices(self) -> int:
        return self.b * self.n * self.g


class Layouts(NamedTuple):
    a: Axes = Axes()
    b: Axes = Axes()
    c: Axes = Axes()


_LAYOUT_FIELDS = [
    [f"{operand}_layout_info_{axis}" for axis in axes]
    for operand, axes in (("a", "bsngd"), ("b", "bsngd"), ("c", ("b", "s1", "n", "g", "s2")))
]
# Those fields of a TCubeTiling that are filled or read here.
FIELDS = (*Tiling._fields, *chain(*_LAYOUT_FIELDS), "share_l1_size", "share_l0c_size", "batch_num")
_ZERO_MEANS_ONE = ("step_k_a", "step_k_b", "db_l0a", "db_l0b", "db_l0c")
# A TCubeTiling, by pyasc's names of its fields.
TilingFields: TypeAlias = Mapping[str, int]


def read_fields(fields: TilingFields) -> tuple[Tiling, Layouts]:
    values = {name: fields[name] for name in Tiling._fields}
    tiling = Tiling(**values | {name: values[name] or 1 for name in _ZERO_MEANS_ONE})
    return tiling, Layouts(*(Axes(*(fields[x] for x in names)) for names in _LAYOUT_FIELDS))


def as_fields(tiling: Tiling, layouts: Layouts) -> dict[str, int]:
    fields = tiling._asdict()
    for names, axes in zip(_LAYOUT_FIELDS, layouts, strict=True):
        fields.update(zip(names, axes, strict=True))
    return fields


def check_available(soc: Soc) -> None:
    if soc.matmul is None:
        cure = "; use the Cube instructions load_data and mmad" if soc.cores.cube else ""
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no Matmul object{cure}")


def check_launch(soc: Soc) -> None:
    """Without a Cube, a kernel with a Matmul object cannot even start. On other chips that lack
    the object, it is refused at the line that registers it."""
    if not soc.cores.cube:
        check_available(soc)


def l0_bytes(outer: int, k: int, dtype: DataType) -> int:
    """Of a base block in L0A or L0B, whose outer dimension is M or N."""
    return round_up(outer, FRACTAL_ROWS) * round_up(k, c0(dtype)) * dtype.bits // 8


def l1_bytes(outer: int, k: int, dtype: DataType, k_major: bool) -> int:
    """Of a base block in L1, which keeps the orientation that it has in GM."""
    return l0_bytes(outer, k, dtype) if k_major else l0_bytes(k, outer, dtype)
