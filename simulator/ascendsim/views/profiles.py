"""The list of chips, and one chip with the evidence for each of its numbers."""

import re
from collections import Counter
from collections.abc import Iterable

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ascendsim.soc import Profile
from ascendsim.soc.loader import cited_sources
from ascendsim.views.text import printable


def print_list(profiles: Iterable[Profile], console: Console) -> None:
    products: dict[str, list[Profile]] = {}
    for profile in profiles:
        products.setdefault(profile.soc.product, []).append(profile)
    for product, members in sorted(products.items()):
        timed = [each.soc.name for each in members if each.soc.validated]
        exceptions = f", except {', '.join(timed)}" if timed else ""
        evidence = "" if len(timed) == len(members) else f" (not validated{exceptions})"
        console.print(Text.assemble((product, "bold"), evidence))
        for profile in members:
            soc = profile.soc
            cores = (
                f"{soc.cores.cube} cube + " * bool(soc.cores.cube) + f"{soc.cores.vector} vector"
            )
            if soc.cores.coupled:
                cores = f"{soc.cores.cube} coupled"
            clock = f"{soc.clock_mhz:g} MHz" if soc.clock_mhz else "no clock"
            alias = profile.aliases[0] if profile.aliases else ""
            line = f"  {soc.name:<23} {cores:<19} {clock:>8}  {alias}"
            console.print(line.rstrip(), soft_wrap=True)
    console.print("\n`ascendsim socs NAME` shows a chip's numbers and where each comes from.")


def print_profile(profile: Profile, console: Console) -> None:
    soc = profile.soc
    console.print(Text(printable(f"{soc.title}, architecture {soc.arch}"), "bold"))
    if profile.aliases:
        console.print(f"Also called {', '.join(profile.aliases)}.")
    if soc.note:
        console.print(printable(soc.note))
    if not soc.validated:
        console.print("This profile is not validated against timings of the chip.")
    rows: list[tuple[str, str, str, str]] = [("Key", "Value", "Basis", "Source")]
    bases: Counter[str] = Counter()
    order = list(type(soc).model_fields)
    for key in sorted(profile.entries, key=lambda key: (order.index(key.split(".")[0]), key)):
        entry = profile.entries[key]
        if entry.basis is not None or (not isinstance(entry.value, str) and key != "validated"):
            basis = entry.basis or "assumed"
            bases[basis] += 1
            source = entry.source or entry.file.name
            rows.append((printable(key), str(entry.value).lower(), basis, printable(source)))
    console.print()
    for number, row in enumerate(rows):
        _print_row(*row, console, style="" if number else "bold")
    console.print()
    console.print(", ".join(f"{count} {basis}" for basis, count in bases.most_common()))
    cited = {word for x in profile.entries.values() for word in re.findall("[A-Z]+", x.source)}
    for name, document in cited_sources().items():
        if name in cited:
            console.print(Text(f"{name}: {document}", "dim"))


def _print_row(key: str, value: str, basis: str, source: str, console: Console, style: str) -> None:
    """A source that does not fit goes below its number, where it has the whole width."""
    line = f"{key:<48} {value:>6}  {basis:<10}"
    if len(line) + 2 + len(source) <= console.width:
        console.print(f"{line}  {source}", style=style, soft_wrap=True)
    else:
        console.print(line.rstrip(), style=style, soft_wrap=True)
        console.print(Padding(Text(source, "dim"), (0, 0, 0, 4), expand=False))
