"""Every worked example and boundary value that the vendor's manual prints."""

import json

import numpy as np

from ascendsim import asc
from tests.api.vector.bench import assert_same, barrier, run
from tests.support import gm, launch, ub

ENUMS = {"round_mode": "RoundMode", "cmp_mode": "CMPMODE", "sel_mode": "SelMode"}
STRUCTS = {
    "brcb": "BrcbRepeatParams",
    "gatherb": "GatherRepeatParams",
    "gather_mask": "GatherMaskParams",
    "trans_data_to_5hd": "TransDataTo5HDParams",
}
OVERFLOW = {"inf_nan": "ieee", "saturate": "saturate", None: None}
SPARE = 256


def array(values, dtype):
    return np.array([float(v) if isinstance(v, str) else v for v in values], dtype)


def argument(op, name, value):
    if name in ENUMS:
        return getattr(asc, ENUMS[name])[value]
    if isinstance(value, dict):
        kind = "BinaryRepeatParams" if "src0_blk_stride" in value else "UnaryRepeatParams"
        return getattr(asc, STRUCTS.get(op, kind))(**value)
    return float(value) if isinstance(value, str) else value


def call(record, tensors):
    op, params = record["op"], dict(record["params"])
    deq, spare = params.pop("deq", None), tensors.pop("spare")
    params = {name: argument(op, name, value) for name, value in params.items()}
    if deq and isinstance(deq["scale"], list):
        asc.set_deq_scale(spare.reinterpret_cast(asc.uint64), asc.VdeqInfo(**deq))
    elif deq:
        asc.set_deq_scale(**deq)
    if op == "trans_data_to_5hd":
        width = 32 // tensors["src"].dtype.sizeof()
        lists = ([tensors[name][i * width] for i in range(16)] for name in ("dst", "src"))
        asc.trans_data_to_5hd(*lists, **params)
    elif op == "reduce_sum":
        asc.reduce_sum(**tensors, shared_tmp_buffer=spare, **params)
        barrier()
        asc.duplicate(spare, 0, SPARE)  # it is stored with the results
    elif "cmp_mask" in tensors:
        dst = tensors.pop("cmp_mask")
        asc.compare(**tensors, **params)
        barrier()
        asc.get_cmp_mask(dst)
    else:
        getattr(asc, op)(**tensors, **params)


def compute(record, output):
    arrays = {
        name: array(record["inputs"].get(name, []), dtype)
        for name, dtype in record["dtypes"].items()
    }
    missing = max(len(record["expected"][output]) - arrays[output].size, 0)
    arrays[output] = np.pad(arrays[output], (0, missing))
    arrays = {name: np.pad(values, (0, SPARE)) for name, values in arrays.items()}
    arrays["spare"] = np.zeros(SPARE, np.float16)
    results, _ = run(
        lambda *tensors: call(record, dict(zip(arrays, tensors, strict=True))),
        *arrays.values(),
        soc=record["soc"],
        overflow=OVERFLOW[record.get("float_mode")],
    )
    return results[list(arrays).index(output)]


def copy(record, output):
    src = array(record["inputs"]["src"], record["dtypes"]["src"])
    dst = np.zeros_like(src)
    is_inward = record["params"]["path"] == "GM->UB"
    kind = asc.Nd2NzParams if is_inward else asc.Nz2NdParamsFull
    params = record["params"]["intri_params"]

    def kernel(x, y):
        local = ub(x.dtype, 0, src.size)
        asc.data_copy(local, gm(x), kind(**params) if is_inward else src.size)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(y), local, src.size if is_inward else kind(**params))

    launch(kernel, src, dst, soc=record["soc"])
    return dst


def check(record):
    ((output, printed),) = record["expected"].items()
    actual = (copy if "path" in record["params"] else compute)(record, output)[: len(printed)]
    known = np.array([value is not None for value in printed])
    expected = array([value for value in printed if value is not None], actual.dtype)
    if record["rtol"] and record["op"] not in ("reciprocal", "rsqrt"):  # those match to the bit
        np.testing.assert_allclose(actual[known], expected, rtol=record["rtol"])
    else:
        assert_same(actual[known], expected)


def test_every_golden_vector(shared):
    lines = (shared / "reference" / "golden_vectors.jsonl").read_text().splitlines()
    records = [json.loads(line) for line in lines]
    failures = {}
    for record in records:
        try:
            check(record)
        except Exception as error:
            failures[record["id"]] = str(error)
    assert len(records) == 259
    assert failures == {}
