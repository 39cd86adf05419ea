"""Writes support.md from the code.

Run from the checkout:  python -m docs.support_table
"""

import functools
import inspect
import textwrap
import tomllib
from pathlib import Path

from ascendsim import asc
from ascendsim.soc import load_profile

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
    "Training": "atlas-training",
    "Kirin X90": "kirin-x90",
}
SOCS = [load_profile(name).soc for name in PRODUCTS.values()]
INTRODUCTION = """\
# Support by product

Every name of pyasc, and the products on which the simulator runs it. A star marks a function that
pyasc lacks. A call on another product, or with a type that the product lacks, is refused as
`unsupported`, and the message lists the types that would do.

`python -m docs.support_table` writes this page from the code.
"""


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
        and inspect.isfunction(function := getattr(module, name))
        and ".language." in function.__module__
    ]


def support(owner, name):
    archs = getattr(getattr(resolve(owner), name), "supported_on", None)
    needs_matmul = "matmul" in f"{owner}.{name}".lower()
    return [
        (archs is None or soc.arch in archs) and (soc.matmul is not None or not needs_matmul)
        for soc in SOCS
    ]


def section(owner):
    """Names with the same support share a row."""
    rows = {}
    for name in sorted(PYASC[owner] + additions(owner), key=str.lower):
        star = "" if name in PYASC[owner] else "\\*"
        rows.setdefault(tuple(support(owner, name)), []).append(f"`{name}`{star}")
    everywhere, nowhere = (rows.pop((flag,) * len(SOCS), []) for flag in (True, False))
    parts = [f"## {owner}"]
    if everywhere:
        parts.append(textwrap.fill(f"On every product: {', '.join(everywhere)}.", 100))
    if rows:
        table = [["Name", *PRODUCTS], ["---"] * (1 + len(PRODUCTS))]
        for flags, names in sorted(rows.items(), reverse=True):
            table.append([", ".join(names), *("yes" if flag else "-" for flag in flags)])
        parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in table))
    if nowhere:
        parts.append(textwrap.fill(f"Not modelled, and refused: {', '.join(nowhere)}.", 100))
    return "\n\n".join(parts) + "\n"


def page():
    return "\n".join([INTRODUCTION, *map(section, PYASC)])


if __name__ == "__main__":
    (FOLDER / "support.md").write_text(page())
