"""Adds the simulator's hooks to optimised IR, so that they see the work that a device would do.

The user's code notes its line before whatever may fail, and reports the turns of its loops. Code
that a kernel can reach also counts its arithmetic, and sends loads and stores through hooks.
runtime/runtime.c has the hooks.
"""

import re
from dataclasses import dataclass, field
from itertools import count

from ascendsim.cpp.toolchain.ir import FUNCTION, SYMBOL, Module
from ascendsim.cpp.toolchain.uses import SHIFT, Use, uses_in
from ascendsim.source import Location

# Operations of the scalar unit. Changes of width and branches forward are free. So are accesses
# to a fixed place on the stack, which a device would keep in a register.
_ARITHMETIC = re.compile(
    r"add|sub|mul|[su]div|[su]rem|shl|[la]shr|and|or|xor|[if]cmp|select|f(add|sub|mul|div|rem|neg)"
    r"|fp(trunc|ext|to[su]i)|[su]itofp"
)
_ARITHMETIC_INTRINSIC = re.compile(
    r"@llvm\.(?!lifetime|assume|mem|thread|exp\w+ental|dbg|trap|stack|eh|va_)"
)
_INSTRUCTION = re.compile(r"  (?:(%[\w.]+) = )?(?:(?:must|no)?tail )?(\w+)")
_POINTER = r"(%[\w.]+|null|inttoptr \(i64 -?\d+ to ptr\))"
_TYPE = r"(<.+?>|\{.+?\}|\[.+?\]|\S+)"
_LOAD = re.compile(rf" load (?:atomic )?(?:volatile )?{_TYPE}, ptr {_POINTER}[ ,]")
_STORE = re.compile(
    rf"store (?:atomic )?(?:volatile )?{_TYPE} .*, ptr {_POINTER}(?: [a-z_]+)?, align"
)
_BY_VALUE = re.compile(rf'byval\((%"[^"]+"|[^()]+)\) align \d+ {_POINTER}')
_OFFSET = re.compile(rf"getelementptr .*?, ptr (%[\w.]+|{SYMBOL})")
_DIVISION = re.compile(r"(.* [su](?:div|rem) (?:exact )?(i\d+) .*?, )(%[\w.]+)(.*)")
_MEMORY = re.compile(r"@llvm\.mem(cpy|move|set)\.p0(?:\.p0)?\.i64(?=\()")
_DEBUG = re.compile(r"!dbg !(\d+)")
_LABELS = re.compile(r"label %([\w.]+)")
_TERMINATORS = {"br", "switch", "ret", "invoke", "resume", "unreachable"}
_BRIDGE = re.compile(r'@"?_ZN9ascendsim4CallI')
_ENTRY = re.compile(r'@"?_ZN9ascendsim(5Enter|11EnterByName)I')
_REDIRECTED = {"exit": "exit", "_exit": "quit", "_Exit": "quit", "__cxa_atexit": "atexit"}
_REDIRECTS = re.compile(rf"@({'|'.join(_REDIRECTED)})\(")
_TOP = "ptr @ascendsim_top"
_RANGES = ("__ehdr_start", "_end", "__start_ascendsim_block_local", "__stop_ascendsim_block_local")
_HOOKS = """
@ascendsim_top = external thread_local(initialexec) global ptr
declare void @ascendsim_count(i32)
declare void @ascendsim_turn()
declare void @ascendsim_stack_access()
declare void @ascendsim_float_division()
declare void @ascendsim_unreachable()
declare void @ascendsim_divides(i1 zeroext)
declare ptr @ascendsim_load(ptr, i64)
declare ptr @ascendsim_store(ptr, i64)
declare void @ascendsim_stored()
declare void @ascendsim_copy(ptr, ptr, i64, i1)
declare void @ascendsim_fill(ptr, i8, i64, i1)
"""


@dataclass
class Summary:
    """What Python needs to know of one compiled file.

    The library exports `ascendsim_unit_N`: its own extent and that of its __BLOCK_LOCAL__ data,
    then the address of each of `exports`. `facts` holds, for each entry and kernel, the texts that
    it can reach and the symbols that other files have to define.
    """

    sites: list[tuple[Location, ...]] = field(default_factory=list)
    constructors: list[str] = field(default_factory=list)
    exports: list[str] = field(default_factory=list)
    facts: dict[str, list[str]] = field(default_factory=dict)
    undefined: list[str] = field(default_factory=list)
    defined: list[str] = field(default_factory=list)  # for other files


