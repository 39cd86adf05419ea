"""Start-up is mostly imports, so a command imports only what it needs."""

import subprocess
import sys

import pytest

LIST_MODULES = """
import sys
from ascendsim.cli import main
try:
    main(sys.argv[1:])
finally:
    print(*sys.modules, file=sys.stderr)
"""
SCRIPT = """
import asc
@asc.jit
def kernel():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
kernel[1]()
"""
# A name with a leading dot is within ascendsim.
NO_LAUNCH = "simpy greenlet .api .core .asc"
NO_TOOLS = "scipy jinja2 diskcache distributed torch .tools .aclnn .views.html .cpp.module"
NO_RARE_CALLS = ".api.adv .isa.reg.program .api.debug.printing .api.vector.sorting .asc.lib.host"
NO_OTHER_COMMANDS = ".cli.run .cli.tune .cli.bench .cpp .host .operators.gemm .operators.attention"
ESTIMATE = f"{NO_TOOLS} {NO_RARE_CALLS} {NO_OTHER_COMMANDS} .api.cube.loads"


@pytest.mark.parametrize(
    ("command", "unneeded", "most"),
    [
        ("--help", f"numpy pydantic rich {NO_LAUNCH} {NO_TOOLS}", 35),
        ("socs", f".cli.run {NO_LAUNCH} {NO_TOOLS}", 35),
        ("estimate add --shape 64", f"{ESTIMATE} .operators.matmul .api.matmul.object", 285),
        (
            "estimate matmul --m 2048 --n 2048 --k 2048",
            f"{ESTIMATE} .operators.vector .api.vector.arithmetic .api.copy .explain",
            285,
        ),
        ("run script.py", f"{NO_TOOLS} {NO_RARE_CALLS} .operators .kernels .api.copy", 255),
    ],
)
def test_a_command_imports_only_what_it_needs(tmp_path, command, unneeded, most):
    (tmp_path / "script.py").write_text(SCRIPT)
    arguments = [sys.executable, "-c", LIST_MODULES, *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    modules = done.stderr.split()
    unneeded = ["ascendsim" * name.startswith(".") + name for name in unneeded.split()]
    assert [name for name in unneeded if name in modules] == []
    assert sum(name.startswith("ascendsim.") for name in modules) <= most
