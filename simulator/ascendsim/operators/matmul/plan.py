"""How the library runs a matmul, and its text form: `base=128x256x64;step_ka=8;template=mdl`.

Whatever the text leaves out is filled in around what it gives.
"""

from dataclasses import dataclass, replace
from typing import Any

from ascendsim.api.tiling import search
from ascendsim.api.tiling.rules import l1_need
from ascendsim.api.tiling.spec import Spec, Tiling
from ascendsim.errors import InputError, did_you_mean
from ascendsim.isa.operands import Space
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.operators.matmul.strategy import (
    Keys,
    MatmulTask,
    any_base,
    choose,
    fits_l2,
    super_tile,
)
from ascendsim.operators.sizes import positive, shape_of

# Keys of the text, and the fields of the tiling that they set.
_FIELDS = {
    "step_ka": "step_k_a",
    "step_kb": "step_k_b",
    "step_m": "step_m",
    "step_n": "step_n",
    "depth_a1": "depth_a1",
    "depth_b1": "depth_b1",
    "db_l0a": "db_l0a",
    "db_l0b": "db_l0b",
    "db_l0c": "db_l0c",
}
_SHAPES = {"base": "MxNxK", "single": "MxN"}
_WORDS: dict[str, dict[str, Any]] = {
    "template": {"norm": "norm", "mdl": "mdl"},
    "order": {"m": 0, "n": 1},
    "unit_flag": {"1": True, "0": False, "true": True, "false": False, "on": True, "off": False},
    "to_nz": {"none": "", "a": "a", "b": "b", "ab": "ab"},
}
_KEYS = (*_SHAPES, *_FIELDS, *_WORDS, "band", "span", "split_k")
_L2_SHARE_OF_BAND = 0.4


@dataclass(frozen=True)
class MatmulPlan:
    """A super-tile is `band` x `span` work items. `to_nz` names the operands rewritten first."""

    spec: Spec
    tiling: Tiling
    band: int
    span: int = 1
    batch: int = 1
    to_nz: str = ""

    @property
    def rows(self) -> int:
        return ceil_div(self.tiling.m, self.tiling.single_core_m)

    @property
    def columns(self) -> int:
        return ceil_div(self.tiling.n, self.tiling.single_core_n)

    @property
    def slices(self) -> int:
        return ceil_div(self.tiling.k_a, self.tiling.single_core_k)

    @property
    def items(self) -> int:
        return self.batch * self.slices * self.rows * self.columns

    def __str__(self) -> str:
        t = self.tiling
        values = {
            "base": f"{t.base_m}x{t.base_n}x{t.base_k}",
            "single": f"{t.single_core_m}x{t.single_core_n}",
            **{key: getattr(t, field) for key, field in _FIELDS.items()},
            "template": self.spec.template,
            "order": "mn"[t.iterate_order],
            "unit_flag": int(self.spec.unit_flag),
            "band": self.band,
            "span": self.span,
            "split_k": self.slices,
            "to_nz": self.to_nz,
        }
        usual = {"step_m": 1, "step_n": 1, "db_l0a": 2, "db_l0b": 2, "order": "m"}
        usual |= {"span": 1, "split_k": 1, "to_nz": ""}
        return ";".join(f"{key}={x}" for key, x in values.items() if usual.get(key) != x)


def parse_tiling(text: str) -> Keys:
    given: Keys = {}
    for item in filter(str.strip, text.lower().split(";")):
        key, _, value = (part.strip() for part in item.partition("="))
        if key not in _KEYS:
            hint = did_you_mean(key, _KEYS) or f"; the keys are {', '.join(_KEYS)}"
            raise InputError(f"the tiling has an unknown key {key!r}{hint}")
        if key in given:
            raise InputError(f"the tiling gives {key} twice")
        given[key] = _parse_value(key, value)
    return given


