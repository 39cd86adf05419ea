"""One matmul on one chip: its legal tilings with their bounds, and the simulation of each."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from ascendsim.api.tiling.rules import broken_rules
from ascendsim.core.arguments import Placeholder
from ascendsim.core.context import Settings
from ascendsim.core.launch import blank_report
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.numerics.dtypes import DataType
from ascendsim.operators.estimate import completed, launch_operator
from ascendsim.operators.l2_state import L2State, Role
from ascendsim.operators.matmul.call import Tensors, matmul_call
from ascendsim.operators.matmul.operators import MatmulRequest, plan_matmul
from ascendsim.operators.matmul.plan import MatmulPlan, parse_tiling
from ascendsim.operators.matmul.strategy import Keys
from ascendsim.operators.run import Run
from ascendsim.report.model import Launch
from ascendsim.session import Simulation
from ascendsim.soc import Soc
from ascendsim.tools.cache import Record, digest
from ascendsim.tools.tune.bound import Bound, Setting, lower_bound
from ascendsim.tools.tune.item_bound import Prices
from ascendsim.tools.tune.results import OwnKernel
from ascendsim.tools.tune.space import Tilings, as_text
from ascendsim.tools.workers import WorkerTask


class Legal(NamedTuple):
    bound: Bound
    tiling: str
    plan: MatmulPlan


@dataclass(frozen=True)
class MatmulCase:
    """It holds the chip itself, because a worker may not have the profile's file."""

    op: str
    arguments: Mapping[str, Any]
    soc: Soc
    l2: L2State
    max_instructions: int

    def launch(self, tiling: str | None, run: Run | None = None) -> Launch:
        run = run or Run(self.simulation(Simulation), self.l2)
        arguments = {**self.arguments, "tiling": tiling}
        return completed(self.op, launch_operator(run, self.op, arguments))

    def simulation(self, kind: type[Simulation]) -> Simulation:
        settings = Settings(True, self.max_instructions, check=False)
        simulation = kind(None, settings)
        simulation.chip = self.soc
        return simulation

    def task(self, tiling: str) -> WorkerTask:
        named = [self.op, self.arguments, tiling, self.l2, self.max_instructions]
        text = json.dumps(named, sort_keys=True, default=str) + self.soc.model_dump_json()
        return WorkerTask(digest(text.encode()), partial(_simulate, self, tiling))


def _simulate(case: MatmulCase, tiling: str) -> Record:
    try:
        launch = case.launch(tiling)
    except KernelError as error:
        return {"kind": str(error.finding.kind), "error": error.finding.message}
    except InputError as error:  # all else about the input was checked before the search
        return {"kind": "limit", "error": str(error)}
    names = (
        "time_us",
        "cycles",
        "bound_by",
        "verdict",
        "cube_peak_share",
        "library_startup_cycles",
    )
    return {name: getattr(launch, name) for name in names}


class _NoLaunch(Simulation):
    def launch(self, name: str, blocks: int, *unused: object, **more: object) -> None:
        self.launches.append(replace(blank_report(name, blocks, self.chip), completed=True))


