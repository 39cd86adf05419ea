"""Which chain of calls stands for a line that is reached in several ways."""

from collections import Counter, defaultdict

from ascendsim.isa.instruction import Pipe
from ascendsim.report.model import Place, place_of
from ascendsim.source import Called, Location


class Chains:
    """The cycles of each pipe on each line, by the calls that led there."""

    def __init__(self) -> None:
        self._cycles: defaultdict[tuple[Location, Pipe], Counter[tuple[Location, ...]]]
        self._cycles = defaultdict(Counter)

    def add(self, site: Location, pipe: Pipe, cycles: int) -> None:
        if type(site) is Called:
            self._cycles[site, pipe][site.callers] += cycles

    def heaviest(self, site: Location, pipe: Pipe) -> Place:
        for callers, _ in self._cycles.get((site, pipe), Counter()).most_common(1):
            return place_of(Called.within(site, callers))
        return place_of(site)
