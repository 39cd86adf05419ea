"""What stubs.toml says about the vendor's headers and words that ours lack."""

import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from ascendsim.api.refusals import Unmodelled

_MISSING_HEADER = re.compile(r"'(.+?)' file not found")
_MISSING_WORD = re.compile(
    r"(?:undeclared identifier|unknown type name|no (?:member|type|template) named) '(\w+)'"
)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parents[1] / "stubs.toml").read_text(encoding="utf-8"))


def forwarded_to(header: str) -> str | None:
    """The header of ours that has all that this one declares."""
    if _header_needs(header):
        return None
    return next((x for x, names in _table()["forwarded"].items() if _fits(header, names)), None)


def refusal_in(error: str) -> str | None:
    """What to say instead of this error of the compiler's, if its cause is not modelled."""
    if (header := _MISSING_HEADER.search(error)) and (part := _header_needs(header[1])):
        return part.message(header[1])
    if word := _MISSING_WORD.search(error):
        for name, row in _table()["refused"].items():
            if re.fullmatch(row.get("words", ""), word[1]):
                return Unmodelled[name].message(word[1])
    return None


def _header_needs(header: str) -> Unmodelled | None:
    rows = _table()["refused"].items()
    return next((Unmodelled[x] for x, row in rows if _fits(header, row.get("headers", ()))), None)


def _fits(header: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(f"/{header}", f"*/{pattern}") for pattern in patterns)
