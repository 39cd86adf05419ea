"""The keywords of `@asc.jit` and of a launch, in pyasc's three groups."""

from dataclasses import dataclass, fields

from ascendsim.asc.runtime.config import KernelType


@dataclass
class CodegenOptions:
    """These only steer pyasc's own front end."""

    capture_exceptions: bool = True
    ir_multithreading: bool = True


@dataclass
class CompileOptions:
    """`kernel_type`, `auto_sync`, `matmul_cube_only` and `insert_sync` act here. The rest only
    steer the vendor's compiler."""

    debug: bool = False
    strip_loc: bool = False
    verify_sync: bool = False
    print_ir_before_all: bool = False
    run_passes: bool = True
    kernel_type: KernelType | None = None
    opt_level: int | None = 3
    auto_sync: bool | None = True
    auto_sync_log: str | None = ""
    bisheng_options: tuple[str, ...] | None = None
    always_compile: bool = False
    matmul_cube_only: bool = False
    insert_sync: bool | None = None


@dataclass
class LaunchOptions:
    """What stands in `kernel[core_num, stream]`."""

    core_num: int = 0
    stream: object = None


def _names_of(*groups: type) -> frozenset[str]:
    return frozenset(each.name for group in groups for each in fields(group))


KEYWORDS = _names_of(CodegenOptions, CompileOptions)
RESERVED = KEYWORDS | _names_of(LaunchOptions)  # pyasc lets no parameter have such a name
