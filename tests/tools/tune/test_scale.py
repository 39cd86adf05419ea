"""The cache, local processes, and a Dask cluster of this test's own on loopback."""

import os
import signal
import socket
import sqlite3
import sys
from contextlib import closing
from functools import partial

import pytest
from click.testing import CliRunner

import ascendsim
from ascendsim import InputError
from ascendsim.cli import main
from ascendsim.tools import cache, cases
from ascendsim.tools import workers as pool
from ascendsim.tools.tune.matmul import search
from ascendsim.tools.workers import Pool, WorkerTask
from tests.tools.tune.support import space_of
from tests.tools.tune.test_kernel import launch_add

SMALL = {"m": 48, "n": 80, "k": 512, "block_dim": 2}
TINY = {"m": 16, "n": 32, "k": 64, "jobs": 1}


@pytest.fixture(scope="module")
def serial():
    return ascendsim.tune_matmul(jobs=1, cache=False, **SMALL)


def test_local_processes_give_the_result_of_one(serial):
    assert ascendsim.tune_matmul(jobs=2, **SMALL) == serial


def test_an_interrupted_search_resumes(serial):
    def interrupt(progress):
        if progress.simulated == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Pool(1) as workers:
        search(space_of("Ascend910B1", "cold", SMALL), workers, on_progress=interrupt)
    resumed = ascendsim.tune_matmul(jobs=1, **SMALL)
    assert (resumed, resumed.cached) == (serial, 5)


def test_a_changed_argument_profile_or_model_is_simulated_anew(tmp_path, monkeypatch):
    profile = tmp_path / "chip.toml"
    profile.write_text('extends = "Ascend910B1"\n')
    first = ascendsim.tune_matmul(soc=profile, **TINY)
    assert ascendsim.tune_matmul(soc=profile, **TINY).cached == len(first.candidates)
    assert ascendsim.tune_matmul(soc=profile, l2="warm", **TINY).cached == 0
    assert ascendsim.tune_matmul(soc=profile, trans_b=True, **TINY).cached == 0
    profile.write_text('extends = "Ascend910B1"\nlaunch.base_cycles = 1\n')
    assert ascendsim.tune_matmul(soc=profile, **TINY).cached == 0
    monkeypatch.setattr(cache, "model_version", lambda: "another")
    assert ascendsim.tune_matmul(soc=profile, **TINY).cached == 0


@pytest.mark.parametrize("file", ["timing/pricing.py", "cpp/include/vector.h", "api/support.toml"])
def test_the_model_version_follows_the_source(tmp_path, monkeypatch, file):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    (tmp_path / file).parent.mkdir(parents=True)
    versions = set()
    for text in ("cycles = 1", "cycles = 2"):
        (tmp_path / file).write_text(text)
        versions.add(cache.model_version.__wrapped__())
    assert len(versions) == 2


@pytest.mark.parametrize(
    "damage", [lambda x: x[:-9], lambda x: x[:20] + b"1" + x[20:], bytes.upper]
)
def test_a_damaged_entry_is_simulated_anew(cache_folder, damage):
    first = ascendsim.tune_matmul(**TINY)
    with closing(sqlite3.connect(cache_folder / "results" / "cache.db")) as database, database:
        database.create_function("damage", 1, damage)
        assert database.execute("UPDATE Cache SET value = damage(value)").rowcount
    again = ascendsim.tune_matmul(**TINY)
    assert (again, again.cached) == (first, 0)
    assert ascendsim.tune_matmul(**TINY).cached == len(first.candidates)


def test_a_damaged_database_is_only_a_note(cache_folder):
    first = ascendsim.tune_matmul(**TINY)
    (cache_folder / "results" / "cache.db").write_text("not a database" * 99)
    again = ascendsim.tune_matmul(**TINY)
    assert again.candidates == first.candidates
    assert "not being cached" in again.notes[-1]


def test_a_cache_that_cannot_be_written_is_only_a_note(cache_folder):
    cache_folder.write_text("a file")
    assert "not being cached" in ascendsim.tune_matmul(**TINY).notes[-1]


def test_a_dead_local_worker_is_an_error():
    with pytest.raises(InputError, match="was killed"), Pool(2) as workers:
        list(workers.results([WorkerTask("key", partial(os._exit, 1))]))


@pytest.fixture
def table(tmp_path):
    """Shapes and chips, one of them a file that only this process is told of."""
    (tmp_path / "chip.toml").write_text('extends = "Ascend910B1"\n')
    rows = (f"matmul,{soc},{m},64,64" for soc in ("950PR", "chip.toml") for m in (16, 32, 48))
    (tmp_path / "cases.csv").write_text("\n".join(["op,soc,m,n,k", *rows]))
    return tmp_path / "cases.csv"


def estimates(table, *options, status=0):
    result = CliRunner().invoke(main, ["estimate", "--cases", str(table), *options])
    assert result.exit_code == status, result.output
    return result.stdout


def test_an_interrupted_table_resumes_but_not_with_stale_times_or_a_fault(table, monkeypatch):
    whole, launched, launch = estimates(table, "--jobs=1", "--no-cache"), [], cases.launch_operator

    def launch_operator(run, *arguments):
        launched.append(run.soc.name)
        if error := {2: MemoryError, 4: KeyboardInterrupt}.get(len(launched)):
            raise error
        return launch(run, *arguments)

    monkeypatch.setattr(cases, "launch_operator", launch_operator)
    estimates(table, "--jobs=1", status=130)
    assert estimates(table, "--jobs=1") == whole
    assert len(launched) == 4 + 4  # two of the six had ended well
    table.with_name("chip.toml").write_text('extends = "Ascend910B1"\nlaunch.base_cycles = 1\n')
    assert estimates(table, "--jobs=1") != whole
    assert launched[8:] == ["chip"] * 3


@pytest.mark.filterwarnings("ignore")  # Dask's own
def test_a_cluster_that_loses_a_worker_gives_the_same_results(serial, cluster, table, monkeypatch):
    address, processes = cluster

    def kill_one(progress):
        if progress.simulated == 3:
            processes[0].kill()

    with Pool(scheduler=address, cache=False) as workers:
        remote = search(space_of("Ascend910B1", "cold", SMALL), workers, on_progress=kill_one)
    assert remote == serial
    assert len(serial.candidates) > 6
    assert processes[0].wait() == -signal.SIGKILL

    space = {"chunk": [1024, 4096, 65536]}
    kernel = ascendsim.tune(lambda chunk: launch_add(chunk=chunk), space, scheduler=address)
    assert kernel == ascendsim.tune(launch_add, space, jobs=1, cache=False)

    assert estimates(table, "--scheduler", address) == estimates(table, "--jobs=1", "--no-cache")

    monkeypatch.setattr(pool, "model_version", lambda: "another")
    with pytest.raises(InputError, match="another version"):
        ascendsim.tune_matmul(scheduler=address, cache=False, **SMALL)

    processes[1].kill()
    processes[1].wait()
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 1)
    with pytest.raises(InputError, match="no workers"):
        ascendsim.tune_matmul(scheduler=address, cache=False, **SMALL)


@pytest.mark.filterwarnings("ignore")
def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            ascendsim.tune_matmul(scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}", **SMALL)


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"ascendsim\[distributed\]"):
        ascendsim.tune_matmul(scheduler="unused", **SMALL)
