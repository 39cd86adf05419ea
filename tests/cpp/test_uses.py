"""What a function's IR does with a loaded value. Nothing here is compiled."""

# ruff: noqa: E501 (a case stands on one line)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.cpp.toolchain.uses import Use, uses_in

TEXTS = {"@copy": "copy.data_copy:counted", "@adds": "vector.arithmetic:adds"}
TEXTS["@store"] = ".memory:set_value"
CALL = "call void @_ZN9ascendsim4CallIvJEEET_PKcDpT0_(ptr noundef nonnull"
INTEGER, FLOAT = "%1 = load i32, ptr %0, align 4", "%1 = call float @source()"
BRANCH = "br i1 %2, label %8, label %9"


def use_of_first(*lines, other=()):
    functions = {
        name: "\n".join([heading, *(x if x.endswith(":") else f"  {x}" for x in body), "}"])
        for name, heading, body in (
            ("@f", "define void @f(ptr %0) {", lines),
            ("@g", "define void @g(float noundef %0) {", other),
        )
    }
    return uses_in(functions, functions, TEXTS.get)["@f"]["%1"]


@pytest.mark.parametrize(
    ("lines", "use"),
    [
        ([INTEGER, "%2 = icmp sgt i32 %1, 0", BRANCH], Use.BRANCH),
        ([INTEGER, "br label %5", "5:", "%2 = icmp sgt i32 %1, 0", BRANCH], Use.MAY_STEER),
        ([INTEGER, "%3 = and i32 %1, 1", "%2 = icmp eq i32 %3, 0", BRANCH], Use.MAY_STEER),
        ([INTEGER, "%2 = getelementptr i8, ptr %0, i32 %1", "store i8 0, ptr %2, align 1"], Use.ADDRESS),
        ([INTEGER, f"{CALL} @copy, ptr %0, i32 noundef %1)"], Use.ADDRESS),
        ([INTEGER, f"{CALL} @adds, ptr %0, i32 noundef %1)"], Use.MAY_STEER),
        ([INTEGER, f"{CALL} @store, ptr %0, i32 %1), !dbg !7"], Use.DATA),
        ([INTEGER, "store i32 %1, ptr %0, align 4"], Use.MAY_STEER),
        ([INTEGER, "%2 = sitofp i32 %1 to float", f"{CALL} @adds, float noundef %2)"], Use.DATA),
        ([FLOAT, "%2 = fcmp ogt float %1, 0.0", "%3 = select i1 %2, float %1, float 0.0"], Use.DATA),
        ([FLOAT, "%2 = fcmp ogt float %1, 0.0", BRANCH], Use.BRANCH),
    ],
)  # fmt: skip
def test_a_value_is_followed_to_its_use(lines, use):
    assert use_of_first(*lines) is use


@pytest.mark.parametrize("compares", [True, False])
def test_a_float_that_leaves_its_function_steers_only_if_one_that_arrives_does(compares):
    other = ["%2 = fcmp ogt float %0, 0.0", BRANCH] if compares else ["%2 = fneg float %0"]
    use = use_of_first(FLOAT, "call void @g(float noundef %1)", other=other)
    assert use is (Use.MAY_STEER if compares else Use.DATA)


@given(st.lists(st.tuples(st.sampled_from(["add", "and", "lshr"]), st.integers(0), st.integers(0))))
def test_a_value_is_data_exactly_if_no_chain_of_operations_leads_to_the_branch(operations):
    lines, reached = [INTEGER, "%2 = add i32 1, 1"], {1}
    for result, (opcode, *choices) in enumerate(operations, 3):
        left, right = (1 + each % (result - 1) for each in choices)
        lines.append(f"%{result} = {opcode} i32 %{left}, %{right}")
        reached |= {result} if reached & {left, right} else set()
    last = 2 + len(operations)
    use = use_of_first(*lines, f"switch i32 %{last}, label %1 [")
    assert (use is Use.DATA) == (last not in reached)
