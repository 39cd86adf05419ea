"""Makes `import asc` mean this package, for a while."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGE = "ascendsim.asc"


def _is_asc(name: str) -> bool:
    return name.partition(".")[0] == "asc"


@contextmanager
def as_top_level_asc() -> Iterator[None]:
    """A real pyasc that is already imported is put back afterwards."""
    package = importlib.import_module(_PACKAGE)
    names = [info.name for info in pkgutil.walk_packages(package.__path__, f"{_PACKAGE}.")]
    aliases = {
        name.removeprefix("ascendsim."): importlib.import_module(name)
        for name in (_PACKAGE, *names)
    }
    aliases["asc.adv"] = aliases["asc.language.adv"]
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_asc(name)}
    sys.modules.update(aliases)
    try:
        yield
    finally:
        for name in filter(_is_asc, list(sys.modules)):
            del sys.modules[name]
        sys.modules.update(hidden)
