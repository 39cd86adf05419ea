"""Writes a tuned matmul as a C++ program and a pyasc script, which need nothing of ascendsim.

The templates in `programs/` restate `kernels/library/matmul.py` and `matmul_staged.py`, with only
the branches that the plan takes. They keep the library's arithmetic, so that they take its time.
"""

import hashlib
import math
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ascendsim.api.tiling.spec import Operand
from ascendsim.asc.runtime.config import Platform
from ascendsim.errors import InputError
from ascendsim.files import check_output, check_writable, write_text
from ascendsim.isa.cube import accumulator
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, c0
from ascendsim.kernels.library import matmul_staged
from ascendsim.kernels.library.matmul import Form, Work
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8
from ascendsim.numerics.integers import round_up
from ascendsim.operators.matmul.call import Tensors, matmul_call
from ascendsim.operators.matmul.plan import MatmulPlan
from ascendsim.soc import Soc, support
from ascendsim.soc.loader import shipped_names
from ascendsim.tools.tune.candidates import Candidates
from ascendsim.tools.tune.results import MatmulTuning
from ascendsim.tools.tune.terminal import time_of

_COMMENTS = {".asc": "//", ".py": "#"}
_SEAL = "`tune --emit` replaces this file only if it is unchanged. Checksum:"
_TYPES = (FLOAT16, BFLOAT16, FLOAT32, INT8)
_RUN_L2 = ("cold", "warm")  # the states that a program can start in
_ROUNDING = {FLOAT16: "CAST_NONE", BFLOAT16: "CAST_RINT"}  # both are to nearest even
_WORK = (
    *("items", "slices", "rows", "columns", "band", "span"),
    *("period", "right_period", "bottom_period", "corner_period"),
)
# The fields of TCubeTiling whose C++ names are not pyasc's in camel case.
_FIELD_NAMES = {
    "m": "M",
    "n": "N",
    "k_a": "Ka",
    "k_b": "Kb",
    "step_k_a": "stepKa",
    "step_k_b": "stepKb",
    "db_l0a": "dbL0A",
    "db_l0b": "dbL0B",
    "db_l0c": "dbL0C",
}


@dataclass(frozen=True)
class Emitter:
    """The files of one search. `chip` is what `--soc` was given."""

    space: Candidates
    chip: str
    stem: Path

    def check(self) -> None:
        """Refuse, before the search, what no winner could be written for."""
        _check_plan(self.space.default.plan, self.space.case.soc)
        folder = self.stem.parent
        existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not existing.is_dir():
            raise InputError(f"cannot write into {folder}: {existing} is not a folder")
        check_writable(folder, existing)
        for path in self.paths:
            if os.path.lexists(path):
                check_output(path)
                if not _is_sealed(path):
                    raise InputError(
                        f"will not write over {path}: --emit did not write it, or it was edited "
                        "since. Move it away, or give another folder"
                    )

    @property
    def paths(self) -> list[Path]:
        return [self.stem.with_name(self.stem.name + suffix) for suffix in _COMMENTS]

    def write(self, tuning: MatmulTuning) -> list[str]:
        """Returns what to tell the user."""
        plan, (program, script) = self.space.plan_of(tuning.best.tiling), self.paths
        self.check()  # the search took a while
        values = _values(plan, self.space, tuning)
        has_script = BFLOAT16 not in (plan.spec.a.dtype, plan.spec.c.dtype)
        written = [program, script] if has_script else [program]
        self.stem.parent.mkdir(parents=True, exist_ok=True)
        for path in written:
            text = _templates().get_template(f"matmul{path.suffix}.jinja").render(values)
            write_text(path, _sealed(text, path.suffix))
        if not has_script:
            script.unlink(missing_ok=True)  # it is of an earlier search
        return list(self._instructions(written))

    def _instructions(self, written: Sequence[Path]) -> Iterator[str]:
        l2 = self.space.case.l2
        options = ["--soc", self.chip, "--strict"] + ["--l2", l2] * (l2 in _RUN_L2[1:])
        yield "The winner is written. To run it and check its values:"
        for path in written:
            yield "  " + shlex.join(["ascendsim", "run", str(path), *options])
        if len(written) == 1:
            yield "There is no pyasc script, because pyasc has no bfloat16."
        if l2 not in _RUN_L2:
            yield f"That starts with an empty L2, so it may take longer than with --l2 {l2}."


