"""Rewrites the little of Ascend C that is not C++, and keeps every line where it was.

    kernel<T><<<blocks, l2, stream>>>(x)    ASCENDSIM_LAUNCH(kernel<T>)(blocks, l2, stream)(x)
    [host, aicore]                          nothing

The register language has no sign of where a vector function or one of its loops starts, so:

    __simd_vf__ void f() {                  __simd_vf__ void f() { ASCENDSIM_SCOPE;
    for (uint16_t i = 0;                    for (uint16_t i = ASCENDSIM_LOOP 0;
    for (; i < n; i += 64)                  for (; ASCENDSIM_TURN(i < n); i += 64)

It works on bytes, so the encoding of comments and strings does not matter.
"""

import re
from collections.abc import Iterator

# Comments come first, so that they can be left out. A line may go on after a backslash.
_TOKEN = re.compile(
    rb"""(?P<gap> //(?:\\\r?\n|[^\n])* | /\*.*?(?:\*/|\Z) | \\\r?\n | \s+ )
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
    | "(?:\\\r?\n|\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+'
    | \.?\d(?:[\w.]|'\w)* | \w+ | <<< | :: | \#\# | -> | .""",
    re.S | re.X,
)
_CANDIDATE = re.compile(rb"<<<|\[\s*(?:host|aicore)\b")
_REGISTERS = re.compile(rb"__simd_(?:vf|callee)__|__VEC_SCOPE__|MicroAPI|\bReg(?:::|Tensor)")
_COUNTER = re.compile(rb"u?int(?:8|16|32|64)_t|int|size_t")
_VECTOR_CODE = {b"__simd_vf__", b"__simd_callee__", b"__VEC_SCOPE__"}
_REGISTER_WORDS = {b"Reg", b"MicroAPI", b"LoadAlign", b"StoreAlign"}  # in a function that they call
# A uint16_t counter that goes from 0 in steps of 1.
_HARDWARE_LOOP = re.compile(
    rb"""uint16_t(\w+) = (?:\(uint16_t\)|static_cast<uint16_t>|uint16_t)? \(?0[uU]?\)? ;
    \1<[^;]* ; (?:\+\+\1 | \1\+\+ | \1\+=1[uU]?)""",
    re.X,
)
_WORD = re.compile(rb"[A-Za-z_]\w*")
_NOT_A_SCOPE = {b"return", b"else", b"do"}
_QUALIFIERS = {b"__mix__", b"__schedmode__", b"__attribute__", b"__launch_bounds__", b"__aicore__"}
_BEFORE_A_PLACE = {b"__forceinline__", b"__aicore__", b"__global__", b"__inline__", b"inline"}
_DIRECTIVES = {b"define", b"ifdef", b"ifndef", b"undef"}
_OPENING = {b")": b"(", b"]": b"[", b"}": b"{"}
_CLOSING = {opening: closing for closing, opening in _OPENING.items()}

_Edit = tuple[int, int, bytes]  # what replaces the bytes from start to end


class _Tokens(list[bytes]):
    def __init__(self, text: bytes):
        matches = [each for each in _TOKEN.finditer(text) if each.lastgroup != "gap"]
        super().__init__(each[0] for each in matches)
        self.spans = [each.span() for each in matches]

    def at(self, index: int) -> bytes:
        return self[index] if 0 <= index < len(self) else b""

    def partner(self, index: int) -> int | None:
        """The bracket that goes with this one."""
        own = self[index]
        other, step = (_CLOSING[own], 1) if own in _CLOSING else (_OPENING[own], -1)
        depth = 0
        while token := self.at(index):
            depth += (token == own) - (token == other)
            if not depth:
                return index
            index += step
        return None


