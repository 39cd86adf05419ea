"""What is read from a project's folder, its kernel's text and the command line."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.cpp.operator_project import attributes, chips, kernel_text, specs, vendor_build
from ascendsim.cpp.operator_project.definition import Attribute
from ascendsim.cpp.operator_project.project import Project
from ascendsim.cpp.toolchain.diagnostics import real_file
from ascendsim.errors import InputError

A2 = ("arch22", "arch32")
KERNEL = 'extern "C" __global__ __aicore__ void {}(GM_ADDR x) {{}}'


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def project(tmp_path):
    files = {
        "common/inc/op_kernel/shared.h": "",
        "norm/pool3_d/op_host/def.cpp": "OP_ADD(Pool3D); // OP_ADD(Old);",
        "norm/pool3_d/op_host/arch22/tiling.cpp": "IMPL_OP_OPTILING(Pool3D).Tiling(f);",
        "norm/pool3_d/op_host/arch35/tiling.cpp": "IMPL_OP_OPTILING(Pool3D).Tiling(g);",
        "norm/pool3_d/op_host/op_api/aclnn_pool.cpp": "",
        "norm/pool3_d/op_kernel/pool3_d.cpp": '#include "../other/base.h"\n'
        + KERNEL.format("pool3_d"),
        "norm/pool3_d/op_kernel/pool3_d_apt.cpp": KERNEL.format("pool3_d"),
        "norm/pool3_d/CMakeLists.txt": (
            "add_kernel_sources(COMPUTE_UNITS ascend910b)\n"
            'add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false OPTIONS "-DWIDE=2")'
        ),
        "norm/other/op_host/infer.cpp": "IMPL_OP_INFERSHAPE(Pool3D)\n    .InferShape(f);",
        "norm/other/op_host/tiling.cpp": "IMPL_OP_OPTILING(Pool3DGrad).Tiling(f);",
        "norm/other/op_kernel/base.h": '#include "../inc/shared.h"',
    }
    write(tmp_path, files)
    return Project(tmp_path / "norm/pool3_d")


def test_host_sources_are_those_for_the_chip_and_neighbours_that_register_for_it(project):
    found = [str(each.relative_to(project.folder.parent)) for each in project.host_sources(A2)]
    own = ["pool3_d/op_host/arch22/tiling.cpp", "pool3_d/op_host/def.cpp"]
    assert found == [*own, "other/op_host/infer.cpp"]
    assert project.checkout / "common/inc" in project.host_include


def test_the_definition_may_name_the_kernel_file(project):
    assert project.kernel_source("Pool3D", "Pool3D", A2).name == "pool3_d.cpp"
    assert project.kernel_source("pool3_d_apt", "Pool3D", A2).name == "pool3_d_apt.cpp"


def test_kernels_include_each_other_as_if_installed(project):
    folders = vendor_build.installed_include(project)
    for name in ("../other/base.h", "../inc/shared.h", "../../inc/shared.h"):
        assert any((each / name).is_file() for each in folders)


def test_a_line_of_an_installed_header_is_in_its_real_file(project):
    name = vendor_build.installed_include(project)[0] / "other/../inc/shared.h"
    assert real_file(str(name)) == str(project.checkout / "common/inc/op_kernel/shared.h")


def test_build_options_are_those_of_the_chip(project):
    assert vendor_build.options(project, "ascend910b") == (True, {})
    assert vendor_build.options(project, "ascend950") == (False, {"WIDE": "2"})


def test_a_folder_that_is_no_project_or_holds_several(tmp_path):
    with pytest.raises(InputError, match="has no op_host folder"):
        Project(tmp_path)
    write(tmp_path, {"op_host/a.cpp": "OP_ADD(One); OP_ADD(Two);", "op_kernel/a.cpp": ""})
    with pytest.raises(InputError, match="name one; it defines One, Two"):
        Project(tmp_path)
    assert Project(tmp_path, "Two").name == "Two"


def test_a_key_chooses_the_kernel_type_and_must_have_a_branch():
    text = """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
        if (TILING_KEY_IS(10UL)) { KERNEL_TASK_TYPE(10UL, KERNEL_TYPE_MIX_AIC_1_2); }
        else if (TILING_KEY_LIST(0x14, 30)) {}"""
    assert kernel_text.variant(text, 10).kernel_types[-1] == "KERNEL_TYPE_MIX_AIC_1_2"
    assert kernel_text.variant(text, 20).kernel_types == ["KERNEL_TYPE_AIV_ONLY"]
    with pytest.raises(InputError, match="has only 10, 20, 30"):
        kernel_text.variant(text, 11)


def test_a_kernel_type_for_another_kind_of_chip_is_ignored(a2):
    named = ["KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_MIX_VECTOR_CORE"]
    assert chips.kernel_type(a2, named) == "KERNEL_TYPE_AIV_ONLY"


@given(st.sampled_from([(0, "float"), (27, "bfloat16_t")]), st.integers(0, 5), st.booleans())
def test_a_template_key_holds_its_first_argument_in_the_lowest_bits(dtype, place, flag):
    text = """ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16),
        ASCENDC_TPL_UINT_DECL(n, 4, 2, 2, 0, 1, 5, 7, 64), ASCENDC_TPL_BOOL_DECL(b, 0, 1),);"""
    key = dtype[0] | place << 8 | flag << 12
    value = [0, 1, 5, 6, 7, 64][place]
    assert kernel_text.variant(text, key).template_arguments == [
        dtype[1],
        str(value),
        str(int(flag)),
    ]


@given(st.lists(st.sampled_from(["1", "f(a, b)", '"x, )"', "(2)", "M(3)"]), max_size=5))
def test_macro_arguments_are_split_at_their_own_commas(arguments):
    text = f"NOT_M(0) M ({' , '.join(arguments)}); M("
    assert list(kernel_text.macros(text, "M")) == [("M", arguments)]


@given(st.lists(st.integers(0, 4), max_size=4), st.sampled_from(["float32", "int8", "bool"]))
def test_a_spec_gives_its_shape_and_type(shape, dtype):
    made = specs.tensor(f"{dtype}:{'x'.join(map(str, shape))}", np.random.default_rng(0))
    assert (made.shape, made.dtype) == (tuple(shape), dtype)


@given(st.tuples(st.sampled_from(["int8:", "half:2:", "x"]), st.text("0123x:,.-e", max_size=6)))
def test_any_spec_is_a_tensor_or_bad_input(parts):
    with suppress(InputError):
        assert specs.tensor("".join(parts), np.random.default_rng(0), most_gib=0.001).nbytes < 2**21


@pytest.mark.parametrize(
    ("kind", "text", "packed"),
    [
        ("Bool", "true", np.array([[True]])),
        ("Int", "-1", np.array([[-1]], np.int64)),
        ("Float", "1e-6", np.array([[1e-6]], np.float32)),
        ("ListInt", "3", np.array([[3]], np.int64)),
        ("ListListInt", "[[1,2],[3,4]]", np.array([[1, 2], [3, 4]], np.int64)),
    ],
)
def test_attributes_are_packed_as_host_code_reads_them(kind, text, packed):
    attribute = Attribute("a", kind, required=True, default=None)
    rows = attributes.rows(attribute, attributes.parse(attribute, text))
    assert rows == [(len(row), row.tobytes()) for row in packed]


@pytest.mark.parametrize(
    ("kind", "text"), [("Int", "1.5"), ("Bool", "2"), ("ListInt", "a,b"), ("Int", "None")]
)
def test_an_attribute_of_another_kind_is_refused(kind, text):
    attribute = Attribute("a", kind, required=True, default=None)
    with pytest.raises(InputError, match="the attribute a is"):
        attributes.rows(attribute, attributes.parse(attribute, text))
