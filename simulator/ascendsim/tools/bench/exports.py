"""The result of a regression gate as Markdown, JUnit XML and JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from ascendsim.errors import Finding
from ascendsim.tools.bench.baseline import Entry
from ascendsim.tools.bench.regression import Outcome, Slowdown, Status
from ascendsim.tools.bench.terminal import (
    HEADINGS,
    cells,
    explanation,
    headline,
    is_news,
    needs_explaining,
    one_line,
    tally,
    worst_first,
)

SCHEMA_VERSION = 1

_PART_CHARACTERS = 20_000  # three parts stay within the 65,536 of a comment on GitHub
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def as_markdown(outcomes: Sequence[Outcome], verdict: str) -> str:
    """Users' text stands only in code, where it is neither markup nor a mention."""
    ordered = worst_first(outcomes)
    parts = [f"### ascendsim bench: {verdict}", f"{tally(outcomes)}."]
    if news := [outcome for outcome in ordered if is_news(outcome)]:
        parts.append(_table(news))
    blocks = [_block(explanation(x)) for x in news if needs_explaining(x)]
    parts += _as_many_as_fit(blocks)
    if rest := [outcome for outcome in ordered if not is_news(outcome)]:
        summary = f"<details><summary>{len(rest)} within the tolerance</summary>"
        parts += [summary, _table(rest), "</details>"]
    return "\n\n".join(parts) + "\n"


def _table(outcomes: Sequence[Outcome]) -> str:
    rows = [f"| {' | '.join(HEADINGS)} |", "|---|---|--:|--:|--:|"]
    for outcome in outcomes:
        name, status, *figures = cells(outcome)
        fence, result = _fence(name, 1), status if outcome.passed else f"**{status}**"
        code = f"{fence} {name} {fence}" if "`" in name else f"`{name}`"
        rows.append("| " + " | ".join([code.replace("|", "\\|"), result, *figures]) + " |")
    return "\n".join(_as_many_as_fit(rows))


def _block(text: str) -> str:
    text = text[: _PART_CHARACTERS // 4]
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _as_many_as_fit(items: Sequence[str]) -> Iterator[str]:
    room = _PART_CHARACTERS
    for i, item in enumerate(items):
        if (room := room - len(item) - 2) < 0:
            yield f"\nAnd {len(items) - i} more."
            return
        yield item


def as_junit(outcomes: Sequence[Outcome], suite: str, accepted: bool = False) -> str:
    """A case's `time` is its simulated time. What an update has `accepted` is no failure."""
    root, suite = ElementTree.Element("testsuites"), one_line(suite)
    group = ElementTree.SubElement(root, "testsuite", name=suite, tests=str(len(outcomes)))
    for outcome in outcomes:
        seconds = ((outcome.after and outcome.after.time_us) or 0) / 1e6
        case = ElementTree.SubElement(
            group, "testcase", classname=suite, name=one_line(outcome.name), time=f"{seconds:.9f}"
        )
        if outcome.status is Status.ERROR or not (outcome.passed or accepted):
            tag = "error" if outcome.status is Status.ERROR else "failure"
            problem = ElementTree.SubElement(case, tag, type=outcome.status.value)
            problem.set("message", headline(outcome))
            problem.text = explanation(outcome)
        elif is_news(outcome):
            ElementTree.SubElement(case, "system-out").text = explanation(outcome)
    for tag in ("failure", "error"):
        group.set(f"{tag}s", str(len(group.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def as_json(outcomes: Sequence[Outcome], passed: bool) -> str:
    cases = [
        {
            "name": x.name,
            "status": x.status,
            "baseline": _totals(x.before),
            "now": _totals(x.after),
            "change_percent": _percent(x.change),
            "tolerance_percent": x.tolerance if x.after else None,
            "changed": x.changed,
            "slowdowns": list(map(_slowdown, x.slowdowns)),
            "new_findings": list(map(_finding, x.new_findings)),
            "allowed_findings": list(map(_finding, x.allowed_findings)),
            "error": x.error or None,
        }
        for x in outcomes
    ]
    report = {"schema_version": SCHEMA_VERSION, "passed": passed, "cases": cases}
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


def _totals(entry: Entry | None) -> dict[str, Any] | None:
    return {"soc": entry.soc, "cycles": entry.cycles, "time_us": entry.time_us} if entry else None


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "message": finding.message,
        "locations": [site._asdict() for site in finding.locations],
    }


def _slowdown(slowdown: Slowdown) -> dict[str, Any]:
    growth = [
        {
            "pipe": each.pipe,
            "cause": each.cause,
            "baseline_cycles": each.before,
            "cycles": each.after,
            "location": each.site and each.site._asdict(),
        }
        for each in slowdown.growth
    ]
    which = {"kernel": slowdown.kernel, "launch": slowdown.launch}
    return which | {"change_percent": _percent(slowdown.change), "growth": growth}


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 6)
