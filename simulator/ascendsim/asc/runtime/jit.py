"""`@asc.jit`: marks kernels and their subroutines, and launches them."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property, partial, update_wrapper
from operator import index
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_origin, overload

import numpy as np

from ascendsim.api.kernel_types import MIXES
from ascendsim.api.tiling.spec import check_launch
from ascendsim.asc.dialect import PYTHON
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.ops import Constant
from ascendsim.asc.language.core.scalar import Scalar, run_time
from ascendsim.asc.language.core.struct import Struct
from ascendsim.asc.language.core.tensor import GlobalAddress
from ascendsim.asc.lint.review import REVIEWED, Review
from ascendsim.asc.runtime.config import KernelType
from ascendsim.asc.runtime.options import KEYWORDS
from ascendsim.asc.runtime.rewrite import rewritten
from ascendsim.asc.runtime.syntax import visible_names
from ascendsim.core.arguments import GlobalMemory, is_tensor
from ascendsim.core.context import Kernel
from ascendsim.core.core import Core, running_core
from ascendsim.errors import KernelError, Kind, did_you_mean
from ascendsim.numerics.dtypes import INT8
from ascendsim.session import Simulation, current_simulation
from ascendsim.source import caller, is_simulator, last_user_line, user_traceback

_NUMBERS = frozenset({int, float, bool})
_CONVERTED = _NUMBERS | {Constant}


class JitFunction:
    """`kernel[blocks](...)` launches it; a plain call, inside a kernel, runs it as a subroutine."""

    def __init__(self, fn: Callable[..., Any], options: Mapping[str, Any]):
        if not isinstance(fn, FunctionType):
            raise KernelError(Kind.USAGE, f"@asc.jit takes a function, not {type(fn).__name__}")
        for name in options.keys() - KEYWORDS:
            hint = did_you_mean(name, KEYWORDS)
            raise KernelError(Kind.USAGE, f"@asc.jit has no option {name}{hint}")
        self.fn = fn
        self.options = options
        self._signature = inspect.signature(fn)
        parameters = self._signature.parameters
        self._names = tuple(parameters)
        self._constants = frozenset(  # by position
            i for i, each in enumerate(parameters.values()) if _is_constexpr(each.annotation)
        )
        if any(
            each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters.values()
        ):
            message = f"{fn.__name__} takes *args or **kwargs, which pyasc cannot compile"
            raise KernelError(Kind.USAGE, f"{message}: name each parameter")
        self._keywords = self._names[fn.__code__.co_argcount :]
        self._plain_count = -1 if self._keywords else len(self._names)  # that needs no binding
        update_wrapper(self, fn)

    @cached_property
    def _body(self) -> FunctionType:
        return rewritten(self.fn)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if (core := running_core()) is None:
            name = self.fn.__name__
            raise KernelError(Kind.USAGE, f"{name} is a kernel: launch it with {name}[blocks](...)")
        if kwargs or len(args) != self._plain_count:
            args = self._bind(args, kwargs)
        if (result := self._run(core, args)) is None:
            return None
        return tuple(map(_passed, result)) if isinstance(result, tuple) else _passed(result)

    def __getitem__(self, where: Any) -> Callable[..., None]:
        """`[blocks]` or `[blocks, stream]`. Launches are synchronous, so the stream is not used."""
        blocks = where[0] if isinstance(where, tuple) else where
        if not hasattr(blocks, "__index__"):
            raise KernelError(
                Kind.USAGE, f"the number of blocks must be an integer, not {blocks!r}"
            )
        return partial(self._launch, index(blocks))

    def _bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[Any, ...]:
        """A value for each parameter, in their order."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise KernelError(Kind.USAGE, f"{self.fn.__name__}: {error}") from None
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def _run(self, core: Core, arguments: Iterable[Any]) -> Any:
        values, constants = [*arguments], self._constants
        for i, value in () if _CONVERTED.isdisjoint(map(type, values)) else enumerate(values):
            if type(value) is Constant:
                values[i], constants = value.value, constants | {i}
            elif type(value) in _NUMBERS and i not in constants:
                values[i] = run_time(value)
        facts = core.launch.facts
        if facts is not None and (constants or (self.fn, REVIEWED, True) not in facts):
            core.launch.state(Review).enter(self.fn, self._names, values, constants)
        if not self._keywords:
            return self._body(*values)
        count = self.fn.__code__.co_argcount
        return self._body(*values[:count], **dict(zip(self._keywords, values[count:], strict=True)))

    def _launch(self, blocks: int, /, *args: Any, **kwargs: Any) -> None:
        if running_core() is not None:
            raise KernelError(
                Kind.USAGE, "a kernel cannot launch another: call it without [blocks]"
            )
        simulation = current_simulation()
        memory = GlobalMemory(simulation.chip, simulation.uncomputed, simulation.l2_history)
        try:
            prepare = partial(self._prepare, simulation, memory, blocks, args, kwargs)
            simulation.launch(self.fn.__name__, blocks, prepare, caller())
        except Exception as error:
            raise error.with_traceback(user_traceback(error.__traceback__))  # noqa: B904
        finally:
            memory.write_back()

    def _prepare(
        self,
        simulation: Simulation,
        memory: GlobalMemory,
        blocks: int,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Kernel:
        given = {
            name: kwargs.pop(name) for name in KEYWORDS.difference(self._names) & kwargs.keys()
        }
        options = {**self.options, **given}
        arguments = [
            value if i in self._constants else _argument(self._names[i], value, memory)
            for i, value in enumerate(self._bind(args, kwargs))
        ]

        def body() -> None:
            try:
                own = (copy(x) if isinstance(x, Struct) else x for x in arguments)
                self._run(current_core(), own)
            except KernelError as error:
                error.place(*last_user_line(error.__traceback__) or [current_core().site])
                raise

        kernel_type = options.get("kernel_type")
        names = _names_in_reach([self, *arguments])
        has_matmul = not names.isdisjoint(("register_matmul", "REGIST_MATMUL_OBJ"))
        if has_matmul:
            check_launch(simulation.chip)
        if kernel_type is None:
            mixed = KernelType.MIX_AIC_1_2 if has_matmul else KernelType.AIV_ONLY
            kernel_type = KernelType.AIC_ONLY if options.get("matmul_cube_only") else mixed
        mix = MIXES[KernelType(kernel_type)]
        insert_sync = options.get("insert_sync")
        if insert_sync is None:
            insert_sync = "LocalTensorAuto" in names
        auto_sync = options.get("auto_sync", True)
        syncs = bool(auto_sync), bool(insert_sync)
        cube_only = bool(options.get("matmul_cube_only"))
        return Kernel(self.fn.__name__, body, blocks, mix, *syncs, PYTHON, cube_only)


@overload
def jit(fn: Callable[..., Any], /) -> JitFunction: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], JitFunction]: ...
def jit(fn: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    return partial(JitFunction, options=options) if fn is None else JitFunction(fn, options)


def _is_constexpr(annotation: object) -> bool:
    if isinstance(annotation, str):
        return "ConstExpr" in annotation
    return Constant in (annotation, get_origin(annotation))


def _passed(value: Any) -> Any:
    """A plain number that goes into or comes out of a subroutine becomes a run-time value."""
    return run_time(value) if type(value) in _NUMBERS else value


def _argument(name: str, value: object, memory: GlobalMemory) -> object:
    """What a kernel sees of a launch argument that is not annotated `ConstExpr`."""
    if is_tensor(value):
        return GlobalAddress(memory.bind(name, value))
    if isinstance(value, bool | np.bool_):
        return Scalar(int(value), INT8)
    if isinstance(value, np.generic):
        return run_time(value)
    if isinstance(value, int):
        if run_time(value).value != value:
            message = f"argument {name} = {value} does not fit int32: pass numpy.int64({value})"
            raise KernelError(Kind.USAGE, message)
        return run_time(value)
    if isinstance(value, float | Struct | Constant):
        return value
    raise KernelError(
        Kind.USAGE,
        f"argument {name} is a {type(value).__name__}. A kernel takes arrays, tensors, numbers and "
        "structs; annotate anything else with asc.ConstExpr",
    )


def _names_in_reach(roots: list[Any]) -> set[str]:
    """The global and attribute names that a kernel uses, and the functions that it names.

    The kind of kernel has to be known before it runs, so this reads names, not behaviour.
    """
    seen: set[FunctionType] = set()
    names: set[str] = set()
    pending = list(roots)
    while pending:
        function = pending.pop()
        function = function.fn if isinstance(function, JitFunction) else function
        if isinstance(function, FunctionType) and function not in seen:
            seen.add(function)
            names.add(function.__name__)
            if not is_simulator(function.__module__ or ""):
                names.update(_global_names(function.__code__))
                pending += _referenced(function)
    return names


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _referenced(function: FunctionType) -> Iterator[object]:
    names = {*_global_names(function.__code__), *function.__code__.co_freevars}
    visible = visible_names(function)
    for value in (visible[name] for name in names & visible.keys()):
        yield value
        if isinstance(value, ModuleType):
            yield from (vars(value)[name] for name in names if name in vars(value))
