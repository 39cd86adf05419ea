import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ascendsim.soc import load_profile

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# C++ builds are named by their contents, so all tests and all runs can share them.
os.environ.setdefault("ASCENDSIM_BUILD_CACHE", str(Path(__file__).parents[1] / "build" / "cpp"))


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch, request):
    """No test reads or fills the user's cache. The folder is made only if it is used."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{id(request.node)}"
    monkeypatch.setenv("ASCENDSIM_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def a2():
    return load_profile("Ascend910B1").soc


@pytest.fixture(scope="session")
def shared():
    """The reference material beside the checkout. Its tables may not be redistributed."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the vendor's tables in ../shared, which are not part of the project")
    return folder
