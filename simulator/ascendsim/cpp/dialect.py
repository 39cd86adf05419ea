"""The dialect of C++: names as the manual spells them, and operands and statements from the source.

Messages are written with the snake_case names of `api/`. Here they are respelled word by word. The
user's own names are left alone, and so is a name such as `add` where it is a word of the sentence.
"""

import re
from collections.abc import Callable
from typing import TypeAlias

from ascendsim.cpp.statements import argument, statement_at
from ascendsim.cpp.vocabulary import camel_case, vocabulary
from ascendsim.dialect import LONGEST_OPERAND, OPERAND_POSITIONS, Dialect, Statement
from ascendsim.source import Location

_Replacement: TypeAlias = str | Callable[[re.Match[str]], str]

# What belongs to the user: anything quoted, a path, the name of a tensor, a key of a profile.
_USERS = re.compile(
    r"""( `[^`]*` | "[^"\n]*" | (?<!\w)'[^'\n]*'(?!\w)
        | (?<!\S)\S*[/\\]\S* | (?<!\S)\S+\.\w+:\d+ | \bvector\.[\w.]+
        | \bbytes\ -?\d+\ to\ -?\d+\ of\ \w+ | \bargument\ \w+
        | \btiming_only=True | \bmax_instructions= )""",
    re.VERBOSE,
)
_EVENT = "{0}_{0}".format(r"(?:S|V|M|MTE\d|FIX)")
_ATTRIBUTES = {
    "AIV_ONLY": "__vector__",
    "AIC_ONLY": "__cube__",
    "MIX_AIV_1_0": "__mix__(0, 1)",
    "MIX_AIC_1_0": "__mix__(1, 0)",
    "MIX_AIC_1_1": "__mix__(1, 1)",
    "MIX_AIC_1_2": "__mix__(1, 2)",
}
_TYPES = {"float16": "half", "float32": "float", "bfloat16": "bfloat16_t", "int4": "int4b_t"}


def _call(name: str) -> str:
    return vocabulary().call(name) or camel_case(f"_{name}")


def _kernel_type(match: re.Match[str]) -> str:
    attribute = _ATTRIBUTES.get(match[1])
    return f"KERNEL_TYPE_{match[1]}" + (f" ({attribute})" if attribute else "")


# Where C++ says a thing in another way, and not just with other letters. They apply in this order.
_PHRASES: list[tuple[str, _Replacement]] = [
    (r"\bPass (?=kernel_type=)", "Give it "),
    (r"(?:\bkernel_type=)?\bKernelType\.(\w+)", _kernel_type),
    (r"\b(AI[CV]_ONLY)\b", r"KERNEL_TYPE_\1"),
    (r"\ba MIX kernel_type\b", "the attribute __mix__"),
    (r"\bmatmul_cube_only=True\b", "#define ASCENDC_CUBE_ONLY"),
    (r"\badv\.(bitwise_\w+)", lambda match: camel_case(f"_{match[1]}")),
    (r"\badv\.([a-z]\w*)", lambda match: _call(match[1])),
    (r"\blocal_c_matrix\b", "localCmatrix"),
    (r"\b(?:optional_tensor|matrix_stride_c)\b", lambda match: camel_case(match[0])),
    (r"\bregister_matmul\b", "REGIST_MATMUL_OBJ"),
    (r"\bsync_all\(is_aiv_only=False\)", "SyncAll<false>()"),
    (r"\bpipe_barrier\((PIPE_\w+)\)", r"PipeBarrier<\1>()"),
    (
        rf"\b(?:set_flag and wait_flag of|flag) ({_EVENT})\b",
        r"SetFlag<HardEvent::\1> and WaitFlag<HardEvent::\1>",
    ),
    (rf"(?<!::)(?<!library )\b({_EVENT})\b", r"HardEvent::\1"),
    (r"\b([A-Z][a-z]\w*)\.(?=[A-Z])", r"\1::"),
    (r"\b(?:True|False)\b", lambda match: match[0].lower()),
    (r"\bDeque\b", "DeQue"),
    (r"\b(?:b?float16|float32|int4)\b", lambda match: _TYPES[match[0]]),
    (r"\bu?int(?:8|16|32|64)\b", r"\g<0>_t"),
]

# A call of one word is known for a name by its place: first in a message, or beside these words.
_BEFORE_A_NAME = re.compile(r"\b(?:this|when|what|of|by|has no|[Cc]all) $")
_AFTER_A_NAME = re.compile(r"\(| \((?:S|V|M|MTE\d|FIX)\b| on (?:lines? \d|Atlas|Ascend|Kirin)")
_AFTER_A_NOUN = re.compile(r" (?:from|of|into|to)\b")
_NEVER_ENGLISH = {
    "enque",
    "deque",
    "mmad",
    "fixpipe",
    "iterate",
    "duplicate",
    "init",
    "quant",
    "dequant",
}
_MOSTLY_ENGLISH = {"and", "or", "not", "copy", "end", "get", "set", "size", "data"}


class CppDialect(Dialect):
    def spell_name(self, name: str) -> str:
        first, space, remark = name.removeprefix("adv.").partition(" ")
        if not first.isidentifier() or not first.islower():
            return name
        return f"{_call(first)}{space}{remark}"

    def spell_message(self, message: str) -> str:
        pieces = _USERS.split(message)
        for i in range(0, len(pieces), 2):
            pieces[i] = _respelled(pieces[i], opens_message=i == 0)
        return "".join(pieces)

    def operand(self, site: Location, call: str, role: str) -> str | None:
        if role not in OPERAND_POSITIONS:
            return None
        name = argument(site, vocabulary().synonyms(call), OPERAND_POSITIONS[role])
        return name if name and len(name) <= LONGEST_OPERAND else None

    def statement(self, site: Location) -> Statement:
        return statement_at(site) or super().statement(site)


CPP = CppDialect()


def _respelled(text: str, opens_message: bool) -> str:
    def word(match: re.Match[str]) -> str:
        name, before, after = match[0], match.string[: match.start()], match.string[match.end() :]
        if "_" in name:
            return vocabulary().name(name, is_assigned=after.startswith(("=", " ="))) or name
        if name in _NEVER_ENGLISH:
            return vocabulary().call(name) or name
        is_call = (
            (_AFTER_A_NAME.match(after) and not before.endswith((" the ", " a ")))
            or (opens_message and not before and not after.startswith(" ="))
            or (
                name not in _MOSTLY_ENGLISH
                and _BEFORE_A_NAME.search(before)
                and not _AFTER_A_NOUN.match(after)
            )
        )
        call = vocabulary().calls.get(name, name)
        return call if is_call and call.istitle() else name

    for pattern, replacement in _PHRASES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?<![\w-])[a-z][a-z0-9]*(?:_[a-z0-9]+)*(?![\w-])", word, text)
    return re.sub(r"\b(\w+) \(\1\)", r"\1", text)  # a name that was given in both spellings
