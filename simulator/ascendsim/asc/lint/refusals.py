"""The syntax that pyasc 1.1.1 refuses wherever it compiles it, and the calls that it gets wrong."""

import ast

BUILTINS = frozenset({
    "dict", "float", "int", "isinstance", "issubclass", "len", "list", "range", "repr", "str",
    "tuple", "type",
})  # fmt: skip
_UNROLL = "Loop with asc.static_range"
_OUTSIDE = "Do that outside the kernel"
_SUBROUTINE = "Write an @asc.jit function at the top level"
_SYNTAX: dict[type[ast.AST], tuple[str, str]] = {
    ast.Break: ("break", "Shorten the range, or put the body under an if"),
    ast.Continue: ("continue", "Put the rest of the body under an if"),
    ast.FunctionDef: ("a nested function", _SUBROUTINE),
    ast.Lambda: ("lambda", _SUBROUTINE),
    ast.ListComp: ("a comprehension", _UNROLL),
    ast.SetComp: ("a comprehension", _UNROLL),
    ast.DictComp: ("a comprehension", _UNROLL),
    ast.GeneratorExp: ("a generator expression", _UNROLL),
    ast.Dict: ("a dict display", "Call dict()"),
    ast.Set: ("a set", "Use a tuple"),
    ast.Starred: ("unpacking with *", "Name each item"),
    ast.NamedExpr: (":=", "Assign in a statement"),
    ast.Match: ("match", "Use if and elif"),
    ast.Raise: ("raise", "Use asc.static_assert or asc.trap"),
    ast.Try: ("try", _OUTSIDE),
    ast.ClassDef: ("a class definition", _OUTSIDE),
    ast.Import: ("import", _OUTSIDE),
    ast.ImportFrom: ("import", _OUTSIDE),
    ast.Global: ("global", _OUTSIDE),
    ast.Nonlocal: ("nonlocal", _OUTSIDE),
    ast.Delete: ("del", "Leave it out"),
}
_GIVE_NORM = (
    "get_mdl_config", "get_special_mdl_config", "get_basic_config", "get_ib_share_norm_config"
)  # fmt: skip


def refusal_of(node: ast.AST) -> str | None:
    match node:
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            what, cure = "else after a loop", "Put that code after the loop"
        case ast.Compare(ops=[_, _, *_]):
            what, cure = "a chained comparison", "Write a < b and b < c"
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            what, cure = "a test with in", "Compare with each item"
        case ast.BoolOp(values=[_, _, _, *_]):
            what, cure = "and or or with more than two operands", "Group them with parentheses"
        case ast.Assign(targets=[_, _, *_]):
            what, cure = "a chained assignment", "Assign one name at a time"
        case ast.AugAssign(target=ast.Attribute()):
            what, cure = "an augmented assignment to a field", "Write x.a = x.a + b"
        case _ if type(node) in _SYNTAX:
            what, cure = _SYNTAX[type(node)]
        case _:
            return None
    return f"pyasc refuses {what}. {cure}"


def defect_in(node: ast.expr) -> str | None:
    match node:
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name), args, keywords):
            if name in _GIVE_NORM:
                return (
                    f"in pyasc 1.1.1, {name} never selects its template, so a device would run "
                    "Norm. Build the MatmulConfig yourself: MDL is do_norm=False, "
                    "do_multi_data_load=True"
                )
            if name == "get_mm_config" and (args or keywords):
                return (
                    "in pyasc 1.1.1, get_mm_config ignores its arguments, so a device would run "
                    "the default configuration. Build the MatmulConfig yourself, or use a later "
                    "pyasc"
                )
    return None


def lost_result(value: ast.expr) -> str | None:
    """For a value that is assigned to a name."""
    match value:
        case ast.Call(ast.Attribute(attr="get_tensor_c" | "get_batch_tensor_c" as name)):
            return f"in pyasc 1.1.1, {name} returns nothing. Pass the tensor that is to receive C"
    return None
