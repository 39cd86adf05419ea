"""The pytest hooks behind the fixture `ascendsim_bench`.

A test judges its own cases. What it measured travels with its report, so that under pytest-xdist
one process writes the baseline, once.
"""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ascendsim.allowances import parse_allowances
from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS
from ascendsim.core.l2_history import L2Mode, l2_mode
from ascendsim.cpp.dependencies import compiled_files
from ascendsim.errors import InputError
from ascendsim.files import check_output
from ascendsim.session import Simulation, current_simulation
from ascendsim.tools.bench.baseline import Entry, read_baseline, read_for_update, write_baseline
from ascendsim.tools.bench.measure import bench_settings, summed_up, with_l2
from ascendsim.tools.bench.regression import DEFAULT_TOLERANCE, Outcome, Status, judge, tolerance_of
from ascendsim.tools.bench.terminal import explanation, headline, one_line, tally

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_UPDATE = "--ascendsim-update"


@dataclass
class _Progress:
    """Of the test that is running."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    passed: bool = True


class BenchTests:
    def __init__(self, path: Path, update: bool, tolerance: str | None, soc: str | None):
        self._path, self._update, self._soc = path, update, soc
        self._tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance_of(tolerance)
        if update:
            check_output(path)
            read_for_update(path)
        self._now = _Progress()
        self._collected: set[str] = set()  # files, and the tests in them
        self._cases: list[dict[str, str]] = []
        self._passed: set[str] = set()
        self._summary: list[str] = []

    @cached_property
    def _baseline(self) -> dict[str, Entry]:
        return read_for_update(self._path) if self._update else read_baseline(self._path, _UPDATE)

    @contextmanager
    def case(
        self,
        item: pytest.Item,
        /,
        name: str | None = None,
        *,
        soc: str | os.PathLike[str] | None = None,
        tolerance: float | None = None,
        timing_only: bool = False,
        max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
        allow: Iterable[str] = (),
        l2: L2Mode = "cold",
    ) -> Iterator[Simulation]:
        """A `simulate` block that fails the test, when it ends, if its launches have regressed."""
        __tracebackhide__ = True
        test = self._id(item)
        name = test if name is None else name
        try:
            if not isinstance(name, str) or not name:
                raise InputError(
                    f"a case's name must be text, not {name!r}; a chip is given with soc="
                )
            if name in self._now.outcomes:
                raise InputError(f"there are two cases named {name!r}; give each a name of its own")
            before = self._baseline.get(name)
            percent = self._tolerance if tolerance is None else tolerance_of(tolerance)
            allowed = parse_allowances(allow) + current_simulation().settings.allow
            settings = bench_settings(timing_only, max_instructions, allowed, l2_mode(l2))
            simulation = Simulation(soc or self._soc, settings)
        except InputError as error:
            raise pytest.fail.Exception(f"ascendsim_bench: {error}", pytrace=False) from None
        if not (soc or self._soc):
            simulation.chip = current_simulation().chip
        with simulation, compiled_files() as compiled:
            yield simulation
        owner = "" if before and not before.test else test  # a suite's case stays the suite's
        now = summed_up(
            simulation.launches,
            simulation.chip,
            [str(item.path)],
            compiled,
            test=owner,
            arguments=with_l2("", settings.l2),
        )
        outcome = self._now.outcomes[name] = judge(name, before, now, percent)
        if outcome.status is Status.ERROR or not (outcome.passed or self._update):
            pytest.fail(explanation(outcome), pytrace=False)

    def _id(self, node: pytest.Item | pytest.Collector) -> str:
        """Like a node id, but from the baseline's folder, so it does not depend on the rootdir."""
        file = Path(os.path.relpath(node.path.resolve(), self._path.parent.resolve())).as_posix()
        above = pytest.File | pytest.Directory | pytest.Session
        return "::".join([file, *(x.name for x in node.listchain() if not isinstance(x, above))])

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        config = collector.config
        is_whole = not config.getoption("lf", False) and not any("::" in x for x in config.args)
        if is_whole and report.passed and isinstance(collector, pytest.File | pytest.Class):
            self._collected.add(self._id(collector) + "::")
            self._collected.update(map(self._id, report.result))
        return report

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._collected.update(getattr(node, "workeroutput", {}).get("ascendsim_collected", ()))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        self._now.passed &= report.passed
        if report.when == "teardown":
            now, self._now = self._now, _Progress()
            report.ascendsim_passed = self._id(item) if now.passed else ""
            report.ascendsim_cases = [
                {
                    "name": name,
                    "test": self._id(item),
                    "status": x.status.value,
                    "headline": headline(x),
                    "entry": x.after.model_dump_json() if x.after and now.passed else "",
                }
                for name, x in now.outcomes.items()
            ]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._passed.add(getattr(report, "ascendsim_passed", ""))
        self._cases += getattr(report, "ascendsim_cases", ())

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["ascendsim_collected"] = sorted(self._collected)
            return
        has_run = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if not has_run or session.config.option.collectonly or session.config.option.setuponly:
            self._summary += ["The baseline was left as it is."] * self._update
            return
        try:
            passed = self._conclude()
        except InputError as error:
            self._summary.append(f"error: {one_line(str(error))}")
            passed = False
        if not passed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _conclude(self) -> bool:
        tests: dict[str, str] = {}
        for case in self._cases:
            if (first := tests.setdefault(case["name"], case["test"])) != case["test"]:
                raise InputError(f"{first} and {case['test']} both have a case {case['name']!r}")
        if not tests and not self._path.exists():
            return True  # no test of this run asked for it
        vanished = [
            Outcome(name, Status.VANISHED, entry)
            for name, entry in self._baseline.items()
            if entry.test and name not in tests and self._has_lost_it(entry.test)
        ]
        self._summary += [
            f"{one_line(case['name'])}: {case['headline']}"
            for case in sorted(self._cases, key=lambda case: case["name"])
            if case["status"] != Status.OK
        ]
        self._summary += map(explanation, vanished)
        if outcomes := [Outcome(x["name"], Status(x["status"])) for x in self._cases] + vanished:
            self._summary.append(f"{tally(outcomes)}.")
        if self._update:
            self._write({outcome.name for outcome in vanished})
        elif any(x.status not in (Status.OK, Status.ERROR) for x in outcomes):
            self._summary.append(f"{_UPDATE} accepts these results.")
        return self._update or not vanished

    def _has_lost_it(self, test: str) -> bool:
        """Whether a test that measured nothing under some name is known to do so no more. One that
        was deselected, skipped or failed says nothing."""
        file = test.partition("::")[0]
        if test in self._passed or not (self._path.parent.resolve() / file).exists():
            return True
        path, bracket, parameters = test.partition("[")
        names = path.split("::")
        names[-1] += bracket + parameters
        return any(
            "::".join(names[:i]) + "::" in self._collected
            and "::".join(names[: i + 1]) not in self._collected
            for i in range(1, len(names))
        )

    def _write(self, vanished: set[str]) -> None:
        entries = {name: x for name, x in self._baseline.items() if name not in vanished}
        measured = [case for case in self._cases if case["entry"]]
        entries |= {case["name"]: Entry.model_validate_json(case["entry"]) for case in measured}
        if vanished and not entries:
            raise InputError(f"no case of {self._path} is left: delete it")
        if measured or vanished:
            write_baseline(self._path, entries)
            self._summary.append(f"Updated {one_line(str(self._path))}.")
        if len(measured) < len(self._cases):
            self._summary.append("The cases of tests that did not pass were left as they are.")

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        if self._summary:
            terminalreporter.section("ascendsim bench")
            terminalreporter.write_line("\n".join(self._summary))
