import sys

import pytest

from tests.tools.bench.support import KERNEL, bench, case, suite


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder, with `total.py` and a suite of it."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    # Python takes an edit within the same second, and of the same length, for none.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (folder / "total.py").write_text(KERNEL)
    suite(case())
    return folder


@pytest.fixture
def gated(project):
    """The same with its baseline."""
    bench("--update")
    return project
