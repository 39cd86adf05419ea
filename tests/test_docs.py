"""Every example in the README and the docs runs as it stands, and their links and names exist."""

import inspect
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascendsim.cli import main
from ascendsim.cpp.toolchain.declarations import Declarations
from docs import support_table

ROOT = Path(__file__).parents[1]
README, CHINESE = ROOT / "README.md", ROOT / "README.zh-CN.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    """A block whose first line is a comment `NAME.ext` is saved so, for later commands."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kernels").symlink_to(ROOT / "kernels")
    for number, (language, text) in enumerate(BLOCK.findall(read(page))):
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


def read(page):
    return page.read_text(encoding="utf-8")


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"(?s)```.*?```|`.*?`", "", read(page)))


def anchors(page):
    """As GitHub makes them: in lower case, without punctuation, and with hyphens for spaces."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", read(page)))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchors(target).count(anchor) == 1)


@pytest.mark.parametrize("page", [*PAGES, CHINESE], ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_to_one_heading(page):
    assert [link for link in links(page) if not resolves(link, page)] == []


@pytest.mark.parametrize("readme", [README, CHINESE], ids=lambda page: page.name)
def test_a_readme_links_to_every_page_and_to_the_other_readme(readme):
    assert {ROOT / link for link in links(readme)} >= {*PAGES, CHINESE} - {readme}


def test_the_chinese_readme_has_the_same_code_and_percentages():
    english, chinese = read(README), read(CHINESE)
    assert BLOCK.findall(chinese) == BLOCK.findall(english)
    inline = [set(re.findall(r"`(.*?)`", BLOCK.sub("", text))) for text in (english, chinese)]
    assert inline[0] <= inline[1]
    assert sorted(re.findall(r"[\d.]+%", chinese)) == sorted(re.findall(r"[\d.]+%", english))


def glossary_names(column):
    rows = [line.split("|")[1:-1] for line in read(ROOT / "docs" / "glossary.md").splitlines()]
    names = [name for row in rows if len(row) == 4 for name in re.findall(r"`(.*?)`", row[column])]
    assert names
    return names


def test_the_glossary_has_only_names_that_exist_in_cpp():
    declarations = Declarations()
    headers = (ROOT / "simulator" / "ascendsim" / "cpp" / "include").rglob("*.h")
    code = "\n".join([declarations.enums, declarations.calls, *map(read, headers)])
    words = set(re.findall(r"\w+", code))
    assert [name for name in glossary_names(2) if not words >= set(name.split("::"))] == []


def test_the_glossary_has_only_names_that_exist_in_pyasc():
    def exists(name):
        path, _, last = f"ascendsim.asc.{name}".rpartition(".")
        owner = pkgutil.resolve_name(path)
        return hasattr(owner, last) or last in inspect.signature(owner).parameters

    assert [name for name in glossary_names(3) if not exists(name)] == []


def test_the_support_table_is_what_the_code_says():
    """Making the page also looks up every name of pyasc."""
    assert (ROOT / "docs" / "support.md").read_text() == support_table.page()
