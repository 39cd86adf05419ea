"""Recompiles a kernel with the few constructs that mean something else in pyasc.

    with mm.iterate() as i:    a loop over base blocks
    range(...)                 a run-time loop
    a and b, a or b            on run-time values, both sides are evaluated and give one bit
    while ...:                 each turn counts toward the instruction limit
    while t.get_value(i) ...:  the load polls GM, on purpose, for a store of another core

Tests, and names that are assigned more than once, also tell the launch whether their
values are constants.

File and line numbers are kept, so tracebacks and debuggers show the user's own source.
"""

import ast
from collections import Counter
from collections.abc import Callable
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core import loops
from ascendsim.asc.language.core.scalar import Scalar, run_time
from ascendsim.asc.lint.portability import Place, place_of
from ascendsim.asc.runtime.syntax import definition_of, names_in
from ascendsim.core.core import running_core
from ascendsim.numerics.dtypes import BIT


def _both(left: Any, right: Callable[[], Any]) -> Any:
    return left.logical_and(right()) if isinstance(left, Scalar) else _as_bit(left and right())


def _either(left: Any, right: Callable[[], Any]) -> Any:
    return left.logical_or(right()) if isinstance(left, Scalar) else _as_bit(left or right())


def _as_bit(value: Any) -> Any:
    return run_time(value, BIT) if isinstance(value, Scalar) else value


def _poll(test: Callable[[], Any]) -> Any:
    with current_core().polling():
        return test()


def _note(function: FunctionType, place: Place, is_test: bool, value: Any) -> Any:
    if (core := running_core()) is not None and (facts := core.launch.facts) is not None:
        fact = bool(value) if is_test and not isinstance(value, Scalar) else type(value)
        facts.add((function, place, fact))
    return value


_LOADS = ("get_value", "GetValue")
_HELPERS: dict[str, Any] = {
    "_asc_poll": _poll,
    "_asc_and": _both,
    "_asc_or": _either,
    "_asc_enter_loop": loops.enter,
    "_asc_loop_step": loops.turn,
    "_asc_range": loops.range,
}


class _Rewriter(ast.NodeTransformer):
    def __init__(self, range_is_builtin: bool, reassigned: set[str]):
        self._range_is_builtin = range_is_builtin
        self._reassigned = reassigned

    def visit_If(self, node: ast.If | ast.Assert) -> ast.AST:
        place = place_of(node.test)
        self.generic_visit(node)
        node.test = ast.copy_location(_noted(place, True, node.test), node.test)
        return node

    visit_Assert = visit_If  # noqa: N815

    def visit_Assign(self, node: ast.Assign | ast.AugAssign | ast.AnnAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = [x for each in targets for x in getattr(each, "elts", [each]) if node.value]
        notes = [
            ast.Expr(_noted(place_of(name), False, ast.Name(name.id, ast.Load())))
            for name in names
            if isinstance(name, ast.Name) and name.id in self._reassigned
        ]
        return [node, *(ast.copy_location(note, node) for note in notes)]

    visit_AugAssign = visit_AnnAssign = visit_Assign  # noqa: N815

    def visit_With(self, node: ast.With) -> ast.AST:
        self.generic_visit(node)
        match node.items:
            case [ast.withitem(ast.Call(ast.Attribute(attr="iterate")) as call, name)]:
                target = name or ast.Name("_asc_block", ast.Store())
                return ast.copy_location(ast.For(target, call, node.body, []), node)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        match node.iter:
            case ast.Call(ast.Name("range") as name) if self._range_is_builtin:
                name.id = "_asc_range"
            case _:
                turn = ast.Expr(_noted(place_of(node.iter), True, ast.Constant(True)))
                node.body.insert(0, ast.copy_location(turn, node.iter))
        return node

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        self.generic_visit(node)
        if any(getattr(inner, "attr", "") in _LOADS for inner in ast.walk(node.test)):
            test = _call("_asc_poll", ast.Lambda(_parameters([]), node.test))
            node.test = node.test if _binds(node.test) else ast.copy_location(test, node.test)
        enter, turn = (
            ast.copy_location(ast.Expr(_call(name, ast.Constant(node.lineno))), node.test)
            for name in ("_asc_enter_loop", "_asc_loop_step")
        )
        node.body.insert(0, turn)
        return [enter, node]

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        if _binds(node):
            return node
        helper = "_asc_and" if isinstance(node.op, ast.And) else "_asc_or"
        result = node.values[0]
        for value in node.values[1:]:
            result = _call(helper, result, ast.Lambda(_parameters([]), value))
        return ast.copy_location(result, node)


def _binds(node: ast.expr) -> bool:
    """Such an expression cannot go into a lambda, which would keep the name to itself."""
    return any(names_in(node, ast.Store))


def _call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(args), [])


def _noted(place: Place, is_test: bool, value: ast.expr) -> ast.Call:
    where = ast.Tuple([ast.Constant(part) for part in place], ast.Load())
    return _call("_asc_note", where, ast.Constant(is_test), value)


def _parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def rewritten(function: FunctionType) -> FunctionType:
    """The function as pyasc means it. Without source, as typed at a prompt, it runs as it is."""
    definition, code = definition_of(function), function.__code__
    if definition is None:
        return function
    own_names = {*function.__globals__, *code.co_varnames, *code.co_freevars}
    parameters = (each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg))
    bindings = Counter([*parameters, *names_in(definition, ast.Store)])
    reassigned = {name for name, count in bindings.items() if count > 1}
    _Rewriter("range" not in own_names, reassigned).visit(definition)
    definition.decorator_list = []
    # Compiled inside a function whose parameters are the helpers and the kernel's free variables,
    # it gets them all as closure cells, and the user's globals stay untouched.
    cells = {name: CellType(helper) for name, helper in _HELPERS.items()}
    cells["_asc_note"] = CellType(partial(_note, function))
    cells |= dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    module = ast.parse(f"def scope({', '.join(cells)}): pass")
    scope = module.body[0]
    assert isinstance(scope, ast.FunctionDef)
    own_name = [] if definition.name in cells else [ast.Global([definition.name])]
    scope.body = [*own_name, definition]
    compiled = compile(ast.fix_missing_locations(module), code.co_filename, "exec")
    new_code = _inner(_inner(compiled, "scope"), code.co_name)
    closure = tuple(cells[name] for name in new_code.co_freevars)
    result = FunctionType(new_code, function.__globals__, None, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def _inner(code: CodeType, name: str) -> CodeType:
    return next(x for x in code.co_consts if isinstance(x, CodeType) and x.co_name == name)
