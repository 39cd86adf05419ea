"""Turns the compiler's output into an error on the user's line, without our headers' insides."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ascendsim.cpp.toolchain.stubs import refusal_in
from ascendsim.errors import KernelError, Kind
from ascendsim.source import Location

UNSUPPORTED = "ascendsim unsupported: "  # starts the text of an #error or a static_assert of ours
_HEADING = re.compile(
    r"^(.+?):(\d+):(\d+): (fatal error|error|note): (.*)\n((?: +\d* \|.*\n)*)", re.M
)
_INCLUDED = re.compile(r"^In file included from (.+):(\d+):$", re.M)
_NOT_THE_USERS = re.compile(
    r"/(headers|stubs)-[0-9a-f]{24}/|/ziglang/|^/usr/(local/)?(include|lib)/|^<"
)
_MOST_ERRORS = 5
_MOST_NOTES = 4


class CompileError(KernelError):
    """The source does not compile, or does not link."""


class _Message(NamedTuple):
    site: Location
    level: str
    text: str
    excerpt: str


def is_users(file: str) -> bool:
    return not _NOT_THE_USERS.search(file)


def real_file(name: str) -> str:
    """Behind an overlay, clang takes `..` to undo a name, even that of a symbolic link."""
    plain = Path(os.path.normpath(name))
    return os.path.realpath(plain if plain.is_file() else name)


def failure(output: str) -> CompileError:
    groups: list[list[_Message]] = []
    for match in _HEADING.finditer(output):
        file, line, _, level, text, excerpt = match.groups()
        message = _Message(
            Location(real_file(file) if is_users(file) else file, int(line)),
            level,
            text,
            excerpt.rstrip(),
        )
        if UNSUPPORTED in text:
            including = _INCLUDED.findall(output, 0, match.start())[::-1]
            later = [each.group(1, 2) for each in _HEADING.finditer(output, match.end())]
            chain = [(file, line), *(including if "static assert" not in text else later)]
            sites = [Location(name, int(number)) for name, number in chain if is_users(name)]
            reason = text.partition(UNSUPPORTED)[2].strip('"')
            return CompileError(Kind.UNSUPPORTED, reason, sites[:1])
        if level != "note" and (refusal := refusal_in(text)):
            return CompileError(Kind.UNSUPPORTED, refusal, [message.site])
        if level != "note":
            groups.append([])
        if groups:
            groups[-1].append(message)
    if not groups:
        return CompileError(Kind.USAGE, f"the build failed:\n{output.strip()}", ())
    shown = [each for group in groups[:_MOST_ERRORS] for each in _for_user(group)]
    first, *rest = shown
    lines = [f"does not compile: {first.text}", first.excerpt]
    for each in rest:
        lines += [
            f"{Path(each.site.file).name}:{each.site.line}: {each.level}: {each.text}",
            each.excerpt,
        ]
    if len(groups) > _MOST_ERRORS:
        lines.append("and more errors")
    return CompileError(Kind.USAGE, "\n".join(filter(None, lines)), [first.site])


def _for_user(group: list[_Message]) -> list[_Message]:
    """An error inside a header moves to the user's line that instantiated it."""
    error = group[0]._replace(level="error")
    own = [each for each in group if is_users(each.site.file)]
    if not own:
        return [error]
    return [error._replace(site=own[0].site, excerpt=own[0].excerpt), *own[1 : 1 + _MOST_NOTES]]
