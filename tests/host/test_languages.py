"""Scripts in the other Python languages for Ascend kernels are refused by name."""

import pytest

import ascendsim
from ascendsim.host.script import run_script


def outcome(folder, text):
    (folder / "kernel.py").write_text(text)
    return run_script(folder / "kernel.py", [], ascendsim.simulate("atlas-a2"))


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("import asc2", "asc2"),
        ("import os, triton.language as tl", "Triton"),
        ("from tilelang import language", "TileLang"),
        ("if True: import asc2", "asc2"),
    ],
)
def test_the_import_is_refused_on_its_line(tmp_path, statement, name):
    finding = outcome(tmp_path, f"import sys\n{statement}\n").finding
    assert (finding.kind, finding.locations[0].line) == ("unsupported", 2)
    assert name in finding.message
    assert "pyasc" in finding.message


def test_an_optional_import_is_left_alone(tmp_path):
    assert outcome(tmp_path, "try:\n    import asc2\nexcept ImportError:\n    pass\n") is None


def test_another_missing_module_is_the_scripts_own_error(tmp_path):
    assert isinstance(outcome(tmp_path, "import no_such_module"), ModuleNotFoundError)
