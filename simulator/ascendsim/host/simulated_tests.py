"""The pytest hooks that run tests in a simulation, and sum up what their kernels did."""

import sys
from collections import Counter
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from ascendsim.errors import Finding
from ascendsim.session import simulate
from ascendsim.views.text import place, printable

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_SHOWN = 15


class SimulatedTests:
    """One simulation lasts the whole run, so a `set_platform` at import or in a fixture of wide
    scope holds as it does on a device. Each phase of a test starts with no launches."""

    def __init__(self, soc: str | None, strict: bool, allow: list[str]):
        self.simulation = simulate(soc, strict=strict, allow=allow)
        self._launches = 0
        self._found: dict[str, tuple[str, dict[str, None]]] = {}  # first message, and the tests
        self._modules: set[str] = set()

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        """pyasc's own tests repeat file names in folders that are no packages, which pytest's
        default way of importing refuses."""
        if isinstance(collector, pytest.Module):
            name = collector.path.stem
            if name in self._modules:
                sys.modules.pop(name, None)
            self._modules.add(name)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        """A `set_platform` in a test's own body ends with the test."""
        chip = self.simulation.chip
        try:
            return (yield)
        finally:
            self.simulation.chip = chip

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        """What the launches found travels with the report, which pytest-xdist passes on."""
        report = yield
        launches = self.simulation.launches
        report.ascendsim_launches = len(launches)
        report.ascendsim_findings = [
            (_heading(finding), printable(finding.message.partition("\n")[0]))
            for launch in launches
            for finding in launch.findings
        ]
        launches.clear()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._launches += getattr(report, "ascendsim_launches", 0)
        for heading, message in getattr(report, "ascendsim_findings", ()):
            self._found.setdefault(heading, (message, {}))[1][report.nodeid] = None

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        found = self._found
        title = f"ascendsim: {_count(self._launches, 'launch', 'es')}, "
        terminalreporter.section(title + _count(len(found), "finding"))
        # Rare kinds come first, so that many findings of one kind do not hide the others.
        kinds = Counter(map(_kind, found))
        headings = sorted(found, key=lambda heading: kinds[_kind(heading)])
        shown = headings if terminalreporter.verbosity > 0 else headings[:_SHOWN]
        for heading in shown:
            message, (first, *others) = found[heading]
            more = f" and {_count(len(others), 'more test')}" if others else ""
            terminalreporter.write_line(f"{heading}: {message}\n  in {printable(first)}{more}")
        if len(shown) < len(found):
            terminalreporter.write_line(f"and {len(found) - len(shown)} more; -v shows all")


def _kind(heading: str) -> str:
    return heading.rpartition(" ")[2]


def _heading(finding: Finding) -> str:
    where = "".join(f"{place(line)}: " for line in finding.locations[:1])
    return f"{where}{finding.label}"


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number} {noun}{'' if number == 1 else plural}"
