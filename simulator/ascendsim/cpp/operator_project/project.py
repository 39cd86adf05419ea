"""Which files make up an operator project, found from its folder alone.

A project inside a checkout of one of the vendor's libraries, such as ops-nn, may use that
checkout's common headers, and sources of the operators beside it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ascendsim.cpp.operator_project import kernel_text
from ascendsim.errors import InputError, did_you_mean

_COMMON = ("common/inc", "common/include", "utils/inc")
_NOT_FOR_TILING = {"op_api", "config", "tests", "build", "build_out"}
_REGISTRATIONS = (r"(\.|\bSet)InferShape\(", r"(\.|\bSet)Tiling\(")
_COMMENT = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:[^"\\\n]|\\.)*")', re.DOTALL)
_INCLUDED = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def code(path: Path) -> str:
    """The file without its comments."""
    return _COMMENT.sub(lambda found: found[1] or " ", path.read_text(encoding="latin-1"))


def included_names(path: Path) -> list[str]:
    return _INCLUDED.findall(code(path))


def loosely(name: str) -> str:
    """AvgPool3D and avg_pool3_d are the same name."""
    return name.replace("_", "").lower()


class Project:
    def __init__(self, folder: Path, name: str | None = None):
        self.folder = folder.resolve()
        self.host, self.kernel = self.folder / "op_host", self.folder / "op_kernel"
        if not self.folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        for part in (self.host, self.kernel):
            if not part.is_dir():
                raise InputError(f"{folder} is no operator project: it has no {part.name} folder")
        defining = {
            each: source
            for source in _sources(self.host)
            for each in re.findall(r"\bOP_ADD\s*\(\s*(\w+)", code(source))
        }
        self.name = self._choose(name, sorted(defining))
        self.definition_source = defining[self.name]

    def _choose(self, name: str | None, names: list[str]) -> str:
        if not names:
            raise InputError(f"no source in {self.host} defines an operator with OP_ADD")
        if name is None and len(names) == 1:
            return names[0]
        for each in names:
            if loosely(each) == loosely(name or self.folder.name):
                return each
        problem = f"has no operator {name}" if name else "has several operators, so name one"
        hint = did_you_mean(name or "", names)
        raise InputError(f"{self.folder} {problem}; it defines {', '.join(names)}{hint}")

    @cached_property
    def checkout(self) -> Path | None:
        above = (self.folder, *self.folder.parents[:4])
        return next((up for up in above if any((up / each).is_dir() for each in _COMMON)), None)

    @cached_property
    def host_include(self) -> list[Path]:
        folders = [self.host, self.kernel, self.folder]
        if root := self.checkout:
            folders += [root / each / part for each in _COMMON for part in ("", "op_host")]
            folders += [self.folder.parent, root]
            for shared in ("*_utils", "*_common"):
                folders += sorted(self.folder.parent.glob(f"{shared}/op_host"))
        return [each for each in folders if each.is_dir()]

    @cached_property
    def kernel_include(self) -> list[Path]:
        folders = [self.kernel]
        if root := self.checkout:
            folders += [root / each / part for each in _COMMON for part in ("", "kernel")]
        return [each for each in folders if each.is_dir()]

    def host_sources(self, generations: Sequence[str]) -> list[Path]:
        """Its own, and those of its neighbours that register functions for it."""
        own = [each for each in _for_generation(self.host, generations) if not _is_api(each)]
        if "arch35" not in generations:
            own = [each for each in own if not _is_only_for_registers(each)]
        own += [each for each in _sources(self.folder / "op_graph") if self._registers(each)]
        texts = " ".join(map(code, own))
        if self.checkout is None or all(re.search(each, texts) for each in _REGISTRATIONS):
            return own
        for host in sorted(set(self.folder.parent.glob("*/op_host")) - {self.host}):
            sources = _for_generation(host, generations)
            if not any(_mentions(each, rf"OP_ADD\(\s*{self.name}\b") for each in sources):
                own += filter(self._registers, sources)
        return own

    def _registers(self, source: Path) -> bool:
        function = rf"IMPL_OP\w*\(\s*{self.name}\b[^;]*\.(Infer(Shape|DataType)|Tiling)\("
        strategy = rf'REGISTER_\w*TEMPLATE\w*\(\s*"?{self.name}\b'
        return self.name.encode() in source.read_bytes() and _mentions(
            source, f"{function}|{strategy}"
        )

    def sources_near_headers(
        self, sources: Iterable[Path], generations: Sequence[str]
    ) -> list[Path]:
        """The sources that may define what these declare through their headers."""
        seen, waiting = set(), list(sources)
        while waiting:
            if (path := waiting.pop()) not in seen:
                seen.add(path)
                for name in included_names(path):
                    places = (each / name for each in (path.parent, *self.host_include))
                    waiting += [each.resolve() for each in places if each.is_file()][:1]
        folders = {path.parent for path in seen if "op_kernel" not in path.parts}
        if self.checkout:
            folders |= {self.checkout / "common/src", self.checkout / "common/src/op_host"}
        near = (each for folder in folders for each in folder.glob("*.cpp"))
        usable = (each for each in near if _generation(each) in (None, *generations))
        return sorted(
            each for each in usable if not (_is_only_for_registers(each) or _is_api(each))
        )

    def kernel_source(self, file: str, function: str, generations: Sequence[str]) -> Path:
        """`file` and `function` are the names that the definition gives, or the operator's."""
        entries = {
            each: [loosely(entry) for entry in kernel_text.entries(code(each))]
            for each in _for_generation(self.kernel, generations)
        }

        def fit(path: Path) -> tuple[bool, ...]:
            has_function = loosely(function) in entries[path]
            has_name = loosely(path.stem) == loosely(file)
            return has_name and has_function, has_function, has_name, _generation(path) is not None

        best = max(entries, key=fit, default=None)
        if best is None or not (any(fit(best)[:3]) or len(entries) == 1):
            raise InputError(
                f"no source in {self.kernel} has a __global__ function for {self.name}"
            )
        return best


def _sources(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_source = path.suffix in (".cpp", ".cc", ".asc") and not path.name.startswith("aclnn")
        if is_source and _NOT_FOR_TILING.isdisjoint(path.relative_to(folder).parts):
            yield path


def _generation(path: Path) -> str | None:
    """The folder, such as arch22, that keeps a file to some chips."""
    return next((part for part in path.parts[-4:-1] if re.fullmatch(r"arch\d\d", part)), None)


def _for_generation(folder: Path, generations: Sequence[str]) -> list[Path]:
    """The sources for all chips, and those of the first of `generations` that has any."""
    sources = list(_sources(folder))
    present = set(map(_generation, sources))
    chosen = next((each for each in generations if each in present), None)
    return [each for each in sources if _generation(each) in (None, chosen)]


def _is_api(source: Path) -> bool:
    """A source of the aclnn interface that does not lie in an op_api folder."""
    return "opdev/make_op_executor.h" in included_names(source)


def _is_only_for_registers(source: Path) -> bool:
    """A tiling for the Ascend 950 that is built on ATVOSS, and lies among those for all chips."""
    is_named_so = "arch35" in source.name or "regbase" in source.name
    return is_named_so and any(re.search(r"dag\.h|atvoss/", x) for x in included_names(source))


def _mentions(source: Path, pattern: str) -> bool:
    raw = source.read_text(encoding="latin-1")
    return bool(re.search(pattern, raw) and re.search(pattern, code(source)))
