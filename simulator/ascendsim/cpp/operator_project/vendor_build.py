"""What the build of a vendor's operator library does for a kernel, besides compiling it."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.cpp.operator_project.project import Project, included_names
from ascendsim.files import cache_folder

_SETTINGS = "scripts/kernel/binary_config/ascendc_config.json"
_DEEPEST_INCLUDE = 4  # ../../../../other/header.h


class Options(NamedTuple):
    auto_sync: bool
    defines: dict[str, str]


def options(project: Project, chip: str) -> Options:
    """From the project's CMake files and its checkout's table, where those exist."""
    auto_sync, flags = True, ""
    if entry := _table_entry(project, chip):
        auto_sync = _for_chip(entry.get("auto_sync", True), chip, True)
        flags = " ".join(_for_chip(entry.get("compile_options", []), chip, []))
    for folder in (project.folder, project.host, project.kernel):
        if (path := folder / "CMakeLists.txt").is_file():
            text = re.sub(r"#.*", "", path.read_text(encoding="latin-1"))
            for call in re.findall(r"add_kernel_sources\s*\(([^)]*)\)", text):
                if chip in call.split() or "COMPUTE_UNITS" not in call:
                    auto_sync = not re.search(r"AUTO_SYNC\s+(?i:false|off)", call)
                    flags += f" {call}"
            for call in re.findall(r"(?:add_ops|npu_op_kernel)_\w*options\s*\(([^)]*)\)", text):
                if {"ALL", project.name} & set(call.split()):
                    flags += f" {call}"
    defines = re.findall(r'(?<![^\s"])-D(\w+)(?:=([^\s"$]+))?(?![^\s"])', flags)
    is_on = auto_sync and "--cce-auto-sync=off" not in flags
    return Options(is_on, {name: value or "1" for name, value in defines})


def _table_entry(project: Project, chip: str) -> dict[str, Any] | None:
    if project.checkout is None or "experimental" in project.folder.parts[-3:]:
        return None
    with suppress(OSError, ValueError):
        for entry in json.loads((project.checkout / _SETTINGS).read_bytes()):
            if entry.get("name") == project.name and chip in entry.get("compute_units", [chip]):
                return dict(entry)
    return None


def _for_chip(setting: Any, chip: str, default: Any) -> Any:
    return setting.get(chip, default) if isinstance(setting, dict) else setting


def installed_include(project: Project) -> list[Path]:
    """Include folders in which "../other/x.h" means the x.h in the op_kernel of `other`.

    That is how the kernels lie once they are installed, and how they include each other.
    """
    links = _links(project)
    if not links:
        return []
    digest = hashlib.sha256(repr(sorted(links.items())).encode()).hexdigest()[:16]
    installed = cache_folder() / "operators" / digest
    levels = [installed.joinpath(*["_"] * depth) for depth in range(_DEEPEST_INCLUDE + 1)]
    levels[-1].mkdir(parents=True, exist_ok=True)
    for name, target in links.items():
        with suppress(FileExistsError):
            (installed / name).symlink_to(target, target_is_directory=True)
    return levels


def _links(project: Project) -> dict[str, Path]:
    links: dict[str, Path] = {}
    waiting = [project.kernel]
    while waiting:
        files = (each for each in waiting.pop().rglob("*") if each.suffix in (".h", ".hpp", ".cpp"))
        for path in files:
            for name in included_names(path):
                other = re.match(r"(?:\.\./)+(\w+)/", name)
                if not other or other[1] in links or (path.parent / name).exists():
                    continue
                if target := _kernel_folder(project, other[1]):
                    links[other[1]] = target
                    waiting.append(target)
    return links


def _kernel_folder(project: Project, name: str) -> Path | None:
    places = [project.kernel if name == "op_kernel" else project.folder.parent / name / "op_kernel"]
    if root := project.checkout:
        places += [root / "common/inc/op_kernel"] if name == "inc" else []
        places += sorted(root.glob(f"*/{name}/op_kernel"))
    return next((each for each in places if each.is_dir()), None)
