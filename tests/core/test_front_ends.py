"""Below the front ends, nothing knows the kernel's language."""

import re
from pathlib import Path

import pytest

import ascendsim

PACKAGE = Path(ascendsim.__file__).parent
BELOW = ["views", "session.py", "explain", "api", "core", "report", "timing", "check", "isa"]
READS_PYTHON = re.compile(
    r"^import ast\b|\b(?:caller|last_user_line|user_traceback|_getframe)\(", re.M
)


@pytest.mark.parametrize("part", BELOW)
def test_no_lower_layer_parses_python_or_walks_its_frames(part):
    files = [PACKAGE / part] if part.endswith(".py") else sorted((PACKAGE / part).rglob("*.py"))
    assert files
    assert [file.name for file in files if READS_PYTHON.search(file.read_text("utf-8"))] == []
