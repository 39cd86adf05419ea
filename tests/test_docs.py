"""Every example in the README and the docs runs as it stands."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascendsim.cli import main
from docs import support_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    """A block whose first line is a comment `NAME.ext` is saved so, for later commands."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kernels").symlink_to(ROOT / "kernels")
    for number, (language, text) in enumerate(BLOCK.findall(page.read_text())):
        if name := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            (tmp_path / name[1]).write_text(text)
        elif language == "python":
            (tmp_path / f"example_{number}.py").write_text(text)
            runpy.run_path(f"example_{number}.py", run_name="__main__")
        for command in re.findall(r"^ascendsim (.*)", text, re.MULTILINE) * (language == "sh"):
            result = CliRunner().invoke(main, shlex.split(command, comments=True))
            assert result.exit_code == 0, f"ascendsim {command}\n{result.output}"
        for command in re.findall(r"^pytest .*", text, re.MULTILINE) * (language == "sh"):
            words = [sys.executable, "-m", *shlex.split(command)]
            done = subprocess.run(words, capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_support_table_is_what_the_code_says():
    """Making the page also looks up every name of pyasc."""
    assert (ROOT / "docs" / "support.md").read_text() == support_table.page()