def rewritten(text: bytes, export: bool = False, workspace: int | None = None) -> bytes:
    """With `export`, each kernel that is not a template can be launched by its name. `workspace`
    is the place, counted from the end, of the parameter that starts with the system's workspace."""
    if b"__global__" not in text:
        export, workspace = False, None
    has_registers = _REGISTERS.search(text)
    if not (export or workspace or has_registers or _CANDIDATE.search(text)):
        return text
    tokens = _Tokens(text)
    edits = [*_launches(tokens), *_places(tokens), *(_exports(tokens) if export else ())]
    edits += [*_vector_functions(tokens), *_loops(tokens), *_turns(tokens)] if has_registers else ()
    edits += _workspaces(tokens, workspace) if workspace else ()
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return b"".join([*pieces, text[done:]])


def _launches(tokens: _Tokens) -> Iterator[_Edit]:
    for index, token in enumerate(tokens):
        if token == b"<<<" and tokens.at(index - 1) != b"operator":
            first, last = _start_of_name(tokens, index - 1), _end_of_grid(tokens, index + 1)
            if first is not None and last is not None:
                start = tokens.spans[first][0]
                yield start, start, b" ASCENDSIM_LAUNCH("
                yield *tokens.spans[index], b")("
                yield tokens.spans[last - 2][0], tokens.spans[last][1], b")"


def _start_of_name(tokens: _Tokens, index: int) -> int | None:
    """Of a name such as `::ops::add<half, (N > 2)>`, `kernel_##T` or `(*table[i])`."""
    while True:
        if tokens.at(index) == b">":
            depth = 0
            while (depth := depth + {b">": 1, b"<": -1}.get(tokens.at(index), 0)) > 0:
                opening = tokens.partner(index) if tokens[index] in _OPENING else index
                if not opening:
                    return None
                index = opening - 1
            index -= 1
        elif tokens.at(index) in (b")", b"]"):
            opening = tokens.partner(index)
            before = tokens.at((opening or 0) - 1)
            if tokens[index] == b")" and not (_WORD.fullmatch(before) and before.isupper()):
                return opening  # otherwise a macro makes the name
            index = (opening or 0) - 1
        if not re.fullmatch(rb"\w+", tokens.at(index)):
            return None
        joint = index - 1 - (tokens.at(index - 1) == b"template")
        if tokens.at(joint) not in (b"::", b"##"):
            return index
        scope = tokens.at(joint - 1)
        if scope in _NOT_A_SCOPE or not (scope == b">" or re.fullmatch(rb"\w+", scope)):
            return joint
        index = joint - 1


def _end_of_grid(tokens: _Tokens, index: int) -> int | None:
    """The last `>` of the `>>>` that the kernel's arguments follow."""
    while (token := tokens.at(index)) not in (b"", b";", b"<<<"):
        if tokens[index : index + 4] == [b">", b">", b">", b"("]:
            start = tokens.spans[index][0]
            if tokens.spans[index + 2][1] == start + 3:
                return index + 2
        index = ((token in _CLOSING and tokens.partner(index)) or index) + 1
    return None


def _places(tokens: _Tokens) -> Iterator[_Edit]:
    """An index that happens to be called `aicore` is not followed by a name. At the end of a
    macro nothing follows, and the keyword before it decides."""
    for index, token in enumerate(tokens):
        for place in ([b"aicore"], [b"host", b",", b"aicore"]) if token == b"[" else ():
            end = index + len(place) + 1
            if tokens[index + 1 : end + 1] == [*place, b"]"] and (
                _WORD.fullmatch(tokens.at(end + 1)) or tokens.at(index - 1) in _BEFORE_A_PLACE
            ):
                yield from ((*span, b" ") for span in tokens.spans[index : end + 1])


def _vector_functions(tokens: _Tokens) -> Iterator[_Edit]:
    for index, token in enumerate(tokens):
        is_mark = token == b"__simd_vf__" and tokens.at(index - 1) not in _DIRECTIVES
        if is_mark and (body := _body(tokens, index)):
            yield _after(tokens, body[0], b" ASCENDSIM_SCOPE;")


def _body(tokens: _Tokens, index: int) -> range:
    """The braces of the function or the block that starts here, with all that is in them."""
    while tokens.at(index) not in (b"", b";", b"{"):
        index = ((tokens[index] == b"(" and tokens.partner(index)) or index) + 1
    return range(index, (tokens.partner(index) or index) + 1 if tokens.at(index) == b"{" else 0)