def emitters(folder: Path, searches: Sequence[tuple[Candidates, str]]) -> list[Emitter]:
    """For each search with its chip. The files of a sweep are named by what differs."""

    def name(space: Candidates) -> str:
        case = space.case
        sizes = "x".join(
            str(case.arguments[x]) for x in ("batch", "m", "n", "k") if x in case.arguments
        )
        whole = _plain(f"{case.op}_{sizes}_{case.arguments['dtype']}_{case.soc.name}")
        return whole if len(searches) > 1 else case.op

    found = [Emitter(space, chip, folder / name(space)) for space, chip in searches]
    stems = [each.stem for each in found]
    for each in found:
        if stems.count(each.stem) > 1:
            raise InputError(f"two searches would both be written to {each.paths[0]}")
        each.check()
    return found


def _plain(text: str) -> str:
    """A profile's name is the user's text, and goes into comments and the names of files."""
    return re.sub(r"[^\w-]", "_", text)


def _check_plan(plan: MatmulPlan, soc: Soc) -> None:
    """The library's kernels may do what the manual forbids, but a user's may not."""
    spec, t = plan.spec, plan.tiling
    reason = ""
    row_bytes = [x * spec.c.dtype.size_bytes for x in (t.n, min(t.single_core_n, t.n))]
    if soc.matmul is None:
        reason = f"{soc.title} has no Matmul object"
    elif spec.a.dtype not in _TYPES:
        reason = f"it takes {', '.join(map(str, _TYPES))}, but not {spec.a.dtype}"
    elif spec.c.dtype is FLOAT32 and not _has_float32(soc):
        reason = f"the Matmul object of {soc.title} has no float32 result"
    elif any(size % BLOCK_BYTES for size in row_bytes) and not (
        spec.c.is_nz or support.has(soc, "Matmul result in GM with ragged rows")
    ):
        reason = (
            f"on {soc.title} the rows of C and of its items are multiples of {BLOCK_BYTES} "
            f"bytes. Make n a multiple of {c0(spec.c.dtype)}, or give --b-format NZ_all"
        )
    if reason:
        raise InputError(f"--emit cannot write this matmul: {reason}")


def _has_float32(soc: Soc) -> bool:
    return support.has(soc, "Matmul result or bias in float32")


def _sealed(text: str, suffix: str) -> str:
    checksum = hashlib.sha256(text.encode()).hexdigest()[:16]
    return f"{text}\n{_COMMENTS[suffix]} {_SEAL} {checksum}\n"


