"""Tuning kernels from `ascendsim.load`, over their arguments and their macros."""

from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim.tools.tune.attempt import outcome_of
from tests.tools.bench.support import CALLS, REPEATS, edit

SPACE = {"calls": [CALLS, "oops"], "barriers": [0, 1, 50]}


def launcher():
    """Of a function that is local, as a script's are, so that it travels by value."""

    def launch(calls, barriers):
        x = np.ones(4096, np.float32)
        kernels = ascendsim.load("total.asc", defines={"CALLS": calls}, include="include")
        kernels.total[1](x, barriers)
        return x

    return launch


def test_choices_are_ranked_or_set_aside(cpp_folder):
    tuning = ascendsim.tune(launcher(), SPACE, jobs=2)
    assert [x.params["barriers"] for x in tuning.candidates] == [1, 50]
    assert (tuning.output == 2).all()
    race, *uncompiled = tuning.rejected
    assert (race.params, race.kind) == ({"calls": CALLS, "barriers": 0}, "race")
    assert all("total.asc:" in x.reason and "oops" in x.reason for x in uncompiled)
    assert len(uncompiled) == 3


def test_the_cache_notices_an_edited_header(cpp_folder):
    kernels = ascendsim.load("total.asc", defines={"CALLS": CALLS}, include="include")

    def tune():
        def launch(barriers):
            kernels.total[1](np.ones(4096, np.float32), barriers)

        return ascendsim.tune(launch, {"barriers": [1, 2]}, jobs=1)

    first, again = tune(), tune()
    edit("GAP 256", "GAP 0", "include/layout.h")
    edited = tune()
    assert (first.cached, again.cached, edited.cached) == (0, 2, 0)
    assert edited.best.cycles - first.best.cycles == CALLS * REPEATS


def test_a_compile_error_is_not_cached(cpp_folder):
    space = [{"calls": CALLS, "barriers": 1}]
    Path("include/layout.h").rename("aside.h")
    with pytest.raises(ascendsim.InputError, match="layout"):
        ascendsim.tune(launcher(), space, jobs=1)
    Path("aside.h").rename("include/layout.h")
    assert not ascendsim.tune(launcher(), space, jobs=1).rejected


def test_a_worker_with_other_files_is_an_error(cpp_folder):
    header = str(cpp_folder / "include" / "layout.h")
    with pytest.raises(ascendsim.InputError, match=r"another version of .*layout\.h"):
        outcome_of({"outcome": {}, "compiled": [header], "sources": {header: "another"}})


@pytest.mark.filterwarnings("ignore")  # Dask's own
def test_a_cluster_in_another_folder_gives_the_same_result(cluster, cpp_folder):
    space = SPACE | {"calls": [CALLS]}
    remote = ascendsim.tune(launcher(), space, scheduler=cluster[0], cache=False)
    assert remote == ascendsim.tune(launcher(), space, jobs=1, cache=False)
    assert len(remote.candidates) == 2
