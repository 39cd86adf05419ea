"""The tables of `msprof op`, with the vendor's columns and units, as on the Atlas A2.

There a GB is 2^30 bytes and a KB 1024. A column that the model has nothing for holds NA. The
columns follow from each other as in msOpProf's formulas (pmu_formulator.h, pmu_calculate.cpp).
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.explain.counters import count
from ascendsim.files import write_text
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Space
from ascendsim.numerics.integers import ceil_div
from ascendsim.report.model import CoreReport, Launch
from ascendsim.timing.steps import Cause
from ascendsim.timing.timeline import CoreLanes, Timeline
from ascendsim.views.selection import core_kind, timeline_of

Values = dict[str, float | None]

_L2 = "{write,r0_read,r1_read}_cache_{hit,miss_allocate} {write,read,total}_hit_rate(%)"
_SCALAR = "icache_miss_rate scalar_{time(us),ratio}"
# For each table: the columns of cube cores, those of vector cores, and those of both.
_TABLES = {
    "PipeUtilization": (
        "{cube,mte1,mte2,mte3}_{time(us),ratio} mte3_active_bw(GB/s) "
        f"fixpipe_{{time(us),ratio,active_bw(GB/s)}} {_SCALAR} "
        "scalar_{single,dual,mte1_stall,mte2_stall,mte3_stall,cube_stall,wait_ib,wait}_time(us)",
        f"vec_{{time(us),ratio}} {{mte2,mte3}}_{{time(us),ratio,active_bw(GB/s)}} {_SCALAR} "
        "scalar_{single,dual,mte2_stall,mte3_stall,stall_by_ub,vector_stall,wait_ib,wait}_time(us)",
        "",
    ),
    "ArithmeticUtilization": (
        "cube_ratio cube_{fp16,int8}_ratio cube_fops cube_{total,fp,int}_instr_number",
        "vec_ratio vec_{fp32,fp16,int32,int16,misc}_ratio vec_fops",
        "",
    ),
    "ResourceConflictRatio": (
        "{cube,mte1,mte2,mte3}_wait_ratio",
        "vec_{total,bankgroup,bank,resc,mte}_cflt_ratio {vec,mte2,mte3}_wait_ratio",
        "",
    ),
    "L2Cache": (_L2, _L2, ""),
    "Memory": (
        "{l1,main_mem}_{read,write}_bw(GB/s) {mte1,mte2,mte3}_{instructions,ratio}",
        "{ub_to_gm,gm_to_ub}_bw(GB/s) main_mem_{read,write}_bw(GB/s) "
        "{mte2,mte3}_{instructions,ratio}",
        "{read,write}_main_memory_datas(KB) GM_to_L1_{datas(KB),bw_usage_rate(%)} "
        "L1_to_GM_{datas(KB)(estimate),bw_usage_rate(%)(estimate)} "
        "{L0C_to_L1,L0C_to_GM,GM_to_UB,UB_to_GM}_{datas(KB),bw_usage_rate(%)}",
    ),
    "MemoryL0": ("{l0a,l0b}_{read,write}_bw(GB/s) l0c_{read,write}_bw_cube(GB/s)", "", ""),
    "MemoryUB": ("", "ub_{read,write}_bw_vector(GB/s) ub_{read,write}_bw_scalar(GB/s)", ""),
}
_UNITS = {
    Pipe.S: "scalar",
    Pipe.V: "vec",
    Pipe.M: "cube",
    Pipe.MTE1: "mte1",
    Pipe.MTE2: "mte2",
    Pipe.MTE3: "mte3",
    Pipe.FIX: "fixpipe",
}
_VECTOR_TYPES = {"float32": "fp32", "float16": "fp16", "int32": "int32", "int16": "int16"}
_MISC_LANES = 32  # what a repeat of any other type counts for
_STEP_OPERATIONS = {"fp": 8192, "int": 16384}  # of one step of the Cube


def write_tables(launches: Sequence[Launch], folder: Path) -> None:
    """Several launches get a folder each, by kernel and then by turn."""
    turns: Counter[str] = Counter()
    for launch in (each for each in launches if each.completed):
        kernel = re.sub(r"\W", "_", launch.kernel)[:60] or "_"
        own = folder / kernel / str(turns[kernel]) if len(launches) > 1 else folder
        turns[kernel] += 1
        tables = dict(_tables(launch))
        try:
            own.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {own}: {error.strerror}") from None
        for name, text in tables.items():
            write_text(own / f"{name}.csv", text)


def _expand(patterns: str) -> list[str]:
    """`{a,b}_x y` is a_x, b_x and y."""
    names = []
    for pattern in patterns.split():
        if match := re.search(r"\{(.*?)\}", pattern):
            for option in match[1].split(","):
                names += _expand(pattern[: match.start()] + option + pattern[match.end() :])
        else:
            names.append(pattern)
    return names


def _csv(rows: Sequence[dict[str, object]]) -> str:
    def cell(value: object) -> object:
        return "NA" if value is None else f"{value:.6f}" if isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([list(rows[0]), *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


def _tables(launch: Launch) -> Iterator[tuple[str, str]]:
    timeline = timeline_of(launch)
    cubes = sum(Pipe.M in core.lanes for core in timeline.cores)
    ratio = (len(timeline.cores) - cubes) // cubes if cubes else 0
    clock = timeline.soc.clock_mhz and round(timeline.soc.clock_mhz)
    name = launch.kernel if launch.kernel[:1] not in "=+-@" else f"'{launch.kernel}"
    basic: dict[str, object] = {
        "Op Name": name,  # a spreadsheet must not take it for a formula
        "Op Type": "mix" if ratio else "cube" if launch.cube_peak_share else "vector",
        "Task Duration(us)": launch.time_us,
        "Block Dim": launch.blocks,
        "Mix Block Dim": launch.blocks * ratio or None,
        "Device Id": 0,
        "Pid": None,
        "Current Freq": clock,
        "Rated Freq": clock,
    }
    yield "OpBasicInfo", _csv([basic])
    cores = [
        (core, _Core(core, report, timeline, launch.cycles if ratio else None).values())
        for core, report in zip(timeline.cores, launch.cores, strict=True)
    ]
    for table, (cube, vector, shared) in _TABLES.items():
        rows = []
        for core, values in cores:
            block, sub_block = core_kind(core, timeline)
            row: dict[str, object] = {"block_id": block, "sub_block_id": sub_block}
            for prefix, columns, unit in (("aic", cube, Pipe.M), ("aiv", vector, Pipe.V)):
                for column in _expand(f"time(us) total_cycles {columns}"):
                    row[f"{prefix}_{column}"] = values.get(column) if unit in core.lanes else None
            rows.append(row | {column: values.get(column) for column in _expand(shared)})
        yield table, _csv(rows)


def _cube_class(dtype: str) -> str:
    return "int" if dtype.startswith(("int", "uint")) else "fp"


class _Core:
    """The figures of one core, by column without its prefix."""

    def __init__(
        self, core: CoreLanes, report: CoreReport, timeline: Timeline, task_cycles: int | None
    ):
        self._soc, self._counters = timeline.soc, count(core)
        self._pipes = {Pipe[name]: pipe for name, pipe in report["pipes"].items()}
        self._cycles = report["end_cycle"] - report["start_cycle"]
        self._span = task_cycles or self._cycles  # what ratios and bandwidths are taken over

    def values(self) -> Values:
        whole: Values = {"time(us)": self._us(self._cycles), "total_cycles": self._cycles}
        return whole | self._times() | self._arithmetic() | self._l2() | self._memory()

    def _us(self, cycles: int) -> float | None:
        return self._soc.clock_mhz and cycles / self._soc.clock_mhz

    def _ratio(self, cycles: int) -> float:
        return cycles / max(self._span, 1)

    def _bandwidth(self, size_bytes: int, cycles: int | None = None) -> float | None:
        us = self._us(self._span if cycles is None else cycles)
        return size_bytes / 2**30 / (us * 1e-6) if us else None

    def _times(self) -> Values:
        values: Values = {}
        for pipe, times in self._pipes.items():
            unit, active = _UNITS[pipe], times["active_cycles"]
            moved = self._counters.tallies[pipe].path_bytes.total()
            held = self._us(self._counters.queue_full[pipe])
            values |= {
                f"{unit}_time(us)": self._us(active),
                f"{unit}_ratio": self._ratio(active),
                f"{unit}_active_bw(GB/s)": self._bandwidth(moved, active),
                f"{unit}_wait_ratio": self._ratio(times["stalls"][Cause.FLAG_WAIT]),
                f"{unit}_instructions": self._counters.instructions[pipe],
                f"scalar_{'vector' if pipe is Pipe.V else unit}_stall_time(us)": held,
            }
        stalls = self._pipes[Pipe.S]["stalls"]
        values["scalar_wait_time(us)"] = self._us(stalls[Cause.FLAG_WAIT] + stalls[Cause.BARRIER])
        if Pipe.V in self._pipes:
            stalls = self._pipes[Pipe.V]["stalls"]
            bank, port = stalls[Cause.UB_BANK], stalls[Cause.UB_PORT]
            values["vec_bank_cflt_ratio"] = self._ratio(bank)
            values["vec_resc_cflt_ratio"] = self._ratio(port)
            values["vec_total_cflt_ratio"] = self._ratio(bank + port)
        return values

    def _arithmetic(self) -> Values:
        counters = self._counters
        cycles = Counter(
            dict.fromkeys(_expand("cube_{fp16,int8} vec_{fp32,fp16,int32,int16,misc}"), 0)
        )
        for (pipe, dtype), spent in counters.typed_cycles.items():
            if pipe is Pipe.V:
                cycles[f"vec_{_VECTOR_TYPES.get(dtype, 'misc')}"] += spent
            else:  # the two columns share all of the Cube's time
                cycles["cube_int8" if _cube_class(dtype) == "int" else "cube_fp16"] += spent
        operations: Counter[str] = Counter()
        for dtype, each in counters.cube_operations.items():
            operations[_cube_class(dtype)] += each
        steps = {kind: ceil_div(operations[kind], n) for kind, n in _STEP_OPERATIONS.items()}
        values: Values = {f"{name}_ratio": self._ratio(spent) for name, spent in cycles.items()}
        values |= {f"cube_{kind}_instr_number": each for kind, each in steps.items()}
        return values | {
            "cube_fops": sum(steps[kind] * n for kind, n in _STEP_OPERATIONS.items()),
            "cube_total_instr_number": counters.instructions[Pipe.M],
            "vec_fops": sum(
                repeats * (lanes if dtype in _VECTOR_TYPES else _MISC_LANES)
                for (dtype, lanes), repeats in counters.vector_repeats.items()
            ),
        }

    def _l2(self) -> Values:
        """Counts are in sectors. There is one read channel, and stores are not told apart."""
        traffic, sector = self._counters.traffic, self._soc.l2.sector_bytes
        read, missed = traffic.l2_read_bytes, traffic.hbm_read_bytes
        return {
            "r0_read_cache_hit": (read - missed) // sector,
            "r0_read_cache_miss_allocate": missed // sector,
            "read_hit_rate(%)": 100 * (read - missed) / read if read else None,
        }

    def _memory(self) -> Values:
        values: Values = {}
        for way in ("read", "write"):
            for column, space, pipes in (
                (f"main_mem_{way}_bw", Space.GM, Pipe),
                (f"l1_{way}_bw", Space.L1, Pipe),
                (f"l0a_{way}_bw", Space.L0A, Pipe),
                (f"l0b_{way}_bw", Space.L0B, Pipe),
                (f"l0c_{way}_bw_cube", Space.L0C, [Pipe.M]),
                (f"ub_{way}_bw_vector", Space.UB, [Pipe.V]),
                (f"ub_{way}_bw_scalar", Space.UB, [Pipe.S]),
            ):
                values[f"{column}(GB/s)"] = self._bandwidth(self._bytes(way, space, pipes))
            values[f"{way}_main_memory_datas(KB)"] = self._bytes(way, Space.GM, Pipe) / 1024
        for name, path in self._soc.paths.items():
            if (Pipe.V if Space.UB in name else Pipe.M) in self._pipes:
                size = self._counters.tallies[Pipe[path.pipe]].path_bytes[name]
                src, dst = name.split("_")
                label, suffix = f"{src.upper()}_to_{dst.upper()}", "(estimate)" * (name == "l1_gm")
                usage = 100 * min(size / path.bytes_per_cycle / max(self._span, 1), 1.0)
                values[f"{src}_to_{dst}_bw(GB/s)"] = self._bandwidth(size)
                values[f"{label}_datas(KB){suffix}"] = size / 1024
                values[f"{label}_bw_usage_rate(%){suffix}"] = usage
        return values

    def _bytes(self, way: str, space: Space, pipes: Iterable[Pipe]) -> int:
        tallies = (self._counters.tallies[pipe] for pipe in pipes)
        return sum((x.read_bytes if way == "read" else x.write_bytes)[space] for x in tallies)