def _after(tokens: _Tokens, index: int, text: bytes) -> _Edit:
    return tokens.spans[index][1], tokens.spans[index][1], text


def _loops(tokens: _Tokens) -> Iterator[_Edit]:
    for index, token in enumerate(tokens):
        head = tokens[index + 1 : index + 5] if token == b"for" else []
        if len(head) == 4 and _COUNTER.fullmatch(head[1]) and (head[0], head[3]) == (b"(", b"="):
            yield _after(tokens, index + 4, b" ASCENDSIM_LOOP ")


def _turns(tokens: _Tokens) -> Iterator[_Edit]:
    """The conditions of the loops in vector functions that the hardware cannot count."""
    inside = {
        each
        for index, token in enumerate(tokens)
        if token in _VECTOR_CODE and tokens.at(index - 1) not in _DIRECTIVES
        for each in _body(tokens, index)
    }
    for index, token in enumerate(tokens):
        if token != b"for" or tokens.at(index + 1) != b"(" or tokens.at(index - 1) == b"unroll":
            continue
        words = {tokens[each] for each in _body(tokens, index)}
        if index not in inside and (words & _VECTOR_CODE or not words & _REGISTER_WORDS):
            continue
        head = range(index + 2, tokens.partner(index + 1) or 0)
        ends = [each for each in head if tokens[each] == b";"]
        is_counted = _HARDWARE_LOOP.fullmatch(b"".join(tokens[head.start : head.stop]))
        if len(ends) == 2 and ends[1] > ends[0] + 1 and not is_counted:
            yield _after(tokens, ends[0], b" ASCENDSIM_TURN((")
            yield _after(tokens, ends[1] - 1, b"))")


def _kernels(tokens: _Tokens) -> Iterator[tuple[int, int]]:
    """The brackets around the parameters of each kernel that is defined."""
    for index, token in enumerate(tokens):
        if token != b"__global__" or tokens.at(index - 1) in _DIRECTIVES:
            continue
        opening = index
        while tokens.at(opening) not in (b"", b";", b"{"):
            opening += 1
            if tokens.at(opening) == b"(":
                if tokens[opening - 1] not in _QUALIFIERS:
                    break
                opening = tokens.partner(opening) or len(tokens)
        closing = tokens.partner(opening) if tokens.at(opening) == b"(" else None
        if closing is not None and tokens.at(closing + 1) == b"{":
            yield opening, closing


def _workspaces(tokens: _Tokens, place: int) -> Iterator[_Edit]:
    for opening, closing in _kernels(tokens):
        if names := list(_parameter_names(tokens, opening, closing))[place:]:
            end = tokens.spans[closing + 1][1]
            yield end, end, b" ::ascendsim::SplitWorkspace(%s);" % names[0]


def _exports(tokens: _Tokens) -> Iterator[_Edit]:
    for opening, closing in _kernels(tokens):
        first, last = _start_of_name(tokens, opening - 1), tokens.partner(closing + 1)
        if first is not None and last is not None and not _is_template(tokens, first):
            names = b" ".join(_parameter_names(tokens, opening, closing))
            end = tokens.spans[last][1]
            yield end, end, b" ASCENDSIM_EXPORT(%s, %s)" % (names, b"".join(tokens[first:opening]))


def _is_template(tokens: _Tokens, index: int) -> bool:
    while tokens.at(index) not in (b"", b";", b"{", b"}", b"template"):
        index -= 1
    return tokens.at(index) == b"template"


def _parameter_names(tokens: _Tokens, opening: int, closing: int) -> Iterator[bytes]:
    depth = 0
    for index in range(opening + 1, closing + 1):
        token = tokens[index]
        if not depth and token in (b",", b")") and _WORD.fullmatch(tokens[index - 1]):
            yield tokens[index - 1]
        depth += (token in (b"<", b"(")) - (token in (b">", b")"))