def _parse_value(key: str, value: str) -> Any:
    name = f"the tiling's {key}"
    if key in _WORDS:
        if value not in _WORDS[key]:
            raise InputError(f"{name} must be one of {', '.join(_WORDS[key])}, not {value!r}")
        return _WORDS[key][value]
    if key not in _SHAPES:
        return positive(name, int(value) if value.isdecimal() else value)
    form = _SHAPES[key]
    if value.count("x") != form.count("x"):
        raise InputError(f"{name} must be written {form}, not {value!r}")
    return shape_of(name, value)


def make_plan(
    problem: search.TilingProblem, cores: int, given: Keys, batch: int = 1, scratch: bool = False
) -> MatmulPlan:
    """The library's strategy, unless `given` has a base or a single shape. Only with `scratch`
    may it split K or rewrite an operand.

    The plan may break a rule if `given` does; the kernel then says which.
    """
    soc = problem.soc
    has_mdl = soc.matmul is None or "mdl" in soc.matmul.step_cycles
    spec = problem.spec._replace(
        template=given.get("template", "mdl" if has_mdl else "norm"),
        unit_flag=given.get("unit_flag", "l0c_gm" in soc.paths),
    )
    problem = replace(problem, spec=spec)
    task, keys = MatmulTask(problem, cores, batch, scratch), given
    if given.keys().isdisjoint(_SHAPES):
        chosen = choose(task)
        if not given.keys().isdisjoint(_FIELDS):  # the strategy's steps may not go with these
            chosen = {key: value for key, value in chosen.items() if key not in _FIELDS}
        keys = chosen | given
    base = keys.get("base") or any_base(problem, keys["single"])
    single = keys.get("single", base[:2])
    k_slice = min(round_up(ceil_div(problem.k, keys.get("split_k", 1)), base[2]), problem.k)
    tiling = _apply(keys, search.fill_tiling(replace(problem, k=k_slice), single, base), problem)
    tiling = tiling._replace(k_a=problem.k, k_b=problem.k, iterate_order=keys.get("order", 0))

    # The search for a super-tile that fits L2 is the library's; a user's tiling does not get it.
    in_bands = "single" in keys or ("base" in given and not fits_l2(problem, problem.m, problem.n))
    band, span = (_band(problem, single[0]), 1) if in_bands else super_tile(task, single)
    band, span = keys.get("band", band), keys.get("span", 1 if "band" in keys else span)
    plan = MatmulPlan(spec, tiling, band, span, batch, keys.get("to_nz", ""))
    return replace(plan, band=min(band, plan.rows), span=min(span, plan.columns))


def _band(problem: search.TilingProblem, height: int) -> int:
    """The rows of items whose part of A stays in L2 while B streams by."""
    rows, row_bytes = (
        ceil_div(problem.m, height),
        height * problem.k * problem.spec.a.dtype.bits / 8,
    )
    fitting = max(int(problem.soc.l2.size_mib * 2**20 * _L2_SHARE_OF_BAND / row_bytes), 4)
    return ceil_div(rows, ceil_div(rows, fitting))


def _apply(given: Keys, tiling: Tiling, problem: search.TilingProblem) -> Tiling:
    """Depths follow the steps that are given, and steps the depths."""
    values = tiling._asdict() | {
        field: given[key] for key, field in _FIELDS.items() if key in given
    }
    free_depths = []
    for key, depth, step in (("step_ka", "depth_a1", "step_m"), ("step_kb", "depth_b1", "step_n")):
        step_k = _FIELDS[key]
        if depth not in given:
            values[depth] = 2 * values[step] * values[step_k]
            free_depths.append(depth)
        elif key not in given:
            tiles = max(values[depth] // values[step], 1)
            values[step_k] = tiles // 2 if tiles % 2 == 0 else tiles
    for depth in free_depths:
        if sum(l1_need(Tiling(**values), problem.spec)) > problem.room(Space.L1):
            values[depth] //= 2
    return Tiling(**values)
