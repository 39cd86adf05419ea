"""Which tilings are valid.

The vendor's table writes the L0 limits with "<", yet its own 128 x 256 x 64 fills L0B and L0C,
so they are "<=" here. Its library breaks the rules on used_core_num and on single shapes within
the whole shape, so those are not enforced, except for a K that is used as the tiling has it.
`items` holds used_core_num against the launch.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.api.tiling.spec import WORD_BYTES, Operand, Spec, Tiling, l0_bytes, l1_bytes
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc

_MAY_BE_ZERO = ("used_core_num", "is_bias", "iterate_order")


class Broken(NamedTuple):
    rule: str
    message: str


def check_tiling(tiling: Tiling, spec: Spec, soc: Soc) -> None:
    if broken := [rule.message for rule in broken_rules(tiling, spec, soc)]:
        raise KernelError(Kind.TILING, ";\n".join(broken))


def check_whole_k(t: Tiling) -> None:
    """For a matmul that takes both its K and its org shape from the tiling."""
    if t.single_core_k > min(t.k_a, t.k_b):
        message = f"single_core_k = {t.single_core_k} must not be above k_a = {t.k_a} or k_b = "
        raise KernelError(Kind.TILING, f"{message}{t.k_b}")


def broken_rules(t: Tiling, spec: Spec, soc: Soc) -> Iterator[Broken]:
    sizes = t._asdict().items()
    if empty := [f"{name} = {x}" for name, x in sizes if x < (0 if name in _MAY_BE_ZERO else 1)]:
        yield Broken("positive", f"the tiling has {', '.join(empty)}, but each must be above 0")
        return
    yield from _shapes(t, spec)
    yield from _fractals(t, spec)
    yield from _capacities(t, spec, soc)
    if spec.template == "mdl":
        yield from _mdl(t, spec)


def _shapes(t: Tiling, spec: Spec) -> Iterator[Broken]:
    k_unit = c0(spec.a.dtype) if not spec.a.transposed and spec.b.transposed else FRACTAL_ROWS
    if t.base_k >= t.single_core_k:  # no second step starts inside a fractal
        k_unit = min(k_unit, c0(spec.a.dtype))
    for name, unit in (("base_m", FRACTAL_ROWS), ("base_n", FRACTAL_ROWS), ("base_k", k_unit)):
        if (size := getattr(t, name)) % unit:
            yield Broken("base alignment", f"{name} = {size} is not a multiple of {unit}")
    for name in ("db_l0a", "db_l0b", "db_l0c"):
        if getattr(t, name) > 2:
            yield Broken("buffer count", f"{name} = {getattr(t, name)}, but it must be 1 or 2")
    for name in ("iterate_order", "is_bias"):
        if getattr(t, name) > 1:
            yield Broken("switch", f"{name} = {getattr(t, name)}, but it must be 0 or 1")
    for name, step, step_k in (
        ("depth_a1", "step_m", "step_k_a"),
        ("depth_b1", "step_n", "step_k_b"),
    ):
        depth, tile = getattr(t, name), getattr(t, step) * getattr(t, step_k)
        if depth not in (tile, 2 * tile):
            yield Broken(
                "depth",
                f"{name} = {depth} must be once or twice {step} x {step_k} = {getattr(t, step)} x "
                f"{getattr(t, step_k)}: {tile} or {2 * tile} would be valid",
            )


def cut_units(spec: Spec) -> dict[str, int]:
    """Along m, n and k, the multiples at which all operands can be cut. An NZ matrix is cut
    between its fractals, and int4 between its bytes."""
    units = {"m": 1, "n": max(spec.c_group_width, 1), "k": 1}
    for operand, axes in ((spec.a, ("m", "k")), (spec.b, ("k", "n"))):
        rows, columns = reversed(axes) if operand.transposed else axes
        across = c0(operand.dtype) if operand.is_nz else ceil_div(8, operand.dtype.bits)
        units[columns] = max(units[columns], across)
        units[rows] = max(units[rows], FRACTAL_ROWS if operand.is_nz else 1)
    return units


def _fractals(t: Tiling, spec: Spec) -> Iterator[Broken]:
    wholes = {"m": t.m, "n": t.n, "k": min(t.k_a, t.k_b)}
    for axis, unit in cut_units(spec).items():
        single = getattr(t, f"single_core_{axis}")
        for name, whole in ((f"base_{axis}", single), (f"single_core_{axis}", wholes[axis])):
            if (size := getattr(t, name)) < whole and size % unit:
                yield Broken(
                    "fractal alignment",
                    f"{name} = {size} is not a multiple of {unit}, so it cuts through a fractal of "
                    "an NZ matrix or a byte of an int4 one",
                )


def block_bytes(operand: Operand, outer: int, k: int, k_major: bool) -> int:
    """What a base block takes of the object's L1: nothing, if the operand is there already."""
    return 0 if operand.space is Space.L1 else l1_bytes(outer, k, operand.dtype, k_major)


def column_bytes(spec: Spec, has_bias: bool) -> int:
    """Of L1, for the bias and the quantisation word of one column."""
    return has_bias * spec.bias.dtype.size_bytes + spec.scales_by_column * WORD_BYTES


def l1_need(t: Tiling, spec: Spec) -> tuple[int, int, int]:
    """Bytes of L1 for A, for B, and for the bias and the scales."""
    return (
        t.depth_a1 * block_bytes(spec.a, t.base_m, t.base_k, not spec.a.transposed),
        t.depth_b1 * block_bytes(spec.b, t.base_n, t.base_k, spec.b.transposed),
        t.base_n * column_bytes(spec, bool(t.is_bias)),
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
            + (" with the bias" if t.is_bias else ""),
        ),
    }
    if t.is_bias and capacity_bytes(Space.BIAS, soc):
        needs[Space.BIAS] = (t.base_n * wide, f"base_n = {t.base_n} bias values")
    if spec.scales_by_column and capacity_bytes(Space.FIXPIPE, soc):
        needs[Space.FIXPIPE] = (t.base_n * WORD_BYTES, f"base_n = {t.base_n} quantisation words")
    for space, (need, what) in needs.items():
        if need > (capacity := capacity_bytes(space, soc)):
            yield Broken(
                f"{space.name} capacity",
                f"{what} need {need} bytes of {space.name}, but {soc.name} has {capacity}",
            )


def _mdl(t: Tiling, spec: Spec) -> Iterator[Broken]:
    k_steps = ceil_div(t.single_core_k, t.base_k)
    for step, step_k in (("step_m", "step_k_a"), ("step_n", "step_k_b")):
        most = 2 if spec.special_mdl and step == "step_n" else 1
        if k_steps > getattr(t, step_k) and getattr(t, step) > most:
            yield Broken(
                "MDL step",
                f"MDL needs {step} <= {most}, not {getattr(t, step)}, while {step_k} = "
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