@dataclass
class _Rehearsal(Run):
    """Goes through an operator up to its launch, to see what that would find."""

    inputs: list[Placeholder] = field(default_factory=list)

    def _input(self, role: Role, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        self.inputs.append(super()._input(role, shape, dtype))
        return self.inputs[-1]


class Candidates:
    """`default` is what `estimate` runs for the same arguments. `illegal` counts by rule."""

    def __init__(self, case: MatmulCase):
        self.case = case
        given = case.arguments.get("tiling")
        self.notes = case.launch(given, self._rehearsal()).notes
        self.request = MatmulRequest(**case.arguments)
        plan, self._cores, _ = plan_matmul(self.request, case.soc)
        self._prices = Prices(case.soc, plan.spec.a.dtype, self.request.is_hf32)
        self._tilings = Tilings(plan, self._cores, case.soc, parse_tiling(given or ""))
        self._settings: dict[tuple[bool, bool], Setting] = {}
        self._seen: dict[str, MatmulPlan | None] = {str(plan): plan}
        self._new: list[Legal] = []
        self._refusals: dict[tuple[int, int, int, str], str] = {}
        self.illegal: Counter[str] = Counter()
        if broken := next(broken_rules(plan.tiling, plan.spec, case.soc), None):
            raise KernelError(Kind.TILING, broken.message, ())
        self.default = self.bounded(plan)

    def all(self) -> list[Legal]:
        """Every legal tiling but the default, the lowest bound first."""
        self._tilings.explore(self.admit)
        return self._take()

    def around(self, of: Legal) -> list[Legal]:
        for change in self._tilings.around(of.plan):
            self.admit(parse_tiling(of.tiling) | change)
        return self._take()

    def plain(self, tilings: Iterable[Legal]) -> list[Legal]:
        """What becomes of these in a kernel that takes nothing but the TCubeTiling, the lowest
        bound first. Each block has one item, M first, and the MatmulConfig is the default."""
        soc, plans = self.case.soc, {}
        for _, _, plan in tilings:
            if plan.rows * plan.columns * plan.batch > self._cores:
                continue
            spec = plan.spec._replace(template="norm", unit_flag="l0c_gm" in soc.paths)
            tiling = plan.tiling._replace(single_core_k=plan.tiling.k_a)
            plan = replace(plan, spec=spec, tiling=tiling, band=plan.rows, span=1, to_nz="")
            plans[str(plan)] = plan
        legal = (x for x in plans.values() if soc.matmul and not self._broken_rule(x))
        return sorted(map(self.bounded, legal), key=lambda x: x[:2])

    def plan_of(self, tiling: str) -> MatmulPlan:
        return plan_matmul(replace(self.request, tiling=tiling), self.case.soc).plan

    def in_own_kernel(self, of: Legal, record: Record, blocks: int | None = None) -> OwnKernel:
        """Start-up only delays the blocks, so it is taken off the simulated time."""
        blocks = blocks or self._blocks(of.plan)
        library, bare = self._setting(of.plan).soc.scalar, self.case.soc.scalar
        cycles = record["cycles"] - record["library_startup_cycles"]
        cycles += bare.pipe_cycles - library.pipe_cycles
        time_us = record["time_us"] and record["time_us"] * cycles / record["cycles"]
        fields = of.plan.tiling._replace(used_core_num=blocks)._asdict()
        return OwnKernel(of.tiling, time_us, cycles, fields)

    def admit(self, keys: Keys) -> MatmulPlan | None:
        """The plan, if it is legal. Keys that come to the same plan count once."""
        soc = self.case.soc
        try:
            plan = plan_matmul(replace(self.request, tiling=as_text(keys)), soc).plan
        except InputError:
            self.illegal["no base block fits"] += 1
            return None
        if (text := str(plan)) not in self._seen:
            rule = self._broken_rule(plan)
            self._seen[text] = None if rule else plan
            if rule:
                self.illegal[rule] += 1
            else:
                self._new.append(self.bounded(plan))
        return self._seen[text]

    def bounded(self, plan: MatmulPlan) -> Legal:
        return Legal(lower_bound(plan, self._prices, self._setting(plan)), str(plan), plan)

    def _setting(self, plan: MatmulPlan) -> Setting:
        stages = plan.slices > 1, bool(plan.to_nz)
        if stages not in self._settings:
            run = self._rehearsal()
            run.simulation.settings = replace(run.simulation.settings, max_instructions=2**62)
            self.case.launch(str(plan), run)
            in_l2 = "".join(name for name, x in zip("ab", run.inputs, strict=False) if x.in_l2)
            self._settings[stages] = Setting(0, run.soc, in_l2)
        return self._settings[stages]._replace(blocks=self._blocks(plan))

    def _blocks(self, plan: MatmulPlan) -> int:
        return self._cores if self.request.block_dim else min(self._cores, plan.items)

    def _broken_rule(self, plan: MatmulPlan) -> str:
        t, soc = plan.tiling, self.case.soc
        if broken := next(broken_rules(t, plan.spec, soc), None):
            return broken.rule
        share = t.single_core_m, t.single_core_n, plan.slices, plan.to_nz
        if share not in self._refusals:  # the kernel's own rules concern only these
            try:
                matmul_call(plan, Tensors(None, None, None), soc)
                self._refusals[share] = ""
            except KernelError as refusal:
                is_cut = refusal.finding.kind is Kind.TILING
                self._refusals[share] = "work item shape" if is_cut else "unsupported"
        return self._refusals[share]

    def _take(self) -> list[Legal]:
        taken, self._new = sorted(self._new, key=lambda x: x[:2]), []
        return taken

    def _rehearsal(self) -> _Rehearsal:
        return _Rehearsal(self.case.simulation(_NoLaunch), self.case.l2)