def instrument(text: str, unit: int, is_alone: bool) -> tuple[str, Summary]:
    """Unless the file `is_alone`, a kernel of another may call any of its functions."""
    module, summary = Module(text), Summary()
    marks = [each for each in module.annotations() if each[1].startswith("ascendsim ")]
    entries = [name for name in module.functions if _ENTRY.match(name)]
    shared = [
        name
        for name, body in module.functions.items()
        if not re.match(r"define (internal|private|linkonce)", body)
    ]
    on_device: set[str] = set()
    for root in [*entries, *(symbol for symbol, _ in marks)]:
        reached = module.reach([root], _BRIDGE.match)
        on_device |= reached
        texts = [x for symbol in reached if (x := module.string(symbol))]
        texts += [mark for symbol, mark in marks if symbol in reached]
        summary.facts[root] = sorted({*texts, *(reached & module.undefined)})
    if not is_alone and "ascendsim_call" in text and "@main" not in module.functions:
        on_device |= module.reach(shared, _BRIDGE.match)
    sites: dict[tuple[Location, ...], int] = {}

    uses = uses_in(module.functions, on_device, module.string)

    def rewrite(match: re.Match[str]) -> str:
        heading, name, body = match.groups()
        is_device = name in on_device
        if not (is_device or any(map(module.chain, set(_DEBUG.findall(body))))):
            return match[0]
        lines = _Function(module, sites, unit, uses.get(name)).instrumented(body.splitlines())
        return "\n".join([heading, *lines, "}"])

    text = _REDIRECTS.sub(
        lambda x: f"@ascendsim_{_REDIRECTED[x[1]]}(", FUNCTION.sub(rewrite, module.text)
    )
    # Constructors are run by Python, where a fault in one can be caught.
    listed = re.findall(rf"i32 (\d+), ptr ({SYMBOL})", module.globals.get("@llvm.global_ctors", ""))
    summary.constructors = [name for _, name in sorted(listed, key=lambda each: int(each[0]))]
    text = re.sub(r"^@llvm\.global_ctors = .*$", "", text, flags=re.M)
    # The linker must keep every file's initialiser of an inline variable. Only the first one acts.
    text = re.sub(
        r"^(define internal .* @__cxx_global_var_init.*) comdat\(.*?\)", r"\1", text, flags=re.M
    )
    main = [
        name for name in module.functions if name == "@main" or name.startswith("@ascendsim_host_")
    ]
    summary.exports = [*summary.constructors, *main, *entries]
    summary.sites, summary.undefined = list(sites), sorted(module.undefined)
    summary.defined = [*shared, *sorted(module.globals.keys() - module.undefined)]
    table = ", ".join(f"ptr {name}" for name in (*(f"@{x}" for x in _RANGES), *summary.exports))
    ranges = "".join(f"@{name} = extern_weak hidden global i8\n" for name in _RANGES)
    size = len(_RANGES) + len(summary.exports)
    return (
        f"{text}{_HOOKS}{ranges}@ascendsim_unit_{unit} = constant [{size} x ptr] [{table}]\n",
        summary,
    )


