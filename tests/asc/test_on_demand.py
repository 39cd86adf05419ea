"""The API's names are imported on first use, and are all there whichever way they are asked for."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

from ascendsim import asc


@pytest.mark.parametrize(("package", "home"), [(asc.language.basic, asc), (asc.adv, asc.adv)])
def test_every_public_name_of_every_module_is_in_the_api(package, home):
    for info in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        module = import_module(info.name)
        for name in vars(module).get("__all__", ()):
            assert getattr(home, name) is getattr(package, name) is getattr(module, name)


@pytest.mark.parametrize(
    "code",
    [
        "from asc import *; mmad, add, adv.softmax, lib.host.MatmulApiTiling, TPipe",
        "import asc; assert 'mmad' in dir(asc) and asc.MulAddDst is asc.mul_add_dst",
        "from asc.language.basic.block_sync import pipe_barrier\n"
        "from asc.language.basic import LocalTensor; import asc.lib.host as h; h.TPosition",
    ],
)
def test_a_fresh_process_finds_names_that_are_not_imported_yet(code):
    script = "import sys, ascendsim.asc.alias as a\nwith a.as_top_level_asc(): exec(sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, code], check=True)
