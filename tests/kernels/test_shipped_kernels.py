"""Every script in kernels/ is clean under --strict, run as its docstring says."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascendsim.cli import main

ROOT = Path(__file__).parents[2]
SCRIPTS = sorted(
    path
    for path in (ROOT / "kernels").rglob("*")
    if path.suffix == ".asc" or (path.suffix == ".py" and "__main__" in path.read_text())
)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_the_script_has_no_findings(script, monkeypatch):
    monkeypatch.chdir(ROOT)
    commands = re.findall(r"ascendsim run (kernels/.*)", script.read_text())
    assert commands, 'its docstring needs a "Try it:" command'
    for command in commands:
        result = CliRunner().invoke(main, ["run", "--strict", *shlex.split(command)])
        assert result.exit_code == 0, result.output
