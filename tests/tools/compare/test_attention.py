"""The layouts of the vendor's attention operators, from their shapes alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.errors import InputError
from ascendsim.tools.compare.calls import call_of
from ascendsim.tools.compare.tensors import Attributes, Tensor

ABSENT = Tensor((), "", "ND")
MASK = Tensor((2048, 2048), "bool", "ND")
TRAIN, INFER = "FlashAttentionScore", "FusedInferAttentionScore"


def half(*shape):
    return Tensor(shape, "bfloat16", "ND")


def lengths(count):
    return Tensor((count,), "int64", "ND")


def pages(*shape):
    return Tensor(shape, "int32", "ND")


def recovered(kind, q, k, others=None, statistics=None, **attributes):
    inputs = [half(*q), half(*k), half(*k), *((others or {}).get(i, ABSENT) for i in range(3, 16))]
    outputs = [Tensor(statistics, "float32", "ND")] * 2 if statistics else []
    call = call_of(kind, inputs, [*outputs, half(*q)], Attributes(**attributes))
    assert (call.arguments["op"], call.arguments["dtype"]) == ("flash_attention", "bfloat16")
    sizes = " ".join(str(call.arguments[key]) for key in ("shape", "shape_b", "causal"))
    return sizes, "; ".join(call.assumed)


@pytest.mark.parametrize(
    ("q", "k", "statistics"),
    [
        ((512, 2, 512), (512, 2, 128), (2, 8, 512, 8)),
        ((2, 512, 512), (2, 512, 128), (2, 8, 512, 8)),
        ((2, 8, 512, 64), (2, 2, 512, 64), (2, 8, 512, 8)),
        ((2, 512, 8, 64), (2, 512, 2, 64), (2, 8, 512, 8)),
    ],
    ids=["SBH", "BSH", "BNSD", "BSND"],
)
def test_the_statistics_of_training_reveal_the_layout(q, k, statistics):
    assert recovered(TRAIN, q, k, {}, statistics) == ("2x8x512x64 2x2x512x64 0", "")
    flat, _ = recovered(TRAIN, q, k, {}, (2 * 8 * 512 * 8,))
    assert flat == "2x8x512x64 2x2x512x64 0"


def test_a_mask_is_taken_to_be_causal_unless_the_user_says_otherwise():
    call = TRAIN, (1, 4, 256, 64), (1, 4, 256, 64), {6: MASK}, (1, 4, 256, 8)
    assert recovered(*call) == ("1x4x256x64 1x4x256x64 1", "the mask is causal (--no-causal)")
    assert recovered(*call, causal=False) == ("1x4x256x64 1x4x256x64 0", "")


def test_packed_sequences_share_their_tokens():
    assert recovered(TRAIN, (1024, 8, 128), (1024, 2, 128), {8: lengths(4)}, (1024, 8, 8)) == (
        "4x8x256x128 4x2x256x128 0",
        "the sequences are equally long",
    )


@pytest.mark.parametrize(
    ("kind", "q", "k", "others", "expected", "assumed"),
    [
        (
            "PromptFlashAttention",
            (2, 8, 300, 64),
            (2, 2, 300, 64),
            {4: MASK},
            "2x8x300x64 2x2x300x64 1",
            "causal",
        ),
        (
            "PromptFlashAttentionV3",
            (2, 300, 8, 64),
            (2, 300, 8, 64),
            {},
            "2x8x300x64 2x8x300x64 0",
            "is BSND",
        ),
        (
            "PromptFlashAttention",
            (1, 300, 1024),
            (1, 300, 256),
            {},
            "1x8x300x128 1x2x300x128 0",
            "--head-dim",
        ),
        (
            "PromptFlashAttention",
            (1, 300, 256),
            (1, 300, 256),
            {},
            "1x2x300x128 1x2x300x128 0",
            "is BSH",
        ),
        (
            "IncreFlashAttention",
            (4, 32, 1, 128),
            (4, 8, 900, 128),
            {4: MASK},
            "4x32x1x128 4x8x900x128 0",
            "",
        ),
        (
            "IncreFlashAttention",
            (4, 1, 4096),
            (4, 900, 1024),
            {5: lengths(4)},
            "4x32x1x128 4x8x900x128 0",
            "padded",
        ),
        (
            INFER,
            (600, 8, 128),
            (600, 2, 128),
            {5: lengths(2)},
            "2x8x300x128 2x2x300x128 0",
            "equally",
        ),
        (
            INFER,
            (4, 8, 128),
            (99, 128, 256),
            {14: pages(4, 5)},
            "4x8x1x128 4x2x640x128 0",
            "--kv-length",
        ),
        (
            INFER,
            (4, 1, 1024),
            (8, 128, 256),
            {14: pages(4, 5)},
            "4x8x1x128 4x2x256x128 0",
            "--kv-length",
        ),
        (
            INFER,
            (4, 8, 1, 64),
            (99, 2, 128, 64),
            {14: pages(4, 5)},
            "4x8x1x64 4x2x640x64 0",
            "--kv-length",
        ),
        (
            INFER,
            (600, 8, 128),
            (99, 128, 256),
            {4: MASK, 14: pages(1, 64)},
            "1x8x600x128 1x2x600x128 1",
            "new tokens",
        ),
        (
            "PagedAttentionMaskNdKernel",
            (4, 8, 128),
            (99, 128, 2, 128),
            {3: pages(4, 5)},
            "4x8x1x128 4x2x640x128 0",
            "--kv-length",
        ),
    ],
)
def test_inference_says_what_it_assumes(kind, q, k, others, expected, assumed):
    sizes, said = recovered(kind, q, k, others)
    assert sizes == expected
    assert assumed in said if assumed else not said


def test_the_user_can_say_what_the_profile_does_not():
    call = INFER, (4, 1, 1024), (99, 128, 256), {14: pages(4, 50)}
    assert recovered(*call, head_dim=64, kv_length=700) == ("4x16x1x64 4x4x700x64 0", "")


shapes = st.lists(st.sampled_from([0, 1, 2, 8, 128, 1000]), max_size=5).map(tuple)


@given(st.sampled_from([TRAIN, INFER]), shapes, shapes, shapes, st.none() | shapes)
def test_any_shapes_give_a_call_or_a_reason(kind, q, k, table, statistics):
    try:
        sizes, _ = recovered(kind, q, k, {14: pages(*table)}, statistics)
    except InputError:
        return
    assert all(int(size) > 0 for shape in sizes.split()[:2] for size in shape.split("x"))
