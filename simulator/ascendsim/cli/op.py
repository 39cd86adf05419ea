"""`ascendsim op`."""

from pathlib import Path
from typing import Any

import click

from ascendsim.cli.cpp import Compilation, compiler_options
from ascendsim.cli.reporting import Reporter, report_options
from ascendsim.cli.run import SimulationOptions, simulation_options
from ascendsim.errors import KernelError


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="NAME=TYPE:SHAPE[:VALUES]",
    help="Such as x=float16:96x4096, axes=int32:2:0,1 or x=FILE.npy. Repeat a name for a list.",
)
@click.option("--attr", "attrs", multiple=True, metavar="NAME=VALUE", help="Such as limit=0.5.")
@click.option(
    "--output",
    "outputs",
    multiple=True,
    metavar="NAME=TYPE:SHAPE",
    help="An output that the project cannot infer.",
)
@click.option("--name", help="The operator, if the folder has several.")
@compiler_options
@simulation_options
@report_options
@click.pass_context
def op(
    ctx: click.Context,
    /,
    folder: Path,
    inputs: tuple[str, ...],
    attrs: tuple[str, ...],
    outputs: tuple[str, ...],
    name: str | None,
    defines: tuple[str, ...],
    include: tuple[Path, ...],
    auto_sync: str | None,
    **options: Any,
) -> None:
    """Run an operator project, a folder with op_host and op_kernel, from shapes alone."""
    from ascendsim.cpp.operator_project.module import load_operator
    from ascendsim.cpp.operator_project.specs import call_from_specs
    from ascendsim.session import Simulation

    chosen = SimulationOptions.take(options)
    reporter = Reporter(**options)
    operator = load_operator(
        folder,
        defines=Compilation(defines, include, auto_sync).macros,
        include=include,
        name=name,
        auto_sync=None if auto_sync is None else auto_sync == "on",
    )
    given = [*folder.glob("op_*/**/*.*"), *(Path(each.partition("=")[2]) for each in inputs)]
    settings = chosen.settings(reporter, given)
    runs = []
    for soc in reporter.each_soc:
        with Simulation(soc, settings) as simulation, reporter.guarding_stdout():
            try:
                call_from_specs(operator, inputs, attrs, outputs)
            except KernelError as error:
                if not simulation.launches:  # the build failed, or the host code did
                    simulation.record_refusal(operator.name, 0, error)
        runs.append(simulation.launches)
    ctx.exit(reporter.emit(runs, chosen.strict))
