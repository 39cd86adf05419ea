"""Whether a chip has a Matmul object of these types, positions and formats."""

from ascendsim.api.cube.products import check_product
from ascendsim.api.tiling.spec import Spec, check_available
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import FLOAT32, INT4, INT8, DataType
from ascendsim.soc import Soc, support

# The name of each operand in messages, and in the support table.
_ROLES = {"A": "input", "B": "input", "C": "result", "the bias": "bias"}


def lacking(what: str, soc: Soc) -> KernelError:
    return KernelError(Kind.UNSUPPORTED, f"the Matmul object of {soc.title} has no {what}")


def require(soc: Soc, row: str, what: str) -> None:
    if not support.has(soc, row):
        raise lacking(what, soc)


def check_spec(spec: Spec, soc: Soc) -> None:
    check_available(soc)
    assert soc.matmul is not None
    a, b, c, bias = spec[:4]
    if spec.template not in soc.matmul.step_cycles:
        raise lacking(f"{spec.template.upper()} template", soc)
    check_product(a.dtype, b.dtype, accumulator(a.dtype), soc)
    _check_type(f"a Matmul of {a.dtype}", "gives", "Matmul result", (a.dtype, c.dtype), soc)
    for (name, role), operand in zip(_ROLES.items(), (a, b, c, bias), strict=True):
        row = f"Matmul {role} in {operand.space.name}"
        if row not in support.rows() or not support.has(soc, row):
            raise lacking(f"{name} in {operand.space.name}", soc)
    if any(each.space is Space.L1 and not each.is_nz for each in (a, b, c)):
        raise KernelError(Kind.USAGE, "A, B or C in L1 must have the format NZ")
    if by_column := [each for each in (a, b, c, bias) if each.column_major]:
        require(soc, "Matmul column major", "format COLUMN_MAJOR")
        if bias.column_major or any(each.space is not Space.GM for each in by_column):
            raise KernelError(Kind.USAGE, "COLUMN_MAJOR is a format of A, B or C in GM")
    if spec.relu:
        require(soc, "Matmul relu", "enable_relu")
    if a.aligned_rows or b.aligned_rows:
        raise KernelError(Kind.USAGE, "only C can have the format ND_ALIGN")
    if c.space is Space.L0C and not (c.is_nz and c.dtype is accumulator(a.dtype)):
        raise KernelError(Kind.USAGE, f"C in CO1 must be {accumulator(a.dtype)} in the format NZ")
    if a.transposed and a.dtype is INT4:
        raise lacking(f"transposed A of {a.dtype}", soc)
    if a.transposed and a.dtype is INT8:
        require(soc, "Matmul transposed int8 A", f"transposed A of {a.dtype}")
    if spec.channel_split:
        require(soc, "Matmul channel split", "channel split")
        if (c.dtype, c.space, c.is_nz) != (FLOAT32, Space.GM, True):
            raise KernelError(Kind.USAGE, "channel split is for a float32 C in GM, in NZ")
    if spec.triangle or spec.partial_output:
        require(soc, "Matmul policies", "triangular policy or partial output")


def check_bias(spec: Spec, soc: Soc) -> None:
    types = accumulator(spec.a.dtype), spec.bias.dtype
    _check_type(f"the bias of a Matmul of {spec.a.dtype}", "is", "Matmul bias", types, soc)


def _check_type(
    subject: str, verb: str, row: str, types: tuple[DataType, DataType], soc: Soc
) -> None:
    given, dtype = types
    known = [to for source, to in support.row(row).get(soc.arch, ()) if source is given]
    if not known:
        raise KernelError(Kind.UNSUPPORTED, f"{subject} does not exist on {soc.title}")
    if dtype not in known:
        message = f"{subject} on {soc.title} {verb} {' or '.join(map(str, known))}, not {dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
