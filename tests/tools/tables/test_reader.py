"""Tables as people save them give the clean table, or a message with the row and the cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.errors import InputError
from ascendsim.tools.tables import read_in_parts, read_table, write_table

NAMES = {"op": (), "block_dim": ("blocks",), "time_us": (), "bias": (), "note": ()}
CLEAN = "op,block_dim,time_us,bias,note\nadd,4096,1234.5,1,加法\nmul,8,0.25,0,\n"
SEMICOLONS = CLEAN.replace(",", ";")


def read(folder, content):
    path = folder / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = read_table(path, NAMES, ["op"]).rows
    for row in rows:
        row.check()
    return [
        (x.text("op"), x.integer("block_dim"), x.number("time_us"), x.flag("bias"), x.text("note"))
        for x in rows
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(x) for x in ("utf-8-sig", "gbk", "utf-16", "utf-16-le")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip("\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "\N{FULLWIDTH COMMA}"),
        CLEAN.replace("\n", ",\n"),
        f"sep=;\n{SEMICOLONS}",
        SEMICOLONS.replace(".", ","),
        SEMICOLONS.replace("1234.5", "1.234,5").replace("0.25", "0,25").replace("4096", "4.096"),
        f'Timings, "op" by op\n\n{CLEAN}',
        f"# by hand\n{CLEAN}# the end\n",
        CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("mul", "\ufeffop,block_dim,time_us,bias,note\nmul"),
        CLEAN.replace("op,block_dim,time_us", "OP,Block Dim,Time [\N{MICRO SIGN}s]"),
        CLEAN.replace("block_dim", "Blocks"),
        f"```csv\n{CLEAN}Total,4104,1234.75,,\n```\n",
        CLEAN.replace("add", ",,(us),,\nadd").replace("0.25", "0.25 \N{MICRO SIGN}s"),
        CLEAN.replace("4096", '"4,096"').replace("1234.5", '"1,234.50"'),
        CLEAN.replace("4096", "4.096E+03").replace(",8,", ",8.0,"),
        CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",no,N/A"),
    ],
)
def test_each_form_gives_the_clean_table(folder, content):
    assert read(folder, content) == [
        ("add", 4096, 1234.5, True, "加法"),
        ("mul", 8, 0.25, False, ""),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("op,bias\n", "no rows"),
        ("kernel,bias\nadd,1\n", "the header in row 1 has no column 'op'"),
        (CLEAN.replace("note", "Block Dim"), "the column 'block_dim' twice"),
        (CLEAN.replace("加法", '"open'), "row 2: a quote opens here"),
        (CLEAN.replace("加法", "a,b"), "6 cells and the header 5"),
        (CLEAN[:-8], "ends in the middle of this row"),
        (CLEAN.replace("4096", "4.5"), "block_dim must be a whole number, not '4.5'"),
        (CLEAN.replace("4096", "4.096"), "block_dim must be a whole number, not '4.096'"),
        (CLEAN.replace("0.25", "inf"), "time_us must be a number, not 'inf'"),
        (CLEAN.replace(",1,", ",2,"), "bias must be 1 or 0"),
        ("op;time_us\nadd;1,234\n", "may mean 1.234 or 1234"),
        (b"PK\x03\x04rest", "save it as CSV"),
        (b"\x00\x01\x02\x03\x00", "not text"),
    ],
)
def test_what_is_unclear_is_refused(folder, content, expected):
    with pytest.raises(InputError, match=expected):
        read(folder, content)


def test_rows_keep_their_line_in_the_file(folder):
    (folder / "t.csv").write_text('title\n\nop,note\nadd,"two\nlines"\n\nmul,\n')
    assert [row.line for row in read_table(folder / "t.csv", NAMES, ["op"]).rows] == [4, 7]


@given(note=st.text("ab,;\"'\n=+-@1é", max_size=8))
def test_what_is_written_comes_back_and_no_formula_with_it(folder, note):
    write_table(folder / "t.csv", ["op", "note", "time_us"], [["add", note, -1.5]])
    [row] = read_table(folder / "t.csv", NAMES, ["op"]).rows
    assert row.cells[1] in (note, f"'{note}")
    assert not row.cells[1].startswith(("=a", "+a", "-a", "@a", "=1"))
    assert row.cells[2] == "-1.5"


def test_a_table_in_parts_has_every_row_on_its_line(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("title\nop,n\n" + "".join(f"add,{n}\n" for n in range(6)) + "add")
    parts = read_in_parts(path, {"op": (), "n": ()}, ["op"], rows_per_part=3)
    rows = [(row.line, row.text("n"), bool(row.damage)) for part in parts for row in part.rows]
    assert rows == [*((n + 3, str(n), False) for n in range(6)), (9, "", True)]
