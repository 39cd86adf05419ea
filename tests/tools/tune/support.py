from hypothesis import strategies as st

from ascendsim.tools.tune.matmul import prepare

SPLIT_CHIPS = ["Ascend910B1", "Ascend910B4", "Ascend950PR"]
COUPLED_CHIPS = ["Ascend310P3", "Ascend310B1", "Ascend910A"]


def sizes(most):
    """Ragged sizes, and whole numbers of fractals and of sectors."""
    return st.one_of(
        st.integers(1, most), *(st.integers(1, -(-most // x)).map(x.__mul__) for x in (16, 64))
    )


@st.composite
def products(draw, most_m, most_n, most_k, blocks=(None, None, None, 1, 2, 5, 40)):
    """A chip, an L2 state, and keywords that `estimate` takes on that chip."""
    soc = draw(st.sampled_from(SPLIT_CHIPS * 2 + COUPLED_CHIPS))
    dtypes = ["float16", "int8"] + ["bfloat16", "float32", "hf32"] * (soc in SPLIT_CHIPS)
    arguments = {"m": draw(sizes(most_m)), "n": draw(sizes(most_n)), "k": draw(sizes(most_k))}
    arguments["dtype"] = draw(st.sampled_from(dtypes))
    arguments["trans_a"] = draw(st.booleans()) and (soc, arguments["dtype"]) != (
        "Ascend910A",
        "int8",
    )
    arguments |= {"trans_b": draw(st.booleans()), "bias": draw(st.booleans())}
    arguments["b_format"] = draw(st.sampled_from(["ND", "ND", "NZ", "NZ_all"]))
    arguments["block_dim"] = draw(st.sampled_from(blocks))
    if draw(st.integers(0, 4)) == 4:
        arguments["batch"] = draw(st.integers(2, 3))
    return soc, draw(st.sampled_from(["cold", "activations", "warm"])), arguments


def space_of(soc, l2, arguments):
    op = "batch_matmul" if "batch" in arguments else "matmul"
    return prepare(op, arguments, soc, l2, 20_000_000)
