"""The keywords of the library operators, which are also their options and their table columns.

An operator's signature says which it takes, with their types and defaults. This table adds what
a signature cannot.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, get_args, get_type_hints


class Keyword(NamedTuple):
    """An operator that lacks the keyword still accepts a cell that holds its `neutral` value, or
    the same as the column `like`."""

    help: str
    columns: tuple[str, ...] = ()  # other headings for it
    neutral: object = None
    like: str | None = None


KEYWORDS = {
    "batch": Keyword("Matrices in the batch.", ("batch_size",), neutral=1),
    "m": Keyword("Rows of A and of the result."),
    "n": Keyword("Columns of B and of the result."),
    "k": Keyword("Columns of A, and rows of B."),
    "shape": Keyword("Shape of the first input, such as 4096x7168.", ("shape_a",)),
    "shape_b": Keyword("Shape of the second input, or of the one that is broadcast.", like="shape"),
    "dtype": Keyword("Type of the inputs.", ("in_dtype", "dtype_a", "data_type")),
    "dtype_b": Keyword("Type of the second input, if it differs.", like="dtype"),
    "out_dtype": Keyword("Type of the result.", ("output_dtype", "dtype_out"), like="dtype"),
    "trans_a": Keyword("A is stored K x M.", ("transpose_a",), neutral=False),
    "trans_b": Keyword("B is stored N x K.", ("transpose_b",), neutral=False),
    "bias": Keyword("Add a bias to each column.", ("has_bias",), neutral=False),
    "b_format": Keyword("ND; NZ, if B is fractal; NZ_all, if A and C are too.", neutral="nd"),
    "scale": Keyword("Dequantise per tensor, channel or channel+token.", neutral="none"),
    "broadcast": Keyword(
        "How the second input is broadcast: none, scalar or tensor.", neutral="none"
    ),
    "tiling": Keyword('Such as "base=128x256x64;step_ka=8;step_kb=4;template=mdl".'),
    "block_dim": Keyword("Blocks to launch.  [default: as many as help]", ("block_num",)),
    "activation": Keyword("relu, gelu, silu or sigmoid."),
    "causal": Keyword("A query attends only to the keys up to its own place.", neutral=False),
    "alpha": Keyword("Factor of A B.", neutral=1.0),
    "beta": Keyword("Factor of C."),
    "c_shape": Keyword("Shape of a C that is broadcast, such as 1x4096.  [default: M x N]"),
    "cube_math_type": Keyword(
        "0 keeps float32, 1 lets the chip lower it, 2 makes it float16, 3 HF32.", neutral=0
    ),
}


@dataclass(frozen=True)
class Parameter:
    """A keyword as one operator takes it. `kind` is bool, int, float or str."""

    name: str
    kind: type
    required: bool
    default: object

    @property
    def keyword(self) -> Keyword:
        return KEYWORDS.get(self.name, Keyword(""))


@cache
def parameters(operator: Callable[..., None]) -> dict[str, Parameter]:
    hints, found = get_type_hints(operator), {}
    for name, each in inspect.signature(operator).parameters.items():
        if each.kind is each.KEYWORD_ONLY:
            hint = hints.get(name, str)
            types = set(get_args(hint) or [hint]) - {type(None)}
            kind = next((kind for kind in (bool, int, float) if types == {kind}), str)
            required = each.default is each.empty
            found[name] = Parameter(name, kind, required, None if required else each.default)
    return found
