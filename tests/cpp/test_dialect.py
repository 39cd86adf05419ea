"""Reports in C++'s own spelling, and the reading of C++ source. Nothing here is compiled."""

# ruff: noqa: E501 (a message stands on one line)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.cpp.dialect import CPP
from ascendsim.dialect import Statement
from ascendsim.source import Location

RESPELLED = {
    "bytes 0 to 255 of UB: add (V) reads what data_copy (MTE2, line 13) may still be writing. "
    "Put set_flag and wait_flag of MTE2_V between them": (
        "bytes 0 to 255 of UB: Add (V) reads what DataCopy (MTE2, line 13) may still be writing. "
        "Put SetFlag<HardEvent::MTE2_V> and WaitFlag<HardEvent::MTE2_V> between them"
    ),
    "put pipe_barrier(PIPE_V) between them": "put PipeBarrier<PIPE_V>() between them",
    "deque on an empty queue: an enque is missing": "DeQue on an empty queue: an EnQue is missing",
    "A free_tensor is missing. Deque first": "A FreeTensor is missing. DeQue first",
    "block_len = 3 counts bytes": "blockLen = 3 counts bytes",
    "this mmad needs a cube core. Give it kernel_type=KernelType.AIC_ONLY or KernelType.MIX_AIC_1_2": (
        "this Mmad needs a cube core. Give it KERNEL_TYPE_AIC_ONLY (__cube__) or "
        "KERNEL_TYPE_MIX_AIC_1_2 (__mix__(1, 2))"
    ),
    "cast writes UB at byte 4. Offset a float16 tensor": "Cast writes UB at byte 4. Offset a half tensor",
    "add on Atlas A2 takes int32; not uint8": "Add on Atlas A2 takes int32_t; not uint8_t",
    "nothing had written when select read them. Fill them with duplicate or a padded copy": (
        "nothing had written when Select read them. Fill them with Duplicate or a padded copy"
    ),
    "the operands of max on line 7": "the operands of Max on line 7",
    "with set_l2_cache_hint(CacheMode.CACHE_MODE_DISABLE)": (
        "with SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE)"
    ),
    "the ib_set of block 1": "the IBSet of block 1",
    "set_org_shape (SetOrgShape) comes after set_tensor_a": "SetOrgShape comes after SetTensorA",
    "used_core_num = 3 needs en_sequential_write=False": "usedCoreNum = 3 needs enSequentialWrite=false",
}  # fmt: skip
KEPT = [
    "Atlas A2 has no cast from half to bool; it casts half to float",
    "The cast in a composite instruction saturates.",
    "this copy needs a scale, and a sum over the G axis needs C in GM",
    "0 or, with C in GM, 1 (add), 2 (max) or 3 (min); not 4",
    "Make the tiles twice as large: the copy on line 12 moves only 64 B at a time.",
    "Move `block_len` by 256 B, and let `add` bypass L2",
    "bytes 0 to 63 of src_stride, which has 32 bytes",
    "argument dst_stride is a placeholder, which needs timing_only=True",
    "the set at /work space/data_copy/set_flag.asc:12 and at wait_flag.h:3",
    "the format 'block_len %d' takes 1 values",
    "raise the limit with --max-instructions or max_instructions=",
    "a library MTE2_V flag",
    "call SetWorkspace before this call, or this load gets a tensor that is not from this queue",
]


@pytest.mark.parametrize(("python", "cpp"), RESPELLED.items())
def test_a_message_takes_the_manuals_names(python, cpp):
    assert CPP.spell_message(python) == cpp


@pytest.mark.parametrize("message", [*KEPT, *RESPELLED.values()])
def test_english_the_users_names_and_cpp_itself_are_left_alone(message):
    assert CPP.spell_message(message) == message


@pytest.mark.parametrize(
    ("python", "cpp"),
    [
        ("add", "Add"),
        ("fixpipe", "Fixpipe"),
        ("bitwise_and", "And"),
        ("data_copy (ND to NZ)", "DataCopy (ND to NZ)"),
        ("trans_data_to_5hd", "TransDataTo5HD"),
        ("cross-core signal", "cross-core signal"),
    ],
)
def test_an_instruction_has_the_name_of_its_call(python, cpp):
    assert CPP.spell_name(python) == cpp


