"""Reads a kernel as pyasc's compiler would, and finds what it refuses or compiles differently.

pyasc walks the syntax tree once. It takes one side of a compile-time `if` and both sides of a
run-time one, so a mistake in a branch that never ran still counts, and one in a branch that a
constant rules out does not. Which is which comes from `Facts`, noted while the kernel ran here.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FunctionType, NoneType
from typing import Literal, TypeAlias

from ascendsim.asc.language.core import loops
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.asc.lint.refusals import BUILTINS, defect_in, lost_result, refusal_of
from ascendsim.asc.runtime.syntax import names_in, visible_names

Place: TypeAlias = tuple[int, int] | str  # line and column of a test or a name; or a parameter
# The outcomes of each compile-time test, or else the types that were seen in a place.
Facts: TypeAlias = frozenset[tuple[Place, type | bool]]
_CONSTANTS = (int, float, bool)
_Region: TypeAlias = Literal["branch", "loop", "iterate block"]


def place_of(node: ast.expr) -> Place:
    return node.lineno, node.col_offset


@dataclass(eq=False)
class _Binding:
    """`kind` is Scalar, a constant's type, `list` (for a tuple too), `object` for the rest, or None
    if it is not known."""

    kind: type | None
    line: int
    reads: int = 0


def review(
    definition: ast.FunctionDef, function: FunctionType, constants: frozenset[str], facts: Facts
) -> list[tuple[int, str]]:
    """The line and the message of each warning."""
    reader = _Reader(function, facts)
    for name in function.__code__.co_varnames[: _parameter_count(function)]:
        scope = reader.constants if name in constants else reader.names
        scope[name] = _Binding(reader.seen(name), definition.lineno)
    reader.block(definition.body)
    return list(dict.fromkeys(reader.warnings))


def _parameter_count(function: FunctionType) -> int:
    return function.__code__.co_argcount + function.__code__.co_kwonlyargcount


class _Reader:
    def __init__(self, function: FunctionType, facts: Facts):
        self.warnings: list[tuple[int, str]] = []
        self.names: dict[str, _Binding] = {}
        self.constants: dict[str, _Binding] = {}  # pyasc keeps these with the globals
        self._function = function
        self._facts: defaultdict[Place, set[type | bool]] = defaultdict(set)
        for place, fact in facts:
            self._facts[place].add(fact)
        self._regions: list[_Region] = []
        self._ended: dict[str, tuple[int, _Region]] = {}  # names that went with their region

    def seen(self, place: Place) -> type | None:
        kinds = {_kind(fact) for fact in self._facts[place] if isinstance(fact, type)}
        return kinds.pop() if len(kinds) == 1 else None

    def block(self, statements: Sequence[ast.stmt]) -> bool:
        """True if it is sure to return, so that nothing after it is compiled."""
        return any(map(self._statement, statements))

    def _warn(self, node: ast.stmt | ast.expr, message: str) -> None:
        self.warnings.append((node.lineno, message))

    def _statement(self, node: ast.stmt) -> bool:
        if refusal := refusal_of(node):
            self._warn(node, refusal)
        match node:
            case ast.If():
                return self._if(node)
            case ast.For():
                self._for(node)
            case ast.While():
                self._while(node)
            case ast.With(items, body):
                for item in items:
                    self._expression(item.context_expr)
                with self._region("iterate block"):
                    for target in filter(None, (item.optional_vars for item in items)):
                        self._assign(target, None)
                    self.block(body)
            case ast.Return(value):
                self._expression(value)
                if not set(self._regions) - {"iterate block"}:
                    return True
                self._warn(
                    node,
                    "pyasc refuses return inside a run-time branch or loop. Put the rest of the "
                    "function under the opposite condition",
                )
            case ast.Assert(test):
                if self._is_run_time(test):
                    self._warn(
                        node,
                        "pyasc checks an assert as it compiles, and refuses one on a run-time "
                        "value. Call asc.trap() under an if",
                    )
            case ast.Assign(value=value) | ast.AnnAssign(value=value) if value:
                kind = self._expression(value)
                if message := lost_result(value):
                    self._warn(node, message)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._assign(target, kind)
            case ast.AugAssign(target, _, value):
                self._assign(target, _combined([self._expression(x) for x in (target, value)]))
            case ast.Expr(value):
                self._expression(value)
            case _:
                self._bind_unknown(node)
        return False

    def _if(self, node: ast.If) -> bool:
        if self._is_run_time(node.test):
            before, after = self.names, dict(self.names)
            for side in (node.body, node.orelse):
                self.names = dict(before)
                with self._region("branch"):
                    self.block(side)
                after |= {name: new for name, new in self.names.items() if new is not before[name]}
            self.names = after
            return False
        outcomes = self._facts[place_of(node.test)]
        if not outcomes:
            self._bind_unknown(node)
        sides = [node.body if outcome else node.orelse for outcome in sorted(map(bool, outcomes))]
        return {self.block(side) for side in sides} == {True}

    def _for(self, node: ast.For) -> None:
        self._expression(node.iter)
        over = self._resolve(node.iter.func) if isinstance(node.iter, ast.Call) else None
        if over is builtins.range or over is loops.range:
            with self._region("loop"):
                self._assign(node.target, Scalar)
                self.block(node.body)
            return
        if over is not loops.static_range:
            self._warn(node, "pyasc loops over range and asc.static_range only. Index the items")
        if self._facts[place_of(node.iter)]:  # it had a turn
            self._assign(node.target, int if over is loops.static_range else None)
            self.block(node.body)
        else:
            self._bind_unknown(node)

    def _while(self, node: ast.While) -> None:
        self._expression(node.test)
        changed = {name for statement in node.body for name in names_in(statement, ast.Store)}
        for name in sorted(changed.intersection(names_in(node.test, ast.Load)))[:1]:
            self._warn(
                node,
                f"pyasc 1.1.1 tests this condition with the value that {name} had before the "
                "loop, so on a device the loop never ends. Use for with range",
            )
        with self._region("loop"):
            self.block(node.body)

    @contextmanager
    def _region(self, region: _Region) -> Iterator[None]:
        """A run-time branch or loop. New names end with it, and old ones keep their type."""
        before = self.names
        reads = {name: binding.reads for name, binding in before.items()}
        self.names = dict(before)
        self._regions.append(region)
        yield
        self._regions.pop()
        for name, new in list(self.names.items()):
            old = before.get(name)
            if old is None or (region == "iterate block" and new is not old):
                del self.names[name]
                self._ended[name] = new.line, region
            elif new is not old:
                kind = Scalar if new.kind in _CONSTANTS else new.kind
                self.names[name] = _Binding(kind, new.line)
            if old is not None and new is not old:
                carried = region != "branch" and old.reads > reads[name]
                if message := _reassignment(name, old, new, region, carried):
                    self.warnings.append((new.line, message))

    def _assign(self, target: ast.expr, kind: type | None) -> None:
        match target:
            case ast.Name(name):
                seen = self.seen(place_of(target))
                # A constant that has been through a run-time branch is still a constant here.
                promoted = kind is Scalar and seen in _CONSTANTS
                self.names[name] = _Binding(kind if promoted else seen or kind, target.lineno)
            case ast.Tuple(items) | ast.List(items):
                for item in items:
                    self._assign(item, None)
            case _:
                self._expression(target)
                self._bind_unknown(target)

    def _bind_unknown(self, node: ast.stmt | ast.expr) -> None:
        for name in names_in(node, ast.Store):
            self.names[name] = _Binding(None, node.lineno)

    def _is_run_time(self, test: ast.expr) -> bool:
        return self._expression(test) is Scalar or self.seen(place_of(test)) is Scalar

    def _expression(self, node: ast.expr | None) -> type | None:
        """Warn of what is wrong in it. Returns its kind, if that is plain from the source."""
        if node is None:
            return None
        if message := refusal_of(node) or defect_in(node):
            self._warn(node, message)
        match node:
            case ast.Constant(value):
                return _kind(type(value))
            case ast.Name():
                return self._lookup(node)
            case (
                ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp()
            ):
                return None
            case ast.NamedExpr():
                self._bind_unknown(node)
        parts = (x.value if isinstance(x, ast.keyword) else x for x in ast.iter_child_nodes(node))
        kinds = [self._expression(part) for part in parts if isinstance(part, ast.expr)]
        if Scalar in kinds[1:] and (message := self._needs_constant(node, kinds[0])):
            self._warn(node, message)
        match node:
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                return bool
            case ast.Compare() | ast.BoolOp():
                return Scalar if Scalar in kinds else None
            case ast.BinOp() | ast.UnaryOp():
                return _combined(kinds)
            case ast.List() | ast.Tuple():
                return list
            case ast.IfExp():
                return Scalar if _combined(kinds[1:]) or Scalar in kinds[1:] else None
        return None

    def _needs_constant(self, node: ast.expr, first: type | None) -> str:
        """For a run-time index or argument: what Python itself would work out as pyasc compiles."""
        match node:
            case ast.Subscript(value):
                is_global = first is None and not self.names.keys() & names_in(value, ast.Load)
                if first is list or (is_global and isinstance(self._resolve(value), list | tuple)):
                    return (
                        "pyasc refuses a run-time index into a list or tuple. Loop with "
                        "asc.static_range, offset one tensor, or keep numbers in an asc.array"
                    )
            case ast.Call(func):
                called = self._resolve(func)
                if called is int or called is float or getattr(called, "__module__", "") == "math":
                    return (
                        f"pyasc refuses {ast.unparse(func)} of a run-time value. Use its methods "
                        "cast and ceildiv"
                    )
        return ""

    def _lookup(self, node: ast.Name) -> type | None:
        name, code = node.id, self._function.__code__
        binding = self.names.get(name)
        if binding is None and name not in self._ended:
            binding = self.constants.get(name)
        if binding is not None:
            binding.reads += 1
            return binding.kind
        if name in self._ended:
            line, region = self._ended[name]
            self._warn(
                node,
                f"{name} is assigned in a run-time {region} (line {line}), and pyasc forgets that "
                "assignment outside it. Give it a run-time value beforehand, with "
                "asc.number for instance",
            )
        elif name in (*code.co_varnames, *code.co_cellvars):
            self._warn(
                node,
                f"pyasc compiles this line before {name} is assigned: it reads a loop once, and "
                "both sides of any `x if c else y`. Assign it beforehand",
            )
        elif name in self._function.__globals__:
            return None
        elif name in code.co_freevars:
            self._warn(
                node,
                f"pyasc does not see the closure variable {name}. Make it a global or a "
                "ConstExpr parameter",
            )
        elif hasattr(builtins, name) and name not in BUILTINS:
            cure = "Write a if a < b else b" if name in ("min", "max") else "Do without it"
            self._warn(node, f"pyasc lacks the built-in {name}. {cure}")
        return None

    def _resolve(self, node: ast.expr) -> object:
        """The global that a dotted name stands for."""
        if isinstance(node, ast.Attribute):
            return getattr(self._resolve(node.value), node.attr, None)
        if not isinstance(node, ast.Name):
            return None
        return (vars(builtins) | visible_names(self._function)).get(node.id)


def _kind(seen: type) -> type:
    if issubclass(seen, Scalar):
        return Scalar
    if issubclass(seen, list | tuple):
        return list
    return seen if seen in (*_CONSTANTS, NoneType) else object


def _combined(kinds: Sequence[type | None]) -> type | None:
    """The kind of arithmetic on these. An address plus a run-time value is an address."""
    if any(kind not in (*_CONSTANTS, Scalar) for kind in kinds):
        return None
    return Scalar if Scalar in kinds else float if float in kinds else int


def _reassignment(name: str, old: _Binding, new: _Binding, region: _Region, carried: bool) -> str:
    if region == "iterate block":
        cure = "Compute it from the block's count"
        return f"pyasc does not carry {name} from one base block to the next. {cure}" * carried
    cure = "Make both run-time values, with asc.number(0, asc.int32) for instance"
    if old.kind and new.kind and old.kind is not new.kind:
        return (
            f"pyasc refuses to change {name} from {_describe(old.kind)} (line {old.line}) to "
            f"{_describe(new.kind)} inside a run-time {region}. {cure}"
        )
    if carried and old.kind in _CONSTANTS and new.kind in _CONSTANTS:
        return (
            f"{name} is a constant (line {old.line}), so pyasc compiles every iteration of this "
            f"loop with its first value. {cure}"
        )
    return ""


def _describe(kind: type) -> str:
    special = {Scalar: "a run-time value", NoneType: "None", object: "an object"}
    return special.get(kind, f"a constant {kind.__name__}")
