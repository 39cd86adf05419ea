"""Which Matmul objects a chip has, and which tilings are valid.

The vendor's table writes the L0 limits with "<", yet its own 128 x 256 x 64 fills L0B and L0C,
so they are "<=" here. Its library breaks the rules on used_core_num and on single shapes within
the whole shape, so those are not enforced.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator, check_cube_type
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT32
from ascendsim.numerics.integers import ceil_div
from ascendsim.runtime.matmul.spec import Spec, Tiling, l0_bytes, l1_bytes
from ascendsim.soc import Soc

_MAY_BE_ZERO = ("used_core_num", "is_bias", "iterate_order")


class Broken(NamedTuple):
    rule: str
    message: str


def check_available(soc: Soc) -> None:
    if soc.matmul is None:
        cure = "; use the Cube instructions load_data and mmad" if soc.cores.cube else ""
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no Matmul object{cure}")


def check_spec(spec: Spec, soc: Soc) -> None:
    check_available(soc)
    assert soc.matmul is not None
    assert soc.cube is not None
    a, b, c, bias, template, _ = spec
    if template not in soc.matmul.step_cycles:
        message = f"the Matmul object of {soc.title} has no {template.upper()} template"
        raise KernelError(Kind.UNSUPPORTED, message)
    check_cube_type(a.dtype, soc)
    if a.dtype is not b.dtype:
        message = f"A and B of a Matmul have one type, not {a.dtype} and {b.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    outputs = [FLOAT32, FLOAT16] if a.dtype.is_float() else [INT32]
    if a.dtype.is_float() and BFLOAT16.name in soc.cube.macs_per_cycle:
        outputs.append(BFLOAT16)
    if c.dtype not in outputs:
        raise KernelError(
            Kind.UNSUPPORTED,
            f"a Matmul of {a.dtype} on {soc.name} gives {' or '.join(map(str, outputs))}, "
            f"not {c.dtype}",
        )
    for name, operand in (("A", a), ("B", b), ("the bias", bias)):
        if operand.space is not Space.GM:
            message = f"a Matmul with {name} in {operand.space.name} is not modelled; use GM"
            raise KernelError(Kind.UNSUPPORTED, message)
    if c.space not in (Space.GM, Space.UB):
        message = f"a Matmul with C in {c.space.name} is not modelled; use GM or the UB"
        raise KernelError(Kind.UNSUPPORTED, message)


def check_tiling(tiling: Tiling, spec: Spec, soc: Soc) -> None:
    if broken := [rule.message for rule in broken_rules(tiling, spec, soc)]:
        raise KernelError(Kind.TILING, ";\n".join(broken))


def broken_rules(t: Tiling, spec: Spec, soc: Soc) -> Iterator[Broken]:
    if empty := [
        f"{name} = {x}" for name, x in t._asdict().items() if x < (name not in _MAY_BE_ZERO)
    ]:
        yield Broken("positive", f"the tiling has {', '.join(empty)}, but each must be above 0")
        return
    yield from _shapes(t, spec)
    yield from _capacities(t, spec, soc)
    if spec.template == "mdl":
        yield from _mdl(t)


def _shapes(t: Tiling, spec: Spec) -> Iterator[Broken]:
    k_unit = c0(spec.a.dtype) if not spec.a.transposed and spec.b.transposed else FRACTAL_ROWS
    for name, unit in (("base_m", FRACTAL_ROWS), ("base_n", FRACTAL_ROWS), ("base_k", k_unit)):
        if (size := getattr(t, name)) % unit:
            yield Broken("base alignment", f"{name} = {size} is not a multiple of {unit}")
    for name in ("db_l0a", "db_l0b", "db_l0c"):
        if getattr(t, name) > 2:
            yield Broken("buffer count", f"{name} = {getattr(t, name)}, but it is 1 or 2")
    if t.iterate_order > 1:
        yield Broken("order", f"iterate_order = {t.iterate_order}, but it is 0 or 1")
    for name, step, step_k in (
        ("depth_a1", "step_m", "step_k_a"),
        ("depth_b1", "step_n", "step_k_b"),
    ):
        depth, tile = getattr(t, name), getattr(t, step) * getattr(t, step_k)
        if depth not in (tile, 2 * tile):
            yield Broken(
                "depth",
                f"{name} = {depth} must be once or twice {step} x {step_k} = {getattr(t, step)} x "
                f"{getattr(t, step_k)}: {tile} or {2 * tile} would do",
            )


def l1_need(t: Tiling, spec: Spec) -> tuple[int, int, int]:
    """Bytes of L1 for A, for B and for the bias."""
    return (
        t.depth_a1 * l1_bytes(t.base_m, t.base_k, spec.a.dtype, not spec.a.transposed),
        t.depth_b1 * l1_bytes(t.base_n, t.base_k, spec.b.dtype, spec.b.transposed),
        bool(t.is_bias) * t.base_n * spec.bias.dtype.size_bytes,
    )


def _capacities(t: Tiling, spec: Spec, soc: Soc) -> Iterator[Broken]:
    wide = accumulator(spec.a.dtype).size_bytes
    needs = {
        Space.L0A: (
            l0_bytes(t.base_m, t.base_k, spec.a.dtype) * t.db_l0a,
            f"db_l0a = {t.db_l0a} blocks of {t.base_m} x {t.base_k} {spec.a.dtype}",
        ),
        Space.L0B: (
            l0_bytes(t.base_n, t.base_k, spec.b.dtype) * t.db_l0b,
            f"db_l0b = {t.db_l0b} blocks of {t.base_k} x {t.base_n} {spec.b.dtype}",
        ),
        Space.L0C: (
            t.base_m * t.base_n * wide * t.db_l0c,
            f"db_l0c = {t.db_l0c} blocks of {t.base_m} x {t.base_n} {accumulator(spec.a.dtype)}",
        ),
        Space.L1: (
            sum(l1_need(t, spec)),
            f"depth_a1 = {t.depth_a1} blocks of A and depth_b1 = {t.depth_b1} of B"
            + " with the bias" * bool(t.is_bias),
        ),
    }
    if t.is_bias and capacity_bytes(Space.BIAS, soc):
        needs[Space.BIAS] = (t.base_n * wide, f"base_n = {t.base_n} bias values")
    for space, (need, what) in needs.items():
        if need > (capacity := capacity_bytes(space, soc)):
            yield Broken(
                f"{space.name} capacity",
                f"{what} need {need} bytes of {space.name}, but {soc.name} has {capacity}",
            )


def _mdl(t: Tiling) -> Iterator[Broken]:
    k_steps = ceil_div(t.single_core_k, t.base_k)
    for step, step_k in (("step_m", "step_k_a"), ("step_n", "step_k_b")):
        if k_steps > getattr(t, step_k) and getattr(t, step) > 1:
            yield Broken(
                "MDL step",
                f"MDL needs {step} = 1, not {getattr(t, step)}, while {step_k} = "
                f"{getattr(t, step_k)} is less than the {k_steps} steps of K",
            )
    tiles = ceil_div(k_steps, t.step_k_a), ceil_div(k_steps, t.step_k_b)
    # The document asks this of the tile counts; the vendor's own tilings meet it only in the steps.
    if not nested(*tiles) and not nested(t.step_k_a, t.step_k_b):
        yield Broken(
            "MDL nesting",
            f"MDL needs the K tiles of A and B to nest, but step_k_a = {t.step_k_a} and step_k_b = "
            f"{t.step_k_b} cut K into {tiles[0]} and {tiles[1]} tiles",
        )


def nested(one: int, other: int) -> bool:
    return max(one, other) % min(one, other) == 0
