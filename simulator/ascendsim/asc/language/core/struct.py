"""Structs of typed fields. On the host a field is a plain number; in a kernel, a run-time one."""

from typing import Any, ClassVar, Generic, Self, TypeVar

from ascendsim.asc.language.core.scalar import Number, Scalar, data_value, run_time
from ascendsim.core.core import running_core
from ascendsim.errors import InputError, did_you_mean
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.rounding import element

S = TypeVar("S", bound="Struct")


class BaseField:
    key: str
    default: Any

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = name


class Field(BaseField):
    def __init__(
        self, dtype: DataType, default: Number = 0, name: str | None = None, enum: str | None = None
    ):
        self.dtype = dtype
        self.default = default

    def __get__(self, struct: "Struct | None", owner: type) -> Any:
        if struct is None:
            return self
        scalar: Scalar = struct.__dict__[self.key]
        return scalar if running_core() else scalar.value

    def __set__(self, struct: "Struct", value: Number) -> None:
        scalar = run_time(value, self.dtype)
        if (
            not running_core()
            and isinstance(value, int)
            and scalar.dtype.is_int()
            and scalar != value
        ):
            raise InputError(
                f"{type(struct).__name__}.{self.key} = {value} does not fit {self.dtype}"
            )
        struct.__dict__[self.key] = scalar


class StructField(BaseField, Generic[S]):
    def __init__(self, struct_cls: type[S], default: S | None = None, name: str | None = None):
        self.default = default or struct_cls()

    def __get__(self, struct: "Struct | None", owner: type) -> Any:
        return self if struct is None else struct.__dict__[self.key]

    def __set__(self, struct: "Struct", value: S) -> None:
        struct.__dict__[self.key] = value.__copy__()


class Struct:
    _fields: ClassVar[dict[str, BaseField]] = {}
    _packing: ClassVar[int] = 8

    def __init_subclass__(cls, pack: int = 8) -> None:
        own = {name: item for name, item in vars(cls).items() if isinstance(item, BaseField)}
        cls._fields, cls._packing = cls._fields | own, pack

    def __init__(self, **fields: Any):
        defaults = {name: field.default for name, field in self._fields.items()}
        for name, value in (defaults | fields).items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._fields:
            hint = did_you_mean(name, self._fields)
            raise InputError(f"{type(self).__name__} has no field {name}{hint}")
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """A copy that shares no nested struct: each core gets one of a kernel's argument."""
        twin = object.__new__(type(self))
        twin.__dict__.update(
            (name, value.__copy__() if isinstance(value, Struct) else value)
            for name, value in self.__dict__.items()
        )
        return twin

    def create_local(self) -> Self:
        return self.__copy__()

    def pack(self) -> bytes:
        """The bytes of the C struct, under `#pragma pack`."""
        return self._layout()[0]

    def _layout(self) -> tuple[bytes, int]:
        """The bytes, and their alignment."""
        data, widest = b"", 1
        for name in self._fields:
            value = self.__dict__[name]
            if isinstance(value, Struct):
                piece, alignment = value._layout()
            else:
                piece = element(data_value(value), value.dtype).tobytes()
                alignment = len(piece)
            alignment = min(alignment, self._packing)
            data += bytes(-len(data) % alignment) + piece
            widest = max(widest, alignment)
        return data + bytes(-len(data) % widest), widest

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.__dict__.items())
        return f"{type(self).__name__}({fields})"
