"""Runs a pyasc script as `__main__`, with the simulator standing for its device."""

import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ascendsim.errors import KernelError
from ascendsim.host.device import as_device
from ascendsim.host.languages import check_imports, refusal_of
from ascendsim.session import Simulation
from ascendsim.source import last_user_line


def run_script(path: Path, args: Sequence[str], simulation: Simulation) -> BaseException | None:
    """What the script raised, if it did not end well. Its launches are in `simulation`."""
    with _as_main(path, args), as_device(), simulation:
        try:
            check_imports(path)
            runpy.run_path(str(path), run_name="__main__")
        except SystemExit as request:
            return None if request.code in (None, 0) else request
        except KernelError as error:
            error.place(*last_user_line(error.__traceback__))
            return error
        except ModuleNotFoundError as error:
            if (refusal := refusal_of(error.name)) is None:
                return error
            refusal.place(*last_user_line(error.__traceback__))
            return refusal
        except BaseException as error:  # Ctrl-C too, and pytest's skip
            return error
    return None


@contextmanager
def _as_main(path: Path, args: Sequence[str]) -> Iterator[None]:
    """Arguments and import path as `python script.py` would set them."""
    argv, import_path = sys.argv, sys.path
    sys.argv, sys.path = [str(path), *args], [str(path.resolve().parent), *sys.path]
    try:
        yield
    finally:
        sys.argv, sys.path = argv, import_path
