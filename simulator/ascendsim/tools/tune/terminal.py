"""A search for tilings in the terminal and as a table."""

import shlex
from collections.abc import Iterator, Sequence

from rich.console import Console

from ascendsim.tools.tune.results import Candidate, MatmulTuning, OwnKernel
from ascendsim.views.text import percent, printable, table

COLUMNS = (
    *("status", "time_us", "cycles", "speedup", "bound_by", "lower_bound_cycles"),
    *("cube_peak_share", "tiling"),
)
_FIELDS_IN_A_LINE = 4


def title(tuning: MatmulTuning) -> str:
    sizes = [tuning.arguments[x] for x in ("batch", "m", "n", "k") if x in tuning.arguments]
    dtype = tuning.arguments.get("dtype", "float16")
    return printable(f"{tuning.op} {'x'.join(map(str, sizes))} {dtype} on {tuning.soc}")


def time_of(candidate: Candidate | OwnKernel) -> str:
    if candidate.time_us is None:
        return f"{candidate.cycles:,} cycles"
    return f"{candidate.time_us:,.2f} us"


def outcome(tuning: MatmulTuning) -> str:
    best, default = tuning.best, tuning.default
    if best.cycles == default.cycles:
        return f"{time_of(best)}; nothing found beats the default"
    return f"{time_of(best)}, {best.speedup:.3f}x as fast as the default's {time_of(default)}"


def account(tuning: MatmulTuning) -> Iterator[str]:
    """What became of the space, a sentence at a time."""
    reasons = [x.reason for x in tuning.skipped]
    pruned, late = reasons.count("pruned"), reasons.count("out of time")
    failed = [x for x in reasons if x not in ("pruned", "out of time")]
    cached = f" ({tuning.cached:,} from the cache)" if tuning.cached else ""
    yield (
        f"Of {tuning.legal:,} legal tilings, {len(tuning.candidates):,} were simulated{cached} in "
        f"{tuning.seconds:.1f} s, and the lower bound ruled out {pruned:,}."
    )
    if not tuning.complete:
        room = 1 - tuning.lower_bound_cycles / tuning.best.cycles
        yield (
            f"The time budget ran out with {late:,} left, none of which can save more than "
            f"{room:.1%}. Run it again to continue from the cache, or raise --budget."
        )
    if failed:
        yield f"{len(failed):,} failed when they ran, the first with {printable(failed[0])}."
    if tuning.illegal:
        rules = ", ".join(f"{rule} {count:,}" for rule, count in tuning.illegal.items())
        yield f"{sum(tuning.illegal.values()):,} more are illegal: {rules}."


def in_own_kernel(tuning: MatmulTuning) -> Iterator[str]:
    """What the user can take away, a sentence at a time."""
    emitted, plain = tuning.emitted, tuning.plain
    yield (
        f"Without the library's start-up, the winner takes {time_of(emitted)}. Its time also "
        "depends on the kernel's code, which `--emit DIR` writes for a chip with a Matmul object."
    )
    if plain is None:
        yield "No tiling was found for a plain kernel, with a Matmul object and one item a block."
    else:
        yield (
            f"The best plain TCubeTiling that was found takes {time_of(plain)}, "
            f"{plain.cycles / emitted.cycles:.2f}x as long. It is for a kernel on the cube cores "
            "with the default MatmulConfig, in which each of `used_core_num` blocks computes one "
            "item, M first."
        )


def tcube_tiling(kernel: OwnKernel) -> str:
    fields = [f"{name}={value}," for name, value in kernel.tcube_tiling.items()]
    starts = range(0, len(fields), _FIELDS_IN_A_LINE)
    lines = "".join(f"    {' '.join(fields[i : i + _FIELDS_IN_A_LINE])}\n" for i in starts)
    return f"tiling = asc.adv.TCubeTiling(\n{lines})"


def print_tunings(tunings: Sequence[MatmulTuning], console: Console, top: int) -> None:
    """Tilings are never wrapped, so that they can be copied."""
    for tuning in tunings:
        console.print(f"{title(tuning)}: {outcome(tuning)}", style="bold", soft_wrap=True)
        console.print(f"tiling {shlex.quote(tuning.best.tiling)}", soft_wrap=True)
        for sentence in (tuning.best.verdict, *account(tuning), *map(printable, tuning.notes)):
            console.print(sentence)
        console.print()
        if len(tunings) == 1:
            _print_ranking(tuning, console, top)
    if len(tunings) > 1:
        summary = table("Matmul", "Default", "Best", "Speed-up", "Bound by", "Plain", "Complete")
        for x in tunings:
            figures = time_of(x.default), time_of(x.best), f"{x.best.speedup:.3f}x"
            plain = f"{x.plain.cycles / x.emitted.cycles:.2f}x" if x.plain else "none"
            summary.add_row(
                title(x), *figures, x.best.bound_by, plain, "yes" if x.complete else "no"
            )
        console.print(summary)
        console.print("Plain is the time of the best plain TCubeTiling over that of the winner.")


def _print_ranking(tuning: MatmulTuning, console: Console, top: int) -> None:
    line = "{:<8}{:>16}{:>10}{:>10}{:>7}  {}".format
    console.print(line("Rank", "Time", "Speed-up", "Bound by", "Cube", "Tiling"), soft_wrap=True)
    for rank, each in enumerate(tuning.candidates, 1):
        if rank <= top or each is tuning.default:
            name = "default" if each is tuning.default else rank
            figures = time_of(each), f"{each.speedup:.3f}x", each.bound_by
            text = line(name, *figures, percent(each.cube_peak_share), shlex.quote(each.tiling))
            console.print(text, soft_wrap=True)
    console.print("\n" + " ".join(in_own_kernel(tuning)))
    if tuning.plain:
        console.print(f"\n{tcube_tiling(tuning.plain)}", soft_wrap=True)


def as_table(tunings: Sequence[MatmulTuning]) -> tuple[list[str], list[list[object]]]:
    """Every legal tiling, in a table that `estimate --cases` reads."""
    names = list(dict.fromkeys(key for x in tunings for key in x.arguments if key != "tiling"))
    rows: list[list[object]] = []
    for tuning in tunings:
        case = [tuning.op, tuning.soc, *map(tuning.arguments.get, names)]
        for each in tuning.candidates:
            status = "default" if each is tuning.default else "simulated"
            rows.append([*case, status, *(getattr(each, name) for name in COLUMNS[1:])])
        for other in tuning.skipped:
            rows.append([*case, other.reason, *(getattr(other, x, None) for x in COLUMNS[1:])])
    return ["op", "soc", *names, *COLUMNS], rows
