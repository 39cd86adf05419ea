"""Host tiling for the Matmul object. Setters return 0, or -1 for a value that they refuse."""

import math
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from operator import index, mod
from typing import Any

from ascendsim.api.cube.products import check_product
from ascendsim.api.tiling import search
from ascendsim.api.tiling.rules import check_tiling, l1_need
from ascendsim.api.tiling.search import Allowed, Share, Size, TilingProblem
from ascendsim.api.tiling.spec import (
    Axes,
    CubeFormat,
    Layouts,
    Operand,
    Spec,
    Tiling,
    TilingFields,
    as_fields,
    check_available,
)
from ascendsim.api.tiling.vendor_split import vendor_split
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0
from ascendsim.numerics import dtypes
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc import Soc

OK, FAILED = 0, -1
_FORMATS = (
    CubeFormat.ND,
    CubeFormat.NZ,
    CubeFormat.ND_ALIGN,
    CubeFormat.SCALAR,
    CubeFormat.VECTOR,
    CubeFormat.COLUMN_MAJOR,
)


class DequantType(IntEnum):
    SCALAR = 0
    TENSOR = 1


class MatrixMadType(IntEnum):
    NORMAL = 0
    HF32 = 1
    MXMODE = 2


class MatrixTraverse(IntEnum):
    NOSET = 0
    FIRSTM = 1
    FIRSTN = 2


