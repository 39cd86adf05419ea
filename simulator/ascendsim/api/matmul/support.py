"""Which Matmul objects each product has: types, positions and formats.

The tables follow the manual's page on the Matmul object. Where it lists half results for the A3
alone, the A2 has them too, since the vendor's own MatMulV3 uses them there.
"""

from ascendsim.api.cube.products import check_product
from ascendsim.api.matmul.spec import Spec
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import FP8, accumulator
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3,
    FLOAT16,
    FLOAT32,
    INT4,
    INT8,
    INT32,
    DataType,
)
from ascendsim.soc import Arch, Soc

SPLIT = frozenset({Arch.V2201, Arch.V3510})
WITH_ASYNC = SPLIT | {Arch.V3003}
WITH_BATCH = WITH_ASYNC | {Arch.V2002}  # also with partial sums, sequential writes and UB inputs
WITH_MATMUL = WITH_BATCH | {Arch.V3002}
_A2, _950 = frozenset({Arch.V2201}), frozenset({Arch.V3510})
_WITH_BF16 = SPLIT | {Arch.V3002}
_FLOATS = {FLOAT32: WITH_MATMUL, FLOAT16: WITH_MATMUL, BFLOAT16: _WITH_BF16}

# For each type of A, the types of C and the products that give them.
RESULTS: dict[DataType, dict[DataType, frozenset[Arch]]] = {
    FLOAT16: _FLOATS | {INT8: WITH_ASYNC},
    BFLOAT16: _FLOATS | {INT8: SPLIT},
    FLOAT32: _FLOATS,
    INT8: {INT32: WITH_MATMUL, FLOAT16: WITH_MATMUL, INT8: WITH_BATCH, BFLOAT16: _950},
    INT4: {INT32: _A2, FLOAT16: _A2},
    **dict.fromkeys(FP8, _FLOATS | {FLOAT8_E4M3: _950}),
}
# For each accumulator, the types of the bias.
BIASES: dict[DataType, dict[DataType, frozenset[Arch]]] = {
    FLOAT32: {FLOAT32: WITH_MATMUL, FLOAT16: WITH_MATMUL - {Arch.V2002}, BFLOAT16: _950},
    INT32: {INT32: WITH_MATMUL},
}
_INPUT_SPACES = {Space.GM: WITH_MATMUL, Space.UB: WITH_BATCH, Space.L1: WITH_ASYNC}
_SPACES = {
    "A": _INPUT_SPACES,
    "B": _INPUT_SPACES,
    "C": {Space.GM: WITH_MATMUL, Space.UB: WITH_MATMUL, Space.L1: SPLIT, Space.L0C: _A2},
    "the bias": _INPUT_SPACES | {Space.L1: _950},
}


def lacking(what: str, soc: Soc) -> KernelError:
    return KernelError(Kind.UNSUPPORTED, f"the Matmul object of {soc.title} has no {what}")


def require(archs: frozenset[Arch], what: str, soc: Soc) -> None:
    if soc.arch not in archs:
        raise lacking(what, soc)


def check_available(soc: Soc) -> None:
    if soc.matmul is None:
        cure = "; use the Cube instructions load_data and mmad" if soc.cores.cube else ""
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no Matmul object{cure}")


def check_spec(spec: Spec, soc: Soc) -> None:
    check_available(soc)
    assert soc.matmul is not None
    a, b, c, bias = spec[:4]
    if spec.template not in soc.matmul.step_cycles:
        raise lacking(f"{spec.template.upper()} template", soc)
    check_product(a.dtype, b.dtype, accumulator(a.dtype), soc)
    _check_type(f"a Matmul of {a.dtype}", "gives", c.dtype, RESULTS.get(a.dtype, {}), soc)
    for (name, spaces), operand in zip(_SPACES.items(), (a, b, c, bias), strict=True):
        require(spaces.get(operand.space, frozenset()), f"{name} in {operand.space.name}", soc)
    if any(each.space is Space.L1 and not each.is_nz for each in (a, b, c)):
        raise KernelError(Kind.USAGE, "A, B or C in L1 must have the format NZ")
    if a.aligned_rows or b.aligned_rows:
        raise KernelError(Kind.USAGE, "only C can have the format ND_ALIGN")
    if c.space is Space.L0C and not (c.is_nz and c.dtype is accumulator(a.dtype)):
        raise KernelError(Kind.USAGE, f"C in CO1 must be {accumulator(a.dtype)} in the format NZ")
    if a.transposed and (a.dtype is INT4 or (a.dtype is INT8 and soc.arch is Arch.V2002)):
        raise lacking(f"transposed A of {a.dtype}", soc)
    if spec.channel_split:
        require(SPLIT, "channel split", soc)
        if (c.dtype, c.space, c.is_nz) != (FLOAT32, Space.GM, True):
            raise KernelError(Kind.USAGE, "channel split is for a float32 C in GM, in NZ")
    if spec.triangle or spec.partial_output:
        require(WITH_ASYNC, "triangular policy or partial output", soc)


def check_bias(spec: Spec, soc: Soc) -> None:
    types = BIASES[accumulator(spec.a.dtype)]
    _check_type(f"the bias of a Matmul of {spec.a.dtype}", "is", spec.bias.dtype, types, soc)


def _check_type(
    subject: str, verb: str, dtype: DataType, table: dict[DataType, frozenset[Arch]], soc: Soc
) -> None:
    known = [each for each, archs in table.items() if soc.arch in archs]
    if not known:
        raise KernelError(Kind.UNSUPPORTED, f"{subject} does not exist on {soc.title}")
    if dtype not in known:
        message = f"{subject} on {soc.title} {verb} {' or '.join(map(str, known))}, not {dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
