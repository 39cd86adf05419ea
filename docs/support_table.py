"""Writes support.md from the support table.

Run from the checkout:  python -m docs.support_table
"""

import functools
import inspect
import textwrap
import tomllib
from pathlib import Path

from ascendsim import asc
from ascendsim.api.refusals import Unmodelled
from ascendsim.soc import load_profile, support

FOLDER = Path(__file__).parent
PYASC = {
    owner: text.split()
    for owner, text in tomllib.loads((FOLDER / "pyasc_names.toml").read_text()).items()
}
PRODUCTS = {
    "A2, A3": "atlas-a2",
    "950": "Ascend950PR",
    "310P": "atlas-inference",
    "310P Vector Core": "atlas-inference-vector-core",
    "310B": "atlas-200i-a2",
    "910": "atlas-training",
    "Kirin X90": "kirin-x90",
}
SOCS = [load_profile(name).soc for name in PRODUCTS.values()]
# Calls that choose among others when they run, and a row that stands for those.
SHARED_ROWS = {
    "softmax_grad_front": "softmax_grad",
    "reduce_repeat": "whole_reduce_sum",
    "reduce_data_block": "block_reduce_sum",
    "reduce_pair_elem": "pair_reduce_sum",
    "layernorm_rstd": "layernorm",
}
INTRODUCTION = """\
# Support by chip

This page lists every name of pyasc, and the chips on which the simulator runs it. A star marks a
function that pyasc itself does not have. The same call in C++ runs on the same chips. A call on any
other chip is refused as `unsupported`. So is a call with a type that the chip does not have, and
the message then lists the types that it has.

`python -m docs.support_table` writes this page from the simulator's own support table.
"""
UNMODELLED = """\
## Parts that are not modelled

A program that includes, calls or imports one of these stops with an `unsupported` error.
"""
PARTS = [part.value for part in Unmodelled]


def resolve(owner):
    return functools.reduce(getattr, owner.split(".")[1:], asc)


def additions(owner):
    """Functions that a module exports beyond pyasc's."""
    module = resolve(owner)
    public = [name for name in dir(module) if inspect.ismodule(module) and name[0] != "_"]
    return [
        name
        for name in public
        if name not in PYASC[owner]
        and callable(function := getattr(module, name))
        and not inspect.isclass(function)
        and ".language." in function.__module__
    ]


def rows_of(owner, name):
    """The rows of the table that a name needs. One without a row runs on every chip."""
    name = SHARED_ROWS.get(name, name)
    rows = {
        "asc": [name],
        "asc.adv": [f"adv.{name}", *[name] * ("matmul" in name)],
        "asc.adv.Matmul": [name],
    }.get(owner, [])
    rows += ["Matmul"] * ("matmul" in f"{owner}.{name}".lower())
    return [row for row in rows if row in support.rows()]


def products_with(owner, name):
    return tuple(all(support.has(soc, row) for row in rows_of(owner, name)) for soc in SOCS)


def section(owner):
    """Names with the same support share a row."""
    rows = {}
    for name in sorted(PYASC[owner] + additions(owner), key=str.lower):
        star = "" if name in PYASC[owner] else "\\*"
        rows.setdefault(products_with(owner, name), []).append(f"`{name}`{star}")
    everywhere, nowhere = (rows.pop((flag,) * len(SOCS), []) for flag in (True, False))
    parts = [f"## {owner}"]
    if everywhere:
        parts.append(textwrap.fill(f"On every chip: {', '.join(everywhere)}.", 100))
    if rows:
        table = [["Name", *PRODUCTS], ["---"] * (1 + len(PRODUCTS))]
        for flags, names in sorted(rows.items(), reverse=True):
            table.append([", ".join(names), *("yes" if flag else "-" for flag in flags)])
        parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in table))
    if nowhere:
        parts.append(textwrap.fill(f"Not modelled, and refused: {', '.join(nowhere)}.", 100))
    return "\n\n".join(parts) + "\n"


def unmodelled():
    rows = [f"| {title[0].upper()}{title[1:]} | {instead} |" for title, instead in PARTS]
    return "\n".join(
        [UNMODELLED, "| Part | What you can use instead |", "| --- | --- |", *rows, ""]
    )


def page():
    return "\n".join([INTRODUCTION, unmodelled(), *map(section, PYASC)])


if __name__ == "__main__":
    (FOLDER / "support.md").write_text(page())