class Tiler:
    """Tiles a matmul for one core.

    With `always_as_vendor`, the split over cores is that of the vendor's library. Otherwise the
    search finds one with aligned rows. If that is as many equal strips as the library cuts, the
    library's are taken, since a kernel may then assume their direction.
    """

    def __init__(self, soc: Soc, always_as_vendor: bool = False):
        check_available(soc)
        assert soc.cube is not None
        # The vendor's default for every type is float32, which not every Cube multiplies.
        wide = Operand(dtypes.FLOAT32)
        inputs = wide if wide.dtype.name in soc.cube.macs_per_cycle else Operand(dtypes.FLOAT16)
        self._problem = TilingProblem(-1, -1, -1, Spec(inputs, inputs, wide, wide, "mdl"), soc)
        self._org: tuple[int, ...] | None = None
        self._untyped = {"a", "b"}
        self._always_as_vendor = always_as_vendor
        self._cores = 1
        self._split_k = False
        self._order = 0
        self._layouts = Layouts()
        self._batch_num = 0
        self._result: Tiling | None = None
        self._strips = (0, 0)

    def set_operand(
        self, name: str, space: Space, form: int, dtype: dtypes.DataType, is_trans: bool = False
    ) -> int:
        """`name` is a, b, c or bias, and `form` is the number of a CubeFormat."""
        if form not in _FORMATS:
            return FAILED
        operand: Any = Operand.of(dtype, space, form, bool(is_trans))
        changes = {name: operand}
        self._untyped.discard(name)
        if name in ("a", "b"):  # the Cube multiplies like with like
            changes |= dict.fromkeys(self._untyped, Operand(dtype))
        return self._change(spec=self._problem.spec._replace(**changes))

    def enable_bias(self, is_bias_in: bool = False) -> int:
        return self._change(has_bias=bool(is_bias_in))

    def set_org_shape(
        self,
        org_m_in: int,
        org_n_in: int,
        org_k_in: int = -1,
        org_kb_in: int | None = None,
        *,
        org_ka_in: int | None = None,
    ) -> int:
        k_a = org_k_in if org_ka_in is None else org_ka_in
        org = tuple(map(index, (org_m_in, org_n_in, k_a, k_a if org_kb_in is None else org_kb_in)))
        if min(org) < 1:
            return FAILED
        self._org = org
        return OK

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The extent over all cores. -1 takes the size from the org shape."""
        self._change(m=index(m), n=index(n), k=index(k))
        return OK if _are_sizes(m, n, k) else FAILED

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        sizes = base_m_in, base_n_in, base_k_in
        units = FRACTAL_ROWS, FRACTAL_ROWS, c0(self._problem.spec.a.dtype)
        base = tuple(max(index(size), 0) for size in sizes)
        if not _are_sizes(*sizes) or any(map(mod, base, units)):
            return FAILED
        return self._change(base=base)

    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        most, least = (max_base_m, max_base_n, max_base_k), (min_base_m, min_base_n, min_base_k)
        return self._bound("bases", least, most)

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        self._order = int(traverse == MatrixTraverse.FIRSTN)
        return OK

    def set_config(self, traverse: MatrixTraverse) -> None:
        """Of the MatmulConfigParams only this matters: every tiling suits both templates."""
        if traverse != MatrixTraverse.NOSET:
            self.set_traverse(traverse)

    def set_buffer_space(
        self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1
    ) -> int:
        sizes = {Space.L1: l1_size, Space.L0C: l0_c_size, Space.UB: ub_size, Space.BIAS: bt_size}
        if min(sizes.values()) < -1:
            return FAILED
        return self._change(budgets=tuple((space, x) for space, x in sizes.items() if x >= 0))

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """A tiling with quantised output has room for a word for each column in any case."""
        return OK if dequant_type in tuple(DequantType) else FAILED

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        """HF32 needs no other tiling. The MX formats are not modelled."""
        return OK if mad_type in (MatrixMadType.NORMAL, MatrixMadType.HF32) else FAILED

    def set_double_buffer(
        self,
        a: bool,
        b: bool,
        c: bool,
        bias: bool,
        trans_nd2nz: bool = True,
        trans_nz2nd: bool = True,
    ) -> int:
        """Has no effect in the vendor's library either: buffers are doubled wherever they fit."""
        return OK

    def set_sparse(self, is_sparse_in: bool = False) -> int:
        if is_sparse_in:
            raise KernelError(Kind.UNSUPPORTED, "4:2 sparsity is not modelled")
        return OK

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layouts(a=Axes(b, s, n, g, d))

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layouts(b=Axes(b, s, n, g, d))

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layouts(c=Axes(b, s, n, g, d))

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        a, b = Axes(batch_a, m, 1, 1, k), Axes(batch_b, n, 1, 1, k)
        if self._set_layouts(a=a, b=b, c=Axes(max(batch_a, batch_b), m, 1, 1, n)) == FAILED:
            return FAILED
        self._org = self._org or (m, n, k, k)
        return OK

    def set_batch_num(self, batch: int) -> int:
        if batch < 1:
            return FAILED
        self._batch_num = index(batch)
        return OK

    def compute(self) -> TilingFields:
        """The fields that GetTiling fills. A request that cannot be met is a KernelError."""
        self._result = None
        t, l1_bytes = self._search()
        self._result = t
        return as_fields(t, self._layouts) | {
            "share_l1_size": l1_bytes,
            "share_l0c_size": _l0c_bytes(t) * t.db_l0c,
            "batch_num": self._batch_num or self._layouts.c.matrices,
        }

    def get_base_m(self) -> int:
        return self._base(0)

    def get_base_n(self) -> int:
        return self._base(1)

    def get_base_k(self) -> int:
        return self._base(2)

    def _base(self, axis: int) -> int:
        """What was fixed, or else what the last search chose."""
        t = self._result
        return self._problem.base[axis] or ((t.base_m, t.base_n, t.base_k)[axis] if t else FAILED)

    def _change(self, **fields: Any) -> int:
        self._problem = replace(self._problem, **fields)
        return OK

    def _set_layouts(self, **layouts: Axes) -> int:
        if min(map(min, layouts.values())) < 1:
            return FAILED
        self._layouts = self._layouts._replace(**layouts)
        return OK

    def _bound(self, field: str, least: Iterable[int], most: Iterable[int]) -> int:
        """-1 leaves a bound as it is."""
        bounds = []
        for old, low, high in zip(getattr(self._problem, field), least, most, strict=True):
            if not _are_sizes(low, high) or 0 < high < low:
                return FAILED
            low, high = old.least if low < 0 else low, old.most if high < 0 else high
            bounds.append(Allowed(index(low), index(high), old.multiple))
        return self._change(**{field: tuple(bounds)})

    def _search(self) -> tuple[Tiling, int]:
        """The tiling, and the bytes of L1 that it needs."""
        spec, given = self._problem.spec, (self._problem.m, self._problem.n, self._problem.k)
        org = self._org or (*given, given[2])
        whole = org[0], org[1], min(org[2:])
        m, n, k = (
            all_of if size == -1 else size for size, all_of in zip(given, whole, strict=True)
        )
        spec = spec._replace(scales_by_column=spec.is_quantised)
        problem = replace(self._problem, m=m, n=n, k=k, spec=spec)
        self._check_request(problem)
        # The matrices of a batch lie one single shape apart, so they are not cut unless asked.
        is_batch = self._batch_num or self._layouts != Layouts()
        cores = 1 if is_batch and set(problem.single) == {Allowed()} else self._cores
        single, base = self._choose(problem, cores)
        problem = replace(problem, k=single.k)
        tiling = search.fill_tiling(problem, single[:2], base)._replace(
            m=org[0], n=org[1], k_a=org[2], k_b=org[3], iterate_order=self._order
        )
        check_tiling(tiling, spec, problem.soc)
        l1_bytes = sum(l1_need(tiling, spec))
        for space, need in ((Space.L1, l1_bytes), (Space.L0C, _l0c_bytes(tiling))):
            if need > problem.room(space):
                message = f"the blocks need {need} bytes of {space.name}, above the budget of "
                raise KernelError(Kind.TILING, f"{message}{problem.room(space)}")
        self._strips = ceil_div(m, single[0]), ceil_div(n, single[1])
        items = math.prod(self._strips) * (ceil_div(k, single[2]) if self._split_k else 1)
        if self._kernel_splits():
            items = self._cores
        return tiling._replace(used_core_num=items), l1_bytes

    def _kernel_splits(self) -> bool:
        """Given a single shape, the vendor's library leaves the split to the kernel: it does not
        ask that the cores cover the matmul, and reports all of them as used."""
        return self._always_as_vendor and any(x.least == x.most for x in self._problem.single)

    def _choose(self, problem: TilingProblem, cores: int) -> tuple[Share, Size]:
        """The single shape, and its base block."""
        whole = problem.m, problem.n, problem.k
        if self._kernel_splits():
            m, n, k = (min(x.most, size) for x, size in zip(problem.single, whole, strict=True))
            return _best(problem, [Share(m, n, k, items=1, turns=1)])
        # With bounds on the single shape, or with no M and N, the library has other rules.
        is_known = set(problem.single) == {Allowed()} and max(self._problem.m, self._problem.n) > 0
        vendors = Share(*vendor_split(problem, cores, self._split_k), items=1, turns=1)
        if is_known and self._always_as_vendor:
            return _best(problem, [vendors])
        if not (shares := search.split_over_cores(problem, cores, self._split_k)):
            shape = " x ".join(map(str, whole))
            message = f"no allowed single shape covers {shape} with {cores} cores"
            raise KernelError(Kind.TILING, message)
        ours = _best(problem, shares)
        if is_known and _equal_strips(problem, vendors) == _equal_strips(problem, ours[0]) > 1:
            return _best(problem, [vendors])
        return ours

    def _check_request(self, problem: TilingProblem) -> None:
        m, n, k, (a, b, c) = problem.m, problem.n, problem.k, problem.spec[:3]
        check_product(a.dtype, b.dtype, accumulator(a.dtype), problem.soc)
        if min(m, n, k) < 1:
            raise KernelError(
                Kind.TILING, f"the shape is {m} x {n} x {k}; each size must be above 0"
            )
        if self._split_k and (problem.has_bias or c.space is not Space.GM):
            raise KernelError(Kind.TILING, "splitting K needs C in GM, and no bias")
        largest = round_up(m, FRACTAL_ROWS), round_up(n, max(c0(b.dtype), FRACTAL_ROWS))
        for axis, base, most in zip("mn", problem.base, largest, strict=False):
            if base > most:
                message = f"the fixed base_{axis} = {base} is above the padded shape's {most}"
                raise KernelError(Kind.TILING, message)


