"""Warnings that the user has reviewed and accepts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

from ascendsim.errors import WARNINGS, Finding, InputError, Kind, did_you_mean
from ascendsim.source import Location, callers_of

_FORM = re.compile(r"(?P<kind>[^:]+)(:(?P<file>.+?)(:(?P<line>\d+))?)?")


@dataclass(frozen=True)
class Allowance:
    """`file` is the end of a path, so that an allowance holds in every checkout."""

    kind: Kind
    file: tuple[str, ...] = ()
    line: int | None = None

    @classmethod
    def parse(cls, text: object) -> Self:
        parts = _FORM.fullmatch(text.strip()) if isinstance(text, str) else None
        if parts is None or (parts["file"] or "").isdigit():
            raise InputError(f"allow takes KIND, KIND:FILE or KIND:FILE:LINE, not {text!r}")
        kind = parts["kind"].lower()
        if kind not in WARNINGS:
            if kind in set(Kind):
                raise InputError(f"{kind} is an error, and only a warning can be allowed")
            hint = did_you_mean(kind, WARNINGS) or f"; the kinds are {', '.join(WARNINGS)}"
            raise InputError(f"there is no warning {kind!r} to allow{hint}")
        file = tuple(part for part in PurePath(parts["file"] or "").parts if part != "..")
        return cls(Kind(kind), file, int(parts["line"]) if parts["line"] else None)

    def covers(self, finding: Finding) -> bool:
        """Any line of the finding counts, and so does a call that led to one."""
        sites = [each for site in finding.locations for each in (site, *callers_of(site))]
        is_of_kind = (finding.kind, finding.severity) == (self.kind, "warning")
        return is_of_kind and (not self.file or any(map(self._names, sites)))

    def _names(self, site: Location) -> bool:
        ends = PurePath(site.file).parts[-len(self.file) :] == self.file
        return ends and self.line in (None, site.line)


def parse_allowances(texts: str | Iterable[str]) -> tuple[Allowance, ...]:
    many = isinstance(texts, Iterable) and not isinstance(texts, str)
    return tuple(map(Allowance.parse, texts if many else [texts]))


def marked(findings: Iterable[Finding], allowances: tuple[Allowance, ...]) -> list[Finding]:
    return [
        replace(finding, allowed=True) if any(x.covers(finding) for x in allowances) else finding
        for finding in findings
    ]