SOURCE = """\
#include "kernel_operator.h"
#define TWICE(x) \\
    { x; x; }
namespace demo {
template <class T> class Blend {
public:
    __aicore__ inline void Compute(int i) {  // 计算: Add(a, b, c);
        AscendC::DataCopyParams rows{1, 8, 0, 0};
        for (int j = 0; j < i; ++j) {
            AscendC::Add<T, false>(this->sum[j * n[0]], /* left, */ x,
                                   buffer.Get<Pair<T, T>>()[8], 64);
        }
        printf("Mul(p, q); }"); Mul(z, j < 2 ? x : y, y, j > 1);
    }
};
}
extern "C" __global__ __mix__(1, 2) void blend(GM_ADDR x)
{
    Helper(x);
}
"""


@pytest.fixture(params=[("utf-8", "\n"), ("gbk", "\r\n"), ("utf-8-sig", "\r\n")], ids=str)
def line(request, tmp_path):
    encoding, newline = request.param
    path = tmp_path / "blend.asc"
    path.write_text(SOURCE, encoding=encoding, newline=newline)
    return lambda number: Location(str(path), number)


def test_operands_are_named_as_the_call_writes_them(line):
    names = [CPP.operand(line(10), "add", role) for role in ("dst", "src0", "src1")]
    assert names == ["sum", "x", "buffer.Get<Pair<T, T>>()"]
    assert [CPP.operand(line(13), "mul", role) for role in ("dst", "src1")] == ["z", "y"]
    assert CPP.operand(line(7), "add", "dst") is None
    assert CPP.operand(line(19), "add", "dst") is None


def test_a_statement_is_known_by_its_function_and_its_tokens(line):
    add = "AscendC::Add<T, false>(this->sum[j*n[0]], x, buffer.Get<Pair<T, T>>()[8], 64)"
    assert CPP.statement(line(10)) == CPP.statement(line(11)) == Statement("Compute", add)
    assert CPP.statement(line(8)).text == "AscendC::DataCopyParams rows{1, 8, 0, 0}"
    assert CPP.statement(line(9)).text == "for(int j=0; j<i; ++j)"
    assert CPP.statement(line(19)) == Statement("blend", "Helper(x)")


def test_an_edited_file_is_read_again(tmp_path):
    path = tmp_path / "k.cpp"
    for name in ("first", "second"):
        path.write_text(f"void k() {{ Exp({name}, x, 8); }}")
        assert CPP.operand(Location(str(path), 1), "exp", "dst") == name


_GAPS = st.sampled_from([" ", "\t", "\n", "/* ); { */", '// "Add(a,\n', "\n#pragma unroll\n"])


@given(st.lists(_GAPS, min_size=14, max_size=14))
def test_layout_and_comments_change_no_statement(tmp_path_factory, gaps):
    words = "void k ( ) { Add ( z , x , y ) ;".split()  # noqa: SIM905
    source = "".join(word + gap for word, gap in zip(words, gaps, strict=True)) + "}"
    path = tmp_path_factory.mktemp("layout") / "k.cpp"
    path.write_text(source)
    site = Location(str(path), 1 + "".join(gaps[:5]).count("\n"))
    assert CPP.statement(site) == Statement("k", "Add(z, x, y)")
    assert CPP.operand(site, "add", "src1") == "y"


@given(st.lists(st.sampled_from([*"(){}[]<>,;:'\"\\#\n", "Add", "/*", "//", 'R"(', "x", "case"])))
def test_broken_source_gives_no_exception(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("broken") / "k.cpp"
    path.write_text(source := "".join(pieces))
    for number in range(source.count("\n") + 3):
        site = Location(str(path), number)
        name = CPP.operand(site, "add", "dst")
        assert name is None or name.replace(" ", "")[0] in source
        assert set(CPP.statement(site).text) <= {*source, " "}