class MultiCoreTiler(Tiler):
    """The items of `used_core_num` run through the row strips, then the column strips, then K."""

    def __init__(self, soc: Soc, always_as_vendor: bool = False):
        super().__init__(soc, always_as_vendor)
        self._cores = soc.cores.with_vector_unit

    def set_dim(self, dim: int) -> int:
        if dim < 1:
            return FAILED
        self._cores = index(dim)
        return OK

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """The kernel then adds its shares atomically into a C of zeros."""
        self._split_k = bool(flag)

    def set_single_shape(
        self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1
    ) -> int:
        sizes = single_m_in, single_n_in, single_k_in
        return self._bound("single", sizes, sizes)

    def set_single_range(
        self,
        max_m: int = -1,
        max_n: int = -1,
        max_k: int = -1,
        min_m: int = -1,
        min_n: int = -1,
        min_k: int = -1,
    ) -> int:
        return self._bound("single", (min_m, min_n, min_k), (max_m, max_n, max_k))

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        if min(align_m, align_n, align_k) < -1:
            return FAILED
        pairs = zip(self._problem.single, (align_m, align_n, align_k), strict=True)
        return self._change(single=tuple(old._replace(multiple=max(x, 0)) for old, x in pairs))

    def get_single_shape(self) -> tuple[int, int, int] | None:
        t = self._result
        return t and (t.single_core_m, t.single_core_n, t.single_core_k)

    def get_core_num(self) -> tuple[int, int, int] | None:
        return self._result and (self._result.used_core_num, *self._strips)


class BatchTiler(Tiler):
    """Tiles each matmul of a batch for one core."""

    def get_core_num(self) -> tuple[int, int, int, int, int] | None:
        """The cores in all, along M and N, and along the batches of A and B."""
        return self._result and (self._result.used_core_num, *self._strips, 1, 1)


def _best(problem: TilingProblem, shares: list[Share]) -> tuple[Share, Size]:
    if (choice := search.choose_share(problem, shares)) is None:
        raise KernelError(Kind.TILING, "no base block meets the sizes and budgets that were set")
    return choice


def _equal_strips(problem: TilingProblem, share: Share) -> int:
    """How many there are, if only M or only N is cut, into whole base blocks; otherwise 0."""
    for whole, single, base, others_are_whole in (
        (problem.m, share.m, problem.base[0], (share.n, share.k) == (problem.n, problem.k)),
        (problem.n, share.n, problem.base[1], (share.m, share.k) == (problem.m, problem.k)),
    ):
        if others_are_whole and not (whole % single or single % (base or FRACTAL_ROWS)):
            return whole // single
    return 0


def _l0c_bytes(tiling: Tiling) -> int:
    return tiling.base_m * tiling.base_n * search.ACCUMULATOR_BYTES


def _are_sizes(*sizes: int) -> bool:
    return all(size > 0 or size == -1 for size in sizes)
