"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

UNITS = "[u\N{GREEK SMALL LETTER MU}]s|%"  # those of the columns that are read
_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "\\n", "\N{EM DASH}", "\N{EN DASH}"}
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "on", "是", "wahr", "vrai"], True),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "off", "否", "falsch"], False),
    **dict.fromkeys(["none", "faux"], False),
}
_INVISIBLE = dict.fromkeys([0xFEFF, 0x200B, 0x200E, 0x200F, 0x2060, 0x1A])
_QUOTES = "\"'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"


def _pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} '\N{{RIGHT SINGLE QUOTATION MARK}}_]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][+-]?\d{{1,2}})?")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@lru_cache(maxsize=4096)  # a long table repeats its names and its shapes
def clean(cell: str) -> str:
    """Without padding, spare quotes and full-width forms. A missing value becomes empty."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_INVISIBLE)
        cell = cell.replace("\N{MINUS SIGN}", "-")
    cell = cell.strip().removeprefix("=") if cell.lstrip().startswith('="') else cell
    cell = cell.strip().strip(_QUOTES).strip()
    return "" if cell.lower() in _MISSING else cell


def flag(text: str) -> bool | None:
    return _FLAGS.get(text.lower())


def readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark that fits the text. `1,234` fits both."""
    text = re.sub(rf"\s?({UNITS})$", "", text)
    return {
        mark: Decimal(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if len(text) < 60 and pattern.fullmatch(text)
    }


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that these numbers prove, if they prove one and not the other."""
    marks = {mark for found in map(readings, texts) if len(found) == 1 for mark in found}
    return marks.pop() if len(marks) == 1 else None
