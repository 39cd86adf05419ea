"""Cuts C++ source into statements, for reports. It reads tokens, and expands no macro."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from ascendsim.dialect import Statement
from ascendsim.source import Location, callers_of
from ascendsim.source_text import source_lines

_TOKEN = re.compile(
    r"""(?P<ignored> //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) | ^[ \t]*\#(?:\\\n|[^\n])*
        | [^\S\n]+ | \n )
      | \w*R"(?P<mark>[^()\s]{0,16})\(.*?\)(?P=mark)" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
      | \d[\w.']* | \w+ | :: | -> | .""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_BEFORE_A_BLOCK = {")", "}", ":", "else", "do", "try", "const", "noexcept", "override"}
_SCOPES = {"namespace", "class", "struct", "union", "enum", "extern"}
_LABELS = {"public", "private", "protected", "default", "case"}


class _Token(NamedTuple):
    text: str
    line: int


class _Function(NamedTuple):
    name: str
    parameters: tuple[str, ...]


_NO_FUNCTION = _Function("", ())


class _Parsed(NamedTuple):
    function: _Function
    tokens: list[_Token]
    waits: bool | None  # whether a loop around it has no counter; None outside loops


def statement_at(site: Location) -> Statement | None:
    """The last one that has a token on the line. Of one with a body, only the heading counts."""
    for function, tokens, _ in _on_line(site)[-1:]:
        return Statement(function.name, _joined([token.text for token in tokens]))
    return None


def is_in_wait_loop(site: Location) -> bool | None:
    """Whether a loop around it is a `while`, a `do` or a `for (;;)`. None if there is no loop."""
    return next((each.waits for each in _on_line(site) if each.waits is not None), None)


def argument(site: Location, callees: Collection[str], position: int) -> str | None:
    """An argument of the call to one of `callees` at `site`, without its subscripts. If that is a
    parameter, it is what the caller passes for it, and so on outwards."""
    name = None
    for each in (site, *callers_of(site)):
        if (found := _argument_at(each, callees, position)) is None:
            break
        name, function = found
        if name not in function.parameters:
            break
        callees, position = {function.name}, function.parameters.index(name)
    return name


def _argument_at(
    site: Location, callees: Collection[str], position: int
) -> tuple[str, _Function] | None:
    for function, tokens, _ in _on_line(site):
        words = [token.text for token in tokens]
        openings = [_after_template(words, i + 1) for i, x in enumerate(words) if x in callees]
        if "operator" in callees:  # an object is called, under a name of the caller's choice
            openings = _outer_parentheses(words)[-1:]
        for opening in (i for i in openings if words[i : i + 1] == ["("]):
            for passed in list(_arguments(words, opening))[position : position + 1]:
                return _tensor(passed), function
    return None


def _on_line(site: Location) -> list[_Parsed]:
    return _by_line("".join(source_lines(site.file))).get(site.line, [])


@lru_cache(maxsize=64)
def _by_line(source: str) -> dict[int, list[_Parsed]]:
    found: dict[int, list[_Parsed]] = {}
    for parsed in _statements(source):
        for line in range(parsed.tokens[0].line, parsed.tokens[-1].line + 1):
            found.setdefault(line, []).append(parsed)
    return found


def _tokens(source: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(source):
        if match["ignored"] is None:
            yield _Token(match[0], line)
        line += match[0].count("\n")


def _statements(source: str) -> Iterator[_Parsed]:
    blocks = [_Parsed(_NO_FUNCTION, [], None)]  # the headings of those that are open
    tokens: list[_Token] = []
    depth = 0  # of brackets within the statement
    for token in _tokens(source):
        text = token.text
        opens = text == "{" and not depth and _is_heading(tokens)
        ends_label = text == ":" and bool(tokens) and tokens[0].text in _LABELS
        if depth or not (opens or ends_label or text in (";", "}")):
            depth = max(depth + (text in _OPENING) - (text in _CLOSING), 0)
            tokens.append(token)
            continue
        function = blocks[-1].function
        if opens and function is _NO_FUNCTION:
            function = _defined(tokens)
        parsed, tokens = _Parsed(function, tokens, _waits(tokens, blocks[-1].waits)), []
        if parsed.tokens:
            yield parsed
        if opens:
            blocks.append(parsed)
        elif text == "}" and len(blocks) > 1:
            blocks.pop()


def _waits(tokens: Sequence[_Token], outer: bool | None) -> bool | None:
    words = [token.text for token in tokens]
    if "for" in words:
        return "for(;;" in "".join(words) or bool(outer)
    return True if "while" in words or "do" in words else outer


def _is_heading(tokens: Sequence[_Token]) -> bool:
    """Whether a brace after these opens a block, and not a list of values."""
    words = {token.text for token in tokens}
    if not tokens or tokens[-1].text in _BEFORE_A_BLOCK:
        return True
    return not words.isdisjoint(_SCOPES) or ({")", "->"} <= words and "=" not in words)


def _defined(heading: Sequence[_Token]) -> _Function:
    """The function whose definition it begins. Attributes such as `__mix__(1, 2)` come first."""
    words = [token.text for token in heading]
    for i in _outer_parentheses(words):
        if i and (name := words[i - 1]).isidentifier() and not name.startswith("__"):
            listed = _arguments(words, i + 2 if name == "operator" else i, declares=True)
            declarators = (list(takewhile("=".__ne__, each)) for each in listed)
            return _Function(name, tuple("".join(each[-1:]) for each in declarators))
    return _NO_FUNCTION


def _outer_parentheses(words: Sequence[str]) -> list[int]:
    depths = accumulate(((word in _OPENING) - (word in _CLOSING) for word in words), initial=0)
    return [i for i, pair in enumerate(zip(words, depths, strict=False)) if pair == ("(", 0)]


def _after_template(words: Sequence[str], start: int, declares: bool = False) -> int:
    """Past the template arguments that begin at `start`, if any do. A comparison is told from them
    by what follows its `>`, except in a list that `declares` parameters."""
    depth = 0
    for i in range(start, len(words) if words[start : start + 1] == ["<"] else start):
        depth += (words[i] == "<") - (words[i] == ">")
        if not depth:
            after = "".join(words[i + 1 : i + 2])
            return i + 1 if declares or after in ("(", "{", "::") else start
    return start


def _arguments(
    words: Sequence[str], opening: int, declares: bool = False
) -> Iterator[Sequence[str]]:
    depth, first, i = 0, opening + 1, opening + 1
    while i < len(words):
        word = words[i]
        if not depth and word in (",", ")"):
            yield words[first:i]
            if word == ")":
                return
            first = i + 1
        depth += (word in _OPENING) - (word in _CLOSING)
        i = _after_template(words, i + 1, declares) if word.isidentifier() else i + 1


def _tensor(words: Sequence[str]) -> str:
    """`this->tiles[i][64]` is `tiles`."""
    depth, end = 0, len(words)
    while end and (depth or words[end - 1] == "]"):
        end -= 1
        depth += (words[end] == "]") - (words[end] == "[")
    return _joined(words[:end]).removeprefix("this->")


def _joined(words: Sequence[str]) -> str:
    """With a space only after a comma or a semicolon, and between two words."""
    text = "".join(words[:1])
    for before, word in pairwise(words):
        is_apart = before in (",", ";") or re.fullmatch(r"\w\w", before[-1] + word[0])
        text += f" {word}" if is_apart else word
    return text
