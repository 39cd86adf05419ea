"""The rewrite of launches finds them all, and touches nothing else."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.cpp.toolchain.rewrite import rewritten

NAMES = [
    b"add",
    b"::ops::add",
    b"add<half>",
    b"add<Tile<Shape<1, 2>>>",
    b"add<half, (N > 2), sizeof(T[3])>",
    b"ops<T>::template add<8>",
    b"add_##T",
    b"add_##8",
    b"(*table[i])",
    b"NAME(add, half)",
    b"add<\n    half,\r\n    8>",
]
GRIDS = [b"8", b"n >> 1, nullptr, stream", b"Max<Of<int>>(1, 2), 0, s", b"(f<a<b<c>>>(1))"]
BEFORE = [
    b"",
    b"return ",
    b"if (a < b) ",
    b"else ",
    b"#define RUN(T) \\\r\n ",
    b"x = 1'000; ",
    b"{",
]
UNTOUCHED = [
    b"// k<<<1>>>(x)\n",
    b"// continued \\\n k<<<1>>>(x)\n",
    b"/* k<<<1>>>(x)\r\n [host, aicore] f */",
    "// 启动 k<<<1>>>(x)\r\n".encode("gbk"),
    "/* 核函数 “表\\” */".encode("gbk"),
    b'puts("k<<<1>>>(x) \\" [aicore] f");',
    b'puts(R"x(k<<<1>>>(")y" )x");',
    b"char c = '\"', d = '\\'';",
    b"std::vector<std::pair<int, std::vector<int>>>(3);",
    b"friend S& operator<<<T>(S&, const V<T>&);",
    b"a[aicore] = b[host, aicore];",
    b"\xef\xbb\xbf",
]
noise = st.lists(st.sampled_from(UNTOUCHED), max_size=4).map(b"\n;".join)
gaps = st.sampled_from([b"", b" ", b"\r\n", b" \\\n", b"/* > */"])


@given(
    noise,
    st.sampled_from(BEFORE),
    st.sampled_from(NAMES),
    gaps,
    st.sampled_from(GRIDS),
    gaps,
    noise,
)
def test_a_launch_becomes_a_call(first, before, name, gap, grid, second_gap, last):
    def text(*launch):
        return b"".join([first, b"\n;", before, *launch, second_gap, b"(x, y);\n", last])

    expected = text(b" ASCENDSIM_LAUNCH(", name, gap, b")(", grid, b")")
    assert rewritten(text(name, gap, b"<<<", grid, b">>>")) == expected


@given(noise, st.booleans())
def test_what_only_looks_like_a_launch_stays(text, export):
    assert rewritten(text, export) == text


@given(
    st.lists(
        st.sampled_from(
            [
                *b"<<< >>> > < ( ) [ ] { } ; k :: ## \" ' /* */ // \\ \n aicore __global__".split(
                    b" "
                )
            ]
        )
    ),
    st.booleans(),
)
def test_any_text_keeps_its_lines(tokens, export):
    text = b"".join(tokens)
    assert rewritten(text, export).count(b"\n") == text.count(b"\n")


def test_the_place_of_a_function_is_dropped():
    assert rewritten(b"#define __aicore__ [aicore]\n#if A").split()[2] == b"#if"
    assert rewritten(b"inline [host, aicore] int f();").split() == [b"inline", b"int", b"f();"]


@pytest.mark.parametrize(
    ("source", "exports"),
    [
        (b"__global__ __mix__(1, 2) void k(GM_ADDR x, P<a, b> p) { {} }", [b"x p, k"]),
        (b'extern "C" __global__ void k_##T() {}', [b", k_##T"]),
        (b"__global__ void declared(int n);", []),
        (b"template <class T> __global__ void k(T x) {}", []),
        (b"#ifndef __global__\n#define __global__\n#endif\nvoid f() {}", []),
    ],
)
def test_kernels_that_are_not_templates_are_exported(source, exports):
    assert re.findall(rb"ASCENDSIM_EXPORT\((.*?)\)", rewritten(source, export=True)) == exports


@pytest.mark.parametrize(
    ("loop", "is_software"),
    [
        ("for (uint16_t i = 0; i < n; ++i) {}", False),
        ("for (uint16_t i = static_cast<uint16_t>(0); i < n; i++) {}", False),
        ("\n#pragma unroll\nfor (int i = 0; i < 4; ++i) {}", False),
        ("for (uint16_t i = 1; i < n; ++i) {}", True),
        ("for (uint32_t i = 0; i < n; ++i) {}", True),
        ("for (; i < n; i += 64) f();", True),
    ],
)
def test_only_software_loops_inside_vector_functions_have_their_turns_marked(loop, is_software):
    inside = rewritten(f"__simd_vf__ void f() {{ {loop} }}".encode())
    assert (b"; ASCENDSIM_TURN(( i < n));" in inside) == is_software
    assert b"TURN" not in rewritten(f"void g() {{ {loop} __VEC_SCOPE__ {{}} }}".encode())