def _is_sealed(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    text = path.read_text("utf-8", "replace")
    body, _, _ = text.rpartition(f"\n{_COMMENTS[path.suffix]} {_SEAL}")
    return text == _sealed(body, path.suffix)


class _Matrix(NamedTuple):
    """A, B or C as it is stored. The Cube reads or writes the tensor `for_cube` in its place."""

    name: str
    for_cube: str
    dtype: str
    axes: str
    shape: tuple[int, ...]
    group: int  # the columns of a fractal
    transposed: bool
    is_nz: bool
    batch: int

    @property
    def is_nz_for_cube(self) -> bool:
        return self.is_nz or self.for_cube.startswith("nz_")

    @property
    def nz_elements(self) -> int:
        rows, columns = self.shape
        return self.batch * round_up(rows, FRACTAL_ROWS) * round_up(columns, self.group)

    @property
    def elements(self) -> int:
        return self.nz_elements if self.is_nz else self.batch * math.prod(self.shape)

    def __str__(self) -> str:
        shape = " x ".join(map(str, self.shape))
        layout = f"{'NZ' if self.is_nz else 'ND'}{', transposed' * self.transposed}"
        return f"{self.name.upper()} is stored as {self.dtype}, {shape}, {layout}."


def _matrices(plan: MatmulPlan) -> dict[str, _Matrix]:
    sizes = {"m": plan.tiling.m, "n": plan.tiling.n, "k": plan.tiling.k_a}
    stand_ins = {name: f"nz_{name}" for name in plan.to_nz}
    stand_ins |= {"c": "partials"} if plan.slices > 1 else {}

    def matrix(name: str, operand: Operand, axes: str) -> _Matrix:
        axes = axes[::-1] if operand.transposed else axes
        return _Matrix(
            name=name,
            for_cube=stand_ins.get(name, name),
            dtype=operand.dtype.name,
            axes=axes,
            shape=tuple(sizes[axis] for axis in axes),
            group=FRACTAL_ROWS if name == "c" else c0(operand.dtype),
            transposed=operand.transposed,
            is_nz=operand.is_nz,
            batch=plan.batch,
        )

    roles = zip("abc", plan.spec[:3], ("mk", "kn", "mn"), strict=True)
    return {name: matrix(name, operand, axes) for name, operand, axes in roles}


def _values(plan: MatmulPlan, space: Candidates, tuning: MatmulTuning) -> dict[str, Any]:
    """What the templates read."""
    soc, matrices, wide = space.case.soc, _matrices(plan), accumulator(plan.spec.a.dtype)
    call = matmul_call(plan, Tensors(None, None, None), soc, hf32=space.request.is_hf32)
    [form], [work] = ([x for x in call.arguments if isinstance(x, kind)] for kind in (Form, Work))
    scratch = {f"nz_{x}": (matrices[x].nz_elements, matrices[x].dtype) for x in plan.to_nz}
    if plan.slices > 1:
        scratch["partials"] = plan.slices * matrices["c"].elements, wide.name
    return {
        **matrices,
        "op": tuning.op,
        "chip": _plain(soc.name),
        "platform": _platform(soc),
        "l2": space.case.l2,
        "time": time_of(tuning.emitted),
        "tiling": shlex.quote(tuning.best.tiling),
        "plan": plan,
        "t": plan.tiling._replace(**tuning.tcube_tiling),
        "field_names": _FIELD_NAMES,
        "form": form,
        "work": {name: int(getattr(work, name)) for name in _WORK},
        "matrices": matrices,
        "operands": list(map(str, matrices.values())),
        "scratch": scratch,
        "parameters": ["a", "b", *["bias"] * plan.tiling.is_bias, "c", *scratch],
        "bias_dtype": (FLOAT16 if wide is FLOAT32 and not _has_float32(soc) else wide).name,
        "rounding": _ROUNDING.get(plan.spec.c.dtype),
        "batched": plan.batch > 1,
        "sliced": plan.slices > 1,
        "staged": bool(scratch),
        "cube_only": not (scratch or soc.cores.coupled),
        "has_nd": not all(each.is_nz for each in matrices.values()),
        "has_nz": any(each.is_nz_for_cube for each in matrices.values()),
        "tile_rows": matmul_staged.TILE_ROWS,
        "tile_groups": matmul_staged.TILE_GROUPS,
        "sum_elements": matmul_staged.SUM_ELEMENTS,
    }


def _platform(soc: Soc) -> str:
    """How the script names the chip. pyasc knows only A2 and A3, and no profile of the user's."""
    known = {each.value: f"config.Platform.{each.name}" for each in Platform}
    return known.get(soc.name, f'"{soc.name}"') if soc.name in shipped_names() else ""


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("programs")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["camel"] = lambda name: re.sub("_(.)", lambda x: x[1].upper(), name)
    return environment
