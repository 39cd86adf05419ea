import subprocess
import sys

import pytest


@pytest.fixture
def cluster(tmp_path):
    """A scheduler, and two worker processes that nothing restarts."""
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**local, scheduler_kwargs=quiet) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
