"""Recompiles a kernel with the few constructs that mean something else in pyasc.

    with mm.iterate() as i:    a loop over base blocks
    range(...)                 a run-time loop
    a and b, a or b            on run-time values, both sides are evaluated and give one bit
    while ...:                 each turn counts toward the instruction limit

File and line numbers are kept, so tracebacks and debuggers show the user's own source.
"""

import ast
import inspect
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from ascendsim.asc.language.core import loops
from ascendsim.asc.language.core.scalar import Scalar, run_time
from ascendsim.numerics.dtypes import BIT
from ascendsim.runtime.core import current_core


def _both(left: Any, right: Callable[[], Any]) -> Any:
    return left.logical_and(right()) if isinstance(left, Scalar) else _as_bit(left and right())


def _either(left: Any, right: Callable[[], Any]) -> Any:
    return left.logical_or(right()) if isinstance(left, Scalar) else _as_bit(left or right())


def _as_bit(value: Any) -> Any:
    return run_time(value, BIT) if isinstance(value, Scalar) else value


def _loop_step() -> None:
    current_core().loop_step()


_HELPERS: dict[str, Any] = {
    "_asc_and": _both,
    "_asc_or": _either,
    "_asc_loop_step": _loop_step,
    "_asc_range": loops.range,
}


class _Rewriter(ast.NodeTransformer):
    def __init__(self, range_is_builtin: bool):
        self._range_is_builtin = range_is_builtin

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
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.copy_location(ast.Expr(_call("_asc_loop_step")), node.test))
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        if any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node)):
            return node  # a lambda would keep the name to itself
        helper = "_asc_and" if isinstance(node.op, ast.And) else "_asc_or"
        result = node.values[0]
        for value in node.values[1:]:
            result = _call(helper, result, ast.Lambda(_parameters([]), value))
        return ast.copy_location(result, node)


def _call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(args), [])


def _parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    """The function's syntax tree at its true lines, or None if its source cannot be had."""
    try:
        lines, first = inspect.getsourcelines(function.__code__)
        # An indented definition parses inside a block. Dedenting would shift its columns.
        indented = lines[0][:1].isspace()
        tree = ast.parse("if True:\n" * indented + "".join(lines))
    except (OSError, SyntaxError):
        return None
    node = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    if not isinstance(node, ast.FunctionDef) or node.name != function.__code__.co_name:
        return None
    return ast.increment_lineno(node, first - 1 - indented)


def rewritten(function: FunctionType) -> FunctionType:
    """The function as pyasc means it. Without source, as typed at a prompt, it runs as it is."""
    definition, code = definition_of(function), function.__code__
    if definition is None:
        return function
    own_names = {*function.__globals__, *code.co_varnames, *code.co_freevars}
    _Rewriter("range" not in own_names).visit(definition)
    definition.decorator_list = []
    # Compiled inside a function whose parameters are the helpers and the kernel's free variables,
    # it gets them all as closure cells, and the user's globals stay untouched.
    cells = {name: CellType(helper) for name, helper in _HELPERS.items()}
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