class _Function:
    """Its frame, in a list from callee to caller, holds the number of the line that it is on."""

    def __init__(
        self,
        module: Module,
        sites: dict[tuple[Location, ...], int],
        unit: int,
        uses: dict[str, Use] | None,
    ):
        """Only a function that runs on the device has `uses`."""
        self._module, self._sites, self._unit, self._is_device = (
            module,
            sites,
            unit,
            uses is not None,
        )
        self._uses = uses or {}
        self._names = (f"%ascendsim.{number}" for number in count())
        self._own: set[str] = set()  # pointers that are known not to be the device's
        self._in_memory: set[str] = set()  # those of them that no register could stand for
        self._labels: set[str] = set()
        self._ways_in: dict[str, str] = {}  # a branch to each label
        self._site: int | None = None
        self._operations = 0
        self._lines = [
            "  %ascendsim.frame = alloca [2 x i64]",
            "  %ascendsim.site = getelementptr i64, ptr %ascendsim.frame, i64 1",
            f"  %ascendsim.caller = load ptr, {_TOP}",
            "  store volatile ptr %ascendsim.caller, ptr %ascendsim.frame",
            "  store volatile i64 0, ptr %ascendsim.site",
            f"  store volatile ptr %ascendsim.frame, {_TOP}",
        ]

    def instrumented(self, lines: list[str]) -> list[str]:
        self._ways_in = {x: line for line in lines if "!dbg" in line for x in _LABELS.findall(line)}
        for line in lines:
            if found := _INSTRUCTION.match(line):
                self._instruction(line, *found.groups())
                continue
            if line[:1] not in ("", " "):
                self._labels.add(line.partition(":")[0])
                self._site = None
            self._lines.append(line)
        return self._lines

    def _instruction(self, line: str, result: str, opcode: str) -> None:
        is_call = opcode in ("call", "invoke") and " asm " not in line
        if is_call and "@llvm." in line and "@llvm.trap" not in line and not _MEMORY.search(line):
            self._operations += bool(_ARITHMETIC_INTRINSIC.search(line))
            if "@llvm.threadlocal" in line:
                self._own.add(result)
            is_call = False
        self._operations += bool(_ARITHMETIC.fullmatch(opcode))
        after = None
        if opcode == "alloca":
            self._own.add(result)
        elif opcode == "getelementptr":
            if (base := _OFFSET.search(line)) and (base[1] in self._own or base[1][0] == "@"):
                self._own.add(result)
                if base[1] in self._in_memory or "%" in line[base.end() :]:
                    self._in_memory.add(result)
        elif opcode in ("load", "store"):
            line, after = self._access(line, opcode)
        elif is_call:
            line = self._call(line)
        elif opcode == "fdiv" and self._is_device:
            self._emit("call void @ascendsim_float_division()")
        elif division := _DIVISION.match(line):
            line = self._division(line, *division.groups())
        if opcode in _TERMINATORS:
            self._leave_block(line, opcode)
        self._lines.append(line)
        if after:
            self._emit(after)

    def _access(self, line: str, opcode: str) -> tuple[str, str | None]:
        found = (_LOAD if opcode == "load" else _STORE).search(line)
        if found is None or found[2] in self._own:
            if self._is_device and (found[2] in self._in_memory if found else " @" in line):
                self._emit("call void @ascendsim_stack_access()")
            return line, None
        self._note_line(line)
        if not self._is_device:
            return line, None
        line = self._through(opcode, line, found)
        return line, "call void @ascendsim_stored()" if opcode == "store" else None

    def _through(self, hook: str, line: str, found: re.Match[str]) -> str:
        """The line, with the pointer that the hook gives in place of the one that was found."""
        self._pay()
        name, size = (
            next(self._names),
            f"ptrtoint (ptr getelementptr ({found[1]}, ptr null, i32 1) to i64)",
        )
        self._emit(f"{name} = call ptr @ascendsim_{hook}(ptr {found[2]}, i64 {size})")
        return line[: found.start(2)] + name + line[found.end(2) :]

    def _call(self, line: str) -> str:
        self._note_line(line)
        self._emit(f"store volatile ptr %ascendsim.frame, {_TOP}")  # an exception may have left it
        if not self._is_device:
            return line
        self._pay()
        for found in reversed(list(_BY_VALUE.finditer(line))):
            if found[2] not in self._own:
                line = self._through("load", line, found)
        if _MEMORY.search(line) and not self._own.issuperset(
            re.findall(r"ptr [^,%@]*(%[\w.]+)", line)
        ):
            line = _MEMORY.sub(
                lambda x: "@ascendsim_fill" if x[1] == "set" else "@ascendsim_copy", line
            )
        return line

    def _division(self, line: str, before: str, kind: str, divisor: str, after: str) -> str:
        """The device does not trap on a division by zero, and real code counts on that."""
        self._note_line(line)
        is_zero, safe = next(self._names), next(self._names)
        self._emit(f"{is_zero} = icmp eq {kind} {divisor}, 0")
        self._emit(f"call void @ascendsim_divides(i1 zeroext {is_zero})")
        self._emit(f"{safe} = select i1 {is_zero}, {kind} 1, {kind} {divisor}")
        return before + safe + after

    def _leave_block(self, line: str, opcode: str) -> None:
        self._pay()
        if opcode in ("ret", "resume"):
            self._emit(f"store volatile ptr %ascendsim.caller, {_TOP}")
        elif opcode == "unreachable":
            self._note_line(line)
            self._emit("call void @ascendsim_unreachable()")
        targets = _LABELS.findall(line.partition(" unwind ")[0])
        if not self._labels.isdisjoint(targets):
            # The branch of an empty loop has no line, but the branch into that loop has.
            self._note_line(line if "!dbg" in line else self._ways_in.get(targets[0], ""))
            self._emit("call void @ascendsim_turn()")

    def _note_line(self, line: str) -> None:
        node = _DEBUG.search(line)
        if chain := node and self._module.chain(node[1]):
            site = self._unit << 32 | self._sites.setdefault(chain, len(self._sites)) + 1
            site |= self._uses.get(line.split(maxsplit=1)[0], Use.MAY_STEER) << SHIFT
            if site != self._site:
                self._site = site
                self._emit(f"store volatile i64 {site}, ptr %ascendsim.site")

    def _pay(self) -> None:
        if self._operations and self._is_device:
            self._emit(f"call void @ascendsim_count(i32 {self._operations})")
        self._operations = 0

    def _emit(self, instruction: str) -> None:
        self._lines.append(f"  {instruction}")
