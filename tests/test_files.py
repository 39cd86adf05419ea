"""Text comes out as it was typed, in each of the documented encodings."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.files import cache_folder, read_text, write_text

TABLE = "name;op;shape\n{};add;64\n"
CHINESE = ["加法", "矩阵乘", "是", "第一层 注意力"]
WESTERN = ["Größe für", "Couche cachée", "Übung", "naïve"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("gbk", name) for name in CHINESE),
        *(("cp1252", name) for name in WESTERN),
        *((x, name) for x in ("utf-8-sig", "utf-16", "utf-16-le") for name in ("加法", "Größe")),
        ("utf-8", "Time [\N{GREEK SMALL LETTER MU}s]"),
    ],
)
def test_names_come_out_as_typed(tmp_path, encoding, name):
    (tmp_path / "t.csv").write_bytes(TABLE.format(name).replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "t.csv") == TABLE.format(name)


@given(name=st.text(st.characters(exclude_categories=["C", "Zl", "Zp"]), max_size=6))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, name):
    (tmp_path / "t.csv").write_bytes(TABLE.format(name).encode())
    assert read_text(tmp_path / "t.csv") == TABLE.format(name)


def test_the_cache_folder_can_be_chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCENDSIM_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.delenv("ASCENDSIM_CACHE")
    assert "ascendsim" in cache_folder().parts


def test_an_estimate_loads_no_library_that_it_has_no_use_for():
    code = (
        "import sys, ascendsim; ascendsim.estimate('add', shape=64); "
        "print(*{'charset_normalizer', 'diskcache', 'jinja2', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "private.json"
    path.touch(0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_file_of_several_pieces_is_read_whole(tmp_path, monkeypatch, encoding, end):
    monkeypatch.setattr("ascendsim.files._PIECE_BYTES", 333)
    text = "".join(f"第{row}层 上采样;add;64\n" for row in range(100))
    (tmp_path / "t.csv").write_bytes(text.replace("\n", end).encode(encoding))
    assert read_text(tmp_path / "t.csv") == text
