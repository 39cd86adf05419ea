"""The tilings that are tried for a matmul, as keys of the tiling's text.

Every base block is crossed with every way to share out C and K. Each of these is tried with other
L1 tiles, templates and buffering, and with operands rewritten as NZ, one change at a time; changes
are combined around the winner. Some of what comes out is illegal; the rules say which.
"""

from collections.abc import Callable, Iterator
from itertools import product

from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.operators.matmul.plan import MatmulPlan
from ascendsim.operators.matmul.strategy import Keys
from ascendsim.soc import Soc

_SIDES = (16, 32, 64, 80, 96, 128, 192, 256, 512)
_L1_FACTORS = ((2, 1), (1, 2), (1, 0.5), (0.5, 1), (0.5, 0.5))  # on the K steps of A and of B
_MOST_UNEVEN_STEPS = 2  # a long copy of one operand holds up the short ones of the other
_EVEN_SPLITS = 2


def as_text(keys: Keys) -> str:
    def spelt(key: str, value: object) -> object:
        if isinstance(value, tuple):
            return "x".join(map(str, value))
        if key == "order":
            return "n" if value else "m"
        return int(value) if isinstance(value, bool) else value or "none"

    return ";".join(f"{key}={spelt(key, value)}" for key, value in keys.items())


class Tilings:
    """Around `default`, on `cores` cores. The keys in `fixed` are not searched."""

    def __init__(self, default: MatmulPlan, cores: int, soc: Soc, fixed: Keys):
        self._default, self._soc, self._fixed = default, soc, fixed
        self._cores = max(cores // default.batch, 1)
        self._t, self._dtype = default.tiling, default.spec.a.dtype
        self._unit = max(c0(self._dtype), FRACTAL_ROWS)
        self._has_stages = not soc.cores.coupled and cores <= soc.cores.cube
        self._splits = self._even_splits()

    def explore(self, admit: Callable[[Keys], MatmulPlan | None]) -> None:
        """`admit` gives the plan of legal keys. Nothing is built on an illegal base block."""
        for base in self._bases():
            for share in self._shares(base):
                keys = {"base": base, **share} | self._fixed
                if (plan := admit(keys)) is not None:
                    for change in self._changes(plan):
                        admit(keys | change | self._fixed)
                elif not share:
                    break

    def around(self, plan: MatmulPlan) -> Iterator[Keys]:
        """Changes to a finished plan: one more of those above, or another traversal."""
        changes = self._changes(plan)
        if plan.items > self._cores * plan.batch:
            changes += [{"band": band, "span": 1} for band in (1, plan.rows)]
            changes += [{"band": x, "span": max(self._cores // x, 1)} for x in (2, 4, 8)]
        return (change | self._fixed for change in changes)

    def _changes(self, plan: MatmulPlan) -> list[Keys]:
        return [*self._l1_tiles(plan), *self._switches(plan), *self._rewrites()]

    def _even_splits(self) -> list[tuple[int, int]]:
        """One item for each core, in the shapes that read least."""
        t, cores = self._t, self._cores
        shapes = {
            (self._part(t.m, rows), self._part(t.n, cores // rows)) for rows in range(1, cores + 1)
        }
        return sorted(shapes, key=lambda shape: (sum(shape), shape))[:_EVEN_SPLITS]

    def _part(self, size: int, parts: int) -> int:
        return round_up(ceil_div(size, parts), FRACTAL_ROWS)

    def _bases(self) -> list[tuple[int, int, int]]:
        t = self._t
        if "base" in self._fixed:
            return [self._fixed["base"]]
        bases = {(t.base_m, t.base_n, t.base_k)}
        room_a, room_b = (capacity_bytes(space, self._soc) for space in (Space.L0A, Space.L0B))
        for m, n in product(self._sides(0, t.m), self._sides(1, t.n)):
            once = int(min(room_a / m, room_b / n) * 8 / self._dtype.bits)
            twice = max(round_down(once // 2, self._unit), self._unit)
            lengths = {twice, 1 << twice.bit_length() - 1}
            bases |= {(m, n, min(k, round_up(t.k_a, self._unit))) for k in lengths}
        return sorted(bases)

    def _sides(self, axis: int, size: int) -> set[int]:
        shares = [
            x[axis] for x in ([self._fixed["single"]] if "single" in self._fixed else self._splits)
        ]
        least = min(*shares, 256) // 4  # smaller blocks only load more
        even = {self._part(x, ceil_div(x, most)) for x in shares for most in (128, 256)}
        return {min(x, round_up(size, FRACTAL_ROWS)) for x in _SIDES if x >= least} | even

    def _shares(self, base: tuple[int, int, int]) -> Iterator[Keys]:
        """A base block at a time; a core's whole share; or slices of K, if cores would idle."""
        t = self._t
        yield {}
        for single in self._splits:
            if base[0] <= single[0] and base[1] <= single[1] and base[:2] != single:
                yield {"single": single}
        most = self._cores // (ceil_div(t.m, base[0]) * ceil_div(t.n, base[1]))
        if self._has_stages and self._dtype.is_float():
            for slices in sorted({most, most // 2} - {0, 1}):
                if slices * base[2] <= t.k_a:
                    yield {"split_k": slices}

    def _rewrites(self) -> list[Keys]:
        """The stage is a pass over the operand. It can pay if that is read again and again, in
        rows as short as the base block, or if the library finds its rows too ragged."""
        spec, t = self._default.spec, self._t
        names = [
            name
            for name, operand, has_short_rows, other in (
                ("a", spec.a, spec.a.transposed, t.n),
                ("b", spec.b, not spec.b.transposed, t.m),
            )
            if self._has_stages and not operand.is_nz and self._dtype.bits >= 16
            if (has_short_rows and other > 256) or name in self._default.to_nz
        ]
        return [{"to_nz": x} for x in sorted({"", *names, "".join(names)})]

    def _l1_tiles(self, plan: MatmulPlan) -> Iterator[Keys]:
        """Longer and shorter copies of each operand, and each one kept in L1 over all of K."""
        t = plan.tiling
        steps = ceil_div(t.single_core_k, t.base_k)
        for a, b in _L1_FACTORS:
            step_a, step_b = (min(max(int(x), 1), steps) for x in (a * t.step_k_a, b * t.step_k_b))
            if max(step_a, step_b) <= _MOST_UNEVEN_STEPS * min(step_a, step_b):
                depths = {"depth_a1": 2 * step_a, "depth_b1": 2 * step_b}
                yield {"step_ka": step_a, "step_kb": step_b} | depths
        for name, other, order, is_reused in (
            ("a", "b", 1, t.single_core_n > t.base_n),
            ("b", "a", 0, t.single_core_m > t.base_m),
        ):
            passing = getattr(t, f"step_k_{other}")
            for buffers, step in (
                (2, passing),
                (1, passing),
                (1, ceil_div(passing, 2)),
            ) * is_reused:
                kept = {f"step_k{name}": steps, f"depth_{name}1": buffers * steps, "order": order}
                yield kept | {f"step_k{other}": step, f"depth_{other}1": 2 * step}

    def _switches(self, plan: MatmulPlan) -> Iterator[Keys]:
        t, library = plan.tiling, self._soc.matmul
        if library is not None:
            yield from ({"template": name} for name in library.step_cycles)
        if plan.spec.unit_flag:
            yield {"unit_flag": False}
        elif t.db_l0c == 2:
            yield {"db_l0c": 1}
        if t.single_core_m > t.base_m and t.single_core_n > t.base_n:
            yield {"order": 1}
        yield {"db_l0a": 1, "db_l0b": 1}
        if t.base_k % (2 * self._unit) == 0:
            yield {"base": (t.base_m, t.base_n, t.base_k // 2)}
        yield {
            "step_ka": t.step_k_a,
            "step_kb": t.step_k_b,
            "depth_a1": t.step_k_a,
            "depth_b1": t.step_k_b,
        }
