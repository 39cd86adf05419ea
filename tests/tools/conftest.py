import shutil
from pathlib import Path

import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def cpp_place(tmp_path_factory):
    """A build is known by its paths, so tests share builds by using one folder."""
    return tmp_path_factory.mktemp("cpp") / "with a space"


@pytest.fixture
def cpp_folder(cpp_place, monkeypatch):
    """The working folder, with a fresh copy of total.asc and its header."""
    shutil.rmtree(cpp_place, ignore_errors=True)
    shutil.copytree(Path(__file__).with_name("total"), cpp_place)
    monkeypatch.chdir(cpp_place)
    return cpp_place
