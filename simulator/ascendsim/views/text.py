"""Numbers and users' text, made fit for a terminal."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rich import box
from rich.console import Console, ConsoleOptions, ConsoleRenderable, RenderHook
from rich.segment import Segment
from rich.table import Table

from ascendsim.source import Location
from ascendsim.source_text import line_text

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@dataclass
class _Trimmed:
    """Without the blanks that tables and wrapping leave at the ends of lines."""

    content: ConsoleRenderable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        blanks: list[Segment] = []
        for segment in console.render(self.content, options):
            text = re.sub(r" +\n", "\n", segment.text)
            if kept := text.rstrip(" "):
                yield from () if kept.startswith("\n") else blanks
                yield segment._replace(text=kept)
                blanks = []
            blanks.append(Segment(text[len(kept) :]))


class _Trimming(RenderHook):
    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        return [_Trimmed(each) for each in renderables]


def make_console(file: IO[str]) -> Console:
    """Brackets and colons in users' text must not be taken for markup."""
    console = Console(file=file, markup=False, emoji=False, highlight=False)
    console.push_render_hook(_Trimming())
    return console


def printable(text: str) -> str:
    """Control characters, which could steer the terminal, are shown as escapes."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def table(*headings: str, text_columns: int = 1) -> Table:
    """The first columns hold text, and the rest numbers."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for i, heading in enumerate(headings):
        result.add_column(heading, justify="left" if i < text_columns else "right", overflow="fold")
    return result


def size(count_bytes: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count_bytes < 1024 or unit == "GiB":
            break
        count_bytes /= 1024
    return f"{count_bytes:.4g} {unit}"


def percent(part: float, whole: float = 1) -> str:
    return f"{part / whole:.1%}" if part and whole else "-"


def place(location: Location) -> str:
    """`file:line`, relative to the working folder if the file lies below it."""
    path = Path(location.file)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return printable(f"{shown}:{location.line}")


def source_line(location: Location) -> str:
    return printable(line_text(location).strip())
